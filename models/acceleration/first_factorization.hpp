#pragma once

#include "../estimability/aliasing.hpp"
#include "../estimability/start.hpp"
#include "../likelihoods/blocked_objective.hpp"

// Most designs have full rank, and the first factorization of a fit proves it. That saves find_aliased_columns its
// pass.

namespace wilks::internal {

/// Moves to the constant model, and factors the regression on the response, by default with no QR fallback. Returns
/// whether that shows the columns to be independent. For least squares it evaluates the iterate, whose
/// Newton step is that regression.
template <Scalar T>
bool try_first_factorization(BlockedObjective<T>& objective, Iterate<T>& iterate, Factorization factorization,
                             T qr_cutoff = -infinity<T>) {
  T working_weight_sum = 0;
  if (objective.likelihood.is_least_squares()) {
    move_to_constant_model(objective);
    iterate.evaluate(objective, HessianKind::gauss_newton, qr_cutoff);
    working_weight_sum = objective.get_statistics().working_weight_sum;
  } else {
    working_weight_sum = regress_on_response(objective, iterate, factorization, qr_cutoff);
  }
  const std::span<bool> is_excluded = objective.equations.is_excluded;
  const auto excluded_count = std::ranges::count(is_excluded, true);
  if (objective.equations.is_factored) exclude_dependent_columns(objective, working_weight_sum);
  return objective.equations.is_factored && std::ranges::count(is_excluded, true) == excluded_count &&
         (qr_cutoff < 0 || objective.equations.condition < 1 / epsilon_to<T>(3, 2));
}

/// Finds the aliased columns and a start, with that shortcut. Returns whether the start is valid.
template <Scalar T>
bool start_from_first_factorization(BlockedObjective<T>& objective, Iterate<T>& iterate, HessianKind hessian) {
  const bool has_full_rank =
      !objective.has_jeffreys_penalty() && try_first_factorization(objective, iterate, Factorization::exact);
  if (!objective.likelihood.is_least_squares()) {
    if (!has_full_rank) {
      if (!find_aliased_columns(objective)) return false;
      regress_on_response(objective, iterate, Factorization::exact, infinity<T>);
    }
    take_first_step(objective, iterate, hessian);
  } else if (!has_full_rank) {
    if (!find_aliased_columns(objective)) return false;
    move_to_constant_model(objective);
    iterate.evaluate(objective, HessianKind::gauss_newton);
  }
  return iterate.is_valid();
}

}  // namespace wilks::internal
