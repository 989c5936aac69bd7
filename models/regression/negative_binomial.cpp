#include "negative_binomial.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "../acceleration/response_histogram.hpp"
#include "../likelihoods/log_likelihood.hpp"
#include "../solvers/newton.hpp"
#include "cancellable_fit.hpp"
#include "fastest_shape.hpp"
#include "glm_driver.hpp"
#include "theta_derivatives.hpp"
#include "theta_newton.hpp"

namespace wilks {

using namespace internal;

namespace {

/// The dispersion model whose only coefficient is an intercept, d = -log(theta). The mean's coefficients are profiled
/// out by the GLM's solver, so that the fit keeps its precisions, row sources, bounded links and workspace.
template <Scalar T>
class ThetaProfile : public Objective<T> {
 public:
  ThetaProfile(WarmStartFitter<T>& fitter, Estimate<T>& estimate, Workspace scratch, SearchScope search)
      : estimate_(estimate), fitter_(fitter), scratch_(scratch), search_(search) {
    this->template dispatch_to<ThetaProfile>();
  }

  /// The options' theta is changed, and left at the estimate. Returns its standard error.
  ///
  /// The starts after the first are tried unless that has gained more than get_max_spurious_gain.
  Result<T> estimate_theta(const Data<T>& data, GlmOptions<T>& options) {
    data_ = &data;
    options_ = &options;
    options.family.parameter = infinity<T>;
    const auto poisson = fit_cold();
    if (!poisson) return poisson.error();
    is_warm_ = *poisson != Status::not_converged;
    const ResponseSummary<T> response = fitter_.objective.likelihood.get_response();
    const bool is_saturated = is_warm_ && estimate_.separation.count > 0 && get_statistics().deviance == 0;
    if (response.max_y == 0 || is_saturated) return not_a_number<T>;

    // Near the limit the score is the sum of ((y - mu)^2 - y) / (2 theta), and its expectation gives a start.
    const T count_scale = std::max(response.max_y, T(1));
    const T limit_theta = count_scale / epsilon<T>;
    const ThetaDerivatives<T> at_limit = compute_theta_derivatives(fitter_.objective, limit_theta);
    const T moment_estimate = 2 * limit_theta * at_limit.score / at_limit.mean_square_sum;
    const bool is_overdispersed = limit_theta * at_limit.score > epsilon_to<T>(3, 4) * at_limit.term_size;
    min_log_dispersion_ = -log(is_overdispersed ? limit_theta : 64 * count_scale);

    const T limit_value = compute_penalty() / 2 - at_limit.log_likelihood;
    const T max_spurious_gain = get_max_spurious_gain(estimate_.beta.size(), response);
    Candidate best{is_overdispersed ? infinity<T> : limit_value};
    for (const T dispersion : {is_overdispersed ? moment_estimate : 0, T(2), 1 / count_scale}) {
      if (is_finite(best.value) && limit_value - best.value > max_spurious_gain) break;
      const Candidate candidate = dispersion > 0 ? minimize_from(log(dispersion)) : Candidate{};
      if (candidate.value < best.value) best = candidate;
    }
    if (!is_finite(best.value)) return theta_not_found;
    options.family.parameter = best.theta;
    return best.std_error;
  }

  /// The curvature with the means fixed is corrected for their change by a secant through the previous point.
  void compute_evaluation(Iterate<T>& iterate, HessianKind /*hessian*/, T /*cutoff*/) {
    const T log_dispersion = iterate.x[0];
    iterate.invalidate();
    const T distance = log_dispersion - last_log_dispersion_;
    if (!move_to(exp(-log_dispersion), smaller(T(0.01), abs(distance)))) return;
    const ThetaDerivatives<T> here = compute_theta_derivatives(fitter_.objective, options_->family.parameter);
    if (abs(distance) < T(0.5) && abs(distance) > epsilon_to<T>(1, 2)) {
      curvature_correction_ = (last_.score - here.score) / distance - (last_.information + here.information) / 2;
    } else if (!(abs(distance) < T(0.5))) {
      curvature_correction_ = 0;
    }
    last_ = here;
    last_log_dispersion_ = log_dispersion;

    const T curvature =
        std::max({abs(here.information + curvature_correction_), abs(here.score) / 2, smallest_normal<T>});
    const T rounding_error = epsilon<T> * here.term_size;
    iterate.negative_gradient[0] = here.score;
    iterate.step[0] = here.score / curvature;
    iterate.evaluation = {.value = compute_penalty() / 2 - here.log_likelihood,
                          .value_error = 8 * rounding_error,
                          .decrement = here.score * iterate.step[0],
                          .decrement_error = std::min(rounding_error * rounding_error / curvature, rounding_error),
                          .decrement_tolerance = epsilon_to<T>(2, 3) * curvature,
                          .hessian = HessianKind::exact,
                          .step_error = 0,
                          .log_determinant = log(curvature)};
  }

