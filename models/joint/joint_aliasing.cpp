// The part of JointSolver that finds the aliased columns, under the penalties.

#include <algorithm>

#include "joint_solver.hpp"
#include "joint_start.hpp"
#include "modified_cholesky.hpp"

namespace wilks::internal::joint {

/// Adds each penalty to the information, at the lambda for which their diagonals have the same geometric mean. So the
/// rank does not depend on the size of any lambda that is positive.
void JointSolver::balance_penalties(Out<double> lambdas) {
  const JointOptions& options = objective.get_options();
  const MatrixView<double> information = objective.information;
  for (Index index = 0; index < lambdas.size(); ++index) {
    const JointPenalty& penalty = options.penalties[index];
    double log_ratio_sum = 0;
    double count = 0;
    for (Index k = 0, j = penalty.first_coefficient; k < penalty.matrix.columns; ++k, ++j) {
      const double diagonal = penalty.matrix(k, k) * objective.layout.scale[j] * objective.layout.scale[j];
      if (!(diagonal > 0 && information(j, j) > 0)) continue;
      log_ratio_sum += log(information(j, j) / diagonal);
      count += 1;
    }
    lambdas[index] = penalty.lambda == 0.0 ? 0 : exp(log_ratio_sum / larger(count, 1.0));
  }
  objective.set_penalty(lambdas, 0);
  for (Index j = 0; j < objective.penalty.columns; ++j) {
    if (!options.ridge.empty() && options.ridge[j] > 0) information(j, j) += 1 + information(j, j);
    add_multiple<double>(1, objective.penalty.column(j), information.column(j));
  }
}

Index JointSolver::find_aliased_columns(MatrixView<double> null_space, Out<double> lambdas) {
  const JointOptions& options = objective.get_options();
  const JointLayout& layout = objective.layout;
  std::ranges::fill(targets_, 0.0);
  // A sample of full rank proves that all the rows are.
  for (const Index block_stride : {sample_stride_, Index{1}}) {
    objective.evaluator.block_stride = block_stride;
    set_diagonal_matrix(objective.penalty, 0);
    std::ranges::fill(is_aliased, false);
    evaluate_least_squares();
    if (!iterate.is_valid()) continue;
    balance_penalties(lambdas);
    // The thresholds take precedence over the terms of an ordinal model.
    skip_dependent_columns(objective.information, aliasing_tolerance,
                           layout.has_thresholds ? layout.predictors[1].first : 0, objective.is_held, objective.factor);
    for (Index j = 0; j < is_aliased.size(); ++j) is_aliased[j] = objective.is_held[j] && !is_fixed(options, j);
    if (block_stride == 1 || std::ranges::count(is_aliased, true) == 0) break;
  }
  if (!iterate.is_valid()) return 0;
  factor_modified_cholesky(objective.information, objective.is_held, objective.factor, objective.get_scratch());
  Index count = 0;
  for (Index j = 0; j < is_aliased.size(); ++j) {
    const double root = objective.factor(j, j) / objective.get_unit(j);
    reference_pivots_[j] = root * root;
    if (is_aliased[j]) objective.write_null_vector(j, null_space.column(count++));
  }
  for (Index index = 0; index < lambdas.size(); ++index) {
    const double unit = objective.get_unit(options.penalties[index].first_coefficient);
    lambdas[index] = options.penalties[index].lambda.value_or(lambdas[index] / (unit * unit));
  }
  objective.set_penalty(lambdas);
  return count;
}

}  // namespace wilks::internal::joint
