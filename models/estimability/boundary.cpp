#include "boundary.hpp"

#include "row_constraints.hpp"

namespace wilks::internal {
namespace {

/// The bounds of a row whose eta must stay get_margin(bound) inside each bound, unless its y is on that bound.
template <Scalar T, class Margin>
StepBounds<T> get_step_bounds(const MeanDomain<T>& domain, T y, T eta, const Margin& get_margin) {
  const auto get_limit = [&](const auto& bound, T inward) {
    if (!is_finite(bound.eta)) return bound.eta;
    const T multipliers[] = {inward, 0};  // A branch on y would be mispredicted.
    return bound.eta - eta + multipliers[y == bound.mu ? 1 : 0] * get_margin(bound.eta);
  };
  const bool is_increasing = domain.lower.eta < domain.upper.eta;
  return {get_limit(is_increasing ? domain.lower : domain.upper, 1),
          get_limit(is_increasing ? domain.upper : domain.lower, -1)};
}

/// Whether a row that depends on the coefficients has its mean on a bound.
template <Scalar T>
bool has_row_on_bound(BlockedObjective<T>& objective) {
  const GlmLikelihood<T>& likelihood = objective.likelihood;
  const Out<T> z = objective.scratch_vector;
  bool is_found = false;
  objective.get_rows().visit_while(objective.get_estimate().beta, [&](const Block<T>& block) {
    for (Index i = 0; i < block.row_count; ++i) {
      const T distance = abs(block.eta[i] - likelihood.get_domain().get_limit_eta(block.y[i]));
      if (block.weight[i] == 0 || !(distance <= 16 * likelihood.get_eta_tolerance())) continue;
      block.copy_row(i, z);
      for (Index j = 0; j < z.size(); ++j) is_found |= z[j] != 0 && !objective.equations.is_excluded[j];
    }
    return !is_found;
  });
  return find_first_rank(objective.get_rows().get_peers(), is_found) != no_index;
}

}  // namespace

template <Scalar T>
bool find_feasible_start(BlockedObjective<T>& objective, Iterate<T>& iterate, HessianKind hessian, Workspace scratch) {
  GlmLikelihood<T>& likelihood = objective.likelihood;
  if (!likelihood.get_domain().is_bounded()) return false;
  ActiveSetSolver<T>* const solver =
      scratch.create<ActiveSetSolver<T>>(iterate.x.size(), get_constraint_capacity(objective.get_rows().get_shape()));
  if (solver == nullptr || !factor_unweighted(objective)) return false;

  likelihood.set_eta_tolerance(iterate.x);
  std::ranges::fill(iterate.step, T(0));
  for (T margin = likelihood.get_constant_model().eta_scale / 4; margin > likelihood.get_eta_tolerance();
       margin /= 16) {
    const auto get_bounds = [&](T y, T eta) {
      return get_step_bounds(likelihood.get_domain(), y, eta, [margin](T /*bound*/) { return margin; });
    };
    if (RowConstraints<T, BlockedEvaluator<T>>::solve(objective, *solver, iterate.step, get_bounds, 0) ==
        QpStatus::feasible) {
      add_multiple<T>(1, solver->get_step(), iterate.x);
      return iterate.evaluate(objective, hessian);
    }
  }
  return false;
}

template <Scalar T>
Termination minimize_in_domain(BlockedObjective<T>& objective, MinimizerOptions<T> options, Iterate<T>& iterate,
                               Workspace scratch) {
  const GlmLikelihood<T>& likelihood = objective.likelihood;
  ActiveSetSolver<T>* const solver =
      scratch.create<ActiveSetSolver<T>>(iterate.x.size(), get_constraint_capacity(objective.get_rows().get_shape()));
  if (solver == nullptr) return Termination::failed;

  // A row may step onto the bound that its y is on, and nine tenths of the way to any other. One that rounding has
  // carried well past its bound must come back, or the next rounding error would put it out of range.
  const auto get_bounds = [&](T y, T eta) {
    const StepBounds<T> bounds =
        get_step_bounds(likelihood.get_domain(), y, eta, [eta](T bound) { return abs(bound - eta) / 10; });
    const T allowance = likelihood.get_eta_tolerance() / 2;
    return StepBounds<T>{std::min(bounds.lower, std::max(bounds.lower - allowance, T(0))),
                         std::max(bounds.upper, std::min(bounds.upper + allowance, T(0)))};
  };
  RowWorkingSet<T> working_set(objective.evaluator);
  const auto constrain_step = [&](Iterate<T>& current) {
    const QpStatus status =
        RowConstraints<T, BlockedEvaluator<T>>::solve(objective, *solver, objective.equations.whiten_score(),
                                                      get_bounds, likelihood.get_eta_tolerance() / 4, 0, &working_set);
    std::ranges::copy(solver->get_step(), current.step.begin());
    current.evaluation.decrement = solver->get_norm() * solver->get_norm();
    return status == QpStatus::feasible;
  };
  options.hessian = HessianKind::convexified;
  options.constrain_step = constrain_step;
  if (iterate.evaluation.hessian != options.hessian) iterate.evaluate(objective, options.hessian);
  const Termination termination = minimize(objective, options, iterate);
  if (termination != Termination::converged) return termination;

  // The step may end on a bound, so it is checked like any other.
  search_line(objective, HessianKind::none, options.typical_size, iterate);
  objective.get_estimate().is_on_boundary = solver->has_active_constraints() || has_row_on_bound(objective);
  return termination;
}

template bool find_feasible_start(BlockedObjective<float>&, Iterate<float>&, HessianKind, Workspace);
template bool find_feasible_start(BlockedObjective<double>&, Iterate<double>&, HessianKind, Workspace);
template Termination minimize_in_domain(BlockedObjective<float>&, MinimizerOptions<float>, Iterate<float>&, Workspace);
template Termination minimize_in_domain(BlockedObjective<double>&, MinimizerOptions<double>, Iterate<double>&,
                                        Workspace);

}  // namespace wilks::internal
