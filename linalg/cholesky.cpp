#include "cholesky.hpp"

#include "tile.hpp"
#include "triangular.hpp"

namespace wilks {

using namespace internal;

namespace {

/// Unblocked right-looking Cholesky: row j of R is that of A over the square root of its pivot, and the trailing
/// submatrix gets a rank-1 update. The update is formed without the root, so that the next pivot does not depend on it.
template <Scalar T>
WILKS_INLINE bool cholesky_by_rows(MatrixView<T> a, std::span<const bool> skip) {
  bool positive = true;
  WILKS_UNROLL for (Index j = 0; j < a.columns; ++j) {
    const T pivot = a(j, j);
    const bool skipped = j < skip.size() && skip[j];
    if (skipped || !(pivot >= smallest_normal<T> && pivot < infinity<T>)) {
      for (Index k = j; k < a.columns; ++k) a(j, k) = 0;
      positive = positive && skipped;
      continue;
    }
    const T inverse = 1 / pivot, root = sqrt(pivot);
    for (Index k = j + 1; k < a.columns; ++k) {
      const T multiple = a(j, k) * inverse;
      for (Index i = j + 1; i <= k; ++i) a(i, k) -= a(j, i) * multiple;
    }
    a(j, j) = root;
    for (Index k = j + 1; k < a.columns; ++k) a(j, k) *= root * inverse;
  }
  return positive;
}

constexpr Index min_panel_size = 8;

/// The same steps on a copy of constant size, which the compiler unrolls and keeps in registers.
template <Scalar T>
bool cholesky_in_registers(MatrixView<T> a, std::span<const bool> skip) {
  bool positive = true;
  dispatch_size<min_panel_size>(a.columns, 0, [&]<Index Size>(Index) WILKS_KERNEL {
    T entries[Size * Size];
    const auto copy = column_major(entries, Size, Size);
    WILKS_UNROLL for (Index n = 0; n < Size * Size; ++n) {
      if (n % Size <= n / Size) entries[n] = a(n % Size, n / Size);
    }
    positive = cholesky_by_rows(copy, skip);
    WILKS_UNROLL for (Index n = 0; n < Size * Size; ++n) {
      if (n % Size <= n / Size) a(n % Size, n / Size) = entries[n];
    }
  });
  return positive;
}

/// Blocked Cholesky: R11 from A11, then R12 = R11'^-1 A12, and the trailing submatrix becomes A22 - R12'R12. The
/// diagonal block A11 is factored recursively with the next block size, and finally unblocked.
template <Scalar T, Index PanelSize, Index... Smaller>
bool cholesky_by_panels(MatrixView<T> a, std::span<const bool> skip, Workspace scratch) {
  bool positive = true;
  for (Index first = 0, height = 0; first < a.columns; first += height) {
    height = std::min(PanelSize, a.columns - first);
    const Index next = first + height, rest = a.columns - next;
    const auto diagonal_tile = a.block(first, first, height, height);
    const auto diagonal_skip = skip.subspan(std::min(first, skip.size()));
    if constexpr (sizeof...(Smaller) > 0) {
      positive &= cholesky_by_panels<T, Smaller...>(diagonal_tile, diagonal_skip, scratch);
    } else {
      positive &= cholesky_in_registers(diagonal_tile, diagonal_skip);
    }
    if (rest == 0) break;
    const auto panel = a.block(first, next, height, rest);
    Index pivot_count = 0;
    for (Index j = 0; j < height; ++j) pivot_count += Index{diagonal_tile(j, j) != 0};
    if (pivot_count == 0) {  // Rows of zeros update nothing. They are most rows of a matrix of low rank.
      set_diagonal_matrix(panel, 0);
      continue;
    }
    divide_by_upper(panel.transposed(), diagonal_tile, scratch);
    tile::add_weighted_product(T(-1), panel.transposed(), {}, panel, a.block(next, next, rest, rest), tile::Part::upper,
                               scratch);
  }
  return positive;
}

}  // namespace

template <Scalar T>
bool cholesky(MatrixView<T> a, std::span<const bool> skip, Workspace scratch) {
  if constexpr (has_simd) {
    if (a.columns <= min_panel_size) return cholesky_in_registers(a, skip);
    return cholesky_by_panels<T, tile::strip_columns, 32, min_panel_size>(a, skip, scratch);
  } else {
    return cholesky_by_rows(a, skip);
  }
}

template bool cholesky(MatrixView<float>, std::span<const bool>, Workspace);
template bool cholesky(MatrixView<double>, std::span<const bool>, Workspace);

}  // namespace wilks
