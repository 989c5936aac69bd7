#include "score_covariance.hpp"

#include <algorithm>

#include "../../linalg/qr.hpp"
#include "../../linalg/simd/dispatch.hpp"
#include "../design/row_entries.hpp"
#include "../penalties/ridge.hpp"
#include "../regression/unit_covariance.hpp"

namespace wilks::internal {
namespace {

/// The sum of u u' is Z'WZ with each row's squared score for W, so the solver's own pass factors it.
template <Scalar T>
Result<void> factor_row_scores(const GlmFit<T>& fit, SandwichKind kind, SandwichArrays<T>& arrays) {
  GlmLikelihood<T>& likelihood = arrays.likelihood;
  const auto compute_weights = [&](Block<T>& block) {
    likelihood.evaluate_rows(block);
    T* const leverages = block.scratch[0];
    if (kind >= SandwichKind::hc2) arrays.leverages.find(block, leverages);
    PassStatistics<T> totals;
    for (Index i = 0; i < block.get_padded_size(); ++i) {
      const T score = block.fit.score[i] * block.weight[i];
      block.score[i] = block.working_weight[i] = 0;
      if (block.weight[i] == 0) continue;
      const T inflation = compute_inflation(fit.data, kind, block.first_row + i, leverages[i]);
      // The floor keeps a level that is fitted exactly from making the matrix singular.
      block.working_weight[i] = larger(score * score * inflation, smallest_normal<T> / epsilon<T>);
      totals.deviance += is_finite(inflation) ? 0 : inflation;
    }
    return totals;
  };

  for (Index j = 0; j < fit.coefficients.size(); ++j)
    arrays.score_covariance.is_excluded[j] = UnitCovariance<T>(fit.estimate).is_excluded(j);
  if (arrays.evaluator.accumulate({fit.estimate.beta, compute_weights}, arrays.score_covariance).deviance != 0)
    return leverage_is_one;
  return {};
}

/// Counts the clusters that have rows of positive weight.
template <Scalar T>
Result<T> count_clusters(const Data<T>& data, std::span<const Code> clusters, std::span<bool> has_rows) {
  std::ranges::fill(has_rows, false);
  for (Index row = 0; row < clusters.size(); ++row) {
    if (data.weight(row) == 0) continue;
    if (clusters[row] >= has_rows.size())
      return Error{Error::Code::bad_value, "a code in options.clusters is not below options.cluster_count", row};
    has_rows[clusters[row]] = true;
  }
  const auto count = static_cast<T>(std::ranges::count(has_rows, true));
  if (count < 2) return make_error(Error::Code::bad_value, "clustered errors need at least two clusters");
  return count;
}

/// Sets column k of `sums` to the score of cluster `first` + k.
template <Scalar T>
void sum_cluster_scores(const GlmFit<T>& fit, SandwichArrays<T>& arrays, std::span<const Code> clusters, Index first,
                        MatrixView<T> sums) {
  std::fill_n(sums.data, sums.rows * sums.columns, T(0));
  arrays.evaluator.sums.rows.visit_while(fit.estimate.beta, [&](Block<T>& block) {
    const auto get_cluster_index = [&](Index i) {
      return block.weight[i] == 0 ? no_index : clusters[block.first_row + i] - first;
    };
    bool has_any = false;
    for (Index i = 0; i < block.row_count; ++i) {
      if (get_cluster_index(i) >= sums.columns) continue;
      has_any = true;
      for (Index j = 0; j < std::min<Index>(sums.rows, 32); j += 8) WILKS_PREFETCH(&sums(j, get_cluster_index(i)));
    }
    if (has_any) arrays.likelihood.compute_working_weights(block, HessianKind::none);
    for (Index i = 0; i < block.row_count; ++i) {
      if (get_cluster_index(i) >= sums.columns) continue;
      for_each_entry(
          fit.data.x, fit.estimate.scaling, block.first_row + i,
          [sum = &sums(0, get_cluster_index(i)), score = block.score[i]](Index j, T z) { sum[j] += score * z; });
    }
    return true;
  });
}

/// Adds u u' to R'R for each column u, a block of them at a time.
template <Scalar T>
void add_scores(MatrixView<T> r, InMatrix<T> scores, BlockReader<T>& rows) {
  const MatrixView<T> buffer = rows.get_idle_block().expanded_rows;
  for (Index first = 0; first < scores.columns; first += buffer.rows) {
    const MatrixView<T> chunk = buffer.block(0, 0, std::min(buffer.rows, scores.columns - first), scores.rows);
    copy_matrix<T>(scores.block(0, first, chunk.columns, chunk.rows).transposed(), chunk);
    add_rows<T>(r, chunk, rows.get_kernel_scratch());
  }
}

template <Scalar T>
void factor_cluster_scores(const GlmFit<T>& fit, const SandwichOptions& options, SandwichArrays<T>& arrays) {
  BlockReader<T>& rows = arrays.evaluator.sums.rows;
  const MatrixView<T> triangle = arrays.score_covariance.get_factor();
  set_diagonal_matrix(triangle, 0);
  MatrixView<T> sums = arrays.cluster_scores;
  for (Index first = 0; first < options.cluster_count; first += sums.columns) {
    sums.columns = std::min(sums.columns, options.cluster_count - first);
    sum_cluster_scores(fit, arrays, options.clusters, first, sums);
    add_scores<T>(triangle, sums, rows);
  }
  const auto is_skipped = [&fit](Index j) { return UnitCovariance<T>(fit.estimate).is_excluded(j); };
  skip_columns<T>(triangle, triangle.columns, is_skipped, rows.get_kernel_scratch());
}

/// Adds `multiple` times the standardized ridge to R'R.
template <Scalar T>
void add_ridge_rows(MatrixView<T> r, const RidgePenalty<T>& ridge, T multiple, BlockReader<T>& rows) {
  const MatrixView<T> buffer = rows.get_idle_block().expanded_rows;
  for (Index first = 0; first < r.columns; first += buffer.rows) {
    const MatrixView<T> chunk = buffer.block(0, 0, std::min(buffer.rows, r.columns - first), r.columns);
    set_diagonal_matrix(chunk, 0);
    for (Index i = 0; i < chunk.rows; ++i) chunk(i, first + i) = sqrt(multiple * ridge.get_standardized(first + i));
    add_rows<T>(r, chunk, rows.get_kernel_scratch());
  }
}

}  // namespace

template <Scalar T>
Result<T> compute_small_sample_multiplier(const GlmFit<T>& fit, const SandwichOptions& options,
                                          std::span<bool> has_rows) {
  const bool is_hc1 = options.kind == SandwichKind::hc1;
  if (options.clusters.empty()) return is_hc1 ? fit.observations / fit.df_residual : 1;
  const Result<T> count = count_clusters(fit.data, options.clusters, has_rows);
  if (!count) return count;
  return *count / (*count - 1) * (is_hc1 ? (fit.observations - 1) / fit.df_residual : 1);
}

template <Scalar T>
Result<T> factor_score_covariance(const GlmFit<T>& fit, const SandwichOptions& options, SandwichArrays<T>& arrays) {
  BlockReader<T>& rows = arrays.evaluator.sums.rows;
  rows.set_executor(fit.options.executor);
  rows.bind(fit.data, fit.estimate);
  arrays.evaluator.reset(fit.data.x.rows);
  if (const auto bound = arrays.likelihood.bind(rows, fit.options.family, fit.options.link); !bound)
    return bound.error();
  arrays.likelihood.set_eta_tolerance(fit.estimate.beta);
  arrays.leverages.bind(fit, rows);
  const Result<T> multiple = compute_small_sample_multiplier(fit, options, arrays.has_rows);
  if (!multiple) return multiple;
  if (!options.clusters.empty()) {
    factor_cluster_scores(fit, options, arrays);
  } else if (const auto factored = factor_row_scores(fit, options.kind, arrays); !factored) {
    return factored.error();
  }
  if (options.adds_penalty_bias && !fit.options.ridge.empty()) {
    add_ridge_rows<T>(arrays.score_covariance.get_factor(), {fit.options.ridge, fit.estimate.scaling.scale},
                      fit.dispersion / *multiple, rows);
  }
  return multiple;
}

template Result<float> compute_small_sample_multiplier(const GlmFit<float>&, const SandwichOptions&, std::span<bool>);
template Result<double> compute_small_sample_multiplier(const GlmFit<double>&, const SandwichOptions&, std::span<bool>);
template Result<float> factor_score_covariance(const GlmFit<float>&, const SandwichOptions&, SandwichArrays<float>&);
template Result<double> factor_score_covariance(const GlmFit<double>&, const SandwichOptions&, SandwichArrays<double>&);

}  // namespace wilks::internal
