#include "plot_input.hpp"

#include <format>

#include "../format/numbers.hpp"
#include "../inference/diagnostics.hpp"
#include "../inference/predict.hpp"

namespace wilks::internal::plotting {
namespace {

Expected<Estimates> extract_estimates(Expected<Predictions> predictions) {
  if (!predictions) return predictions.error();
  return std::move(predictions->rows);
}

Expected<Residuals> extract_residuals(const Expected<Diagnostics>& row_diagnostics, double parameters) {
  if (!row_diagnostics) return row_diagnostics.error();
  Residuals rows{.parameters = parameters};
  for (const RowDiagnostics<double>& row : row_diagnostics->rows) {
    rows.fitted.push_back(row.fitted);
    rows.deviance.push_back(row.residual_deviance);
    rows.standardized_deviance.push_back(row.standardized_deviance);
    rows.standardized_pearson.push_back(row.standardized_pearson);
    if (!row_diagnostics->has_influence) continue;
    rows.leverage.push_back(row.leverage);
    rows.distance.push_back(row.cooks_distance);
  }
  return rows;
}

std::string describe_family_and_link(const Family<double>& family, const Link<double>& link) {
  return std::format("{} family, {} link.", family.name(), link.name());
}

template <class Regression>
Expected<PlotInput> make_regression_input(const Regression& fit, const PlotOptions& options,
                                          const std::string& description, double parameters) {
  if (fit.status == Status::not_converged) return Failure{"the fit did not converge, so there is nothing to plot."};
  // The predictor is built lazily: with thousands of coefficients it costs more than the fit, and most plots need
  // none.
  const auto estimates = [model = std::optional<SavedModel>{}, &fit,
                          &options](const Table& table) mutable -> Expected<Estimates> {
    if (!model) {
      auto result = make_prediction_model(fit);
      if (!result) return result.error();
      model = without_random_effects(std::move(*result));
    }
    return extract_estimates(predict(*model, table, make_band_options(options)));
  };
  return PlotInput{
      fit,
      description,
      {std::string(fit.options.link.name()), std::string(fit.options.family.name()),
       fit.options.firth ? "Firth" : "maximum likelihood", deparse(fit.formula())},
      estimates,
      [&fit, &options, parameters] { return extract_residuals(diagnostics(fit, options.executor), parameters); },
      fit.options.link.name(),
      fit.status};
}

}  // namespace

PredictOptions<double> make_band_options(const PlotOptions& options) {
  const IntervalKind interval = options.band == IntervalKind::automatic ? IntervalKind::confidence : options.band;
  return {.interval = interval, .level = options.level, .std_errors = false, .executor = options.executor};
}

Expected<PlotInput> make_plot_input(const Fit& fit, const PlotOptions& options) {
  const std::string description =
      fit.is_linear_model ? "Linear model." : "GLM: " + describe_family_and_link(fit.options.family, fit.options.link);
  auto input = make_regression_input(fit, options, description, static_cast<double>(fit.rank));
  if (input) input->glm = &fit;
  return input;
}

Expected<PlotInput> make_plot_input(const Gam& fit, const PlotOptions& options) {
  const std::string description = "Additive model: " + describe_family_and_link(fit.options.family, fit.options.link);
  auto input = make_regression_input(fit, options, description, fit.edf);
  if (input) input->gam = &fit;
  return input;
}

Expected<PlotInput> make_plot_input(const Spline& fit, const PlotOptions& options) {
  const std::string smoothness = std::format("spar {} ({} df)", format_number(fit.spar, 3), format_number(fit.df, 3));
  const SplineShape shape = fit.curve.shape;
  const std::string constraint =
      shape == SplineShape::unconstrained ? "" : std::format(", {}", splines::get_shape_name(shape));
  return PlotInput{
      fit,
      std::format("Smoothing spline{}: {}.", constraint, smoothness),
      {smoothness, deparse(fit.formula())},
      [&](const Table& table) { return extract_estimates(predict(fit, table, make_band_options(options))); },
      [&] { return extract_residuals(diagnostics(fit, options.executor), fit.df); }};
}

Expected<PlotInput> make_plot_input(const Net& fit, const PlotOptions& options) {
  if (options.band != IntervalKind::automatic && options.band != IntervalKind::none)
    return Failure{"a network has no intervals.", Error::Code::bad_option};
  const Network<double>& network = fit.network;
  return PlotInput{fit,
                   "Neural network: " + describe_family_and_link(network.family, network.link),
                   {"decay " + format_number(fit.decay, 3), std::string(network.link.name()),
                    std::format("seed {}", fit.seed), deparse(fit.formula())},
                   [&](const Table& table) { return extract_estimates(predict(fit, table)); },
                   [&] { return extract_residuals(diagnostics(fit, options.executor), 0); },
                   network.link.name(),
                   fit.status};
}

std::string format_percent(double level) { return format_number(100 * level) + '%'; }

}  // namespace wilks::internal::plotting
