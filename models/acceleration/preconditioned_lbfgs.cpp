#include "preconditioned_lbfgs.hpp"

#include <algorithm>

#include "level_steps.hpp"

namespace wilks::internal {

template <Scalar T>
void PreconditionedLbfgs<T>::bind(const BlockedObjective<T>& objective, T sufficient_decrement) {
  objective_ = &objective;
  sufficient_decrement_ = sufficient_decrement;
}

template <Scalar T>
HessianKind PreconditionedLbfgs<T>::compute_step(Iterate<T>& iterate) {
  const Evaluation<T>& evaluation = iterate.evaluation;
  if (evaluation.hessian == HessianKind::approximate) approximation_error_ = evaluation.decrement_error;
  const bool is_newton_step = evaluation.hessian != HessianKind::none && evaluation.step_error < 1;
  if (is_newton_step) {
    history_.clear();
    correct_level_steps(*objective_, iterate);
  } else {
    if (previous_decrement_ > 0) history_.add_pair(iterate.displacement, previous_gradient_, iterate.negative_gradient);
    if (evaluation.hessian == HessianKind::none || !history_.is_empty()) compute_lbfgs_step(iterate);
  }
  const HessianKind next =
      choose_hessian(evaluation, objective_->estimate_hessian_change(iterate.step), is_newton_step);
  std::ranges::copy(iterate.negative_gradient, previous_gradient_.begin());
  previous_decrement_ = evaluation.decrement;
  was_newton_step_ = is_newton_step;
  return next;
}

template <Scalar T>
void PreconditionedLbfgs<T>::compute_lbfgs_step(Iterate<T>& iterate) {
  std::ranges::copy(iterate.negative_gradient, iterate.step.begin());
  history_.solve(iterate.step, [&](Out<T> vector) { objective_->solve(vector); });
  iterate.evaluation.decrement = dot<T>(iterate.negative_gradient, iterate.step);
  if (iterate.evaluation.decrement > 0 || history_.is_empty()) return;
  history_.clear();  // Rounding errors have made the correction indefinite.
  compute_lbfgs_step(iterate);
}

/// Predicts how many steps remain from the rate at which the decrement falls. That is quadratic for Newton's steps.
template <Scalar T>
HessianKind PreconditionedLbfgs<T>::choose_hessian(const Evaluation<T>& evaluation, T hessian_change,
                                                   bool is_newton_step) const {
  T rate = previous_decrement_ > 0 ? evaluation.decrement / previous_decrement_ : T(0.02);
  if (is_newton_step) rate = was_newton_step_ ? rate * rate : std::min(rate, hessian_change * hessian_change / 16);
  Evaluation<T> last = evaluation;
  last.step_error = std::min(objective_->get_gauss_newton_error(), is_newton_step ? 4 * hessian_change : 1);
  if (last.hessian == HessianKind::approximate) last.decrement_error = 0;
  const T tolerance_ratio = sufficient_decrement_ > 0 ? evaluation.decrement / sufficient_decrement_
                                                      : compute_tolerance_ratio(last, hessian_change);
  const T remaining_steps = rate < 1 ? log(tolerance_ratio) / -log(rate) : infinity<T>;

  // The last pass must form the expected information. Too early wastes its cost, and too late wastes a pass. An
  // approximate minimum on all the rows, as for a profile, needs none.
  const T cost = objective_->evaluator.estimate_factorization_cost(objective_->equations);
  const bool is_within_tolerance = last.decrement <= last.decrement_tolerance + last.decrement_error;
  const bool needs_information =
      sufficient_decrement_ == 0 || cost < 1 || objective_->evaluator.sums.rows.is_subsample();
  if (is_within_tolerance || (needs_information && remaining_steps <= (cost < 1 ? 2 : cost < 2 ? 1 : T(0.7))))
    return HessianKind::gauss_newton;

  // The margin allows for the rising rate of L-BFGS, and for the steps that a new factor needs too.
  const bool is_factor_new = evaluation.hessian != HessianKind::none && history_.is_empty();
  if (cost >= 1 && (is_factor_new || remaining_steps <= T(1.3) * cost + 3)) return HessianKind::none;
  return evaluation.decrement > approximation_error_ ? HessianKind::approximate : HessianKind::exact;
}

template <Scalar T>
Termination minimize_preconditioned_lbfgs(BlockedObjective<T>& objective, MinimizerOptions<T> options,
                                          Iterate<T>& iterate, Workspace scratch) {
  PreconditionedLbfgs<T> rule(objective.evaluator.sums.rows.get_shape(), scratch);
  rule.bind(objective, options.sufficient_decrement);
  const auto compute_step = [&rule](Iterate<T>& current) { return rule.compute_step(current); };
  options.step_rule = compute_step;
  const Termination termination = minimize(objective, options, iterate);
  if (termination != Termination::failed) return termination;

  // An outdated factor may have caused that, so Newton's method continues.
  options.step_rule = {};
  options.hessian = HessianKind::exact;
  iterate.evaluate(objective, HessianKind::gauss_newton);
  return minimize(objective, options, iterate);
}

template class PreconditionedLbfgs<float>;
template class PreconditionedLbfgs<double>;
template Termination minimize_preconditioned_lbfgs(BlockedObjective<float>&, MinimizerOptions<float>, Iterate<float>&,
                                                   Workspace);
template Termination minimize_preconditioned_lbfgs(BlockedObjective<double>&, MinimizerOptions<double>,
                                                   Iterate<double>&, Workspace);

}  // namespace wilks::internal
