#pragma once

#include "../evaluators/blocked.hpp"
#include "../likelihoods/glm_objective.hpp"

namespace wilks::internal {

/// find_estimable_part for a design with eliminated terms. Its quadratic program would need an active constraint for
/// each level, so this takes Newton steps instead, each of which costs one factorization.
///
/// With s a row's divergence sign and t = s z'd, it minimizes the sum over the rows of -log(1 + t) for t >= 0, and of
/// t^2 / 2 - t for t < 0. A row whose y is on no bound adds (z'd)^2 / 2. Every squared Pearson residual of that
/// function is at least 1, so by the argument of certify_optimum a decrement below 1 proves that no direction
/// separates. Otherwise each step doubles the t of the separated rows, and the step converges to a separating
/// direction.
template <Scalar T>
bool find_estimable_part_by_barrier(GlmObjective<T, BlockedEvaluator<T>>& objective, Index max_pass_count,
                                    Workspace scratch);

}  // namespace wilks::internal
