#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "../../models/distributions/normal.hpp"
#include "../formula/values.hpp"
#include "axis_scale.hpp"
#include "covariates.hpp"
#include "plot_input.hpp"

namespace wilks::internal::plotting {
namespace {

using formulas::generate_vector;
using Numbers = std::vector<double>;

/// Nadaraya-Watson smoother with a Gaussian kernel. It bins x first, so it takes one pass over the points.
Mark make_trend_line(const Mark& points, const Numbers& frequencies) {
  constexpr Index bin_count = 61;
  constexpr double bandwidth = 7;  // In bins.
  const Extent extent = Extent{}.include(points.x);
  if (!(extent.get_half_width() > 0)) return {Mark::Kind::line};
  std::array<double, bin_count> sums{}, counts{};
  for (Index i = 0; i < points.x.size(); ++i) {
    if (!std::isfinite(points.x[i]) || !std::isfinite(points.y[i])) continue;
    const auto bin = static_cast<Index>(std::lround(extent.normalize(points.x[i]) * (bin_count - 1)));
    sums[bin] += frequencies[i] * points.y[i];
    counts[bin] += frequencies[i];
  }
  const auto local_mean = [&](Index centre) {
    double sum = 0, count = 0;
    for (Index bin = 0; bin < bin_count; ++bin) {
      const double z = (static_cast<double>(bin) - static_cast<double>(centre)) / bandwidth;
      const double weight = std::exp(-z * z / 2);
      sum += weight * sums[bin];
      count += weight * counts[bin];
    }
    return sum / count;
  };
  return {Mark::Kind::line, 0, extent.make_grid(bin_count), generate_vector(bin_count, local_mean)};
}

/// Builds the panels of R's plot.lm from the rows of non-zero weight.
class ResidualPanelBuilder {
 public:
  ResidualPanelBuilder(const Frame& frame, const Residuals& all) : frame_(frame), rows_(frame), residuals_(all) {}

  Panel make_residuals_panel() const {
    const Mark points{.x = select_fitted_rows(residuals_.fitted), .y = select_fitted_rows(residuals_.deviance)};
    return {{"Fitted value"},
            {residuals_.label},
            {{.kind = Mark::Kind::rule, .y = {0}},
             points,
             make_trend_line(points, rows_.frequencies),
             label_extreme_rows(points, points.y)},
            "Residuals against fitted"};
  }

  Panel make_scale_location_panel() const {
    Mark points{.x = select_fitted_rows(residuals_.fitted), .y = select_fitted_rows(residuals_.standardized_deviance)};
    for (double& y : points.y) y = std::sqrt(std::abs(y));
    return {{"Fitted value"},
            {"\xE2\x88\x9A|standardized residual|"},
            {points, make_trend_line(points, rows_.frequencies), label_extreme_rows(points, points.y)},
            "Scale-location"};
  }

  /// A row with a frequency is plotted at its midrank. Above 500 rows, points that are close in both rank and value are
  /// thinned.
  Panel make_qq_panel() const {
    const Numbers y = select_fitted_rows(residuals_.standardized_deviance);
    const Numbers& frequencies = rows_.frequencies;
    std::vector<std::pair<double, Index>> sorted;
    double total = 0;
    for (Index i = 0; i < y.size(); ++i) {
      if (!std::isfinite(y[i])) continue;
      sorted.emplace_back(y[i], i);
      total += frequencies[i];
    }
    std::sort(sorted.begin(), sorted.end());
    const double min_gap = Extent{}.include(y).get_half_width() / 200;
    Mark points, by_row{.x = Numbers(y.size(), not_a_number<double>), .y = y};
    double below = 0, last_rank = 0;
    for (const auto& [value, i] : sorted) {
      const double rank = below + frequencies[i] / 2;
      below += frequencies[i];
      const bool is_far = rank - last_rank > std::min(rank, total - rank) / 60;
      if (!is_far && !points.y.empty() && value - points.y.back() <= min_gap && sorted.size() > 500) continue;
      last_rank = rank;
      points.x.push_back(by_row.x[i] = Normal<double>{}.quantile(rank / total));
      points.y.push_back(value);
    }
    const Numbers limits = Extent{}.include(points.x).add_padding().make_grid(101);
    return {{"Normal quantile"},
            {"Standardized residual"},
            {{Mark::Kind::contour, grey, limits, limits}, points, label_extreme_rows(by_row, y)},
            "Normal Q-Q"};
  }

