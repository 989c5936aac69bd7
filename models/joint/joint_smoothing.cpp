#include "joint_smoothing.hpp"

#include <algorithm>

#include "../../linalg/triangular.hpp"
#include "../solvers/newton.hpp"
#include "modified_cholesky.hpp"

namespace wilks::internal::joint {
namespace {

Index count_searched_penalties(const JointOptions& options) {
  const auto is_searched = [](const JointPenalty& penalty) { return !penalty.lambda; };
  return static_cast<Index>(std::ranges::count_if(options.penalties, is_searched));
}

/// tr(A B), for symmetric matrices.
double compute_product_trace(InMatrix<double> a, InMatrix<double> b) {
  double sum = 0;
  for (Index j = 0; j < a.columns; ++j) sum += dot<double>(a.column(j), b.column(j));
  return sum;
}

}  // namespace

SmoothingSearch::SmoothingSearch(const JointData& data, const JointOptions& options, Workspace& workspace)
    : rho_(count_searched_penalties(options), workspace) {
  dispatch_to<SmoothingSearch>();
  const Index count = count_searched_penalties(options);
  const Index size = count > 0 ? data.get_coefficient_count() : 0;
  searched_ = workspace.allocate<SearchedPenalty>(count);
  rho_.x = workspace.allocate<double>(count);
  beta_ = workspace.allocate<double>(size);
  is_unpenalized_ = workspace.allocate<bool>(size);
  inverse_ = workspace.allocate_matrix<double>(size, size);
  penalty_factor_ = workspace.allocate_matrix<double>(size, size);
  beta_slopes_ = workspace.allocate_matrix<double>(size, count);
  hessian_ = workspace.allocate_matrix<double>(count, count);
  hessian_factor_ = workspace.allocate_matrix<double>(count, count);
  for (Index index = 0, k = 0; index < options.penalties.size(); ++index) {
    const JointPenalty& penalty = options.penalties[index];
    if (penalty.lambda) continue;
    const Index width = penalty.matrix.columns;
    const SearchedPenalty searched{index, penalty.first_coefficient, workspace.allocate_matrix<double>(width, width),
                                   workspace.allocate_matrix<double>(size, width)};
    if (!searched_.empty()) searched_[k++] = searched;
  }
}

bool SmoothingSearch::fit_at(In<double> rho) {
  JointObjective& objective = solver_->objective;
  for (Index k = 0; k < searched_.size(); ++k) {
    const SearchedPenalty& penalty = searched_[k];
    lambdas_[penalty.index] = exp(rho[k]);
    set_diagonal_matrix(penalty.matrix, 0);
    objective.add_penalty(objective.get_options().penalties[penalty.index], lambdas_[penalty.index], penalty.matrix);
  }
  objective.set_penalty(lambdas_);
  copy_vector<double>(beta_, solver_->iterate.x);
  const bool is_converged = solver_->refit();
  iteration_count_ += solver_->iterate.iteration_count;
  if (!is_converged) return false;
  copy_vector<double>(solver_->iterate.x, beta_);
  return true;
}

/// Adds the derivatives of sign * log|A| / 2, where `inverse_` is A^-1 and each penalty is a summand of A.
void SmoothingSearch::add_log_determinant_derivatives(double sign, Out<double> gradient) {
  for (Index k = 0; k < searched_.size(); ++k) {
    const SearchedPenalty& right = searched_[k];
    const Index width = right.matrix.columns;
    for (Index j = 0; j < width; ++j) std::ranges::fill(right.product.column(j), 0.0);
    add_matrix_product<double>(1, inverse_.block(0, right.first, inverse_.rows, width), right.matrix, right.product,
                               solver_->objective.get_scratch());
    for (Index j = 0; j < width; ++j) gradient[k] += sign * right.product(right.first + j, j) / 2;
    for (Index l = 0; l <= k; ++l) {
      const SearchedPenalty& left = searched_[l];
      for (Index j = 0; j < width; ++j) {
        for (Index i = 0; i < left.matrix.columns; ++i) {
          hessian_(l, k) -= sign * right.product(left.first + i, j) * left.product(right.first + j, i) / 2;
        }
      }
    }
  }
}

/// Adds the derivatives of f at its minimum, and sets d beta / d rho = -H^-1 lambda S beta.
void SmoothingSearch::add_coefficient_derivatives(Out<double> gradient) {
  for (Index k = 0; k < searched_.size(); ++k) {
    const SearchedPenalty& penalty = searched_[k];
    const In<double> beta = beta_.subspan(penalty.first, penalty.matrix.columns);
    std::ranges::fill(beta_slopes_.column(k), 0.0);
    add_product<double>(penalty.product, beta, beta_slopes_.column(k), -1);
    for (Index j = 0; j < beta.size(); ++j) {
      const double penalty_gradient = dot<double>(penalty.matrix.column(j), beta);
      gradient[k] += beta[j] * penalty_gradient / 2;
      for (Index l = 0; l <= k; ++l) hessian_(l, k) += beta_slopes_(penalty.first + j, l) * penalty_gradient;
    }
  }
}

/// Adds tr(H^-1 dH) / 2, for the change of the likelihood's information with beta.
void SmoothingSearch::add_information_change(Out<double> gradient) {
  constexpr double predictor_change = 1e-4;
  JointObjective& objective = solver_->objective;
  Iterate<double>& inner = solver_->iterate;
  for (Index k = 0; k < searched_.size(); ++k) {
    const double step = predictor_change / objective.compute_hessian_change(beta_slopes_.column(k));
    if (!is_finite(step)) continue;
    double difference = 0;
    for (const double sign : {1.0, -1.0}) {
      copy_vector<double>(beta_, inner.x);
      add_multiple<double>(sign * step, beta_slopes_.column(k), inner.x);
      objective.evaluator.evaluate(inner.x, inner.negative_gradient, objective.information);
      difference += sign * compute_product_trace(inverse_, objective.information);
    }
    gradient[k] += difference / (4 * step);
  }
}

void SmoothingSearch::compute_evaluation(Iterate<double>& iterate, HessianKind /*hessian*/, double /*cutoff*/) {
  iterate.invalidate();
  if (!fit_at(iterate.x)) return;
  const JointObjective& objective = solver_->objective;
  const Workspace scratch = objective.get_scratch();
  const Evaluation<double> inner = solver_->iterate.evaluation;
  const std::span<double> gradient = iterate.negative_gradient;
  std::ranges::fill(gradient, 0.0);
  set_diagonal_matrix(hessian_, 0);

  // A principal submatrix of S that has its rank has a determinant proportional to |S|+.
  factor_modified_cholesky(objective.penalty, is_unpenalized_, penalty_factor_, scratch);
  invert_cross_product<double>(penalty_factor_, inverse_, scratch);
  add_log_determinant_derivatives(-1, gradient);
  invert_cross_product<double>(objective.factor, inverse_, scratch);
  add_log_determinant_derivatives(1, gradient);
  add_coefficient_derivatives(gradient);
  for (Index k = 0; k < gradient.size(); ++k) hessian_(k, k) += gradient[k];
  add_information_change(gradient);

  mirror_upper(hessian_);
  for (Index k = 0; k < gradient.size(); ++k) {
    gradient[k] = -gradient[k];
    // This bounds a step along a coordinate to about 3, and leaves one along a plateau at about 0.
    hessian_(k, k) += (hessian_(k, k) < 0 ? -1 : 1) * (abs(gradient[k]) / 3 + 1e-7);
  }
  factor_modified_cholesky(hessian_, {}, hessian_factor_, scratch);
  copy_vector<double>(gradient, iterate.step);
  solve_cross_product<double>(hessian_factor_, iterate.step);
  const double length = smaller(1.0, 4 / find_max_magnitude<double>(iterate.step));
  for (double& entry : iterate.step) entry *= length;
  iterate.evaluation = {
      .value = inner.value + (inner.log_determinant - compute_factor_log_determinant(penalty_factor_)) / 2,
      .value_error = inner.value_error + 1e-6,
      .decrement = dot<double>(gradient, iterate.step),
      .hessian = HessianKind::approximate};
}

double SmoothingSearch::compute_hessian_change(In<double> step) { return find_max_magnitude<double>(step); }

double SmoothingSearch::compute_edf_correction() {
  const JointObjective& objective = solver_->objective;
  divide_by_upper<double>(beta_slopes_, hessian_factor_, objective.get_scratch());
  double sum = 0;
  for (Index k = 0; k < beta_slopes_.columns; ++k) {
    const In<double> direction = beta_slopes_.column(k);
    for (Index j = 0; j < direction.size(); ++j)
      sum += direction[j] * dot<double>(objective.information.column(j), direction);
    sum -= objective.compute_penalty(direction);
  }
  return larger(sum, 0.0);
}

bool SmoothingSearch::select_lambdas(JointSolver& solver, std::span<double> lambdas) {
  solver_ = &solver;
  lambdas_ = lambdas;
  copy_vector<double>(solver.iterate.x, beta_);
  for (Index k = 0; k < searched_.size(); ++k) rho_.x[k] = log(lambdas[searched_[k].index]);
  std::ranges::copy(solver.objective.is_held, is_unpenalized_.begin());
  skip_dependent_columns(solver.objective.penalty, 1e-9, 0, is_unpenalized_, penalty_factor_);

  rho_.evaluate(*this, HessianKind::approximate);
  const Termination termination = minimize<double>(
      *this, {.hessian = HessianKind::approximate, .max_iterations = 100, .sufficient_decrement = 1e-7}, rho_);
  // A line search can fail on the rounding error of V, close to its minimum.
  if (termination == Termination::failed) rho_.evaluate(*this, HessianKind::approximate);
  const bool is_valid = fit_at(rho_.x) && rho_.is_valid();
  if (is_valid) edf_correction_ = compute_edf_correction();
  return is_valid && rho_.evaluation.decrement < 1e-3;
}

}  // namespace wilks::internal::joint
