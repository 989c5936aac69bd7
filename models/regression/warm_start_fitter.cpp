#include "warm_start_fitter.hpp"

#include "../design/row_source.hpp"
#include "../penalties/jeffreys.hpp"
#include "blocked_solver.hpp"

namespace wilks::internal {

template <Scalar T>
Result<void> WarmStartFitter<T>::bind(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate) {
  if (estimate.arrow) assign_positions(data.x, *estimate.arrow);
  get_rows().set_executor(options.executor);
  get_rows().set_continuation_callback(options.should_continue);
  const Result<void> bound = objective.bind(data, options.family, options.link, estimate);
  if (const Result<void> read = check_reading(data); !read) return read;
  if (!bound) return bound;
  ridge_ = {options.ridge, estimate.scaling.scale};
  objective.set_penalties(options.ridge.empty() ? QuadraticPenalty<T>{} : QuadraticPenalty<T>{ridge_},
                          options.firth ? accumulate_with_jeffreys_penalty<T> : nullptr);
  iterate.x = estimate.beta;
  return {};
}

template <Scalar T>
Result<void> WarmStartFitter<T>::prepare(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate) {
  if (options.firth && MeanDomain<T>(options.family, options.link).is_bounded()) {
    return make_error(Error::Code::bad_option, "Firth's method needs a link that cannot leave the range of the mean");
  }
  estimate.scaling.choose(data, options.fixed, options.ridge);
  for (const std::span<T> array : {estimate.scaling.center, estimate.scaling.scale})
    broadcast_from(data.peers, 0, array);
  estimate.reset(options.fixed);
  iterate.iteration_count = 0;
  return bind(data, options, estimate);
}

/// A convex deviance has one optimum, so a caller's start that does not lead there soon is replaced by the default.
template <Scalar T>
Result<Status> WarmStartFitter<T>::fit(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate,
                                       Workspace scratch) {
  if (const Result<void> prepared = prepare(data, options, estimate); !prepared) return prepared.error();
  const bool may_restart = !options.start.empty() && options.family.is_convex(options.link);
  const Index limit = options.max_iterations;
  const auto solve = [&](In<T> start, Index max_iterations) {
    return BlockedSolver<T>(objective, iterate, options, start, scratch).solve(max_iterations);
  };
  Result<Status> status = solve(options.start, may_restart ? std::min<Index>(limit, 100) : limit);
  if (may_restart && status && *status == Status::not_converged && iterate.iteration_count < limit) {
    status = solve({}, limit);
  }
  if (const Result<void> read = check_reading(data); !read) return read.error();
  const bool lacks_scratch = scratch.remaining() < maximize_scratch_bytes<T>(get_rows().get_shape());
  if (!status && status.error().code == Error::Code::not_determined && lacks_scratch) return workspace_too_small;
  return status;
}

template <Scalar T>
Result<bool> WarmStartFitter<T>::start(const Data<T>& data, const GlmOptions<T>& options, Estimate<T>& estimate,
                                       Workspace scratch) {
  if (const Result<void> prepared = prepare(data, options, estimate); !prepared) return prepared.error();
  return BlockedSolver<T>(objective, iterate, options, options.start, scratch).initialize();
}

template <Scalar T>
bool WarmStartFitter<T>::refit(const RefitOptions<T>& options, Workspace scratch) {
  iterate.iteration_count = 0;
  if (!options.is_evaluated) {
    objective.exclude_unestimated_columns();
    objective.invalidate_hessian();
    if (!iterate.evaluate(objective, options.hessian)) return false;
  }
  const MinimizerOptions<T> minimizer_options{
      .max_iterations = options.max_iterations,
      .typical_size = objective.likelihood.get_constant_model().eta_scale,
      .sufficient_decrement = options.sufficient_decrement * objective.estimate_dispersion()};
  const Termination termination = options.hessian == HessianKind::exact
                                      ? minimize(objective, minimizer_options, iterate)
                                      : minimize_preconditioned_lbfgs(objective, minimizer_options, iterate, scratch);
  return termination == Termination::converged;
}

template <Scalar T>
bool WarmStartFitter<T>::refit_in_domain(Index max_iterations, Workspace scratch) {
  objective.exclude_unestimated_columns();
  objective.invalidate_hessian();
  iterate.iteration_count = 0;
  if (!iterate.evaluate(objective, HessianKind::none))
    find_feasible_start(objective, iterate, HessianKind::none, scratch);
  const MinimizerOptions<T> options{.max_iterations = max_iterations,
                                    .typical_size = objective.likelihood.get_constant_model().eta_scale};
  return minimize_in_domain(objective, options, iterate, scratch) == Termination::converged;
}

template class WarmStartFitter<float>;
template class WarmStartFitter<double>;

}  // namespace wilks::internal
