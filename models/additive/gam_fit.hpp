#pragma once

#include <array>

#include "../inference/test.hpp"
#include "../regression/glm.hpp"
#include "../smooths/smooth_design.hpp"

namespace wilks {

/// A smooth's results. A spline with groups has one for each group.
template <Scalar T>
struct FittedSmooth {
  SmoothBasis<T> basis{};  ///< Of the whole term, with all its groups.
  /// The fit minimizes the deviance plus lambda times the integral of f''^2, with x scaled to [0, 1], or times the sum
  /// of the squared random effects. It is 0 for a smooth of two knots, which is a line.
  T lambda = 0;
  T edf = 0;       ///< Effective degrees of freedom: 1 for a straight line, and at most `coefficient_count`.
  Test<T> test{};  ///< That f is 0. The statistic is an F if wald_df is finite, and else a chi-squared.

  Index term = 0;  ///< Its index among the smooths that were requested.
  Index group = 0;
  Index first_coefficient = 0;  ///< In the model.
  Index coefficient_count = 0;
  Index unpenalized_count = 0;  ///< Its leading coefficients that have no penalty.
  T reference_df = 0;           ///< Its part of the trace of 2F - F^2, where F = (X'WX + S)^-1 X'WX.

  /// One for each margin, of which the first is `lambda`, and then any of the null space.
  std::array<T, internal::smooths::max_penalty_count> lambdas{};
  Index lambda_count = 0;

  /// For a random effect: its standard deviation, and the standard error of the log of that if it was estimated.
  T std_dev = not_a_number<T>;
  T log_std_dev_error = not_a_number<T>;

  SplineShape shape = SplineShape::unconstrained;
  T constraint_df = 0;  ///< What the active shape constraints of the model subtract from `edf`.
};

/// A fitted additive model. It is the ridge-penalized GLM whose last terms are the smooths, so predictions and
/// diagnostics are those of a GlmFit. Its covariance is the posterior one. Its dispersion and residual degrees of
/// freedom count `edf` parameters, not `rank`, and its AIC and BIC count `corrected_edf`.
template <Scalar T>
struct GamFit : GlmFit<T> {
  std::span<FittedSmooth<T>> smooths{};
  T edf = 0;            ///< Of the whole model.
  T corrected_edf = 0;  ///< `edf` plus an allowance for the lambdas that were estimated.
  /// What a comparison of models counts: that allowance plus the trace of 2F - F^2, where F = (X'WX + S)^-1 X'WX.
  T test_df = 0;

  constexpr GamFit() = default;
  constexpr GamFit(const GlmFit<T>& fit, std::span<FittedSmooth<T>> fitted_smooths)
      : GlmFit<T>(fit), smooths(fitted_smooths) {}
  GamFit(const OwningResult auto& sliced) = delete;
  void operator=(const OwningResult auto& sliced) = delete;
};

}  // namespace wilks
