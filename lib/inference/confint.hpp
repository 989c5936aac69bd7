#pragma once

#include "../../models/inference/test.hpp"
#include "../model/gam.hpp"

namespace wilks {

enum class IntervalMethod { profile, wald };

struct ConfintOptions {
  IntervalMethod method = IntervalMethod::profile;
  double level = 0.95;
  Executor* executor = nullptr;
};

/// A confidence interval for each coefficient.
struct Intervals {
  Fit fit;
  IntervalMethod method{};
  double level = 0;
  std::vector<Interval<double>> ends{};
};

/// A linear model's profile intervals are its t intervals, which are exact.
Expected<Intervals> confint(const Fit& fit, const ConfintOptions& options = {});

/// For the linear coefficients. A profile is that of the penalized deviance, with the lambdas and theta fixed.
Expected<Intervals> confint(const Gam& fit, const ConfintOptions& options = {});

/// The exponentials of the coefficients and of their intervals.
struct Ratios {
  std::string kind;  ///< "Odds", "Rate", "Risk", "Hazard" or "Mean".
  std::vector<double> ratios;
  Intervals intervals;
};

/// Fails unless the link is logit, log or cloglog.
Expected<Ratios> ratios(const Intervals& intervals);

/// The log-likelihood along one coefficient: its maximum minus (increase in deviance) / (2 * dispersion).
struct LikelihoodCurve {
  std::string name;
  std::vector<double> values;
  std::vector<double> profile;  ///< With the other coefficients refitted.
  std::vector<double> slice;    ///< With the others fixed at their estimates. NaN for a separated fit.
  bool is_relative = false;     ///< The values are quasi-log-likelihoods, relative to their maximum.
};

/// Evaluates the curve at `values`, or by default at 41 points across the 99.9% profile interval.
Expected<LikelihoodCurve> likelihood_curve(const Fit& fit, std::string_view name, std::vector<double> values = {},
                                           Executor* executor = nullptr);

namespace internal {

/// Returns 41 equally spaced values. An infinite limit is replaced by one that is 10 * `step` from the other limit.
std::vector<double> make_profile_grid(Interval<double> range, double step);

/// Ratios::kind, or an empty string if a difference in eta is not the log of a ratio.
std::string get_ratio_kind(const Family<double>& family, const Link<double>& link);

}  // namespace internal
}  // namespace wilks
