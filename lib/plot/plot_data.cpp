#include "plot_data.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "../inference/variable_setting.hpp"
#include "../table/names.hpp"
#include "../table/row_extraction.hpp"

namespace wilks::internal::plotting {
namespace {

constexpr Index max_automatic_group_count = 6;

void invert_transformation(const Expression& response, ResponseScale& scale) {
  using Inverse = std::pair<std::string_view, double (*)(double)>;
  for (const auto& [name, inverse] : {Inverse{"log", [](double y) { return std::exp(y); }},
                                      {"log2", [](double y) { return std::exp2(y); }},
                                      {"log10", [](double y) { return std::pow(10, y); }},
                                      {"log1p", [](double y) { return std::expm1(y); }},
                                      {"sqrt", [](double y) { return y < 0 ? 0 : y * y; }}}) {
    if (response.is_call(name) && response.arguments.size() == 1) scale = {deparse(response.arguments[0]), inverse};
  }
}

std::string make_response_label(const Variable& response) {
  const Expression& y = response.expression;
  if (response.is_factor()) return deparse(y) + " = " + response.levels.back();
  if (response.width == 2) return "Proportion of " + deparse(y.arguments[0]);
  return deparse(y.kind == Expression::Kind::brackets || y.is_call("I") ? y.arguments[0] : y);
}

Expected<ResponseScale> make_response_scale(const PlotInput& input, const PlotOptions& options) {
  const Recipe& recipe = input.model.frame().recipe;
  ResponseScale scale{make_response_label(recipe.response)};
  if (!options.transformed) invert_transformation(recipe.response.expression, scale);
  if (!options.per.empty()) {
    const auto per = Expression::parse(options.per);
    if (!per) return per.error().add_prefix("per, ");
    if (per->kind != Expression::Kind::number || per->number != 1) scale.per = *per;
  } else if (input.link == "log" && !scale.inverse && recipe.offsets.size() == 1) {
    const Expression& offset = recipe.offsets[0].is_call("offset") ? recipe.offsets[0].arguments[0] : recipe.offsets[0];
    if (offset.is_call("log") && offset.arguments.size() == 1) scale.per = offset.arguments[0];
  }
  if (!scale.per) return scale;
  const bool needs_brackets = scale.per->kind == Expression::Kind::chain;
  scale.label += needs_brackets ? " / (" + deparse(*scale.per) + ')' : " / " + deparse(*scale.per);
  return scale;
}

/// Returns the indices of the covariates that are not exposures: numeric ones first, and those that `per` reads last.
std::vector<Index> find_predictor_indices(const std::vector<Covariate>& covariates, const Expression& per) {
  std::vector<Index> indices;
  for (Index k = 0; k < covariates.size(); ++k) {
    if (!covariates[k].is_exposure) indices.push_back(k);
  }
  std::ranges::stable_sort(
      indices, {}, [&](Index k) { return std::pair{covariates[k].is_read_by(per), covariates[k].has_categories()}; });
  return indices;
}

bool is_grouping_factor(const Covariate& covariate, Index max_count) {
  return covariate.has_categories() && covariate.categories.size() <= max_count;
}

Expected<Index> find_covariate(const PlotData& plot_data, const std::string& name) {
  std::vector<std::string> names;
  std::string column_list;
  for (const Covariate& covariate : plot_data.covariates) {
    names.push_back(covariate.name());
    if (names.size() <= 10)
      column_list += (column_list.empty() ? " Its columns include " : ", ") + quote_for_message(covariate.name());
  }
  const std::vector<Index> indices = find_name_indices(name, names);
  if (indices.size() == 1) return indices[0];
  return Failure{std::format("cannot plot by {}: no predictor of the model reads such a column.{}.",
                             quote_for_message(name), column_list),
                 Error::Code::bad_option};
}

Expected<Index> find_groups(const PlotData& plot_data, const std::string& name, Index fits) {
  if (name.empty()) return no_index;
  if (fits > 1) return Failure{"a plot can compare fits or groups, but not both.", Error::Code::bad_option};
  auto by = find_covariate(plot_data, name);
  if (!by || is_grouping_factor(plot_data.covariates[*by], max_series_count)) return by;
  return Failure{std::format("cannot draw a curve for each value of {}: groups must be a factor of at most {} levels.",
                             quote_for_message(name), max_series_count),
                 Error::Code::bad_option};
}

/// A rate whose divisor is a predictor is not a function of x alone.
bool rate_depends_on_other_columns(const PlotData& plot_data, const Model& model, Index x) {
  const auto is_in_offset = [&](const Covariate& covariate) {
    return std::ranges::any_of(model.frame().recipe.offsets,
                               [&](const auto& offset) { return covariate.is_read_by(offset); });
  };
  return plot_data.scale.per && std::ranges::any_of(plot_data.covariates, [&](const Covariate& covariate) {
           return &covariate != &plot_data.covariates[x] && covariate.is_read_by(*plot_data.scale.per) &&
                  !(covariate.is_exposure && is_in_offset(covariate));
         });
}

/// The column that a setting names, alone or as factor(column).
std::string get_setting_column(const VariableSetting& setting) {
  const auto name = Expression::parse(setting.name);
  if (!name) return setting.name;
  const Expression& column = name->is_call("factor") && name->arguments.size() == 1 ? name->arguments[0] : *name;
  return column.kind == Expression::Kind::name ? column.text : setting.name;
}

/// Returns the setting's numbers, or the indices of its categories.
Expected<std::vector<double>> evaluate_setting(const VariableSetting& setting, const Covariate& covariate,
                                               const formulas::Evaluator& evaluator) {
  if (covariate.column->time_unit != TimeUnit::none) return Failure{setting.name + " is a date, which cannot be set."};
  if (!covariate.has_categories()) return setting.evaluate_numbers(evaluator);
  return setting.find_level_codes(evaluator, covariate.categories).transform([](const std::vector<Code>& codes) {
    return std::vector<double>(std::from_range, codes);
  });
}

/// Replaces typical values by those of `options.at`. The columns that `x` and `groups` name still vary.
Expected<void> apply_settings(const Model& model, const PlotOptions& options, PlotData& plot_data) {
  if (options.at.empty()) return {};
  const auto settings = VariableSetting::parse_all(options.at);
  if (!settings) return settings.error();
  const Table fitted_table = extract_rows(model.table(), plot_data.rows.table_indices);
  const formulas::Evaluator evaluator(fitted_table, true, plot_data.rows.frequencies);
  for (const VariableSetting& setting : *settings) {
    const auto index = find_covariate(plot_data, get_setting_column(setting));
    if (!index) return index.error();
    const auto is_same_column = [&](const std::string& name) {
      const auto other = find_covariate(plot_data, name);
      return other && *other == *index;
    };
    if (is_same_column(options.x) || is_same_column(options.groups)) continue;
    const auto values = evaluate_setting(setting, plot_data.covariates[*index], evaluator);
    if (!values) return values.error();
    if (values->size() != 1) {
      return Failure{
          std::format("a plot holds {} at one value, and {} has {}. Give one, or name the column in x or groups.",
                      setting.name, setting.values, values->size()),
          Error::Code::bad_option};
    }
    plot_data.typical[*index] = values->front();
    plot_data.set_indices.push_back(*index);
  }
  return {};
}

}  // namespace

Expected<std::vector<double>> ResponseScale::evaluate_divisors(const Table& table) const {
  if (!per) return std::vector<double>(table.rows(), 1);
  return evaluate_expression(*per, table);
}

Expected<PlotData> make_plot_data(const PlotInput& input, const PlotOptions& options) {
  const auto scale = make_response_scale(input, options);
  if (!scale) return scale.error();
  const auto divisors = scale->evaluate_divisors(input.model.table());
  if (!divisors) return divisors.error();
  const Frame& frame = input.model.frame();
  PlotData plot_data{FittedRows(frame), *scale};
  plot_data.covariates = find_covariates(input.model, plot_data.rows, scale->per.value_or(Expression{}));
  for (const Covariate& covariate : plot_data.covariates)
    plot_data.typical.push_back(covariate.compute_typical_value(plot_data.rows));
  if (const auto applied = apply_settings(input.model, options, plot_data); !applied)
    return applied.error().add_prefix("at, ");
  for (const Index row : plot_data.rows.frame_indices) {
    plot_data.responses.push_back(frame.y[row]);
    plot_data.divisors.push_back((*divisors)[frame.table_row(row)]);
    plot_data.y.push_back(plot_data.scale(plot_data.responses.back(), plot_data.divisors.back()));
  }
  return plot_data;
}

Expected<std::vector<PanelVariables>> select_panel_variables(const PlotData& plot_data, const Model& model,
                                                             const PlotOptions& options, Index fits) {
  const auto by = find_groups(plot_data, options.groups, fits);
  if (!by) return by.error();
  std::vector<Index> predictors =
      find_predictor_indices(plot_data.covariates, plot_data.scale.per.value_or(Expression{}));
  std::erase_if(predictors, [&](Index k) { return k == *by || std::ranges::contains(plot_data.set_indices, k); });
  std::vector<Index> shown = predictors;
  if (!options.x.empty()) {
    const auto x = find_covariate(plot_data, options.x);
    if (!x) return x.error();
    if (*x == *by) return Failure{"x and groups must name different columns.", Error::Code::bad_option};
    shown = {*x};
  }
  if (shown.empty() && !plot_data.set_indices.empty())
    return Failure{"at leaves no predictor to put on the horizontal axis. Name one in x.", Error::Code::bad_option};
  if (shown.empty())
    return Failure{"the model has no predictor to put on the horizontal axis.", Error::Code::bad_option};
  if (options.kind != PlotKind::effects) shown.erase(shown.begin() + 1, shown.end());

  std::vector<PanelVariables> panel_variables;
  for (const Index x : shown) {
    const bool is_automatic =
        options.others == Others::automatic && options.at.empty() && !plot_data.covariates[x].has_categories();
    panel_variables.push_back(
        {x, *by,
         options.others == Others::observed || (is_automatic && rate_depends_on_other_columns(plot_data, model, x))});
    if (panel_variables.back().joins_fitted_values && plot_data.covariates[x].has_categories()) {
      return Failure{"others = observed requires a numeric column as x.", Error::Code::bad_option};
    }
  }
  if (*by == no_index && fits == 1 && options.kind != PlotKind::effects) {
    const auto group = std::ranges::find_if(predictors, [&](Index k) {
      return k != shown[0] && is_grouping_factor(plot_data.covariates[k], max_automatic_group_count);
    });
    if (group != predictors.end()) panel_variables[0].by = *group;
  }
  return panel_variables;
}

bool has_few_predictors(const Model& model) {
  const std::vector<Covariate> covariates = find_covariates(model, FittedRows(model.frame()), {});
  const std::vector<Index> indices = find_predictor_indices(covariates, {});
  return indices.size() == 1 ||
         (indices.size() == 2 && is_grouping_factor(covariates[indices[1]], max_automatic_group_count));
}

}  // namespace wilks::internal::plotting
