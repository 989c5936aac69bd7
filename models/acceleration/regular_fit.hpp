#pragma once

#include "../estimability/separation.hpp"
#include "../likelihoods/blocked_objective.hpp"
#include "../solvers/newton.hpp"

// The search for separation costs several passes and a quadratic program, and most data are not separated. So the
// blocked configuration minimizes first, and searches only if the result does not prove itself regular.

namespace wilks::internal {

/// Standard errors and certify_optimum need the expected information. A converged iterate with another Hessian takes
/// its step and forms that. Returns whether the iterate is valid.
template <Scalar T>
bool ensure_expected_information(BlockedObjective<T>& objective, Iterate<T>& iterate) {
  if (iterate.evaluation.hessian == HessianKind::gauss_newton) return true;
  iterate.apply_step();
  return iterate.evaluate(objective, HessianKind::gauss_newton);
}

/// Whether an iterate with the expected information proves that the optimum is finite and inside the domain.
///
/// Let u be the rows' scores, and d the Newton step. Then u - W Z d is orthogonal to every column of Z. If it has the
/// sign of u in each row whose y is on a bound, no direction separates. A row keeps that sign when its squared Pearson
/// residual exceeds the decrement.
template <Scalar T>
bool certify_optimum(BlockedObjective<T>& objective, const Iterate<T>& iterate) {
  if (objective.has_jeffreys_penalty()) return true;
  const In<T> whitened_score = objective.equations.whiten_score();
  const T decrement = dot<T>(whitened_score, whitened_score) + iterate.evaluation.decrement_error;
  return !objective.is_near_boundary() && objective.get_statistics().min_bound_pearson > 4 * decrement;
}

/// Decides when to give up on a regular fit. Each step of a separated one changes some eta by about 1, and so the
/// Hessian by about a half. This allows `max_long_step_cost` factorizations or rejected trials on such steps.
template <Scalar T>
class DivergenceTest {
 public:
  explicit DivergenceTest(Index max_long_step_cost) : max_long_step_cost_(max_long_step_cost) {}

  /// Call after each iteration.
  bool is_met(const Objective<T>& objective, const Iterate<T>& iterate, const LineSearchResult<T>& line_search) {
    if (objective.estimate_hessian_change(iterate.displacement) > T(0.3)) {
      long_step_cost_ += line_search.trial_count - (iterate.evaluation.hessian == HessianKind::none ? 1 : 0);
    }
    return long_step_cost_ >= max_long_step_cost_ || ++iteration_count_ >= 60;
  }

 private:
  Index max_long_step_cost_;
  Index long_step_cost_ = 0;
  Index iteration_count_ = 0;
};

}  // namespace wilks::internal
