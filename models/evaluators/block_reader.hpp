#pragma once

#include "../../linalg/base/cancellation.hpp"
#include "../../linalg/base/executor.hpp"
#include "../../linalg/base/peers.hpp"
#include "../design/tabulation.hpp"
#include "evaluator.hpp"

namespace wilks::internal {

/// One worker's block of rows.
template <Scalar T>
struct alignas(Workspace::alignment) Block : RowArrays<T> {
  constexpr Block(const Shape& shape, Workspace& workspace)
      : z(shape, workspace),
        prefetcher(shape.is_fast() ? 2 * shape.row_width + 5 : 0, workspace),
        expanded_rows(workspace.allocate_matrix<T>(shape.block_rows, shape.get_border_size() + 1)),
        raw_vector(workspace.allocate<T>(shape.raw_columns)) {
    const Index size = shape.columns + 1;
    const Index product_bytes = shape.is_fast() ? fast_scratch_bytes<T>(size) : scratch_bytes<T>(size);
    // RowVariances keeps four sums for each row.
    const Index variance_bytes = shape.is_fast() ? 4 * shape.block_rows * sizeof(T) + Workspace::alignment : 0;
    kernel_scratch =
        workspace.allocate<std::byte>(std::max({product_bytes, variance_bytes, tabulation_scratch_bytes<T>(shape)}));
    const std::span<T> arrays = workspace.allocate<T>(RowArrays<T>::array_count * shape.block_rows);
    if (!arrays.empty()) this->assign(arrays.data(), shape.block_rows);
  }

  void select_one_row() { row_count = 1; }
  Index get_padded_size() const { return round_up(row_count, max_lane_count); }
  std::span<T> as_span(T* array) const { return {array, get_padded_size()}; }

  /// Sets `product` to Z coefficients.
  void multiply(In<T> coefficients, T* product);
  /// Writes one row of Z.
  void copy_row(Index row, Out<T> entries) const;
  /// Sets each of `sizes` to the largest magnitude in its row of Z, or to `min_size` if that is greater.
  void find_row_sizes(T min_size, T* sizes) const { z.find_row_sizes(min_size, as_span(sizes)); }

  Index row_count = 0;
  Index worker = 0;
  DesignBlock<T> z;
  Prefetcher prefetcher;
  MatrixView<T> expanded_rows;          ///< Scratch, with the columns that are not eliminated and one more.
  std::span<T> raw_vector;              ///< Scratch, with an entry for each raw column.
  std::span<std::byte> kernel_scratch;  ///< For routines of linalg.
  alignas(T) std::byte partial_sum[8 * sizeof(T)]{};  ///< For BlockReader::sum.
};

template <Scalar T>
using BlockTask = FunctionRef<void(Block<T>&)>;

/// Reads the rows in blocks that stay in cache, on any number of threads, from memory or from a RowSource.
///
/// The chunks do not depend on the number of threads and merge in order, so neither does any bit of a sum.
template <Scalar T>
class BlockReader {
 public:
  using Block = internal::Block<T>;
  static constexpr bool supports_newton = true;

  constexpr BlockReader(const Shape& shape, Workspace& workspace)
      : shape_(shape),
        blocks_(workspace.allocate<Block>(shape.workers)),
        raw_beta_(workspace.allocate<T>(shape.raw_columns + (shape.has_elimination() ? max_direction_count : 0))) {
    for (Index worker = 0; worker < shape.workers; ++worker) {
      Block block(shape, workspace);
      block.worker = worker;
      if (!workspace.has_overflowed()) new (&blocks_[worker]) Block(block);
    }
  }

  /// Call again after the estimate's scaling changes. The arguments must outlive the reader.
  void bind(const Data<T>& data, const Estimate<T>& estimate);

  /// Calls `work` for each block, in parallel. Blocks are grouped into chunks, each of which starts with `begin` and
  /// ends with `merge`. The merges run one at a time, in order.
  void visit(In<T> beta, BlockTask<T> work, BlockTask<T> begin = {}, BlockTask<T> merge = {});

