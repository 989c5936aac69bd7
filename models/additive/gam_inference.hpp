#pragma once

#include "../inference/analysis_of_deviance.hpp"
#include "../inference/sandwich.hpp"
#include "significance.hpp"

namespace wilks {

/// Applies use_sandwich with SandwichOptions::adds_penalty_bias, and tests the splines again with that covariance.
/// HC1 counts `edf` parameters.
template <Scalar T>
Result<void> use_additive_sandwich(GamFit<T>& fit, SandwichOptions options, Workspace& workspace);

template <Scalar T>
constexpr Index additive_sandwich_workspace_bytes(const Shape& shape, Index cluster_count = 0) {
  return internal::add_sizes(
      sandwich_workspace_bytes<T>(shape, cluster_count),
      internal::get_array_bytes<internal::additive::TestArrays<T>>(std::min(shape.columns, max_tensor_columns)));
}

/// For any fit, including one with eliminated terms.
template <Scalar T>
Index additive_sandwich_workspace_bytes(const GamFit<T>& fit, Index cluster_count = 0) {
  const Index test_count = std::min(fit.coefficients.size(), max_tensor_columns);
  return internal::add_sizes(sandwich_workspace_bytes<T>(fit, cluster_count),
                             internal::get_array_bytes<internal::additive::TestArrays<T>>(test_count));
}

/// What an analysis of deviance needs of an additive fit. It refers to no array.
template <Scalar T>
struct AdditiveFitSummary {
  Index rank = 0;
  T unpenalized_count = 0;  ///< The part of the rank that has no penalty.
  /// NaN if the fit did not converge. Where theta is estimated, -2 log-likelihood.
  T deviance = not_a_number<T>;
  T test_df = not_a_number<T>;
  T aic = not_a_number<T>;
  T bic = not_a_number<T>;

  constexpr AdditiveFitSummary() = default;
  constexpr explicit AdditiveFitSummary(const GamFit<T>& fit) {
    if (fit.status == Status::not_converged) return;
    rank = fit.rank;
    for (Index j = 0; j < fit.coefficients.size(); ++j)
      unpenalized_count += fit.estimate.roles[j] != Role::aliased && fit.options.ridge[j] == 0 ? T(1) : 0;
    deviance = fit.estimates_theta ? -2 * fit.log_likelihood : fit.deviance;
    test_df = fit.test_df;
    aic = fit.aic;
    bic = fit.bic;
  }
};

/// The approximate Wilks test of two nested additive models, each with its own lambdas.
///
/// It has the dispersion of `whole`, in which both are nested. Its degrees of freedom are the difference in test_df.
/// The other lambdas can move so as to make that 0 or negative, so it is raised to the difference in
/// unpenalized_count, and to 1.
template <Scalar T>
Test<T> compare_additive_fits(const AdditiveFitSummary<T>& reduced, const AdditiveFitSummary<T>& full,
                              const GamFit<T>& whole);

/// That test as a line of an analysis of deviance, whose own model is `row_model`. `kind` is f or likelihood_ratio.
template <Scalar T>
DevianceRow<T> make_additive_deviance_row(const AdditiveFitSummary<T>& reduced, const AdditiveFitSummary<T>& full,
                                          const AdditiveFitSummary<T>& row_model, const GamFit<T>& whole,
                                          TestKind kind);

}  // namespace wilks
