#pragma once

#include <utility>

#include "../acceleration/first_factorization.hpp"
#include "../acceleration/preconditioned_lbfgs.hpp"
#include "../acceleration/regular_fit.hpp"
#include "../acceleration/subsample_start.hpp"
#include "../estimability/boundary.hpp"
#include "../estimability/constant_levels.hpp"
#include "glm_solver.hpp"
#include "options.hpp"

namespace wilks::internal {

/// The blocked configuration of solve_glm, for one fit. It adds the accelerations, boundaries, and a caller's start and
/// trace.
template <Scalar T>
class BlockedSolver {
 public:
  BlockedSolver(BlockedObjective<T>& bound_objective, Iterate<T>& solver_iterate, const GlmOptions<T>& options,
                In<T> start, Workspace scratch)
      : objective(bound_objective), iterate(solver_iterate), options_(options), start_(start), scratch_(scratch) {}

  /// Tries for a regular fit first, and calls solve_glm only if that is not certified.
  Result<Status> solve(Index max_iterations) {
    max_iterations_ = max_iterations;
    objective.get_estimate().reset(options_.fixed);
    is_regular_attempt_ = true;
    const Termination first = initialize() ? run_method() : Termination::failed;
    is_regular_attempt_ = false;
    const bool is_regular = first == Termination::converged && ensure_expected_information(objective, iterate) &&
                            certify_optimum(objective, iterate);
    if (is_regular) {
      prepare_null_vectors();
      return finish(finish_fit(objective, iterate, true));
    }
    if (subsample_outcome_ == SubsampleOutcome::irregular) {
      const Result<Status> status = solve_glm(*this, max_iterations, scratch_);
      if (status && *status != Status::not_converged) return finish(*status);
      iterate.invalidate();  // The cause may be a row that rescale() handles.
    }
    if (!iterate.is_valid()) {
      if (const Result<void> rescaled = rescale(); !rescaled) return rescaled.error();
    }
    // A run that has stalled against a bound cannot be resumed.
    const bool can_resume = iterate.is_valid() && (first == Termination::iteration_limit || !is_bounded());
    resumable_separation_count_ = can_resume ? objective.get_estimate().separation.count : no_index;
    const Result<Status> status = solve_glm(*this, max_iterations, scratch_);
    return status ? finish(*status) : status;
  }

  bool initialize() {
    if (objective.get_estimate().separation.count == resumable_separation_count_) {
      objective.exclude_unestimated_columns();
      if (iterate.evaluate(objective, get_hessian_kind())) return true;
    }
    const bool is_valid = separate_constant_levels(objective, scratch_) && (move_to_given_start() || find_start());
    if (is_valid && std::exchange(is_first_start_, false)) trace(iterate.iteration_count, 0, 0);
    return is_valid;
  }

  bool minimize() {
    if (is_bounded()) {
      if (run_method(/*is_constrained=*/true) != Termination::converged) return false;
      iterate.evaluate(objective, HessianKind::gauss_newton);
    }
    if (objective.get_estimate().is_on_boundary) {
      std::ranges::fill(iterate.step, T(0));  // It has been taken.
    } else if (run_method() != Termination::converged || !ensure_expected_information(objective, iterate)) {
      return false;
    }
    prepare_null_vectors();
    return true;
  }

  BlockedObjective<T>& objective;
  Iterate<T>& iterate;

 private:
  Termination run_method(bool is_constrained = false) {
    // From a subsample's optimum a regular fit has few long steps left, so it gets about what the search would cost.
    const bool is_near_optimum =
        subsample_outcome_ == SubsampleOutcome::started && are_passes_dominant(objective.evaluator);
    DivergenceTest<T> divergence_test(is_near_optimum && (is_bounded() || can_separate(objective)) ? 4 : 12);
    const auto callback = [&](const LineSearchResult<T>& line_search, T decrement) {
      trace(iterate.iteration_count, line_search.step_length, decrement);
      return !is_regular_attempt_ || !divergence_test.is_met(objective, iterate, line_search);
    };
    const MinimizerOptions<T> options{.hessian = get_hessian_kind(),
                                      .max_iterations = max_iterations_,
                                      .typical_size = objective.likelihood.get_constant_model().eta_scale,
                                      .callback = callback};
    if (is_constrained) return minimize_in_domain(objective, options, iterate, scratch_);
    if (is_automatic()) return minimize_preconditioned_lbfgs(objective, options, iterate, scratch_);
    return internal::minimize(objective, options, iterate);
  }

