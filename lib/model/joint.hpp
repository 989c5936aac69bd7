#pragma once

#include "../../models/joint/joint_fit.hpp"
#include "saved_model.hpp"
#include "smoothed_design.hpp"

namespace wilks {

/// The members from `weights` on are those of FitOptions.
struct JointFitOptions {
  JointDistribution distribution = JointDistribution::multinomial;
  Link<double> link{};  ///< By default that of the family in glm(), or the logit.
  /// The negative binomial's theta or Tweedie's power, if it is not to be estimated.
  std::optional<double> parameter{};

  // Each is empty, or a formula such as "~ z". A dot stands for the terms of the main formula.
  std::string zero_inflation{};  ///< The logit of a structural zero.
  std::string hurdle{};          ///< The logit of y > 0.
  std::string dispersion{};      ///< The log of the dispersion.

  std::string weights{};
  std::string frequencies{};
  std::string subset{};
  std::string cluster{};
  std::vector<Formula> same_rows_as{};

  std::vector<double> start{};
  Index max_iterations = JointOptions{}.max_iterations;
  Executor* executor = nullptr;
  bool select = false;
  bool allow_smooths = false;  ///< Set by gam_joint.
};

/// The formulas of a joint model. All have the same response.
struct JointFormulas {
  Formula main{};
  std::optional<Formula> zero{};
  std::optional<Formula> dispersion{};
};

/// A fitted model with several linear predictors: the core's result (check `status` first) with its formulas and table.
/// names() has an entry for each coefficient. It is cheap to copy.
struct JointGlm : Owned<JointFit>, Model {
  /// How one linear predictor is made from a formula.
  struct Source {
    std::string prefix{};                                      ///< Of its coefficients' names, such as "zero:".
    std::optional<Model> model{};                              ///< Without one the predictor is a constant.
    bool omits_intercept = false;                              ///< An ordinal model's thresholds replace it.
    std::shared_ptr<const internal::SmoothedDesign> design{};  ///< That of `model`.
    /// As in GamFit, but the coefficients' indices are those of the joint model. test_smooths fills in the tests.
    std::vector<FittedSmooth<double>> smooths{};
  };

  JointFitOptions settings{};  ///< Without the start and the executor.
  JointFormulas formulas{};
  std::vector<Source> sources{};  ///< One for each linear predictor.
  std::vector<JointTerm> terms{};
  /// The coefficients that a summary lists: all but those of smooths, and a dispersion or power with no formula.
  std::vector<Index> reported_indices{};
  std::vector<double> ridge{};  ///< The smooths' penalty is the sum of ridge[j] * coefficients[j]^2.
  std::string sandwich_name{};  ///< Set by with_sandwich(), as is the next.
  Index cluster_count = 0;
  /// For categories, -2 log-likelihood. For a Tweedie model with a constant dispersion, that of the GLM at its power.
  double deviance = not_a_number<double>;
  double null_deviance = not_a_number<double>;

  const JointFamily& get_family() const { return options.family; }
  /// The categories of a multinomial or ordinal response.
  const std::vector<std::string>& get_levels() const { return frame().recipe.response.levels; }
};

/// Fits a multinomial, ordinal, zero-inflated, hurdle, dispersion, beta or Tweedie model, on the rows that are complete
/// in all its formulas.
Expected<JointGlm> glm_joint(std::string_view formula, SharedTable table, const JointFitOptions& options = {});

/// The same with smooths, such as s(x), in any formula. Their smoothness maximizes the approximate marginal likelihood.
Expected<JointGlm> gam_joint(std::string_view formula, SharedTable table, JointFitOptions options = {});

/// The core's fit_joint, with a workspace on the heap. The result refers to the arrays of `data`.
Result<Owned<JointFit>> fit_joint(const JointData& data, const JointOptions& options);

/// The two are the same, and have no training rows. Both fail for a fit that did not converge.
Expected<SavedModel> without_rows(const JointGlm& fit);
inline Expected<SavedModel> make_prediction_model(const JointGlm& fit) { return without_rows(fit); }

namespace internal {

/// Fits formulas that are already parsed. `options.hurdle` selects the zero model, if there is a formula for one.
Expected<JointGlm> fit_joint_formulas(const JointFormulas& formulas, const SharedTable& table,
                                      const JointFitOptions& options);

/// Sets the covariance to the cross product of `factor`. A standard error that is NaN stays so.
void set_covariance_from_factor(InMatrix<double> factor, MatrixView<double> covariance, Out<double> std_errors);

/// Returns the coefficients with these indices as a Fit, for the reports, intervals and plots that the two share. The
/// result must not be refitted.
Fit make_coefficient_view(const JointGlm& fit, std::span<const Index> indices);
/// The same for all the coefficients.
Fit make_coefficient_view(const JointGlm& fit);

/// The fit's response and rows, with a frame whose columns are those of its JointPredictor.
Expected<Model> bind_joint_columns(const JointGlm& fit, const Recipe& recipe);

}  // namespace internal
}  // namespace wilks
