#pragma once

#include "approximate_cholesky.hpp"

namespace wilks::internal {

/// The weighted regression of every column of GroupedRows::values on D.
///
/// The primary factor is eliminated exactly, by subtracting the weighted mean of each group: call that operator M. The
/// effects of the secondary levels, with indicators B, then solve B'WMB gamma = B'WMx. Preconditioned conjugate
/// gradients solve that for a panel of columns in each pass over the levels, starting from the previous solution.
/// Only the first pass reads the values.
class FactorProjection {
 public:
  FactorProjection(const AbsorbedShape& shape, Workspace& workspace);

  void bind(const GroupedRows& rows, Executor* executor);

  /// Makes the next solution start from 0, so that its rounding errors are relative to its own columns.
  void clear_effects() { std::ranges::fill(effects_, 0.0); }

  /// Call after changing the weights or the working response.
  void prepare();

  /// Iterates until r'P^-1 r, for each column's residual r and the preconditioner P, is at most its tolerance times its
  /// squared norm. Returns false at the iteration limit.
  bool solve(In<double> tolerances);

  /// Receives consecutive rows of residuals, which are row-major as GroupedRows::values is.
  using ResidualTask = FunctionRef<void(Index chunk, Index worker, Index first_row, MatrixView<double> residuals)>;
  /// Visits the residuals of the regression in parallel.
  void visit_residuals(ResidualTask work, Task merge = {}) const;

  double& get_effect(Index level, Index column) const { return effects_[get_offset(level, column)]; }
  /// Scratch for a chunk, with at least one entry for each secondary level.
  Out<double> get_chunk_sums(Index chunk) const { return chunk_sums_.column(chunk); }

  static constexpr Index block_row_count = 96;

  std::span<double> weights;  ///< W for each row. The caller sets it, with 0 for an inactive row.

  // These are set by `solve`.
  std::span<double> squared_norms;  ///< The sum of W x^2 for each column.
  MatrixView<double> gram_matrix;   ///< The upper triangle of E'WE, for the residuals E.
  /// The diagonal of E'WE before the iteration. The rounding errors of `gram_matrix` are relative to it.
  std::span<double> initial_diagonal;

 private:
  void add_residual_sums(Index chunk, Index worker, Index first_row, MatrixView<double> residuals) const;
  void sum_residuals();
  void multiply();
  Out<double> merge_chunk_sums(Index size) const;
  void precondition(In<double> residual);
  bool solve_panel(Index first_column, In<double> tolerances);
  void update_gram_matrix();
  Index get_offset(Index level, Index column) const {
    return (column / panel_width * rows_->shape.secondary_count + level) * panel_width + column % panel_width;
  }

  // These have one panel after another.
  std::span<double> effects_;  ///< Gamma.
  std::span<double> changes_;  ///< Of gamma, in the current solution.
  std::span<double> residuals_;
  std::span<double> initial_residuals_;
  MatrixView<double> chunk_sums_;  ///< A column for each chunk.

  std::span<double> direction_;
  std::span<double> product_;  ///< It also holds the preconditioned residual.
  std::span<double> inverse_diagonal_;
  MatrixView<double> worker_sums_;  ///< For each worker, its part of `gram_matrix` and then of `squared_norms`.
  MatrixView<double> buffers_;      ///< For each worker, a group's means, a block of residuals, and W times that.
  ApproximateCholesky cholesky_;
  bool uses_cholesky_ = false;
  const GroupedRows* rows_ = nullptr;
  Executor* executor_ = nullptr;
};

}  // namespace wilks::internal
