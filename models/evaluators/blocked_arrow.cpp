#include <algorithm>

#include "../design/row_entries.hpp"
#include "blocked.hpp"

// The blocked evaluator for a design with eliminated terms, whose factor is an ArrowFactor.

namespace wilks::internal {
namespace {

/// Gaussian elimination on the columns of `basis`, from their last entries to their first. It marks the index at which
/// each then ends: the columns of Z that depend on those before them, if the basis is that of Z's null space.
template <Scalar T>
void mark_last_entries(MatrixView<T> basis, Out<T> sizes, std::span<bool> is_marked) {
  constexpr T tolerance = 8 * epsilon_to<T>(1, 2);
  for (Index k = 0; k < basis.columns; ++k) sizes[k] = find_max_magnitude<T>(basis.column(k));
  for (Index j = basis.rows, count = basis.columns; count > 0 && j-- > 0;) {
    const auto get_relative_size = [&](Index k) { return abs(basis(j, k)) / sizes[k]; };
    Index pivot = 0;
    for (Index k = 1; k < count; ++k) pivot = get_relative_size(k) > get_relative_size(pivot) ? k : pivot;
    if (!(get_relative_size(pivot) > tolerance)) continue;
    is_marked[j] = true;
    if (pivot != --count) std::ranges::swap_ranges(basis.column(pivot), basis.column(count));
    std::swap(sizes[pivot], sizes[count]);
    for (Index k = 0; k < count; ++k) {
      if (get_relative_size(k) <= epsilon<T>) continue;
      const T multiplier = basis(j, k) / basis(j, count);
      add_multiple<T>(-multiplier, basis.column(count).first(j), basis.column(k));
    }
  }
}

}  // namespace

template <Scalar T>
PassStatistics<T> BlockedEvaluator<T>::update_arrow_qr(const Request& request, NormalEquations<T>& equations) {
  if (!equations.arrow) return {};
  ArrowFactor<T>& factor = *equations.arrow;
  const Scaling<T>& scaling = sums.rows.get_estimate().scaling;
  const Workspace scratch = sums.rows.get_kernel_scratch();
  PassStatistics<T> statistics;
  factor.clear();
  std::ranges::fill(equations.score, T(0));
  sums.rows.visit_while(request.beta, [&](Block<T>& block) {
    statistics += request.compute_weights(block);
    for (Index i = 0; i < block.row_count; ++i) {
      const T score = block.score[i];
      const T root = sqrt(larger(block.working_weight[i], score == 0 ? T(0) : smallest_normal<T>));
      if (root == 0) continue;
      for_each_entry(block.batch->x, scaling, block.first_row + i, [&](Index j, T z) {
        equations.score[j] += score * z;
        factor.set_row_entry(j, root * z);
      });
      factor.add_row(score / root, scratch);
    }
    return true;
  });
  add_penalty(request.beta, statistics, equations);
  if (penalty_) {
    penalty_([&](Index first_column, In<T> entries) {
      for (Index k = 0; k < entries.size(); ++k) factor.set_row_entry(first_column + k, entries[k]);
      factor.add_row(-dot<T>(entries, request.beta.subspan(first_column, entries.size())), scratch);
    });
  }
  factor.skip_columns([&](Index j) { return equations.is_excluded[j]; }, scratch);
  factor.gather_right_side();
  return statistics;
}

template <Scalar T>
bool BlockedEvaluator<T>::factor_arrow_gram_matrix(NormalEquations<T>& equations, T relative_shift) {
  if (!equations.arrow) return false;
  ArrowFactor<T>& factor = *equations.arrow;
  sums.copy_gram_matrix(factor);
  if (penalty_) {
    penalty_([&](Index first_column, In<T> entries) {
      for (Index k = 0; k < entries.size(); ++k) {
        for (Index i = 0; i <= k; ++i) factor.get_entry(first_column + i, first_column + k) += entries[i] * entries[k];
      }
    });
  }
  for (Index j = 0; j < equations.column_norms.size(); ++j) {
    T& diagonal = factor.get_entry(j, j);
    diagonal += relative_shift * diagonal;
    equations.column_norms[j] = sqrt(abs(diagonal));
  }
  return factor.factor_by_cholesky(equations.is_excluded, sums.rows.get_kernel_scratch());
}

/// The factor tests the columns in the order of their positions, so of a dependent set it excludes one of the border.
/// The aliased column is by definition the last of the set in the design, which its null vector identifies.
template <Scalar T>
PassStatistics<T> BlockedEvaluator<T>::reveal_arrow_rank(const Request& request, NormalEquations<T>& equations) {
  if (!equations.arrow) return {};
  ArrowFactor<T>& factor = *equations.arrow;
  const std::span<bool> is_excluded = equations.is_excluded;
  const std::span<const Index> border = factor.columns.subspan(factor.block_rows.columns);
  const Out<T> candidates = column_scratch_.column(3);
  for (const Index column : border) candidates[column] = is_excluded[column] ? 0 : 1;
  const PassStatistics<T> statistics = accumulate_in_position_order(request, equations);
  if (!std::ranges::all_of(equations.column_norms, is_finite<T>)) return statistics;

  const Out<T> norms = column_scratch_.column(0);
  for (Index j = 0; j < norms.size(); ++j)
    norms[j] = equations.get_uncentered_norm(j, sums.rows.get_estimate().scaling, statistics.working_weight_sum);
  exclude_dependent_columns(norms, equations);

  MatrixView<T> basis = column_major(sums.release_gram_matrix().data, is_excluded.size(), 0);
  for (const Index column : border) {
    if (!is_excluded[column] || candidates[column] == 0) continue;
    factor.combine_null_vectors([&](Index j) { return j == column ? T(1) : T(0); }, basis.column(basis.columns++));
    is_excluded[column] = false;
  }
  if (basis.columns == 0) return statistics;
  mark_last_entries<T>(basis, norms, is_excluded);
  equations.condition = 1;
  return accumulate_in_position_order({request.beta, request.compute_weights}, equations);
}

template PassStatistics<float> BlockedEvaluator<float>::update_arrow_qr(const Request&, NormalEquations<float>&);
template PassStatistics<double> BlockedEvaluator<double>::update_arrow_qr(const Request&, NormalEquations<double>&);
template bool BlockedEvaluator<float>::factor_arrow_gram_matrix(NormalEquations<float>&, float);
template bool BlockedEvaluator<double>::factor_arrow_gram_matrix(NormalEquations<double>&, double);
template PassStatistics<float> BlockedEvaluator<float>::reveal_arrow_rank(const Request&, NormalEquations<float>&);
template PassStatistics<double> BlockedEvaluator<double>::reveal_arrow_rank(const Request&, NormalEquations<double>&);

}  // namespace wilks::internal
