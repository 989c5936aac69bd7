#include "submatrix_cholesky.hpp"

#include <algorithm>

#include "../../linalg/cholesky.hpp"
#include "../../linalg/products.hpp"
#include "../../linalg/simd/pack.hpp"
#include "../../linalg/triangular.hpp"

namespace wilks::internal {

void SubmatrixCholesky::clear() {
  size_ = 0;
  std::ranges::fill(is_included_, false);
}

/// Without the column, R is upper Hessenberg from `position`. Givens rotations restore the triangle.
void SubmatrixCholesky::remove_column(Index position) {
  const std::span<double> cosines = vector_;
  is_included_[indices_[position]] = false;
  --size_;
  for (Index j = position; j < size_; ++j) {
    indices_[j] = indices_[j + 1];
    const In<double> from = factor_.column(j + 1);
    const std::span<double> to = factor_.column(j);
    std::ranges::copy(from.first(position), to.begin());
    double upper = from[position];
    for (Index i = position; i < j; ++i) {
      to[i] = cosines[i] * upper + sines_[i] * from[i + 1];
      upper = cosines[i] * from[i + 1] - sines_[i] * upper;
    }
    to[j] = sqrt(upper * upper + from[j + 1] * from[j + 1]);
    cosines[j] = to[j] > 0 ? upper / to[j] : 1;
    sines_[j] = to[j] > 0 ? from[j + 1] / to[j] : 0;
  }
}

void SubmatrixCholesky::update(InMatrix<double> a, In<double> shifts, std::span<const bool> mask, Workspace scratch) {
  Index change_count = 0;
  for (Index index = 0; index < mask.size(); ++index) change_count += Index{mask[index] != is_included_[index]};
  if (change_count == 0) return;
  if (8 * change_count > size_) clear();  // A blocked factorization is then faster than the updates.
  for (Index position = size_; position-- > 0;) {
    if (!mask[indices_[position]]) remove_column(position);
  }
  const bool is_incremental = size_ > 0;
  for (Index index = 0; index < mask.size(); ++index) {
    if (!mask[index] || is_included_[index]) continue;
    const std::span<double> column = factor_.column(size_).first(size_);
    for (Index i = 0; i < size_; ++i) column[i] = a(indices_[i], index);
    double& pivot = factor_(size_, size_) = a(index, index) + shifts[index];
    if (is_incremental) {
      solve_upper_transposed<double>(factor_.block(0, 0, size_, size_), column);
      pivot = sqrt(larger(pivot - dot<double>(column, column), shifts[index]));
    }
    is_included_[index] = true;
    indices_[size_++] = index;
  }
  if (!is_incremental && size_ > 0) cholesky(factor_.block(0, 0, size_, size_), {}, scratch);
}

void SubmatrixCholesky::solve(In<double> right_side, Out<double> solution) {
  for (Index i = 0; i < size_; ++i) vector_[i] = right_side[indices_[i]];
  solve_cross_product<double>(factor_.block(0, 0, size_, size_), vector_.first(size_));
  for (Index i = 0; i < size_; ++i) solution[indices_[i]] = vector_[i];
}

}  // namespace wilks::internal
