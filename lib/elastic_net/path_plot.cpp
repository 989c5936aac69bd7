#include <algorithm>
#include <format>
#include <ranges>

#include "../format/numbers.hpp"
#include "elastic_net.hpp"

namespace wilks {
namespace internal::plotting {
namespace {

/// The most curves that a path plot draws.
constexpr Index max_path_curve_count = 100;

Panel make_lambda_panel(const ElasticNet& fit, std::string y_label) {
  Panel panel{{.label = "Lambda", .is_logarithmic = true}, {std::move(y_label)}};
  panel.marks.push_back({.kind = Mark::Kind::rule, .x = {fit.lambda}});
  return panel;
}

double get_column_deviation(const ElasticNet& fit, Index coefficient) {
  return fit.column_deviations[coefficient % fit.column_deviations.size()];
}

/// The coefficients that are nonzero at some lambda, by decreasing sum of standardized magnitudes along the path.
std::vector<Index> rank_path_coefficients(const ElasticNet& fit) {
  std::vector<double> sums(fit.coefficients.size());
  for (const auto& [index, value] : fit.solutions | std::views::join)
    sums[index] += abs(value) * get_column_deviation(fit, index);
  std::vector<Index> ranking;
  for (Index j = 0; j < sums.size(); ++j) {
    if (sums[j] > 0) ranking.push_back(j);
  }
  std::ranges::stable_sort(ranking, std::greater{}, [&](Index j) { return sums[j]; });
  return ranking;
}

Panel make_coefficient_path_panel(const ElasticNet& fit, std::span<const Index> ranking) {
  Panel panel = make_lambda_panel(fit, "Coefficient \u00d7 standard deviation");
  const auto make_curve = [&](Index j) {
    const auto get_value = [&](std::span<const ElasticNet::Coefficient> solution) {
      const auto found = std::ranges::lower_bound(solution, j, {}, &ElasticNet::Coefficient::index);
      return found != solution.end() && found->index == j ? found->value * get_column_deviation(fit, j) : 0;
    };
    return Mark{.kind = Mark::Kind::line,
                .x = extract_column(fit.path | std::views::reverse, &PathPoint::lambda),
                .y = extract_column(fit.solutions | std::views::reverse, get_value)};
  };
  for (const Index j : ranking | std::views::drop(max_series_count)) panel.marks.push_back(make_curve(j));
  for (int series = 0; const Index j : ranking | std::views::take(max_series_count)) {
    Mark& curve = panel.marks.emplace_back(make_curve(j));
    curve.series = series++;
    curve.legend = fit.get_coefficient_name(j);
  }
  return panel;
}

Panel make_held_out_panel(const ElasticNet& fit) {
  Panel panel = make_lambda_panel(fit, "Mean held-out deviance \u00b1 standard error");
  const auto points = fit.path | std::views::reverse;
  const auto make_limits = [&](double sign) {
    return extract_column(points,
                          [&](const PathPoint& point) { return point.cv_deviance + sign * point.cv_std_error; });
  };
  const std::vector<double> lambdas = extract_column(points, &PathPoint::lambda);
  panel.marks.insert(
      panel.marks.begin(),
      {{.kind = Mark::Kind::band, .series = 0, .x = lambdas, .lower = make_limits(-1), .upper = make_limits(1)},
       {.kind = Mark::Kind::line, .series = 0, .x = lambdas, .y = extract_column(points, &PathPoint::cv_deviance)}});
  return panel;
}

}  // namespace
}  // namespace internal::plotting

Expected<Figure> plot(const ElasticNet& fit, PathPlotKind kind) {
  using namespace internal::plotting;
  if (fit.path.size() < 2 || fit.path[1].lambda == 0)
    return Failure{"a plot of the path needs two or more positive lambdas.", Error::Code::bad_option};
  if (kind == PathPlotKind::cross_validation && fit.fold_count == 0)
    return Failure{"a plot of the cross-validation needs two or more folds.", Error::Code::bad_option};
  Figure figure{deparse(fit.formula())};
  figure.notes.push_back(std::format("The vertical line is at the selected lambda, {:.3g}. Nonzero coefficients: {}.",
                                     fit.lambda, fit.path[fit.selected_index].nonzero_count));
  if (kind != PathPlotKind::cross_validation) {
    std::vector<Index> ranking = rank_path_coefficients(fit);
    if (ranking.size() > max_path_curve_count) {
      figure.notes.push_back(
          std::format("The largest {} of {} curves are drawn.", max_path_curve_count, ranking.size()));
      ranking.resize(max_path_curve_count);
    }
    figure.panels.push_back(make_coefficient_path_panel(fit, ranking));
  }
  if (kind != PathPlotKind::path && fit.fold_count > 0) figure.panels.push_back(make_held_out_panel(fit));
  return figure;
}

}  // namespace wilks
