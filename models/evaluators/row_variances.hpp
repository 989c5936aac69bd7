#pragma once

#include "../../linalg/factored_covariance.hpp"
#include "block_reader.hpp"

namespace wilks::internal {

/// The variance of each row's eta, z' (R'R)^-1 z, a block at a time. Times the row's W, it is the row's leverage.
///
/// In general that is |z' R^-1|^2, which keeps its digits however ill-conditioned R is. Where coded terms leave most of
/// a row 0 and R is well conditioned, the row's few entries go into the inverse itself, which costs far less.
template <Scalar T>
class RowVariances {
 public:
  /// The side of the square in which the inverse is kept, or 0 if it would save no time.
  static constexpr Index get_buffer_size(const Shape& shape) {
    const bool is_sparse = shape.dense_columns < shape.columns && shape.columns <= shape.raw_columns;
    return shape.is_fast() && is_sparse && is_lookup_faster(shape.dense_columns, shape) ? shape.raw_columns : 0;
  }

  static constexpr MatrixView<T> allocate_buffer(const Shape& shape, Workspace& workspace) {
    if (shape.has_elimination()) return FactoredCovariance<T>::allocate_buffer(shape.get_arrow_size(), workspace);
    return workspace.allocate_matrix<T>(get_buffer_size(shape), get_buffer_size(shape));
  }

  constexpr RowVariances() = default;
  /// Call between visits, since it works in the idle block. The factor and the buffer must outlive this.
  /// A caller that has the inverse may give it.
  RowVariances(const BlockReader<T>& rows, const FactorView<T>& factor, T condition, MatrixView<T> buffer,
               InMatrix<T> inverse = {});

  /// It may overwrite block.expanded_rows.
  void compute(Block<T>& block, T* variances) const;

 private:
  /// Whether to look up each pair among `run_count` runs of entries is faster than to expand the row.
  static constexpr bool is_lookup_faster(Index run_count, const Shape& shape) {
    return 16 * run_count * run_count < shape.columns * (shape.columns + 32);
  }
  void compute_from_inverse(Block<T>& block, T* variances) const;

  InMatrix<T> factor_{};
  InMatrix<T> raw_inverse_{};                 ///< Spread over the raw columns, if it is used.
  FactoredCovariance<T> factored_inverse_{};  ///< Used if terms are eliminated,
  const Scaling<T>* scaling_ = nullptr;       ///< for which this is not null.
};

}  // namespace wilks::internal
