#include <algorithm>

#include "../../models/distributions/chi_squared.hpp"
#include "../format/numbers.hpp"
#include "../inference/confint.hpp"
#include "axis_scale.hpp"
#include "plot_input.hpp"
#include "text_layout.hpp"

namespace wilks::internal::plotting {
namespace {

/// Prefers an infinite slope, then an estimated slope, then the intercept.
const std::string& select_default_coefficient(const Fit& fit) {
  for (const Role role : {Role::infinite, Role::estimated}) {
    for (Index j = fit.frame().recipe.intercept ? 1 : 0; j < fit.names().size(); ++j) {
      if (fit.estimate.roles[j] == role) return fit.names()[j];
    }
  }
  return fit.names()[0];
}

}  // namespace

Expected<Figure> make_likelihood_figure(const Fit& fit, CurveFunction compute_curve, const PlotOptions& options) {
  if (fit.names().empty()) return Failure{"the model has no coefficients to plot."};
  const std::string& name = options.along.empty() ? select_default_coefficient(fit) : options.along;
  const auto column = static_cast<Index>(std::ranges::find(fit.names(), name) - fit.names().begin());
  if (column < fit.names().size() && fit.estimate.roles[column] == Role::aliased) {
    return Failure{name + " is aliased, so the likelihood does not depend on it."};
  }
  std::vector<double> values;
  if (options.range) values = Extent{options.range->lower, options.range->upper}.make_grid(121);
  const auto curve = compute_curve(name, values);
  if (!curve) return curve.error();
  if (std::ranges::none_of(curve->profile, is_finite<double>)) {
    return Failure{"the log-likelihood is not finite at any of these values of " + name + '.'};
  }

  const double maximum = curve->is_relative ? 0 : fit.log_likelihood - fit.penalty / 2;
  const double cutoff = maximum - ChiSquared<double>{1}.quantile(options.level) / 2;
  const auto text = [](double number) { return use_minus_sign(format_number(number, 4)); };
  const double estimate = fit.coefficients[column];
  Mark top{.kind = Mark::Kind::rule, .series = 1, .x = {estimate}, .legend = "estimate " + text(estimate)};
  if (is_nan(estimate))
    top = {.kind = Mark::Kind::rule, .series = 1, .y = {maximum}, .legend = "supremum " + text(maximum)};

  Figure figure;
  if (fit.rank > 1) figure.notes.emplace_back("The other coefficients are fitted again at each value.");
  if (is_nan(estimate)) figure.notes.push_back(name + " has no finite estimate.");
  figure.panels = {{{"Coefficient of " + name},
                    {curve->is_relative  ? "Quasi-log-likelihood, relative to its maximum"
                     : fit.options.firth ? "Penalized log-likelihood"
                                         : "Log-likelihood"},
                    {top,
                     {.kind = Mark::Kind::rule,
                      .y = {cutoff},
                      .legend = "cut-off of the " + format_percent(options.level) + " interval"},
                     {Mark::Kind::line, 0, curve->values, curve->profile}}}};
  return figure;
}

}  // namespace wilks::internal::plotting
