#pragma once

#include <optional>

#include "warm_start_fitter.hpp"

namespace wilks::internal {

/// Fits a negative binomial model of many rows by Newton's method in the coefficients and theta together, from a
/// subsample. That takes a third of the passes of a profile over theta.
///
/// If that proves a regular optimum, the fitter is as `fit` leaves it, theta is in the options, and this returns its
/// standard error. It returns nothing for few rows, a link other than the log, a penalty, a requested start or method,
/// or a theta that is near the Poisson limit.
std::optional<double> fit_theta_by_newton(WarmStartFitter<double>& fitter, const Data<double>& data,
                                          GlmOptions<double>& options, Estimate<double>& estimate, Workspace scratch);

/// The profile over theta can have a second local maximum near the Poisson limit, where a large count is fitted exactly
/// by its own coefficient. This bounds the log-likelihood that it gains over that limit.
template <Scalar T>
T get_max_spurious_gain(Index coefficient_count, const ResponseSummary<T>& response) {
  return 20 * static_cast<T>(coefficient_count + 1) * std::max(response.weight_sum / response.row_count, T(1));
}

}  // namespace wilks::internal
