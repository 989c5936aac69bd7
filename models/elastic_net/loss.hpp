#pragma once

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../likelihoods/mean_domain.hpp"
#include "elastic_net.hpp"
#include "quadratic_function.hpp"
#include "screening_copy.hpp"
#include "standardized_design.hpp"

namespace wilks::internal {

struct ElasticNetDimensions : DesignDimensions {
  static constexpr Index max_point_count = 4;

  Index predictor_count = 1;
  Index worker_count = 1;  ///< Of the executor that runs the passes over the rows.

  constexpr Index get_coefficient_count() const { return multiply_sizes(column_count, predictor_count); }
  /// The largest working set whose Hessian is stored. A lasso has at most one nonzero coefficient for each row and
  /// linear predictor.
  constexpr Index get_gram_capacity() const {
    const Index max_size = multiply_sizes(add_sizes(row_count, row_count, Index{64}), predictor_count);
    return std::min({get_coefficient_count(), max_size, Index{2048}});
  }
  /// Whether the Hessian of all the columns costs only a small part of a path.
  constexpr bool is_tall() const { return column_count <= 512 && row_count >= 4 * column_count; }
  /// Whether that Hessian costs less than extending the Hessian of a working set at each lambda.
  constexpr bool is_very_tall() const { return column_count <= 256 && row_count >= 16 * get_coefficient_count(); }
  /// The points that one pass evaluates. Several save time only if a pass is limited by reading the columns.
  constexpr Index get_point_count() const {
    const bool is_memory_bound = column_count >= level_count + 24 && row_count >= (Index{1} << 17) / column_count;
    return predictor_count == 1 && is_very_tall() && is_memory_bound ? max_point_count : 1;
  }
  /// The most vectors that one pass multiplies by the design.
  constexpr Index get_vector_count() const { return predictor_count * get_point_count(); }
  /// A factor with many levels is smaller as codes than its copy would be.
  constexpr bool needs_screening_copy() const {
    return column_count > 256 && !is_tall() && level_count <= column_count / 8;
  }
};

/// The same as elastic_net_workspace_bytes, for a caller that has no array of terms.
Index get_elastic_net_bytes(const DesignDimensions& dimensions, const ElasticNetOptions& options);

/// The smooth part of the objective, deviance / 2n, as a function of the standardized coefficients. Those outside the
/// working columns must be 0. loss.cpp has its value and gradient, and loss_hessian.cpp its Hessian.
class ElasticNetLoss {
 public:
  /// The results of the last evaluation.
  struct Summary {
    double value = 0;  ///< Not finite if some mean is outside its domain.
    double held_out_deviance = 0;
    double weight_sum = 0;                      ///< Of the working weights.
    double min_information = infinity<double>;  ///< Over the rows, each at weight 1.
    double max_information = 0;
    bool is_on_boundary = false;

    /// Adds the results of other rows.
    void merge(const Summary& other);
  };

  /// A point of the path.
  struct Point {
    double lambda = not_a_number<double>;
    std::span<double> x{};
    std::span<double> gradient{};
    Summary summary{};
    Index evaluation_count = 0;
  };

  constexpr ElasticNetLoss(const ElasticNetDimensions& dimensions, Workspace& workspace)
      : dimensions_(dimensions),
        design_(dimensions, workspace),
        working_columns_(dimensions, workspace),
        other_columns_(dimensions, workspace),
        weights_(workspace.allocate<double>(dimensions.row_count)),
        held_out_weights_(workspace.allocate<double>(dimensions.row_count)),
        row_scratch_(workspace.allocate<double>(dimensions.row_count)),
        screening_scratch_(workspace.allocate<std::int16_t>(dimensions.row_count)),
        screened_derivatives_(workspace.allocate_matrix<double>(
            dimensions.needs_screening_copy() ? dimensions.row_count : 0, dimensions.predictor_count)),
        gradient_bounds_(workspace.allocate<double>(dimensions.get_coefficient_count())),
        derivatives_(workspace.allocate_matrix<double>(dimensions.row_count, dimensions.predictor_count)),
        curvatures_(workspace.allocate_matrix<double>(dimensions.row_count, dimensions.predictor_count)),
        hessian_curvatures_(workspace.allocate_matrix<double>(dimensions.row_count, dimensions.predictor_count)),
        raw_coefficients_(workspace.allocate_matrix<double>(dimensions.get_raw_count(), dimensions.get_vector_count())),
        raw_sums_(workspace.allocate_matrix<double>(dimensions.get_raw_count(), dimensions.get_vector_count())),
        chunks_(allocate_chunks(dimensions, workspace)),
        unit_vector_(workspace.allocate<double>(dimensions.get_coefficient_count())),
        product_(workspace.allocate<double>(dimensions.get_coefficient_count())),
        gram_block_(workspace.allocate_matrix<double>(std::min(round_up(dimensions.row_count, 8), gram_row_count),
                                                      dimensions.get_gram_capacity())),
        category_gram_(workspace.allocate_aligned_square<double>(get_category_capacity(dimensions))),
        category_indices_(workspace.allocate_matrix<Index>(get_category_capacity(dimensions), 2)),
        scratch_(workspace.allocate<std::byte>(fast_scratch_bytes<double>(dimensions.get_gram_capacity()))),
        all_columns_(workspace.allocate<Index>(get_expansion_size(dimensions))),
        training_expansion_(get_expansion_size(dimensions), workspace),
        held_out_expansion_(get_expansion_size(dimensions), workspace) {}

