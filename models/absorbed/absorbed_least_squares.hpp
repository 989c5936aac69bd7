#pragma once

#include "factor_projection.hpp"

namespace wilks::internal {

/// The weighted regression of the working response z on X and D together.
///
/// By the Frisch-Waugh-Lovell theorem, beta is that of the regression of z on X after both are projected off D, and the
/// triangular factor of the projected X gives its covariance.
class AbsorbedLeastSquares {
 public:
  AbsorbedLeastSquares(const AbsorbedShape& shape, Workspace& workspace);

  void bind(const GroupedRows& rows, Executor* executor);

  /// The squared relative error of the projections in a final result.
  static constexpr double full_accuracy = 1e-20;

  /// Projects the columns and z to these squared relative errors, and factors them. Returns false if that fails.
  bool factor(double column_tolerance, double response_tolerance);

  /// Factors, and excludes each column that D and the columns before it explain. The weights must be 0 or 1. The
  /// tolerance may be loose, since a small pivot tightens it.
  bool factor_and_reveal_rank(double tolerance);

  struct StepSize {
    double squared_norm = 0;  ///< Of the fitted values, in the norm of W.
    double max_change = 0;    ///< The largest fitted value in magnitude.
  };

  /// After a factorization, sets `solution` to beta and then alpha, `score` to [X D]'Wz, and `fitted`.
  StepSize solve(Out<double> solution, Out<double> score);

  FactorProjection projection;
  std::span<bool> is_excluded;          ///< An excluded column has a row of zeros in the factor, and a solution of 0.
  MatrixView<double> augmented_factor;  ///< Of the projected [X z].
  std::span<double> fitted;             ///< For each row. It is 0 in an inactive row.

 private:
  bool factor_gram_matrix();
  void factor_residuals();
  StepSize solve_primary_effects(Index chunk, Out<double> alpha, Out<double> alpha_score) const;
  double find_min_pivot_ratio() const;
  Workspace get_kernel_scratch(Index worker) const { return Workspace{kernel_scratch_.column(worker)}; }

  std::span<bool> is_skipped_;  ///< `is_excluded`, and false for z.
  std::span<double> tolerances_;
  std::span<double> padded_beta_;
  MatrixView<double> worker_factors_;
  MatrixView<double> worker_blocks_;
  MatrixView<std::byte> kernel_scratch_;
  MatrixView<double> chunk_scores_;
  std::span<StepSize> chunk_sizes_;
  double pivot_ratio_ = 1;  ///< The least squared ratio of a pivot to its column's norm.
  const GroupedRows* rows_ = nullptr;
  Executor* executor_ = nullptr;
};

}  // namespace wilks::internal