  static T compute_hessian_change(In<T> step) { return abs(step[0]); }

 private:
  static constexpr Error theta_not_found{Error::Code::not_determined, "no estimate of theta was found: give its value"};

  struct Candidate {
    T value = infinity<T>;  ///< Minus the penalized log-likelihood.
    T theta = infinity<T>;
    T std_error = not_a_number<T>;
  };

  /// The value is infinite if the run fails, or tends to the Poisson limit.
  Candidate minimize_from(T log_dispersion) {
    std::array<T, 4> arrays{};
    Workspace no_memory;
    Iterate<T> iterate(1, no_memory);
    iterate.x = {&log_dispersion, 1};
    iterate.negative_gradient = {&arrays[0], 1};
    iterate.step = {&arrays[1], 1};
    iterate.previous_x = {&arrays[2], 1};
    iterate.displacement = {&arrays[3], 1};
    last_log_dispersion_ = not_a_number<T>;
    const auto is_short_of_limit = [&](const LineSearchResult<T>& /*result*/, T /*decrement*/) {
      return log_dispersion > min_log_dispersion_;
    };
    iterate.evaluate(*this, HessianKind::exact);
    const Termination termination = minimize<T>(*this, {.max_iterations = 60, .callback = is_short_of_limit}, iterate);
    if (termination == Termination::stopped_by_caller) return {};
    // The error of the inner fits can keep a run from converging, once it is as close as they allow.
    if (termination == Termination::failed) iterate.evaluate(*this, HessianKind::exact);
    if (!iterate.is_valid() || !(abs(iterate.step[0]) < T(0.01))) return {};
    const T theta = exp(-log_dispersion - iterate.step[0]);
    return {iterate.evaluation.value, theta, last_.compute_std_error(options_->family.parameter)};
  }

  Result<Status> fit_cold() {
    const Result<Status> status = search_ == SearchScope::global
                                      ? fit_globally(fitter_, *data_, *options_, estimate_, scratch_)
                                      : fitter_.fit(*data_, *options_, estimate_, scratch_);
    if (status) estimate_.release_placeholders();
    return status;
  }

  /// Separation and aliasing do not depend on theta, so the fit is warm-started. Its last Newton step may change
  /// the predictors by about `max_change`, and leaves an error of the order of its square.
  bool move_to(T theta, T max_change) {
    options_->family.parameter = theta;
    const ResponseSummary<T>& response = fitter_.objective.likelihood.get_response();
    const T total_information = std::min(response.weighted_y_sum, response.weight_sum * theta);
    const RefitOptions<T> refit_options{.hessian = HessianKind::exact,
                                        .sufficient_decrement = total_information * max_change * max_change};
    const bool is_bounded = fitter_.objective.likelihood.get_domain().is_bounded();
    if (is_warm_ && !is_bounded && fitter_.refit(refit_options, scratch_)) {
      fitter_.iterate.apply_step();
      return true;
    }
    const auto status = fit_cold();
    return is_warm_ = status && *status != Status::not_converged;
  }

  /// The ridge at the current coefficients. That of the last pass lacks the last step.
  T compute_penalty() const {
    T sum = 0;
    for (Index j = 0; j < options_->ridge.size(); ++j) {
      const T coefficient = estimate_.beta[j] * estimate_.scaling.scale[j];
      sum += options_->ridge[j] * coefficient * coefficient;
    }
    return sum;
  }

  const PassStatistics<T>& get_statistics() const { return fitter_.objective.get_statistics(); }

  const Data<T>* data_ = nullptr;
  GlmOptions<T>* options_ = nullptr;
  Estimate<T>& estimate_;
  WarmStartFitter<T>& fitter_;
  Workspace scratch_;
  SearchScope search_;
  bool is_warm_ = false;
  T min_log_dispersion_ = 0;
  ThetaDerivatives<T> last_;
  T last_log_dispersion_ = 0;
  T curvature_correction_ = 0;
};

template <Scalar T>
struct ThetaSolver {
  Estimate<T> estimate;
  WarmStartFitter<T> fitter;

  constexpr ThetaSolver(const Shape& shape, Workspace& workspace)
      : estimate(shape, workspace), fitter(shape, workspace) {}

