#include "joint_evaluator.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"

namespace wilks::internal::joint {
namespace {

constexpr Index min_chunk_blocks = 4;
constexpr Index max_chunk_count = 48;
constexpr Index cached_term_count = 512;

/// The sum of the values, and that of their magnitudes. `count` is a multiple of max_lane_count.
std::array<double, 2> sum_block_values(const double* values, Index count) {
  return dispatch<double>([=]<class V>() WILKS_KERNEL {
    constexpr Index chain_count = Scalar<V> ? 1 : 2;  // Two hide the latency of an addition.
    V sums[2] = {V(0), V(0)};
    V sizes[2] = {V(0), V(0)};
    for (Index i = 0; i < count; i += chain_count * lanes<V>) {
      WILKS_UNROLL for (Index chain = 0; chain < chain_count; ++chain) {
        sums[chain] += load<V>(values + i + chain * lanes<V>);
        sizes[chain] += abs(load<V>(values + i + chain * lanes<V>));
      }
    }
    return std::array{sum_of_lanes(sums[0] + sums[1]), sum_of_lanes(sizes[0] + sizes[1])};
  });
}

}  // namespace

JointEvaluator::Sums::Sums(Index coefficient_count, Workspace& workspace)
    : gradient(workspace.allocate<double>(coefficient_count)),
      sizes(workspace.allocate<double>(coefficient_count)),
      information(workspace.allocate_matrix<double>(coefficient_count, coefficient_count)) {}

void JointEvaluator::Sums::clear(bool has_information) {
  totals = {};
  std::ranges::fill(gradient, 0.0);
  std::ranges::fill(sizes, 0.0);
  if (has_information) set_diagonal_matrix(information, 0);
}

void JointEvaluator::Sums::add(const Sums& other, bool has_information) {
  totals.log_likelihood += other.totals.log_likelihood;
  totals.term_size += other.totals.term_size;
  totals.weight += other.totals.weight;
  add_multiple<double>(1, other.gradient, gradient);
  for (Index j = 0; j < sizes.size(); ++j) {
    sizes[j] = larger(sizes[j], other.sizes[j]);
    if (has_information) add_multiple<double>(1, other.information.column(j).first(j + 1), information.column(j));
  }
}

JointEvaluator::Worker::Worker(const JointData& data, Index row_capacity, Workspace& workspace)
    : sums(data.get_coefficient_count(), workspace),
      blocks(workspace.allocate<PredictorBlock>(data.predictors.size())),
      y(workspace.allocate<double>(row_capacity)),
      weights(workspace.allocate<double>(row_capacity)),
      weighted(workspace.allocate<double>(row_capacity)),
      scratch(workspace.allocate<std::byte>(fast_scratch_bytes<double>(row_capacity))),
      prefetcher(data.get_coefficient_count() + 1, workspace) {
  const Index predictor_count = data.predictors.size();
  queued_vectors = workspace.allocate_matrix<double>(row_capacity, queued_sums.size());
  rows = {.y = y.data(),
          .eta = workspace.allocate_matrix<double>(row_capacity, predictor_count),
          .log_density = workspace.allocate<double>(row_capacity).data(),
          .score = workspace.allocate_matrix<double>(row_capacity, predictor_count),
          .scratch =
              workspace.allocate_matrix<double>(row_capacity, LikelihoodBlock::scratch_column_count + predictor_count),
          .cache = workspace.allocate<CachedTerm>(cached_term_count)};
  std::ranges::fill(rows.cache, CachedTerm{});
  for (Index k = 0; k < predictor_count; ++k) {
    if (find_shared_design(data, k) != k) continue;
    const PredictorBlock block(data.predictors[k].x, row_capacity, workspace);
    if (!blocks.empty()) blocks[k] = block;
  }
}

void JointEvaluator::Worker::queue_product(const JointLayout::Predictor& predictor, const double* u, double* sum) {
  if (predictor.is_intercept_only) {
    *sum += sum_block_values(u, rows.row_count)[0];
    return;
  }
  if (queued_count == queued_sums.size() || queued_design != predictor.shared_design) flush_products();
  queued_design = predictor.shared_design;
  copy_vector<double>({u, rows.row_count}, queued_vectors.column(queued_count));
  queued_sums[queued_count++] = sum;
}

void JointEvaluator::Worker::flush_products() {
  if (queued_count == 0) return;
  blocks[queued_design].add_transposed_products(queued_vectors.block(0, 0, rows.row_count, queued_count), queued_sums);
  queued_count = 0;
}

JointEvaluator::JointEvaluator(const JointData& data, const JointOptions& options, Workspace& workspace)
    : data_(&data),
      options_(&options),
      block_rows_(std::clamp<Index>(round_up(data.y.size(), 16), 16, Shape::max_block_rows)),
      sums_(data.get_coefficient_count(), workspace),
      coefficient_of_(workspace.allocate<Index>(data.get_coefficient_count())),
      inputs_(workspace.allocate<InputColumn<double>>(data.get_coefficient_count())),
      input_counts_(workspace.allocate<Index>(data.predictors.size())),
      beta_(workspace.allocate<double>(data.get_coefficient_count())),
      column_sizes_(workspace.allocate<double>(data.get_coefficient_count())) {
  const Index worker_count = data.y.size() > min_chunk_blocks * block_rows_ ? get_worker_count(options.executor) : 1;
  workers_ = workspace.allocate<Worker>(worker_count);
  for (Index index = 0; index < worker_count; ++index) {
    const Worker worker(data, block_rows_, workspace);
    if (!workers_.empty()) workers_[index] = worker;
  }
}

void JointEvaluator::bind(const JointLayout& layout, double ignored_y) {
  layout_ = &layout;
  ignored_y_ = ignored_y;
  Index column = 0;
  for (Index k = 0; k < layout.predictors.size(); ++k) {
    for (const TermStorage storage : {TermStorage::standardized, TermStorage::expanded, TermStorage::sparse}) {
      Index first = layout.predictors[k].first;
      for (const Term<double>& term : data_->predictors[k].x.terms) {
        for (Index j = 0; choose_storage(term) == storage && j < term.columns(); ++j) {
          const double scale = layout.scale[first + j];
          inputs_[column] = {term.is_dense() && term.has_values() ? &term.values(0, j) : nullptr,
                             term.values.row_stride, scale, -layout.center[first + j] * scale};
          coefficient_of_[column++] = first + j;
        }
        first += term.columns();
      }
      if (storage == TermStorage::standardized) input_counts_[k] = column - layout.predictors[k].first;
    }
  }
  for (Worker& worker : workers_) register_arrays(worker.prefetcher);
}

void JointEvaluator::register_arrays(Prefetcher& prefetcher) const {
  prefetcher.clear();
  for (Index k = 0; k < layout_->predictors.size() && data_->y.size() > block_rows_; ++k) {
    if (layout_->predictors[k].shared_design != k) continue;
    for (const InputColumn<double>& input : inputs_.subspan(layout_->predictors[k].first, input_counts_[k])) {
      if (input.stride == 1) prefetcher.add_array(input.x);
    }
  }
  prefetcher.add_array(data_->y.data());
}

/// Whether predictor k has one value in all the rows, so that it is written once for each chunk.
bool JointEvaluator::is_constant(Index k) const {
  const bool has_weights = k == 1 && options_->family.has_precision_weights() && !data_->weights.empty();
  return layout_->predictors[k].is_intercept_only && data_->predictors[k].offset.empty() && !has_weights;
}

/// Sets y, and the weights that multiply the log densities.
void JointEvaluator::read_weights(Worker& worker, Index first_row, Index row_count) const {
  const std::span<double> weights = worker.weights.first(worker.rows.row_count);
  std::ranges::fill(weights.first(row_count), 1.0);
  std::ranges::fill(weights.subspan(row_count), 0.0);
  if (!data_->frequencies.empty()) copy_vector<double>(data_->frequencies.subspan(first_row, row_count), weights);
  const bool is_precision = options_->family.has_precision_weights();
  for (Index i = 0; !data_->weights.empty() && i < row_count; ++i) {
    const double weight = data_->weights[first_row + i];
    weights[i] *= is_precision && weight > 0 ? 1 : weight;
  }
  copy_vector<double>(data_->y.subspan(first_row, row_count), worker.y);
}

void JointEvaluator::read_predictors(Worker& worker, Index first_row, Index row_count) const {
  const Index padded_count = worker.rows.row_count;
  const auto for_each_ignored_row = [&](const auto& visit) {
    for (Index i = is_weighted() ? 0 : row_count; i < padded_count; ++i) {
      if (worker.weights[i] == 0) visit(i);
    }
  };
  for_each_ignored_row([&](Index i) { worker.y[i] = ignored_y_; });
  for (Index k = 0; k < worker.blocks.size(); ++k) {
    const JointLayout::Predictor& predictor = layout_->predictors[k];
    if (is_constant(k) && predictor.shared_design != k) continue;
    // The product of a constant predictor is discarded.
    const std::span<double> eta = (is_constant(k) ? worker.weighted : worker.rows.eta.column(k)).first(padded_count);
    std::ranges::fill(eta, -get_target(k));
    const std::span<const double> offset = data_->predictors[k].offset;
    if (!offset.empty()) add_multiple<double>(1, offset.subspan(first_row, row_count), eta);
    if (k == 1 && options_->family.has_precision_weights() && !data_->weights.empty()) {
      for (Index i = 0; i < row_count; ++i) eta[i] -= log(data_->weights[first_row + i]);
    }
    PredictorBlock& block = worker.blocks[predictor.shared_design];
    const double* const beta = predictor.select(beta_).data();
    if (predictor.shared_design == k) {
      block.load({.columns = inputs_.subspan(predictor.first, input_counts_[k]),
                  .first_row = first_row,
                  .row_count = row_count,
                  .prefetcher = &worker.prefetcher,
                  .beta = beta,
                  .eta = eta.data()},
                 padded_count, predictor.select(worker.sums.sizes));
      for_each_ignored_row([&](Index i) { block.clear_row(i); });
    } else {
      block.add_product(beta, eta.data());
    }
    for_each_ignored_row([&](Index i) { eta[i] = 0; });
  }
}

void JointEvaluator::add_block(Worker& worker, Index block_index) const {
  const Index first_row = block_index * block_rows_;
  const Index row_count = std::min(block_rows_, data_->y.size() - first_row);
  const Index next_row = first_row + block_stride * block_rows_;
  worker.prefetcher.start_block(first_row, row_count, next_row + row_count <= data_->y.size() ? next_row : no_index);
  LikelihoodBlock& rows = worker.rows;
  rows.row_count = round_up(row_count, max_lane_count);
  read_weights(worker, first_row, row_count);
  read_predictors(worker, first_row, row_count);
  const double term_size = likelihood->evaluate(options_->family, rows);

  const auto apply_weights = [&](const double* values) -> const double* {
    if (!is_weighted() && row_count == rows.row_count) return values;
    for (Index i = 0; i < rows.row_count; ++i) {
      worker.weighted[i] = worker.weights[i] > 0 ? worker.weights[i] * values[i] : 0;
    }
    return worker.weighted.data();
  };
  const auto [log_likelihood, size] = sum_block_values(apply_weights(rows.log_density), rows.row_count);
  const double weight = sum_block_values(worker.weights.data(), rows.row_count)[0];
  Sums& sums = worker.sums;
  sums.totals.log_likelihood += log_likelihood;
  sums.totals.term_size += size + weight * (1 + term_size / static_cast<double>(rows.row_count));
  sums.totals.weight += weight;
  if (!is_finite(sums.totals.log_likelihood)) return;

  const Workspace scratch(worker.scratch);
  for (Index j = 0; j < worker.blocks.size(); ++j) {
    const JointLayout::Predictor& left = layout_->predictors[j];
    if (left.count == 0) continue;
    const PredictorBlock& block = worker.blocks[left.shared_design];
    worker.queue_product(left, apply_weights(rows.score.column(j).data()), &sums.gradient[left.first]);
    for (Index k = j; sums_information_ && k < worker.blocks.size(); ++k) {
      const JointLayout::Predictor& right = layout_->predictors[k];
      const double* const information =
          right.count > 0 ? likelihood->compute_information(options_->family, rows, j, k) : nullptr;
      if (information == nullptr) continue;
      const MatrixView<double> sum = sums.information.block(left.first, right.first, left.count, right.count);
      if (right.is_intercept_only) {
        worker.queue_product(left, apply_weights(information), sum.data);
      } else if (left.shared_design == right.shared_design) {
        block.add_gram_matrix(apply_weights(information), sum, scratch);
      } else {
        block.add_cross_matrix(apply_weights(information), worker.blocks[right.shared_design], sum, scratch);
      }
    }
  }
  worker.flush_products();
}

void JointEvaluator::write_sums(Out<double> gradient, MatrixView<double> information) {
  for (const JointLayout::Predictor& right : layout_->predictors) {
    for (const JointLayout::Predictor& left : layout_->predictors) {
      if (left.first >= right.first || left.count == 0 || left.shared_design != right.shared_design) continue;
      if (sums_information_) mirror_upper(sums_.information.block(left.first, right.first, left.count, right.count));
    }
    for (Index column = right.first; column < right.first + right.count; ++column) {
      const Index k = coefficient_of_[column];
      gradient[k] = sums_.gradient[column];
      column_sizes_[k] = sums_.sizes[layout_->predictors[right.shared_design].first + column - right.first];
      for (Index row = 0; sums_information_ && row <= column; ++row) {
        information(coefficient_of_[row], k) = information(k, coefficient_of_[row]) = sums_.information(row, column);
      }
    }
  }
}

PassTotals JointEvaluator::evaluate(In<double> beta, Out<double> gradient, MatrixView<double> information) {
  if (options_->should_continue && !options_->should_continue()) return {not_a_number<double>};
  for (Index column = 0; column < beta.size(); ++column) beta_[column] = beta[coefficient_of_[column]];
  sums_information_ = information.columns > 0;
  const Index block_count =
      (divide_rounding_up(data_->y.size(), block_rows_) + block_stride - 1 - block_offset) / block_stride;
  // A chunk has at least as many rows as there are coefficients, so that its merge costs less than its sums.
  const Index chunk_blocks =
      std::max({min_chunk_blocks, divide_rounding_up(block_count, max_chunk_count), 8 * beta.size() / block_rows_});
  const auto sum_chunk = [&](Index chunk, Index worker_index) {
    Worker& worker = workers_[worker_index];
    worker.sums.clear(sums_information_);
    for (Index k = 0; k < worker.blocks.size(); ++k) {
      if (is_constant(k))
        std::ranges::fill(worker.rows.eta.column(k), beta[layout_->predictors[k].first] - get_target(k));
    }
    for (Index block = chunk * chunk_blocks; block < std::min(block_count, (chunk + 1) * chunk_blocks); ++block) {
      if (is_finite(worker.sums.totals.log_likelihood)) add_block(worker, block * block_stride + block_offset);
    }
  };
  const auto merge_chunk = [&](Index /*chunk*/, Index worker_index) {
    sums_.add(workers_[worker_index].sums, sums_information_);
  };
  sums_.clear(sums_information_);
  parallel_for(options_->executor, divide_rounding_up(block_count, chunk_blocks), sum_chunk, merge_chunk);
  write_sums(gradient, information);
  return sums_.totals;
}

}  // namespace wilks::internal::joint
