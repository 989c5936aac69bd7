#include "joint_solver.hpp"

#include <algorithm>

#include "../solvers/newton.hpp"
#include "joint_start.hpp"
#include "joint_subsample.hpp"
#include "modified_cholesky.hpp"

namespace wilks::internal::joint {

JointSolver::JointSolver(const JointData& data, const JointOptions& options, Workspace& workspace)
    : objective(data, options, workspace),
      iterate(data.get_coefficient_count(), workspace),
      separation_(data, options.family, workspace),
      cuts_(data, workspace) {
  const Index size = data.get_coefficient_count();
  targets_ = workspace.allocate<double>(data.predictors.size());
  for (std::span<double>* const array : {&iterate.x, &pivots_, &reference_pivots_, &best_x_}) {
    *array = workspace.allocate<double>(size);
  }
  for (std::span<bool>* const array : {&is_aliased, &is_flat, &is_unsteady_, &best_is_flat_}) {
    *array = workspace.allocate<bool>(size);
    std::ranges::fill(*array, false);
  }
  sample_stride_ = choose_sample_stride(data.y.size(), size);
  // A null model takes the same workspace, and may have a subsample where this has none.
  const Index mean_size = choose_sample_stride(data.y.size(), 1) > 1 ? size : 0;
  mean_information_ = workspace.allocate_matrix<double>(mean_size, mean_size);
}

/// Holds the fixed, aliased and flat coefficients, and sets the values of the first two kinds.
void JointSolver::hold_permanent_columns() {
  const JointOptions& options = objective.get_options();
  for (Index j = 0; j < is_flat.size(); ++j) {
    objective.is_held[j] = is_fixed(options, j) || is_aliased[j] || is_flat[j];
    if (is_aliased[j]) iterate.x[j] = 0;
    if (is_fixed(options, j)) iterate.x[j] = options.fixed[j] / objective.layout.scale[j];
  }
}

/// Evaluates the least-squares criterion with every free coefficient at 0, so that the step goes to its minimum.
void JointSolver::evaluate_least_squares() {
  JointEvaluator& evaluator = objective.evaluator;
  const RowLikelihood* const likelihood = std::exchange(evaluator.likelihood, &least_squares_likelihood);
  evaluator.targets = targets_;
  std::ranges::fill(iterate.x, 0.0);
  std::ranges::fill(is_flat, false);
  hold_permanent_columns();
  iterate.evaluate(objective, HessianKind::exact);
  evaluator.targets = {};
  evaluator.likelihood = likelihood;
}

/// Shortens a step that could pass over an interior maximum onto the plateau toward a limit.
void JointSolver::limit_step() const {
  if (objective.get_options().family.is_categorical()) return;
  double length = 1;
  for (const JointLayout::Predictor& predictor : objective.layout.predictors.subspan(1)) {
    const double max_step = 2 + find_max_magnitude<double>(predictor.select(iterate.x));
    length = smaller(length, max_step / find_max_magnitude<double>(predictor.select(iterate.step)));
  }
  for (double& entry : iterate.step) entry *= length;
}

void JointSolver::minimize_approximately(double sufficient_decrement) {
  if (!iterate.evaluate(objective, HessianKind::exact)) return;
  const auto step_rule = [this](Iterate<double>& current) {
    limit_step();
    current.evaluation.decrement = dot<double>(current.negative_gradient, current.step);
    return HessianKind::exact;
  };
  iterate.iteration_count = 0;
  const double unit = objective.response.unit_weight * objective.get_sample_multiplier();
  const Termination termination = minimize<double>(objective,
                                                   {.max_iterations = 40,
                                                    .typical_size = objective.mean_unit,
                                                    .sufficient_decrement = sufficient_decrement * unit,
                                                    .step_rule = step_rule},
                                                   iterate);
  if (termination == Termination::failed) iterate.evaluate(objective, HessianKind::exact);
}

/// Minimizes roughly in a range of the coefficients, with the others held.
void JointSolver::minimize_predictors(Index first_coefficient, Index end_coefficient) {
  for (Index j = 0; j < is_flat.size(); ++j) {
    if (j < first_coefficient || j >= end_coefficient) objective.is_held[j] = true;
  }
  minimize_approximately(0.1);
  hold_permanent_columns();
}

JointSolver::Outcome JointSolver::minimize_to_convergence(bool detects_limits) {
  if (!iterate.evaluate(objective, HessianKind::exact)) return Outcome::failed;
  const auto compare_pivots = [this] {
    for (Index j = 0; j < pivots_.size(); ++j) {
      const double pivot = objective.factor(j, j) * objective.factor(j, j);
      is_unsteady_[j] = abs(pivot - pivots_[j]) > 0.1 * pivot || pivot < 1e-9 * reference_pivots_[j];
      pivots_[j] = pivot;
    }
  };
  // Under a heavy-tailed link the decrement decays slowly, so the tolerance is relaxed after many iterations.
  const auto get_negligible_decrement = [this] {
    const double tolerance = iterate.iteration_count < 100 ? 1e-10 : 1e-5;
    return tolerance * objective.response.unit_weight + iterate.evaluation.value_error;
  };
  double previous_decrement = iterate.evaluation.decrement;
  Index negligible_count = 0;
  const auto step_rule = [&](Iterate<double>& current) {
    previous_decrement = current.evaluation.decrement;
    limit_step();
    current.evaluation.decrement = dot<double>(current.negative_gradient, current.step);
    return HessianKind::exact;
  };
  const auto should_continue = [&](const LineSearchResult<double>& /*result*/, double /*decrement*/) {
    compare_pivots();
    // A decrement that grows is leaving a plateau.
    const double decrement = iterate.evaluation.decrement;
    const double max_decrement = get_negligible_decrement();
    const bool is_negligible = decrement < max_decrement && decrement < 1.5 * previous_decrement + 1e-4 * max_decrement;
    negligible_count = is_negligible ? negligible_count + 1 : 0;
    return negligible_count < 3 || !detects_limits;
  };
  std::ranges::fill(pivots_, not_a_number<double>);
  compare_pivots();
  const Termination termination = minimize<double>(objective,
                                                   {.max_iterations = objective.get_options().max_iterations,
                                                    .typical_size = objective.mean_unit,
                                                    .step_rule = step_rule,
                                                    .callback = should_continue},
                                                   iterate);
  if (termination == Termination::iteration_limit) return Outcome::failed;
  if (termination == Termination::failed) {
    const bool is_valid = iterate.evaluate(objective, HessianKind::exact);
    if (!is_valid || !(iterate.evaluation.decrement < 100 * get_negligible_decrement())) return Outcome::failed;
  }
  // A variance that has collapsed to the rounding error of y is no maximum.
  if (iterate.evaluation.value_error > 1e-4 * objective.response.weight) return Outcome::failed;
  for (Index j = 0; j < pivots_.size(); ++j) {
    const double noise = 2 * larger(min_relative_pivot * abs(objective.information(j, j)), min_absolute_pivot);
    const bool is_diverging = termination != Termination::converged && is_unsteady_[j];
    is_unsteady_[j] = !objective.is_held[j] && (is_diverging || pivots_[j] < noise);
  }
  if (std::ranges::count(is_unsteady_, true) > 0) return Outcome::diverging;
  return iterate.evaluation.hessian == HessianKind::exact ? Outcome::converged : Outcome::failed;
}

bool JointSolver::refit() {
  iterate.iteration_count = 0;
  return minimize_to_convergence() == Outcome::converged;
}

bool JointSolver::minimize_to_limit() {
  iterate.iteration_count = 0;
  while (true) {
    const Outcome outcome = minimize_to_convergence();
    if (outcome != Outcome::diverging) return outcome == Outcome::converged;
    for (Index j = 0; j < is_flat.size(); ++j) is_flat[j] = is_flat[j] || is_unsteady_[j];
    hold_permanent_columns();
  }
}

}  // namespace wilks::internal::joint
