#include "penalized_quadratic.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"

namespace wilks::internal {

/// Linearly dependent columns make H singular. With this added to its diagonal, a step along a null vector is finite,
/// and ends where a coefficient reaches 0.
double PenalizedQuadraticSolver::compute_damping(Index j) const {
  return 1e-12 * problem_.diagonal[j] + smallest_normal<double> / epsilon<double>;
}

/// The multiple of step_ at which the group becomes orthogonal to its present value: for one coefficient, 0.
double PenalizedQuadraticSolver::compute_crossing_length(const PenaltyGroup& group) const {
  const double slope = group.compute_dot(x_, step_);
  return has_kink(group) && slope < 0 ? group.compute_dot(x_, x_) / -slope : infinity<double>;
}

double PenalizedQuadraticSolver::find_min_crossing_length() const {
  double length = infinity<double>;
  for (const PenaltyGroup& group : problem_.groups) length = smaller(length, compute_crossing_length(group));
  return length;
}

/// The Hessian of the norm |b| is (I - b b' / b'b) / |b|. Its first term goes into shifts_.
void PenalizedQuadraticSolver::prepare_newton_system() {
  for (const PenaltyGroup& group : problem_.groups) {
    const bool is_free = !has_kink(group) || group.compute_norm(x_) > 0;
    const double multiplier = problem_.lambda * group.compute_gradient_multiplier(x_);
    for (Index j = group.first; j < group.get_end(); ++j) {
      is_free_[j] = is_free;
      residual_[j] = is_free ? -(gradient_[j] + multiplier * x_[j]) : 0;
      shifts_[j] = (group.size > 1 ? multiplier : problem_.lambda * group.ridge_weight) + compute_damping(j);
    }
  }
  if (problem_.hessian.rows == 0) return;
  // The factor has the shifts of earlier systems. It is replaced once they have cost as much as a factorization.
  if (extra_iteration_count_ > cholesky_.get_size() / 48) reset_preconditioner();
  cholesky_.update(problem_.hessian, shifts_, is_free_.first(x_.size()), problem_.scratch);
}

void PenalizedQuadraticSolver::apply_preconditioner() {
  for (Index j = 0; j < x_.size(); ++j) product_[j] = residual_[j] / (problem_.diagonal[j] + shifts_[j]);
  if (problem_.hessian.rows > 0) cholesky_.solve(residual_, product_);
}

void PenalizedQuadraticSolver::multiply_by_newton_matrix() {
  problem_.multiply_by_hessian(direction_, hessian_direction_);
  for (Index j = 0; j < x_.size(); ++j)
    product_[j] = is_free_[j] ? hessian_direction_[j] + shifts_[j] * direction_[j] : 0;
  for (const PenaltyGroup& group : problem_.groups) {
    if (group.size == 1 || !has_kink(group) || !is_free_[group.first]) continue;
    const double length = group.compute_norm(x_);
    const double radial = problem_.lambda * group.norm_weight * (group.compute_dot(x_, direction_) / length) / length;
    for (Index j = group.first; j < group.get_end(); ++j) product_[j] -= radial * (x_[j] / length);
  }
}

/// Preconditioned conjugate gradients. They stop early if the step leaves the region in which the system holds.
void PenalizedQuadraticSolver::solve_newton_system() {
  constexpr Index max_iteration_count = 1000;
  constexpr Index crossing_test_interval = 16;
  const auto compute_residual_size = [this] {
    double sum = 0;
    for (Index j = 0; j < x_.size(); ++j) sum += residual_[j] * residual_[j] / (problem_.diagonal[j] + shifts_[j]);
    return sum;
  };
  for (const std::span<double> array : {step_, hessian_step_, direction_}) std::ranges::fill(array, 0.0);
  const double tolerance = problem_.residual_tolerance * compute_residual_size();
  double previous_square = infinity<double>;
  for (Index iteration = 1; iteration <= max_iteration_count; ++iteration) {
    apply_preconditioner();
    const double square = dot<double>(residual_, product_);
    if (!(square > 0)) return;
    const double momentum = square / std::exchange(previous_square, square);
    for (Index j = 0; j < x_.size(); ++j) direction_[j] = product_[j] + momentum * direction_[j];
    multiply_by_newton_matrix();
    const double length = square / dot<double>(direction_, product_);
    if (!(length > 0 && is_finite(length))) return;
    add_multiple<double>(length, direction_, step_);
    add_multiple<double>(length, hessian_direction_, hessian_step_);
    add_multiple<double>(-length, product_, residual_);
    if (compute_residual_size() <= tolerance) return;
    if (iteration % crossing_test_interval == 0 && find_min_crossing_length() < 1) return;
    ++extra_iteration_count_;
  }
}

/// Moves to x + length * step, with the groups that cross 0 set to 0, if that lowers the objective. Returns the
/// decrease.
double PenalizedQuadraticSolver::try_projected_step(double length) {
  bool has_crossing = false;
  for (const PenaltyGroup& group : problem_.groups) {
    const bool crosses = compute_crossing_length(group) <= length;
    has_crossing = has_crossing || crosses;
    for (Index j = group.first; j < group.get_end(); ++j) {
      const double unprojected = x_[j] + length * step_[j];
      trial_x_[j] = crosses ? 0 : unprojected;
      direction_[j] = trial_x_[j] - unprojected;
    }
  }
  const std::span<double> gradient_change = hessian_direction_;
  std::ranges::fill(gradient_change, 0.0);
  if (has_crossing) problem_.multiply_by_hessian(direction_, gradient_change);
  add_multiple<double>(length, hessian_step_, gradient_change);

  double decrease = 0;
  for (const PenaltyGroup& group : problem_.groups) {
    decrease -= problem_.lambda * group.compute_penalty_change(x_, trial_x_);
    for (Index j = group.first; j < group.get_end(); ++j)
      decrease -= (gradient_[j] + gradient_change[j] / 2) * (trial_x_[j] - x_[j]);
  }
  if (!(decrease > 0)) return 0;
  copy_vector<double>(trial_x_, x_);
  add_multiple<double>(1, gradient_change, gradient_);
  return decrease;
}

/// A long step can set many groups to 0 at once. If a few such steps fail, the next ends at the first crossing, up to
/// which the objective of single coefficients is quadratic and so decreases.
PenalizedQuadraticSolver::StepResult PenalizedQuadraticSolver::take_newton_step() {
  constexpr Index max_long_trial_count = 3;
  constexpr Index max_trial_count = 12;
  prepare_newton_system();
  solve_newton_system();
  const double crossing_length = find_min_crossing_length();
  double length = 1;
  for (Index trial = 1; trial <= max_trial_count; ++trial) {
    if (const double decrease = try_projected_step(length); decrease > 0) return {decrease, crossing_length > 1};
    const bool has_crossing = length > crossing_length;
    length /= 4;
    if (has_crossing && (length < crossing_length || trial >= max_long_trial_count)) length = crossing_length;
  }
  return {};
}

/// Takes the step with an exact line search, unless it gains no more than `min_decrease`. Returns the decrease.
double PenalizedQuadraticSolver::release_violating_groups(double min_decrease) {
  std::ranges::fill(direction_, 0.0);
  double slope = 0;
  double curvature = 0;
  for (const PenaltyGroup& group : problem_.groups) {
    if (!has_kink(group) || group.compute_norm(x_) > 0) continue;
    const double gradient_norm = group.compute_norm(gradient_);
    const double violation = gradient_norm - problem_.lambda * group.norm_weight;
    if (!(violation > 1e-10 * gradient_norm)) continue;
    double diagonal = 0;
    for (Index j = group.first; j < group.get_end(); ++j)
      diagonal = larger(diagonal, problem_.diagonal[j] + compute_damping(j));
    const double ridge = problem_.lambda * group.ridge_weight;
    const double distance = violation / (diagonal + ridge);
    for (Index j = group.first; j < group.get_end(); ++j) direction_[j] = -distance * (gradient_[j] / gradient_norm);
    slope += violation * distance;
    curvature += (ridge + 1e-12 * diagonal) * distance * distance;
  }
  if (slope == 0) return 0;
  problem_.multiply_by_hessian(direction_, hessian_direction_);
  const double length = slope / (curvature + dot<double>(direction_, hessian_direction_));
  const double decrease = length * slope / 2;
  if (!(decrease > min_decrease && is_finite(decrease))) return 0;
  add_multiple<double>(length, direction_, x_);
  add_multiple<double>(length, hessian_direction_, gradient_);
  return decrease;
}

void PenalizedQuadraticSolver::minimize(const PenalizedQuadratic& problem, Out<double> x, Out<double> gradient) {
  constexpr double negligible_fraction = 1e-6;
  problem_ = problem;
  x_ = x;
  gradient_ = gradient;
  Index column = 0;
  for (std::span<double>* array :
       {&shifts_, &step_, &hessian_step_, &residual_, &direction_, &hessian_direction_, &product_, &trial_x_}) {
    *array = arrays_.column(column++).first(x.size());
  }
  const bool is_piecewise_quadratic = problem.groups.size() == x.size();
  double total_decrease = 0;
  for (Index round = 0; round < 100 + 2 * x.size(); ++round) {
    const StepResult step = take_newton_step();
    total_decrease += step.decrease;
    const bool is_negligible = step.decrease <= negligible_fraction * total_decrease;
    if (!step.is_at_minimum && (is_piecewise_quadratic || !is_negligible)) continue;
    const double decrease = release_violating_groups(negligible_fraction * total_decrease);
    total_decrease += decrease;
    if (decrease == 0 && (is_piecewise_quadratic || is_negligible)) return;
  }
}

}  // namespace wilks::internal
