#pragma once

#include "../../models/regression/prediction.hpp"
#include "../inference/relativities.hpp"
#include "../model/joint.hpp"
#include "../validation/validation.hpp"
#include "figure.hpp"

namespace wilks {

enum class PlotKind {
  automatic,     ///< `fit` if it can show every predictor; otherwise `coefficients`, `smooths` or `effects`.
  fit,           ///< The data, with the fitted curve and its band.
  data,          ///< The data alone.
  effects,       ///< A `fit` panel for each predictor.
  coefficients,  ///< With Wald intervals.
  smooths,       ///< Each smooth of an additive model, with its band and a rug.
  likelihood,    ///< The profile log-likelihood along a coefficient.
  diagnostics,   ///< The next four together.
  residuals,
  qq,
  scale_location,
  leverage,

  // The plots of a Validation.
  roc,
  lift,             ///< The actual and expected rates in each band of predictions.
  calibration,      ///< The same rates against each other.
  actual_expected,  ///< A panel of the rates by level, for each variable of `score_by`.
};

/// How a plot of curves shows the data.
enum class Points {
  automatic,  ///< `rows`, unless they would hide the fit.
  rows,
  means,  ///< The observed rate of each level, or of each bin of a number.
};

/// The values of the predictors that are not on an axis.
enum class Others {
  automatic,  ///< `typical`, unless `per` reads a column that is not x or in an offset.
  typical,    ///< Each predictor's median or most frequent category.
  observed,   ///< The observed values, so that the curve connects the fitted values.
};

/// An empty string selects the default.
struct PlotOptions {
  PlotKind kind = PlotKind::automatic;

  std::string x{};       ///< The column along the horizontal axis.
  std::string groups{};  ///< A column with a few categories, each of which gets a curve.
  std::string per{};     ///< An expression that divides the response. By default the E of offset(log(E)).
  std::string truth{};   ///< A reference curve: an expression in x, on the plotted scale.
  Others others = Others::automatic;
  bool transformed = false;                     ///< Plot a response such as log(y) without inverting it.
  IntervalKind band = IntervalKind::automatic;  ///< A confidence band, where the plot can have one.
  double level = 0.95;

  std::string along{};                      ///< The coefficient of a likelihood.
  std::optional<Interval<double>> range{};  ///< The range of that coefficient, or of x for a curve.

  std::string title{}, x_label{}, y_label{};
  std::vector<std::string> labels{};  ///< For the legend, one for each fit.
  Executor* executor = nullptr;

  Points points = Points::automatic;
  /// A plot of coefficients shows their exponentials on a logarithmic axis, and is preferred as the default kind.
  bool ratios = false;
  /// Likewise, but it shows the relativities of a Fit or a Gam against these base levels. It overrides `ratios`.
  std::optional<BaseLevel> relativities{};
  /// Settings such as "age = 23", each of which replaces the typical value of a column that is not `x` or `groups`.
  std::vector<std::string> at{};
};

/// Builds a plot of a fit. Fails if `options` do not apply to the fit.
Expected<Figure> plot(const Fit& fit, const PlotOptions& options = {});
Expected<Figure> plot(const Spline& fit, const PlotOptions& options = {});
Expected<Figure> plot(const Gam& fit, const PlotOptions& options = {});
Expected<Figure> plot(const Net& fit, const PlotOptions& options = {});
/// A categorical response has a panel for each category. The residuals are quantile residuals.
Expected<Figure> plot(const JointGlm& fit, const PlotOptions& options = {});

/// Plots the accuracy of held-out predictions: by default their calibration.
Expected<Figure> plot(const Validation& validation, const PlotOptions& options = {});

/// Plots the curves of up to eight fits of one response over the data of the first. The legend lists their differences.
Expected<Figure> plot(const std::vector<Fit>& fits, const PlotOptions& options = {});
Expected<Figure> plot(const std::vector<Spline>& fits, const PlotOptions& options = {});
Expected<Figure> plot(const std::vector<Gam>& fits, const PlotOptions& options = {});
Expected<Figure> plot(const std::vector<Net>& fits, const PlotOptions& options = {});
Expected<Figure> plot(const std::vector<JointGlm>& fits, const PlotOptions& options = {});

}  // namespace wilks
