#pragma once

#include <algorithm>

#include "../likelihoods/glm_objective.hpp"

// A column is aliased if the columns before it explain it to within the rounding error of its uncentered values.

namespace wilks::internal {

/// Rows whose largest entry exceeds this are scaled down to it, which changes neither rank nor separation.
inline constexpr int max_row_size = 16;

/// Excludes each such column from the current factor, which a pass with this sum of W made.
template <Scalar T, class Evaluator>
void exclude_dependent_columns(GlmObjective<T, Evaluator>& objective, T working_weight_sum) {
  NormalEquations<T>& equations = objective.equations;
  const Out<T> norms = objective.scratch_vector;
  for (Index j = 0; j < norms.size(); ++j) {
    norms[j] = equations.get_uncentered_norm(j, objective.get_estimate().scaling, working_weight_sum);
  }
  objective.evaluator.exclude_dependent_columns(norms, equations);
}

/// Factors Z'Z over the rows of positive weight, and excludes its dependent columns. Weights are ignored and outlying
/// rows are scaled down, so neither can cost a column. The score is Z' s, where s is each row's divergence sign.
/// Returns false if Z'Z is not finite.
template <Scalar T, class Evaluator>
bool factor_unweighted(GlmObjective<T, Evaluator>& objective) {
  const auto compute_weights = [&domain = objective.likelihood.get_domain()](auto& block) {
    T* const sizes = block.scratch[0];
    block.find_row_sizes(max_row_size, sizes);
    PassStatistics<T> statistics;
    for (Index i = 0; i < block.get_padded_size(); ++i) {
      const T multiplier = block.weight[i] > 0 ? max_row_size / sizes[i] : 0;
      block.score[i] = multiplier * domain.get_divergence_sign(block.y[i]);
      block.working_weight[i] = multiplier * multiplier;
      statistics.working_weight_sum += block.working_weight[i];
    }
    return statistics;
  };
  const T working_weight_sum =
      objective.accumulate({objective.get_estimate().beta, compute_weights, Factorization::rank_revealing})
          .working_weight_sum;
  if (!std::ranges::all_of(objective.equations.column_norms, is_finite<T>)) return false;
  exclude_dependent_columns(objective, working_weight_sum);
  return true;
}

/// Factors the unweighted rows, and gives each dependent column the role `aliased`, or `infinite` if some rows are
/// separated.
///
/// A penalty on the information includes the fixed columns, so those must be independent too.
template <Scalar T, class Evaluator>
bool find_aliased_columns(GlmObjective<T, Evaluator>& objective) {
  Estimate<T>& estimate = objective.get_estimate();
  const std::span<bool> is_excluded = objective.equations.is_excluded;
  const auto is_candidate = [&](Index j) {
    return estimate.roles[j] == Role::estimated ||
           (estimate.roles[j] == Role::fixed && objective.has_jeffreys_penalty());
  };
  for (Index j = 0; j < is_excluded.size(); ++j) is_excluded[j] = !is_candidate(j);
  if (!factor_unweighted(objective)) return false;
  for (Index j = 0; j < is_excluded.size(); ++j) {
    if (is_excluded[j] && is_candidate(j)) {
      estimate.roles[j] = estimate.separation.count > 0 ? Role::infinite : Role::aliased;
    }
  }
  objective.exclude_unestimated_columns();
  return true;
}

}  // namespace wilks::internal
