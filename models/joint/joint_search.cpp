// The part of JointSolver that searches from several starts, and keeps the best local minimum or limit.

#include <algorithm>
#include <array>

#include "joint_solver.hpp"
#include "joint_start.hpp"
#include "joint_subsample.hpp"

namespace wilks::internal::joint {
namespace {

/// Starts that also displace one slope of the multimodal predictor, by this much in each direction.
constexpr Index max_displaced_start_count = 12;
constexpr Index max_sampled_displaced_start_count = 4;
constexpr double slope_displacement = 2;

}  // namespace

/// Minimizes over all the rows from x, and records the result if it is the best so far.
void JointSolver::try_candidate() {
  const bool is_sampled = objective.evaluator.block_stride > 1;
  const Index pass_count = is_sampled ? refine_subsample_minimum(objective, iterate, mean_information_) : 0;
  const bool is_converged = minimize_to_limit();
  const Candidate candidate{is_converged, iterate.evaluation.value, pass_count + iterate.iteration_count};
  const double tolerance = 1e-7 * objective.response.unit_weight + 100 * iterate.evaluation.value_error;
  if (is_converged && best_.is_converged && abs(candidate.value - best_.value) > 1000 * tolerance) {
    rival_value = smaller(larger(candidate.value, best_.value), rival_value);
  }
  is_at_best_ = is_converged == best_.is_converged ? candidate.value < best_.value - tolerance : is_converged;
  if (!is_at_best_) return;
  best_ = candidate;
  std::ranges::copy(iterate.x, best_x_.begin());
  std::ranges::copy(is_flat, best_is_flat_.begin());
}

/// Returns false if the start does not exist or is not valid.
bool JointSolver::move_to_start(Index start_index) {
  const JointFamily& family = objective.get_options().family;
  const Index target_set_count = count_target_sets(family);
  const bool is_displaced = start_index >= target_set_count;
  Index displaced_column = 0;
  if (is_displaced) {
    const Index k = find_multimodal_predictor(family);
    if (k == no_index) return false;
    const JointLayout::Predictor& predictor = objective.layout.predictors[k];
    displaced_column = predictor.first + (predictor.has_intercept ? 1 : 0) + (start_index - target_set_count) / 2;
    if (displaced_column >= predictor.first + predictor.count) return false;
    if (is_aliased[displaced_column] || is_fixed(objective.get_options(), displaced_column)) return false;
  }
  is_at_best_ = false;
  write_targets(family, objective.response, is_displaced ? 0 : start_index, targets_);
  evaluate_least_squares();
  if (!iterate.is_valid()) return false;
  iterate.apply_step();
  order_thresholds(objective, iterate.x);
  if (is_displaced) iterate.x[displaced_column] += start_index % 2 == 0 ? slope_displacement : -slope_displacement;
  if (family.is_categorical()) return true;

  // The joint Hessian is seldom definite until the mean, and then the dispersion, is roughly right.
  const Index mean_count = objective.layout.predictors[0].count;
  minimize_predictors(0, mean_count);
  if (!family.is_discrete() && !is_displaced) minimize_predictors(mean_count, iterate.x.size());
  return iterate.is_valid();
}

/// With a sample, a start goes on to all the rows only if its minimum there is new, and nearly the lowest.
void JointSolver::search_from_default_starts(Index block_stride) {
  const Index start_count = count_target_sets(objective.get_options().family) +
                            (block_stride > 1 ? max_sampled_displaced_start_count : max_displaced_start_count);
  std::array<double, 3 + max_sampled_displaced_start_count> sample_values{};
  sample_values.fill(infinity<double>);
  for (Index start_index = 0; start_index < start_count; ++start_index) {
    objective.evaluator.block_stride = block_stride;
    if (!move_to_start(start_index)) continue;
    if (block_stride > 1) {
      minimize_approximately(1e-3);
      const double value =
          iterate.evaluation.value / (objective.response.unit_weight * objective.get_sample_multiplier());
      const auto is_dominated = [value](double other) { return abs(value - other) < 0.01 || value > other + 5; };
      if (!iterate.is_valid() || std::ranges::any_of(sample_values, is_dominated)) continue;
      sample_values[start_index] = value;
    }
    try_candidate();
  }
}

/// Fits the model in which predictor k is about -infinity, and returns by how much the best candidate is better.
double JointSolver::fit_base_model(Index k) {
  constexpr double vanishing_predictor = -30;
  const JointLayout::Predictor& predictor = objective.layout.predictors[k];
  double best_value = best_.value;
  std::ranges::copy(best_x_, iterate.x.begin());
  if (objective.evaluator.block_stride > 1) {
    iterate.evaluate(objective, HessianKind::none);
    best_value = iterate.evaluation.value;
  }
  write_targets(objective.get_options().family, objective.response, 0, targets_);
  evaluate_least_squares();
  iterate.apply_step();
  for (Index j = predictor.first; j < predictor.first + predictor.count; ++j) {
    if (!objective.is_held[j]) iterate.x[j] = j == predictor.first ? vanishing_predictor : 0;
    objective.is_held[j] = true;
  }
  minimize_approximately(1e-3);
  hold_permanent_columns();
  return (iterate.evaluation.value - best_value) / objective.get_sample_multiplier();
}

/// A cut can be the best only where the evidence for its predictor is weak. The refit adds to its gain, but seldom
/// triples it.
void JointSolver::search_from_zero_cuts() {
  std::ranges::fill(is_flat, false);
  hold_permanent_columns();
  const Index k = ZeroCutSearch::find_predictor(objective);
  if (k == no_index || !is_finite(best_.value)) return;
  is_at_best_ = false;
  const JointResponse& response = objective.response;
  const double row_weight = response.weight / static_cast<double>(objective.get_data().y.size());
  const double max_cut_gain = row_weight * static_cast<double>(40 + 10 * objective.layout.predictors[k].count);
  for (const Index block_stride : {sample_stride_, Index{1}}) {
    objective.evaluator.block_stride = block_stride;
    if (!(fit_base_model(k) < max_cut_gain)) return;
    if (block_stride == 1) break;
  }
  const double base_value = iterate.evaluation.value;
  cuts_.bind(objective, iterate.x);
  for (Index index = 0; index < (sample_stride_ > 1 ? 2 : ZeroCutSearch::max_cut_count); ++index) {
    std::ranges::fill(is_flat, false);
    hold_permanent_columns();
    const double gain = cuts_.find_next_cut();
    if (!(gain > 0 && base_value - 3 * gain < best_.value)) continue;
    cuts_.write_start(iterate.x);
    try_candidate();
  }
}

void JointSolver::restore_best() {
  std::ranges::copy(best_x_, iterate.x.begin());
  std::ranges::copy(best_is_flat_, is_flat.begin());
  hold_permanent_columns();
  iterate.evaluate(objective, HessianKind::exact);
}

/// The information can also vanish, to working precision, toward a maximum that is finite. Newton's method then goes
/// on in that direction. If it cannot converge there, the point is kept, since its decrement is negligible.
void JointSolver::decide_separation() {
  bool is_needed = false;
  for (Index j = 0; j < is_flat.size(); ++j)
    is_needed = is_needed || (is_flat[j] && ExactSeparation::covers(objective, j));
  if (!is_needed) return;
  std::ranges::fill(is_flat, false);
  hold_permanent_columns();
  is_separation_exact_ = separation_.decide(objective);
  bool has_changed = false;
  for (Index j = 0; is_separation_exact_ && j < is_flat.size(); ++j) {
    if (ExactSeparation::covers(objective, j) && best_is_flat_[j] != separation_.is_flat(j)) {
      best_is_flat_[j] = separation_.is_flat(j);
      has_changed = true;
    }
  }
  restore_best();
  if (!has_changed) return;
  iterate.iteration_count = 0;
  if (minimize_to_convergence(/*detects_limits=*/false) == Outcome::converged) {
    best_.iteration_count += iterate.iteration_count;
  } else {
    restore_best();
    std::ranges::fill(iterate.step, 0.0);
    iterate.evaluation.decrement = 0;
  }
}

void JointSolver::write_flat_vector(Index column, Out<double> vector) const {
  const bool is_exact = is_separation_exact_ && ExactSeparation::covers(objective, column);
  is_exact ? separation_.write_null_vector(column, vector) : objective.write_null_vector(column, vector);
}

bool JointSolver::search(In<double> start, bool searches_globally) {
  best_ = {};
  objective.evaluator.block_stride = 1;
  rival_value = not_a_number<double>;
  if (!start.empty()) {
    const JointOptions& options = objective.get_options();
    for (Index j = 0; j < start.size(); ++j) {
      iterate.x[j] = is_fixed(options, j) ? options.fixed[j] : (is_finite(start[j]) ? start[j] : 0);
    }
    objective.layout.standardize(iterate.x);
    std::ranges::fill(is_flat, false);
    hold_permanent_columns();
    order_thresholds(objective, iterate.x);
    try_candidate();
    // A start that is already near a limit may not leave it.
    if (best_.is_converged && !searches_globally && std::ranges::count(is_flat, true) == 0) return true;
  }
  search_from_default_starts(sample_stride_);
  if (!best_.is_converged && sample_stride_ > 1) search_from_default_starts(1);
  search_from_zero_cuts();
  objective.evaluator.block_stride = 1;
  if (!is_finite(best_.value)) {
    iterate.invalidate();
  } else if (!is_at_best_ || !std::ranges::equal(is_flat, best_is_flat_)) {
    restore_best();
  }
  if (best_.is_converged) decide_separation();
  iterate.iteration_count = best_.iteration_count;
  return best_.is_converged;
}

}  // namespace wilks::internal::joint
