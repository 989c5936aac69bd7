#pragma once

#include "problem.hpp"

namespace wilks::internal::splines {

/// One value of lambda and the statistics of its fit, on the scales of the Sample.
template <Scalar T>
struct LambdaEvaluation {
  T lambda = 0;
  T df = 0;
  T residual_squares = 0;
  T score = 0;  ///< NaN where the fit is so near interpolation that rounding would decide it.
};

/// A search tries this many at a time on any processor, so that its path does not depend on the width of the vectors.
inline constexpr Index lambda_batch_size = 8;

/// The numbers that the factor takes, for one lambda at a time or for a batch.
template <Scalar T>
constexpr Index get_pivot_buffer_size(Index knots, bool in_batches) {
  return 5 * knots * (has_simd && in_batches ? 64 / sizeof(T) : 1);
}

/// Whether 1 - leverage, for one row or on average, has digits enough to divide by.
template <Scalar T>
inline constexpr T min_residual_freedom = 256 * epsilon<T>;

/// Residuals below this are rounding. Counting them as this much makes the smoothest of several exact fits the best.
template <Scalar T>
constexpr T min_mean_square = 64 * epsilon<T> * epsilon<T>;

/// Evaluates each entry of `trials` at its lambda. The recurrences are latency-bound, so a batch in SIMD lanes takes
/// about as long as one evaluation.
template <Scalar T>
void evaluate_lambdas(const Problem<T>& problem, SplineCriterion criterion, Out<T> pivots,
                      std::span<LambdaEvaluation<T>> trials);

template <Scalar T>
void evaluate_lambdas(const CyclicProblem<T>& problem, SplineCriterion criterion, Out<T> pivots,
                      std::span<LambdaEvaluation<T>> trials);

}  // namespace wilks::internal::splines
