#pragma once

#include "covariates.hpp"
#include "plot_input.hpp"

namespace wilks::internal::plotting {

/// The plotted scale of a response: the inverse of its transformation, divided by `per`.
struct ResponseScale {
  std::string label;
  double (*inverse)(double) = nullptr;
  std::optional<Expression> per{};

  double operator()(double value, double divisor) const { return (inverse ? inverse(value) : value) / divisor; }
  /// Evaluates `per` on each row, or returns ones if it is unset.
  Expected<std::vector<double>> evaluate_divisors(const Table& table) const;
};

/// The data that a plot of curves shows.
struct PlotData {
  FittedRows rows;
  ResponseScale scale;
  std::vector<Covariate> covariates{};
  std::vector<double> typical{};     ///< Each covariate's typical value, or that which PlotOptions::at gives it.
  std::vector<Index> set_indices{};  ///< The covariates that PlotOptions::at sets.
  std::vector<double> y{};           ///< Each row's response on `scale`.
  std::vector<double> responses{}, divisors{};  ///< The arguments of `scale` that give `y`.
};

Expected<PlotData> make_plot_data(const PlotInput& input, const PlotOptions& options);

/// The covariates that vary in one panel, as indices into PlotData::covariates.
struct PanelVariables {
  Index x = 0;
  Index by = no_index;
  bool joins_fitted_values = false;
};

/// Returns one entry for each panel.
Expected<std::vector<PanelVariables>> select_panel_variables(const PlotData& plot_data, const Model& model,
                                                             const PlotOptions& options, Index fits);

}  // namespace wilks::internal::plotting
