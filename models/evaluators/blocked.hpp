#pragma once

#include "../../linalg/diagonal_block.hpp"
#include "block_sums.hpp"

namespace wilks::internal {

/// The largest part of Z'WZ that is diagonal because each row has only one level of a factor, if any saves work.
template <Scalar T>
DiagonalBlock find_diagonal_block(const Design<T>& design);

/// The fast evaluator: it sums blocks of rows with SIMD kernels, on any number of threads.
///
/// Cholesky is the fast way to R, but its error grows with the condition number of Z'WZ. That of Householder QR grows
/// only with the square root, so QR takes over where Cholesky would lose too many digits.
template <Scalar T>
class BlockedEvaluator {
 public:
  using Rows = BlockReader<T>;
  using Request = PassRequest<T, Block<T>>;

  constexpr BlockedEvaluator(const Shape& shape, Workspace& workspace)
      : sums(shape, workspace),
        dense_factor_(workspace.allocate_matrix<T>(get_dense_factor_size(shape), get_dense_factor_size(shape))),
        column_scratch_(workspace.allocate_matrix<T>(shape.columns, shape.has_elimination() ? 4 : 3)) {}

  /// Call before the first pass. `row_count` includes the rows of any source and of other processes.
  void reset(Index row_count, QuadraticPenalty<T> penalty = {});

  /// If `lagged_step` is not empty, and the equations do not need QR, it receives the step that the previous factor
  /// gives for the new score.
  PassStatistics<T> accumulate(const Request& request, NormalEquations<T>& equations, Out<T> lagged_step = {});
  void exclude_dependent_columns(In<T> norms, NormalEquations<T>& equations) const;
  QuadraticPenalty<T> get_penalty() const { return penalty_; }
  Rows& get_rows() { return sums.rows; }
  T estimate_eta_change(In<T> step) const;

  /// What forming and factoring Z'WZ adds to a pass, as a multiple of a pass for the score alone.
  T estimate_factorization_cost(const NormalEquations<T>& equations) const;

  Index get_row_count() const { return row_count_; }
  /// Whether QR costs next to nothing.
  bool is_small() const { return row_count_ * sums.rows.get_shape().columns < Index{1} << 16; }

  BlockSums<T> sums;

 private:
  /// The dense columns are worth a QR of their own if they are few beside the rest.
  static constexpr Index get_dense_factor_size(const Shape& shape) {
    const bool are_few = shape.dense_columns > 1 && shape.columns >= 2 * shape.dense_columns + 24;
    return shape.is_fast() && are_few ? shape.dense_columns + 1 : 0;
  }

  PassStatistics<T> accumulate_cholesky(const Request& request, BlockStorage storage, NormalEquations<T>& equations,
                                        Out<T> lagged_step = {});
  PassStatistics<T> accumulate_in_position_order(const Request& request, NormalEquations<T>& equations,
                                                 Out<T> lagged_step = {});
  void add_penalty(In<T> beta, PassStatistics<T>& statistics, NormalEquations<T>& equations) const;
  void factor_gram_matrix(NormalEquations<T>& equations, T relative_shift = 0);
  bool factor_dense_gram_matrix(NormalEquations<T>& equations, T relative_shift);

  // In blocked_arrow.cpp.
  bool factor_arrow_gram_matrix(NormalEquations<T>& equations, T relative_shift);
  PassStatistics<T> update_arrow_qr(const Request& request, NormalEquations<T>& equations);
  PassStatistics<T> reveal_arrow_rank(const Request& request, NormalEquations<T>& equations);

  // In blocked_qr.cpp.
  PassStatistics<T> accumulate_qr(const Request& request, NormalEquations<T>& equations);
  PassStatistics<T> accumulate_dense_qr(const Request& request, NormalEquations<T>& equations);

  // In blocked_rank.cpp.
  void exclude_exact_dependencies(const Request& request, T weight_sum, NormalEquations<T>& equations);

  MatrixView<T> dense_factor_;
  MatrixView<T> column_scratch_;
  QuadraticPenalty<T> penalty_;
  Index row_count_ = 0;
  bool allows_single_precision_ = false;  ///< Until it first proves too inaccurate.
  bool has_dense_qr_ = false;             ///< Whether the last QR could do without the coded columns.
};

}  // namespace wilks::internal
