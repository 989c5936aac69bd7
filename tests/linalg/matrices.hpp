#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "linalg/products.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/nan_bytes.hpp"

namespace wilks::test {

enum class Layout { by_columns, by_rows, scattered };
inline constexpr Layout layouts[] = {Layout::by_columns, Layout::by_rows, Layout::scattered};

/// A matrix of random entries in [-1, 1]. The gaps between them hold NaN, which propagates to any result that reads
/// one.
template <Scalar T>
struct TestMatrix {
  std::vector<T> memory;
  MatrixView<T> view;

  TestMatrix(Index rows, Index columns, Layout layout = Layout::by_columns) {
    view = {nullptr, rows, columns, layout == Layout::scattered ? 2U : 1U, 0};
    view.column_stride = view.row_stride * rows + 3;
    if (layout == Layout::by_rows) view = {nullptr, rows, columns, columns + 3, 1};
    memory.assign(rows * view.row_stride + columns * view.column_stride + 1, not_a_number<T>);
    view.data = memory.data() + 1;
    std::minstd_rand random(unsigned(rows * 7919 + columns + 1));
    random.discard(3);
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) view(i, j) = T(double(random()) / 0x1p30 - 1);
    }
  }
  TestMatrix(const TestMatrix& other) : memory(other.memory), view(other.view) { view.data = memory.data() + 1; }

  T& operator()(Index i, Index j) const { return view(i, j); }
};

template <Scalar T>
long double wide(T value) {
  return static_cast<long double>(value);
}

/// Entry (i, j) of A B, summed in long double over the first `depth` terms.
template <class T>
long double product_entry(MatrixView<T> a, MatrixView<T> b, Index i, Index j, Index depth = no_index) {
  const T *left = a.data + i * a.row_stride, *right = b.data + j * b.column_stride;
  long double sum = 0;
  for (Index k = 0; k < a.columns && k < depth; ++k) {
    sum += static_cast<long double>(left[k * a.column_stride]) * static_cast<long double>(right[k * b.row_stride]);
  }
  return sum;
}

/// The largest |error(i, j)| in units of epsilon, or NaN. Past 40 rows, each column checks every seventh in turn.
template <Scalar T, class Error>
double largest_error(Index rows, Index columns, const Error& error) {
  long double largest = 0;
  const Index step = rows > 40 && columns > 7 ? 7 : 1;
  for (Index j = 0; j < columns; ++j) {
    for (Index i = j % step; i < rows; i += step) {
      const long double size = std::abs(static_cast<long double>(error(i, j)));
      if (std::isnan(size) || size > largest) largest = size;
    }
  }
  return double(largest / wide(epsilon<T>));
}

/// Runs check(scratch) with exactly the minimum scratch, and then with exactly the fast one on each instruction set.
template <Scalar T, class Check>
void on_each_path(Index columns, const Check& check) {
  const auto run = [&](Index bytes) {
    SCOPED_TRACE(testing::Message() << columns << " columns, " << bytes << " bytes of scratch");
    std::vector<std::byte> memory;
    assign_nan_bytes(memory, bytes + 2 * Workspace::alignment);
    const auto exact = Workspace(memory).allocate<std::byte>(bytes);
    check(Workspace(exact));
    if (bytes > 0) {
      EXPECT_EQ(exact.data()[bytes], std::byte{0xff});
    }
  };
  run(scratch_bytes<T>(columns));
  on_each_instruction_set([&] { run(fast_scratch_bytes<T>(columns)); });
}

using Scalars = testing::Types<float, double>;

}  // namespace wilks::test
