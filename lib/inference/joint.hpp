#pragma once

#include "../model/joint.hpp"
#include "anova.hpp"
#include "coefficient.hpp"
#include "confint.hpp"
#include "covariance.hpp"
#include "curves.hpp"
#include "effects.hpp"
#include "hypothesis.hpp"
#include "predict.hpp"
#include "selection.hpp"

// Inference for a model with several linear predictors. Each function is like its overload for a Fit. A deviance is -2
// log-likelihood, and every refit estimates all the other parameters again. Where a result has a member `fit`, that
// serves only to print it.

namespace wilks {

Expected<Coefficient> find_coefficient(const JointGlm& fit, std::string_view name);

/// HC2 and HC3 are rejected, since they need leverages.
Expected<JointGlm> with_sandwich(const JointGlm& fit, SandwichKind kind = SandwichKind::hc0,
                                 Executor* executor = nullptr);
Expected<CovarianceMatrix> vcov(const JointGlm& fit);

Expected<HypothesisTest> wald_test(const JointGlm& fit, std::string_view hypothesis);
Expected<TermTests> test_terms(const JointGlm& fit);
Expected<Estimates> estimate_expressions(const JointGlm& fit, std::string_view expressions,
                                         const EffectOptions& options = {});

/// For the coefficients of JointGlm::reported_indices.
Expected<Intervals> confint(const JointGlm& fit, const ConfintOptions& options = {});
Expected<LikelihoodCurve> likelihood_curve(const JointGlm& fit, std::string_view name, std::vector<double> values = {},
                                           Executor* executor = nullptr);

/// The test is the likelihood ratio. The terms of the second formulas follow those of the main one.
Expected<DevianceTable> anova(const JointGlm& fit, const AnovaOptions& options = {});
Expected<DevianceTable> drop1(const JointGlm& fit, const AnovaOptions& options = {});
/// Adds terms to the main formula.
Expected<TermAdditions> add1(const JointGlm& fit, std::string_view scope, Executor* executor = nullptr);
/// Drops terms from all the formulas.
Expected<SelectedModel<JointGlm>> select_terms(const JointGlm& fit, const SelectionOptions& options = {});

/// Changes to a model's formulas, such as `~ . - x`. An empty string keeps a formula.
struct JointChange {
  std::string formula{};
  std::string zero{};        ///< "none" removes the zero inflation.
  std::string dispersion{};  ///< "none" makes a negative binomial model Poisson.
};

/// Against the model in which each predictor has only its intercept and offset. NaN if there are smooths.
Test<double> wilks_test(const JointGlm& fit);

/// The smaller model may lack a constant zero inflation, or be Poisson where the larger has a constant theta. It is
/// then on the boundary of the larger, and the reference is an equal mixture of chi-squared on df - 1 and df degrees of
/// freedom (Self and Liang 1987). With both, that mixture is conservative.
Expected<Comparison> wilks_test(const JointGlm& first, const JointGlm& second, Executor* executor = nullptr);
Expected<Comparison> wilks_test(const JointGlm& fit, const JointChange& change, Executor* executor = nullptr);
Expected<Comparison> wilks_test(const JointGlm& fit, std::string_view formula, Executor* executor = nullptr);

/// Wilks tests of an ordinal model against those in which a term has its own coefficients at each threshold.
struct ProportionalOddsTests {
  std::vector<std::string> terms{};   ///< If there are several, the last entry is `<all>`, for all together.
  std::vector<Test<double>> tests{};  ///< NaN where the larger model could not be fitted.
};
Expected<ProportionalOddsTests> test_proportional_odds(const JointGlm& fit, Executor* executor = nullptr);

/// Of the mean of y, structural zeros included, or of each category's probability.
Expected<AdjustedMeans> compute_means(const JointGlm& fit, std::string_view factors, const EffectOptions& options = {});
Expected<MarginalEffects> compute_marginal_effects(const JointGlm& fit, const EffectOptions& options = {});

/// The smooths of each linear predictor in turn, with Wood's (2013) test of each. A random effect has no test.
struct SmoothTests {
  std::vector<std::string> labels{};  ///< With the prefix of their predictor, as in "zero:s(x)".
  std::vector<FittedSmooth<double>> smooths{};
};
SmoothTests test_smooths(const JointGlm& fit);

/// A curve for each entry of test_smooths.
Expected<std::vector<TermCurve>> curves(const JointGlm& fit, const CurveOptions& options = {});

struct JointDiagnostics {
  /// The members are NaN where they do not apply. A row of weight 0 has no residual but the first.
  struct Row {
    double fitted = not_a_number<double>;  ///< The mean, or the probability of the row's own category.
    double residual_response = not_a_number<double>;
    double residual_pearson = not_a_number<double>;
    double residual_quantile = not_a_number<double>;  ///< Standard normal if the model is true.
    double log_density = not_a_number<double>;
  };

  bool is_categorical = false;      ///< There are then no response or Pearson residuals.
  std::vector<Index> table_rows{};  ///< As in Diagnostics.
  std::vector<Row> rows{};
};

/// The quantile residuals of a discrete response are randomized. A row's random number depends only on `seed` and on
/// its index in the table.
Expected<JointDiagnostics> diagnostics(const JointGlm& fit, Executor* executor = nullptr, std::uint64_t seed = 1);

}  // namespace wilks
