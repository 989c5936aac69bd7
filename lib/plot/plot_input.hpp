#pragma once

#include <functional>

#include "../inference/confint.hpp"
#include "plot.hpp"

namespace wilks::internal::plotting {

inline constexpr Index max_panel_count = 12;

using Estimates = std::vector<Prediction<double>>;

/// Diagnostics for each row of a frame. `leverage` and `distance` (Cook's) are empty for a network.
struct Residuals {
  std::vector<double> fitted{}, deviance{}, standardized_deviance{}, standardized_pearson{}, leverage{}, distance{};
  double parameters = 0;
  std::string label = "Deviance residual";  ///< Of `deviance`.
};

/// A type-erased view of a fit for plotting. It borrows the fit and the options.
struct PlotInput {
  Model model;
  std::string description;                     ///< "Binomial family, logit link."
  std::vector<std::string> legend_properties;  ///< Settings that may distinguish it from other fits.
  std::function<Expected<Estimates>(const Table&)> predict;
  std::function<Expected<Residuals>()> residuals;
  std::string_view link = "identity";
  Status status = Status::converged;

  const Fit* glm = nullptr;
  const Gam* gam = nullptr;
  const JointGlm* joint = nullptr;
};

Expected<PlotInput> make_plot_input(const Fit& fit, const PlotOptions& options);
Expected<PlotInput> make_plot_input(const Spline& fit, const PlotOptions& options);
Expected<PlotInput> make_plot_input(const Gam& fit, const PlotOptions& options);
Expected<PlotInput> make_plot_input(const Net& fit, const PlotOptions& options);
Expected<PlotInput> make_plot_input(const JointGlm& fit, const PlotOptions& options);

/// The options of the predictions behind a curve and its band.
PredictOptions<double> make_band_options(const PlotOptions& options);

/// Computes the likelihood curve of a named coefficient at some values.
using CurveFunction = FunctionRef<Expected<LikelihoodCurve>(const std::string&, const std::vector<double>&)>;

// Each kind of plot has its own source file. plot() adds the title.
Expected<Figure> make_curves_figure(const std::vector<PlotInput>& inputs, const PlotOptions& options);
Expected<Figure> make_residuals_figure(const PlotInput& input, PlotKind kind);
Expected<Figure> make_coefficients_figure(const Fit& fit, const PlotOptions& options);
Expected<Figure> make_relativities_figure(const PlotInput& input, const PlotOptions& options);
Expected<Figure> make_likelihood_figure(const Fit& fit, CurveFunction compute_curve, const PlotOptions& options);
Expected<Figure> make_categories_figure(const std::vector<PlotInput>& inputs, const PlotOptions& options);
Expected<Figure> make_smooths_figure(const Gam& fit, const PlotOptions& options);
Expected<Figure> make_smooths_figure(const JointGlm& fit, const PlotOptions& options);

/// Rejects the options that apply only to a plot of a fit.
Expected<void> check_validation_plot_options(const PlotOptions& options);

/// Replaces the title and the axis labels with those that `options` give.
void apply_label_options(Figure& figure, const PlotOptions& options);

/// Whether one panel can show the effect of every predictor.
bool has_few_predictors(const Model& model);

/// Formats 0.95 as "95%".
std::string format_percent(double level);

}  // namespace wilks::internal::plotting
