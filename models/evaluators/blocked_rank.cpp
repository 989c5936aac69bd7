#include <algorithm>

#include "../../linalg/qr.hpp"
#include "blocked.hpp"

namespace wilks::internal {
namespace {

/// Sets `combination` to an irregular sum of the null vectors of the `candidates`, which are excluded from R. Returns
/// the squared size of the terms that Z combination adds up, which sets its rounding error.
template <Scalar T>
T combine_null_vectors(const NormalEquations<T>& equations, const Scaling<T>& scaling, T weight_sum, In<T> candidates,
                       Out<T> combination) {
  const auto get_norm = [&](Index j) { return equations.get_uncentered_norm(j, scaling, weight_sum); };
  const auto get_multiplier = [&](Index j) { return sqrt(weight_sum) * log(static_cast<T>(j + 3)) / get_norm(j); };
  const MatrixView<T> r = equations.get_factor();
  if (equations.arrow) {
    equations.arrow->combine_null_vectors([&](Index j) { return candidates[j] != 0 ? get_multiplier(j) : 0; },
                                          combination);
  } else {
    std::ranges::fill(combination, T(0));
    for (Index j = 0; j < r.columns; ++j) {
      if (candidates[j] != 0) add_multiple<T>(-get_multiplier(j), r.column(j).first(j), combination.first(j));
    }
    solve_upper<T>(r, combination);
  }
  T squared_size = 0;
  for (Index j = 0; j < r.columns; ++j) {
    if (candidates[j] != 0) combination[j] = get_multiplier(j);
    squared_size += (combination[j] * get_norm(j)) * (combination[j] * get_norm(j));
  }
  return squared_size;
}

}  // namespace

template <Scalar T>
void BlockedEvaluator<T>::exclude_dependent_columns(In<T> norms, NormalEquations<T>& equations) const {
  const Workspace scratch = sums.rows.get_kernel_scratch();
  const auto previous_rank = static_cast<Index>(std::ranges::count(equations.is_excluded, false));
  const Index rank = equations.arrow ? equations.arrow->reveal_rank(norms, equations.is_excluded, scratch)
                                     : reveal_rank<T>(equations.get_factor(), norms, equations.is_excluded, scratch);
  if (rank == previous_rank) return;
  equations.has_whitened_score = false;
  equations.condition = equations.get_factor_view().estimate_condition(scratch);
}

/// Most aliasing is exact, as with nested factors, and leaves the other columns well conditioned. Then it is found
/// without QR, which would expand every factor. With its diagonal shifted a little, Cholesky completes and shows the
/// candidates by their tiny pivots. One pass then verifies that Z maps their null vectors to 0.
template <Scalar T>
void BlockedEvaluator<T>::exclude_exact_dependencies(const Request& request, T weight_sum,
                                                     NormalEquations<T>& equations) {
  const std::span<bool> is_excluded = equations.is_excluded;
  for (Index j = 0; j < is_excluded.size(); ++j) is_excluded[j] |= equations.column_norms[j] == 0;
  factor_gram_matrix(equations);
  if (equations.is_factored || is_small() || penalty_) return;
  if (2 * row_count_ < is_excluded.size()) return;  // QR stops once the rows are exhausted, so it is faster.

  const Out<T> candidates = column_scratch_.column(0);
  factor_gram_matrix(equations, epsilon_to<T>(3, 4));
  for (Index j = 0; j < candidates.size(); ++j) {
    const bool has_tiny_pivot =
        equations.get_factor_view().get_pivot(j) < epsilon_to<T>(1, 5) * equations.column_norms[j];
    candidates[j] = has_tiny_pivot && !is_excluded[j] ? 1 : 0;
    is_excluded[j] |= has_tiny_pivot;
  }
  factor_gram_matrix(equations);

  if (equations.is_factored) {
    const Out<T> combination = column_scratch_.column(1);
    const T squared_size =
        combine_null_vectors<T>(equations, sums.rows.get_estimate().scaling, weight_sum, candidates, combination);
    const auto compute_residuals = [&](Block<T>& block) {
      request.compute_weights(block);
      T* const residuals = block.scratch[0];
      block.multiply(combination, residuals);
      PassStatistics<T> statistics;
      for (Index i = 0; i < block.get_padded_size(); ++i) {
        block.score[i] = block.working_weight[i] * residuals[i];
        statistics.deviance += block.score[i] * residuals[i];
      }
      return statistics;
    };
    // The null vectors have Cholesky's error, but that lies in the span of the other columns and is projected out.
    const Out<T> projection = column_scratch_.column(2);
    const T sum_of_squares = sums.sum_score(request.beta, compute_residuals, projection).deviance;
    equations.get_factor_view().solve_transposed(projection);
    equations.is_factored =
        sum_of_squares - dot<T>(projection, projection) <= 256 * epsilon<T> * epsilon<T> * squared_size;
  }
  for (Index j = 0; !equations.is_factored && j < candidates.size(); ++j) is_excluded[j] &= candidates[j] == 0;
}

template void BlockedEvaluator<float>::exclude_dependent_columns(In<float>, NormalEquations<float>&) const;
template void BlockedEvaluator<double>::exclude_dependent_columns(In<double>, NormalEquations<double>&) const;
template void BlockedEvaluator<float>::exclude_exact_dependencies(const Request&, float, NormalEquations<float>&);
template void BlockedEvaluator<double>::exclude_exact_dependencies(const Request&, double, NormalEquations<double>&);

}  // namespace wilks::internal
