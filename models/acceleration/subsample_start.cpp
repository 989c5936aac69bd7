#include "subsample_start.hpp"

#include <algorithm>

#include "../estimability/separation.hpp"
#include "../penalties/jeffreys.hpp"
#include "first_factorization.hpp"
#include "preconditioned_lbfgs.hpp"

namespace wilks::internal {
namespace {

/// How many rows would be as informative as all, if each gave the mean to within its own size. Rare events make it few.
template <Scalar T>
Index estimate_effective_sample_size(const GlmLikelihood<T>& likelihood) {
  const bool has_known_dispersion = !likelihood.get_family().traits().estimates_dispersion;
  const T per_row = has_known_dispersion ? std::min(likelihood.get_constant_model().get_unit_deviance(), T(1)) : 1;
  const ResponseSummary<T>& response = likelihood.get_response();
  return static_cast<Index>(std::min(response.observation_count, response.row_count) * per_row);
}

/// Whether some y is on a bound of the mean that a finite eta reaches.
template <Scalar T>
bool can_reach_boundary(const GlmLikelihood<T>& likelihood) {
  const MeanDomain<T>& domain = likelihood.get_domain();
  const ResponseSummary<T>& response = likelihood.get_response();
  return is_finite(domain.get_limit_eta(response.min_y)) || is_finite(domain.get_limit_eta(response.max_y));
}

/// Factors the subsample's first regression, and returns whether its columns that are not aliased are independent.
template <Scalar T>
bool factor_subsample(BlockedObjective<T>& objective, Iterate<T>& iterate, Index stride) {
  // QR expands the factors. Without many levels, it costs less here than a pass over all the rows.
  const Shape& shape = objective.get_rows().get_shape();
  const T qr_cutoff = shape.columns <= 4 * shape.dense_columns ? infinity<T> : -infinity<T>;
  const auto has_full_rank = [&] {
    objective.get_rows().select_subsample(stride);
    const bool is_independent = try_first_factorization(objective, iterate, Factorization::approximate, qr_cutoff);
    objective.get_rows().select_all_rows();
    return is_independent;
  };
  return has_full_rank() || (find_aliased_columns(objective) && has_full_rank());
}

/// Continues from factor_subsample. Returns the value of the constant model on the subsample, or NaN if no optimum was
/// found.
template <Scalar T>
T minimize_on_subsample(BlockedObjective<T>& objective, Iterate<T>& iterate, Index stride, Workspace scratch) {
  // A subsample needs few steps, and the first factor will do for them if a new one is expensive.
  objective.get_rows().select_subsample(stride);
  const bool keeps_factor = objective.evaluator.estimate_factorization_cost(objective.equations) > 2;
  const T constant_value =
      take_first_step(objective, iterate, keeps_factor ? HessianKind::none : HessianKind::approximate);

  // Steps toward a boundary are cut ever shorter.
  const auto should_continue = [&](const LineSearchResult<T>& line_search, T /*decrement*/) {
    return line_search.trial_count <= 3 || !can_reach_boundary(objective.likelihood);
  };
  // Its optimum is a decrement of about columns * stride from that of all the rows, so more accuracy gains nothing.
  const Index iteration_count = iterate.iteration_count;
  const MinimizerOptions<T> options{
      .max_iterations = iteration_count + 12,
      .typical_size = objective.likelihood.get_constant_model().eta_scale,
      .sufficient_decrement = static_cast<T>(iterate.x.size() * stride) / 4 * objective.estimate_dispersion(),
      .callback = should_continue};
  const bool has_converged = iterate.is_valid() && minimize_preconditioned_lbfgs(objective, options, iterate,
                                                                                 scratch) == Termination::converged;
  objective.get_rows().select_all_rows();
  iterate.iteration_count = iteration_count;
  if (has_converged) iterate.apply_step();
  return has_converged ? constant_value : not_a_number<T>;
}

/// Incremental Newton: reads the rows in interleaved parts for the score alone, with a step after each. If every part
/// has the information matrix of the whole, the step from the optimum of k parts to that of k + 1 is the new part's
/// Newton step over k + 1. So one cheap pass gains as much as a Newton step.
///
/// No line search checks these steps. After a long one this returns false, with the iterate where it was.
template <Scalar T>
bool run_incremental_pass(BlockedObjective<T>& objective, Iterate<T>& iterate, Index subsample_stride) {
  constexpr Index parts[] = {0, 4, 2, 6, 1, 5, 3, 7};
  const T max_hessian_change = objective.likelihood.is_canonical() ? 4 : T(0.5);
  std::ranges::copy(iterate.x, iterate.previous_x.begin());
  for (Index k = 0; k < std::size(parts); ++k) {
    objective.get_rows().select_subsample(std::size(parts), parts[k]);
    objective.invalidate_hessian();
    // The first part gives a far better factor than a much smaller subsample did.
    const bool refactors = k == 0 && subsample_stride > 2 * std::size(parts);
    const bool is_valid = iterate.evaluate(objective, refactors ? HessianKind::approximate : HessianKind::none);
    objective.get_rows().select_all_rows();
    for (Index j = 0; j < iterate.x.size(); ++j) iterate.step[j] = iterate.negative_gradient[j] / static_cast<T>(k + 1);
    objective.solve(iterate.step);
    if (!is_valid || !(objective.estimate_hessian_change(iterate.step) < max_hessian_change)) {
      std::ranges::copy(iterate.previous_x, iterate.x.begin());
      return false;
    }
    iterate.apply_step();
  }
  return true;
}

template <Scalar T>
SubsampleOutcome start_without_jeffreys_penalty(BlockedObjective<T>& objective, Iterate<T>& iterate, Index stride,
                                                Workspace scratch) {
  using enum SubsampleOutcome;
  if (!factor_subsample(objective, iterate, stride)) return unused;
  const bool is_search_cheap = are_passes_dominant(objective.evaluator);
  const bool may_be_on_boundary = is_search_cheap && can_reach_boundary(objective.likelihood);
  const T constant_value = minimize_on_subsample(objective, iterate, stride, scratch);
  if (is_nan(constant_value))
    return may_be_on_boundary || (is_search_cheap && can_separate(objective)) ? irregular : unused;
  const bool is_near_optimum =
      objective.evaluator.sums.rows.get_data().is_in_memory() && run_incremental_pass(objective, iterate, stride);

  // An expensive factor waits until the point is near, unless it is constant and so serves to the end.
  const T cost = objective.evaluator.estimate_factorization_cost(objective.equations);
  HessianKind hessian = cost < (is_near_optimum ? 10 : 1) ? HessianKind::approximate : HessianKind::none;
  if (cost >= 1 && objective.likelihood.has_constant_information()) hessian = HessianKind::gauss_newton;
  objective.invalidate_hessian();
  const T cutoff = T(1.25) * constant_value;
  if (!objective.equations.is_factored) return unused;
  if (!iterate.evaluate(objective, hessian, cutoff)) return may_be_on_boundary ? irregular : unused;
  return iterate.evaluation.value <= cutoff ? started : unused;
}

/// Firth's estimate is within O(1/n) of a finite maximum-likelihood estimate, whose passes cost a third as much. A
/// short Newton step shows that estimate to be near.
template <Scalar T>
bool start_with_jeffreys_penalty(BlockedObjective<T>& objective, Iterate<T>& iterate, Index stride, Workspace scratch) {
  // Under the penalty the fixed columns must be independent too, which this route does not check.
  if (std::ranges::count(objective.get_estimate().roles, Role::fixed) > 0) return false;
  const QuadraticPenalty<T> quadratic = objective.evaluator.get_penalty();
  objective.set_penalties(quadratic, nullptr);
  const SubsampleOutcome outcome = start_without_jeffreys_penalty(objective, iterate, stride, scratch);
  objective.set_penalties(quadratic, accumulate_with_jeffreys_penalty<T>);
  if (outcome != SubsampleOutcome::started) return false;
  copy_vector<T>(iterate.negative_gradient, iterate.step);
  objective.solve(iterate.step);
  if (!(objective.estimate_hessian_change(iterate.step) < T(0.3))) return false;
  iterate.apply_step();
  return iterate.evaluate(objective, HessianKind::gauss_newton);
}

}  // namespace

template <Scalar T>
Index choose_subsample_stride(const BlockedObjective<T>& objective) {
  const GlmLikelihood<T>& likelihood = objective.likelihood;
  if (likelihood.is_least_squares()) return 1;
  // Where the mean has a pole, a subsample's optimum can leave another row on its far side.
  const MeanDomain<T>& domain = likelihood.get_domain();
  if (!domain.is_bounded() && is_finite(likelihood.get_link()(domain.upper.mu))) return 1;

  // Every row informs a dense column, but a level has only its own rows.
  const Shape& shape = objective.evaluator.sums.rows.get_shape();
  const Index min_row_count =
      std::max<Index>(1500, 500 + 14 * shape.dense_columns) + 100 * (shape.columns - shape.dense_columns);
  // A sixteenth is a small part of the work. Less will do only if it still has hundreds of rows for each column.
  const Index max_stride =
      std::clamp<Index>(estimate_effective_sample_size(likelihood) / (600 * (shape.columns + 1)), 16, 64);
  Index stride = std::min(objective.evaluator.get_row_count() / min_row_count, max_stride);
  if (const Data<T>& data = objective.evaluator.sums.rows.get_data(); data.source != nullptr) {
    stride =
        data.x.rows >= min_row_count && data.peers == nullptr ? objective.evaluator.get_row_count() / data.x.rows : 1;
  }
  return stride >= 3 ? stride : 1;
}

template <Scalar T>
T fit_subsample(BlockedObjective<T>& objective, Iterate<T>& iterate, Index stride, Workspace scratch) {
  return factor_subsample(objective, iterate, stride) ? minimize_on_subsample(objective, iterate, stride, scratch)
                                                      : not_a_number<T>;
}

template <Scalar T>
SubsampleOutcome start_from_subsample(BlockedObjective<T>& objective, Iterate<T>& iterate, Workspace scratch) {
  using enum SubsampleOutcome;
  const Index stride = choose_subsample_stride(objective);
  if (stride == 1) return unused;
  if (!objective.has_jeffreys_penalty()) return start_without_jeffreys_penalty(objective, iterate, stride, scratch);
  return start_with_jeffreys_penalty(objective, iterate, stride, scratch) ? started : unused;
}

template Index choose_subsample_stride(const BlockedObjective<double>&);
template double fit_subsample(BlockedObjective<double>&, Iterate<double>&, Index, Workspace);
template SubsampleOutcome start_from_subsample(BlockedObjective<float>&, Iterate<float>&, Workspace);
template SubsampleOutcome start_from_subsample(BlockedObjective<double>&, Iterate<double>&, Workspace);

}  // namespace wilks::internal
