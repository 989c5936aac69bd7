#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "../format/numbers.hpp"
#include "../inference/confint.hpp"
#include "plot_input.hpp"
#include "text_layout.hpp"

namespace wilks::internal::plotting {
namespace {

/// One row of a plot of estimates with their intervals.
struct LabeledEstimate {
  std::string label;
  double value;
  Interval<double> limits;
  double statistic;    ///< Proportional to the absolute Wald statistic, and infinite for an infinite coefficient.
  std::string remark;  ///< If not empty, it replaces the numbers.
};

/// Returns the indices of the estimates with the largest statistics, in their original order.
std::vector<Index> select_largest_estimates(const std::vector<LabeledEstimate>& estimates) {
  constexpr Index max_estimate_count = 60;
  std::vector<Index> indices(std::from_range, std::views::iota(Index{0}, estimates.size()));
  std::ranges::stable_sort(indices, std::greater{},
                           [&](Index j) { return is_nan(estimates[j].statistic) ? 0 : estimates[j].statistic; });
  indices.resize(std::min(indices.size(), max_estimate_count));
  std::ranges::sort(indices);
  return indices;
}

std::string format_annotation(const LabeledEstimate& estimate) {
  if (!estimate.remark.empty()) return estimate.remark;
  const auto format = [](double number) { return use_minus_sign(format_number(number, 3)); };
  const auto [lower, upper] = estimate.limits;
  return is_nan(lower) ? format(estimate.value)
                       : std::format("{} ({}, {})", format(estimate.value), format(lower), format(upper));
}

/// `panel` has the horizontal axis, which is logarithmic for ratios.
Figure make_estimates_figure(Panel panel, const std::vector<LabeledEstimate>& estimates,
                             const std::string& sandwich_name, double level) {
  Mark mark{Mark::Kind::intervals, 0};
  for (const Index j : select_largest_estimates(estimates)) {
    mark.y.push_back(static_cast<double>(mark.x.size()));
    mark.x.push_back(estimates[j].value);
    mark.lower.push_back(estimates[j].limits.lower);
    mark.upper.push_back(estimates[j].limits.upper);
    panel.y.categories.push_back(estimates[j].label);
    panel.remarks.push_back(format_annotation(estimates[j]));
  }
  Figure figure;
  if (!std::ranges::all_of(mark.lower, is_nan<double>)) {
    const std::string errors = sandwich_name.empty() ? "" : " from " + sandwich_name + " errors";
    figure.notes.push_back(std::format("{} Wald intervals{}.", format_percent(level), errors));
  }
  if (estimates.size() > mark.x.size()) {
    figure.notes.push_back(std::format("Of {} coefficients, the {} with the largest statistics are shown.",
                                       estimates.size(), mark.x.size()));
  }
  panel.marks = {{.kind = Mark::Kind::rule, .x = {panel.x.is_logarithmic ? 1.0 : 0.0}}, mark};
  figure.panels = {panel};
  return figure;
}

template <class Regression>
Expected<Figure> plot_relativities(const Regression& fit, const RelativityOptions& options) {
  const auto table = compute_relativities(fit, options);
  if (!table) return table.error();
  std::vector<LabeledEstimate> estimates;
  // The first row is the base rate, which is left out as an intercept is.
  for (const Relativity& row : table->rows | std::views::drop(table->rows.size() > 1 ? 1 : 0)) {
    const double log_ratio = std::abs(std::log(row.relativity));
    estimates.push_back({row.level.empty() ? row.term : row.term + ' ' + row.level,
                         row.relativity,
                         {row.lower, row.upper},
                         is_finite(log_ratio) ? log_ratio / std::log(row.upper / row.lower) : log_ratio,
                         row.is_base         ? "base"
                         : is_nan(log_ratio) ? "not estimable"
                                             : ""});
  }
  return make_estimates_figure({{.label = "Relativity", .is_logarithmic = true}}, estimates, fit.sandwich_name,
                               options.level);
}

}  // namespace

Expected<Figure> make_coefficients_figure(const Fit& fit, const PlotOptions& options) {
  if (fit.names().empty()) return Failure{"the model has no coefficients to plot."};
  const auto intervals = confint(fit, {IntervalMethod::wald, options.level});
  if (!intervals) return intervals.error();
  const auto shown = options.ratios ? ratios(*intervals) : Ratios{"", {std::from_range, fit.coefficients}, *intervals};
  if (!shown) return shown.error();
  std::vector<LabeledEstimate> estimates;
  for (Index j = fit.frame().recipe.intercept && fit.names().size() > 1 ? 1 : 0; j < fit.names().size(); ++j) {
    const Role role = fit.estimate.roles[j];
    estimates.push_back({fit.names()[j], shown->ratios[j], shown->intervals.ends[j],
                         role == Role::infinite ? infinity<double> : std::abs(fit.coefficients[j] / fit.std_errors[j]),
                         role == Role::aliased    ? "aliased"
                         : role == Role::infinite ? "infinite"
                                                  : ""});
  }
  const std::string label = options.ratios ? shown->kind + " ratio" : "Coefficient";
  return make_estimates_figure({{.label = label, .is_logarithmic = options.ratios}}, estimates, fit.sandwich_name,
                               options.level);
}

Expected<Figure> make_relativities_figure(const PlotInput& input, const PlotOptions& options) {
  const RelativityOptions table_options{options.relativities.value_or(BaseLevel::reference), options.level};
  if (input.glm) return plot_relativities(*input.glm, table_options);
  if (input.gam) return plot_relativities(*input.gam, table_options);
  return Failure{"relativities need a Fit or a Gam.", Error::Code::bad_option};
}

}  // namespace wilks::internal::plotting
