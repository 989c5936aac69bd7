#include "uneven_weights.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../../linalg/simd/extended.hpp"
#include "../../linalg/triangular.hpp"
#include "../design/row_entries.hpp"
#include "weighted_rows.hpp"

namespace wilks::internal {
namespace {

constexpr Error weights_too_uneven{
    Error::Code::not_determined,
    "the weights are too uneven: rounding errors in the heaviest rows hide the light rows that determine some "
    "coefficients. Reduce the ratio of the largest weight to the smallest, or fit the light rows separately"};

template <Scalar T>
struct ValueRange {
  T min = infinity<T>;
  T max = 0;

  void include(T value) { *this += {value, value}; }
  void operator+=(const ValueRange& other) { *this = {smaller(min, other.min), larger(max, other.max)}; }
  bool has_ratio_above(T limit) const { return max > limit * min; }
};

template <Scalar T>
ValueRange<T> compute_pivot_range(const Estimate<T>& estimate) {
  ValueRange<T> pivots;
  for (Index j = 0; j < estimate.beta.size(); ++j) {
    if (const T pivot = estimate.get_factor_view().get_pivot(j); pivot != 0) pivots.include(abs(pivot));
  }
  return pivots;
}

/// The least sine of the angle between a column of sqrt(W) X and the span of the columns before it.
template <Scalar T>
T compute_min_pivot_ratio(const Estimate<T>& estimate) {
  const FactorView<T> factor = estimate.get_factor_view();
  T ratio = 1;
  for (Index j = 0; j < estimate.beta.size(); ++j) {
    if (const T pivot = factor.get_pivot(j); pivot != 0)
      ratio = smaller(ratio, abs(pivot) / factor.compute_column_norm(j));
  }
  return ratio;
}

template <Scalar T>
class ScoreRefinement {
 public:
  ScoreRefinement(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate, Workspace& scratch)
      : data_(data),
        options_(options),
        estimate_(estimate),
        score_(scratch.allocate<Extended<T>>(estimate.beta.size())),
        step_(scratch.allocate<T>(estimate.beta.size())) {}

  /// Sets the Fisher scoring step.
  void compute_step() {
    std::ranges::fill(score_, Extended<T>{0, 0});
    for_each_weighted_row(data_, [&](const Data<T>& batch, Index row) {
      const RowFit<T> fit = evaluate_row(batch, row);
      const T weighted_score = is_dominant(batch.weight(row), fit) ? 0 : batch.weight(row) * fit.score;
      for_each_entry(batch.x, estimate_.scaling, row, [&](Index j, T z) { score_[j].add_product(z, weighted_score); });
    });
    all_reduce(data_.peers, score_, [](Extended<T>& sum, const Extended<T>& addend) {
      sum.add(addend.high);
      sum.add(addend.low);
    });
    for (Index j = 0; j < step_.size(); ++j) {
      const T scale = estimate_.scaling.scale[j];
      const T ridge = options_.ridge.empty() ? 0 : options_.ridge[j] * scale * scale;
      step_[j] = score_[j].rounded() - ridge * estimate_.beta[j];
    }
    estimate_.get_factor_view().solve_cross_product(step_);
  }

  /// Whether the step changes no row's eta by more than `tolerance` times the largest sum of the terms of an eta.
  bool is_step_negligible(T tolerance) const {
    ValueRange<T> changes;
    ValueRange<T> magnitudes;
    for_each_weighted_row(data_, [&](const Data<T>& batch, Index row) {
      T change = 0;
      T magnitude = batch.offset.empty() ? 0 : abs(batch.offset[row]);
      for_each_entry(batch.x, estimate_.scaling, row, [&](Index j, T z) {
        change += z * step_[j];
        magnitude += abs(z * estimate_.beta[j]);
      });
      changes.include(is_nan(change) ? infinity<T> : abs(change));
      magnitudes.include(magnitude);
    });
    for (ValueRange<T>* range : {&changes, &magnitudes}) all_reduce_sum(data_.peers, std::span(range, 1));
    return changes.max <= tolerance * magnitudes.max;
  }

  /// Dominant rows are those whose rounding errors could reach the smallest pivot. If they are no more than the pivots
  /// of their size, they act as equality constraints, which the factor enforces. Their residuals are then only rounding
  /// errors, so `sums` and later steps leave them out. Returns whether that is the case.
  bool exclude_interpolated_rows(ResidualSums<T>& sums) {
    const FactorView<T> factor = estimate_.get_factor_view();
    dominant_pivot_ = compute_pivot_range(estimate_).min / epsilon_to<T>(1, 2);
    Index pivot_count = 0;
    for (Index j = 0; j < step_.size(); ++j) pivot_count += abs(factor.get_pivot(j)) > dominant_pivot_ ? 1 : 0;
    Index row_count = 0;
    sums = {};
    for_each_weighted_row(data_, [&](const Data<T>& batch, Index row) {
      const RowFit<T> fit = evaluate_row(batch, row);
      if (is_dominant(batch.weight(row), fit)) {
        ++row_count;
      } else {
        sums.deviance += batch.weight(row) * fit.deviance;
        sums.pearson += batch.weight(row) * fit.score * fit.score / fit.information;
      }
    });
    all_reduce_sum(data_.peers, std::span(&row_count, 1));
    for (T* sum : {&sums.deviance, &sums.pearson}) all_reduce_sum(data_.peers, std::span(sum, 1));
    return row_count > 0 && row_count <= pivot_count;
  }

