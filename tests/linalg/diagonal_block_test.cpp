#include "linalg/diagonal_block.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

#include "linalg/cholesky.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace wilks {
namespace {

/// X'X for rows that have a single 1 among the block's columns.
std::vector<double> cross_product_with(DiagonalBlock block, Index size) {
  std::mt19937 random(1);
  std::vector<double> sum(size * size);
  for (Index row = 0; row < 10 * size; ++row) {
    std::vector<double> x(size);
    for (Index j = 0; j < size; ++j) x[j] = j - block.first < block.count ? 0 : static_cast<double>(random() % 5);
    x[block.first + row % block.count] = 1;
    const double* values = x.data();  // Unoptimized, each subscript of a vector is two calls.
    for (Index j = 0; j < size; ++j) {
      double* column = &sum[j * size];
      for (Index i = 0; values[j] != 0 && i < size; ++i) column[i] += values[i] * values[j];
    }
  }
  return sum;
}

TEST(DiagonalBlock, GivesTheDenseFactorAndInverse) {
  constexpr Index size = 90;
  std::vector<std::byte> memory(fast_scratch_bytes<double>(size) + Workspace::alignment);
  for (const DiagonalBlock block : {DiagonalBlock{0, 70}, {7, 70}, {20, 70}, {0, 90}, {0, 82}, {4, 80}, {9, 81}}) {
    std::vector<double> dense = cross_product_with(block, size);
    std::vector<double> structured = dense;
    std::array<bool, size> skip{};
    skip[3] = skip[40] = skip[85] = true;

    const MatrixView<double> r = column_major(structured.data(), size, size);
    ASSERT_TRUE(cholesky(column_major(dense.data(), size, size), skip, Workspace{memory}));
    ASSERT_TRUE(cholesky(r, block, skip, Workspace{memory}));
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i <= j; ++i) ASSERT_NEAR(r(i, j), dense[i + j * size], 1e-10) << i << ' ' << j;
    }

    std::vector<double> inverse(size * size);
    invert_cross_product<double>(r, column_major(dense.data(), size, size), Workspace{memory});
    invert_cross_product<double>(r, block, column_major(inverse.data(), size, size), Workspace{memory});
    for (Index k = 0; k < inverse.size(); ++k) ASSERT_NEAR(inverse[k], dense[k], 1e-12) << block.first << ' ' << k;
  }
}

}  // namespace
}  // namespace wilks
