#include "confint.hpp"

#include <algorithm>

#include "../../models/distributions/distribution.hpp"
#include "../../models/inference/profile.hpp"
#include "../../models/inference/wald.hpp"
#include "../table/names.hpp"
#include "run_with_workspace.hpp"

namespace wilks {

using namespace internal;

namespace {

Result<Intervals> compute_profile_intervals(const GlmFit<double>& fit, Intervals intervals, Workspace scratch) {
  for (Index j = 0; j < intervals.fit.names().size(); ++j) {
    const auto ends = profile_interval(fit, j, intervals.level, scratch);
    if (!ends) return ends.error();
    intervals.ends.push_back(*ends);
  }
  return intervals;
}

Result<LikelihoodCurve> compute_likelihood_curve(const GlmFit<double>& fit, Index column, LikelihoodCurve curve,
                                                 Workspace scratch) {
  if (curve.values.empty()) {
    const auto range = profile_interval(fit, column, 0.999, scratch);
    if (!range) return range.error();
    curve.values = make_profile_grid(*range, fit.estimate.scaling.scale[column]);
  }
  curve.is_relative = is_nan(fit.log_likelihood);
  const double maximum = curve.is_relative ? 0 : fit.log_likelihood - fit.penalty / 2;
  for (const CurveKind kind : {CurveKind::profile, CurveKind::slice}) {
    std::vector<double>& log_likelihoods = kind == CurveKind::profile ? curve.profile : curve.slice;
    log_likelihoods.assign(curve.values.size(), not_a_number<double>);
    if (kind == CurveKind::slice && fit.status == Status::separated) continue;
    if (const auto outcome = deviance_curve(fit, column, kind, curve.values, log_likelihoods, scratch); !outcome)
      return outcome.error();
    for (double& log_likelihood : log_likelihoods) log_likelihood = maximum - log_likelihood / (2 * fit.dispersion);
  }
  return curve;
}

/// `reported` has the leading coefficients of `fit`.
Expected<Intervals> compute_intervals(const Fit& fit, const Fit& reported, const ConfintOptions& options) {
  if (!(options.level > 0 && options.level < 1))
    return Failure{std::string(bad_level.message) + '.', Error::Code::bad_option};
  Intervals intervals{reported, options.method, options.level};
  const bool is_profile = options.method == IntervalMethod::profile;
  if (is_profile && !fit.sandwich_name.empty()) {
    return Failure{
        "profile intervals come from the likelihood, and cannot use a sandwich covariance. Use Wald intervals.",
        Error::Code::bad_option};
  }
  if (!is_profile || fit.is_linear_model) {
    for (Index j = 0; j < fit.names().size(); ++j) intervals.ends.push_back(wald_interval(fit, j, options.level));
    return intervals;
  }
  return internal::run_with_workspace<Intervals>(
      fit, options.executor, profile_workspace_bytes<double>, [&](const GlmFit<double>& core_fit, Workspace scratch) {
        return compute_profile_intervals(core_fit, std::move(intervals), scratch);
      });
}

}  // namespace

Expected<Intervals> confint(const Fit& fit, const ConfintOptions& options) {
  return compute_intervals(fit, fit, options);
}

Expected<Intervals> confint(const Gam& fit, const ConfintOptions& options) {
  const Fit linear = make_penalized_glm(fit);
  Fit whole = linear;
  whole.coefficients = fit.coefficients;
  whole.std_errors = fit.std_errors;
  whole.estimates_theta = false;
  ConfintOptions supported = options;
  if (std::ranges::any_of(fit.smooths, [](const FittedSmooth<double>& smooth) { return smooth.constraint_df != 0; })) {
    supported.method = IntervalMethod::wald;  // The refits of a profile would ignore the constraints.
  }
  return compute_intervals(whole, linear, supported);
}

std::vector<double> internal::make_profile_grid(Interval<double> range, double step) {
  constexpr int steps = 40;
  if (!is_finite(range.lower)) range.lower = is_finite(range.upper) ? range.upper - 10 * step : -5 * step;
  if (!is_finite(range.upper)) range.upper = range.lower + 10 * step;
  std::vector<double> values;
  for (int k = 0; k <= steps; ++k) values.push_back(range.lower + (range.upper - range.lower) * k / steps);
  return values;
}

std::string internal::get_ratio_kind(const Family<double>& family, const Link<double>& link) {
  if (link.name() != "log") return link.name() == "logit" ? "Odds" : link.name() == "cloglog" ? "Hazard" : "";
  const bool is_count = family.name().ends_with("poisson") || family.name() == "negative-binomial";
  return family.traits().range == Range::unit ? "Risk" : is_count ? "Rate" : "Mean";
}

Expected<Ratios> ratios(const Intervals& intervals) {
  const GlmOptions<double>& options = intervals.fit.options;
  // Only the view of a joint model has infinite residual degrees of freedom. An ordinal model subtracts its terms.
  const bool is_categorical =
      intervals.fit.df_residual == infinity<double> && !intervals.fit.frame().recipe.response.levels.empty();
  if (is_categorical && options.link.name() != "logit") {
    return Failure{
        "ratios need the logit link in an ordinal model, and this is " + std::string(options.link.name()) + '.',
        Error::Code::bad_option};
  }
  Ratios result{get_ratio_kind(options.family, options.link), {}, intervals};
  if (result.kind.empty()) {
    return Failure{"coefficients are logs of ratios only with the logit, log and cloglog links, and this is " +
                       std::string(options.link.name()) + '.',
                   Error::Code::bad_option};
  }
  for (const double coefficient : intervals.fit.coefficients) result.ratios.push_back(exp(coefficient));
  for (Interval<double>& ends : result.intervals.ends) ends = {exp(ends.lower), exp(ends.upper)};
  return result;
}

Expected<LikelihoodCurve> likelihood_curve(const Fit& fit, std::string_view name, std::vector<double> values,
                                           Executor* executor) {
  const auto column = static_cast<Index>(std::ranges::find(fit.names(), name) - fit.names().begin());
  if (column == fit.names().size())
    return Failure{"there is no coefficient " + internal::quote_for_message(name) + '.', Error::Code::bad_option};
  return internal::run_with_workspace<LikelihoodCurve>(
      fit, executor, profile_workspace_bytes<double>, [&](const GlmFit<double>& core_fit, Workspace scratch) {
        return compute_likelihood_curve(core_fit, column, {std::string(name), std::move(values), {}, {}}, scratch);
      });
}

}  // namespace wilks
