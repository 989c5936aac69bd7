#pragma once

#include "../../linalg/factored_covariance.hpp"
#include "../../linalg/products.hpp"
#include "memory.hpp"

namespace wilks::internal {

/// Returns a column-major copy in `memory`.
template <Scalar T = double>
MatrixView<T> clone_matrix(InMatrix<T> matrix, Memory& memory) {
  const auto clone = column_major(memory.zeros<T>(matrix.rows * matrix.columns).data(), matrix.rows, matrix.columns);
  copy_matrix<T>(matrix, clone);
  return clone;
}

/// Returns a deep copy in `memory`, or null for null. The rows of S are sums over the rows of one cluster and level,
/// and so can reveal a residual. They are omitted unless `with_cells` is true.
template <Scalar T>
FactoredCovariance<T>* clone_covariance(const FactoredCovariance<T>* source, Memory& memory, bool with_cells = true) {
  if (source == nullptr) return nullptr;
  FactoredCovariance<T> clone{.multiplier = source->multiplier,
                              .root = clone_matrix<T>(source->root, memory),
                              .cofactor = clone_matrix<T>(source->cofactor, memory),
                              .is_sandwich = source->is_sandwich,
                              .columns = memory.copy<Index>(source->columns),
                              .positions = memory.copy<Index>(source->positions),
                              .block_roots = clone_matrix<T>(source->block_roots, memory),
                              .has_cross_terms = source->has_cross_terms,
                              .next = clone_covariance(source->next, memory, with_cells)};
  if (with_cells) {
    clone.row_ends = memory.copy<Index>(source->row_ends);
    clone.cell_blocks = memory.copy<std::uint32_t>(source->cell_blocks);
    clone.cell_entries = clone_matrix<T>(source->cell_entries, memory);
  }
  return memory.copy<FactoredCovariance<T>>({&clone, 1}).data();
}

}  // namespace wilks::internal
