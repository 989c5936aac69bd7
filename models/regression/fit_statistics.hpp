#pragma once

#include <algorithm>

#include "../likelihoods/glm_objective.hpp"
#include "../likelihoods/log_likelihood.hpp"
#include "covariance.hpp"
#include "glm_fit.hpp"

// What a fit reports beside its coefficients, computed from the solver's result in the order given here.

namespace wilks::internal {

inline constexpr Error frequency_sum_too_small{
    Error::Code::bad_value, "the frequencies sum to less than the rank: give counts, or pass them as weights"};

/// Sets the deviance and the other sums at the optimum, the rank, and the coefficients.
template <Scalar T, class Evaluator>
Result<void> record_optimum(GlmFit<T>& fit, const GlmObjective<T, Evaluator>& objective) {
  const PassStatistics<T>& statistics = objective.get_statistics();
  if (!is_finite(statistics.deviance)) {
    return make_error(Error::Code::bad_value, "the deviance overflows: rescale the response or the offset");
  }
  fit.deviance = statistics.deviance;
  fit.pearson = statistics.pearson;
  fit.penalty = statistics.penalty;
  fit.observations = objective.likelihood.get_response().observation_count;
  fit.rank = 0;
  for (const Role role : fit.estimate.roles) fit.rank += role == Role::estimated || role == Role::infinite ? 1 : 0;
  fit.df_null = fit.observations - (fit.has_intercept ? 1 : 0);
  copy_vector<T>(fit.estimate.beta, fit.coefficients);
  fit.estimate.scaling.restore(fit.coefficients);
  return {};
}

/// Sets the residual degrees of freedom for this many coefficients, and the dispersion.
template <Scalar T>
Result<void> estimate_dispersion(GlmFit<T>& fit, T coefficient_count) {
  fit.df_residual = fit.observations - coefficient_count;
  if (fit.df_residual < 0 && !fit.data.frequencies.empty() && fit.options.ridge.empty()) return frequency_sum_too_small;
  if (fit.estimates_dispersion())
    fit.dispersion = fit.df_residual > 0 ? fit.pearson / fit.df_residual : not_a_number<T>;
  return {};
}

/// Sets to NaN the coefficients and the standard errors that the fit does not determine.
template <Scalar T>
void mask_undetermined_results(GlmFit<T>& fit) {
  const Estimate<T>& estimate = fit.estimate;
  const bool has_errors = fit.status != Status::not_converged && !estimate.is_on_boundary;
  for (Index j = 0; j < fit.coefficients.size(); ++j) {
    const Role role = estimate.roles[j];
    if (role != Role::estimated) fit.coefficients[j] = role == Role::fixed ? fit.options.fixed[j] : not_a_number<T>;
    if (role != Role::estimated || !has_errors) fit.std_errors[j] = not_a_number<T>;
  }
}

/// Given (R'R)^-1 in fit.covariance, sets the covariance and the standard errors in the caller's units. What the fit
/// does not determine becomes NaN.
///
/// The errors are taken before the units are restored, where a variance could overflow. That of a constant column takes
/// in the centers, so its variance is a sum that can cancel; it is computed as a norm instead.
template <Scalar T, class Evaluator>
void set_standard_errors(GlmFit<T>& fit, const GlmObjective<T, Evaluator>& objective) {
  const Estimate<T>& estimate = fit.estimate;
  const T sigma = sqrt(fit.dispersion);
  for (Index j = 0; j < fit.std_errors.size(); ++j) {
    fit.std_errors[j] = sigma * sqrt(fit.covariance(j, j)) * estimate.scaling.scale[j];
    for (T& entry : fit.covariance.column(j)) entry *= fit.dispersion;
  }
  restore_covariance(estimate.scaling, fit.covariance);

  // With many constant columns the norms would cost more than the fit, and only an ill-conditioned factor needs them.
  const Index constant_count = estimate.scaling.constant_columns;
  const bool uses_norms = !Evaluator::Rows::supports_newton || constant_count == 1 || objective.equations.needs_qr();
  for (Index j = 0; j < constant_count; ++j) {
    const Out<T> row = objective.scratch_vector;
    fit.std_errors[j] = uses_norms ? sigma * compute_unit_error(estimate, j, row) : sqrt(fit.covariance(j, j));
  }

  mask_undetermined_results(fit);
  set_undefined_covariances_to_nan<T>(fit.std_errors, fit.covariance);
}

/// Sets the log-likelihood, and the AIC and BIC for this many coefficients. `rows` may be any with the same response.
template <Scalar T, class Rows>
void set_information_criteria(GlmFit<T>& fit, Rows& rows, const GlmLikelihood<T, Rows>& likelihood,
                              T coefficient_count) {
  const T dispersion = estimate_likelihood_dispersion(likelihood, fit.deviance);
  const T parameter_count = coefficient_count + (fit.estimates_dispersion() || fit.estimates_theta ? 1 : 0);
  fit.log_likelihood = compute_log_likelihood(rows, fit.options.family, fit.deviance, dispersion);
  fit.aic = 2 * parameter_count - 2 * fit.log_likelihood;
  fit.bic = log(fit.observations) * parameter_count - 2 * fit.log_likelihood;
}

}  // namespace wilks::internal
