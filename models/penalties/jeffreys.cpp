#include "jeffreys.hpp"

#include "../../linalg/qr.hpp"
#include "../evaluators/row_variances.hpp"

namespace wilks::internal {

template <Scalar T>
PassStatistics<T> accumulate_with_jeffreys_penalty(BlockedObjective<T>& objective, In<T> beta) {
  NormalEquations<T>& equations = objective.equations;
  const Estimate<T>& estimate = objective.get_estimate();
  const auto compute_weights = [&](Block<T>& block) {
    return objective.likelihood.compute_working_weights(block, HessianKind::gauss_newton);
  };
  for (Index j = 0; j < beta.size(); ++j) equations.is_excluded[j] = estimate.roles[j] == Role::aliased;
  PassStatistics<T> statistics = objective.accumulate({beta, compute_weights});
  objective.exclude_unestimated_columns();
  if (!equations.is_factored) return statistics;

  const FactorView<T> r = equations.get_factor_view();
  BlockSums<T>& sums = objective.evaluator.sums;
  const RowVariances<T> row_variances(sums.rows, r, equations.condition, sums.release_gram_matrix());
  const auto compute_penalized_scores = [&](Block<T>& block) {
    objective.likelihood.compute_working_weights(block, HessianKind::none);
    T* const variances = block.scratch[0];
    row_variances.compute(block, variances);
    for (Index i = 0; i < block.row_count; ++i) {
      const T leverage = block.working_weight[i] * variances[i];
      if (leverage > 0) block.score[i] += leverage * (block.mean.bend[i] - block.fit.variance_slope[i] / 2);
    }
    return PassStatistics<T>{};
  };
  objective.accumulate({beta, compute_penalized_scores, Factorization::none});

  for (Index j = 0; j < beta.size(); ++j) {
    if (const T pivot = r.get_pivot(j); pivot != 0)
      statistics.penalty -= 2 * log(abs(pivot) / estimate.scaling.scale[j]);
  }
  // Skipping a fixed column fills the rows after it, so the aliased columns must be skipped again.
  const auto is_excluded = [&](Index j) { return equations.is_excluded[j]; };
  if (equations.arrow) {
    equations.arrow->skip_columns(is_excluded, sums.rows.get_kernel_scratch());
  } else if (std::ranges::count(estimate.roles, Role::fixed) > 0) {
    skip_columns<T>(equations.get_factor(), beta.size(), is_excluded, sums.rows.get_kernel_scratch());
  }
  return statistics;
}

template PassStatistics<float> accumulate_with_jeffreys_penalty<float>(BlockedObjective<float>&, In<float>);
template PassStatistics<double> accumulate_with_jeffreys_penalty<double>(BlockedObjective<double>&, In<double>);

}  // namespace wilks::internal
