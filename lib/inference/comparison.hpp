#pragma once

#include "../../models/inference/goodness_of_fit.hpp"
#include "../../models/inference/wilks_test.hpp"
#include "../model/gam.hpp"

namespace wilks {

/// The Wilks test of two nested models, by F where the dispersion is estimated. See also refer_to_chi_squared.
struct Comparison {
  struct Side {
    std::string formula;
    double df_residual;
    double deviance;  ///< With Firth's method, plus the larger model's penalty.
    double log_likelihood;
    double theta;  ///< NaN unless it was estimated.
    double aic, bic;
  };
  Side smaller, larger;
  Test<double> test;
  bool is_penalized = false;
  bool is_on_boundary = false;  ///< The reference is then an equal mixture of chi-squared on df - 1 and df.
};

/// Tests the smaller of two fits, given in either order, against the larger. Fails if they are not nested.
Expected<Comparison> wilks_test(const Fit& first, const Fit& second, Executor* executor = nullptr);

/// Fits `formula` with the same options and rows as `fit`, and compares the two fits.
Expected<Comparison> wilks_test(const Fit& fit, std::string_view formula, Executor* executor = nullptr);

/// The same two for additive models, each with its own lambdas. See compare_additive_fits.
Expected<Comparison> wilks_test(const Gam& first, const Gam& second, Executor* executor = nullptr);
Expected<Comparison> wilks_test(const Gam& fit, std::string_view formula, Executor* executor = nullptr);

/// Tests a fit against its null model. With Firth's penalty or fixed coefficients, this refits the null model. The
/// statistic is NaN only if a fit does not converge, or the refit cannot read its rows or allocate its memory.
Test<double> wilks_test(const Fit& fit, Executor* executor = nullptr);

/// The deviance and Pearson tests against the saturated model.
Expected<GoodnessOfFit<double>> goodness_of_fit(const Fit& fit);
Expected<GoodnessOfFit<double>> goodness_of_fit(const Gam& fit);

}  // namespace wilks
