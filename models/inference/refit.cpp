#include "refit.hpp"

#include <algorithm>

#include "../../linalg/qr.hpp"
#include "../../linalg/triangular.hpp"
#include "../estimability/aliasing.hpp"
#include "../likelihoods/log_likelihood.hpp"
#include "../regression/negative_binomial.hpp"
#include "../regression/unit_covariance.hpp"
#include "test.hpp"

namespace wilks::internal {
namespace {

/// Whether fixing these values leaves the model whose deviance is fit.null_deviance.
template <Scalar T>
bool is_null_model(const GlmFit<T>& fit, In<T> fixed_values) {
  const bool is_penalized = fit.options.firth || !fit.options.ridge.empty();
  return fit.has_intercept && !is_penalized && !fit.estimates_theta && is_nan(fixed_values[0]) &&
         std::ranges::all_of(fixed_values.subspan(1), [](T value) { return value == 0; });
}

}  // namespace

template <Scalar T>
Result<void> Refit<T>::bind(const GlmFit<T>& fit) {
  if (fit.status == Status::not_converged) return fit_did_not_converge;
  // A deviance far above its expectation can have a rounding error as large as the differences that are tested.
  if (fit.deviance > fit.dispersion * std::max(T(1e6) * fit.observations, T(1e-3) / epsilon<T>) && fit.dispersion > 0) {
    return make_error(
        Error::Code::not_determined,
        "the deviance is too large for its differences to be accurate: reduce the weights, or use a family "
        "that estimates the dispersion");
  }
  fit_ = &fit;
  options_ = fit.options;
  options_.fixed = fixed_values;
  unfix_all();
  if (const auto binding = fitter_.bind(fit.data, options_, estimate_); !binding) return binding;
  reset_to_fit();
  return {};
}

template <Scalar T>
void Refit<T>::unfix_all() {
  for (Index j = 0; j < fixed_values.size(); ++j)
    fixed_values[j] = is_fixed_in_fit(j) ? fit_->coefficients[j] : not_a_number<T>;
}

template <Scalar T>
void Refit<T>::drop(Index first, Index end) {
  for (Index j = first; j < end; ++j) fixed_values[j] = is_fixed_in_fit(j) ? fixed_values[j] : 0;
}

template <Scalar T>
Result<RestrictedFit<T>> Refit<T>::run(SearchScope search) {
  return run_with_correction(search, {});
}

template <Scalar T>
Result<RestrictedFit<T>> Refit<T>::run_with_correction(SearchScope search, Out<T> correction) {
  const bool is_global = search == SearchScope::global && !is_convex();
  const Workspace scratch{scratch_};
  if (fit_->estimates_theta) {
    const auto estimated = estimate_theta(fitter_, fit_->data, options_, estimate_, scratch, SearchScope::local);
    if (!estimated) return estimated.error();
  } else if (!is_global && can_start_warm()) {
    reset_to_fit();
    const T expected_increase = move_to_quadratic_optimum();
    if (fitter_.objective.likelihood.is_least_squares()) return make_result(fit_->status, expected_increase);
    const Iterate<T>& iterate = fitter_.iterate;
    for (Index j = 0; j < correction.size(); ++j) {
      std::swap(iterate.x[j], correction[j]);
      iterate.x[j] += correction[j];
    }
    if (minimize_from_warm_start(expected_increase)) {
      for (Index j = 0; j < correction.size(); ++j) correction[j] = iterate.x[j] + iterate.step[j] - correction[j];
      return make_result(fit_->status, increase());
    }
  }
  std::ranges::fill(correction, T(0));
  const auto status = is_global ? fit_globally(fitter_, fit_->data, options_, estimate_, scratch)
                                : fitter_.fit(fit_->data, options_, estimate_, scratch);
  if (!status) return status.error();
  if (*status == Status::not_converged && is_null_model(*fit_, In<T>(fixed_values)) && is_finite(fit_->null_deviance)) {
    estimate_.is_on_boundary = true;  // The optimum is a limit, whose deviance the fit has already found.
    return make_result(Status::boundary, fit_->null_deviance - fit_->deviance);
  }
  return make_result(*status, increase());
}

/// Deviances at different values of theta have different saturated models, so log-likelihoods are compared.
template <Scalar T>
T Refit<T>::increase() {
  const T objective = fitter_.get_penalized_deviance();
  if (!fit_->estimates_theta) return objective - (fit_->deviance + fit_->penalty);
  return 2 * (fit_->log_likelihood - compute_log_likelihood<T>(fitter_.get_rows(), options_.family, objective, 1)) -
         fit_->penalty;
}

template <Scalar T>
T Refit<T>::compute_log_likelihood_decrease(T increase) {
  if (!fit_->estimates_dispersion() || !is_finite(increase)) return increase / 2;
  if (fitter_.objective.likelihood.is_least_squares()) return fit_->observations / 2 * log1p(increase / fit_->deviance);
  const T deviance = fit_->deviance + increase;
  const T dispersion = estimate_likelihood_dispersion(fitter_.objective.likelihood, deviance);
  return fit_->log_likelihood - compute_log_likelihood<T>(fitter_.get_rows(), options_.family, deviance, dispersion);
}

template <Scalar T>
RestrictedFit<T> Refit<T>::run_from(In<T> start) {
  constexpr Index max_iteration_count = 100;
  for (Index j = 0; j < fixed_values.size(); ++j)
    estimate_.beta[j] = is_nan(fixed_values[j]) ? start[j] : fixed_values[j];
  estimate_.scaling.standardize(estimate_.beta);
  estimate_.release_placeholders();

  const Workspace scratch{scratch_};
  const bool has_converged =
      fitter_.objective.likelihood.get_domain().is_bounded()
          ? fitter_.refit_in_domain(max_iteration_count, scratch)
          : fitter_.refit({.hessian = HessianKind::gauss_newton, .max_iterations = max_iteration_count}, scratch);
  const bool is_valid = fitter_.iterate.is_valid() || fitter_.iterate.evaluate(fitter_.objective, HessianKind::none);
  return make_result(has_converged ? Status::converged : Status::not_converged, is_valid ? increase() : infinity<T>);
}

template <Scalar T>
void Refit<T>::copy_coefficients(Out<T> coefficients) const {
  std::ranges::copy(estimate_.beta, coefficients.begin());
  estimate_.scaling.restore(coefficients);
}

/// Fixing a finite coefficient separates no further row. But fixing an infinite one may restore rows, an aliased column
/// may replace a fixed one, and a fixed intercept can no longer absorb the centers.
template <Scalar T>
bool Refit<T>::can_start_warm() const {
  const Estimate<T>& full = fit_->estimate;
  const bool is_centered = std::ranges::any_of(full.scaling.center, [](T center) { return center != 0; });
  bool has_earlier_fixed = false;
  for (Index j = 0; j < fixed_values.size(); ++j) {
    const bool is_fixed = !is_nan(fixed_values[j]);
    if (is_fixed_in_fit(j) && fixed_values[j] != fit_->coefficients[j]) return false;
    if (full.roles[j] == Role::aliased && (is_fixed ? fixed_values[j] != 0 : has_earlier_fixed)) return false;
    if (is_fixed && (full.roles[j] == Role::infinite || (is_centered && j < full.scaling.constant_columns)))
      return false;
    has_earlier_fixed = has_earlier_fixed || (is_fixed && full.roles[j] == Role::estimated);
  }
  return !full.is_on_boundary;
}

template <Scalar T>
void Refit<T>::reset_to_fit() {
  const Estimate<T>& full = fit_->estimate;
  options_.family = fit_->options.family;
  std::ranges::copy(full.scaling.center, estimate_.scaling.center.begin());
  std::ranges::copy(full.scaling.scale, estimate_.scaling.scale.begin());
  estimate_.scaling.constant_columns = full.scaling.constant_columns;
  std::ranges::copy(full.beta, estimate_.beta.begin());
  std::ranges::copy(full.roles, estimate_.roles.begin());
  estimate_.separation.count = full.separation.count;
  for (Index k = 0; k < full.separation.count; ++k) {
    std::ranges::copy(full.separation.directions.column(k), estimate_.separation.directions.column(k).begin());
  }
  if (full.arrow) {
    estimate_.arrow->copy_from(*full.arrow);
  } else {
    set_diagonal_matrix(estimate_.augmented_factor, 0);
    for (Index j = 0; j < fixed_values.size(); ++j) std::copy_n(&full.factor()(0, j), j + 1, &estimate_.factor()(0, j));
  }
  estimate_.release_placeholders();
  fitter_.get_rows().bind(fit_->data, estimate_);
  fitter_.objective.invalidate_hessian();
}

/// Near the fit the increase in deviance is |R d|^2, for a step d. Given the fixed part of d, the rest is a
/// least-squares problem in R, whose residual sum of squares is returned.
template <Scalar T>
T Refit<T>::move_to_quadratic_optimum() {
  const MatrixView<T> r = estimate_.augmented_factor;
  const Index columns = fixed_values.size();
  ArrowFactor<T>* const arrow = estimate_.arrow;
  const std::span<T> target = fitter_.objective.equations.get_last_column();
  for (Index j = 0; j < columns; ++j) {
    fitter_.objective.equations.column_norms[j] = estimate_.get_factor_view().compute_column_norm(j);
    if (is_nan(fixed_values[j]) || estimate_.roles[j] != Role::estimated) continue;
    const T value = fixed_values[j] / estimate_.scaling.scale[j];
    if (arrow != nullptr) {
      arrow->add_column_multiple(estimate_.beta[j] - value, j, no_index);
    } else {
      add_multiple<T>(estimate_.beta[j] - value, r.column(j).first(columns), target);
    }
    estimate_.beta[j] = value;
    estimate_.roles[j] = Role::fixed;
  }
  const auto is_fixed = [this](Index j) { return estimate_.roles[j] != Role::estimated; };
  if (arrow != nullptr) {
    arrow->skip_columns(is_fixed, fitter_.get_rows().get_kernel_scratch());
    arrow->gather_right_side();
  } else {
    skip_columns<T>(r, columns, is_fixed, fitter_.get_rows().get_kernel_scratch());
  }
  estimate_.get_factor_view().solve(target);
  add_multiple<T>(1, target, estimate_.beta);
  const MatrixView<T> corner = arrow != nullptr ? arrow->corner : r;
  const T residual = corner(corner.rows - 1, corner.rows - 1);
  return residual * residual;
}

template <Scalar T>
bool Refit<T>::minimize_from_warm_start(T expected_increase) {
  // The deviance is wrong by no more than the decrement, and other results by about the root of that over the rows.
  const T by_rows = relative_tolerance<T> * relative_tolerance<T> * static_cast<T>(fit_->data.x.rows);
  const RefitOptions<T> options{.max_iterations = 30, .sufficient_decrement = std::min(by_rows, epsilon_to<T>(1, 2))};
  if (!fitter_.refit(options, Workspace{scratch_})) return false;

  // A small step proves nothing beside a boundary, nor on a plateau of a deviance that is not convex.
  const GlmLikelihood<T>& likelihood = fitter_.objective.likelihood;
  const MeanDomain<T>& domain = likelihood.get_domain();
  const ResponseSummary<T>& response = likelihood.get_response();
  if (domain.is_bounded() && !(domain.contains(response.min_y) && domain.contains(response.max_y))) return false;
  return is_convex() || increase() <= 2 * expected_increase + fitter_.objective.estimate_dispersion();
}

template <Scalar T>
RestrictedFit<T> Refit<T>::make_result(Status status, T increase) const {
  const auto counts = [](Role role) { return role == Role::estimated || role == Role::infinite; };
  return {status, static_cast<Index>(std::ranges::count_if(estimate_.roles, counts)), larger(increase, T(0))};
}

template <Scalar T>
T Refit<T>::score_statistic(const RestrictedFit<T>& last, Index end) {
  if (last.status == Status::not_converged || estimate_.is_on_boundary) return not_a_number<T>;
  BlockedObjective<T>& objective = fitter_.objective;
  for (Index j = 0; j < end; ++j) estimate_.roles[j] = is_fixed_in_fit(j) ? Role::fixed : Role::estimated;
  objective.exclude_unestimated_columns();
  objective.invalidate_hessian();
  if (fit_->rank < fixed_values.size() || last.status == Status::separated) {
    factor_unweighted(objective);
    for (Index j = 0; j < end; ++j) {
      if (objective.equations.is_excluded[j] && !is_fixed_in_fit(j)) estimate_.roles[j] = Role::aliased;
    }
  }
  if (!fitter_.iterate.evaluate(fitter_.objective, HessianKind::gauss_newton)) return not_a_number<T>;
  return fitter_.iterate.evaluation.decrement;
}

template <Scalar T>
T Refit<T>::compute_increase_along(Index column, T change) {
  reset_to_fit();
  std::ranges::fill(fitter_.iterate.step, T(0));
  fitter_.iterate.step[column] = change;
  estimate_.scaling.standardize(fitter_.iterate.step);
  add_multiple<T>(1, fitter_.iterate.step, estimate_.beta);
  return fitter_.iterate.evaluate(fitter_.objective, HessianKind::none) ? increase() : infinity<T>;
}

template <Scalar T>
T Refit<T>::get_step_scale(Index column) {
  const Estimate<T>& full = fit_->estimate;
  const std::span<T> row = fitter_.objective.scratch_vector;
  std::ranges::fill(row, T(0));
  row[column] = 1;
  full.scaling.standardize_row(row);
  if (full.roles[column] == Role::infinite) return norm<T>(row);
  if (full.is_on_boundary) {
    const GlmLikelihood<T>& likelihood = fitter_.objective.likelihood;
    return norm<T>(row) * sqrt(fit_->dispersion /
                               (likelihood.get_constant_model().information * likelihood.get_response().weight_sum));
  }
  UnitCovariance<T>(full).apply_root(row);
  return norm<T>(row) * sqrt(fit_->dispersion);
}

template class Refit<float>;
template class Refit<double>;

}  // namespace wilks::internal
