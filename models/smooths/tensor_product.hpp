#pragma once

#include "margin.hpp"

namespace wilks::internal::smooths {

/// The products of one column from each of one to three margins.
///
/// The penalties S1 x I and I x S2 are diagonal in this basis, since each margin's columns are orthonormal in the
/// metric that I stands for.
template <Scalar T>
struct TensorProduct {
  MatrixView<T> contrasts;  ///< As in SmoothBasis.
  MatrixView<T> penalties;  ///< A row for each product, and a column for each margin.
  Index null_count = 0;     ///< The leading columns of `contrasts` that no margin penalizes.

  /// Fills the two matrices, which have the capacity, and trims them.
  void build(std::span<const DiagonalMargin<T>> margins);

  /// Restricts the span to the functions that sum to zero over the rows, in which the raw columns have these means.
  /// `scratch` has an entry for each column.
  void center(In<T> raw_means, Out<T> scratch);
};

}  // namespace wilks::internal::smooths
