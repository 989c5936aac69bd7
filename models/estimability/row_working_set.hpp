#pragma once

#include "../evaluators/blocked.hpp"

namespace wilks::internal {

/// Whether the passes of a quadratic program over the rows cost far more than its linear algebra.
template <Scalar T>
bool are_passes_dominant(const BlockedEvaluator<T>& evaluator) {
  const Index column_count = evaluator.sums.rows.get_shape().columns;
  return evaluator.get_row_count() / 64 >= std::max<Index>(128, multiply_sizes(column_count, column_count));
}

/// The rows whose constraints a quadratic program has added most recently, with the interface of a block.
///
/// The dual active-set method releases constraints that later steps violate again, and each pass finds only one
/// generation of those. Satisfying the working set after each change finds them with no pass. It
/// also starts the next program of a sequence, whose active rows are mostly the same.
template <Scalar T>
class RowWorkingSet : public RowArrays<T> {
 public:
  /// The set stays empty unless the rows are in memory and are_passes_dominant. Its rows must keep positive weights.
  explicit RowWorkingSet(const BlockedEvaluator<T>& evaluator);

  /// Adds a row of the data. If the set is full, it replaces the oldest.
  void insert(Index row);
  /// Whether a row was inserted, or was already present when inserted, since the last load.
  bool has_insertions() const { return has_insertions_; }

  /// Sets y, eta and the weights, in the arrays of the reader's idle block.
  void load();

  // As in Block.
  void multiply(In<T> coefficients, T* product) const;
  void copy_row(Index index, Out<T> entries) const;
  void find_row_sizes(T min_size, T* sizes) const;
  Index row_count = 0;

 private:
  static constexpr Index max_capacity = has_simd ? 256 : 32;

  const BlockReader<T>& reader_;
  Index capacity_;
  Index insertion_count_ = 0;
  bool has_insertions_ = false;
  Index rows_[max_capacity]{};
};

}  // namespace wilks::internal
