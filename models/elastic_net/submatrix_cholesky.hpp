#pragma once

#include "../../linalg/base/workspace.hpp"

namespace wilks::internal {

/// The Cholesky factor of a principal submatrix of A + diag(shifts). Adding or removing an index takes quadratic time.
class SubmatrixCholesky {
 public:
  constexpr SubmatrixCholesky(Index capacity, Workspace& workspace)
      : factor_(workspace.allocate_aligned_square<double>(capacity)),
        indices_(workspace.allocate<Index>(capacity)),
        is_included_(workspace.allocate<bool>(capacity)),
        vector_(workspace.allocate<double>(capacity)),
        sines_(workspace.allocate<double>(capacity)) {}

  /// Call this when A changes, other than by gaining rows and columns.
  void clear();
  Index get_size() const { return size_; }

  /// Makes the submatrix that of the indices in `mask`. An index that it already has keeps its previous shift.
  void update(InMatrix<double> a, In<double> shifts, std::span<const bool> mask, Workspace scratch);

  /// Sets the submatrix's entries of `solution` from those of `right_side`.
  void solve(In<double> right_side, Out<double> solution);

 private:
  void remove_column(Index position);

  MatrixView<double> factor_;
  std::span<Index> indices_;  ///< In A, of each column of the factor.
  std::span<bool> is_included_;
  std::span<double> vector_;
  std::span<double> sines_;
  Index size_ = 0;
};

}  // namespace wilks::internal
