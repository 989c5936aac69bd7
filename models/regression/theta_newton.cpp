#include "theta_newton.hpp"

#include <algorithm>

#include "../acceleration/regular_fit.hpp"
#include "../acceleration/subsample_start.hpp"
#include "glm_solver.hpp"
#include "theta_derivatives.hpp"

namespace wilks::internal {
namespace {

/// Newton steps in beta and d = -log(theta). The information of beta is that of a subsample, and the rest is exact.
class CoupledNewton {
 public:
  CoupledNewton(WarmStartFitter<double>& fitter, GlmOptions<double>& options, Workspace& workspace)
      : objective_(fitter.objective),
        iterate_(fitter.iterate),
        theta_(options.family.parameter),
        coupling_(fitter.get_rows().get_shape(), workspace) {}

  /// Returns whether theta is far from the Poisson limit at the optimum of the selected subsample.
  bool solve_subsample(double sufficient_decrement) {
    for (Index iteration = 0; iteration < 12 && factor_information() && take_step(1); ++iteration) {
      if (decrement_ < sufficient_decrement) return is_far_from_limit();
    }
    return false;
  }

  /// As in start_from_subsample. The first part gives the factor for all later steps.
  bool run_incremental_pass() {
    constexpr Index parts[] = {0, 4, 2, 6, 1, 5, 3, 7};
    for (Index k = 0; k < std::size(parts); ++k) {
      objective_.get_rows().select_subsample(std::size(parts), parts[k]);
      if ((k == 0 && !factor_information()) || !take_step(1 / static_cast<double>(k + 1))) return false;
    }
    ++iterate_.iteration_count;
    return true;
  }

  /// The convergence is linear, so the decrement that remains after a step follows from its rate. Returns the standard
  /// error of theta.
  std::optional<double> solve_all_rows() {
    const ResponseSummary<double>& response = objective_.likelihood.get_response();
    const double unit = std::min(response.weight_sum / response.row_count, 1.0);
    const double tolerance = unit * relative_tolerance<double> * relative_tolerance<double>;
    for (double previous_decrement = not_a_number<double>; take_step(1); previous_decrement = decrement_) {
      ++iterate_.iteration_count;
      const double rate = decrement_ / previous_decrement;
      if (decrement_ <= tolerance || (rate * decrement_ <= tolerance / 2 && decrement_ < 1e-7 * unit)) {
        return is_far_from_limit() ? std::optional(derivatives_.compute_std_error(theta_)) : std::nullopt;
      }
      if (rate > 0.2) break;
    }
    return {};
  }

 private:
  bool factor_information() {
    objective_.invalidate_hessian();
    const bool is_valid = iterate_.evaluate(objective_, HessianKind::approximate);
    objective_.invalidate_hessian();
    return is_valid;
  }

  /// Twice the gain over the Poisson limit is at least about the squared ratio of theta to its standard error.
  bool is_far_from_limit() const {
    return derivatives_.information >
           4 * get_max_spurious_gain(iterate_.x.size(), objective_.likelihood.get_response());
  }

  /// Makes a pass, and takes this fraction of the step, with beta eliminated. No line search checks it, so d changes by
  /// at most 1, and this fails if a step would change the Hessian by far more.
  bool take_step(double fraction) {
    derivatives_ = compute_coupled_theta_derivatives(objective_, theta_, coupling_);
    const std::span<double> beta_step = iterate_.step;
    const std::span<double> beta_slope = iterate_.displacement;  // Minus the derivative of the optimal beta by d.
    copy_vector<double>(coupling_.score, beta_step);
    copy_vector<double>(coupling_.information, beta_slope);
    objective_.solve(beta_step);
    objective_.solve(beta_slope);
    const double score = derivatives_.score - dot<double>(coupling_.information, beta_step);
    const double curvature = derivatives_.information - dot<double>(coupling_.information, beta_slope);
    const double step = score / larger(curvature, abs(score));
    decrement_ = dot<double>(coupling_.score, beta_step) + score * step;
    add_multiple<double>(-step, beta_slope, beta_step);
    add_multiple<double>(fraction, beta_step, iterate_.x);
    theta_ *= exp(-fraction * step);
    return is_finite(decrement_) && fraction * objective_.estimate_hessian_change(beta_step) < 4;
  }

  BlockedObjective<double>& objective_;
  Iterate<double>& iterate_;
  double& theta_;
  ThetaCoupling coupling_;
  ThetaDerivatives<double> derivatives_;
  double decrement_ = 0;
};

/// Leaves the coefficients near their optimum at the estimate of theta.
std::optional<double> estimate_coupled_theta(WarmStartFitter<double>& fitter, GlmOptions<double>& options,
                                             Workspace scratch) {
  BlockReader<double>& rows = fitter.get_rows();
  const Index stride = choose_subsample_stride(fitter.objective);
  if (stride < 8 || is_nan(fit_subsample(fitter.objective, fitter.iterate, stride, scratch))) return {};
  CoupledNewton newton(fitter, options, scratch);
  const Index raw_bytes = 2 * rows.get_shape().raw_columns * sizeof(double);
  if (scratch.has_overflowed() || rows.get_kernel_scratch().remaining() < raw_bytes) return {};
  rows.select_subsample(stride);
  const bool has_start =
      newton.solve_subsample(static_cast<double>(stride * fitter.iterate.x.size())) && newton.run_incremental_pass();
  rows.select_all_rows();
  return has_start ? newton.solve_all_rows() : std::nullopt;
}

/// The deviances at other values of theta are not comparable, so a trace gets only the last point.
void trace_optimum(WarmStartFitter<double>& fitter, const GlmOptions<double>& options) {
  if (!options.trace) return;
  const Out<double> coefficients = fitter.objective.scratch_vector;
  copy_vector<double>(fitter.iterate.x, coefficients);
  fitter.objective.get_estimate().scaling.restore(coefficients);
  options.trace({fitter.iterate.iteration_count, fitter.objective.get_statistics().deviance,
                 fitter.iterate.evaluation.decrement, 1, coefficients});
}

}  // namespace

std::optional<double> fit_theta_by_newton(WarmStartFitter<double>& fitter, const Data<double>& data,
                                          GlmOptions<double>& options, Estimate<double>& estimate, Workspace scratch) {
  constexpr Index min_row_count = 12000;
  const bool is_plain = options.ridge.empty() && options.start.empty() && !options.firth &&
                        options.method == Method::automatic && options.link.traits().exponent == 0;
  if (!is_plain || !data.is_in_memory() || data.x.rows < min_row_count || estimate.beta.empty()) return {};
  options.family.parameter = 1;
  estimate.scaling.choose(data, options.fixed);
  estimate.reset(options.fixed);
  fitter.iterate.iteration_count = 0;
  if (!fitter.bind(data, options, estimate)) return {};
  const std::optional<double> std_error = estimate_coupled_theta(fitter, options, scratch);
  if (!std_error) return {};

  // The coefficients meet the same tests as those of any GLM.
  BlockedObjective<double>& objective = fitter.objective;
  Iterate<double>& iterate = fitter.iterate;
  const Index iteration_count = iterate.iteration_count;
  const bool is_regular = fitter.refit({.hessian = HessianKind::gauss_newton}, scratch) &&
                          ensure_expected_information(objective, iterate) && certify_optimum(objective, iterate);
  iterate.iteration_count += iteration_count;
  if (!is_regular || iterate.iteration_count > options.max_iterations) return {};
  trace_optimum(fitter, options);
  finish_fit(objective, iterate, true);
  return std_error;
}

}  // namespace wilks::internal
