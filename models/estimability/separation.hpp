#pragma once

#include "../likelihoods/glm_objective.hpp"
#include "barrier_separation.hpp"
#include "row_constraints.hpp"

// The data are separated if some direction d changes the eta of no row except those whose y is on a bound of the mean,
// and changes those only toward their y. The likelihood then increases forever along d.

namespace wilks::internal {

/// Whether the response has any y whose likelihood increases as eta diverges.
template <Scalar T, class Evaluator>
bool can_separate(const GlmObjective<T, Evaluator>& objective) {
  const MeanDomain<T>& domain = objective.likelihood.get_domain();
  const ResponseSummary<T>& response = objective.likelihood.get_response();
  return !objective.has_jeffreys_penalty() &&
         (domain.get_divergence_sign(response.min_y) != 0 || domain.get_divergence_sign(response.max_y) != 0);
}

/// A penalized coefficient cannot diverge, so the search for separation leaves it out.
template <Scalar T, class Evaluator>
void exclude_penalized_columns(GlmObjective<T, Evaluator>& objective) {
  const QuadraticPenalty<T> penalty = objective.evaluator.get_penalty();
  if (!penalty) return;
  penalty([&](Index first_column, In<T> entries) {
    std::ranges::fill(objective.equations.is_excluded.subspan(first_column, entries.size()), true);
  });
  factor_unweighted(objective);
}

/// Finds the aliased columns and the separated rows, and records both in the estimate. What remains has a finite
/// optimum. Returns false if that could not be decided in `max_pass_count` passes for each direction.
///
/// The separating directions form a cone. With s the rows' divergence signs and Z orthonormalized, project c = Z' s on
/// that cone. If the cone is only the origin, so is the projection. If it holds a unit vector d, then
/// c'd = sum |z'd| >= 1, and the projection is at least that long. So the decision needs no fine tolerance. The rows
/// that the projection moves are separated, and the search repeats on the others.
template <Scalar T, class Evaluator>
bool find_estimable_part(GlmObjective<T, Evaluator>& objective, Index max_pass_count, Workspace scratch) {
  if constexpr (std::same_as<Evaluator, BlockedEvaluator<T>>) {
    if (objective.equations.arrow) return find_estimable_part_by_barrier(objective, max_pass_count, scratch);
  }
  Separation<T>& separation = objective.get_estimate().separation;
  ActiveSetSolver<T>* const solver = scratch.create<ActiveSetSolver<T>>(separation.directions.rows);
  const auto get_bounds = [&](T y, T /*eta*/) -> StepBounds<T> {
    const T sign = objective.likelihood.get_domain().get_divergence_sign(y);
    return {sign < 0 ? -infinity<T> : 0, sign > 0 ? infinity<T> : 0};
  };
  while (find_aliased_columns(objective)) {
    if (!can_separate(objective)) return true;
    if (solver == nullptr) break;
    exclude_penalized_columns(objective);
    solver->set_max_pass_count(max_pass_count);
    const In<T> target = objective.equations.whiten_score();
    const QpStatus status = RowConstraints<T, Evaluator>::solve(objective, *solver, target, get_bounds, 0, T(0.5));
    if (status == QpStatus::infeasible) return true;
    if (status == QpStatus::iteration_limit || separation.count == separation.directions.columns) break;

    // The least change that counts as separated is far above rounding. Rows that change less are found next time.
    const In<T> direction = solver->get_step();
    const T typical_change = solver->get_norm() / sqrt(objective.likelihood.get_response().row_count);
    const T unit = larger(epsilon_to<T>(1, 3) * typical_change, 64 * estimate_product_error<T>(direction));
    for (Index j = 0; j < direction.size(); ++j) separation.directions(j, separation.count) = direction[j] / unit;
    ++separation.count;
  }
  return false;
}

/// After the remaining rows are fitted, gives the role `infinite` to every coefficient that changes along a direction
/// which they leave undetermined.
template <Scalar T, class Evaluator>
void mark_undetermined(GlmObjective<T, Evaluator>& objective) {
  Estimate<T>& estimate = objective.get_estimate();
  const FactorView<T> r = estimate.get_factor_view();
  const Scaling<T>& scaling = estimate.scaling;
  const Out<T> direction = objective.scratch_vector;
  for (Index column = 0; column < direction.size(); ++column) {
    if (estimate.roles[column] != Role::infinite || r.get_pivot(column) != 0) continue;
    if (r.arrow && r.arrow->is_empty_column(column)) continue;  // No other coefficient changes with it.
    r.write_null_vector(column, direction);

    // Entries that are only rounding errors are cleared first, since undoing the centering would magnify them.
    const T error = epsilon_to<T>(1, 2) * norm<T>(direction);
    T shift_size = 0;
    for (Index j = scaling.constant_columns; j < direction.size(); ++j) {
      if (abs(direction[j]) <= error) direction[j] = 0;
      shift_size += abs(direction[j] * scaling.center[j] * scaling.scale[j]);
    }
    scaling.restore(direction);
    for (Index j = 0; j < column; ++j) {
      const T threshold = j < scaling.constant_columns ? error + epsilon_to<T>(3, 4) * shift_size : 0;
      if (abs(direction[j]) > threshold) estimate.roles[j] = Role::infinite;
    }
  }
}

}  // namespace wilks::internal
