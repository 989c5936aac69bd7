#include "tile.hpp"
#include "triangular.hpp"

// Triangular solves with many right-hand sides.

namespace wilks {

using namespace internal;

namespace {

/// Replaces a packed strip with strip * R^-1. The product with the finished columns is subtracted from each tile, which
/// is then solved in registers.
template <class V, Index Height, class T>
WILKS_INLINE void divide_strip(MatrixView<T> strip, InMatrix<T> r) {
  for (Index first = 0; first < r.columns; first += tile::width) {
    const Index width = std::min(tile::width, r.columns - first);
    auto x = tile::multiply_strip<V, Height>(strip, r.block(0, first, first, width));
    WILKS_UNROLL for (Index j = 0; j < tile::width; ++j) {
      if (j >= width) break;
      const T* column = r.column(first + j).data() + first;
      const V reciprocal(column[j] == 0 ? 0 : 1 / column[j]);
      WILKS_UNROLL for (Index i = 0; i < Height; ++i) {
        WILKS_UNROLL for (Index k = 0; k < j; ++k) x(i, j) = multiply_add(x(i, k), V(column[k]), x(i, j));
        T* pack = strip.column(first + j).data() + i * lanes<V>;
        x(i, j) = (load<V>(pack) - x(i, j)) * reciprocal;
        store(pack, x(i, j));
      }
    }
  }
}

template <class V, class T>
WILKS_INLINE void divide_by_strips(MatrixView<T> b, InMatrix<T> r, T* memory) {
  const auto divide = [&]<Index Height>(Index pack) WILKS_KERNEL {
    const Index first = pack * lanes<V>;
    const auto rows = b.block(first, 0, std::min(Height * lanes<V>, b.rows - first), r.columns);
    const auto strip = tile::pack_strip<V, Height>(rows, memory);
    divide_strip<V, Height>(strip, r);
    copy_matrix(strip.block(0, 0, rows.rows, rows.columns), rows);
  };
  for_each_chunk<tile::height<V>>(divide_rounding_up(b.rows, lanes<V>), divide);
}

/// (R'R)^-1 = U U' with U = R^-1, a panel of rows at a time. U fills the upper triangle and the product the lower, so
/// only a block on the diagonal needs the `buffer` square.
template <Scalar T>
void invert_by_panels(InMatrix<T> r, MatrixView<T> inverse, MatrixView<T> buffer, Workspace scratch) {
  Index size = r.columns;
  while (size > 0 && r(size - 1, size - 1) == 0) --size;  // The inverse is 0 in skipped columns.
  if (size < r.columns) set_diagonal_matrix(inverse, 0);
  set_diagonal_matrix(inverse.block(0, 0, size, size), 1);
  for (Index first = 0; first < size; first += buffer.rows) {
    const Index rest = size - first, height = std::min(buffer.rows, rest);
    const auto panel = inverse.block(first, first, height, rest), square = buffer.block(0, 0, height, height);
    divide_by_upper(panel, r.block(first, first, rest, rest), scratch);
    add_matrix_product(T(1), panel, inverse.block(0, first, first, rest).transposed(),
                       inverse.block(first, 0, height, first), scratch);
    set_diagonal_matrix(square, 0);
    add_matrix_product(T(1), panel, panel.transposed(), square, scratch);
    copy_matrix(square, panel.block(0, 0, height, height));
    copy_matrix(inverse.block(first, 0, height, first).transposed(), inverse.block(0, first, first, height));
  }
}

}  // namespace

template <Scalar T>
void divide_by_upper(MatrixView<T> b, InMatrix<T> r, Workspace scratch) {
  if constexpr (has_simd) {
    Workspace rest = scratch;
    if (T* memory = tile::allocate_strip<T>(rest)) {
      for (Index first = 0; first < r.columns; first += tile::strip_columns) {
        const Index width = std::min(tile::strip_columns, r.columns - first);
        const auto columns = b.block(0, first, b.rows, width);
        if (first > 0)
          add_matrix_product(T(-1), b.block(0, 0, b.rows, first), r.block(0, first, first, width), columns, scratch);
        dispatch<T>([&]<class V>()
                        WILKS_KERNEL { divide_by_strips<V>(columns, r.block(first, first, width, width), memory); });
      }
      return;
    }
  }
  for (Index j = 0; j < r.columns; ++j) {
    for (Index i = 0; i < b.rows; ++i) {
      T rest = b(i, j);
      for (Index k = 0; k < j; ++k) rest -= b(i, k) * r(k, j);
      b(i, j) = r(j, j) == 0 ? 0 : rest / r(j, j);
    }
  }
}

template <Scalar T>
void invert_cross_product(InMatrix<T> r, MatrixView<T> inverse, Workspace scratch) {
  if constexpr (has_simd) {
    const Index panel = std::min<Index>(r.columns, r.columns < 1024 ? 32 : 128);
    const auto buffer = scratch.allocate_matrix<T>(panel, panel);
    if (!scratch.has_overflowed()) return invert_by_panels(r, inverse, buffer, scratch);
  }
  set_diagonal_matrix(inverse, 1);
  for (Index j = 0; j < r.columns; ++j) {
    solve_cross_product<T>(r, inverse.column(j));
    for (Index i = 0; i < j; ++i) inverse(j, i) = inverse(i, j);
  }
}

template void divide_by_upper(MatrixView<float>, InMatrix<float>, Workspace);
template void invert_cross_product(InMatrix<float>, MatrixView<float>, Workspace);
template void divide_by_upper(MatrixView<double>, InMatrix<double>, Workspace);
template void invert_cross_product(InMatrix<double>, MatrixView<double>, Workspace);

}  // namespace wilks
