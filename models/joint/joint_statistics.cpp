#include "joint_statistics.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../../linalg/triangular.hpp"

namespace wilks::internal::joint {
namespace {

/// Converts a null vector to the caller's units. Entries that are only the error of an approximate limit become 0.
void restore_null_vector(const JointObjective& objective, std::span<double> vector) {
  double size = 0;
  for (Index j = 0; j < vector.size(); ++j) size = larger(size, abs(vector[j]) / objective.get_unit(j));
  const auto remove_noise = [&](Index j) {
    if (abs(vector[j]) < 1e-6 * size * objective.get_unit(j)) vector[j] = 0;
  };
  for (Index j = 0; j < vector.size(); ++j) remove_noise(j);
  objective.layout.restore(vector);
  for (const JointLayout::Predictor& predictor : objective.layout.predictors) {
    if (predictor.has_intercept) remove_noise(predictor.first);
  }
}

/// Sets the roles, the null space and the divergence, which is the part of the coefficients in the flat directions.
void describe_null_space(const JointSolver& solver, JointFit& fit) {
  const JointObjective& objective = solver.objective;
  std::ranges::fill(fit.divergence, 0.0);
  for (Index j = 0; j < fit.roles.size(); ++j) {
    fit.roles[j] = is_fixed(fit.options, j) ? Role::fixed : (solver.is_aliased[j] ? Role::aliased : Role::estimated);
  }
  Index count = 0;
  for (; count < fit.aliased_count; ++count) restore_null_vector(objective, fit.null_space.column(count));
  for (Index column = 0; column < fit.roles.size(); ++column) {
    if (!solver.is_flat[column]) continue;
    const std::span<double> vector = fit.null_space.column(count++);
    solver.write_flat_vector(column, vector);
    restore_null_vector(objective, vector);
    add_multiple<double>(solver.iterate.x[column], vector, fit.divergence);
    for (Index j = 0; j < vector.size(); ++j) {
      if (fit.roles[j] == Role::estimated && vector[j] != 0) fit.roles[j] = Role::infinite;
    }
  }
  fit.null_space.columns = count;
}

/// Counts the rows that the divergence moves by more than a finite coefficient would.
void count_limit_rows(const JointLayout& layout, JointFit& fit) {
  constexpr double min_divergence = 3;
  for (Index k = 0; k < fit.limits.size(); ++k) {
    const LinearPredictor terms{fit.data.predictors[k].x};
    for (Index row = 0; row < fit.data.y.size(); ++row) {
      if (get_copy_weight(fit.data, fit.options.family, row) == 0) continue;
      double change = 0;
      compute_linear_predictors({&terms, 1}, layout.predictors[k].select(fit.divergence), row, {&change, 1});
      if (abs(change) > min_divergence)
        ++(change < 0 ? fit.limits[k].negative_row_count : fit.limits[k].positive_row_count);
    }
  }
}

Status classify_limit(const JointFit& fit) {
  const JointFamily& family = fit.options.family;
  if (family.is_categorical()) return Status::separated;
  const auto get_limit = [&](Index k) { return k == no_index ? PredictorLimit{} : fit.limits[k]; };
  const PredictorLimit zero = get_limit(family.get_zero_index());
  const bool is_hurdle = family.zeros == ZeroModel::hurdle;
  if (zero.positive_row_count > 0 || (is_hurdle && zero.negative_row_count > 0)) return Status::separated;
  // A truncated negative binomial becomes the logarithmic series as theta and its mean tend to 0 together.
  const Index series_row_count = is_hurdle ? get_limit(family.get_dispersion_index()).positive_row_count : 0;
  const bool is_mean_finite =
      fit.limits[0].positive_row_count == 0 && fit.limits[0].negative_row_count <= series_row_count;
  return is_mean_finite ? Status::boundary : Status::separated;
}

/// Sets the edf from the diagonal of I - H^-1 S. It uses the covariance as scratch.
void compute_edf(const JointSolver& solver, JointFit& fit) {
  const JointObjective& objective = solver.objective;
  const bool is_penalized = objective.penalty.columns > 0;
  if (is_penalized) invert_cross_product<double>(objective.factor, fit.covariance, objective.get_scratch());
  for (Index j = 0; j < fit.roles.size(); ++j) {
    const bool is_counted = fit.roles[j] == Role::estimated || fit.roles[j] == Role::infinite;
    const double shrinkage = is_penalized ? dot<double>(fit.covariance.column(j), objective.penalty.column(j)) : 0;
    fit.coefficient_edf[j] = is_counted ? 1 - shrinkage : 0;
    fit.rank += is_counted ? 1 : 0;
    fit.edf += fit.coefficient_edf[j];
  }
}

/// The rows of the covariance factor are the columns of R^-1, in the caller's units.
void compute_covariance(const JointObjective& objective, JointFit& fit) {
  const Index size = fit.roles.size();
  for (Index j = 0; j < size; ++j) {
    const std::span<double> column = fit.covariance.column(j);
    std::ranges::fill(column, 0.0);
    column[j] = 1;
    solve_upper<double>(objective.factor.block(0, 0, j + 1, j + 1), column.first(j + 1));
    objective.layout.restore(column);
  }
  copy_matrix<double>(fit.covariance.transposed(), fit.covariance_factor);
  set_diagonal_matrix(fit.covariance, 0);
  add_cross_product<double>(fit.covariance_factor, {}, fit.covariance, objective.get_scratch());
  mirror_upper(fit.covariance);
  for (Index j = 0; j < size; ++j) {
    const bool is_defined = fit.roles[j] == Role::estimated && fit.status != Status::not_converged;
    fit.std_errors[j] = is_defined ? norm<double>(fit.covariance_factor.column(j)) : not_a_number<double>;
    if (is_defined || fit.roles[j] == Role::fixed) continue;
    for (Index k = 0; k < size; ++k) fit.covariance(j, k) = fit.covariance(k, j) = not_a_number<double>;
  }
}

}  // namespace

void compute_joint_statistics(JointSolver& solver, bool is_converged, double edf_correction, JointFit& fit) {
  const JointObjective& objective = solver.objective;
  Iterate<double>& iterate = solver.iterate;
  if (is_converged) {
    iterate.apply_step();
  } else {
    std::ranges::fill(solver.is_flat, false);
  }
  fit.iterations = iterate.iteration_count;
  fit.observations = objective.response.observation_count;
  fit.penalty = objective.compute_penalty(iterate.x);
  fit.log_likelihood = (fit.penalty + (is_converged ? iterate.evaluation.decrement : 0)) / 2 - iterate.evaluation.value;
  fit.rival_log_likelihood = -solver.rival_value;

  describe_null_space(solver, fit);
  std::ranges::fill(fit.limits, PredictorLimit{});
  fit.status = is_converged ? Status::converged : Status::not_converged;
  if (fit.null_space.columns > fit.aliased_count) {
    count_limit_rows(objective.layout, fit);
    fit.status = classify_limit(fit);
  }
  copy_vector<double>(iterate.x, fit.finite_coefficients);
  objective.layout.restore(fit.finite_coefficients);
  for (Index j = 0; j < fit.roles.size(); ++j) {
    const bool is_defined = fit.roles[j] == Role::estimated || fit.roles[j] == Role::fixed;
    fit.coefficients[j] = is_defined ? fit.finite_coefficients[j] : not_a_number<double>;
  }

  compute_edf(solver, fit);
  compute_covariance(objective, fit);
  fit.corrected_edf = smaller(fit.edf + edf_correction, static_cast<double>(fit.rank));
  fit.aic = 2 * (fit.corrected_edf - fit.log_likelihood);
  fit.bic = log(fit.observations) * fit.corrected_edf - 2 * fit.log_likelihood;
}

}  // namespace wilks::internal::joint
