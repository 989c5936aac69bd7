#include <algorithm>
#include <cmath>
#include <format>

#include "../../models/distributions/student_t.hpp"
#include "../format/numbers.hpp"
#include "../formula/values.hpp"
#include "../inference/joint.hpp"
#include "axis_scale.hpp"
#include "contours.hpp"
#include "covariates.hpp"
#include "plot_input.hpp"

namespace wilks::internal::plotting {
namespace {

/// The panels of one entry of GamFit::smooths.
class SmoothPanels {
 public:
  SmoothPanels(const Frame& frame, const FittedSmooth<double>& smooth, const TermCurve& curve, const FittedRows& rows)
      : curve_(curve),
        variable_(frame.recipe.smooths[smooth.term]),
        title_(std::format("{}, {} {}", curve.term, format_number(std::round(smooth.edf * 1000) / 1000, 3),
                           curve.term.size() > 10 ? "edf" : "effective df")),
        observed_(variable_.margins.size()) {
    const SmoothValues& values = frame.smooth_values[smooth.term];
    for (const Index row : rows.frame_indices) {
      if (!values.groups.empty() && values.groups[row] != smooth.group) continue;
      for (Index m = 0; m < observed_.size(); ++m) observed_[m].push_back(values.x[m][row]);
    }
    for (const Prediction<double>& value : curve.values) fits_.push_back(value.fit);
  }

  Panel make_curve_panel(bool has_band, Extent& y_extent) const {
    Mark band{Mark::Kind::band, 0, curve_.x};
    for (const Prediction<double>& value :
         has_band ? std::span(curve_.values) : std::span<const Prediction<double>>{}) {
      band.lower.push_back(value.lower);
      band.upper.push_back(value.upper);
    }
    if (!variable_.multiplier) y_extent.include(fits_).include(band.lower).include(band.upper);
    Mark rug{Mark::Kind::rug, grey, observed_[0]};
    if (variable_.margins[0].is_cyclic) {
      for (double& x : rug.x) x = smooths::wrap_into_period(x, curve_.x.front(), curve_.x.back());
    }
    return {get_axis(0),
            {curve_.term},
            {{.kind = Mark::Kind::rule, .y = {0}}, band, rug, {Mark::Kind::line, 0, curve_.x, fits_}},
            title_};
  }

  /// The sorted effects against normal quantiles.
  Panel make_quantile_panel() const {
    Mark points{Mark::Kind::points, 0, {}, fits_};
    std::ranges::sort(points.y);
    const StudentT<double> normal{infinity<double>};
    for (Index i = 0; i < fits_.size(); ++i)
      points.x.push_back(-normal.upper_quantile((static_cast<double>(i) + 0.5) / static_cast<double>(fits_.size())));
    return {{"Normal quantile"}, {curve_.term}, {{.kind = Mark::Kind::rule, .y = {0}}, points}, title_};
  }

  /// A third variable is held at three values in turn.
  std::vector<Panel> make_contour_panels() const {
    const Index size = curve_.points_per_variable;
    const In<double> x = In<double>(curve_.x).first(size);
    const auto y = formulas::generate_vector(size, [&](Index j) { return curve_.other_x[0][j * size]; });
    const bool is_sliced = observed_.size() > 2;
    std::vector<Panel> panels;
    for (const Index slice : is_sliced ? std::vector{size / 6, size / 2, size - 1 - size / 6} : std::vector<Index>{0}) {
      const Index first = slice * size * size;
      Panel& panel = panels.emplace_back(get_axis(0), get_axis(1),
                                         make_contour_marks(x, y, column_major(&fits_[first], size, size)), title_);
      panel.x.reaches = {x.front(), x.back()};
      panel.y.reaches = {y.front(), y.back()};
      if (is_sliced) {
        panel.title =
            std::format("{} at {} = {}", curve_.term, get_axis(2).label, format_number(curve_.other_x[1][first], 3));
        continue;
      }
      constexpr Index max_point_count = 120;  // More would hide the lines.
      Mark points{Mark::Kind::points};
      for (Index i = 0; i < observed_[0].size(); i += divide_rounding_up(observed_[0].size(), max_point_count)) {
        points.x.push_back(observed_[0][i]);
        points.y.push_back(observed_[1][i]);
      }
      panel.marks.insert(panel.marks.begin(), std::move(points));
    }
    return panels;
  }

 private:
  Axis get_axis(Index margin) const { return {deparse(variable_.margins[margin].expression)}; }

  const TermCurve& curve_;
  const SmoothVariable& variable_;
  std::string title_;
  std::vector<std::vector<double>> observed_;  ///< Each margin's values in the rows of this smooth's group.
  std::vector<double> fits_;
};

Figure make_predictor_figure(const Frame& frame, std::span<const FittedSmooth<double>> fitted,
                             std::span<const TermCurve> terms, const PlotOptions& options) {
  const FittedRows rows(frame);
  const bool has_band = options.band != IntervalKind::none;
  Figure figure;
  Extent y_extent;  // Shared by the curves that have no multiplier, so that effect sizes are comparable.
  std::vector<Index> shared_panels;
  bool has_curve = false;
  for (Index k = 0; k < terms.size(); ++k) {
    const SmoothPanels panels(frame, fitted[k], terms[k], rows);
    const SmoothVariable& variable = frame.recipe.smooths[fitted[k].term];
    if (variable.is_random()) {
      figure.panels.push_back(panels.make_quantile_panel());
    } else if (variable.margins.size() > 1) {
      figure.panels.append_range(panels.make_contour_panels());
    } else {
      if (!variable.multiplier) shared_panels.push_back(figure.panels.size());
      figure.panels.push_back(panels.make_curve_panel(has_band, y_extent));
      has_curve = true;
    }
  }
  for (const Index panel : shared_panels) figure.panels[panel].y.reaches = {y_extent.low, y_extent.high};
  figure.notes = {"Each smooth's part of the linear predictor" +
                  (has_band && has_curve ? ", with a " + format_percent(options.level) + " band." : ".")};
  return figure;
}

}  // namespace

Expected<Figure> make_smooths_figure(const Gam& fit, const PlotOptions& options) {
  if (fit.smooths.empty()) return Failure{"the model has no smooths to plot."};
  const auto terms = curves(fit, {150, options.level});
  if (!terms) return terms.error();
  return make_predictor_figure(fit.frame(), fit.smooths, *terms, options);
}

Expected<Figure> make_smooths_figure(const JointGlm& fit, const PlotOptions& options) {
  const auto terms = curves(fit, {150, options.level});
  if (!terms) return terms.error();
  if (terms->empty()) return Failure{"the model has no smooths to plot."};
  Figure figure;
  for (Index first = 0; const JointGlm::Source& source : fit.sources) {
    if (source.smooths.empty()) continue;
    const Figure part = make_predictor_figure(source.model->frame(), source.smooths,
                                              std::span(*terms).subspan(first, source.smooths.size()), options);
    figure.notes = part.notes;
    figure.panels.append_range(part.panels);
    first += source.smooths.size();
  }
  return figure;
}

}  // namespace wilks::internal::plotting
