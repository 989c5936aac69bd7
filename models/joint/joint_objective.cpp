#include "joint_objective.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../../linalg/triangular.hpp"
#include "modified_cholesky.hpp"

namespace wilks::internal::joint {

JointObjective::JointObjective(const JointData& data, const JointOptions& options, Workspace& workspace)
    : layout(data, workspace),
      response(options.family, workspace),
      evaluator(data, options, workspace),
      data_(&data),
      options_(&options) {
  dispatch_to<JointObjective>();
  const Index size = data.get_coefficient_count();
  const Index penalty_size = options.ridge.empty() && options.penalties.empty() ? 0 : size;
  penalty = workspace.allocate_matrix<double>(penalty_size, penalty_size);
  information = workspace.allocate_matrix<double>(size, size);
  factor = workspace.allocate_matrix<double>(size, size);
  is_held = workspace.allocate<bool>(size);
  scratch_ = workspace.allocate<std::byte>(fast_scratch_bytes<double>(size));
}

Result<void> JointObjective::bind() {
  const JointFamily& family = options_->family;
  if (const Result<void> summarized = response.summarize(*data_, family); !summarized) return summarized;
  layout.choose(*data_, *options_);
  evaluator.bind(layout, response.first_y);
  evaluator.likelihood = &get_row_likelihood(family);
  for (Index j = 0; j < is_held.size(); ++j) is_held[j] = is_fixed(*options_, j);
  if (!family.is_categorical() && family.link.range() != Range::unit && family.link.traits().exponent != 0) {
    const double typical_mean = abs(response.mean) + sqrt(response.variance);
    const double unit = abs(family.link(typical_mean + sqrt(response.variance)) - family.link(typical_mean));
    if (unit > 0 && is_finite(unit)) mean_unit = unit;
  }
  return {};
}

void JointObjective::add_penalty(const JointPenalty& term, double multiplier, MatrixView<double> block) const {
  const std::span<const double> scale = layout.scale.subspan(term.first_coefficient);
  for (Index k = 0; k < block.columns; ++k) {
    for (Index j = 0; j < block.rows; ++j) block(j, k) += multiplier * term.matrix(j, k) * scale[j] * scale[k];
  }
}

void JointObjective::set_penalty(In<double> lambdas, double ridge_multiplier) const {
  set_diagonal_matrix(penalty, 0);
  for (Index j = 0; j < options_->ridge.size(); ++j) {
    penalty(j, j) = ridge_multiplier * options_->ridge[j] * layout.scale[j] * layout.scale[j];
  }
  for (Index index = 0; index < lambdas.size(); ++index) {
    const JointPenalty& term = options_->penalties[index];
    const Index first = term.first_coefficient;
    add_penalty(term, lambdas[index], penalty.block(first, first, term.matrix.rows, term.matrix.rows));
  }
}

double JointObjective::compute_penalty(In<double> beta) const {
  double sum = 0;
  for (Index j = 0; j < penalty.columns; ++j) sum += beta[j] * dot<double>(penalty.column(j), beta);
  return sum;
}

void JointObjective::write_null_vector(Index column, Out<double> vector) const {
  for (Index j = 0; j < vector.size(); ++j) vector[j] = -information(j, column);
  solve_cross_product<double>(factor, vector);
  vector[column] = 1;
}

void JointObjective::compute_evaluation(Iterate<double>& iterate, HessianKind hessian, double /*cutoff*/) {
  const bool has_hessian = hessian != HessianKind::none;
  const std::span<double> gradient = iterate.negative_gradient;
  const PassTotals totals = evaluator.evaluate(iterate.x, gradient, has_hessian ? information : MatrixView<double>{});
  iterate.invalidate();
  sample_multiplier_ = evaluator.block_stride > 1 ? response.weight / totals.weight : 1;
  if (!is_finite(totals.log_likelihood * sample_multiplier_)) return;

  double term_size = sample_multiplier_ * totals.term_size;
  double checksum = 0;
  for (Index k = 0; k < gradient.size(); ++k) {
    gradient[k] *= sample_multiplier_;
    for (Index j = 0; has_hessian && j < gradient.size(); ++j) information(j, k) *= sample_multiplier_;
    for (Index j = 0; j < penalty.rows; ++j) {
      if (has_hessian) information(j, k) += penalty(j, k);
      gradient[k] -= penalty(j, k) * iterate.x[j];
      term_size += abs(penalty(j, k) * iterate.x[j] * iterate.x[k]);
    }
    checksum += gradient[k] + information(k, k);
  }
  if (!is_finite(checksum)) return;

  const bool is_definite = has_hessian && factor_modified_cholesky(information, is_held, factor, get_scratch());
  copy_vector<double>(gradient, iterate.step);
  solve_cross_product<double>(factor, iterate.step);
  const double value_error = 4 * epsilon<double> * term_size;
  iterate.evaluation = {.value = compute_penalty(iterate.x) / 2 - sample_multiplier_ * totals.log_likelihood,
                        .value_error = value_error,
                        .decrement = dot<double>(gradient, iterate.step),
                        .decrement_error = value_error * value_error / response.weight,
                        .decrement_tolerance = 1e-16 * response.unit_weight,
                        .hessian = is_definite ? HessianKind::exact : HessianKind::convexified,
                        .step_error = is_definite ? 0.0 : 1.0,
                        .log_determinant = compute_factor_log_determinant(factor)};
  if (!has_hessian) iterate.evaluation.hessian = HessianKind::none;
}

/// The log of a row's information changes by about as much as its predictors do.
double JointObjective::compute_hessian_change(In<double> step) const {
  const std::span<const double> sizes = evaluator.get_column_sizes();
  double max_change = 0;
  for (const JointLayout::Predictor& predictor : layout.predictors) {
    double change = 0;
    for (Index j = predictor.first; j < predictor.first + predictor.count; ++j) {
      change += step[j] == 0 ? 0 : abs(step[j]) * sizes[j] / get_unit(j);
    }
    max_change = larger(max_change, change);
  }
  return max_change;
}

}  // namespace wilks::internal::joint
