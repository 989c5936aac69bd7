#pragma once

#include "../design/elimination.hpp"
#include "block_reader.hpp"

namespace wilks::internal {

/// Sets a block's u and W.
template <Scalar T>
using WeightFunction = FunctionRef<PassStatistics<T>(Block<T>&)>;

/// The columns of Z that enter a QR factorization.
enum class QrColumns { all, dense };

/// The passes so far, by what they summed. One over a subsample counts as its fraction of the rows.
struct PassCounts {
  float score = 0;
  float single_gram_matrix = 0;
  float gram_matrix = 0;
  float qr = 0;
};

/// The three passes over blocks of rows: each computes u and W, and sums Z'u and perhaps Z'WZ in one of two forms.
template <Scalar T>
class BlockSums {
 public:
  constexpr BlockSums(const Shape& shape, Workspace& workspace)
      : rows(shape, workspace),
        worker_sums_(workspace.allocate<WorkerSums>(shape.workers)),
        raw_score_(workspace.allocate<T>(shape.raw_columns)),
        column_sizes_(workspace.allocate<T>(shape.row_width)),
        raw_gram_matrix_(workspace.allocate_matrix<T>(shape.get_raw_border_size(), shape.get_raw_border_size())) {
    if (shape.has_elimination()) levels_ = store_object(LevelSums(shape, workspace), workspace);
    for (Index worker = 0; worker < shape.workers; ++worker) {
      const WorkerSums sums(shape, workspace);
      if (!workspace.has_overflowed()) new (&worker_sums_[worker]) WorkerSums(sums);
    }
  }

  /// Sets `score` to Z'u.
  PassStatistics<T> sum_score(In<T> beta, WeightFunction<T> compute_weights, Out<T> score);

  /// Also forms Z'WZ, which copy_gram_matrix then writes to an upper triangle as often as needed.
  PassStatistics<T> sum_gram_matrix(In<T> beta, WeightFunction<T> compute_weights, Out<T> score,
                                    BlockStorage storage = BlockStorage::native);
  void copy_gram_matrix(MatrixView<T> upper);
  void copy_gram_matrix(ArrowFactor<T>& matrix);
  /// The buffer of Z'WZ as scratch, at least as large as RowVariances::allocate_buffer. Writing to it invalidates
  /// copy_gram_matrix.
  MatrixView<T> release_gram_matrix() const { return levels_ ? levels_->buffer : raw_gram_matrix_; }

  /// Or adds the rows [sqrt(W) Z, u / sqrt(W)] to the R of a Householder QR factorization. W must not be negative.
  PassStatistics<T> update_qr(In<T> beta, WeightFunction<T> compute_weights, Out<T> score, MatrixView<T> augmented,
                              QrColumns columns = QrColumns::all);

  /// For each number that a row holds, the largest magnitude in the last pass that formed a matrix, and at least 1.
  In<T> get_column_sizes() const { return column_sizes_; }
  const PassCounts& get_pass_counts() const { return pass_counts_; }

  BlockReader<T> rows;

 private:
  /// One worker's sums over its current chunk.
  struct alignas(Workspace::alignment) WorkerSums {
    std::span<T> raw_score;
    std::span<T> column_sizes;
    MatrixView<T> matrix;             ///< Z'WZ in raw columns, or the R of a QR factorization.
    MatrixView<float> single_matrix;  ///< Or the dense part of Z'WZ in single precision,
    std::span<float> single_weights;  ///< and the W that goes with it.

    constexpr WorkerSums(const Shape& shape, Workspace& workspace)
        : raw_score(workspace.allocate<T>(shape.raw_columns)),
          column_sizes(workspace.allocate<T>(shape.row_width)),
          matrix(
              workspace.allocate_aligned_square<T>(std::max(shape.get_raw_border_size(), shape.get_border_size() + 1))),
          single_matrix(workspace.allocate_aligned_square<float>(mixed_precision::get_column_count<T>(shape))),
          single_weights(workspace.allocate<float>(single_matrix.columns > 0 ? shape.block_rows : 0)) {}
  };

  /// The part of Z'WZ that involves the eliminated terms. See tabulate_levels.
  struct LevelSums {
    Index row_count, column_count;
    MatrixView<T> buffer;   ///< Its leading entries are the total.
    MatrixView<T> workers;  ///< A column for each worker's sums over its current chunk.
    std::span<Term<T>> border_terms;

    constexpr LevelSums(const Shape& shape, Workspace& workspace)
        : row_count(shape.eliminated_terms + shape.get_raw_border_size()),
          column_count(shape.get_arrow_size().get_border_start()),
          buffer(workspace.allocate_matrix<T>(std::max(get_stride(), shape.eliminated_terms + shape.get_border_size()),
                                              add_sizes(column_count, shape.get_border_size()))),
          workers(workspace.allocate_matrix<T>(multiply_sizes(get_stride(), column_count), shape.workers)),
          border_terms(workspace.allocate<Term<T>>(shape.row_width)) {}

    constexpr Index get_stride() const { return round_up(row_count, max_tabulation_width); }
    MatrixView<T> as_matrix(T* entries) const { return {entries, row_count, column_count, 1, get_stride()}; }
    Out<T> get_total() const { return {buffer.data, workers.rows}; }
  };
  using WorkerTask = FunctionRef<void(Block<T>&, WorkerSums&)>;

  /// `add` sums Z'u and a matrix for a block. If it is null, only Z'u is summed.
  PassStatistics<T> run_pass(In<T> beta, WeightFunction<T> compute_weights, Out<T> score, WorkerTask begin,
                             WorkerTask add, WorkerTask merge);

  std::span<WorkerSums> worker_sums_;
  std::span<T> raw_score_;
  std::span<T> column_sizes_;
  MatrixView<T> raw_gram_matrix_;
  [[no_unique_address]] WideOnly<LevelSums*> levels_{};
  PassCounts pass_counts_;
  bool has_column_sizes_ = false;
};

}  // namespace wilks::internal
