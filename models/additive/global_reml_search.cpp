#include "global_reml_search.hpp"

#include <algorithm>

namespace wilks::internal::additive {

template <Scalar T>
bool GlobalRemlSearch<T>::choose_lambdas() {
  constexpr int max_improvement_count = 20;
  if (local_model.penalties.empty()) return true;
  if (!this->find_local_minimum()) return false;
  RestartOutcome outcome = RestartOutcome::improved;
  for (int count = 0; count < max_improvement_count && outcome == RestartOutcome::improved; ++count) {
    outcome = try_restarts();
  }
  return outcome != RestartOutcome::failed;
}

/// Tries each start until one leads to a lower minimum. The first are those that a scan of each lambda finds. The rest
/// change all the lambdas at once, since one smooth's signal can be masked by another's or be fitted by another.
template <Scalar T>
auto GlobalRemlSearch<T>::try_restarts() -> RestartOutcome {
  if (is_on_boundary()) return RestartOutcome::no_improvement;
  const Index penalty_count = local_model.penalties.size();
  for (Index k = 0; k < penalty_count; ++k) {
    for (const T direction : {T(-1), T(1)}) {
      const std::optional<T> change = scan_penalty(k, direction);
      if (!change) continue;
      std::ranges::fill(local_model.change, T(0));
      local_model.change[k] = *change;
      if (const RestartOutcome outcome = try_restart(); outcome != RestartOutcome::no_improvement) return outcome;
    }
  }
  // With many dense coefficients beside eliminated ones, as for crossed groups, each start costs as much as a fit.
  constexpr Index max_border_size = 100;
  const BorderedSize& size = this->posterior.covariance.get_size();
  if (penalty_count == 1 || (size.level_count > 0 && size.dense_count > max_border_size))
    return RestartOutcome::no_improvement;

  // Start 0 has every smooth nearly unpenalized, and start 1 every smooth nearly linear. Start k + 2 has only penalty k
  // nearly linear. Each start costs the cube of the coefficient count, so those last are limited to small models.
  constexpr Index max_penalties_with_own_start = 8;
  const Index start_count = 2 + (penalty_count <= max_penalties_with_own_start ? penalty_count : 0);
  for (Index start = 0; start < start_count; ++start) {
    for (Index k = 0; k < penalty_count; ++k) {
      const auto [low, high] = local_model.get_transition_range(k);
      local_model.change[k] = start == 1 || start == k + 2 ? high + 2 : low;
    }
    if (const RestartOutcome outcome = try_restart(); outcome != RestartOutcome::no_improvement) return outcome;
  }
  return RestartOutcome::no_improvement;
}

/// Steps the log lambda of penalty k by `direction`, with the others fixed. Returns the change with the lowest
/// criterion among those past a local maximum, if there are any.
template <Scalar T>
std::optional<T> GlobalRemlSearch<T>::scan_penalty(Index k, T direction) {
  constexpr T min_decrease = epsilon_to<T>(1, 5);
  // The effects of so many groups have one minimum, and a scan would repeat the elimination of them all.
  if (this->posterior.is_eliminated(local_model.penalties[k].first)) return {};
  Workspace memory{scan_memory_};
  LocalReml<T> model(1, {0, 0, local_model.penalties[k].weights.size()}, memory);
  model.penalties = local_model.penalties.subspan(k, 1);
  model.scale = local_model.scale;
  model.deviance = local_model.deviance;
  if (!this->prepare_model(model)) return {};

  std::optional<T> best_change;
  T max_value = 0;
  T best_value = infinity<T>;
  for (T t = direction; LocalReml<T>::get_min_change() <= t && t <= LocalReml<T>::get_max_change(); t += direction) {
    const T value = model.evaluate({&t, 1});
    if (is_nan(value)) break;
    max_value = larger(max_value, value);
    if (value > smaller(max_value, best_value) - min_decrease) continue;
    best_value = value;
    best_change = t;
  }
  return best_change;
}

/// Minimizes the local model from its `change`. If the result is promising, searches from there on the rows, and keeps
/// the lower of the two minima.
template <Scalar T>
auto GlobalRemlSearch<T>::try_restart() -> RestartOutcome {
  // The model's error comes from the cubic term of the log-likelihood, which decreases as the square root of the row
  // count.
  const T model_error = 100 / sqrt(fitter.objective.likelihood.get_response().observation_count);
  const T predicted_decrease = local_model.minimize_from_change();
  if (!(predicted_decrease > -model_error && local_model.get_max_edf_change() > T(0.1))) {
    return RestartOutcome::no_improvement;
  }

  const auto from = this->compute_reml_terms();
  DevianceScale<T> scale = local_model.scale;
  std::ranges::copy(fitter.iterate.x, best_beta_.begin());
  std::ranges::transform(penalties.estimated, best_lambdas_.begin(), &DiagonalPenalty<T>::lambda);
  this->move_coefficients();
  this->scale_lambdas(1);
  if (this->find_local_minimum() && !is_on_boundary()) {
    scale.df = (scale.df + local_model.scale.df) / 2;  // The trapezoid rule, where df depends on the dispersion.
    if (this->compute_decrease(from, scale) > 100 * this->tolerance + this->estimate_criterion_error())
      return RestartOutcome::improved;
  }
  std::ranges::copy(best_beta_, fitter.iterate.x.begin());
  for (Index k = 0; k < best_lambdas_.size(); ++k) penalties.estimated[k].lambda = best_lambdas_[k];
  penalties.update_ridge();
  this->invalidate();
  return this->find_local_minimum() ? RestartOutcome::no_improvement : RestartOutcome::failed;
}

template class GlobalRemlSearch<float>;
template class GlobalRemlSearch<double>;

}  // namespace wilks::internal::additive