  /// The null vectors of a separated fit do not depend on the weights, which can be uneven enough to make them
  /// inaccurate. Then mark_undetermined is given the unweighted factor, and finish restores the weighted one.
  void prepare_null_vectors() {
    const Estimate<T>& estimate = objective.get_estimate();
    has_unweighted_factor_ = estimate.separation.count > 0 &&
                             (estimate.is_on_boundary || objective.equations.condition > 1 / epsilon_to<T>(1, 4));
    if (has_unweighted_factor_) factor_unweighted(objective);
  }

  Status finish(Status status) {
    if (has_unweighted_factor_) iterate.evaluate(objective, HessianKind::gauss_newton);
    if (status == Status::not_converged) return status;
    // The only step of least squares may be its last, which no evaluation follows.
    objective.account_for_last_step(iterate.evaluation.decrement);
    if (iterate.iteration_count == 0 && objective.likelihood.is_least_squares())
      trace(1, 1, iterate.evaluation.decrement);
    return status;
  }

  /// Reduces each scale under which some row's square could overflow, or finds a predictor that is not finite.
  Result<void> rescale() {
    BlockReader<T>& rows = objective.get_rows();
    Estimate<T>& estimate = objective.get_estimate();
    Result<void> result;
    rows.visit_while({}, [&](const Block<T>& block) {
      if (block.first_row == 0) result = estimate.scaling.fit_scales_to_all_rows(*block.batch);
      if (!result) result = result.error().after(block.batch_offset);
      return static_cast<bool>(result);
    });
    all_reduce(rows.get_peers(), estimate.scaling.scale,
               [](T& earlier, T later) { earlier = std::min(earlier, later); });
    result = propagate_error(rows.get_peers(), result);
    rows.bind(rows.get_data(), estimate);
    estimate.reset(options_.fixed);
    return result;
  }

  void trace(Index iteration, T step_length, T decrement) const {
    if (!options_.trace) return;
    const Out<T> coefficients = objective.scratch_vector;
    std::ranges::copy(iterate.x, coefficients.begin());
    objective.get_estimate().scaling.restore(coefficients);
    options_.trace({iteration, objective.get_statistics().deviance, decrement, step_length, coefficients});
  }

  bool find_start() {
    if (is_automatic()) subsample_outcome_ = start_from_subsample(objective, iterate, scratch_);
    if (subsample_outcome_ == SubsampleOutcome::started) return true;
    if (subsample_outcome_ == SubsampleOutcome::irregular) {
      iterate.invalidate();
      if (is_regular_attempt_) return false;
      // Near a boundary the regression on the response is seldom feasible.
      move_to_constant_model(objective);
      if (is_bounded() && iterate.evaluate(objective, HessianKind::convexified)) return true;
    }
    const HessianKind hessian = is_automatic() ? HessianKind::approximate : get_hessian_kind();
    return start_from_first_factorization(objective, iterate, hessian) ||
           find_feasible_start(objective, iterate, hessian, scratch_);
  }

  bool move_to_given_start() {
    if (start_.empty() || !find_aliased_columns(objective)) return false;
    const Estimate<T>& estimate = objective.get_estimate();
    for (Index j = 0; j < start_.size(); ++j) {
      const Role role = estimate.roles[j];
      iterate.x[j] = role == Role::fixed ? options_.fixed[j] : role == Role::aliased ? 0 : start_[j];
    }
    estimate.scaling.standardize(iterate.x);
    return iterate.evaluate(objective, get_hessian_kind());
  }

  bool is_automatic() const { return options_.method == Method::automatic; }
  HessianKind get_hessian_kind() const {
    return options_.method == Method::fisher ? HessianKind::gauss_newton : HessianKind::exact;
  }

  bool is_bounded() const { return objective.likelihood.get_domain().is_bounded(); }

  const GlmOptions<T>& options_;
  In<T> start_;
  Workspace scratch_;
  Index max_iterations_ = 0;
  Index resumable_separation_count_ = no_index;  ///< With this many directions, the rows are those of the first run.
  SubsampleOutcome subsample_outcome_ = SubsampleOutcome::unused;
  bool is_regular_attempt_ = false;
  bool is_first_start_ = true;
  bool has_unweighted_factor_ = false;
};

}  // namespace wilks::internal
