#pragma once

#include "../regression/fastest_shape.hpp"

namespace wilks {

namespace internal {

/// A fit with some of its coefficients fixed.
template <Scalar T>
struct RestrictedFit {
  Status status;
  Index rank;
  T increase;  ///< Of the deviance plus any penalty, over the fit's own. If theta is estimated, of -2 log-likelihood.
};

/// Fits a model again with some coefficients fixed at values: 0 for a sub-model, or anything for a profile.
///
/// It reuses the design, and starts at the optimum of the fit's quadratic approximation, with the fit's factor as the
/// preconditioner. For least squares that is the solution. Where a warm start is not valid, it uses a cold start. If
/// the fit estimated theta, each run estimates it again.
template <Scalar T>
class Refit {
 public:
  constexpr Refit(const Shape& shape, Workspace& workspace)
      : fixed_values(workspace.allocate<T>(shape.columns)),
        estimate_(shape, workspace),
        fitter_(shape, workspace),
        scratch_(workspace.allocate<std::byte>(global_scratch_bytes<T>(shape))) {}

  /// The fit must outlive this. Returns an error if it did not converge.
  Result<void> bind(const GlmFit<T>& fit);

  /// Unfixes all coefficients but those that are fixed in the fit itself.
  void unfix_all();
  /// Fixes the coefficients in [first, end) at 0.
  void drop(Index first, Index end);

  /// SearchScope::local runs the solver from one start even if the deviance is not convex.
  Result<RestrictedFit<T>> run(SearchScope search = SearchScope::global);

  /// The same, with `correction` added to a warm start, in standardized units. It then receives the optimum minus that
  /// of the quadratic approximation, or zeros after a cold start.
  Result<RestrictedFit<T>> run_with_correction(SearchScope search, Out<T> correction);

  /// After a run with the same fixed coefficients, minimizes from `start` only. The increase is that of the lowest
  /// point reached, converged or not, and is infinite if no point was valid.
  RestrictedFit<T> run_from(In<T> start);

  /// Where the last run ended, with finite placeholders for infinite coefficients.
  void copy_coefficients(Out<T> coefficients) const;

  /// Whether the deviance is known to have one minimum.
  bool is_convex() const { return options_.family.is_convex(options_.link); }

  /// Rao's statistic U' I^-1 U at a dispersion of 1, for freeing the columns before `end` at the last run's optimum.
  T score_statistic(const RestrictedFit<T>& last, Index end);

  /// The decrease in log-likelihood for a RestrictedFit's `increase`. A dispersion is estimated again.
  T compute_log_likelihood_decrease(T increase);

  /// The increase in deviance when one coefficient changes by `change` and the others are fixed.
  T compute_increase_along(Index column, T change);

  /// A coefficient's standard error from the fit's information or, where that does not apply, an approximate scale.
  T get_step_scale(Index column);

  std::span<T> fixed_values;  ///< For each coefficient, a value or NaN.

 private:
  bool is_fixed_in_fit(Index column) const { return fit_->estimate.roles[column] == Role::fixed; }
  bool can_start_warm() const;
  void reset_to_fit();
  T move_to_quadratic_optimum();
  bool minimize_from_warm_start(T expected_increase);
  RestrictedFit<T> make_result(Status status, T increase) const;
  T increase();

  const GlmFit<T>* fit_ = nullptr;
  GlmOptions<T> options_{.family = Family<T>{}};
  Estimate<T> estimate_;
  WarmStartFitter<T> fitter_;
  std::span<std::byte> scratch_;
};

}  // namespace internal

/// The workspace for an analysis of deviance, and for Wilks tests of fixed coefficients.
template <Scalar T>
constexpr Index refit_workspace_bytes(const Shape& shape) {
  return internal::get_required_bytes<internal::Refit<T>>(shape);
}

namespace internal {

/// Calls `work` with a Refit of this fit, made in the scratch, and returns its Result.
template <Scalar T, class Work>
auto with_refit(const GlmFit<T>& fit, Workspace scratch, const Work& work) {
  Refit<T> refit(fastest_shape_for<Refit<T>>(fit, scratch), scratch);
  using WorkResult = decltype(work(refit));
  if (scratch.has_overflowed()) return WorkResult(workspace_too_small);
  if (const auto binding = refit.bind(fit); !binding) return WorkResult(binding.error());
  return work(refit);
}

}  // namespace internal

}  // namespace wilks
