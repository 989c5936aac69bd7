#pragma once

#include "../../linalg/base/function_ref.hpp"
#include "../penalties/elastic_net.hpp"
#include "submatrix_cholesky.hpp"

namespace wilks::internal {

/// The subproblem of a proximal Newton step: a convex quadratic with Hessian H, plus the penalty.
struct PenalizedQuadratic {
  std::span<const PenaltyGroup> groups{};  ///< They partition the coefficients.
  double lambda = 0;
  StoredFunctionRef<void(In<double>, Out<double>)> multiply_by_hessian{};
  std::span<const double> diagonal{};  ///< Of H.
  MatrixView<const double> hessian{};  ///< Empty if H is known only through its products.
  double residual_tolerance = 0;       ///< The relative squared residual at which conjugate gradients stop.
  Workspace scratch{};
};

/// An active-set method that needs only products with H. It alternates two steps, each of which lowers the objective.
///
/// 1. The objective is smooth in the groups that are not 0. Newton's system for them is solved by conjugate gradients,
///    and a group that the step would carry through 0 is set to 0.
/// 2. Each group at 0 that violates its optimality condition takes a steepest descent step.
///
/// If H is stored, the preconditioner is the Cholesky factor of the free coefficients, and one iteration usually solves
/// the system, however correlated the columns are. Otherwise it is the diagonal.
class PenalizedQuadraticSolver {
 public:
  constexpr PenalizedQuadraticSolver(Index max_size, Index max_stored_size, Workspace& workspace)
      : cholesky_(max_stored_size, workspace),
        is_free_(workspace.allocate<bool>(max_size)),
        arrays_(workspace.allocate_matrix<double>(max_size, array_count)) {}

  /// Call this before the first solve, and when H changes other than by gaining rows and columns.
  void reset_preconditioner() {
    cholesky_.clear();
    extra_iteration_count_ = 0;
  }

  /// Moves x to the minimum. `gradient` is that of the quadratic at x, on entry and on return.
  void minimize(const PenalizedQuadratic& problem, Out<double> x, Out<double> gradient);

 private:
  static constexpr Index array_count = 8;

  struct StepResult {
    double decrease = 0;
    bool is_at_minimum = true;  ///< Over the coefficients that are not 0.
  };

  bool has_kink(const PenaltyGroup& group) const { return problem_.lambda * group.norm_weight > 0; }
  double compute_damping(Index j) const;
  double compute_crossing_length(const PenaltyGroup& group) const;
  double find_min_crossing_length() const;

  void prepare_newton_system();
  void apply_preconditioner();
  void multiply_by_newton_matrix();
  void solve_newton_system();
  double try_projected_step(double length);
  StepResult take_newton_step();
  double release_violating_groups(double min_decrease);

  SubmatrixCholesky cholesky_;
  std::span<bool> is_free_;
  MatrixView<double> arrays_;
  Index extra_iteration_count_ = 0;  ///< Of conjugate gradients, beyond one a system, since the last factorization.

  PenalizedQuadratic problem_{};
  std::span<double> x_{};
  std::span<double> gradient_{};
  // The columns of arrays_, at the size of the problem.
  std::span<double> shifts_{};  ///< The diagonal matrix that the penalty and the damping add to H.
  std::span<double> step_{};
  std::span<double> hessian_step_{};
  std::span<double> residual_{};
  std::span<double> direction_{};
  std::span<double> hessian_direction_{};
  std::span<double> product_{};  ///< Of the last call of apply_preconditioner or multiply_by_newton_matrix.
  std::span<double> trial_x_{};
};

}  // namespace wilks::internal
