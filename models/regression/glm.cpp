#include "glm.hpp"

#include <algorithm>

#include "../acceleration/response_histogram.hpp"
#include "../design/row_source.hpp"
#include "cancellable_fit.hpp"
#include "factored_errors.hpp"
#include "fit_statistics.hpp"
#include "glm_driver.hpp"
#include "null_model.hpp"
#include "refinement.hpp"
#include "uneven_weights.hpp"

namespace wilks {

using namespace internal;

namespace {

/// Sets the log-likelihood and, unless it needs a fit of its own, the null deviance. Returns whether it does.
template <Scalar T>
bool sum_over_response(GlmFit<T>& fit, WarmStartFitter<T>& fitter) {
  GlmLikelihood<T>& likelihood = fitter.objective.likelihood;
  BlockReader<T>& rows = fitter.get_rows();
  Workspace scratch = rows.get_kernel_scratch();
  const std::optional<Data<T>> histogram = build_response_histogram(fit.data, likelihood.get_response(), scratch);
  if (histogram) rows.bind(*histogram, fit.estimate);
  set_information_criteria<T>(fit, rows, likelihood, static_cast<T>(fit.rank));
  if (needs_null_fit(fit, likelihood)) return true;
  fit.null_deviance = compute_null_deviance<T>(rows, likelihood, fit.has_intercept);
  return false;
}

/// Whether the rival lies in the fit's 99.9% likelihood region, by the bound of Laurent and Massart on the quantile
/// of chi-squared. If the fit did not converge, the rival is the lowest finite minimum and is always of interest.
template <Scalar T>
bool is_rival_competitive(const GlmFit<T>& fit) {
  const T increase = fit.rival.deviance - (fit.deviance + fit.penalty);
  // The deviances of repeated runs to one exact fit differ by rounding alone.
  if (is_nan(increase) || increase <= epsilon_to<T>(2, 3) * fit.null_deviance) return false;
  const T log_tail = log(T(1000));
  const auto df = static_cast<T>(fit.rank);
  const T quantile_bound = df + 2 * sqrt(df * log_tail) + 2 * log_tail;
  return fit.status == Status::not_converged || increase < quantile_bound * fit.dispersion;
}

template <Scalar T>
void finalize_rival(GlmFit<T>& fit) {
  if (!is_rival_competitive(fit)) fit.rival = {};
  for (Index j = 0; j < fit.rival.coefficients.size(); ++j) {
    if (is_nan(fit.coefficients[j])) fit.rival.coefficients[j] = not_a_number<T>;
  }
}

/// Returns whether the null deviance still needs a fit of its own, which can then reuse this one's scratch.
template <Scalar T>
Result<bool> fit_full_model(GlmFit<T>& fit, const Shape& shape, GlmSolveFunction<T> solve, Workspace scratch) {
  WarmStartFitter<T> fitter(shape, scratch);
  const Result<Status> status = solve ? solve(fitter, fit, scratch)
                                      : fit_globally(fitter, fit.data, fit.options, fit.estimate, scratch, &fit.rival);
  if (!status) return status.error();
  fit.status = *status;
  fit.iterations = fitter.iterate.iteration_count + 1;  // The start is a step of least squares too.
  const PassStatistics<T>& statistics = fitter.objective.get_statistics();
  ResidualSums<T> sums{statistics.deviance, statistics.pearson};
  const auto refactorize = [&] {
    const bool is_valid = fitter.iterate.evaluate(fitter.objective, HessianKind::gauss_newton);
    sums = {statistics.deviance, statistics.pearson};
    return is_valid;
  };
  Result<void> result =
      refine_for_uneven_weights<T>(fitter.objective, fit.options, *status, sums, refactorize, scratch);
  if (result) result = record_optimum(fit, fitter.objective);
  if (!result) return result.error();
  fit.deviance = sums.deviance;
  fit.pearson = sums.pearson;
  if (fitter.objective.likelihood.is_least_squares() && !has_dominant_weights(fit.data, fit.estimate))
    refine_least_squares(fit, fitter);
  if (const Result<void> estimated = estimate_dispersion(fit, static_cast<T>(fit.rank)); !estimated)
    return estimated.error();
  if (fit.estimate.arrow) {
    set_factored_errors(fit, fitter.get_rows().get_kernel_scratch());
  } else {
    invert_cross_product<T>(fit.estimate.factor(), find_diagonal_block(fit.data.x), fit.covariance,
                            fitter.get_rows().get_kernel_scratch());
    set_standard_errors(fit, fitter.objective);
  }
  if (!is_rival_competitive(fit)) fit.rival = {};
  return sum_over_response(fit, fitter);
}

/// The fastest shape that the workspace can hold.
template <Scalar T>
Result<Shape> choose_shape(const Data<T>& data, const GlmOptions<T>& options, Index bytes) {
  const Shape least = Shape::of(data.x);
  const bool is_convex = options.family.is_convex(options.link);
  const Index search_bytes =
      is_convex ? 0 : add_sizes(get_array_bytes<RivalOptimum<T>>(least.columns), multi_start_workspace_bytes<T>(least));
  if (bytes < search_bytes) return workspace_too_small;
  bytes -= search_bytes;
  for (const Index workers : {get_worker_count(options.executor), Index{1}}) {
    const Shape fast = fast_shape(data, workers);
    if (add_sizes(glm_array_bytes<T>(fast), maximize_scratch_bytes<T>(fast)) <= bytes) return fast;
  }
  if (data.peers != nullptr) return workspace_too_small;  // All must round alike.
  if (add_sizes(glm_array_bytes<T>(least), ordinary_scratch_bytes<T>(least)) <= bytes) return least;
  return workspace_too_small;
}

}  // namespace

template <Scalar T>
T internal::fit_null_deviance(const GlmFit<T>& fit, const Shape& shape, Workspace scratch) {
  const Term<T> intercept = intercept_term<T>();
  Data<T> data = fit.data;
  data.x.terms = {&intercept, 1};
  GlmOptions<T> options = get_null_model_options(fit.options);
  Shape null_shape = Shape::dense(1);
  null_shape.block_rows = shape.block_rows;
  null_shape.workers = shape.workers;

  Estimate<T> estimate(1, scratch);
  WarmStartFitter<T> fitter(null_shape, scratch);
  return get_fitted_null_deviance(fit_globally(fitter, data, options, estimate, scratch), fitter.objective,
                                  fitter.iterate);
}

template <Scalar T>
Result<GlmFit<T>> internal::fit_full_and_null_models(const Data<T>& data, const GlmOptions<T>& options, Workspace& rest,
                                                     GlmSolveFunction<T> solve) {
  const Result<void> checked = check_glm(data, options);
  const auto shape = checked ? choose_shape(data, with_link(options), rest.remaining()) : checked.error();
  if (const auto ready = propagate_error(data.peers, shape ? Result<void>{} : shape.error()); !ready)
    return ready.error();

  GlmFit<T> fit(*shape, rest);
  fit.data = data;
  fit.has_intercept = has_intercept(data);
  fit.options = with_link(options);
  if (!fit.options.family.is_convex(fit.options.link)) fit.rival = RivalOptimum<T>(shape->columns, rest);
  const Result<bool> needs_null_model = fit_full_model(fit, *shape, solve, rest);
  if (!needs_null_model) return needs_null_model.error();
  fit.options.start = {};
  fit.options.trace = {};
  if (*needs_null_model) fit.null_deviance = fit_null_deviance(fit, *shape, rest);
  if (const auto read = check_reading(data); !read) return read.error();
  finalize_rival(fit);
  return fit;
}

template <Scalar T>
Result<GlmFit<T>> fit_glm(const Data<T>& data, const GlmOptions<T>& options, Workspace& workspace) {
  return run_cancellable_fit(data.peers, options, workspace, [&](const GlmOptions<T>& latched, Workspace& rest) {
    return fit_full_and_null_models(data, latched, rest);
  });
}

template <Scalar T>
Result<GlmFit<T>> fit_glm(InMatrix<T> x, In<T> y, const GlmOptions<T>& options, Workspace& workspace) {
  return fit_plain_matrix<T>(x, y, workspace,
                             [&](const Data<T>& data, Workspace& rest) { return fit_glm(data, options, rest); });
}

template float internal::fit_null_deviance(const GlmFit<float>&, const Shape&, Workspace);
template double internal::fit_null_deviance(const GlmFit<double>&, const Shape&, Workspace);
template Result<GlmFit<float>> internal::fit_full_and_null_models(const Data<float>&, const GlmOptions<float>&,
                                                                  Workspace&, GlmSolveFunction<float>);
template Result<GlmFit<double>> internal::fit_full_and_null_models(const Data<double>&, const GlmOptions<double>&,
                                                                   Workspace&, GlmSolveFunction<double>);
template Result<GlmFit<float>> fit_glm(const Data<float>&, const GlmOptions<float>&, Workspace&);
template Result<GlmFit<double>> fit_glm(const Data<double>&, const GlmOptions<double>&, Workspace&);
template Result<GlmFit<float>> fit_glm<float>(InMatrix<float>, In<float>, const GlmOptions<float>&, Workspace&);
template Result<GlmFit<double>> fit_glm<double>(InMatrix<double>, In<double>, const GlmOptions<double>&, Workspace&);

}  // namespace wilks
