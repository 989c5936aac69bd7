#include "profile_path.hpp"

#include <algorithm>

namespace wilks::internal {

template <Scalar T>
Result<void> ProfilePath<T>::bind(const GlmFit<T>& fit, Index column) {
  if (const auto binding = refit.bind(fit); !binding) return binding;
  fit_ = &fit;
  column_ = column;
  unit = refit.get_step_scale(column);
  for (Index j = 0; j < refit.fixed_values.size(); ++j) {
    if (fit.estimate.roles[j] == Role::aliased) refit.fixed_values[j] = 0;
  }
  std::ranges::fill(correction_, T(0));
  reset_to_fit();
  return {};
}

template <Scalar T>
T ProfilePath<T>::compute_increase_at(T value, T sufficient_increase, SearchScope search) {
  refit.fixed_values[column_] = value;
  rescale_correction(value);
  const Result<RestrictedFit<T>> first = refit.run_with_correction(search, correction_);
  if (!first) return first.error().code == Error::Code::not_determined ? infinity<T> : not_a_number<T>;
  refit.copy_coefficients(reached_);
  if (is_certainly_global(*first, value)) return first->increase;

  const RestrictedFit<T> second = minimize_from_base(value);
  if (second.increase < first->increase || is_nan(first->increase)) refit.copy_coefficients(reached_);
  const T lowest = is_nan(first->increase) ? second.increase : std::min(first->increase, second.increase);
  const bool is_known = first->status != Status::not_converged || second.status != Status::not_converged;
  return is_known || lowest < sufficient_increase ? lowest : not_a_number<T>;
}

/// The cubic term of the deviance moves the path off its tangent by the square of the distance, on both sides alike. A
/// long extrapolation is discarded, as is any where the start could decide between local minima.
template <Scalar T>
void ProfilePath<T>::rescale_correction(T value) {
  const T distance = value - fit_->coefficients[column_];
  const T ratio = distance / correction_distance_;
  const bool is_usable = refit.is_convex() && abs(ratio) < 2;
  for (T& entry : correction_) entry = is_usable ? ratio * ratio * entry : 0;
  correction_distance_ = distance;
}

template <Scalar T>
bool ProfilePath<T>::is_certainly_global(const RestrictedFit<T>& found, T value) const {
  const T errors = (value - fit_->coefficients[column_]) / unit;
  const T quadratic = errors * errors * fit_->dispersion;
  return found.status != Status::not_converged &&
         (refit.is_convex() || abs(found.increase - quadratic) <= quadratic / 10);
}

template <Scalar T>
RestrictedFit<T> ProfilePath<T>::minimize_from_base(T value) {
  std::ranges::copy(base_, start_.begin());
  add_multiple<T>(value - base_[column_], slope_, start_);
  return refit.run_from(start_);
}

/// Over a very short step the slope would be mostly rounding, so the old one stays.
template <Scalar T>
void ProfilePath<T>::advance() {
  const T step = reached_[column_] - base_[column_];
  for (Index j = 0; abs(step) > unit / 100 && j < slope_.size(); ++j) slope_[j] = (reached_[j] - base_[j]) / step;
  std::ranges::copy(reached_, base_.begin());
}

template <Scalar T>
void ProfilePath<T>::reset_to_fit() {
  std::ranges::copy(fit_->estimate.beta, base_.begin());
  fit_->estimate.scaling.restore(base_);
  std::ranges::fill(slope_, T(0));
}

template class ProfilePath<float>;
template class ProfilePath<double>;

}  // namespace wilks::internal
