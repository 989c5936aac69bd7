#include "path_solver.hpp"

// The start of the iteration at each lambda. It changes the number of passes over the rows, and never the test that a
// solution must meet.

namespace wilks::internal {

void PathSolver::scatter_model(Point& point) const {
  const std::span<const Index> coefficients = working_set_.get_coefficients();
  std::ranges::fill(point.x, 0.0);
  for (Index k = 0; k < coefficients.size(); ++k) {
    point.x[coefficients[k]] = model_x_[k];
    point.gradient[coefficients[k]] = model_gradient_[k];
  }
}

/// With H the stored Hessian, r = gradient - H x would be constant along the path if the quadratic model were exact.
/// This extrapolates r to the point `index`, by the polynomial in lambda through the points before it, and adds its
/// change to the model. That accounts for both a stale Hessian and the higher derivatives of the loss.
void PathSolver::extrapolate_model_gradient(Index index) {
  const double lambda = points_[index].lambda;
  const Point& last = points_[index - 1];
  // The polynomial is unreliable over a step much longer than those between its points.
  Index first = index - 1;
  while (index - first < current_index &&
         last.lambda - lambda < 2 * (points_[first - 1].lambda - points_[first].lambda))
    --first;
  if (!is_hessian_stored_ || first == index - 1) return;

  const std::span<const Index> coefficients = working_set_.get_coefficients();
  const std::span<double> displacement = saved_x_.first(coefficients.size());
  const std::span<double> product = product_.first(coefficients.size());
  std::ranges::fill(displacement, 0.0);
  for (Index m = first; m < index - 1; ++m) {
    const Point& point = points_[m];
    double lagrange_weight = 1;
    for (Index other = first; other < index; ++other) {
      if (other != m) lagrange_weight *= (lambda - points_[other].lambda) / (point.lambda - points_[other].lambda);
    }
    for (Index k = 0; k < coefficients.size(); ++k) {
      const Index j = coefficients[k];
      displacement[k] += lagrange_weight * (point.x[j] - last.x[j]);
      model_gradient_[k] += lagrange_weight * (point.gradient[j] - last.gradient[j]);
    }
  }
  multiply_by_hessian(displacement, product);
  add_multiple<double>(-1, product, model_gradient_.first(coefficients.size()));
}

/// Moves a point to the minimum of the quadratic model about its last evaluation, or else about the point before it.
void PathSolver::predict_point(Index index, double lambda) {
  Point& point = points_[index];
  point.lambda = lambda;
  const Point& origin = point.evaluation_count > 0 ? point : points_[index - 1];
  gather_model(origin.x, origin.gradient);
  if (point.evaluation_count == 0) extrapolate_model_gradient(index);
  minimize_model(lambda);
  scatter_model(point);
}

/// Evaluates the loss at x_, and in the same pass at predictions for the lambdas of later_path_.
void PathSolver::evaluate_with_later_points() {
  Point& current = points_[current_index];
  scatter_model(current);
  for (Index k = 0; k < later_path_.size(); ++k) predict_point(current_index + 1 + k, later_path_[k].lambda);
  copy_vector<double>(x_, current.x);
  loss_.evaluate_points(std::span(points_).subspan(current_index, 1 + later_path_.size()));
  copy_vector<double>(current.gradient, gradient_);
}

/// Leaves the iterate evaluated at the prediction, or at the previous solution if that has the lower objective.
void PathSolver::predict_solution(double lambda) {
  screening_level_ = smaller(lambda, larger(2 * lambda - lambda_, 0.8 * lambda));
  admit_groups(screening_level_, 0);
  update_hessian();
  double max_value = loss_value_ + iterate_.evaluation.value_error;
  for (const PenaltyGroup& entry : working_set_.get_groups())
    max_value += lambda * working_set_.locate_group(entry).compute_penalty(x_);

  Point& current = points_[current_index];
  current.lambda = std::exchange(lambda_, lambda);
  copy_vector<double>(x_, current.x);
  copy_vector<double>(gradient_, current.gradient);
  const auto points = std::span(points_).first(current_index + loss_.get_dimensions().get_point_count());
  std::ranges::rotate(points, points.begin() + 1);
  points.back().evaluation_count = 0;

  // With no penalty, nothing would limit a predicted step along a singular direction of the Hessian.
  if (lambda == 0) {
    iterate_.evaluate(*this, HessianKind::none);
    return;
  }
  if (current.evaluation_count > 0) {
    copy_vector<double>(current.x, x_);
    copy_vector<double>(current.gradient, gradient_);
    loss_.restore_summary(current);
    add_penalty(iterate_);
  } else {
    predict_point(current_index, lambda);
    copy_vector<double>(current.x, x_);
    iterate_.evaluate(*this, HessianKind::none);
    --extra_evaluation_count_;
  }
  if (iterate_.evaluation.value <= max_value) return;
  copy_vector<double>(points_[current_index - 1].x, x_);
  iterate_.evaluate(*this, HessianKind::none);
}

}  // namespace wilks::internal
