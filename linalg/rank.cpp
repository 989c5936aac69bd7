#include "products.hpp"
#include "qr.hpp"
#include "simd/pack.hpp"
#include "triangular.hpp"

namespace wilks {

/// The remainder is x_j - sum c_k x_k, so it inherits the rounding of every term. Those of a difference between two
/// large columns far exceed its own.
template <Scalar T>
bool internal::is_dependent_column(MatrixView<T> r, Index column, In<T> norms, Out<T> coefficients) {
  constexpr T tolerance = dependence_tolerance<T>;
  const T remainder = abs(r(column, column));
  if (remainder <= tolerance * norms[column]) return true;
  if (remainder > norms[column] / 1024) return false;

  for (Index k = 0; k < column; ++k) coefficients[k] = r(k, column);
  solve_upper<T>(r.block(0, 0, column, column), coefficients);
  T terms = 0;
  for (Index k = 0; k < column; ++k) terms += abs(coefficients[k]) * norms[k];
  return remainder <= tolerance * terms;
}

namespace {

/// Skips the adjacent columns from `first` to before `end`. Their rows need not be folded into each other.
template <Scalar T>
void skip_run(MatrixView<T> r, Index first, Index end, Workspace scratch) {
  if (has_simd && end == first + 1) {  // Past the rank of a wide matrix the rows are 0, and each update would cost p^2.
    Index j = first;
    while (j < r.columns && r(first, j) == 0) ++j;
    if (j == r.columns) return;
  }
  const Index rest = r.columns - end;
  if (rest > 0) add_rows(r.block(end, end, rest, rest), r.block(first, end, end - first, rest), scratch);
  for (Index j = first; j < r.columns; ++j) {
    for (Index i = first; i < end && i <= j; ++i) r(i, j) = 0;
  }
}

}  // namespace

template <Scalar T>
void skip_column(MatrixView<T> r, Index column, Workspace scratch) {
  skip_run(r, column, column + 1, scratch);
}

template <Scalar T>
void skip_columns(MatrixView<T> r, Index count, FunctionRef<bool(Index)> is_skipped, Workspace scratch) {
  for (Index first = 0, end = 0; first < count; first = ++end) {
    while (end < count && is_skipped(end)) ++end;
    if (end > first) skip_run(r, first, end, scratch);
  }
}

template <Scalar T>
Index reveal_rank(MatrixView<T> r, In<T> norms, std::span<bool> skip, Workspace scratch) {
  const auto coefficients = scratch.allocate<T>(skip.size());
  if (scratch.has_overflowed()) return no_index;
  Index rank = 0;
  for (Index j = 0; j < skip.size(); ++j) {
    skip[j] = skip[j] || internal::is_dependent_column<T>(r, j, norms, coefficients);
    if (skip[j]) {
      const Index first = j;
      while (j + 1 < skip.size() && skip[j + 1]) ++j;
      skip_run(r, first, j + 1, scratch);
    } else {
      ++rank;
    }
  }
  return rank;
}

template bool internal::is_dependent_column<float>(MatrixView<float>, Index, In<float>, Out<float>);
template bool internal::is_dependent_column<double>(MatrixView<double>, Index, In<double>, Out<double>);
template void skip_column(MatrixView<float>, Index, Workspace);
template void skip_columns(MatrixView<float>, Index, FunctionRef<bool(Index)>, Workspace);
template Index reveal_rank(MatrixView<float>, In<float>, std::span<bool>, Workspace);
template void skip_column(MatrixView<double>, Index, Workspace);
template void skip_columns(MatrixView<double>, Index, FunctionRef<bool(Index)>, Workspace);
template Index reveal_rank(MatrixView<double>, In<double>, std::span<bool>, Workspace);

}  // namespace wilks
