#include "modified_cholesky.hpp"

#include <algorithm>

#include "../../linalg/cholesky.hpp"
#include "../../linalg/products.hpp"
#include "../../linalg/simd/elementary.hpp"
#include "../../linalg/triangular.hpp"

namespace wilks::internal::joint {

bool factor_modified_cholesky(InMatrix<double> matrix, std::span<const bool> skip, MatrixView<double> factor,
                              Workspace scratch) {
  const Index size = matrix.columns;
  const auto is_skipped = [skip](Index j) { return !skip.empty() && skip[j]; };
  const auto get_diagonal = [matrix](Index j) { return larger(abs(matrix(j, j)), min_absolute_pivot); };
  const auto get_min_pivot = [&](Index j) { return larger(min_relative_pivot * get_diagonal(j), min_absolute_pivot); };
  copy_matrix<double>(matrix, factor);
  bool is_definite = cholesky(factor, skip, scratch);
  for (Index j = 0; j < size; ++j) {
    is_definite = is_definite && (is_skipped(j) || factor(j, j) * factor(j, j) >= get_min_pivot(j));
  }
  if (is_definite) return true;

  // The bound on a squared entry of the factor, over the diagonal entry of its column.
  double bound = 1;
  for (Index k = 0; k < size; ++k) {
    for (Index j = 0; j < k && !is_skipped(k); ++j) {
      const double correlation = abs(matrix(j, k)) / sqrt(get_diagonal(j) * get_diagonal(k));
      if (!is_skipped(j)) bound = larger(bound, correlation / static_cast<double>(size));
    }
  }
  for (Index j = 0; j < size; ++j) {
    double pivot = get_min_pivot(j);
    for (Index k = j; k < size; ++k) {
      const bool is_zero = is_skipped(j) || is_skipped(k);
      const double entry =
          is_zero ? 0 : matrix(j, k) - dot<double>(factor.column(j).first(j), factor.column(k).first(j));
      pivot = larger(pivot, k == j ? abs(entry) : entry * entry / (bound * get_diagonal(k)));
      factor(j, k) = entry;
    }
    if (is_skipped(j)) continue;
    factor(j, j) = sqrt(pivot);
    for (Index k = j + 1; k < size; ++k) factor(j, k) /= factor(j, j);
  }
  return false;
}

void skip_dependent_columns(InMatrix<double> matrix, double tolerance, Index first, std::span<bool> skip,
                            MatrixView<double> factor) {
  const Index size = matrix.columns;
  const auto get_column = [=](Index position) { return (first + position) % size; };
  for (Index k = 0; k < size; ++k) {
    const Index column = get_column(k);
    std::ranges::fill(factor.column(k), 0.0);
    if (skip[column]) continue;
    const std::span<double> projection = factor.column(k).first(k);
    for (Index j = 0; j < k; ++j) projection[j] = matrix(get_column(j), column);
    solve_upper_transposed<double>(factor.block(0, 0, k, k), projection);
    const double pivot = matrix(column, column) - dot<double>(projection, projection);
    skip[column] = !(pivot > tolerance * matrix(column, column));
    if (!skip[column]) factor(k, k) = sqrt(pivot);
  }
}

double compute_factor_log_determinant(InMatrix<double> factor) {
  double sum = 0;
  for (Index j = 0; j < factor.columns; ++j) sum += factor(j, j) == 0 ? 0 : 2 * log(factor(j, j));
  return sum;
}

}  // namespace wilks::internal::joint