  /// Holds out one fold of `fold_count`. If that is 0, it holds out no row, and its passes use the executor. The
  /// arguments must outlive this object.
  Result<void> bind(const Data<double>& data, const ElasticNetOptions& options, Index fold, Index fold_count);
  /// The copy must be loaded before the first call of estimate_other_gradient.
  void set_screening_copy(const ScreeningCopy* copy) { screening_copy_ = copy; }

  const ElasticNetDimensions& get_dimensions() const { return dimensions_; }
  const StandardizedDesign& get_design() const { return design_; }
  const Summary& get_summary() const { return summary_; }
  double get_training_weight() const { return training_weight_; }
  double get_held_out_weight() const { return held_out_weight_; }
  double get_max_offset() const { return max_offset_; }
  /// Whether the optimum can put a mean on a bound of its domain.
  bool has_barrier() const { return has_barrier_; }
  bool is_least_squares() const { return is_least_squares_; }
  Workspace get_scratch() const { return Workspace(scratch_); }

  /// Sets the intercepts to fit the mean response, and the other coefficients to 0.
  void compute_start(Out<double> x) const;

  /// The mask is borrowed.
  void set_working_columns(std::span<const bool> mask);
  /// The time of a product with the working columns, in units of one dense column.
  Index estimate_product_cost() const {
    return (4 + working_columns_.dense_count + 4 * working_columns_.coded_count) * dimensions_.predictor_count;
  }
  /// The time of extend_gram_matrix, in the same units.
  Index estimate_gram_cost(Index known_count, Index size) const;

  /// Sets the summary, and the gradient in the working columns, in one pass over the rows.
  void evaluate(std::span<double> x, Out<double> gradient);
  /// The same for the first point, in a pass that also sets the gradients and the summaries of the others.
  void evaluate_points(std::span<Point> points);
  /// Makes the summary that of a point that was evaluated earlier.
  void restore_summary(const Point& point) { summary_ = point.summary; }
  /// Sets the gradient in the other columns, at the point of the last pass.
  void complete_gradient(Out<double> gradient);
  /// The same, but faster if it may be approximate. Afterwards |gradient| + errors bounds the magnitude of each entry.
  /// An entry that is provably below `threshold` may keep its previous value.
  void estimate_other_gradient(double threshold, Out<double> gradient, Out<double> errors);
  /// One exact entry of that gradient.
  double compute_derivative(Index coefficient);

  /// A least-squares loss equals its second-order expansion. For a tall design, this forms the expansions of the
  /// training and the held-out rows about x. Every column that is not constant must be a working column.
  void expand_least_squares(std::span<double> x);
  /// Sets the summary and the whole gradient with no pass over the rows. Returns false if there is no expansion, or if
  /// cancellation makes it inaccurate at x.
  bool evaluate_expansion(In<double> x, Out<double> gradient);

  /// Makes the Hessian that of the last pass.
  void update_hessian();
  /// The relative change of the working weights since then, in the 1-norm.
  double measure_weight_change();

  // The first two set the entries of the working columns.
  void multiply_by_hessian(std::span<double> direction, Out<double> product);
  void compute_hessian_diagonal(Out<double> diagonal);
  /// Extends the Hessian of the first `known_count` of `coefficients` to all of them, in both triangles of `gram`.
  void extend_gram_matrix(std::span<const Index> coefficients, Index known_count, MatrixView<double> gram);

 private:
  static constexpr Index block_row_count = 256;
  static constexpr Index chunk_row_count = 32 * block_row_count;
  static constexpr Index gram_row_count = 320;

  /// The state of one task of a pass. It visits a chunk of rows, one block at a time.
  struct Chunk {
    MatrixView<double> eta;     ///< Of the block.
    MatrixView<double> arrays;  ///< The means and the row fits of the block.
    MatrixView<double> raw_sums;
    Index first_row = 0;  ///< Of the block.
    Index row_count = 0;
    Summary summaries[ElasticNetDimensions::max_point_count]{};
  };

