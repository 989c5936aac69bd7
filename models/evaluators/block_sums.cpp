#include "block_sums.hpp"

#include <algorithm>
#include <utility>

#include "../../linalg/qr.hpp"
#include "../../linalg/simd/dispatch.hpp"

namespace wilks::internal {
namespace {

/// Also clears the three entries below the diagonal, to which tabulate() may add.
template <Scalar T>
void clear_upper(MatrixView<T> matrix, Index first_column = 0) {
  for (Index j = first_column; j < matrix.columns; ++j) std::fill_n(&matrix(0, j), std::min(j + 4, matrix.rows), T(0));
}

template <Scalar T>
void update_maxima(In<T> values, Out<T> maxima) {
  for (Index k = 0; k < maxima.size(); ++k) maxima[k] = larger(maxima[k], values[k]);
}

/// An R factor has the same R'R as the rows that made it, so it can replace them in a QR update.
template <Scalar T>
void merge_qr_factors(MatrixView<T> total, MatrixView<T> part, Workspace scratch) {
  for (Index j = 0; j < part.columns; ++j) std::ranges::fill(part.column(j).subspan(j + 1), T(0));
  add_rows<T>(total, part, scratch);
}

/// Returns [sqrt(W) Z, u / sqrt(W)]. Where W has underflowed and u has not, the least normal number replaces W.
template <Scalar T>
MatrixView<T> make_weighted_rows(Block<T>& block, QrColumns columns) {
  const Index count = columns == QrColumns::all ? block.expanded_rows.columns - 1 : block.z.get_dense().columns;
  const MatrixView<T> rows = block.expanded_rows.block(0, 0, block.get_padded_size(), count + 1);
  if (columns == QrColumns::all) {
    block.z.expand(0, rows);
  } else {
    copy_matrix<T>(block.z.get_dense(), rows.block(0, 0, rows.rows, count));
  }
  dispatch<T>([rows, count, u = block.score, w = block.working_weight]<class V>() WILKS_KERNEL {
    for (Index i = 0; i < rows.rows; i += lanes<V>) {
      const V score = load<V>(u + i);
      const V root = sqrt(larger(load<V>(w + i), select(score == V(0), V(0), V(smallest_normal<T>))));
      for (Index j = 0; j < count; ++j) store(&rows(i, j), root * load<V>(&rows(i, j)));
      store(&rows(i, count), select(root > V(0), score / root, V(0)));
    }
  });
  return rows;
}

/// Adds Z'u and the dense columns' Z'WZ. If `z` has a score column, Z'u goes in that column of `sums`.
template <Scalar Stored, Scalar T>
void add_dense_sums(Block<T>& block, InMatrix<Stored> z, In<Stored> weights, MatrixView<Stored> sums, Out<T> score) {
  const Workspace scratch{block.kernel_scratch};
  sums = sums.block(0, 0, z.columns, z.columns);
  if (z.columns > block.z.get_dense().columns) {
    return add_prefetched_normal_equations<Stored>(z, weights, sums, scratch, &block.prefetcher);
  }
  block.z.add_transposed_product(block.as_span(block.score), score);
  add_prefetched_gram_matrix<Stored>(z, weights, sums, scratch, &block.prefetcher);
}

}  // namespace

template <Scalar T>
PassStatistics<T> BlockSums<T>::run_pass(In<T> beta, WeightFunction<T> compute_weights, Out<T> score, WorkerTask begin,
                                         WorkerTask add, WorkerTask merge) {
  const bool finds_sizes = !std::exchange(has_column_sizes_, true) || add;
  if (finds_sizes) std::ranges::fill(column_sizes_, T(1));
  std::ranges::fill(raw_score_, T(0));
  const auto get_sums = [this](Block<T>& block) -> WorkerSums& { return worker_sums_[block.worker]; };
  const PassStatistics<T> statistics = rows.sum(
      beta,
      [&](Block<T>& block) {
        const PassStatistics<T> block_statistics = compute_weights(block);
        const DesignBlock<T>& z = block.z;
        if (finds_sizes) update_maxima<T>(z.get_column_sizes(), get_sums(block).column_sizes);
        if (add) add(block, get_sums(block));
        if (!add) z.add_transposed_product(block.as_span(block.score), get_sums(block).raw_score);
        return block_statistics;
      },
      [&](Block<T>& block) {
        std::ranges::fill(get_sums(block).raw_score, T(0));
        std::ranges::fill(get_sums(block).column_sizes, T(0));
        if (begin) begin(block, get_sums(block));
      },
      [&](Block<T>& block) {
        add_multiple<T>(1, get_sums(block).raw_score, raw_score_);
        if (finds_sizes) update_maxima<T>(get_sums(block).column_sizes, column_sizes_);
        if (merge) merge(block, get_sums(block));
      });
  Peers* const peers = rows.get_peers();
  all_reduce_sum(peers, raw_score_);
  if (finds_sizes) all_reduce(peers, column_sizes_, [](T& earlier, T later) { earlier = larger(earlier, later); });
  rows.get_raw_columns().from_raw(raw_score_, score);
  return statistics;
}

template <Scalar T>
PassStatistics<T> BlockSums<T>::sum_score(In<T> beta, WeightFunction<T> compute_weights, Out<T> score) {
  pass_counts_.score += rows.get_row_fraction();
  return run_pass(beta, compute_weights, score, {}, {}, {});
}

template <Scalar T>
PassStatistics<T> BlockSums<T>::sum_gram_matrix(In<T> beta, WeightFunction<T> compute_weights, Out<T> score,
                                                BlockStorage storage) {
  const MatrixView<T> total = raw_gram_matrix_;
  const std::span<T> entries(total.data, total.rows * total.columns);
  Peers* const peers = rows.get_peers();
  if (peers != nullptr) std::ranges::fill(entries, T(0));
  clear_upper(total);
  if (levels_) std::ranges::fill(levels_->get_total(), T(0));

  const Index single_count = storage == BlockStorage::single ? worker_sums_[0].single_matrix.columns : 0;
  const auto begin = [&](Block<T>& block, WorkerSums& sums) {
    if (levels_) std::ranges::fill(levels_->workers.column(block.worker), T(0));
    if (single_count > 0) clear_upper(sums.single_matrix);
    clear_upper(sums.matrix, single_count);
  };
  const auto add = [&](Block<T>& block, WorkerSums& sums) {
    const In<T> u = block.as_span(block.score);
    const In<T> weights = block.as_span(block.working_weight);
    if (single_count > 0) {
      add_dense_sums<float>(block, block.z.border_single(u), mixed_precision::convert<T>(weights, sums.single_weights),
                            sums.single_matrix, sums.raw_score);
    } else {
      add_dense_sums<T>(block, block.z.border_dense(u), weights, sums.matrix, sums.raw_score);
    }
    if (!levels_) return tabulate<T>(block.z, weights, sums.matrix, Workspace{block.kernel_scratch});
    tabulate_levels<T>(block.z, weights, sums.matrix.block(0, 0, total.rows, total.rows),
                       levels_->as_matrix(&levels_->workers(0, block.worker)), Workspace{block.kernel_scratch});
  };
  const auto merge = [&](Block<T>& block, WorkerSums& sums) {
    if (levels_) add_multiple<T>(1, levels_->workers.column(block.worker), levels_->get_total());
    for (Index j = 0; j < total.columns + rows.get_shape().score_columns(); ++j) {
      const Out<T> column = j < total.columns ? total.column(j).first(j + 1) : raw_score_;
      if (j < single_count) {
        mixed_precision::add_widened<T>(sums.single_matrix.column(j), column);
      } else {
        add_multiple<T>(1, sums.matrix.column(j).first(column.size()), column);
      }
    }
  };
  (single_count > 0 ? pass_counts_.single_gram_matrix : pass_counts_.gram_matrix) += rows.get_row_fraction();
  rows.set_storage(storage);
  const PassStatistics<T> statistics = run_pass(beta, compute_weights, score, begin, add, merge);
  rows.set_storage(BlockStorage::native);
  if (!levels_) finish_tabulation(rows.get_raw_columns(), total);
  all_reduce_sum(peers, entries);
  return statistics;
}

template <Scalar T>
void BlockSums<T>::copy_gram_matrix(MatrixView<T> upper) {
  rows.get_raw_columns().from_raw(raw_gram_matrix_, upper, raw_score_);
}

template <Scalar T>
void BlockSums<T>::copy_gram_matrix(ArrowFactor<T>& matrix) {
  if (!levels_) return;
  Index term_count = 0;
  for (const Term<T>& term : rows.get_data().x.terms) {
    if (!term.is_eliminated) levels_->border_terms[term_count++] = term;
  }
  const Design<T> border{0, levels_->border_terms.first(term_count)};
  const RawColumns<T> raw_columns{&border, rows.get_shape().dense_columns};
  const Index block_size = matrix.size.block_size, border_size = matrix.size.border_size;
  raw_columns.from_raw(raw_gram_matrix_, matrix.corner.block(0, 0, border_size, border_size),
                       raw_score_.first(raw_gram_matrix_.rows));

  const MatrixView<T> total = levels_->as_matrix(levels_->buffer.data);
  for (Index position = 0; position < total.columns; ++position) {
    const Out<T> row = matrix.block_rows.column(position);
    const std::span<const Index> columns = matrix.columns.subspan(position - position % block_size, block_size);
    std::ranges::fill(row, T(0));
    if (matrix.columns[position] == no_index) continue;
    for (Index k = 0; k < block_size; ++k) row[k] = columns[k] == no_index ? 0 : total(k, position);
    raw_columns.from_raw(total.column(position).subspan(block_size), row.subspan(block_size, border_size));
  }
}

template <Scalar T>
PassStatistics<T> BlockSums<T>::update_qr(In<T> beta, WeightFunction<T> compute_weights, Out<T> score,
                                          MatrixView<T> augmented, QrColumns columns) {
  const Index size = augmented.rows;
  pass_counts_.qr += rows.get_row_fraction();
  const PassStatistics<T> statistics = run_pass(
      beta, compute_weights, score, [](Block<T>& /*block*/, WorkerSums& sums) { clear_upper(sums.matrix); },
      [&](Block<T>& block, WorkerSums& sums) {
        block.z.add_transposed_product(block.as_span(block.score), sums.raw_score);
        add_rows<T>(sums.matrix.block(0, 0, size, size), make_weighted_rows(block, columns),
                    Workspace{block.kernel_scratch});
      },
      [&](Block<T>& block, WorkerSums& sums) {
        merge_qr_factors(augmented, sums.matrix.block(0, 0, size, size), Workspace{block.kernel_scratch});
      });
  Peers* const peers = rows.get_peers();
  if (peers == nullptr) return statistics;
  const auto as_matrix = [size](std::span<std::byte> bytes) {
    return column_major(reinterpret_cast<T*>(bytes.data()), size, size);
  };
  peers->merge(std::as_writable_bytes(std::span(augmented.data, size * size)),
               [&](std::span<std::byte> earlier, std::span<std::byte> later) {
                 merge_qr_factors(as_matrix(earlier), as_matrix(later), rows.get_kernel_scratch());
               });
  return statistics;
}

template class BlockSums<float>;
template class BlockSums<double>;

}  // namespace wilks::internal
