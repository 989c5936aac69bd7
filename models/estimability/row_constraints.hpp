#pragma once

#include "../solvers/active_set.hpp"
#include "aliasing.hpp"
#include "row_working_set.hpp"

namespace wilks::internal {

/// Bounds on the change that a step makes in one row's eta.
template <Scalar T>
struct StepBounds {
  T lower = -infinity<T>;
  T upper = infinity<T>;
};

/// One such pair of constraints for each row. The search for separation, the search for a feasible start and steps
/// along a boundary are all quadratic programs under constraints of this form.
template <Scalar T, class Evaluator>
class RowConstraints {
  static constexpr bool has_working_set = std::same_as<Evaluator, BlockedEvaluator<T>>;
  struct NoWorkingSet {};

 public:
  using WorkingSetPointer = std::conditional_t<has_working_set, RowWorkingSet<T>*, NoWorkingSet>;
  using BoundsFunction = FunctionRef<StepBounds<T>(T y, T eta)>;

  /// Solves the program in the metric of the objective's factor, with eta at the objective's coefficients. A change of
  /// eta may violate its bounds by `slack` and by its own rounding error. See ActiveSetSolver::solve for the rest.
  ///
  /// A sequence of similar programs on the same rows may share a `working_set`.
  static QpStatus solve(GlmObjective<T, Evaluator>& objective, ActiveSetSolver<T>& solver, In<T> target,
                        BoundsFunction get_bounds, T slack, T min_norm = 0, WorkingSetPointer working_set = {}) {
    if constexpr (has_working_set) {
      if (working_set == nullptr) {
        RowWorkingSet<T> new_set(objective.evaluator);
        return solve(objective, solver, target, get_bounds, slack, min_norm, &new_set);
      }
    }
    const RowConstraints constraints(objective, get_bounds, slack, working_set);
    const auto row_count = static_cast<Index>(objective.likelihood.get_response().row_count);
    return solver.solve(objective.equations.get_factor_view(), target, constraints, row_count, min_norm);
  }

  /// See LinearConstraints.
  void operator()(ActiveSetSolver<T>& solver) const {
    auto& rows = objective_.get_rows();
    if constexpr (has_working_set) {
      // If this moves the step, the solver calls again, and one pass may then be enough.
      const T previous_norm = solver.get_norm();
      if (!satisfy_working_set(solver) || solver.get_norm() != previous_norm) return;
    }
    rows.visit_while(objective_.get_estimate().beta, [&](auto& block) {
      if constexpr (has_working_set) {
        return satisfy_block(block, solver) && (!working_set_->has_insertions() || satisfy_working_set(solver));
      } else {
        return satisfy_block(block, solver);
      }
    });
    if (Peers* const peers = rows.get_peers()) solver.synchronize(*peers);
  }

 private:
  RowConstraints(GlmObjective<T, Evaluator>& objective, BoundsFunction get_bounds, T slack,
                 WorkingSetPointer working_set)
      : objective_(objective), get_bounds_(get_bounds), slack_(slack), working_set_(working_set) {}

  bool satisfy_working_set(ActiveSetSolver<T>& solver) const {
    working_set_->load();
    return working_set_->row_count == 0 || satisfy_block(*working_set_, solver);
  }

  /// Adds the block's most violated constraint until none is left. A row's weight becomes 0 if its constraint is
  /// implied.
  bool satisfy_block(auto& block, ActiveSetSolver<T>& solver) const {
    const auto [sizes, changes] = block.scratch;
    block.find_row_sizes(max_row_size, sizes);
    while (solver.is_feasible()) {
      block.multiply(solver.get_step(), changes);
      const T unit_error = estimate_product_error<T>(solver.get_step()) / max_row_size;
      T max_violation = 0;
      Index worst_row = no_index;
      StepBounds<T> worst_bounds;
      for (Index i = 0; i < block.row_count; ++i) {
        if (block.weight[i] == 0) continue;
        const StepBounds<T> bounds = get_bounds_(block.y[i], block.eta[i]);
        const T violation = larger(bounds.lower - changes[i], changes[i] - bounds.upper);
        if (!(violation > larger(max_violation, slack_ + unit_error * sizes[i]))) continue;
        max_violation = violation;
        worst_row = i;
        worst_bounds = bounds;
      }
      if (worst_row == no_index) return true;

      const bool is_too_low = changes[worst_row] < worst_bounds.lower;
      block.copy_row(worst_row, solver.get_normal());
      for (T& entry : solver.get_normal()) entry = is_too_low ? entry : -entry;
      if (!solver.add_constraint(is_too_low ? worst_bounds.lower : -worst_bounds.upper)) block.weight[worst_row] = 0;
      if constexpr (std::same_as<decltype(block), Block<T>&>) working_set_->insert(block.first_row + worst_row);
    }
    return false;
  }

  GlmObjective<T, Evaluator>& objective_;
  BoundsFunction get_bounds_;
  T slack_;
  [[no_unique_address]] WorkingSetPointer working_set_;
};

}  // namespace wilks::internal
