#pragma once

#include "../regression/diagnostics.hpp"

// The middle factor of the sandwich estimator: the sum of u u' over the scores u of independent rows or clusters.

namespace wilks {

/// How each row's squared score is inflated: not at all, by n / (n - rank), by 1 / (1 - h), or by 1 / (1 - h)^2.
enum class SandwichKind { hc0, hc1, hc2, hc3 };

struct SandwichOptions {
  SandwichKind kind = SandwichKind::hc0;
  /// Each row's cluster, below `cluster_count`, or empty. Scores are then added within clusters, and the result is
  /// scaled by G / (G - 1) for the G that have rows, and for hc1 by (n - 1) / (n - rank) too. hc2 and hc3 are rejected.
  std::span<const Code> clusters{};
  Index cluster_count = 0;
  /// For a fit with a ridge S, adds dispersion * V S V, where V is (X'WX + S)^-1. That is the expected squared bias
  /// under the prior that S stands for, and the amount by which the posterior covariance exceeds the frequentist one.
  bool adds_penalty_bias = false;
};

namespace internal {

inline constexpr Error leverage_is_one{Error::Code::not_determined,
                                       "a row has leverage 1, so HC2 and HC3 are undefined: use HC0 or HC1"};

/// The multiplier of an independent row's squared score. `leverage` is read only for HC2 and HC3.
template <Scalar T>
T compute_inflation(const Data<T>& data, SandwichKind kind, Index row, const T& leverage) {
  T inflation = 1 / get_frequency(data, row);
  if (kind >= SandwichKind::hc2) inflation /= 1 - leverage;
  if (kind == SandwichKind::hc3) inflation /= 1 - leverage;
  return inflation;
}

/// The multiplier of the whole sandwich. With clusters, it checks their codes and marks those that have rows.
template <Scalar T>
Result<T> compute_small_sample_multiplier(const GlmFit<T>& fit, const SandwichOptions& options,
                                          std::span<bool> has_rows);

template <Scalar T>
struct SandwichArrays {
  BlockedEvaluator<T> evaluator;
  GlmLikelihood<T> likelihood;
  Leverages<T> leverages;
  NormalEquations<T> score_covariance;  ///< Its factor is S, where S'S is the sum of u u'.
  MatrixView<T> cluster_scores;         ///< A column for each of as many clusters as one pass takes.
  std::span<bool> has_rows;             ///< For each cluster. Set by factor_score_covariance.

  constexpr SandwichArrays(const Shape& shape, Index clusters, Workspace& workspace)
      : evaluator(shape, workspace),
        leverages(shape, workspace),
        score_covariance(shape.columns, workspace),
        cluster_scores(workspace.allocate_matrix<T>(shape.columns,
                                                    std::min(clusters, 256 + (Index{1} << 22) / (shape.columns + 1)))),
        has_rows(workspace.allocate<bool>(clusters)) {
    score_covariance.augmented_factor = workspace.allocate_matrix<T>(shape.columns + 1, shape.columns + 1);
  }
};

/// Sets the factor of `arrays.score_covariance`, and returns the small-sample multiplier that is still to be applied to
/// it.
template <Scalar T>
Result<T> factor_score_covariance(const GlmFit<T>& fit, const SandwichOptions& options, SandwichArrays<T>& arrays);

}  // namespace internal

}  // namespace wilks
