#include <algorithm>
#include <cmath>
#include <ranges>

#include "../../linalg/products.hpp"
#include "../../models/distributions/normal.hpp"
#include "../../models/solvers/root_finding.hpp"
#include "joint.hpp"
#include "joint_refit.hpp"

namespace wilks {
namespace internal {
namespace {

/// The deviance of a joint model along one coefficient.
class JointProfile {
 public:
  JointProfile(const JointGlm& fit, Index column) : fit_(fit), column_(column) {}

  /// A natural step in the coefficient.
  double get_unit() const { return fit_.std_errors[column_] > 0 ? fit_.std_errors[column_] : 1; }

  /// The increase in the penalized deviance, or NaN if the refit fails. The start is the optimum of the quadratic
  /// approximation.
  double compute_increase(double value, bool searches_globally) const {
    JointRefit refit(fit_);
    refit.fix_lambdas();
    refit.fix_coefficient(column_, value);
    if (fit_.status == Status::converged) {
      std::vector<double> start(std::from_range, fit_.finite_coefficients);
      const double step = (value - start[column_]) / fit_.covariance(column_, column_);
      for (Index j = 0; j < start.size(); ++j) {
        if (const double change = step * fit_.covariance(j, column_); is_finite(change)) start[j] += change;
      }
      refit.set_start(std::move(start));
    } else if (!fit_.get_family().is_categorical()) {
      refit.set_start(make_start_along_divergence(value));
    }
    return subtract_optimum(refit.run(searches_globally));
  }

  /// The same with the other coefficients at their estimates.
  double compute_slice_increase(double value) const {
    JointRefit refit(fit_);
    refit.fix_lambdas();
    for (Index j = 0; j < fit_.coefficients.size(); ++j)
      refit.fix_coefficient(j, j == column_ ? value : fit_.finite_coefficients[j]);
    return subtract_optimum(refit.run(false));
  }

  /// Finds where the square root of the increase reaches `z`, on the side with this sign. An end that local refits find
  /// is checked by a global one, and if that is lower the search is repeated with global refits.
  double find_end(double side, double z) const {
    const Role role = fit_.roles[column_];
    if (role == Role::aliased || role == Role::fixed) return not_a_number<double>;
    if (role == Role::infinite && side * fit_.divergence[column_] > 0) return side * infinity<double>;
    const double end = find_crossing(side, z, false);
    if (fit_.get_family().is_categorical() || std::isinf(end)) return end;
    return !is_nan(end) && std::sqrt(compute_increase(end, true)) > z - 1e-3 ? end : find_crossing(side, z, true);
  }

 private:
  /// The default starts may not find the fit's limit again. This one is on the way to it, with the coefficient at
  /// `value` if that diverges.
  std::vector<double> make_start_along_divergence(double value) const {
    std::vector<double> start(std::from_range, fit_.finite_coefficients);
    const double step = (value - start[column_]) / fit_.divergence[column_];
    add_multiple<double>(is_finite(step) ? step : -0.8, fit_.divergence, start);
    return start;
  }

  double subtract_optimum(const Result<Owned<JointFit>>& refit) const {
    if (!refit) return not_a_number<double>;
    return std::max(2 * (fit_.log_likelihood - refit->log_likelihood) + refit->penalty - fit_.penalty, 0.0);
  }

  double find_crossing(double side, double z, bool searches_globally) const {
    constexpr double max_unit_count = 1e4;
    const double from = fit_.finite_coefficients[column_];
    const auto compute_excess = [&](double distance) {
      return std::sqrt(compute_increase(from + side * distance, searches_globally)) - z;
    };
    const bool is_infinite = fit_.roles[column_] == Role::infinite && from != 0;
    const double unit = is_infinite ? std::abs(from) / 16 : get_unit();
    const RootSearch<double> search{compute_excess, unit, max_unit_count * unit};
    return from + side * search.solve({0, -z}, is_infinite ? std::abs(from) : z * unit);
  }

  const JointGlm& fit_;
  Index column_;
};

Expected<std::vector<Interval<double>>> profile_joint_intervals(const JointGlm& fit, std::span<const Index> columns,
                                                                double level, Executor* executor) {
  if (fit.status == Status::not_converged) return fit.frame().format_error(fit_did_not_converge);
  const double z = Normal<double>{}.upper_quantile((1 - level) / 2);
  const auto ends = run_refits<double>(executor, 2 * columns.size(), [&](Index k) {
    return JointProfile(fit, columns[k / 2]).find_end(k % 2 == 0 ? -1 : 1, z);
  });
  if (!ends) return ends.error();
  std::vector<Interval<double>> intervals(columns.size());
  for (Index j = 0; j < intervals.size(); ++j) intervals[j] = {*(*ends)[2 * j], *(*ends)[2 * j + 1]};
  return intervals;
}

Expected<Intervals> compute_joint_intervals(const JointGlm& fit, const ConfintOptions& options) {
  // With a sandwich, the view rejects a profile.
  const bool is_profile = options.method == IntervalMethod::profile && fit.sandwich_name.empty();
  auto intervals = confint(make_coefficient_view(fit, fit.reported_indices),
                           {is_profile ? IntervalMethod::wald : options.method, options.level});
  if (!intervals || !is_profile) return intervals;
  auto ends = profile_joint_intervals(fit, fit.reported_indices, options.level, options.executor);
  if (!ends) return ends.error();
  intervals->method = IntervalMethod::profile;
  intervals->ends = std::move(*ends);
  return intervals;
}

Expected<LikelihoodCurve> compute_joint_curve(const JointGlm& fit, LikelihoodCurve curve, Executor* executor) {
  const auto coefficient = find_coefficient(fit, curve.name);
  if (!coefficient) return coefficient.error();
  const Index column = coefficient->index;
  if (fit.status == Status::not_converged) return fit.frame().format_error(fit_did_not_converge);
  if (fit.roles[column] == Role::aliased || fit.roles[column] == Role::fixed)
    return Failure{curve.name + " is aliased or fixed, so it has no curve.", Error::Code::not_determined};
  const JointProfile profile(fit, column);
  if (curve.values.empty()) {
    const auto range = profile_joint_intervals(fit, {&column, 1}, 0.999, executor);
    if (!range) return range.error();
    curve.values = make_profile_grid(range->front(), profile.get_unit());
  }
  const auto increases = run_refits<std::pair<double, double>>(executor, curve.values.size(), [&](Index k) {
    const bool has_slice = fit.status != Status::separated;
    return std::pair(profile.compute_increase(curve.values[k], true),
                     has_slice ? profile.compute_slice_increase(curve.values[k]) : not_a_number<double>);
  });
  if (!increases) return increases.error();
  for (const auto& increase : *increases) {
    curve.profile.push_back(fit.log_likelihood - (fit.penalty + increase->first) / 2);
    curve.slice.push_back(fit.log_likelihood - (fit.penalty + increase->second) / 2);
  }
  return curve;
}

}  // namespace
}  // namespace internal

Expected<Coefficient> find_coefficient(const JointGlm& fit, std::string_view name) {
  return find_coefficient(internal::make_coefficient_view(fit), name);
}

Expected<Intervals> confint(const JointGlm& fit, const ConfintOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::compute_joint_intervals(fit, options); });
}

Expected<LikelihoodCurve> likelihood_curve(const JointGlm& fit, std::string_view name, std::vector<double> values,
                                           Executor* executor) {
  return internal::catch_bad_alloc(
      [&] { return internal::compute_joint_curve(fit, {std::string(name), std::move(values), {}, {}}, executor); });
}

}  // namespace wilks
