#include "refinement.hpp"

#include <algorithm>

#include "../../linalg/simd/dispatch.hpp"
#include "../../linalg/simd/extended.hpp"
#include "../design/row_entries.hpp"

namespace wilks::internal {
namespace {

/// Sums over the rows in extended precision: X'Wr for each column, and r'Wr.
template <Scalar T>
struct ExtendedSums {
  std::span<T> high;
  std::span<T> low;
  T squares = 0;

  void add_block(Block<T>& block, In<T> beta) {
    const MatrixView<T> x = block.expanded_rows.block(0, 0, block.get_padded_size(), beta.size());
    block.z.expand(0, x);
    dispatch<T>([&]<class V>() WILKS_KERNEL {
      squares += weigh_residuals<V>(block, x, beta);
      for (Index j = 0; j < x.columns; ++j) add_column<V>(block, x, j);
    });
  }

  /// The same from each row's nonzero entries.
  void add_sparse_rows(const Block<T>& block, const Scaling<T>& scaling, In<T> beta) {
    for (Index i = 0; i < block.row_count; ++i) {
      if (block.weight[i] == 0) continue;
      const auto for_each = [&](const auto& visit) {
        for_each_entry(block.batch->x, scaling, block.first_row + i, visit);
      };
      Extended<T> residual{block.y[i], 0};
      residual.add(-block.eta[i]);
      for_each([&](Index j, T x) { residual.add_product(x, -beta[j]); });
      Extended<T> weighted{0, block.weight[i] * residual.low};
      weighted.add_product(block.weight[i], residual.high);
      squares += weighted.rounded() * residual.rounded();
      for_each([&](Index j, T x) {
        Extended<T> total{high[j], low[j] + x * weighted.low};
        total.add_product(x, weighted.high);
        high[j] = total.high;
        low[j] = total.low;
      });
    }
  }

 private:
  /// Leaves Wr in the block's two scratch arrays. At beta = 0, eta is the offset.
  template <class V>
  WILKS_INLINE static T weigh_residuals(Block<T>& block, InMatrix<T> x, In<T> beta) {
    V sum(0);
    for (Index i = 0; i < x.rows; i += lanes<V>) {
      const V w = load<V>(block.weight + i);
      Extended<V> residual{select(w > V(0), load<V>(block.y + i), V(0)), V(0)};
      residual.add(select(w > V(0), -load<V>(block.eta + i), V(0)));
      for (Index j = 0; j < x.columns; ++j) residual.add_product(load<V>(&x(i, j)), V(-beta[j]));
      Extended<V> weighted{V(0), w * residual.low};
      weighted.add_product(w, residual.high);
      store(block.scratch[0] + i, weighted.high);
      store(block.scratch[1] + i, weighted.low);
      sum += weighted.rounded() * residual.rounded();
    }
    return sum_of_lanes(sum);
  }

  template <class V>
  WILKS_INLINE void add_column(const Block<T>& block, InMatrix<T> x, Index j) {
    Extended<V> sum{V(0), V(0)};
    for (Index i = 0; i < x.rows; i += lanes<V>) {
      sum.add_product(load<V>(&x(i, j)), load<V>(block.scratch[0] + i));
      sum.low += load<V>(&x(i, j)) * load<V>(block.scratch[1] + i);
    }
    T parts[lanes<V>];
    store(parts, sum.high);
    Extended<T> total{high[j], low[j] + sum_of_lanes(sum.low)};
    for (const T part : parts) total.add(part);
    high[j] = total.high;
    low[j] = total.low;
  }
};

/// A small fit is always refined, which costs microseconds. A large one is refined when rounding is a visible part of
/// its residuals, as in a fit that is nearly perfect or a response with a large mean.
template <Scalar T>
bool is_worth_refining(const GlmFit<T>& fit, const WarmStartFitter<T>& fitter) {
  constexpr Index small_work = 1 << 12;
  constexpr T visible = epsilon_to<T>(1, 2);
  if (fit.status != Status::converged || !fit.options.ridge.empty() || fit.data.peers != nullptr) return false;
  return fitter.objective.evaluator.get_row_count() * fit.rank < small_work ||
         fitter.iterate.evaluation.decrement_error > visible * visible * fitter.objective.estimate_dispersion();
}

}  // namespace

template <Scalar T>
void refine_least_squares(GlmFit<T>& fit, WarmStartFitter<T>& fitter) {
  if (!is_worth_refining(fit, fitter)) return;
  const Scaling<T>& scaling = fit.estimate.scaling;
  const std::span<T> beta = fit.coefficients;
  const std::span<T> step = fitter.iterate.step;
  BlockReader<T>& rows = fitter.get_rows();

  // Scaling rounds nothing, but centering does, so the rows are read without it.
  const std::span<T> zeros = fitter.objective.scratch_vector;
  std::ranges::fill(zeros, T(0));
  Estimate<T> uncentered = fit.estimate;
  uncentered.scaling.center = zeros;
  rows.bind(fit.data, uncentered);

  constexpr int max_round_count = 4;
  T last_decrement = infinity<T>;
  for (int round = 0; round < max_round_count; ++round) {
    ExtendedSums<T> sums{fitter.iterate.displacement, fitter.iterate.previous_x};
    std::ranges::fill(sums.high, T(0));
    std::ranges::fill(sums.low, T(0));
    std::ranges::transform(beta, scaling.scale, step.begin(), [](T value, T scale) { return value / scale; });
    rows.visit_while(zeros, [&](Block<T>& block) {
      if (fit.estimate.arrow) {
        sums.add_sparse_rows(block, uncentered.scaling, step);
      } else {
        sums.add_block(block, step);
      }
      return true;
    });

    for (Index j = 0; j < step.size(); ++j) step[j] = (sums.high[j] + sums.low[j]) / scaling.scale[j];
    scaling.standardize_row(step);
    fit.estimate.get_factor_view().solve_transposed(step);
    const T decrement = dot<T>(step, step);
    if (!(decrement < last_decrement / 4)) break;
    last_decrement = decrement;
    fit.deviance = fit.pearson = larger(sums.squares - decrement, T(0));
    fit.estimate.get_factor_view().solve(step);
    scaling.restore(step);
    add_multiple<T>(1, step, beta);
    if (!fitter.objective.equations.needs_qr()) break;
  }
  rows.bind(fit.data, fit.estimate);
}

template void refine_least_squares(GlmFit<float>&, WarmStartFitter<float>&);
template void refine_least_squares(GlmFit<double>&, WarmStartFitter<double>&);

}  // namespace wilks::internal
