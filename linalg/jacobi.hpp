#pragma once

#include "base/matrix.hpp"

namespace wilks::internal {

/// One-sided Jacobi SVD: rotates the columns of the column-major A until they are orthogonal, in decreasing order of
/// norm.
///
/// A becomes A Q = U diag(sigma). A symmetric A therefore becomes its eigenvectors, each scaled by the magnitude of its
/// eigenvalue. Columns of small norm keep their relative accuracy. Only the first `row_count` rows enter the inner
/// products, and any others are rotated along with them.
template <Scalar T>
void compute_jacobi_svd(MatrixView<T> a, Index row_count = no_index);

}  // namespace wilks::internal
