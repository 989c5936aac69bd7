#include "joint_subsample.hpp"

#include <algorithm>
#include <bit>

#include "../../linalg/products.hpp"
#include "../../linalg/triangular.hpp"
#include "../solvers/convergence.hpp"
#include "modified_cholesky.hpp"

namespace wilks::internal::joint {
namespace {

/// No line search checks these steps, so each may change a standardized coefficient by at most its unit.
bool apply_short_step(const JointObjective& objective, Iterate<double>& iterate) {
  for (Index j = 0; j < iterate.step.size(); ++j) {
    if (!(abs(iterate.step[j]) < objective.get_unit(j))) return false;
  }
  iterate.apply_step();
  return true;
}

/// Incremental Newton: x minimizes the sum of the quadratic models of the rows that have been read. Each part doubles
/// those rows, so the pass gains as much as a Newton step from about two standard errors. It leaves the factor of the
/// sum.
bool run_doubling_pass(JointObjective& objective, Iterate<double>& iterate, MatrixView<double> mean_information) {
  JointEvaluator& evaluator = objective.evaluator;
  if (!apply_short_step(objective, iterate)) return false;
  copy_matrix<double>(objective.information, mean_information);
  double row_fraction = 1 / objective.get_sample_multiplier();
  for (; evaluator.block_stride > 1; evaluator.block_stride /= 2) {
    evaluator.block_offset = evaluator.block_stride / 2;
    if (!iterate.evaluate(objective, HessianKind::exact)) return false;
    row_fraction += 1 / objective.get_sample_multiplier();
    const double part_weight = 1 / (objective.get_sample_multiplier() * row_fraction);
    for (Index k = 0; k < iterate.step.size(); ++k) {
      iterate.step[k] = part_weight * iterate.negative_gradient[k];
      for (Index j = 0; j < iterate.step.size(); ++j)
        mean_information(j, k) += part_weight * (objective.information(j, k) - mean_information(j, k));
    }
    if (!factor_modified_cholesky(mean_information, objective.is_held, objective.factor, objective.get_scratch()))
      return false;
    solve_cross_product<double>(objective.factor, iterate.step);
    if (!apply_short_step(objective, iterate)) return false;
  }
  return true;
}

/// Whether a pass with the information costs about three without it.
bool is_information_expensive(const JointData& data) {
  Index row_width = 0;
  for (const LinearPredictor& predictor : data.predictors) row_width += Shape::of(predictor.x).row_width;
  return row_width >= 64;
}

/// The chord method: steps with the last factor, until the next point should meet the convergence test or the decrement
/// decreases too slowly. Returns their number.
Index run_chord_steps(JointObjective& objective, Iterate<double>& iterate) {
  constexpr Index max_step_count = 6;
  double previous_decrement = not_a_number<double>;
  for (Index step_count = 0; step_count < max_step_count; ++step_count) {
    if (!iterate.evaluate(objective, HessianKind::none)) return step_count;
    const double rate = sqrt(iterate.evaluation.decrement / previous_decrement);
    if (rate > 0.2 || !apply_short_step(objective, iterate)) return step_count;
    if (2 * rate * objective.compute_hessian_change(iterate.step) < relative_tolerance<double>) return step_count + 1;
    previous_decrement = iterate.evaluation.decrement;
  }
  return max_step_count;
}

}  // namespace

Index choose_sample_stride(Index row_count, Index coefficient_count) {
  const Index stride = row_count / std::max<Index>(4000, 100 * coefficient_count);
  return stride >= 4 ? std::bit_floor(stride + stride / 2) : 1;
}

Index refine_subsample_minimum(JointObjective& objective, Iterate<double>& iterate,
                               MatrixView<double> mean_information) {
  const bool is_complete = run_doubling_pass(objective, iterate, mean_information);
  objective.evaluator.block_stride = 1;
  objective.evaluator.block_offset = 0;
  if (!is_complete) return 0;
  return 1 + (is_information_expensive(objective.get_data()) ? run_chord_steps(objective, iterate) : 0);
}

}  // namespace wilks::internal::joint
