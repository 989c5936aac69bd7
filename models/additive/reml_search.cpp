#include "reml_search.hpp"

#include <algorithm>

#include "../likelihoods/log_likelihood.hpp"

namespace wilks::internal::additive {

template <Scalar T>
bool RemlSearch<T>::find_local_minimum() {
  constexpr int max_round_count = 200;
  if (!refit(std::max(tolerance * tolerance, this->get_decrement_tolerance()))) return false;
  const T max_radius = -log(epsilon<T>);
  T radius = max_radius;
  for (int round = 0; round < max_round_count; ++round) {
    const Index stride = round == 0 ? this->get_initial_stride() : 1;
    const T predicted_decrease = build_local_model(stride) ? local_model.minimize(radius) : not_a_number<T>;
    const bool is_at_optimum = !(predicted_decrease > tolerance + estimate_criterion_error());
    if (is_at_optimum && stride == 1) return is_finite(predicted_decrease);
    if (is_at_optimum && !refit(tolerance * tolerance)) return false;
    if (is_at_optimum) continue;

    const T gain_ratio = try_step(predicted_decrease);
    if (gain_ratio < T(0.25)) radius = get_max_step() / 4;
    if (gain_ratio > T(0.75)) radius = std::min(2 * radius, max_radius);
    if (gain_ratio <= 0 && !reject_step()) return false;
  }
  return false;
}

/// The local model's Hessian omits second-order changes in W. In a small sample those matter, so each column is then
/// a forward difference of the exact gradient.
template <Scalar T>
MatrixView<T> RemlSearch<T>::compute_hessian() {
  constexpr T step = epsilon_to<T>(1, 7);
  if (local_model.penalties.empty()) return hessian_;
  const auto [gradient, hessian] = local_model.compute_derivatives();
  std::ranges::copy(gradient, gradient_.begin());
  copy_matrix<T>(hessian, hessian_);
  if (!is_small_sample() || fitter.objective.likelihood.has_constant_information()) return hessian_;

  for (Index k = 0; k < gradient_.size(); ++k) {
    if (refit_at_change(k, step) && build_local_model(1)) {
      const std::span<const T> shifted = local_model.compute_derivatives().gradient;
      for (Index l = 0; l <= k; ++l) hessian_(l, k) = hessian_(k, l) = (shifted[l] - gradient_[l]) / step;
    }
    refit_at_change(k, -step);  // If it fails, finish() fits from a cold start.
  }
  return hessian_;
}

/// Adds `change` to the log lambda of penalty k, and refits.
template <Scalar T>
bool RemlSearch<T>::refit_at_change(Index k, T change) {
  std::ranges::fill(local_model.change, T(0));
  local_model.change[k] = change;
  scale_lambdas(1);
  return refit(0);
}

/// Refits at the lambdas that the local model has chosen. Returns the ratio of the actual decrease to the predicted
/// one.
template <Scalar T>
T RemlSearch<T>::try_step(T predicted_decrease) {
  const RemlTerms from = compute_reml_terms();
  std::ranges::copy(fitter.iterate.x, saved_beta_.begin());
  move_coefficients();
  scale_lambdas(1);
  // The coefficients need be only so close that their error in the criterion is well below its predicted decrease.
  if (!refit(std::min(predicted_decrease * predicted_decrease / 10000, T(0.01)))) return -1;
  const T decrease = compute_decrease(from, local_model.scale);
  return is_finite(decrease) ? (decrease + estimate_criterion_error()) / predicted_decrease : -1;
}

/// The decrease in the criterion from an earlier fit to the present one.
template <Scalar T>
T RemlSearch<T>::compute_decrease(const RemlTerms& from, const DevianceScale<T>& scale) const {
  const RemlTerms to = compute_reml_terms();
  return from.determinants - to.determinants - scale.compute_increase(from.deviance, to.deviance - from.deviance);
}

template <Scalar T>
bool RemlSearch<T>::reject_step() {
  std::ranges::copy(saved_beta_, fitter.iterate.x.begin());
  scale_lambdas(-1);
  return refit(tolerance * tolerance);
}

template <Scalar T>
T RemlSearch<T>::get_max_step() const {
  T max_step = 0;
  for (const T change : local_model.change) max_step = larger(max_step, abs(change));
  return max_step;
}

template <Scalar T>
T RemlSearch<T>::estimate_criterion_error() const {
  return 16 * epsilon<T> * (local_model.deviance / local_model.scale.dispersion(local_model.deviance));
}

template <Scalar T>
bool RemlSearch<T>::refit_for_family() {
  this->invalidate();
  return refit(0);
}

template <Scalar T>
T RemlSearch<T>::compute_family_criterion() {
  const RemlTerms terms = compute_reml_terms();
  return terms.determinants -
         2 * compute_log_likelihood<T>(fitter.get_rows(), fitter.objective.likelihood.get_family(), terms.deviance, 1);
}

template <Scalar T>
auto RemlSearch<T>::compute_reml_terms() const -> RemlTerms {
  RemlTerms terms{larger(fitter.get_penalized_deviance() - fitter.iterate.evaluation.decrement, T(0)),
                  compute_log_determinant(fitter)};
  for (Index j = 0; j < penalties.ridge.size(); ++j) {
    if (penalties.ridge[j] > 0) terms.determinants -= log(fitter.get_ridge().get_standardized(j));
  }
  return terms;
}

template <Scalar T>
bool RemlSearch<T>::build_local_model(Index stride) {
  posterior.update(fitter, fitter.iterate.step);
  fitter.get_rows().select_subsample(stride);
  const Out<T> gradient = determinant_gradient_.first(saved_beta_.size());
  compute_determinant_gradient(fitter, posterior.covariance.get_dense_columns(), gradient);
  fitter.get_rows().select_all_rows();
  copy_vector<T>(posterior.multiply(gradient), determinant_gradient_);
  local_model.deviance = compute_reml_terms().deviance;
  local_model.scale.floor = 10000 * fitter.iterate.evaluation.decrement_error + smallest_normal<T> / epsilon<T>;
  local_model.scale.df = residual_df();
  return prepare_model(local_model);
}

/// Prepares `model` for its penalties, from the last build_local_model. Any other penalties keep their lambdas.
template <Scalar T>
bool RemlSearch<T>::prepare_model(LocalReml<T>& model) {
  return model.prepare(posterior, penalties.ridge, determinant_gradient_, fitter.get_rows().get_kernel_scratch());
}

/// The dispersion that is best for a penalized deviance is that over these degrees of freedom. Where they depend on
/// the dispersion, each round improves on the last.
template <Scalar T>
T RemlSearch<T>::residual_df() {
  GlmLikelihood<T>& likelihood = fitter.objective.likelihood;
  if (!likelihood.get_family().traits().estimates_dispersion) return 0;
  T unpenalized = 0;
  for (Index j = 0; j < penalties.ridge.size(); ++j)
    unpenalized += penalties.ridge[j] == 0 && !fitter.objective.equations.is_excluded[j] ? T(1) : 0;
  const T df = local_model.scale.df > 0 ? local_model.scale.df : likelihood.get_response().observation_count;
  const T rows =
      rows_for_dispersion<T>(fitter.get_rows(), likelihood, (local_model.deviance + local_model.scale.floor) / df);
  return larger((is_finite(rows) ? rows : likelihood.get_response().observation_count) - unpenalized,
                epsilon_to<T>(1, 4));
}

/// Moves the coefficients to the local model's prediction: the inverse Hessian times the change in the penalty's
/// gradient.
template <Scalar T>
void RemlSearch<T>::move_coefficients() {
  local_model.write_gradient_change(posterior.vector);
  posterior.covariance.multiply(0, posterior.vector, posterior.product);
  fitter.iterate.apply_step();
  for (Index j = 0; j < fitter.iterate.x.size(); ++j) fitter.iterate.x[j] -= posterior.product[posterior.positions[j]];
}

template <Scalar T>
void RemlSearch<T>::scale_lambdas(T direction) {
  for (Index k = 0; k < penalties.estimated.size(); ++k)
    penalties.estimated[k].lambda *= exp(direction * local_model.change[k]);
  penalties.update_ridge();
  this->invalidate();
}

template class RemlSearch<float>;
template class RemlSearch<double>;

}  // namespace wilks::internal::additive
