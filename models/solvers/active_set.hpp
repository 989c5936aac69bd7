#pragma once

#include "../../linalg/base/function_ref.hpp"
#include "../../linalg/base/peers.hpp"
#include "../../linalg/factor_view.hpp"
#include "../../linalg/projection.hpp"

namespace wilks::internal {

enum class QpStatus { feasible, infeasible, iteration_limit };

template <Scalar T>
class ActiveSetSolver;

/// Linear constraints a'd >= b on a step d. There may be far more than would fit in memory. A call visits them once,
/// and gives solver.add_constraint each that solver.get_step() violates, for as long as solver.is_feasible().
template <Scalar T>
using LinearConstraints = FunctionRef<void(ActiveSetSolver<T>& solver)>;

/// Solves the quadratic program: minimize |R d - target|^2 subject to linear constraints on d.
///
/// With R'R = H and target = -R'^-1 g, the solution is the constrained Newton step. In the coordinates R d it is a
/// projection on a polyhedron, which `Projection` finds by a dual active-set method.
template <Scalar T>
class ActiveSetSolver {
 public:
  constexpr ActiveSetSolver(Index size, Workspace& workspace) noexcept : ActiveSetSolver(size, size, workspace) {}
  /// A program that needs more than `capacity` active constraints ends with `iteration_limit`.
  constexpr ActiveSetSolver(Index size, Index capacity, Workspace& workspace) noexcept
      : projection_(size, capacity, workspace),
        step_(workspace.allocate<T>(size)),
        normal_(workspace.allocate<T>(size)) {}

  /// Repeats passes over the constraints until one finds no violation. The problem counts as infeasible as soon as
  /// |R d| falls below `min_norm`. `constraint_count` sets the iteration limit.
  QpStatus solve(FactorView<T> r, In<T> target, LinearConstraints<T> constraints, Index constraint_count,
                 T min_norm = 0);

  /// A program that needs more passes than this ends with `iteration_limit`.
  void set_max_pass_count(Index count) { max_pass_count_ = count; }

  In<T> get_step() const { return step_; }
  T get_norm() const;  ///< |R d|
  bool has_active_constraints() const { return projection_.constraint_count() > 0; }

  // For LinearConstraints.

  bool is_feasible() const { return status_ == QpStatus::feasible; }
  /// The array to fill with a before add_constraint.
  Out<T> get_normal() const { return normal_; }
  /// Moves the step to satisfy a'd >= bound. Returns false if the active constraints already imply that.
  bool add_constraint(T bound);
  /// After each process has added its own constraints, gives all the state of the first that made progress.
  void synchronize(Peers& peers);

 private:
  void update_step();

  Projection<T> projection_;
  std::span<T> step_;
  std::span<T> normal_;
  FactorView<T> r_{};
  T min_norm_ = 0;
  Index remaining_iterations_ = 0;
  Index max_pass_count_ = no_index;
  QpStatus status_ = QpStatus::feasible;
  bool has_moved_ = false;
};

/// The scratch in which Workspace::create makes one.
template <Scalar T>
constexpr Index get_active_set_bytes(Index size) {
  return get_creation_bytes<ActiveSetSolver<T>>(size);
}

}  // namespace wilks::internal