  static constexpr std::span<Chunk> allocate_chunks(const ElasticNetDimensions& dimensions, Workspace& workspace) {
    const Index capacity = round_up(std::min(dimensions.row_count, block_row_count), max_lane_count);
    const Index count = dimensions.row_count > chunk_row_count ? dimensions.worker_count : 1;
    const std::span<Chunk> chunks = workspace.allocate<Chunk>(count);
    for (Index worker = 0; worker < count; ++worker) {
      const Chunk chunk{workspace.allocate_matrix<double>(capacity, dimensions.get_vector_count()),
                        workspace.allocate_matrix<double>(capacity, 14),
                        workspace.allocate_matrix<double>(dimensions.get_raw_count(), dimensions.get_vector_count())};
      if (!chunks.empty()) chunks[worker] = chunk;
    }
    return chunks;
  }
  static constexpr Index get_category_capacity(const ElasticNetDimensions& dimensions) {
    return dimensions.predictor_count > 1 ? std::min(dimensions.column_count, dimensions.get_gram_capacity()) : 0;
  }
  static constexpr Index get_expansion_size(const ElasticNetDimensions& dimensions) {
    return dimensions.is_tall() && dimensions.predictor_count == 1 ? dimensions.column_count : 0;
  }
  static std::span<double> view_entries(const MatrixView<double>& matrix) {
    return {matrix.data, matrix.rows * matrix.columns};
  }
  bool is_multinomial() const { return dimensions_.predictor_count > 1; }

  Result<void> assign_weights(std::uint64_t seed, Index fold, Index fold_count);
  void multiply_by_design(std::span<Point> points, FunctionRef<void(Chunk&)> transform);
  void evaluate_glm_rows(Chunk& chunk, Index point);
  void evaluate_multinomial_rows(Chunk& chunk);

  In<double> compute_working_weights(Index predictor);
  Index estimate_block_gram_cost(Index known_count, Index size) const;
  void extend_gram_by_products(std::span<const Index> coefficients, Index known_count, MatrixView<double> gram);
  void extend_gram_by_blocks(std::span<const Index> coefficients, Index known_count, In<double> weights,
                             bool multiplies_by_probability, MatrixView<double> gram);
  void extend_multinomial_gram(std::span<const Index> coefficients, Index known_count, MatrixView<double> gram);
  void form_expansion(std::span<double> x, QuadraticFunction& expansion);

  ElasticNetDimensions dimensions_;
  Data<double> data_{};
  Family<double> family_{};
  Link<double> link_{};
  MeanDomain<double> domain_{};
  Executor* executor_ = nullptr;
  const ScreeningCopy* screening_copy_ = nullptr;
  double training_weight_ = 0;
  double held_out_weight_ = 0;
  double max_offset_ = 0;
  double interior_mean_ = 0;  ///< The mean of y, or a point inside the domain if that is not.
  bool has_barrier_ = false;
  bool is_least_squares_ = false;
  bool has_expansion_ = false;
  Summary summary_{};
  std::optional<double> weight_change_{};  ///< The result of measure_weight_change, once it is known.

  StandardizedDesign design_;
  std::span<const bool> is_working_column_{};
  ColumnSelection working_columns_;
  ColumnSelection other_columns_;
  std::span<double> weights_;  ///< Of the training rows. They sum to 1.
  std::span<double> held_out_weights_;
  std::span<double> row_scratch_;
  std::span<std::int16_t> screening_scratch_;
  MatrixView<double> screened_derivatives_;  ///< derivatives_ at the last call of estimate_other_gradient,
  std::span<double> gradient_bounds_;        ///< and bounds on the magnitudes of the gradient there.
  MatrixView<double> derivatives_;           ///< Of the loss with respect to each eta.
  MatrixView<double> curvatures_;            ///< The working weights, or the multinomial probabilities.
  MatrixView<double> hessian_curvatures_;
  MatrixView<double> raw_coefficients_;
  MatrixView<double> raw_sums_;  ///< All 0 between calls.
  std::span<Chunk> chunks_;      ///< One for each worker.
  std::span<double> unit_vector_;
  std::span<double> product_;
  MatrixView<double> gram_block_;
  MatrixView<double> category_gram_;
  MatrixView<Index> category_indices_;
  std::span<std::byte> scratch_;
  std::span<Index> all_columns_;
  QuadraticFunction training_expansion_;
  QuadraticFunction held_out_expansion_;
};

}  // namespace wilks::internal