  /// The same, adding up what `work` returns over all blocks and processes.
  template <class Work>
  auto sum(In<T> beta, const Work& work, BlockTask<T> begin = {}, BlockTask<T> merge = {}) {
    using Sum = std::invoke_result_t<Work, Block&>;
    static_assert(sizeof(Sum) <= sizeof(Block::partial_sum) && alignof(Sum) <= alignof(T));
    const auto get_sum = [](Block& block) { return std::launder(reinterpret_cast<Sum*>(block.partial_sum)); };
    Sum total{};
    visit(
        beta, [&](Block& block) { *get_sum(block) += work(block); },
        [&](Block& block) {
          new (block.partial_sum) Sum{};
          if (begin) begin(block);
        },
        [&](Block& block) {
          total += *get_sum(block);
          if (merge) merge(block);
        });
    all_reduce_sum(get_peers(), std::span(&total, 1));
    return total;
  }

  /// Calls `work` for each block in order, on this thread, until it returns false.
  void visit_while(In<T> beta, FunctionRef<bool(Block&)> work);

  void set_executor(Executor* executor) { executor_ = shape_.workers > 1 ? executor : nullptr; }
  /// Worker 0 asks this before each of its blocks, and skips them once it returns false. So does each later pass.
  void set_continuation_callback(ContinuationCallback callback) { should_continue_ = callback; }
  /// The storage that later visits use where they can.
  void set_storage(BlockStorage storage) { storage_ = storage; }

  /// Until select_all_rows, the reader visits one of `stride` interleaved parts of the rows, and multiplies their
  /// weights by `stride`. The only such part of a RowSource is its sample batch. There is no scope guard, because its
  /// destructor would link the exception runtime.
  void select_subsample(Index stride, Index part = 0);
  void select_all_rows() { select_subsample(1); }

  bool is_subsample() const { return stride_ > 1; }
  float get_row_fraction() const { return 1 / static_cast<float>(stride_); }
  const Shape& get_shape() const { return shape_; }
  const Estimate<T>& get_estimate() const { return *estimate_; }
  const Data<T>& get_data() const { return *data_; }
  Peers* get_peers() const { return data_->peers; }
  /// For use between visits.
  Block& get_idle_block() const { return blocks_[0]; }
  Workspace get_kernel_scratch() const { return Workspace{blocks_[0].kernel_scratch}; }
  const RawColumns<T>& get_raw_columns() const { return blocks_[0].z.get_raw_columns(); }

 private:
  bool is_cancelled() const { return should_continue_ && !should_continue_(); }
  void for_each_batch(In<T> beta, FunctionRef<bool()> work);
  void select_batch(const Data<T>& batch, Index batch_offset);
  Index get_first_row(Index block_index) const;
  Index count_blocks() const;
  Index choose_chunk_size() const;
  void load_block(Index block_index, Block& block) const;
  void load_weights(Block& block) const;
  Out<T> get_raw_beta() const { return raw_beta_.first(shape_.raw_columns); }
  Out<T> get_product_errors() const {
    return shape_.has_elimination() ? raw_beta_.last(max_direction_count) : Out<T>{};
  }

  Shape shape_;
  std::span<Block> blocks_;
  std::span<T> raw_beta_;  ///< With elimination, it is followed by the product error of each direction of separation.
  const Data<T>* data_ = nullptr;
  const Estimate<T>* estimate_ = nullptr;
  Executor* executor_ = nullptr;
  ContinuationCallback should_continue_{};
  BlockStorage storage_ = BlockStorage::native;
  bool loads_design_ = false;
  // A subsample takes `run_length_` consecutive blocks out of every `period_`, after the first `run_offset_`.
  Index stride_ = 1;
  Index run_length_ = 1;
  Index period_ = 1;
  Index run_offset_ = 0;
};

}  // namespace wilks::internal
