#include "plot.hpp"

#include <algorithm>
#include <format>

#include "../../models/distributions/distribution.hpp"
#include "../inference/joint.hpp"
#include "plot_input.hpp"

namespace wilks {
namespace internal::plotting {
namespace {

bool has_curve_options(const PlotOptions& options) {
  return !(options.x.empty() && options.groups.empty() && options.per.empty() && options.truth.empty()) ||
         options.others != Others::automatic || options.points != Points::automatic || !options.at.empty();
}

/// A streamed fit holds only a sample.
bool has_all_rows(const PlotInput& input) { return input.glm == nullptr || input.glm->data.is_in_memory(); }

PlotKind select_default_kind(const std::vector<PlotInput>& inputs, const PlotOptions& options) {
  const PlotInput& first = inputs[0];
  if (!options.along.empty()) return PlotKind::likelihood;
  if (inputs.size() > 1 || has_curve_options(options)) return PlotKind::fit;
  if ((options.ratios || options.relativities) && !options.range && !options.transformed) return PlotKind::coefficients;
  if (has_all_rows(first) && has_few_predictors(first.model)) return PlotKind::fit;
  if ((first.gam && !first.gam->smooths.empty()) || (first.joint && !first.joint->lambdas.empty()))
    return PlotKind::smooths;
  return first.glm || first.gam || first.joint ? PlotKind::coefficients : PlotKind::effects;
}

bool is_band_supported(const std::vector<PlotInput>& inputs, const PlotOptions& options) {
  using enum PlotKind;
  if (options.band == IntervalKind::automatic) return true;
  if (options.band == IntervalKind::none) return options.kind != coefficients;
  if (options.kind == fit || options.kind == effects) return inputs.size() == 1;
  return options.band == IntervalKind::confidence && (options.kind == smooths || options.kind == coefficients);
}

Expected<void> check_plot_level(const PlotOptions& options) {
  if (options.level > 0 && options.level < 1) return {};
  return Failure{std::string(bad_level.message) + '.', Error::Code::bad_option};
}

Expected<void> validate_options(const std::vector<PlotInput>& inputs, const PlotOptions& options) {
  using enum PlotKind;
  const bool has_curves = options.kind == fit || options.kind == data || options.kind == effects;
  if (auto checked = check_plot_level(options); !checked) return checked;
  if (has_curves && !has_all_rows(inputs[0])) return inputs[0].model.frame().format_error(rows_not_in_memory);
  if (!has_curves && inputs.size() > 1)
    return Failure{"comparing fits requires the plot kind fit, effects or data.", Error::Code::bad_option};
  if (!has_curves && has_curve_options(options)) {
    return Failure{"x, groups, at, per, others, points and truth apply only to a plot of curves or data.",
                   Error::Code::bad_option};
  }
  if (!options.at.empty() && (options.kind == data || options.others == Others::observed))
    return Failure{"at applies only to a fitted curve with others = typical.", Error::Code::bad_option};
  if (!has_curves && options.transformed)
    return Failure{"transformed applies only to a plot of curves or data.", Error::Code::bad_option};
  if (!is_band_supported(inputs, options)) {
    return Failure{
        "this band does not apply to this plot. A confidence band needs one model and the kind fit, effects, smooths "
        "or coefficients; a prediction band needs fit or effects.",
        Error::Code::bad_option};
  }
  if (!options.along.empty() && options.kind != likelihood)
    return Failure{"along applies only to the plot kind likelihood.", Error::Code::bad_option};
  if (options.range && options.kind != fit && options.kind != likelihood) {
    return Failure{"range applies only to the plot kinds fit and likelihood.", Error::Code::bad_option};
  }
  if (options.range && !(options.range->lower < options.range->upper && is_finite(options.range->lower) &&
                         is_finite(options.range->upper))) {
    return Failure{"range must be two finite numbers in increasing order.", Error::Code::bad_option};
  }
  if (!options.labels.empty() && options.labels.size() != inputs.size())
    return Failure{std::format("labels has {} entries, but must have one for each of the {} fits.",
                               options.labels.size(), inputs.size()),
                   Error::Code::bad_option};
  const auto response = [](const PlotInput& input) { return deparse(input.model.formula().response); };
  if (std::ranges::count(inputs, response(inputs[0]), response) < std::ssize(inputs)) {
    return Failure{"fits on one plot must have the same response.", Error::Code::bad_option};
  }
  return {};
}

/// `view` has the coefficients of `fit`.
template <class Fitted>
Expected<Figure> plot_likelihood(const Fitted& fit, const Fit& view, const PlotOptions& options) {
  const auto compute_curve = [&](const std::string& name, const std::vector<double>& values) {
    return likelihood_curve(fit, name, values, options.executor);
  };
  return make_likelihood_figure(view, compute_curve, options);
}

Expected<Figure> make_figure(const std::vector<PlotInput>& inputs, const PlotOptions& options) {
  using enum PlotKind;
  const PlotInput& first = inputs[0];
  switch (options.kind) {
    case coefficients:
      if (options.relativities) return make_relativities_figure(first, options);
      if (first.gam) return make_coefficients_figure(make_penalized_glm(*first.gam), options);
      if (first.joint)
        return make_coefficients_figure(make_coefficient_view(*first.joint, first.joint->reported_indices), options);
      if (first.glm) return make_coefficients_figure(*first.glm, options);
      return Failure{"a spline or a network has no named coefficients to plot.", Error::Code::bad_option};
    case likelihood:
      if (first.joint) return plot_likelihood(*first.joint, make_coefficient_view(*first.joint), options);
      if (first.glm) return plot_likelihood(*first.glm, *first.glm, options);
      return Failure{"only glm and lm have a log-likelihood to plot along a coefficient.", Error::Code::bad_option};
    case smooths:
      if (first.joint) return make_smooths_figure(*first.joint, options);
      if (first.gam) return make_smooths_figure(*first.gam, options);
      return Failure{"only gam has smooths to plot.", Error::Code::bad_option};
    case diagnostics:
    case residuals:
    case qq:
    case scale_location:
    case leverage:
      return make_residuals_figure(first, options.kind);
    case roc:
    case lift:
    case calibration:
    case actual_expected:
      return Failure{"this kind of plot needs the result of validate or cross_validate.", Error::Code::bad_option};
    default:
      if (first.joint && first.joint->get_family().is_categorical()) return make_categories_figure(inputs, options);
      return make_curves_figure(inputs, options);
  }
}

/// Adds the title, the axis labels of `options`, and notes on the model and its status.
void add_captions(Figure& figure, const std::vector<PlotInput>& inputs, const PlotOptions& options) {
  figure.title = deparse(inputs[0].model.formula());
  apply_label_options(figure, options);
  if (options.kind == PlotKind::data) return;
  for (const auto& [status, note] : {std::pair{Status::separated, "The data are separated."},
                                     {Status::boundary, "The optimum is on a boundary."},
                                     {Status::not_converged, "Training stopped before it converged."}}) {
    if (std::ranges::contains(inputs, status, &PlotInput::status)) figure.notes.emplace(figure.notes.begin(), note);
  }
  if (inputs.size() == 1) figure.notes.insert(figure.notes.begin(), inputs[0].description);
}

template <class AnyFit>
Expected<Figure> plot_fits(std::span<const AnyFit> fits, PlotOptions options) {
  if (fits.empty() || fits.size() > max_series_count)
    return Failure{std::format("a plot takes from 1 to {} fits.", max_series_count), Error::Code::bad_option};
  return catch_bad_alloc([&]() -> Expected<Figure> {
    std::vector<PlotInput> inputs;
    for (const AnyFit& fit : fits) {
      auto input = make_plot_input(fit, options);
      if (!input) return input.error();
      inputs.push_back(std::move(*input));
    }
    if (options.kind == PlotKind::automatic) options.kind = select_default_kind(inputs, options);
    if (const auto checked = validate_options(inputs, options); !checked) return checked.error();
    auto figure = make_figure(inputs, options);
    if (figure) add_captions(*figure, inputs, options);
    return figure;
  });
}

}  // namespace

Expected<void> check_validation_plot_options(const PlotOptions& options) {
  if (!has_curve_options(options) && !options.transformed && options.band == IntervalKind::automatic &&
      options.along.empty() && !options.range && options.labels.empty())
    return check_plot_level(options);
  return Failure{"a plot of a validation takes only kind, level, title and the axis labels.", Error::Code::bad_option};
}

void apply_label_options(Figure& figure, const PlotOptions& options) {
  if (!options.title.empty()) figure.title = options.title;
  for (Panel& panel : figure.panels) {
    if (!options.x_label.empty()) panel.x.label = options.x_label;
    if (!options.y_label.empty()) panel.y.label = options.y_label;
  }
}

}  // namespace internal::plotting

using internal::plotting::plot_fits;

Expected<Figure> plot(const Fit& fit, const PlotOptions& options) { return plot_fits<Fit>({&fit, 1}, options); }
Expected<Figure> plot(const Spline& fit, const PlotOptions& options) { return plot_fits<Spline>({&fit, 1}, options); }
Expected<Figure> plot(const Gam& fit, const PlotOptions& options) { return plot_fits<Gam>({&fit, 1}, options); }
Expected<Figure> plot(const Net& fit, const PlotOptions& options) { return plot_fits<Net>({&fit, 1}, options); }
Expected<Figure> plot(const JointGlm& fit, const PlotOptions& options) {
  return plot_fits<JointGlm>({&fit, 1}, options);
}

Expected<Figure> plot(const std::vector<Fit>& fits, const PlotOptions& options) {
  return plot_fits<Fit>(fits, options);
}
Expected<Figure> plot(const std::vector<Spline>& fits, const PlotOptions& options) {
  return plot_fits<Spline>(fits, options);
}
Expected<Figure> plot(const std::vector<Gam>& fits, const PlotOptions& options) {
  return plot_fits<Gam>(fits, options);
}
Expected<Figure> plot(const std::vector<Net>& fits, const PlotOptions& options) {
  return plot_fits<Net>(fits, options);
}

Expected<Figure> plot(const std::vector<JointGlm>& fits, const PlotOptions& options) {
  return plot_fits<JointGlm>(fits, options);
}

}  // namespace wilks
