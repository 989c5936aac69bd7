#pragma once

#include "base/function_ref.hpp"
#include "base/matrix.hpp"
#include "base/workspace.hpp"

namespace wilks {

/// Householder QR, a block of rows at a time: updates the factor R so that R'R gains B'B. Start from zeros.
///
/// Both are column-major, and B is overwritten. Append a response as the last column to get Q'y in that of R.
template <Scalar T>
void add_rows(MatrixView<T> r, MatrixView<T> b, Workspace scratch);

/// The row count at which add_rows is fastest: what fits the first-level cache, unless there are many columns. It is an
/// odd multiple of 16, so that columns do not compete for the same lines of the cache.
template <Scalar T>
constexpr Index get_qr_block_rows(Index columns) {
  if (!has_simd) return 16;
  return columns >= 48 ? 368 : Index{36} * 1024 / sizeof(T) / (columns + 1) / 32 * 32 + 16;
}

/// Skips a column: folds the rest of its row into the rows below and leaves that row zero. Skip from left to right.
template <Scalar T>
void skip_column(MatrixView<T> r, Index column, Workspace scratch);

/// The same for each of the first `count` columns for which `is_skipped` is true. Adjacent columns are processed
/// together, which is much faster.
template <Scalar T>
void skip_columns(MatrixView<T> r, Index count, FunctionRef<bool(Index)> is_skipped, Workspace scratch);

/// Skips each column that depends linearly on earlier ones to within rounding error, marks it in `skip`, and returns
/// the rank.
///
/// Columns already marked are skipped first. `norms` holds the size against which each column's rounding is judged,
/// which for a centred column is its norm before centring. It and `skip` may cover only the leading columns of R.
/// With less scratch than scratch_bytes, it does nothing and returns no_index.
template <Scalar T>
Index reveal_rank(MatrixView<T> r, In<T> norms, std::span<bool> skip, Workspace scratch);

namespace internal {

/// The remainder of a dependent column is at most this, relative to the terms that cancel in it.
template <Scalar T>
inline constexpr T dependence_tolerance = (std::same_as<T, float> ? 50 : 450) * epsilon<T>;

/// The test that reveal_rank applies to one column. `coefficients` is scratch.
template <Scalar T>
bool is_dependent_column(MatrixView<T> r, Index column, In<T> norms, Out<T> coefficients);

}  // namespace internal
}  // namespace wilks
