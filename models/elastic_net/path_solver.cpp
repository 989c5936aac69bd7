#include "path_solver.hpp"

namespace wilks::internal {
namespace {

/// The relative decrement below which a solution is as accurate as rounding allows, once the step is applied.
constexpr double rounding_tolerance = 1e-17;
/// A looser one, at which coefficients that have a finite optimum are already close to it.
constexpr double finite_optimum_tolerance = 1e-10;

}  // namespace

/// The matrix must repay its formation within a path, and a product with it must not cost much more than a pass.
bool PathSolver::should_store_hessian(Index size) const {
  const Index product_cost = loss_.estimate_product_cost();
  return size <= gram_.rows && loss_.estimate_gram_cost(0, size) <= 512 * product_cost &&
         size * size / product_cost <= 16 * loss_.get_dimensions().row_count;
}

/// Once this holds, the working set never changes again.
bool PathSolver::keeps_every_group() const {
  return working_set_.has_every_group() && should_store_hessian(working_set_.get_size());
}

bool PathSolver::is_hessian_stale() {
  if (evaluation_count_ == 0) return false;
  if (is_hessian_stored_ && loss_.is_least_squares()) return false;
  if (!is_hessian_stored_ || loss_.has_barrier()) return true;
  const double weight_change = loss_.measure_weight_change();
  if (weight_change < 1e-12) return false;
  const Index formation_cost = loss_.estimate_gram_cost(0, working_set_.get_size()) / loss_.estimate_product_cost();
  // About half the passes that evaluate later points would be needed even with the exact Hessian.
  const Index max_extra_count = later_path_.empty() ? formation_cost : 2 * formation_cost;
  return !(weight_change < (is_precise_ ? 0.01 : 0.25)) || extra_evaluation_count_ >= max_extra_count;
}

void PathSolver::update_hessian() {
  const bool changes_form = is_hessian_stored_ != should_store_hessian(working_set_.get_size());
  if (hessian_size_ == 0 || changes_form || is_hessian_stale()) {
    if (!is_fitting_null_model_ && !keeps_every_group()) {
      working_set_.remove_groups(x_, points_[current_index - 1].x, gradient_, screening_level_);
      loss_.set_working_columns(working_set_.get_column_mask());
    }
    loss_.update_hessian();
    quadratic_solver_.reset_preconditioner();
    is_hessian_stored_ = should_store_hessian(working_set_.get_size());
    hessian_size_ = evaluation_count_ = extra_evaluation_count_ = 0;
  }
  const std::span<const Index> coefficients = working_set_.get_coefficients();
  if (hessian_size_ == coefficients.size()) return;
  if (is_hessian_stored_) {
    loss_.extend_gram_matrix(coefficients, hessian_size_, gram_);
  } else {
    loss_.compute_hessian_diagonal(product_);
  }
  for (Index k = hessian_size_; k < coefficients.size(); ++k)
    diagonal_[k] = is_hessian_stored_ ? gram_(k, k) : product_[coefficients[k]];
  hessian_size_ = coefficients.size();
}

/// Both arrays are in the order of the working set.
void PathSolver::multiply_by_hessian(In<double> direction, Out<double> product) {
  const std::span<const Index> coefficients = working_set_.get_coefficients();
  const Index size = coefficients.size();
  if (is_hessian_stored_) {
    std::ranges::fill(product, 0.0);
    for (Index first = 0, end = 0; first < size; first = ++end) {
      while (end < size && direction[end] != 0) ++end;
      if (end == first) continue;
      add_product<double>(gram_.block(0, first, size, end - first), direction.subspan(first, end - first), product);
    }
    return;
  }
  for (Index k = 0; k < size; ++k) direction_[coefficients[k]] = direction[k];
  loss_.multiply_by_hessian(direction_, product_);
  for (Index k = 0; k < size; ++k) {
    product[k] = product_[coefficients[k]];
    direction_[coefficients[k]] = 0;
  }
}

void PathSolver::compute_evaluation(Iterate<double>& iterate, HessianKind /*hessian*/, double /*cutoff*/) {
  is_gradient_complete_ = !is_precise_ && loss_.evaluate_expansion(x_, gradient_);
  if (!is_gradient_complete_) later_path_.empty() ? loss_.evaluate(x_, gradient_) : evaluate_with_later_points();
  ++evaluation_count_;
  ++extra_evaluation_count_;
  add_penalty(iterate);
}

/// Completes an evaluation of the loss. The iterate's gradient is that of the objective where it is smooth, and 0 in a
/// group that is 0.
void PathSolver::add_penalty(Iterate<double>& iterate) {
  const ElasticNetLoss::Summary& summary = loss_.get_summary();
  loss_value_ = summary.value;
  double value = summary.value;
  double eta_size = loss_.get_max_offset();
  for (const PenaltyGroup& entry : working_set_.get_groups()) {
    const PenaltyGroup group = working_set_.locate_group(entry);
    value += lambda_ * group.compute_penalty(x_);
    const double multiplier = lambda_ * group.compute_gradient_multiplier(x_);
    const bool is_at_kink = lambda_ * group.norm_weight > 0 && group.compute_norm(x_) == 0;
    for (Index j = group.first; j < group.get_end(); ++j) {
      iterate.negative_gradient[j] = is_at_kink ? 0 : -(gradient_[j] + multiplier * x_[j]);
      eta_size += abs(x_[j]);
    }
  }
  eta_error_ = 4 * epsilon<double> * eta_size;
  const double value_error =
      1e-13 * (abs(value) + initial_loss_) + eta_error_ * sqrt(abs(value)) * sqrt(summary.weight_sum);
  iterate.evaluation = {.value = value, .value_error = is_finite(value) ? value_error : 0};
}

void PathSolver::gather_model(In<double> x, In<double> gradient) {
  const std::span<const Index> coefficients = working_set_.get_coefficients();
  for (Index k = 0; k < coefficients.size(); ++k) {
    model_x_[k] = x[coefficients[k]];
    model_gradient_[k] = gradient[coefficients[k]];
  }
}

/// Moves model_x_ and model_gradient_ to the minimum of the penalized model.
void PathSolver::minimize_model(double lambda) {
  const Index size = working_set_.get_size();
  const auto multiply = [this](In<double> direction, Out<double> product) { multiply_by_hessian(direction, product); };
  const double path_tolerance = is_hessian_stored_ ? 1e-3 : 1e-4;
  const PenalizedQuadratic problem{working_set_.get_groups(),
                                   lambda,
                                   multiply,
                                   diagonal_,
                                   is_hessian_stored_ ? gram_.block(0, 0, size, size) : MatrixView<double>{},
                                   is_precise_ ? 1e-10 : path_tolerance,
                                   loss_.get_scratch()};
  if (size > 0) quadratic_solver_.minimize(problem, model_x_.first(size), model_gradient_.first(size));
}

/// The decrement of a step d is -(g'd + penalty(x + d) - penalty(x)), which is at least d'Hd.
void PathSolver::compute_proximal_step() {
  update_hessian();
  gather_model(x_, gradient_);
  minimize_model(lambda_);
  std::ranges::fill(iterate_.step, 0.0);
  const std::span<const Index> coefficients = working_set_.get_coefficients();
  for (Index k = 0; k < coefficients.size(); ++k) iterate_.step[coefficients[k]] = model_x_[k] - x_[coefficients[k]];
  double decrement = 0;
  for (const PenaltyGroup& entry : working_set_.get_groups()) {
    const PenaltyGroup group = working_set_.locate_group(entry);
    for (Index k = 0; k < group.size; ++k) product_[group.first + k] = model_x_[entry.first + k];
    decrement -= group.compute_dot(gradient_, iterate_.step) + lambda_ * group.compute_penalty_change(x_, product_);
  }
  iterate_.evaluation.decrement = abs(decrement);
}

/// Takes the last step with no evaluation. The loss and its gradient become those of the quadratic model.
void PathSolver::apply_step() {
  const std::span<const Index> coefficients = working_set_.get_coefficients();
  for (Index k = 0; k < coefficients.size(); ++k) {
    const Index j = coefficients[k];
    loss_value_ += (gradient_[j] + model_gradient_[k]) / 2 * iterate_.step[j];
    x_[j] = model_x_[k];
    gradient_[j] = model_gradient_[k];
  }
}

bool PathSolver::admit_groups(double level, double margin) {
  if (working_set_.has_every_group()) return false;
  if (!std::exchange(is_gradient_complete_, true)) {
    // The strong rule of the next lambda uses the same estimates, at a lower level.
    loss_.estimate_other_gradient(0.8 * level * working_set_.get_min_entry_slope(), gradient_, gradient_errors_);
  }
  const auto make_exact = [this](Index j) {
    if (std::exchange(gradient_errors_[j], 0) != 0) gradient_[j] = loss_.compute_derivative(j);
  };
  if (!working_set_.admit_groups(gradient_, gradient_errors_, make_exact, level, margin)) return false;
  loss_.set_working_columns(working_set_.get_column_mask());
  return true;
}

/// The iterate must have been evaluated. By the Cauchy-Schwarz inequality, the last step changes the derivative for a
/// standardized column by at most sqrt(max_information * decrement), so the other groups are tested with that margin.
void PathSolver::correct_solution(double tolerance) {
  const ElasticNetLoss::Summary& summary = loss_.get_summary();
  MinimizerOptions<double> options{.hessian = HessianKind::none, .max_iterations = options_->max_iterations};
  double decrement = infinity<double>;
  const auto compute_threshold = [&](double fraction) {
    return fraction * (abs(iterate_.evaluation.value) + 1e-4 * initial_loss_) +
           eta_error_ * eta_error_ * summary.weight_sum + smallest_normal<double>;
  };
  const auto step_rule = [&](Iterate<double>& iterate) {
    compute_proximal_step();
    decrement = iterate.evaluation.decrement;
    options.sufficient_decrement = compute_threshold(tolerance);
    return HessianKind::none;
  };
  options.step_rule = step_rule;
  Termination termination{};
  do {
    iterate_.iteration_count = 0;
    termination = minimize<double>(*this, options, iterate_);
    if (termination == Termination::failed) iterate_.evaluate(*this, HessianKind::none);
    // Rounding errors can stop the line search before the tolerance is reached.
    if (termination != Termination::converged && !(decrement <= compute_threshold(finite_optimum_tolerance))) {
      status_ = Status::not_converged;
      return;
    }
  } while (!is_fitting_null_model_ && admit_groups(lambda_, sqrt(summary.max_information * decrement)));
  if (termination == Termination::converged && !loss_.has_barrier()) apply_step();
}

/// Under separation the objective converges while some coefficients keep a constant speed, and the information of some
/// rows tends to 0.
void PathSolver::solve_to_rounding_error() {
  is_precise_ = true;
  correct_solution(finite_optimum_tolerance);
  copy_vector<double>(x_, saved_x_);
  iterate_.evaluate(*this, HessianKind::none);
  correct_solution(rounding_tolerance);
  iterate_.evaluate(*this, HessianKind::none);
  is_precise_ = false;

  add_multiple<double>(-1, x_, saved_x_);
  const ElasticNetLoss::Summary& summary = loss_.get_summary();
  const bool is_diverging = lambda_ == 0 && summary.min_information < 1e-9 * larger(summary.weight_sum, 1.0) &&
                            find_max_magnitude<double>(saved_x_) > 1e-3 * (1 + find_max_magnitude<double>(x_));
  if (!iterate_.is_valid()) status_ = Status::not_converged;
  if (status_ == Status::converged && is_diverging) status_ = Status::separated;
  if (status_ == Status::converged && summary.is_on_boundary && !is_fitting_null_model_) status_ = Status::boundary;
}

Result<void> PathSolver::start(const Data<double>& data, const ElasticNetOptions& options, Index fold,
                               Index fold_count) {
  if (const Result<void> bound = loss_.bind(data, options, fold, fold_count); !bound) return bound;
  options_ = &options;
  status_ = Status::converged;
  lambda_ = initial_loss_ = 0;
  hessian_size_ = 0;
  is_fitting_null_model_ = true;
  iterate_.x = x_;
  for (const std::span<double> array : {gradient_, gradient_errors_, direction_, iterate_.negative_gradient})
    std::ranges::fill(array, 0.0);
  working_set_.initialize(loss_.get_design(), options);
  loss_.set_working_columns(working_set_.get_column_mask());
  loss_.compute_start(x_);
  if (!iterate_.evaluate(*this, HessianKind::none)) {
    return make_error(Error::Code::bad_value,
                      "the model with no penalized columns has an infinite deviance: add an intercept, use a link that "
                      "keeps the mean in range, or change the units of the response");
  }
  initial_loss_ = abs(loss_value_);
  solve_to_rounding_error();
  is_fitting_null_model_ = false;
  loss_.complete_gradient(gradient_);
  is_gradient_complete_ = true;
  lambda_ = max_lambda_ = working_set_.compute_max_lambda(gradient_);
  for (Point& point : points_) point = {.x = point.x, .gradient = point.gradient};
  copy_vector<double>(x_, points_[current_index - 1].x);

  const ElasticNetDimensions& dimensions = loss_.get_dimensions();
  const bool has_expansion = loss_.is_least_squares() && dimensions.is_tall();
  if (has_expansion || dimensions.is_very_tall()) {
    working_set_.admit_every_group();
    loss_.set_working_columns(working_set_.get_column_mask());
  }
  if (has_expansion) loss_.expand_least_squares(x_);
  return {};
}

/// A large decrease of lambda is divided into steps, so that the working set stays near the size of the solution.
void PathSolver::advance(std::span<const PathPoint> path) {
  constexpr double min_ratio = 0.6;
  const double lambda = path[0].lambda;
  if (is_null_model_optimal(lambda)) return;
  is_precise_ = loss_.has_barrier();
  if (!is_precise_ && keeps_every_group())
    later_path_ = path.first(std::min(path.size(), loss_.get_dimensions().get_point_count())).subspan(1);
  do {
    const bool is_far = !working_set_.has_every_group() && lambda_ > 1e-4 * max_lambda_;
    predict_solution(is_far ? larger(lambda, min_ratio * lambda_) : lambda);
    correct_solution(is_precise_ ? rounding_tolerance : options_->tolerance);
  } while (lambda_ > lambda);
  later_path_ = {};
}

void PathSolver::refine() {
  if (is_null_model_optimal(lambda_)) return;
  iterate_.evaluate(*this, HessianKind::none);
  solve_to_rounding_error();
}

Index PathSolver::count_nonzero_coefficients() const {
  const StandardizedDesign& design = loss_.get_design();
  return static_cast<Index>(std::ranges::count_if(working_set_.get_coefficients(), [&](Index j) {
    return x_[j] != 0 && j % design.get_columns().size() != design.get_intercept_column();
  }));
}

/// A constant added to a column's coefficient in every category changes no probability. Where no penalty determines
/// that constant, the coefficients are made to sum to 0.
void PathSolver::write_coefficients(Out<double> coefficients) const {
  const StandardizedDesign& design = loss_.get_design();
  const auto table = column_major(coefficients.data(), design.get_columns().size(), options_->get_predictor_count());
  for (Index k = 0; k < table.columns; ++k) design.unstandardize(x_.subspan(k * table.rows), table.column(k));
  for (Index j = 0; table.columns > 1 && j < table.rows; ++j) {
    const bool has_factor_0 = !options_->penalty_factors.empty() && options_->penalty_factors[j] == 0;
    if (lambda_ > 0 && !has_factor_0 && j != design.get_intercept_column()) continue;
    double sum = 0;
    for (Index k = 0; k < table.columns; ++k) sum += table(j, k);
    for (Index k = 0; k < table.columns; ++k) table(j, k) -= sum / static_cast<double>(table.columns);
  }
}

}  // namespace wilks::internal
