#include "blocked_objective.hpp"

namespace wilks::internal {

template <Scalar T>
void BlockedObjective<T>::set_penalties(QuadraticPenalty<T> quadratic, InformationPenalty jeffreys) {
  const Data<T>& data = this->get_rows().get_data();
  evaluator.reset(data.is_in_memory() ? data.x.rows : static_cast<Index>(likelihood.get_response().row_count),
                  quadratic);
  jeffreys_ = jeffreys;
  this->is_jeffreys_penalized = jeffreys != nullptr;
}

/// A step of Fisher scoring has an unknown error unless the link is canonical. The observed information of a nearby
/// point gives a lagged step whose error is known, so that the pass which forms the expected information can be the
/// last.
template <Scalar T>
void BlockedObjective<T>::compute_evaluation(Iterate<T>& iterate, HessianKind hessian, T cutoff) {
  const In<T> beta = iterate.x;
  const Out<T> step = iterate.step;
  likelihood.set_eta_tolerance(beta);
  const T lagged_error = hessian == HessianKind::gauss_newton ? estimate_lagged_step_error(beta) : 1;
  const bool is_lagged = lagged_error < T(0.1);
  hessian = accumulate_likelihood(beta, hessian, 2 * cutoff, is_lagged ? step : Out<T>{});
  this->describe_pass(hessian, iterate);
  if (hessian == HessianKind::none || !iterate.is_valid()) return;

  Evaluation<T>& evaluation = iterate.evaluation;
  evaluation.decrement = is_lagged ? dot<T>(equations.score, step) : equations.solve(step);
  if (hessian == HessianKind::exact || hessian == HessianKind::approximate) evaluation.step_error = min_step_error;
  if (hessian == HessianKind::gauss_newton) evaluation.step_error = get_gauss_newton_error();
  if (is_lagged) evaluation.step_error = lagged_error;
  if (hessian == HessianKind::gauss_newton && is_unpenalized_least_squares()) {
    evaluation.step_error = estimate_least_squares_error(evaluation.decrement);
  }
  if (jeffreys_ != nullptr) {
    // The log determinant and the leverages have the relative error of the factor, and that of W from rounding eta.
    T error = epsilon<T> * (equations.needs_qr() ? sqrt(equations.condition) : equations.condition);
    for (const T coefficient : beta) error += epsilon<T> * abs(coefficient);
    evaluation.value_error += 4 * static_cast<T>(beta.size()) * error;
    evaluation.decrement_error += static_cast<T>(beta.size()) * error * error;
  }
  if (hessian == HessianKind::approximate) {
    evaluation.decrement_error +=
        equations.sum_error * equations.sum_error * equations.condition * last_statistics.deviance;
  }
}

/// Returns the kind of Hessian that the factor then holds for beta. The observed information is replaced by the
/// expected where it is not positive definite, and is convexified for QR.
template <Scalar T>
HessianKind BlockedObjective<T>::accumulate_likelihood(In<T> beta, HessianKind hessian, T cutoff, Out<T> lagged_step) {
  if (jeffreys_ != nullptr) {
    last_statistics = jeffreys_(*this, beta);
    return HessianKind::gauss_newton;
  }
  const auto compute_weights = [&](Block<T>& block) { return likelihood.compute_working_weights(block, hessian); };
  const Factorization precision =
      hessian == HessianKind::approximate ? Factorization::approximate : Factorization::exact;
  if (hessian == HessianKind::approximate) hessian = HessianKind::exact;
  if (hessian == HessianKind::exact && likelihood.is_canonical()) hessian = HessianKind::gauss_newton;
  if (hessian == HessianKind::exact && equations.needs_qr()) hessian = HessianKind::convexified;

  const bool is_factor_constant =
      factored_hessian == HessianKind::gauss_newton && likelihood.has_constant_information();
  if (hessian == HessianKind::none && is_factor_constant) hessian = HessianKind::gauss_newton;
  if (hessian == HessianKind::none || (hessian == HessianKind::gauss_newton && is_factor_constant)) {
    const T max_derivative = last_statistics.max_log_weight_derivative;
    last_statistics = this->accumulate({beta, compute_weights, Factorization::none});
    if (hessian == HessianKind::none) last_statistics.max_log_weight_derivative = max_derivative;
    return hessian;
  }

  if (hessian == HessianKind::exact) {
    last_statistics = this->accumulate({beta, compute_weights, precision, /*qr_cutoff=*/-infinity<T>});
    if (!equations.is_factored && is_finite(last_statistics.deviance) && last_statistics.deviance <= cutoff) {
      hessian = HessianKind::gauss_newton;
    }
  }
  if (hessian != HessianKind::exact) {
    last_statistics = evaluator.accumulate({beta, compute_weights, precision, cutoff}, equations, lagged_step);
  }
  const bool is_single = equations.sum_error > 0;
  const bool is_reusable = equations.is_factored && (hessian == HessianKind::exact || !is_single);
  factored_hessian = is_reusable ? hessian : HessianKind::none;
  std::ranges::copy(beta, factored_beta_.begin());
  return is_single ? HessianKind::approximate : hessian;
}

template <Scalar T>
T BlockedObjective<T>::estimate_lagged_step_error(In<T> beta) const {
  if (factored_hessian != HessianKind::exact || equations.needs_qr()) return 1;
  const Out<T> displacement = this->scratch_vector;
  for (Index j = 0; j < beta.size(); ++j) displacement[j] = beta[j] - factored_beta_[j];
  const T error = 4 * (this->estimate_hessian_change(displacement) + equations.sum_error * equations.condition);
  return std::max(error, min_step_error);
}

/// The normal equations give a step, and the deviance after it, with a relative error of epsilon times the condition
/// number. Where that leaves three quarters of the deviance's digits, least squares needs no second pass.
template <Scalar T>
T BlockedObjective<T>::estimate_least_squares_error(T decrement) const {
  const T min_deviance = last_statistics.deviance - decrement;
  const T error = epsilon<T> * equations.condition;
  if (!(error * decrement < epsilon_to<T>(3, 4) * min_deviance)) return min_step_error;
  return std::min(error * sqrt(last_statistics.deviance / min_deviance), min_step_error);
}

template <Scalar T>
void BlockedObjective<T>::account_for_last_step(T decrement) {
  if (!is_unpenalized_least_squares()) return;
  last_statistics.deviance = last_statistics.pearson = std::max(last_statistics.deviance - decrement, T(0));
}

template <Scalar T>
bool BlockedObjective<T>::is_unpenalized_least_squares() const {
  return likelihood.is_least_squares() && !likelihood.get_domain().is_bounded() && !evaluator.get_penalty();
}

template class BlockedObjective<float>;
template class BlockedObjective<double>;

}  // namespace wilks::internal
