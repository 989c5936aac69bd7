#include "captions.hpp"

#include <algorithm>
#include <format>

#include "../format/text.hpp"
#include "axis_scale.hpp"

namespace wilks::internal::plotting {
namespace {

std::string describe_fixed_covariates(const PlotData& plot_data, const std::vector<PanelVariables>& panel_variables) {
  if (panel_variables[0].joins_fitted_values) return "The line joins the fitted values of the rows.";
  std::vector<std::string> fixed_values, set_values;
  for (Index k = 0; k < plot_data.covariates.size(); ++k) {
    const Covariate& covariate = plot_data.covariates[k];
    const bool cancels = covariate.is_exposure && plot_data.scale.per && covariate.is_read_by(*plot_data.scale.per);
    if (k == panel_variables[0].x || k == panel_variables[0].by || cancels) continue;
    fixed_values.push_back(covariate.name() + " = " + covariate.format_value(plot_data.typical[k]));
    if (std::ranges::contains(plot_data.set_indices, k)) set_values.push_back(fixed_values.back());
  }
  if (fixed_values.empty()) return "";
  if (panel_variables.size() == 1 && fixed_values.size() <= 6) return "At " + join_strings(fixed_values, ", ") + '.';
  const std::string others = "Other predictors are at their medians or most frequent levels.";
  return set_values.empty() ? others : std::format("At {}. {}", join_strings(set_values, ", "), others);
}

}  // namespace

std::vector<std::string> make_legend_labels(const std::vector<PlotInput>& inputs, const PlotOptions& options) {
  if (!options.labels.empty()) return options.labels;
  if (inputs.size() == 1) return {options.truth.empty() ? "" : "fitted"};
  std::vector<std::string> labels(inputs.size());
  for (Index t = 0; t < inputs[0].legend_properties.size(); ++t) {
    if (std::ranges::all_of(
            inputs, [&](const PlotInput& s) { return s.legend_properties[t] == inputs[0].legend_properties[t]; }))
      continue;
    for (Index k = 0; k < labels.size(); ++k)
      labels[k] += (labels[k].empty() ? "" : ", ") + inputs[k].legend_properties[t];
  }
  for (Index k = 0; k < labels.size(); ++k) {
    if (labels[k].empty()) labels[k] = std::format("fit {}", k + 1);
  }
  return labels;
}

std::vector<std::string> make_curve_notes(const PlotData& plot_data, const std::vector<PanelVariables>& panel_variables,
                                          const Panel& panel, const PlotOptions& options, bool shows_means) {
  std::vector<std::string> notes;
  const auto has_limits = [](const Mark& mark) { return !std::ranges::all_of(mark.lower, is_nan<double>); };
  if (std::ranges::any_of(panel.marks, has_limits)) {
    notes.push_back(format_percent(options.level) +
                    (options.band == IntervalKind::prediction ? " prediction" : " confidence") +
                    (panel.x.categories.empty() ? " band." : " intervals."));
  }
  if (options.kind != PlotKind::data) {
    if (plot_data.scale.inverse) notes.emplace_back("The fit is transformed back to the scale of the data.");
    if (const std::string note = describe_fixed_covariates(plot_data, panel_variables); !note.empty())
      notes.push_back(note);
  }
  if (shows_means) {
    notes.push_back(std::format("Points are observed {} by level or bin{}, sized by {}.",
                                plot_data.scale.per ? "rates" : "means",
                                describe_fixed_covariates(plot_data, panel_variables).empty() ? "" : " over all rows",
                                plot_data.scale.per ? "exposure" : "weight"));
  } else if (Extent{}.include(plot_data.rows.weights).get_half_width() > 0 && plot_data.rows.size() <= 200) {
    notes.emplace_back("Larger points have more weight.");
  }
  if (const auto omitted_count = std::ssize(plot_data.y) - std::ranges::count_if(plot_data.y, is_finite<double>);
      omitted_count > 0) {
    notes.push_back(std::format("Rows with no finite rate, and so no point: {}.", omitted_count));
  }
  return notes;
}

}  // namespace wilks::internal::plotting
