#pragma once

#include <cstdint>

#include "arrow_factor.hpp"

namespace wilks::internal {

/// Calls its argument with each nonzero entry of a vector.
template <Scalar T>
using SparseVector = FunctionRef<void(FunctionRef<void(Index column, T value)> visit)>;

/// A covariance matrix V for the columns of an ArrowFactor, in memory that is linear in the count of blocks:
///
///     V = multiplier * (S'S + U'U),        or with a `cofactor` Y,        V = multiplier * (S'S + Y'U + U'Y).
///
/// U is `root`, and S is sparse and 0 in the columns of the border. The first form is the inverse of R'R, for which the
/// rows of S and U are those of R'^-1. The second is a sandwich of that inverse.
template <Scalar T>
struct FactoredCovariance {
  /// A matrix with the memory for `root` and `block_roots`.
  static constexpr MatrixView<T> allocate_buffer(const ArrowSize& size, Workspace& workspace) {
    return workspace.allocate_matrix<T>(size.block_size + size.border_size,
                                        add_sizes(size.get_border_start(), size.border_size));
  }

  /// One that has its `buffer` and nothing else, in the workspace.
  static constexpr FactoredCovariance* create(const ArrowSize& size, Workspace& workspace) {
    return store_object(FactoredCovariance{.buffer = allocate_buffer(size, workspace)}, workspace);
  }

  /// Makes this the inverse of R'R. It refers to the positions of the factor.
  void invert(const ArrowFactor<T>& factor, Workspace scratch);

  /// This, without a first part that is subtracted. Joint tests and predictions need a positive semidefinite matrix.
  const FactoredCovariance& get_semidefinite_part() const { return multiplier < 0 ? *next : *this; }

  /// z'Vz, for a z whose nonzero entries lie in one block and the border. Its cost does not depend on the block count,
  /// and its bits do not depend on the processor.
  T compute_row_variance(SparseVector<T> z) const;

  /// z'Vz for any z. It is NaN if that needs the covariances between blocks, and those are unknown.
  T compute_variance(In<T> z) const;

  /// Adds V z to `product`, with 0 for the unknown part of S'S.
  void add_product(In<T> z, Out<T> product) const;

  /// Writes V, with NaN for the unknown entries.
  void write_dense(MatrixView<T> covariance, Workspace scratch) const;

  MatrixView<T> buffer{};  ///< The memory that invert uses.
  T multiplier = 1;
  MatrixView<T> root{};      ///< A row for each column of the border.
  MatrixView<T> cofactor{};  ///< Likewise.
  bool is_sandwich = false;  ///< Whether `cofactor` applies.

  std::span<Index> columns{};    ///< For each position in a block, as in ArrowFactor.
  std::span<Index> positions{};  ///< For each column. Those of the border are at least columns.size().
  /// For each block, a square matrix whose cross product is that block of S'S. They are side by side.
  MatrixView<T> block_roots{};

  /// Whether S'S has entries between blocks. They are known only if the next three arrays hold the rows of S.
  bool has_cross_terms = false;
  std::span<Index> row_ends{};             ///< For each row of S, the end of its cells.
  std::span<std::uint32_t> cell_blocks{};  ///< For each cell, its block,
  MatrixView<T> cell_entries{};            ///< and a column with its entries.

  const FactoredCovariance* next = nullptr;  ///< Another covariance, which every function above adds to this one.
};

}  // namespace wilks::internal
