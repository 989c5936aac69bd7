#include "block_reader.hpp"

#include <algorithm>

#include "../../linalg/simd/dispatch.hpp"
#include "../design/row_source.hpp"

namespace wilks::internal {
namespace {

/// Sets `output` to `multiplier` times the block's part of `input`, or to `default_value` if that is empty, and pads it
/// with zeros.
template <Scalar T>
void load_array(Block<T>& block, In<T> input, T multiplier, T default_value, T* output) {
  if (!input.empty()) block.prefetcher.mark_one_read();
  block.prefetcher.schedule_burst(3);
  const T* const first = input.empty() ? nullptr : &input[block.first_row];
  T* const last_pack = output + block.get_padded_size() - max_lane_count;
  dispatch<T>([=, row_count = block.row_count]<class V>() WILKS_KERNEL {
    WILKS_UNROLL for (Index i = 0; i < max_lane_count; i += lanes<V>) store(last_pack + i, V(0));
    for_each_pack<V>(row_count, [=]<class P>(Index i) WILKS_KERNEL {
      store(output + i, first != nullptr ? P(multiplier) * load<P>(first + i) : P(default_value));
    });
  });
}

/// Adds the caller's arrays in the order in which a block reads them. A row-major matrix counts as one array for each
/// column too, each being a part of the block's rows.
template <Scalar T>
void register_arrays(const Data<T>& data, bool loads_design, Index block_rows, Prefetcher& prefetcher) {
  const std::span<const Term<T>> terms = loads_design ? data.x.terms : std::span<const Term<T>>{};
  for (const bool is_dense : {true, false}) {
    for (const Term<T>& term : terms) {
      const InMatrix<T> x = term.values;
      for (Index k = 0; term.is_dense() == is_dense && k < x.columns; ++k) {
        prefetcher.add_array(x.data + k * (x.column_stride == 1 ? block_rows : x.column_stride), x.row_stride);
      }
    }
  }
  for (const Term<T>& term : terms) prefetcher.add_array(term.codes.data());
  for (const In<T> array : {data.y, data.weights, data.frequencies, data.trials, data.offset}) {
    prefetcher.add_array(array.data());
  }
}

}  // namespace

template <Scalar T>
void Block<T>::multiply(In<T> coefficients, T* product) {
  z.convert_to_raw(coefficients, raw_vector);
  std::ranges::fill(as_span(product), T(0));
  z.add_product(raw_vector, as_span(product));
}

template <Scalar T>
void Block<T>::copy_row(Index row, Out<T> entries) const {
  z.expand(row, column_major(entries.data(), 1, entries.size()));
}

template <Scalar T>
void BlockReader<T>::bind(const Data<T>& data, const Estimate<T>& estimate) {
  data_ = &data;
  estimate_ = &estimate;
  select_batch(data, 0);
}

template <Scalar T>
void BlockReader<T>::visit(In<T> beta, BlockTask<T> work, BlockTask<T> begin, BlockTask<T> merge) {
  for_each_batch(beta, [&] {
    if (is_cancelled()) return false;
    const Index block_count = count_blocks();
    const Index chunk_size = choose_chunk_size();
    const auto run_chunk = [&](Index chunk, Index worker) {
      Block& block = blocks_[worker];
      if (begin) begin(block);
      for (Index index = chunk * chunk_size; index < std::min(block_count, (chunk + 1) * chunk_size); ++index) {
        if (worker == 0 && is_cancelled()) return;
        load_block(index, block);
        work(block);
      }
    };
    const auto merge_chunk = [&](Index /*chunk*/, Index worker) {
      if (merge) merge(blocks_[worker]);
    };
    parallel_for(executor_, divide_rounding_up(block_count, chunk_size), run_chunk, merge_chunk);
    return true;
  });
}

template <Scalar T>
void BlockReader<T>::visit_while(In<T> beta, FunctionRef<bool(Block&)> work) {
  for_each_batch(beta, [&] {
    for (Index index = 0; index < count_blocks(); ++index) {
      if (is_cancelled()) return false;
      load_block(index, blocks_[0]);
      if (!work(blocks_[0])) return false;
    }
    return true;
  });
}

template <Scalar T>
void BlockReader<T>::for_each_batch(In<T> beta, FunctionRef<bool()> work) {
  loads_design_ = beta.size() == shape_.columns;
  if (loads_design_) get_raw_columns().to_raw(beta, get_raw_beta());
  const Separation<T>& separation = estimate_->separation;
  for (Index k = 0; shape_.has_elimination() && k < separation.count; ++k)
    get_product_errors()[k] = estimate_product_error<T>(separation.directions.column(k));
  const auto run_batch = [&](const Data<T>& batch) {
    for (Block& block : blocks_) {
      block.prefetcher.clear();
      if (batch.x.rows > shape_.block_rows) register_arrays(batch, loads_design_, shape_.block_rows, block.prefetcher);
    }
    return work();
  };
  const Data<T>& data = *data_;
  if (data.source == nullptr || is_subsample()) {
    run_batch(data);
    return;
  }
  Index batch_offset = 0;
  data.source->read_like(data, [&](const Data<T>& batch) {
    select_batch(batch, batch_offset);
    batch_offset += batch.x.rows;
    return run_batch(batch);
  });
  select_batch(data, 0);
}

template <Scalar T>
void BlockReader<T>::select_batch(const Data<T>& batch, Index batch_offset) {
  for (Block& block : blocks_) {
    block.batch = &batch;
    block.batch_offset = batch_offset;
    block.z.bind(batch.x, estimate_->scaling);
  }
}

/// Longer runs are faster to read, but there must be enough of them to represent sorted rows.
template <Scalar T>
void BlockReader<T>::select_subsample(Index stride, Index part) {
  const Index min_run_count = 64 + 4 * (shape_.raw_columns - shape_.dense_columns);
  const Index part_count = data_->source != nullptr ? 1 : stride;
  stride_ = stride;
  run_length_ = std::clamp<Index>(data_->x.rows / (shape_.block_rows * part_count * min_run_count), 1, 16);
  period_ = part_count * run_length_;
  run_offset_ = part * run_length_;
}

template <Scalar T>
Index BlockReader<T>::count_blocks() const {
  const Index total = divide_rounding_up(blocks_[0].batch->x.rows, shape_.block_rows);
  if (!is_subsample()) return total;
  return total / period_ * run_length_ + std::clamp(total % period_, run_offset_, run_offset_ + run_length_) -
         run_offset_;
}

template <Scalar T>
Index BlockReader<T>::get_first_row(Index block_index) const {
  if (is_subsample()) block_index = block_index / run_length_ * period_ + run_offset_ + block_index % run_length_;
  return block_index * shape_.block_rows;
}

/// In blocks. There are enough chunks to balance the threads, but each costs far more than merging its matrix. Very
/// long chunks would accumulate rounding errors.
template <Scalar T>
Index BlockReader<T>::choose_chunk_size() const {
  const Index balanced_size = std::min<Index>(divide_rounding_up(count_blocks(), 64), 128);
  const Index sparsity = shape_.get_raw_border_size() / std::max<Index>(shape_.row_width, 1);
  const Index min_row_count = std::max(
      {Index{1024}, 8 * shape_.dense_columns, 16 * (sparsity * sparsity + (1 + sparsity) * shape_.eliminated_levels)});
  return std::max(balanced_size, divide_rounding_up(min_row_count, shape_.block_rows));
}

template <Scalar T>
void BlockReader<T>::load_block(Index block_index, Block& block) const {
  const Data<T>& batch = *block.batch;
  const Index first_row = block.first_row = get_first_row(block_index);
  const Index row_count = block.row_count = std::min(shape_.block_rows, batch.x.rows - first_row);
  const Index next_row = get_first_row(block_index + 1);
  block.prefetcher.start_block(first_row, row_count, next_row + row_count <= batch.x.rows ? next_row : no_index);

  // Eta is summed as the columns are read, which may make it NaN in a row of weight 0. But the only block of a small
  // data set is read once and cached.
  const bool is_fused = loads_design_ && batch.x.rows > shape_.block_rows && estimate_->separation.count == 0;
  const Out<T> eta = block.as_span(block.eta);
  load_array<T>(block, batch.offset, 1, 0, block.eta);
  if (is_fused) block.z.load_with_product(first_row, row_count, &block.prefetcher, raw_beta_, eta, storage_);
  if (loads_design_ && !is_fused) block.z.load(first_row, row_count, &block.prefetcher);
  load_array<T>(block, batch.y, 1, 0, block.y);
  load_weights(block);
  if (!loads_design_ || is_fused) return;
  block.z.add_product(raw_beta_, eta);
  drop_separated_rows<T>(estimate_->separation, block, get_product_errors());
}

template <Scalar T>
void BlockReader<T>::load_weights(Block& block) const {
  const Data<T>& batch = *block.batch;
  const auto multiplier = static_cast<T>(stride_);
  load_array<T>(block, batch.weights, multiplier, multiplier, block.weight);
  if (batch.weights.empty() && batch.frequencies.empty() && batch.trials.empty()) return;
  for (const In<T> array : {batch.frequencies, batch.trials}) {
    for (Index i = 0; !array.empty() && i < block.row_count; ++i) block.weight[i] *= array[block.first_row + i];
  }
  if (loads_design_) block.z.erase_zero_weight_rows(block.as_span(block.weight));
}

template struct Block<float>;
template struct Block<double>;
template class BlockReader<float>;
template class BlockReader<double>;

}  // namespace wilks::internal
