#pragma once

#include <array>

#include "joint_layout.hpp"
#include "predictor_block.hpp"
#include "row_likelihood.hpp"

namespace wilks::internal::joint {

struct PassTotals {
  double log_likelihood = 0;
  double term_size = 0;  ///< The sum of the magnitudes of its terms.
  double weight = 0;
};

/// Sums a row likelihood, its gradient and its information in one pass over blocks of rows.
///
/// The blocks are split into chunks that do not depend on the number of threads, and the chunks' sums merge in order.
class JointEvaluator {
 public:
  /// The likelihood of the next pass.
  const RowLikelihood* likelihood = nullptr;
  /// If given, entry k is subtracted from predictor k.
  std::span<const double> targets{};
  /// A pass reads the blocks whose index is `block_offset` modulo `block_stride`.
  Index block_stride = 1;
  Index block_offset = 0;

  /// The arguments must outlive it.
  JointEvaluator(const JointData& data, const JointOptions& options, Workspace& workspace);

  /// `ignored_y` is any valid response, for the rows that have no weight.
  void bind(const JointLayout& layout, double ignored_y);

  /// Writes the gradient and both triangles of the information, at standardized coefficients. `information` may
  /// be empty, which saves its cost.
  PassTotals evaluate(In<double> beta, Out<double> gradient, MatrixView<double> information);

  /// The largest magnitude of each standardized column in the last pass.
  std::span<const double> get_column_sizes() const { return column_sizes_; }

 private:
  struct Sums {
    PassTotals totals;
    std::span<double> gradient;
    std::span<double> sizes;
    MatrixView<double> information;  ///< The upper triangle, but only the upper triangle of a symmetric block.

    Sums(Index coefficient_count, Workspace& workspace);
    void clear(bool has_information);
    void add(const Sums& other, bool has_information);
  };

  struct Worker {
    Sums sums;
    std::span<PredictorBlock> blocks;  ///< Only that of each shared_design is used.
    LikelihoodBlock rows;
    std::span<double> y, weights, weighted;
    std::span<std::byte> scratch;
    Prefetcher prefetcher;
    // Vectors whose products with one block's Z' are deferred, since several at once read Z only once.
    MatrixView<double> queued_vectors;
    std::array<double*, 6> queued_sums{};
    Index queued_count = 0;
    Index queued_design = 0;

    Worker(const JointData& data, Index row_capacity, Workspace& workspace);
    /// sum += Z' u, for the predictor's Z. It is complete after flush_products.
    void queue_product(const JointLayout::Predictor& predictor, const double* u, double* sum);
    void flush_products();
  };

  bool is_weighted() const { return !data_->weights.empty() || !data_->frequencies.empty(); }
  bool is_constant(Index k) const;
  double get_target(Index k) const { return targets.empty() ? 0 : targets[k]; }
  void register_arrays(Prefetcher& prefetcher) const;
  void read_weights(Worker& worker, Index first_row, Index row_count) const;
  void read_predictors(Worker& worker, Index first_row, Index row_count) const;
  void add_block(Worker& worker, Index block_index) const;
  void write_sums(Out<double> gradient, MatrixView<double> information);

  const JointData* data_;
  const JointOptions* options_;
  const JointLayout* layout_ = nullptr;
  Index block_rows_;
  double ignored_y_ = 0;
  bool sums_information_ = true;
  Sums sums_;
  std::span<Index> coefficient_of_;  ///< For each column, in the order of TermStorage within each predictor.
  std::span<InputColumn<double>> inputs_;
  std::span<Index> input_counts_;
  std::span<double> beta_;
  std::span<double> column_sizes_;
  std::span<Worker> workers_;
};

}  // namespace wilks::internal::joint
