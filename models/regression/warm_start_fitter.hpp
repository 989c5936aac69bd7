#pragma once

#include "../acceleration/preconditioned_lbfgs.hpp"
#include "../estimability/boundary.hpp"
#include "../penalties/ridge.hpp"
#include "../solvers/active_set.hpp"
#include "options.hpp"

namespace wilks {

/// The scratch with which a regular fit works: one whose optimum is finite and inside the domain.
template <Scalar T>
constexpr Index ordinary_scratch_bytes(const Shape& shape) {
  return internal::get_array_bytes<internal::PreconditionedLbfgs<T>>(shape);
}

/// The scratch for any fit.
template <Scalar T>
constexpr Index maximize_scratch_bytes(const Shape& shape) {
  return std::max(ordinary_scratch_bytes<T>(shape), internal::get_creation_bytes<internal::ActiveSetSolver<T>>(
                                                        shape.columns, internal::get_constraint_capacity(shape)));
}

namespace internal {

template <Scalar T>
struct RefitOptions {
  /// The Hessian to form first. `none` uses the factor in the estimate as a preconditioner. `exact` also keeps to
  /// Newton's method, so that the last factor is the Hessian at the last point.
  HessianKind hessian = HessianKind::none;
  bool is_evaluated = false;  ///< Whether the iterate is current, so that no first Hessian is needed.
  Index max_iterations = 40;
  T sufficient_decrement = 0;  ///< Relative to the dispersion. With 0 the refit has full accuracy.
};

/// The solver on the blocked evaluator, with every penalty and acceleration. It fits a model once from nothing, and
/// then again from the previous solution whenever theta, the penalty or the fixed coefficients change.
template <Scalar T>
class WarmStartFitter {
 public:
  constexpr WarmStartFitter(const Shape& shape, Workspace& workspace)
      : objective(shape, workspace), iterate(shape.columns, workspace) {}

  /// Checks the response, and keeps the estimate as it is. The options must have passed check_glm and with_link. The
  /// arguments must outlive this; the family's parameter and the values in the options' arrays may change.
  Result<void> bind(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate);

  /// Chooses the scaling, binds, and runs BlockedSolver.
  Result<Status> fit(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate, Workspace scratch);

  /// The same as far as the start, which a refit may then improve. Returns whether there is one.
  Result<bool> start(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate, Workspace scratch);

  /// Minimizes from the estimate's coefficients, with its roles and separation. Returns whether that converged; the
  /// last step is then in the iterate, not yet applied. It does not certify that the optimum is finite.
  bool refit(const RefitOptions<T>& options, Workspace scratch);

  /// The same under the constraints of a bounded domain, from a point that need not be feasible. It takes the last
  /// step.
  bool refit_in_domain(Index max_iterations, Workspace scratch);

  /// The deviance plus the penalties, at the last evaluation.
  T get_penalized_deviance() const { return objective.get_statistics().deviance + objective.get_statistics().penalty; }
  const RidgePenalty<T>& get_ridge() const { return ridge_; }
  BlockReader<T>& get_rows() { return objective.get_rows(); }

  BlockedObjective<T> objective;
  Iterate<T> iterate;

 private:
  Result<void> prepare(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate);

  RidgePenalty<T> ridge_;
};

}  // namespace internal
}  // namespace wilks