  /// Takes the fastest shape that leaves the solver's scratch in `workspace`.
  static Result<ThetaSolver> allocate(const Design<T>& design, const GlmOptions<T>& options, Workspace& workspace) {
    const bool is_convex = options.family.is_convex(options.link);
    const auto get_bytes = [is_convex](const Shape& shape) {
      return add_sizes(get_required_bytes<ThetaSolver>(shape),
                       is_convex ? maximize_scratch_bytes<T>(shape) : global_scratch_bytes<T>(shape));
    };
    const Shape shape = fastest_shape(design, options.executor, workspace, get_bytes);
    if (get_bytes(shape) >= workspace.remaining() + Workspace::alignment) return workspace_too_small;
    return ThetaSolver(shape, workspace);
  }
};

/// As fit_globally, but with theta estimated too. Without a `rival`, the search at each trial theta is local.
template <Scalar T>
Result<Status> solve_with_theta(WarmStartFitter<T>& fitter, const Data<T>& data, GlmOptions<T>& options,
                                Estimate<T>& estimate, Workspace scratch, T& theta_std_error,
                                RivalOptimum<T>* rival = nullptr) {
  if constexpr (std::same_as<T, double>) {
    if (const std::optional<T> std_error = fit_theta_by_newton(fitter, data, options, estimate, scratch)) {
      theta_std_error = *std_error;
      return Status::converged;
    }
  }
  const auto trace = std::exchange(options.trace, {});
  const Result<T> std_error = estimate_theta(fitter, data, options, estimate, scratch,
                                             rival != nullptr ? SearchScope::global : SearchScope::local);
  options.trace = trace;
  if (!std_error) return std_error.error();
  theta_std_error = *std_error;
  return fit_globally(fitter, data, options, estimate, scratch, rival);
}

/// The log-likelihood of the null model at its own estimate of theta, or NaN if there is none.
template <Scalar T>
T fit_null_log_likelihood(const GlmFit<T>& fit, Workspace scratch) {
  const Term<T> intercept = intercept_term<T>();
  Data<T> data = fit.data;
  data.x.terms = {&intercept, fit.has_intercept ? Index{1} : 0};
  GlmOptions<T> options = get_null_model_options(fit.options);
  auto solver = ThetaSolver<T>::allocate(data.x, options, scratch);
  if (!solver) return not_a_number<T>;
  auto& [estimate, fitter] = *solver;
  if (!fitter.bind(data, options, estimate)) return not_a_number<T>;

  // A histogram of the counts has the same likelihood.
  Workspace remainder = scratch;
  const auto histogram = build_response_histogram(data, fitter.objective.likelihood.get_response(), remainder);
  if (histogram && remainder.remaining() >= global_scratch_bytes<T>(fitter.get_rows().get_shape())) {
    data = {.x = {histogram->x.rows, data.x.terms}, .y = histogram->y, .frequencies = histogram->frequencies};
    scratch = remainder;
  }
  T theta_std_error = 0;
  const auto status = solve_with_theta(fitter, data, options, estimate, scratch, theta_std_error);
  if (!status || *status == Status::not_converged) return not_a_number<T>;
  return compute_log_likelihood<T>(fitter.get_rows(), options.family, fitter.objective.get_statistics().deviance, 1);
}

}  // namespace

template <Scalar T>
Result<T> internal::estimate_theta(WarmStartFitter<T>& fitter, const Data<T>& data, GlmOptions<T>& options,
                                   Estimate<T>& estimate, Workspace scratch, SearchScope search) {
  return ThetaProfile<T>(fitter, estimate, scratch, search).estimate_theta(data, options);
}

namespace {

template <Scalar T>
Result<GlmFit<T>> fit_with_estimated_theta(const Data<T>& data, const GlmOptions<T>& options, Workspace& workspace) {
  GlmOptions<T> fit_options = options;
  fit_options.family = negative_binomial(infinity<T>);
  T theta_std_error = 0;
  const auto solve = [&](WarmStartFitter<T>& fitter, GlmFit<T>& fit, Workspace scratch) {
    return solve_with_theta(fitter, fit.data, fit.options, fit.estimate, scratch, theta_std_error, &fit.rival);
  };
  auto fit = fit_full_and_null_models<T>(data, fit_options, workspace, solve);
  if (!fit) return fit;
  fit->estimates_theta = true;
  fit->theta_std_error = theta_std_error;
  fit->null_log_likelihood = fit_null_log_likelihood(*fit, workspace);
  fit->aic += 2;
  fit->bic += log(fit->observations);
  return fit;
}

}  // namespace

template <Scalar T>
Result<GlmFit<T>> fit_negative_binomial(const Data<T>& data, const GlmOptions<T>& options, Workspace& workspace) {
  return run_cancellable_fit(data.peers, options, workspace, [&](const GlmOptions<T>& latched, Workspace& rest) {
    return fit_with_estimated_theta(data, latched, rest);
  });
}

template Result<float> internal::estimate_theta(WarmStartFitter<float>&, const Data<float>&, GlmOptions<float>&,
                                                Estimate<float>&, Workspace, SearchScope);
template Result<double> internal::estimate_theta(WarmStartFitter<double>&, const Data<double>&, GlmOptions<double>&,
                                                 Estimate<double>&, Workspace, SearchScope);
template Result<GlmFit<float>> fit_negative_binomial(const Data<float>&, const GlmOptions<float>&, Workspace&);
template Result<GlmFit<double>> fit_negative_binomial(const Data<double>&, const GlmOptions<double>&, Workspace&);

}  // namespace wilks
