#include "absorbed_least_squares.hpp"

#include <algorithm>

#include "../../linalg/cholesky.hpp"
#include "../../linalg/qr.hpp"
#include "kernel_rows.hpp"

namespace wilks::internal {

AbsorbedLeastSquares::AbsorbedLeastSquares(const AbsorbedShape& shape, Workspace& workspace)
    : projection(shape, workspace),
      is_excluded(workspace.allocate<bool>(shape.column_count)),
      augmented_factor(workspace.allocate_matrix<double>(shape.column_count + 1, shape.column_count + 1)),
      fitted(workspace.allocate<double>(shape.row_count)),
      is_skipped_(workspace.allocate<bool>(shape.column_count + 1)),
      tolerances_(workspace.allocate<double>(shape.width)),
      padded_beta_(workspace.allocate<double>(shape.width)),
      worker_factors_(workspace.allocate_matrix<double>(shape.width * shape.width, shape.response.workers)),
      worker_blocks_(
          workspace.allocate_matrix<double>(FactorProjection::block_row_count * shape.width, shape.response.workers)),
      kernel_scratch_(
          workspace.allocate_matrix<std::byte>(fast_scratch_bytes<double>(shape.width), shape.response.workers)),
      chunk_scores_(workspace.allocate_matrix<double>(shape.width, shape.chunk_count)),
      chunk_sizes_(workspace.allocate<StepSize>(shape.chunk_count)) {}

void AbsorbedLeastSquares::bind(const GroupedRows& rows, Executor* executor) {
  rows_ = &rows;
  executor_ = executor;
  projection.bind(rows, executor);
  std::ranges::fill(is_excluded, false);
  std::ranges::fill(padded_beta_, 0.0);
  std::fill_n(worker_factors_.data, worker_factors_.rows * worker_factors_.columns, 0.0);
}

/// Returns whether the Cholesky factor of the Gram matrix has lost at most three digits in each pivot.
bool AbsorbedLeastSquares::factor_gram_matrix() {
  constexpr double min_pivot_ratio = 1e-3;
  const Index size = augmented_factor.columns;
  set_diagonal_matrix(augmented_factor, 0);
  for (Index j = 0; j < size; ++j) {
    is_skipped_[j] = j + 1 < size && is_excluded[j];
    copy_vector<double>(projection.gram_matrix.column(j).first(j + 1), augmented_factor.column(j).first(j + 1));
  }
  if (!cholesky<double>(augmented_factor, is_skipped_, get_kernel_scratch(0))) return false;
  for (Index j = 0; j < size; ++j) {
    const double pivot = augmented_factor(j, j);
    if (!is_skipped_[j] && !(pivot * pivot > min_pivot_ratio * projection.initial_diagonal[j])) return false;
  }
  return true;
}

/// Householder QR of each chunk, and then of the chunks' factors in order.
void AbsorbedLeastSquares::factor_residuals() {
  const Index size = augmented_factor.columns;
  const auto get_factor = [&](Index worker) { return column_major(&worker_factors_(0, worker), size, size); };
  set_diagonal_matrix(augmented_factor, 0);
  projection.visit_residuals(
      [&](Index /*chunk*/, Index worker, Index first_row, MatrixView<double> residuals) {
        for (Index i = 0; i < residuals.rows; ++i) {
          const double root_weight = sqrt(projection.weights[first_row + i]);
          for (Index j = 0; j < size; ++j) residuals(i, j) *= root_weight;
        }
        const MatrixView<double> block = column_major(&worker_blocks_(0, worker), residuals.rows, size);
        copy_matrix<double>(residuals.block(0, 0, residuals.rows, size), block);
        add_rows(get_factor(worker), block, get_kernel_scratch(worker));
      },
      [&](Index /*chunk*/, Index worker) {
        add_rows(augmented_factor, get_factor(worker), get_kernel_scratch(worker));
        set_diagonal_matrix(get_factor(worker), 0);
      });
  skip_columns<double>(augmented_factor, size - 1, [&](Index j) { return is_excluded[j]; }, get_kernel_scratch(0));
}

double AbsorbedLeastSquares::find_min_pivot_ratio() const {
  double ratio = 1;
  for (Index j = 0; j < is_excluded.size(); ++j) {
    if (is_excluded[j] || projection.squared_norms[j] == 0) continue;
    ratio = smaller(ratio, augmented_factor(j, j) * augmented_factor(j, j) / projection.squared_norms[j]);
  }
  return ratio;
}

/// An error matters in proportion to the smallest pivot, which is known only afterwards. So a projection that proves
/// too inaccurate is continued, down to the level of rounding errors for a column that the others explain.
bool AbsorbedLeastSquares::factor(double column_tolerance, double response_tolerance) {
  constexpr double min_tolerance = 1e-27;
  projection.prepare();
  for (;;) {
    const double tolerance = larger(column_tolerance * pivot_ratio_, min_tolerance);
    std::ranges::fill(tolerances_, 1.0);
    for (Index j = 0; j < is_excluded.size(); ++j) tolerances_[j] = is_excluded[j] ? 1e10 : tolerance;
    tolerances_[is_excluded.size()] = response_tolerance;
    if (!projection.solve(tolerances_)) return false;
    if (!factor_gram_matrix()) factor_residuals();
    pivot_ratio_ = find_min_pivot_ratio();
    const bool is_accurate = tolerance <= larger(16 * column_tolerance * pivot_ratio_, min_tolerance);
    if (is_accurate || rows_->shape.secondary_count == 0) return true;
  }
}

/// reveal_rank allows a remainder of 1e-13 of a norm for rounding. That applies to a column before it is centered, and
/// the iteration adds an error of up to 1e-10 of the centered column.
bool AbsorbedLeastSquares::factor_and_reveal_rank(double tolerance) {
  projection.clear_effects();
  if (!factor(tolerance, tolerance)) return false;
  const double root_count = sqrt(static_cast<double>(std::ranges::count(rows_->is_active, true)));
  const Out<double> norms = tolerances_.first(is_excluded.size());
  for (Index j = 0; j < norms.size(); ++j) {
    norms[j] = (rows_->shape.secondary_count > 0 ? 1000 : 1) * sqrt(projection.squared_norms[j]) +
               abs(rows_->scaling.center[j] * rows_->scaling.scale[j]) * root_count;
  }
  reveal_rank<double>(augmented_factor, norms, is_excluded, get_kernel_scratch(0));
  pivot_ratio_ = find_min_pivot_ratio();
  return true;
}

/// The effect of a primary level is the weighted mean of what the rest of the solution leaves.
AbsorbedLeastSquares::StepSize AbsorbedLeastSquares::solve_primary_effects(Index chunk, Out<double> alpha,
                                                                           Out<double> alpha_score) const {
  const Index secondary_count = rows_->shape.secondary_count;
  std::ranges::fill(chunk_scores_.column(chunk), 0.0);
  std::ranges::fill(projection.get_chunk_sums(chunk).first(secondary_count), 0.0);
  return dispatch<double>([&]<class V>() WILKS_KERNEL {
    const KernelRows in(*rows_, projection.weights);
    const double* const beta = padded_beta_.data();
    const double* const responses = in.values + rows_->shape.column_count;
    const bool* const is_active = rows_->is_active.data();
    double* const column_scores = &chunk_scores_(0, chunk);
    double* const level_scores = projection.get_chunk_sums(chunk).data();
    double* const effects = alpha.data();
    double* const changes = fitted.data();
    StepSize size;
    V first_scores(0);  // These stay in a register.
    for (Index group = rows_->chunk_starts[chunk]; group < rows_->chunk_starts[chunk + 1]; ++group) {
      const Index first_row = in.group_starts[group];
      const Index end_row = in.group_starts[group + 1];
      double weight_sum = 0;
      double group_score = 0;
      double explained_score = 0;
      for (Index row = first_row; row < end_row; ++row) {
        const double score = in.weights[row] * responses[row * in.width];
        const double change = changes[row] = in.predict_row<V>(row, beta, effects);
        weight_sum += in.weights[row];
        group_score += score;
        explained_score += in.weights[row] * change;
        first_scores += V(score) * load<V>(in.values + row * in.width);
        for (Index j = lanes<V>; j < in.width; j += lanes<V>)
          store(column_scores + j, load<V>(column_scores + j) + V(score) * load<V>(in.values + row * in.width + j));
        in.for_each_secondary_level(row, [&](Index level) WILKS_KERNEL { level_scores[level] += score; });
      }
      const double effect = (group_score - explained_score) * invert_weight_sum(weight_sum);
      effects[secondary_count + group] = effect;
      alpha_score[secondary_count + group] = group_score;
      for (Index row = first_row; row < end_row; ++row) {
        const double change = changes[row] = is_active[row] ? changes[row] + effect : 0;
        size.squared_norm += in.weights[row] * change * change;
        size.max_change = larger(size.max_change, abs(change));
      }
    }
    store(column_scores, first_scores);
    return size;
  });
}

AbsorbedLeastSquares::StepSize AbsorbedLeastSquares::solve(Out<double> solution, Out<double> score) {
  const GroupedRows& rows = *rows_;
  const Index column_count = rows.shape.column_count;
  const Index secondary_count = rows.shape.secondary_count;
  const Out<double> beta = solution.first(column_count);
  const Out<double> alpha = solution.subspan(column_count);
  std::ranges::copy(augmented_factor.column(column_count).first(column_count), beta.begin());
  solve_upper<double>(augmented_factor.block(0, 0, column_count, column_count), beta);
  for (Index level = 0; level < secondary_count; ++level) {
    alpha[level] = projection.get_effect(level, column_count);
    for (Index j = 0; j < column_count; ++j) alpha[level] -= projection.get_effect(level, j) * beta[j];
  }

  copy_vector<double>(beta, padded_beta_);
  parallel_for(executor_, chunk_sizes_.size(), [&](Index chunk, Index /*worker*/) {
    chunk_sizes_[chunk] = solve_primary_effects(chunk, alpha, score.subspan(column_count));
  });

  StepSize total;
  std::ranges::fill(score.first(column_count + secondary_count), 0.0);
  for (Index chunk = 0; chunk < chunk_sizes_.size(); ++chunk) {
    add_multiple<double>(1, chunk_scores_.column(chunk).first(column_count), score);
    add_multiple<double>(1, projection.get_chunk_sums(chunk).first(secondary_count), score.subspan(column_count));
    total.squared_norm += chunk_sizes_[chunk].squared_norm;
    total.max_change = larger(total.max_change, chunk_sizes_[chunk].max_change);
  }
  return total;
}

}  // namespace wilks::internal
