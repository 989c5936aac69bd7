#include "local_reml.hpp"

#include <algorithm>

#include "../../linalg/jacobi.hpp"
#include "../../linalg/simd/elementary.hpp"

namespace wilks::internal::additive {

template <Scalar T>
T LocalReml<T>::minimize(T radius) {
  upper_bound_ = radius;
  lower_bound_ = larger(-radius, log(epsilon<T>) / 3);  // Below that, K - I + L has lost too many digits.
  std::ranges::fill(change, T(0));
  const T first = evaluate(change);  // It is 0 but for rounding, which cancels.
  return first - minimize_newton();
}

template <Scalar T>
T LocalReml<T>::minimize_from_change() {
  lower_bound_ = get_min_change();
  upper_bound_ = get_max_change();
  return -minimize_newton();
}

template <Scalar T>
T LocalReml<T>::get_max_edf_change() const {
  T max_change = 0;
  for (Index k = 0; k < change.size(); ++k) max_change = larger(max_change, abs(shrinkage_[k] - initial_shrinkage_[k]));
  return max_change;
}

template <Scalar T>
std::pair<T, T> LocalReml<T>::get_transition_range(Index k) const {
  T low = get_max_change();
  T high = get_min_change();
  const In<T> fractions = compute_part(k, 0);
  for (Index i = 0; i < fractions.size(); ++i) {
    if (!(fractions[i] > 0)) continue;
    const T information = larger(information_.get_diagonal(starts_[k] + i), epsilon<T> * fractions[i]);
    const T t = std::clamp(log(information / fractions[i]), get_min_change(), get_max_change());
    low = smaller(low, t);
    high = larger(high, t);
  }
  return {low, high};
}

template <Scalar T>
auto LocalReml<T>::compute_derivatives() -> Derivatives {
  std::ranges::fill(change, T(0));
  evaluate(change);
  differentiate();
  return {gradient_, hessian_};
}

/// Newton's method from `change`, with each step halved until the criterion decreases. Returns the criterion at the
/// end.
template <Scalar T>
T LocalReml<T>::minimize_newton() {
  constexpr int max_step_count = 60;
  T best = evaluate(change);
  for (int steps = 0; steps < max_step_count && is_finite(best); ++steps) {
    differentiate();
    choose_step();
    const std::optional<T> reached = search_line(best);
    if (!reached) break;
    best = *reached;
    std::ranges::copy(trial_, change.begin());
  }
  return evaluate(change);
}

/// Leaves in trial_ a point along the step where the criterion is below `best`, and returns it there.
template <Scalar T>
std::optional<T> LocalReml<T>::search_line(T best) {
  constexpr T min_step = epsilon_to<T>(1, 4);
  for (T length = 1; length * norm<T>(step_) > min_step; length /= 2) {
    for (Index k = 0; k < change.size(); ++k)
      trial_[k] = std::clamp(change[k] + length * step_[k], lower_bound_, upper_bound_);
    if (const T reached = evaluate(trial_); reached < best) return reached;
  }
  return {};
}

template <Scalar T>
void LocalReml<T>::select_coefficients(const Posterior<T>& posterior, In<T> ridge) {
  const bool has_all = information_.size.level_count > 0;
  std::ranges::fill(inverse_ridge_, T(0));
  for (Index i = 0; has_all && i < positions_.size(); ++i) positions_[i] = i;
  for (Index k = 0, end = 0; k < penalties.size(); ++k) {
    const Index first = penalties[k].first, position = posterior.positions[first];
    const bool is_new_range = k == 0 || first != penalties[k - 1].first;
    starts_[k] = has_all ? position : is_new_range ? end : starts_[k - 1];
    initial_lambdas_[k] = penalties[k].lambda;
    end = starts_[k] + penalties[k].weights.size();
    for (Index i = 0; i < penalties[k].weights.size(); ++i) {
      positions_[starts_[k] + i] = position + i;
      if (ridge[first + i] > 0) inverse_ridge_[starts_[k] + i] = 1 / ridge[first + i];
    }
  }
}

/// Sets K, and the log of its determinant. A coefficient with no penalty is scaled by its standard error.
template <Scalar T>
bool LocalReml<T>::load_precision(const Posterior<T>& posterior) {
  const In<T> variances = posterior.covariance.get_diagonal();
  for (Index i = 0; i < units_.size(); ++i) {
    const T ridge = posterior.ridge[positions_[i]], variance = variances[positions_[i]];
    units_[i] = sqrt(ridge > 0 ? ridge : variance > 0 ? 1 / variance : 1);
  }
  if (information_.size.level_count > 0) {
    for (Index i = 0; i < units_.size(); ++i) vector_[i] = 1 / units_[i];
    information_.copy_scaled(posterior.precision, vector_);
    initial_log_determinant_ = inverse_.factorize(information_, {}, scratch_);
    return is_finite(initial_log_determinant_);
  }
  const MatrixView<T> corner = information_.corner;
  for (Index j = 0; j < corner.columns; ++j) {
    const Index column = positions_[j] - posterior.covariance.get_size().get_eliminated_count();
    const In<T> covariances = posterior.covariance.get_dense_columns().column(column);
    for (Index i = 0; i < corner.rows; ++i) corner(i, j) = units_[i] * covariances[positions_[i]] * units_[j];
    if (corner(j, j) == 0) corner(j, j) = 1;  // It is aliased.
  }
  initial_log_determinant_ = -inverse_.factorize(information_, {}, scratch_);
  inverse_.invert();
  copy_matrix<T>(inverse_.get_dense_columns(), corner);
  return is_finite(initial_log_determinant_);
}

template <Scalar T>
bool LocalReml<T>::prepare(const Posterior<T>& posterior, In<T> ridge, In<T> determinant_gradient, Workspace scratch) {
  scratch_ = scratch;
  select_coefficients(posterior, ridge);
  if (!load_precision(posterior)) return false;
  for (Index i = 0; i < units_.size(); ++i) {
    estimate_[i] = units_[i] * posterior.mean[positions_[i]];
    determinant_gradient_[i] = units_[i] * determinant_gradient[positions_[i]];
  }
  information_.multiply(estimate_, precision_times_estimate_);
  information_.multiply(determinant_gradient_, precision_times_gradient_);
  for (Index i = 0; i < units_.size(); ++i) information_.get_diagonal(i) -= 1;

  std::ranges::fill(fixed_fractions_, T(1));
  std::ranges::fill(initial_shrinkage_, T(0));
  for (Index k = 0; k < penalties.size(); ++k) {
    for (Index i = starts_[k]; const T fraction : compute_part(k, 0)) {
      fixed_fractions_[i] = fixed_fractions_[i] - fraction > 8 * epsilon<T> ? fixed_fractions_[i] - fraction : 0;
      initial_shrinkage_[k] += fraction * units_[i] * posterior.covariance.get_diagonal()[positions_[i]] * units_[i];
      ++i;
    }
  }
  return true;
}

template <Scalar T>
In<T> LocalReml<T>::compute_part(Index k, T t) const {
  const In<T> weights = penalties[k].weights;
  const T multiplier = exp(t);
  for (Index i = 0; i < weights.size(); ++i)
    part_[i] = multiplier * (initial_lambdas_[k] * weights[i] * inverse_ridge_[starts_[k] + i]);
  return part_.first(weights.size());
}

template <Scalar T>
T LocalReml<T>::evaluate(In<T> t) {
  std::ranges::copy(fixed_fractions_, ridge_.begin());
  for (Index k = 0; k < penalties.size(); ++k)
    add_multiple<T>(1, compute_part(k, t[k]), ridge_.subspan(starts_[k], penalties[k].weights.size()));
  T value = inverse_.factorize(information_, ridge_, scratch_) - initial_log_determinant_;
  if (is_nan(value)) return value;
  std::ranges::copy(precision_times_estimate_, shifted_estimate_.begin());
  inverse_.solve(shifted_estimate_);

  deviance_change_ = 0;
  T log_ridge = 0;
  for (Index i = 0; i < ridge_.size(); ++i) {
    const T gradient_change = (ridge_[i] - 1) * shifted_estimate_[i];  // K (b - x), without the cancellation.
    deviance_change_ += estimate_[i] * gradient_change;
    if (i == 0 || ridge_[i] != ridge_[i - 1]) log_ridge = log(ridge_[i]);
    value -= determinant_gradient_[i] * gradient_change + log_ridge;
  }
  return value + scale.compute_increase(deviance, deviance_change_);
}

template <Scalar T>
void LocalReml<T>::write_gradient_change(Out<T> gradient_change) const {
  std::ranges::fill(gradient_change, T(0));
  for (Index i = 0; i < ridge_.size(); ++i)
    gradient_change[positions_[i]] = units_[i] * (ridge_[i] - 1) * shifted_estimate_[i];
}

/// At `change`, which must be the point last evaluated. With L_k = exp(t_k) F_k, dx/dt_k = -G L_k x and
/// dG/dt_k = -G L_k G, and the derivative of the penalized deviance is penalty k's value x'L_k x.
template <Scalar T>
void LocalReml<T>::differentiate() {
  inverse_.invert();
  inverse_.multiply(0, precision_times_gradient_, solved_gradient_);
  const In<T> a = solved_gradient_, x = shifted_estimate_, variances = inverse_.get_diagonal();
  const T precision = 1 / scale.dispersion(deviance + deviance_change_);
  for (Index k = 0; k < penalties.size(); ++k) {
    T weight_change = penalty_values_[k] = ranks_[k] = shrinkage_[k] = 0;
    for (Index i = starts_[k]; const T part : compute_part(k, change[k])) {
      penalty_values_[k] += precision * part * x[i] * x[i];
      shrinkage_[k] += part * variances[i];
      ranks_[k] += part / ridge_[i];
      weight_change += part * a[i] * x[i];
      ++i;
    }
    gradient_[k] = penalty_values_[k] + (shrinkage_[k] - ranks_[k]) - weight_change;
    set_hessian_column(k, precision);
  }
  for (Index k = 0; scale.df > 0 && k < change.size(); ++k) {
    add_multiple<T>(-penalty_values_[k] / scale.df, penalty_values_, hessian_.column(k));
  }
}

/// Sets column k of the Hessian at a fixed dispersion. Apart from the gradient on the diagonal, entry l is the dot
/// product of the diagonal of L_l with a vector that depends only on k.
template <Scalar T>
void LocalReml<T>::set_hessian_column(Index k, T precision) {
  const In<T> a = solved_gradient_, x = shifted_estimate_, variances = inverse_.get_diagonal();
  const In<T> part = compute_part(k, change[k]);
  const Index start = starts_[k];
  const auto multiply_part = [&](In<T> vector) {
    for (Index i = 0; i < part.size(); ++i) vector_[i] = part[i] * vector[start + i];
    inverse_.multiply(start, vector_.first(part.size()), product_);
  };
  std::ranges::fill(sums_, T(0));
  inverse_.add_off_diagonal_squares(start, part, sums_);
  for (Index i = 0; i < part.size(); ++i) {
    const T variance = variances[start + i], prior_variance = 1 / ridge_[start + i];
    sums_[start + i] += part[i] * (variance - prior_variance) * (variance + prior_variance);
  }
  multiply_part(x);
  for (Index i = 0; i < sums_.size(); ++i) sums_[i] += (2 * precision * x[i] - a[i]) * product_[i];
  multiply_part(a);
  for (Index i = 0; i < sums_.size(); ++i) sums_[i] -= x[i] * product_[i];
  for (Index l = 0; l < penalties.size(); ++l)
    hessian_(l, k) = -dot<T>(compute_part(l, change[l]), sums_.subspan(starts_[l], penalties[l].weights.size()));
  hessian_(k, k) += gradient_[k];
}

/// A lambda is fixed if the gradient points out of the trust region, or if its penalty is at a limit: it leaves
/// no degree of freedom, or removes none.
template <Scalar T>
bool LocalReml<T>::is_at_bound(Index k) const {
  constexpr T negligible = epsilon_to<T>(2, 5);
  if (gradient_[k] < 0) return change[k] >= upper_bound_ || ranks_[k] - shrinkage_[k] < negligible;
  return change[k] <= lower_bound_ || shrinkage_[k] < negligible;
}

/// The Hessian's eigenvalues are replaced by their magnitudes, so the step is a descent direction even where the
/// criterion is concave.
template <Scalar T>
void LocalReml<T>::choose_step() {
  constexpr T max_step = 3;
  for (Index k = 0; k < change.size(); ++k) {
    if (!is_at_bound(k)) continue;
    gradient_[k] = 0;
    for (Index l = 0; l < change.size(); ++l) hessian_(k, l) = hessian_(l, k) = 0;
  }
  compute_jacobi_svd(hessian_);
  std::ranges::fill(step_, T(0));
  for (Index k = 0; k < change.size(); ++k) {
    const std::span<T> direction = hessian_.column(k);
    const T curvature = norm<T>(direction);
    if (!(curvature > epsilon<T>)) continue;
    const T slope = dot<T>(direction, gradient_) / curvature;
    add_multiple<T>(std::clamp(-slope / curvature, -max_step, max_step) / curvature, direction, step_);
  }
}

template class LocalReml<float>;
template class LocalReml<double>;

}  // namespace wilks::internal::additive