  /// Cook's distance is r^2 h / (p (1 - h)).
  Panel make_leverage_panel() const {
    const Mark points{.x = select_fitted_rows(residuals_.leverage),
                      .y = select_fitted_rows(residuals_.standardized_pearson)};
    Panel panel{{"Leverage"}, {"Standardized Pearson residual"}, {}, "Residuals against leverage"};
    panel.marks = {{.kind = Mark::Kind::rule, .x = {0}, .y = {0}},
                   points,
                   label_extreme_rows(points, select_fitted_rows(residuals_.distance))};
    const Numbers h = Extent{0, 0}.include(points.x).add_padding().make_grid(121);
    const Extent shown = Extent{0, 0}.include(points.y).add_padding();
    for (const auto& [distance, legend] : {std::pair{0.5, "Cook's distance 0.5"}, {1, "Cook's distance 1"}}) {
      for (const double sign : {-1, 1}) {
        Mark contour{Mark::Kind::contour, distance < 1 ? 1 : 3, h};
        for (const double x : h) contour.y.push_back(sign * std::sqrt(distance * residuals_.parameters * (1 - x) / x));
        if (std::ranges::any_of(contour.y, [&](double y) { return shown.contains(y); })) contour.legend = legend;
        panel.marks.push_back(std::move(contour));
      }
    }
    return panel;
  }

  Panel make_observed_panel() const {
    const Mark points{.x = select_fitted_rows(residuals_.fitted), .y = select_fitted_rows(frame_.y)};
    const Numbers limits = Extent{}.include(points.x).add_padding().make_grid(101);
    return {{"Fitted value"},
            {"Observed value"},
            {{Mark::Kind::contour, grey, limits, limits}, points},
            "Observed against fitted"};
  }

  /// Counts the rows that have leverage 1 or are separated.
  std::ptrdiff_t count_exactly_fitted_rows() const {
    return std::ranges::count_if(rows_.frame_indices,
                                 [&](Index row) { return !is_finite(residuals_.standardized_deviance[row]); });
  }

 private:
  Numbers select_fitted_rows(std::span<const double> all) const {
    return generate_vector(rows_.size(), [&](Index i) { return all[rows_.frame_indices[i]]; });
  }

  /// Labels the three rows of largest |score| with their 1-based row numbers in the table.
  Mark label_extreme_rows(const Mark& points, const Numbers& scores) const {
    std::vector<Index> order;
    for (Index i = 0; i < scores.size(); ++i) {
      if (std::isfinite(scores[i])) order.push_back(i);
    }
    const auto end = order.begin() + std::min<std::ptrdiff_t>(3, std::ssize(order));
    std::partial_sort(order.begin(), end, order.end(),
                      [&](Index a, Index b) { return std::abs(scores[a]) > std::abs(scores[b]); });
    Mark labels{Mark::Kind::labels};
    for (const Index i : std::span(order.begin(), end)) {
      labels.x.push_back(points.x[i]);
      labels.y.push_back(points.y[i]);
      labels.texts.push_back(std::to_string(rows_.table_indices[i] + 1));
    }
    return labels;
  }

  const Frame& frame_;
  FittedRows rows_;
  const Residuals& residuals_;
};

}  // namespace

Expected<Figure> make_residuals_figure(const PlotInput& input, PlotKind kind) {
  const auto all = input.residuals();
  if (!all) return all.error();
  if (kind != PlotKind::residuals && std::ranges::none_of(all->standardized_deviance, is_finite<double>)) {
    return Failure{"there are no standardized residuals to plot, because the residual variance is 0."};
  }
  const bool has_leverage = !all->leverage.empty();
  if (kind == PlotKind::leverage && !has_leverage) return Failure{"this model has no leverages to plot."};
  const ResidualPanelBuilder panels(input.model.frame(), *all);
  const auto is_requested = [&](PlotKind one) { return kind == one || kind == PlotKind::diagnostics; };
  Figure figure{.notes = {"The most extreme rows are numbered."}};
  if (const auto exact = panels.count_exactly_fitted_rows(); exact > 0 && kind != PlotKind::residuals) {
    figure.notes.push_back(std::format("Rows fitted exactly, and so with no standardized residual: {}.", exact));
  }
  if (is_requested(PlotKind::residuals)) figure.panels.push_back(panels.make_residuals_panel());
  if (is_requested(PlotKind::qq)) figure.panels.push_back(panels.make_qq_panel());
  if (is_requested(PlotKind::scale_location)) figure.panels.push_back(panels.make_scale_location_panel());
  if (is_requested(PlotKind::leverage))
    figure.panels.push_back(has_leverage ? panels.make_leverage_panel() : panels.make_observed_panel());
  return figure;
}

}  // namespace wilks::internal::plotting
