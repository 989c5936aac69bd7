#include "margin.hpp"

#include <algorithm>

#include "../../linalg/jacobi.hpp"

// No rotation changes a penalty that is the identity. So the penalized columns are made orthogonal to the others, and
// then rotated until they are orthogonal to each other in the chosen metric (the Demmler-Reinsch basis).

namespace wilks::internal::smooths {
namespace {

/// Sets `images` to vectors whose dot products are the inner products of the splines in `columns`.
template <Scalar T>
void write_metric_images(In<T> knots, const MarginOptions<T>& options, InMatrix<T> columns, MatrixView<T> images) {
  for (Index i = 0; i < images.rows; ++i) {
    if (!options.uses_knot_metric) {
      const T root = sqrt(larger(options.basis_means[i], epsilon<T> * epsilon<T>));
      for (Index j = 0; j < columns.columns; ++j) images(i, j) = root * columns(i, j);
      continue;
    }
    const BasisRow<T> splines = basis_row<T>(knots, knots[i]);
    const T root = 1 / sqrt(static_cast<T>(images.rows));
    for (Index j = 0; j < columns.columns; ++j)
      images(i, j) = root * dot<T>(splines.values, columns.column(j).subspan(splines.first, 4));
  }
}

}  // namespace

template <Scalar T>
void DiagonalMargin<T>::build(In<T> knots, const MarginOptions<T>& options, Workspace scratch) {
  const Index spline_count = basis_size(knots.size());
  const Index count = knots.size() - (options.is_cyclic ? 1 : 0);
  const Index image_size = options.uses_knot_metric ? count : spline_count;
  // Each column has a spline's image above its coefficients, so one operation transforms both.
  const MatrixView<T> stacked = scratch.allocate_matrix<T>(image_size + spline_count, count);
  const MatrixView<T> images = stacked.block(0, 0, image_size, count);
  const MatrixView<T> splines = stacked.block(image_size, 0, spline_count, count);
  set_diagonal_matrix(splines, 0);
  const Index null_count =
      options.is_cyclic ? write_cyclic_margin<T>(knots, splines, scratch) : write_natural_margin<T>(knots, splines);
  write_metric_images<T>(knots, options, splines, images);

  const auto normalize_column = [&](Index j) {
    const T length = norm<T>(images.column(j));
    for (T& entry : stacked.column(j)) entry /= length;
    return length;
  };
  const Index first = options.is_centered ? 1 : 0;
  for (Index j = first; j < count; ++j) {
    for (int repeat = 0; repeat < 2; ++repeat) {  // The first projection can cancel.
      for (Index k = 0; k < std::min(j, null_count); ++k) {
        const T part =
            k < first ? dot<T>(options.basis_means, splines.column(j)) : dot<T>(images.column(k), images.column(j));
        add_multiple<T>(-part, stacked.column(k), stacked.column(j));
      }
    }
    if (j < null_count) normalize_column(j);
  }
  compute_jacobi_svd(stacked.block(0, null_count, stacked.rows, count - null_count), image_size);

  columns = column_major(columns.data, spline_count, count - first);
  penalties = penalties.first(count - first);
  for (Index j = first; j < count; ++j) {
    const T length = normalize_column(j);
    penalties[j - first] = j < null_count ? 0 : 1 / (length * length);
    std::ranges::copy(splines.column(j), columns.column(j - first).begin());
  }
}

template <Scalar T>
void reflect_onto_first_column(MatrixView<T> columns, Out<T> direction) {
  direction[0] += (direction[0] < 0 ? -1 : 1) * norm<T>(direction);
  const T multiplier = 2 / dot<T>(direction, direction);
  for (Index i = 0; i < columns.rows; ++i) {
    T product = 0;
    for (Index j = 0; j < columns.columns; ++j) product += columns(i, j) * direction[j];
    for (Index j = 0; j < columns.columns; ++j) columns(i, j) -= multiplier * product * direction[j];
  }
}

template struct DiagonalMargin<float>;
template struct DiagonalMargin<double>;
template void reflect_onto_first_column<float>(MatrixView<float>, Out<float>);
template void reflect_onto_first_column<double>(MatrixView<double>, Out<double>);

}  // namespace wilks::internal::smooths
