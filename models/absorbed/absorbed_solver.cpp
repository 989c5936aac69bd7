#include "absorbed_solver.hpp"

#include <algorithm>

#include "../estimability/aliasing.hpp"
#include "../estimability/count_table.hpp"
#include "../solvers/newton.hpp"

// Separation by one or two factors is found in their graph before the fit. Separation that involves the columns, or
// three factors, is found during it: a direction counts only once it is checked against every active row.

namespace wilks::internal {

AbsorbedSolver::AbsorbedSolver(const AbsorbedShape& shape, Workspace& workspace)
    : objective(shape, workspace),
      iterate(add_sizes(shape.column_count, shape.level_count), workspace),
      null_vector_(workspace.allocate<double>(shape.column_count)) {
  iterate.x = workspace.allocate<double>(add_sizes(shape.column_count, shape.level_count));
}

void AbsorbedSolver::bind(GroupedRows& rows, const GlmLikelihood<double>& likelihood, const GlmOptions<double>& options,
                          Workspace scratch) {
  rows_ = &rows;
  likelihood_ = &likelihood;
  options_ = &options;
  scratch_ = scratch;
  objective.bind(rows, likelihood, options.executor);
  const MeanDomain<double>& domain = likelihood.get_domain();
  can_separate_ = domain.get_divergence_sign(likelihood.get_response().min_y) != 0 ||
                  domain.get_divergence_sign(likelihood.get_response().max_y) != 0;
}

/// Factors the unweighted regression of g(y) - offset, which gives both the dependent columns and a start. A y on a
/// bound is first moved inside. The constant model's eta is subtracted, since the tolerance is relative.
bool AbsorbedSolver::regress_on_response() {
  const GroupedRows& rows = *rows_;
  const Link<double>& link = likelihood_->get_link();
  const MeanDomain<double>& domain = likelihood_->get_domain();
  const ConstantModel<double>& constant = likelihood_->get_constant_model();
  const double bound_etas[] = {link((domain.lower.mu + smaller(constant.mu, 1.0)) / 2),
                               link((domain.upper.mu + constant.mu) / 2)};
  const auto transform = [&](double y) { return domain.contains(y) ? link(y) : bound_etas[y > constant.mu ? 1 : 0]; };
  const bool is_identity = likelihood_->is_least_squares();
  const CountTable<double, 32> etas(transform);
  parallel_for(options_->executor, rows.shape.chunk_count, [&](Index chunk, Index /*worker*/) {
    const Index end_row = rows.get_first_row(chunk + 1);
    for (Index row = rows.get_first_row(chunk); row < end_row; ++row) {
      WILKS_PREFETCH(&rows.get_working_response(row) + GroupedRows::prefetch_distance);
      const double y = rows.data.y[row];
      const double eta = is_identity ? y : etas.evaluate(transform, y);
      const double difference = eta - constant.eta - (rows.data.offset.empty() ? 0 : rows.data.offset[row]);
      rows.get_working_response(row) = rows.is_active[row] && is_finite(difference) ? difference : 0;
      objective.least_squares.projection.weights[row] = rows.is_active[row] ? 1 : 0;
    }
  });
  return objective.least_squares.factor_and_reveal_rank(
      likelihood_->is_least_squares() ? AbsorbedLeastSquares::full_accuracy : 1e-12);
}

/// A column that only the separated rows determine is infinite, with each column that it depends on in the others.
void AbsorbedSolver::mark_undetermined_columns(std::span<Role> roles) {
  const AbsorbedLeastSquares& least_squares = objective.least_squares;
  const In<double> squared_norms = least_squares.projection.squared_norms;
  for (Index column = 0; column < roles.size(); ++column) {
    if (!least_squares.is_excluded[column] || roles[column] == Role::aliased) continue;
    roles[column] = Role::infinite;
    compute_null_vector<double>(least_squares.augmented_factor, column, null_vector_);
    for (Index j = 0; j < column; ++j) {
      if (abs(null_vector_[j]) * sqrt(squared_norms[j]) > 1e-7 * sqrt(squared_norms[column])) roles[j] = Role::infinite;
    }
  }
}

/// Leaves the regression of the active rows factored. Aliasing is a property of all the rows, but they need a
/// regression of their own only if the active ones have a dependent column.
bool AbsorbedSolver::find_roles(std::span<Role> roles) {
  const std::span<bool> is_excluded = objective.least_squares.is_excluded;
  std::ranges::fill(is_excluded, false);
  std::ranges::fill(roles, Role::estimated);
  if (!regress_on_response()) return false;
  if (std::ranges::count(is_excluded, true) == 0) return true;

  if (separated_count_ > 0) {
    const std::span<double> was_active = objective.least_squares.fitted;
    std::ranges::copy(rows_->is_active, was_active.begin());
    rows_->activate_all_rows();
    std::ranges::fill(is_excluded, false);
    const bool is_factored = regress_on_response();
    for (Index row = 0; row < was_active.size(); ++row) rows_->is_active[row] = was_active[row] != 0;
    if (!is_factored) return false;
  }
  for (Index j = 0; j < roles.size(); ++j) roles[j] = is_excluded[j] ? Role::aliased : Role::estimated;
  if (separated_count_ == 0) return true;
  if (!regress_on_response()) return false;
  mark_undetermined_columns(roles);
  return true;
}

/// Sets the iterate to the factored regression. Returns whether that is the optimum: it is for unweighted least
/// squares, unless the residuals are so small beside the response that they need a step of refinement.
bool AbsorbedSolver::solve_least_squares() {
  AbsorbedLeastSquares& least_squares = objective.least_squares;
  const Index column_count = rows_->shape.column_count;
  least_squares.solve(iterate.x, iterate.negative_gradient);
  for (double& effect : get_primary_effects()) effect += likelihood_->get_constant_model().eta;

  const Data<double>& data = rows_->data;
  if (!likelihood_->is_least_squares() || !data.weights.empty() || !data.frequencies.empty() || !data.trials.empty())
    return false;
  const double residual_norm = least_squares.augmented_factor(column_count, column_count);
  objective.set_residual_sum(residual_norm * residual_norm);
  return residual_norm * residual_norm > 1e-4 * least_squares.projection.squared_norms[column_count];
}

/// Shifts each primary effect by g(mean y) - g(mean mu). Under the Poisson's log link that is its optimum. Newton's
/// method would move the effect of a level with a small mean by only about 1 a step.
void AbsorbedSolver::match_group_means() {
  const GroupedRows& rows = *rows_;
  const Link<double>& link = likelihood_->get_link();
  objective.compute_means(iterate.x);
  parallel_for(options_->executor, rows.shape.chunk_count, [&](Index chunk, Index /*worker*/) {
    for (Index group = rows.chunk_starts[chunk]; group < rows.chunk_starts[chunk + 1]; ++group) {
      double weight_sum = 0;
      double y_sum = 0;
      double mu_sum = 0;
      for (Index row = rows.group_starts[group]; row < rows.group_starts[group + 1]; ++row) {
        if (!rows.is_active[row]) continue;
        const double weight = rows.data.weight(row);
        weight_sum += weight;
        y_sum += weight * rows.data.y[row];
        mu_sum += weight * objective.least_squares.fitted[row];
      }
      const double shift = link(y_sum / weight_sum) - link(mu_sum / weight_sum);
      if (is_finite(shift)) get_primary_effects()[group] += shift;
    }
  });
}

/// Starts from the iterate, or from the constant model if that is outside the domain.
bool AbsorbedSolver::start() {
  const ResponseSummary<double>& response = likelihood_->get_response();
  const double eta = likelihood_->get_constant_model().eta;
  if (!likelihood_->is_least_squares() && !likelihood_->get_domain().is_bounded()) match_group_means();
  objective.restart();
  if (iterate.evaluate(objective, get_hessian_kind())) return true;
  std::ranges::fill(iterate.x, 0.0);
  std::ranges::fill(get_primary_effects(), eta - response.weighted_offset_sum / response.weight_sum);
  return iterate.evaluate(objective, get_hessian_kind());
}

Index AbsorbedSolver::count_parameters() const {
  return compute_factor_rank(*rows_, scratch_).rank +
         static_cast<Index>(std::ranges::count(objective.least_squares.is_excluded, false));
}

/// If the fitted values of the last regression are a direction of separation, deactivates the rows that it moves.
bool AbsorbedSolver::deactivate_diverging_rows() {
  const In<double> changes = objective.least_squares.fitted;
  double max_progress = 0;
  double max_violation = 0;
  for (Index row = 0; row < changes.size(); ++row) {
    const double progress = get_sign(row) * changes[row];
    max_progress = larger(max_progress, progress);
    if (progress <= 0) max_violation = larger(max_violation, abs(changes[row]));
  }
  if (!(max_violation < 1e-8 * max_progress)) return false;
  if (unseparated_parameter_count_ == no_index) unseparated_parameter_count_ = count_parameters();
  for (Index row = 0; row < changes.size(); ++row) {
    if (!(get_sign(row) * changes[row] > 1e-4 * max_progress)) continue;
    rows_->is_active[row] = false;
    ++separated_count_;
  }
  return true;
}

/// A converged iteration proves that no row is separated, except among those whose mean is within 1e-8 of a bound.
///
/// For those, this is the iterative rectifier of Correia, Guimaraes and Zylkin (2019). It starts from v = 1 on them,
/// and alternately projects v on the model's columns and clears its negative entries. Neither step decreases v'd for a
/// direction of separation d, so there is none if every entry of v falls below 1.
AbsorbedSolver::Outcome AbsorbedSolver::rectify_extreme_rows() {
  constexpr Index max_projection_count = 200;
  constexpr double ordinary_weight = 1e6;
  AbsorbedLeastSquares& least_squares = objective.least_squares;
  const GroupedRows& rows = *rows_;
  const Out<double> weights = least_squares.projection.weights;
  const ConstantModel<double>& constant = likelihood_->get_constant_model();
  const auto is_extreme = [&](Index row) {
    if (get_sign(row) == 0 || !rows.is_active[row]) return false;
    const double score = weights[row] * abs(rows.get_working_response(row));
    return score < 1e-8 * rows.data.weight(row) * constant.information * constant.eta_scale;
  };
  Index first_extreme_row = 0;
  while (first_extreme_row < weights.size() && !is_extreme(first_extreme_row)) ++first_extreme_row;
  if (first_extreme_row == weights.size()) return Outcome::converged;

  iterate.invalidate();
  for (Index row = 0; row < weights.size(); ++row) {
    weights[row] = is_extreme(row) ? 1 : rows.is_active[row] ? ordinary_weight : 0;
    rows.get_working_response(row) = weights[row] == 1 ? get_sign(row) : 0;
  }
  for (Index count = 0; count < max_projection_count; ++count) {
    if (!least_squares.factor(AbsorbedLeastSquares::full_accuracy, AbsorbedLeastSquares::full_accuracy)) break;
    least_squares.solve(iterate.step, iterate.negative_gradient);
    double max_entry = 0;
    for (Index row = first_extreme_row; row < weights.size(); ++row) {
      if (weights[row] != 1) continue;
      const double entry = larger(get_sign(row) * least_squares.fitted[row], 0.0);
      rows.get_working_response(row) = get_sign(row) * entry;
      max_entry = larger(max_entry, entry);
    }
    if (max_entry < 0.99) return Outcome::converged;
    if (deactivate_diverging_rows()) return Outcome::found_separation;
  }
  return Outcome::failed;
}

/// Under separation the steps keep their length while the other rows converge, so they tend to its direction.
AbsorbedSolver::Outcome AbsorbedSolver::minimize_deviance() {
  constexpr Index min_divergence_count = 6;
  constexpr Index rectification_interval = 40;
  const Index first_iteration = iterate.iteration_count;
  bool is_separated = false;
  const auto should_continue = [&](const LineSearchResult<double>& result, double decrement) {
    if (options_->trace) {
      const Out<double> coefficients = null_vector_;
      for (Index j = 0; j < coefficients.size(); ++j) coefficients[j] = iterate.x[j] * rows_->scaling.scale[j];
      options_->trace(
          {iterate.iteration_count, objective.get_statistics().deviance, decrement, result.step_length, coefficients});
    }
    const Index count = iterate.iteration_count - first_iteration;
    is_separated = can_separate_ && count >= min_divergence_count && objective.compute_hessian_change({}) > 0.01 &&
                   deactivate_diverging_rows();
    return !is_separated && (!can_separate_ || count % rectification_interval != 0);
  };
  const MinimizerOptions<double> options{.hessian = get_hessian_kind(),
                                         .max_iterations = options_->max_iterations,
                                         .typical_size = likelihood_->get_constant_model().eta_scale,
                                         .callback = should_continue};
  for (;;) {
    const Termination termination = minimize(objective, options, iterate);
    if (is_separated) return Outcome::found_separation;
    if (can_separate_ && (iterate.is_valid() || iterate.evaluate(objective, options.hessian))) {
      if (const Outcome outcome = rectify_extreme_rows(); outcome != Outcome::converged) return outcome;
      objective.require_full_accuracy();
      if (!iterate.is_valid() && !iterate.evaluate(objective, options.hessian)) return Outcome::failed;
    }
    if (termination != Termination::stopped_by_caller)
      return termination == Termination::converged ? Outcome::converged : Outcome::failed;
  }
}

bool AbsorbedSolver::finish() {
  iterate.apply_step();
  objective.require_full_accuracy();
  return likelihood_->is_canonical() || iterate.evaluate(objective, HessianKind::gauss_newton);
}

Result<bool> AbsorbedSolver::solve(std::span<Role> roles) {
  Outcome outcome = Outcome::found_separation;
  while (outcome == Outcome::found_separation) {
    if (can_separate_)
      separated_count_ += deactivate_rows_separated_by_factors(*rows_, likelihood_->get_domain(), scratch_);
    if (!find_roles(roles)) {
      return Error{Error::Code::not_determined,
                   "the projection on the absorbed factors did not converge: remove a factor that others determine"};
    }
    if (solve_least_squares()) return true;
    if (!start()) {
      return Error{Error::Code::not_determined,
                   "no start puts every mean in range with a finite deviance: rescale the offset or change the link"};
    }
    outcome = minimize_deviance();
  }
  // Rows that are truly separated take a parameter with them. An outlying predictor can imitate them.
  const bool is_confirmed =
      unseparated_parameter_count_ == no_index || count_parameters() < unseparated_parameter_count_;
  if (outcome == Outcome::converged && is_confirmed) return finish();
  iterate.evaluate(objective, HessianKind::gauss_newton);
  return false;
}

bool AbsorbedSolver::refit() {
  iterate.iteration_count = 0;
  return iterate.evaluate(objective, get_hessian_kind()) && minimize_deviance() == Outcome::converged && finish();
}

}  // namespace wilks::internal
