#include "posterior.hpp"

#include <algorithm>

namespace wilks::internal::additive {

namespace {

/// Sets `matrix` to R'R. Its border first holds that of R, whose cross product belongs to the corner.
template <Scalar T>
void load_precision_matrix(const ArrowFactor<T>& factor, const BorderedMatrix<T>& matrix, Workspace scratch) {
  const auto [level_count, width, dense_count] = matrix.size;
  const MatrixView<T> corner = matrix.corner, border = matrix.border;
  const auto is_dense_retained = [&](Index j) { return factor.corner(j, j) != 0; };
  for (Index j = 0; j < dense_count; ++j) {
    for (Index i = 0; i <= j; ++i) {
      const bool is_retained = is_dense_retained(i) && is_dense_retained(j);
      corner(i, j) = is_retained ? dot<T>(factor.corner.column(i).first(i + 1), factor.corner.column(j).first(i + 1))
                                 : (i == j ? T(1) : T(0));
    }
  }
  // Entry k of a level's row r of R, or 0 if that row or column is excluded.
  const auto get_entry = [&](Index level, Index r, Index k) {
    const auto is_retained = [&](Index slot) { return factor.block_rows(slot, level * width + slot) != 0; };
    const bool is_entry = is_retained(r) && (k < width ? is_retained(k) : is_dense_retained(k - width));
    return is_entry ? factor.block_rows(k, level * width + r) : 0;
  };
  for (Index level = 0; level < level_count; ++level) {
    for (Index r = 0; r < width; ++r) {
      for (Index j = 0; j < dense_count; ++j) border(r * level_count + level, j) = get_entry(level, r, width + j);
    }
  }
  add_cross_product<T>(border, {}, corner, scratch);
  mirror_upper(corner);
  for (Index level = 0; level < level_count; ++level) {
    for (Index a = 0; a < width; ++a) {
      for (Index k = a; k < width + dense_count; ++k) {
        T sum = 0;
        for (Index r = 0; r <= a; ++r) sum += get_entry(level, r, a) * get_entry(level, r, k);
        if (k >= width) border(a * level_count + level, k - width) = sum;
        if (k < width)
          matrix.levels(level, a + width * k) = matrix.levels(level, k + width * a) = k == a && sum == 0 ? 1 : sum;
      }
    }
  }
}

}  // namespace

template <Scalar T>
void Posterior<T>::update(WarmStartFitter<T>& fitter, In<T> step) {
  const FactorView<T> factor = fitter.objective.equations.get_factor_view();
  const Workspace scratch = fitter.get_rows().get_kernel_scratch();
  if (factor.arrow) {
    const auto [level_count, width, dense_count] = precision.size;
    for (Index j = 0; j < positions.size(); ++j) {
      const Index position = factor.arrow->positions[j];
      positions[j] = position < level_count * width ? position % width * level_count + position / width : position;
    }
    load_precision_matrix<T>(*factor.arrow, precision, scratch);
    covariance.invert_factor(precision, factor.arrow->corner.block(0, 0, dense_count, dense_count), scratch);
  } else {
    for (Index j = 0; j < positions.size(); ++j) positions[j] = j;
    covariance.invert_factor(factor.dense, find_diagonal_block(fitter.get_rows().get_data().x), scratch);
  }
  for (const std::span<T> array : {mean, ridge}) std::ranges::fill(array, T(0));
  for (Index j = 0; j < positions.size(); ++j) {
    mean[positions[j]] = fitter.iterate.x[j] + (step.empty() ? 0 : step[j]);
    ridge[positions[j]] = fitter.get_ridge().get_standardized(j);
  }
}

template <Scalar T>
In<T> Posterior<T>::multiply(In<T> values) const {
  std::ranges::fill(vector, T(0));
  for (Index j = 0; j < values.size(); ++j) vector[positions[j]] = values[j];
  covariance.multiply(0, vector, product);
  return product;
}

template <Scalar T>
T compute_precision_entry(const Estimate<T>& estimate, Index i, Index j) {
  const auto multiply_columns = [](InMatrix<T> r, Index a, Index b) {
    const Index count = std::min(a, b) + 1;
    return dot<T>(r.column(a).first(count), r.column(b).first(count));
  };
  if (!estimate.arrow) return multiply_columns(estimate.factor(), i, j);
  const ArrowFactor<T>& factor = *estimate.arrow;
  const InMatrix<T> rows = factor.block_rows;
  const Index a = factor.positions[i] - rows.columns, b = factor.positions[j] - rows.columns,
              width = factor.size.block_size;
  T sum = multiply_columns(factor.corner, a, b);
  for (Index r = 0; r < rows.columns; ++r) sum += rows(r % width, r) != 0 ? rows(width + a, r) * rows(width + b, r) : 0;
  return sum;
}

template <Scalar T>
T compute_log_determinant(const WarmStartFitter<T>& fitter) {
  const FactorView<T> factor = fitter.objective.equations.get_factor_view();
  T sum = 0;
  for (Index j = 0; j < fitter.iterate.x.size(); ++j)
    sum += factor.get_pivot(j) == 0 ? 0 : 2 * log(abs(factor.get_pivot(j)));
  return sum;
}

template struct Posterior<float>;
template struct Posterior<double>;
template float compute_precision_entry(const Estimate<float>&, Index, Index);
template double compute_precision_entry(const Estimate<double>&, Index, Index);
template float compute_log_determinant(const WarmStartFitter<float>&);
template double compute_log_determinant(const WarmStartFitter<double>&);

}  // namespace wilks::internal::additive
