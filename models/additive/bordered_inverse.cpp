#include "bordered_inverse.hpp"

#include <algorithm>

#include "../../linalg/cholesky.hpp"
#include "../../linalg/simd/elementary.hpp"
#include "../../linalg/triangular.hpp"

namespace wilks::internal::additive {
namespace {

/// Adds to `sum` the product of a matrix such as D with the vector that has `values` from `first` on.
template <Scalar T>
void add_level_product(const BorderedSize& size, InMatrix<T> levels, Index first, In<T> values, Out<T> sum) {
  const Index count = size.level_count;
  for (Index b = 0; b < size.width; ++b) {
    const Index end = std::min(first + values.size(), (b + 1) * count);
    for (Index a = 0; a < size.width; ++a) {
      const T* const entries = levels.column(a + size.width * b).data();
      for (Index j = std::max(first, b * count); j < end; ++j)
        sum[a * count + j - b * count] += entries[j - b * count] * values[j - first];
    }
  }
}

}  // namespace

template <Scalar T>
T& BorderedMatrix<T>::get_diagonal(Index index) const {
  if (index < border.rows) return levels(index % size.level_count, index / size.level_count * (size.width + 1));
  return corner(index - border.rows, index - border.rows);
}

template <Scalar T>
void BorderedMatrix<T>::multiply(In<T> vector, Out<T> product) const {
  const Index count = border.rows;
  std::ranges::fill(product, T(0));
  add_product<T>(corner, vector.subspan(count), product.subspan(count));
  if (count == 0) return;
  add_level_product<T>(size, levels, 0, vector, product);
  add_product<T>(border, vector.subspan(count), product.first(count));
  add_product<T>(border.transposed(), vector.first(count), product.subspan(count));
}

template <Scalar T>
void BorderedMatrix<T>::copy_scaled(const BorderedMatrix& matrix, In<T> units) const {
  for (Index k = 0; k < levels.columns; ++k) {
    const Index a = k % size.width * size.level_count, b = k / size.width * size.level_count;
    for (Index i = 0; i < levels.rows; ++i) levels(i, k) = units[a + i] * matrix.levels(i, k) * units[b + i];
  }
  const In<T> dense_units = units.subspan(border.rows);
  for (Index j = 0; j < corner.columns; ++j) {
    for (Index i = 0; i < border.rows; ++i) border(i, j) = units[i] * matrix.border(i, j) * dense_units[j];
    for (Index i = 0; i < corner.rows; ++i) corner(i, j) = dense_units[i] * matrix.corner(i, j) * dense_units[j];
  }
}

/// Gauss-Jordan elimination of each level's block. Returns log |D|.
template <Scalar T>
T BorderedInverse<T>::invert_levels() {
  const Index width = size_.width;
  T sum = 0;
  for (Index level = 0; level < size_.level_count; ++level) {
    const MatrixView<T> block{&level_inverses_(level, 0), width, width, size_.level_count, width * size_.level_count};
    for (Index k = 0; k < width; ++k) {
      const T pivot = block(k, k);
      if (!(pivot > 0)) return not_a_number<T>;
      sum += log(pivot);
      block(k, k) = 1;
      for (Index b = 0; b < width; ++b) block(k, b) /= pivot;
      for (Index a = 0; a < width; ++a) {
        if (a == k) continue;
        const T multiplier = block(a, k);
        block(a, k) = 0;
        for (Index b = 0; b < width; ++b) block(a, b) -= multiplier * block(k, b);
      }
    }
  }
  return sum;
}

template <Scalar T>
void BorderedInverse<T>::set_multipliers(InMatrix<T> border) {
  set_diagonal_matrix(multipliers_, 0);
  for (Index j = 0; j < size_.dense_count; ++j)
    add_level_product<T>(size_, level_inverses_, 0, border.column(j), multipliers_.column(j));
}

template <Scalar T>
T BorderedInverse<T>::factorize(const BorderedMatrix<T>& matrix, In<T> shift, Workspace scratch) {
  scratch_ = scratch;
  copy_matrix<T>(matrix.levels, level_inverses_);
  copy_matrix<T>(matrix.corner, factor_);
  BorderedMatrix<T> shifted = matrix;
  shifted.levels = level_inverses_;
  shifted.corner = factor_;
  for (Index j = 0; j < shift.size(); ++j) shifted.get_diagonal(j) += shift[j];

  T log_determinant = invert_levels();
  set_multipliers(matrix.border);
  if (size_.level_count > 0) add_matrix_product<T>(-1, matrix.border.transposed(), multipliers_, factor_, scratch);
  if (!cholesky<T>(factor_, {}, scratch)) return not_a_number<T>;
  for (Index j = 0; j < factor_.columns; ++j) {
    log_determinant += 2 * log(factor_(j, j));
    std::ranges::fill(factor_.column(j).subspan(j + 1), T(0));
  }
  return log_determinant;
}

template <Scalar T>
void BorderedInverse<T>::solve(Out<T> vector) const {
  const Out<T> eliminated = vector.first(multipliers_.rows), dense = vector.subspan(multipliers_.rows);
  if (eliminated.empty()) return solve_cross_product<T>(factor_, dense);
  add_product<T>(multipliers_.transposed(), eliminated, dense, -1);
  solve_cross_product<T>(factor_, dense);
  const Out<T> copy = diagonal_.first(eliminated.size());  // invert() sets it again.
  std::ranges::copy(eliminated, copy.begin());
  std::ranges::fill(eliminated, T(0));
  add_level_product<T>(size_, level_inverses_, 0, copy, eliminated);
  add_product<T>(multipliers_, dense, eliminated, -1);
}

template <Scalar T>
void BorderedInverse<T>::invert() {
  const Index count = multipliers_.rows;
  const MatrixView<T> top = columns_.block(0, 0, count, size_.dense_count);
  const MatrixView<T> bottom = columns_.block(count, 0, size_.dense_count, size_.dense_count);
  invert_cross_product<T>(factor_, bottom, scratch_);
  set_diagonal_matrix(top, 0);
  if (count > 0) add_matrix_product<T>(-1, multipliers_, bottom, top, scratch_);
  set_diagonal();
}

template <Scalar T>
void BorderedInverse<T>::invert_factor(InMatrix<T> factor, DiagonalBlock block, Workspace scratch) {
  scratch_ = scratch;
  invert_cross_product<T>(factor, block, columns_, scratch);
  set_diagonal();
}

template <Scalar T>
void BorderedInverse<T>::invert_factor(const BorderedMatrix<T>& matrix, InMatrix<T> factor, Workspace scratch) {
  scratch_ = scratch;
  copy_matrix<T>(matrix.levels, level_inverses_);
  invert_levels();
  set_multipliers(matrix.border);
  set_diagonal_matrix(factor_, 0);
  for (Index j = 0; j < factor.columns; ++j) {
    if (factor(j, j) != 0) copy_vector<T>(factor.column(j).first(j + 1), factor_.column(j));
  }
  invert();
}

template <Scalar T>
void BorderedInverse<T>::set_diagonal() {
  const Index count = multipliers_.rows;
  for (Index a = 0; a < size_.width; ++a)
    copy_vector<T>(get_level_inverses(a, a), diagonal_.subspan(a * size_.level_count));
  for (Index j = 0; j < size_.dense_count; ++j) {
    for (Index i = 0; i < count; ++i) diagonal_[i] -= columns_(i, j) * multipliers_(i, j);
    diagonal_[count + j] = columns_(count + j, j);
  }
}

template <Scalar T>
void BorderedInverse<T>::multiply(Index first, In<T> values, Out<T> product) const {
  const Out<T> eliminated = product.first(multipliers_.rows), dense = product.subspan(multipliers_.rows);
  std::ranges::fill(product, T(0));
  add_product<T>(columns_.block(first, 0, values.size(), dense.size()).transposed(), values, dense);
  if (eliminated.empty()) return;
  add_level_product<T>(size_, level_inverses_, first, values, eliminated);
  add_product<T>(multipliers_, dense, eliminated, -1);
}

template <Scalar T>
void BorderedInverse<T>::add_off_diagonal_squares(Index first, In<T> weights, Out<T> sums) const {
  const Index count = multipliers_.rows, end = first + weights.size();
  for (Index start = first; start < std::min(end, count); start += size_.level_count) {
    const In<T> run = weights.subspan(start - first, size_.level_count);
    if (find_max_magnitude<T>(run) > 0) add_run_squares(start / size_.level_count, run, sums);
  }
  for (Index j = std::max(first, count); j < end; ++j) {
    const T weight = weights[j - first], own_sum = sums[j];
    const In<T> column = columns_.column(j - count);
    for (Index i = 0; weight != 0 && i < column.size(); ++i) sums[i] += column[i] * weight * column[i];
    sums[j] = own_sum;
  }
}

/// Unless i and j have the same level, V(i, j) = -X_i . E_j. The weighted sum of those squares is X_i (E'WE) X_i', in
/// which the terms of one level are then replaced.
template <Scalar T>
void BorderedInverse<T>::add_run_squares(Index run, In<T> weights, Out<T> sums) const {
  const Index count = size_.level_count;
  const InMatrix<T> e = multipliers_.block(run * count, 0, count, size_.dense_count);
  set_diagonal_matrix(square_, 0);
  add_cross_product<T>(e, weights, square_, scratch_);
  mirror_upper(square_);
  set_diagonal_matrix(product_, 0);
  add_matrix_product<T>(1, columns_, square_, product_, scratch_);
  for (Index j = 0; j < size_.dense_count; ++j) {
    for (Index i = 0; i < sums.size(); ++i) sums[i] += product_(i, j) * columns_(i, j);
  }
  for (Index a = 0; a < size_.width; ++a) {
    for (Index level = 0; level < count; ++level) {
      T shared = 0;
      for (Index j = 0; j < size_.dense_count; ++j) shared -= columns_(a * count + level, j) * e(level, j);
      const T entry = a == run ? 0 : get_level_inverses(a, run)[level] + shared;
      sums[a * count + level] += weights[level] * (entry * entry - shared * shared);
    }
  }
}

template <Scalar T>
InMatrix<T> BorderedInverse<T>::compute_sandwich_columns(In<T> weights, MatrixView<T> storage) const {
  const Index count = multipliers_.rows;
  const MatrixView<T> result = count > 0 ? product_ : storage;
  const MatrixView<T> bottom = result.block(count, 0, size_.dense_count, size_.dense_count);
  set_diagonal_matrix(result, 0);
  add_cross_product<T>(columns_, weights, bottom, scratch_);
  mirror_upper(bottom);
  if (count == 0) return result;
  for (Index j = 0; j < size_.dense_count; ++j) {
    for (Index i = 0; i < count; ++i) {
      const T weighted = weights[i] * columns_(i, j);
      add_level_product<T>(size_, level_inverses_, i, {&weighted, 1}, result.column(j));
    }
  }
  add_matrix_product<T>(-1, multipliers_, bottom, result.block(0, 0, count, size_.dense_count), scratch_);
  return result;
}

/// For a run, M = P + E (R'R)^-1 E' with P diagonal, and Woodbury's identity gives its inverse.
template <Scalar T>
T BorderedInverse<T>::compute_wald_statistic(Index first, In<T> b, MatrixView<T> storage) const {
  const auto compute_quadratic = [this](MatrixView<T> matrix, Out<T> vector) {
    cholesky<T>(matrix, {}, scratch_);
    solve_upper_transposed<T>(matrix, vector);
    return dot<T>(vector, vector);
  };
  if (first >= multipliers_.rows) {
    copy_matrix<T>(get_block(first, b.size()), storage);
    copy_vector<T>(b, vector_);
    return compute_quadratic(storage, vector_.first(b.size()));
  }
  const In<T> p = get_level_inverses(first / size_.level_count, first / size_.level_count);
  const MatrixView<T> scaled = product_.block(0, 0, b.size(), size_.dense_count);
  T statistic = 0;
  std::ranges::fill(vector_, T(0));
  for (Index i = 0; i < b.size(); ++i) {
    statistic += b[i] * b[i] / p[i];
    for (Index j = 0; j < size_.dense_count; ++j) {
      scaled(i, j) = multipliers_(first + i, j) / sqrt(p[i]);
      vector_[j] += multipliers_(first + i, j) * b[i] / p[i];
    }
  }
  set_diagonal_matrix(square_, 0);
  add_cross_product<T>(factor_, {}, square_, scratch_);
  add_cross_product<T>(scaled, {}, square_, scratch_);
  return statistic - compute_quadratic(square_, vector_);
}

template struct BorderedMatrix<float>;
template struct BorderedMatrix<double>;
template class BorderedInverse<float>;
template class BorderedInverse<double>;

}  // namespace wilks::internal::additive
