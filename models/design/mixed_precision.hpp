#pragma once

#include "shape.hpp"

// Products of a single-precision copy of a block take half the time. They may be used for search directions, but not
// for the convergence test or the covariance.

namespace wilks::internal::mixed_precision {

/// About the largest rounding error of an entry of Z'WZ, relative to the diagonal.
template <Scalar T>
inline constexpr T sum_error = 64 * T(epsilon<float>);
/// The condition number up to which that error barely changes a step.
template <Scalar T>
inline constexpr T max_condition = 1e4;
/// The least sum of weights that is safe from underflow.
template <Scalar T>
inline constexpr T min_weight_sum = T(1e-20);

/// The columns of the copy, with any score column, or 0 where it would save no time. Coded terms need the rows in full
/// precision as well, and writing them twice pays only with many dense columns.
template <Scalar T>
constexpr Index get_column_count(const Shape& shape) {
  const Index min_column_count = shape.dense_columns == shape.row_width ? 8 : 48;
  const bool saves_time = sizeof(T) > sizeof(float) && shape.is_fast() && shape.dense_columns >= min_column_count &&
                          !shape.has_elimination();
  return saves_time ? shape.dense_columns + shape.score_columns() : 0;
}

/// Copies to a scalar type that may be narrower, and returns the part of `to` that it filled.
template <Scalar T, Scalar Stored>
In<Stored> convert(In<T> from, std::span<Stored> to);

/// to += from.
template <Scalar T>
void add_widened(In<float> from, Out<T> to);

}  // namespace wilks::internal::mixed_precision