  void apply_step() { add_multiple<T>(1, step_, estimate_.beta); }

 private:
  bool is_dominant(T weight, const RowFit<T>& fit) const { return sqrt(weight * fit.information) > dominant_pivot_; }

  /// Families and links evaluate whole vectors, so the row fills one.
  RowFit<T> evaluate_row(const Data<T>& batch, Index row) const {
    T eta = batch.offset.empty() ? 0 : batch.offset[row];
    for_each_entry(batch.x, estimate_.scaling, row, [&](Index j, T z) { eta += z * estimate_.beta[j]; });
    T lanes_of[14][max_lane_count];
    auto& [ys, etas, a, b, c, d, e, f, g, h, deviance, score, information, variance_slope] = lanes_of;
    std::ranges::fill(ys, batch.y[row]);
    std::ranges::fill(etas, eta);
    const Mean<T*> means{a, b, c, d, e, f, g, h};
    options_.link.invert(options_.family.traits().range, etas, means);
    options_.family.fit_rows(ys, means, {deviance, score, information, variance_slope});
    return {deviance[0], score[0], information[0], variance_slope[0]};
  }

  const Data<T>& data_;
  const GlmOptions<T>& options_;
  Estimate<T>& estimate_;
  std::span<Extended<T>> score_;
  std::span<T> step_;
  T dominant_pivot_ = infinity<T>;
};

template <Scalar T>
ValueRange<T> compute_prior_weight_range(const Data<T>& data) {
  ValueRange<T> weights;
  for_each_weighted_row(data, [&](const Data<T>& batch, Index row) { weights.include(batch.weight(row)); });
  all_reduce_sum(data.peers, std::span(&weights, 1));
  return weights;
}

template <Scalar T>
ValueRange<T> compute_working_weight_range(BlockedObjective<T>& objective) {
  return objective.get_rows().sum(objective.get_estimate().beta, [&](Block<T>& block) {
    objective.likelihood.evaluate_rows(block);
    ValueRange<T> weights;
    for (Index i = 0; i < block.row_count; ++i) {
      if (block.weight[i] > 0) weights.include(block.weight[i] * block.fit.information[i]);
    }
    return weights;
  });
}

}  // namespace

template <Scalar T>
Result<void> refine_for_uneven_weights(BlockedObjective<T>& objective, const GlmOptions<T>& options, Status status,
                                       ResidualSums<T>& sums, FunctionRef<bool()> refactorize, Workspace scratch) {
  constexpr Index max_step_count = 60;
  constexpr T tolerance = epsilon_to<T>(1, 2);
  const Data<T>& data = objective.get_rows().get_data();
  Estimate<T>& estimate = objective.get_estimate();
  // The solver's error in eta is about epsilon / pivot_ratio^2, and the factor's relative error epsilon / pivot_ratio.
  const T pivot_ratio = compute_min_pivot_ratio(estimate);
  if (pivot_ratio * pivot_ratio > tolerance) return {};

  if (status != Status::converged || options.firth) {  // The plain score is not 0 at these points.
    if (compute_prior_weight_range(data).has_ratio_above(1 / epsilon_to<T>(2, 3))) return weights_too_uneven;
    return {};
  }
  ScoreRefinement<T> refinement(data, options, estimate, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  if (!compute_working_weight_range(objective).has_ratio_above(1 / tolerance)) return {};
  const bool has_dominant_rows = pivot_ratio < epsilon_to<T>(3, 4);
  for (Index count = 0; count < max_step_count; ++count) {
    if (has_dominant_rows && !refinement.exclude_interpolated_rows(sums)) break;
    refinement.compute_step();
    if (refinement.is_step_negligible(tolerance)) return {};
    refinement.apply_step();
    if (!refactorize()) break;
  }
  return weights_too_uneven;
}

template <Scalar T>
bool has_dominant_weights(const Data<T>& data, const Estimate<T>& estimate) {
  return compute_pivot_range(estimate).has_ratio_above(1 / epsilon_to<T>(2, 3)) &&
         compute_prior_weight_range(data).has_ratio_above(1 / epsilon<T>);
}

template bool has_dominant_weights(const Data<float>&, const Estimate<float>&);
template bool has_dominant_weights(const Data<double>&, const Estimate<double>&);
template Result<void> refine_for_uneven_weights(BlockedObjective<float>&, const GlmOptions<float>&, Status,
                                                ResidualSums<float>&, FunctionRef<bool()>, Workspace);
template Result<void> refine_for_uneven_weights(BlockedObjective<double>&, const GlmOptions<double>&, Status,
                                                ResidualSums<double>&, FunctionRef<bool()>, Workspace);

}  // namespace wilks::internal
