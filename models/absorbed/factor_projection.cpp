#include "factor_projection.hpp"

#include <algorithm>
#include <array>

#include "kernel_rows.hpp"

namespace wilks::internal {
namespace {

using PanelNumbers = std::array<double, panel_width>;

PanelNumbers multiply_panel_columns(In<double> a, In<double> b) {
  PanelNumbers sums{};
  for (Index i = 0; i < a.size(); i += panel_width) {
    for (Index k = 0; k < panel_width; ++k) sums[k] += a[i + k] * b[i + k];
  }
  return sums;
}

}  // namespace

FactorProjection::FactorProjection(const AbsorbedShape& shape, Workspace& workspace)
    : weights(workspace.allocate<double>(shape.row_count)),
      squared_norms(workspace.allocate<double>(shape.width)),
      gram_matrix(workspace.allocate_matrix<double>(shape.width, shape.width)),
      initial_diagonal(workspace.allocate<double>(shape.width)),
      effects_(workspace.allocate<double>(multiply_sizes(shape.secondary_count, shape.width))),
      changes_(workspace.allocate<double>(multiply_sizes(shape.secondary_count, shape.width))),
      residuals_(workspace.allocate<double>(multiply_sizes(shape.secondary_count, shape.width))),
      initial_residuals_(workspace.allocate<double>(multiply_sizes(shape.secondary_count, shape.width))),
      chunk_sums_(
          workspace.allocate_matrix<double>(multiply_sizes(shape.secondary_count, shape.width), shape.chunk_count)),
      direction_(workspace.allocate<double>(multiply_sizes(shape.secondary_count, panel_width))),
      product_(workspace.allocate<double>(multiply_sizes(shape.secondary_count, panel_width))),
      inverse_diagonal_(workspace.allocate<double>(shape.secondary_count)),
      worker_sums_(workspace.allocate_matrix<double>((shape.width + 1) * shape.width, shape.response.workers)),
      buffers_(workspace.allocate_matrix<double>((2 * block_row_count + 1) * shape.width, shape.response.workers)),
      cholesky_(shape, workspace) {}

void FactorProjection::bind(const GroupedRows& rows, Executor* executor) {
  rows_ = &rows;
  executor_ = executor;
  std::fill_n(worker_sums_.data, worker_sums_.rows * worker_sums_.columns, 0.0);
}

void FactorProjection::prepare() {
  const GroupedRows& rows = *rows_;
  for (Index level = 0; level < rows.shape.secondary_count; ++level) get_effect(level, rows.shape.column_count) = 0;
  if (uses_cholesky_) return cholesky_.factor(rows, weights);
  parallel_for(executor_, chunk_sums_.columns, [&](Index chunk, Index /*worker*/) {
    const KernelRows in(rows, weights);
    const Out<double> sums = chunk_sums_.column(chunk).first(inverse_diagonal_.size());
    std::ranges::fill(sums, 0.0);
    for (Index row = rows.get_first_row(chunk), end = rows.get_first_row(chunk + 1); row < end; ++row)
      in.for_each_secondary_level(row, [&](Index level) { sums[level] += in.weights[row]; });
  });
  copy_vector<double>(merge_chunk_sums(inverse_diagonal_.size()), inverse_diagonal_);
  for (double& entry : inverse_diagonal_) entry = invert_weight_sum(entry);
}

Out<double> FactorProjection::merge_chunk_sums(Index size) const {
  const Out<double> total = chunk_sums_.column(0).first(size);
  for (Index chunk = 1; chunk < chunk_sums_.columns; ++chunk)
    add_multiple<double>(1, chunk_sums_.column(chunk).first(size), total);
  return total;
}

void FactorProjection::add_residual_sums(Index chunk, Index worker, Index first_row,
                                         MatrixView<double> residuals) const {
  dispatch<double>([&]<class V>() WILKS_KERNEL {
    const KernelRows in(*rows_, weights);
    const Index count = residuals.rows;
    const double* const block = residuals.data;
    double* const weighted = residuals.data + block_row_count * in.width;
    double* const gram = &worker_sums_(0, worker);
    for (Index j = 0; j < in.width; j += lanes<V>) {
      double* const level_sums = chunk_sums_.column(chunk).data() + (in.factor_count > 1 ? get_offset(0, j) : 0);
      V squared_norm(0);
      for (Index i = 0, row = first_row; i < count; ++i, ++row) {
        const V x = load<V>(in.values + row * in.width + j);
        const V term = V(in.weights[row]) * load<V>(block + i * in.width + j);
        squared_norm += V(in.weights[row]) * x * x;
        store(weighted + i * in.width + j, term);
        in.add_to_levels(term, row, level_sums);
      }
      store(gram + in.width * in.width + j, load<V>(gram + in.width * in.width + j) + squared_norm);
    }
    for (Index first_column = 0; first_column < in.width; first_column += panel_width) {
      for (Index j = 0; j < first_column + panel_width; j += lanes<V>) {
        double* const tile = gram + first_column * in.width + j;
        V sums[panel_width];
        WILKS_UNROLL for (Index k = 0; k < panel_width; ++k) sums[k] = load<V>(tile + k * in.width);
        for (Index i = 0; i < count * in.width; i += in.width) {
          const V left = load<V>(block + i + j);
          WILKS_UNROLL for (Index k = 0; k < panel_width; ++k) sums[k] += left * V(weighted[i + first_column + k]);
        }
        WILKS_UNROLL for (Index k = 0; k < panel_width; ++k) store(tile + k * in.width, sums[k]);
      }
    }
  });
}

/// For the residuals E at the current effects, sets `residuals_` to B'WE and `gram_matrix` to E'WE.
void FactorProjection::sum_residuals() {
  const Index width = squared_norms.size();
  const Out<double> gram_entries(gram_matrix.data, width * width);
  std::ranges::fill(gram_entries, 0.0);
  std::ranges::fill(squared_norms, 0.0);
  visit_residuals(
      [&](Index chunk, Index worker, Index first_row, MatrixView<double> residuals) {
        if (first_row == rows_->get_first_row(chunk)) std::ranges::fill(chunk_sums_.column(chunk), 0.0);
        add_residual_sums(chunk, worker, first_row, residuals);
      },
      [&](Index chunk, Index worker) {
        if (rows_->get_first_row(chunk) == rows_->get_first_row(chunk + 1))
          std::ranges::fill(chunk_sums_.column(chunk), 0.0);
        const Out<double> sums = worker_sums_.column(worker);
        add_multiple<double>(1, sums.first(gram_entries.size()), gram_entries);
        add_multiple<double>(1, sums.last(width), squared_norms);
        std::ranges::fill(sums, 0.0);
      });
  copy_vector<double>(merge_chunk_sums(residuals_.size()), residuals_);
}

/// Sets `product_` to -B'WMB `direction_`.
void FactorProjection::multiply() {
  parallel_for(executor_, chunk_sums_.columns, [&](Index chunk, Index /*worker*/) {
    std::ranges::fill(chunk_sums_.column(chunk).first(product_.size()), 0.0);
    dispatch<double>([&]<class V>() WILKS_KERNEL {
      const KernelRows in(*rows_, weights);
      const Index end_group = rows_->chunk_starts[chunk + 1];
      for (Index lane = 0; lane < panel_width; lane += lanes<V>) {
        const double* const gamma = direction_.data() + lane;
        double* const sums = &chunk_sums_(lane, chunk);
        for (Index group = rows_->chunk_starts[chunk]; group < end_group; ++group) {
          const Index first_row = in.group_starts[group];
          const Index end_row = in.group_starts[group + 1];
          V negated_mean(0);
          double weight_sum = 0;
          for (Index row = first_row; row < end_row; ++row) {
            negated_mean -= V(in.weights[row]) * in.subtract_effects(V(0), row, gamma);
            weight_sum += in.weights[row];
          }
          negated_mean *= V(invert_weight_sum(weight_sum));
          for (Index row = first_row; row < end_row; ++row)
            in.add_to_levels(V(in.weights[row]) * in.subtract_effects(negated_mean, row, gamma), row, sums);
        }
      }
    });
  });
  copy_vector<double>(merge_chunk_sums(product_.size()), product_);
}

/// Sets `product_` to P^-1 residual.
void FactorProjection::precondition(In<double> residual) {
  for (Index i = 0; i < residual.size(); ++i)
    product_[i] = uses_cholesky_ ? residual[i] : residual[i] * inverse_diagonal_[i / panel_width];
  if (uses_cholesky_) cholesky_.solve(product_);
}

/// The diagonal preconditioner is free, and well-connected factors need about ten iterations with it. If it is slow,
/// this and all later solutions use the approximate Cholesky factor, under which r'P^-1 r is close to the squared
/// error in the norm of W however poor the connections are.
bool FactorProjection::solve_panel(Index first_column, In<double> tolerances) {
  constexpr Index max_diagonal_iteration_count = 30;
  constexpr Index max_iteration_count = 5000;
  constexpr double rounding_floor = 1e-22;  // Below this, an increase of the residual is attributed to rounding.
  const Out<double> changes = changes_.subspan(get_offset(0, first_column), product_.size());
  const Out<double> residual = residuals_.subspan(get_offset(0, first_column), product_.size());

  std::array<bool, panel_width> is_solved{};
  PanelNumbers previous_errors{};  // 0 restarts the recurrence.
  PanelNumbers min_errors;
  min_errors.fill(infinity<double>);
  std::ranges::fill(direction_, 0.0);
  for (Index iteration = 0; iteration < max_iteration_count; ++iteration) {
    if (iteration == max_diagonal_iteration_count && !uses_cholesky_) {
      uses_cholesky_ = true;
      cholesky_.factor(*rows_, weights);
      return solve_panel(first_column, tolerances);
    }
    precondition(residual);
    const PanelNumbers errors = multiply_panel_columns(residual, product_);
    PanelNumbers multiples{};
    for (Index k = 0; k < panel_width; ++k) {
      const double squared_norm = squared_norms[first_column + k];
      if (!is_finite(errors[k] + squared_norm)) return false;
      const bool has_stagnated = min_errors[k] <= rounding_floor * squared_norm && errors[k] > 100 * min_errors[k];
      is_solved[k] = is_solved[k] || errors[k] <= tolerances[k] * squared_norm || has_stagnated;
      min_errors[k] = smaller(min_errors[k], errors[k]);
      if (!is_solved[k] && previous_errors[k] > 0) multiples[k] = errors[k] / previous_errors[k];
    }
    if (std::ranges::count(is_solved, false) == 0) return true;
    previous_errors = errors;
    for (Index i = 0; i < direction_.size(); i += panel_width) {
      for (Index k = 0; k < panel_width; ++k) direction_[i + k] = product_[i + k] + multiples[k] * direction_[i + k];
    }

    multiply();
    const PanelNumbers curvatures = multiply_panel_columns(direction_, product_);
    for (Index k = 0; k < panel_width; ++k) {
      is_solved[k] = is_solved[k] || curvatures[k] >= 0;
      multiples[k] = is_solved[k] ? 0 : -errors[k] / curvatures[k];
    }
    for (Index i = 0; i < direction_.size(); i += panel_width) {
      for (Index k = 0; k < panel_width; ++k) {
        changes[i + k] += multiples[k] * direction_[i + k];
        residual[i + k] += multiples[k] * product_[i + k];
      }
    }
  }
  return false;
}

/// A change C of the effects takes the right-hand sides from R0 = B'WE to R = R0 - B'WMB C. So it subtracts
/// R0'C + C'R from E'WE.
void FactorProjection::update_gram_matrix() {
  const Index size = product_.size();
  for (Index j = 0; j < gram_matrix.columns; ++j) {
    initial_diagonal[j] = gram_matrix(j, j);
    for (Index first = 0; size > 0 && j <= rows_->shape.column_count && first <= j; first += panel_width) {
      const Index left = get_offset(0, first);
      const Index right = get_offset(0, j);
      PanelNumbers sums{};
      for (Index i = 0; i < size; i += panel_width) {
        for (Index k = 0; k < panel_width; ++k) {
          sums[k] +=
              initial_residuals_[left + i + k] * changes_[right + i] + changes_[left + i + k] * residuals_[right + i];
        }
      }
      for (Index k = 0; k < panel_width; ++k) gram_matrix(first + k, j) -= sums[k];
    }
  }
}

bool FactorProjection::solve(In<double> tolerances) {
  sum_residuals();
  copy_vector<double>(residuals_, initial_residuals_);
  std::ranges::fill(changes_, 0.0);
  for (Index column = 0; column < tolerances.size(); column += panel_width) {
    if (!solve_panel(column, tolerances.subspan(column, panel_width))) return false;
  }
  add_multiple<double>(1, changes_, effects_);
  update_gram_matrix();
  return true;
}

void FactorProjection::visit_residuals(ResidualTask work, Task merge) const {
  const auto visit_chunk = [&](Index chunk, Index worker) {
    dispatch<double>([&]<class V>() WILKS_KERNEL {
      const KernelRows in(*rows_, weights);
      double* const means = &buffers_(0, worker);
      double* const block = means + in.width;
      const auto get_effects = [&](Index j) WILKS_KERNEL {
        return effects_.data() + (in.factor_count > 1 ? get_offset(0, j) : 0);
      };
      const Index end_group = rows_->chunk_starts[chunk + 1];
      const Index chunk_end = in.group_starts[end_group];
      Index block_start = rows_->get_first_row(chunk);
      for (Index group = rows_->chunk_starts[chunk]; group < end_group; ++group) {
        const Index group_start = in.group_starts[group];
        const Index group_end = in.group_starts[group + 1];
        for (Index j = 0; j < in.width; j += lanes<V>) {
          const double* const effects = get_effects(j);
          V sum(0);
          double weight_sum = 0;
          for (Index row = group_start; row < group_end; ++row) {
            in.prefetch_values(row, j);
            sum += V(in.weights[row]) * in.subtract_effects(load<V>(in.values + row * in.width + j), row, effects);
            weight_sum += in.weights[row];
          }
          store(means + j, sum * V(invert_weight_sum(weight_sum)));
        }
        for (Index first_row = group_start, end_row = 0; first_row < group_end; first_row = end_row) {
          const Index block_end = std::min(block_start + block_row_count, chunk_end);
          end_row = std::min(group_end, block_end);
          for (Index j = 0; j < in.width; j += lanes<V>) {
            const double* const effects = get_effects(j);
            const V mean = load<V>(means + j);
            for (Index row = first_row; row < end_row; ++row) {
              const V difference = in.subtract_effects(load<V>(in.values + row * in.width + j), row, effects);
              store(block + (row - block_start) * in.width + j, difference - mean);
            }
          }
          if (end_row < block_end) break;
          work(chunk, worker, block_start, row_major(block, block_end - block_start, in.width));
          block_start = block_end;
        }
      }
    });
  };
  parallel_for(executor_, chunk_sums_.columns, visit_chunk, merge);
}

}  // namespace wilks::internal
