#include <algorithm>
#include <map>

#include "../format/text.hpp"
#include "joint.hpp"
#include "joint_predict.hpp"
#include "reference_grid.hpp"

namespace wilks {
namespace internal {
namespace {

/// Splits `a:b`, `a * b` or `a + b` into the labels of its operands.
Expected<std::vector<std::string>> parse_factor_list(std::string_view text) {
  const auto expression = Expression::parse(text);
  if (!expression) return expression.error();
  std::vector<std::string> names;
  const auto collect = [&](this const auto& self, const Expression& node) -> void {
    const auto is_joined = [](const Expression& operand) { return std::string_view(":*+").contains(operand.prefix); };
    if (node.kind == Expression::Kind::chain && std::ranges::all_of(node.arguments, is_joined)) {
      for (const Expression& operand : node.arguments) self(operand);
    } else if (!std::ranges::contains(names, deparse(node))) {
      names.push_back(deparse(node));
    }
  };
  collect(*expression);
  return names;
}

std::vector<std::string> list_contrast_labels(const std::vector<std::string>& levels) {
  if (levels.size() > AdjustedMeans::max_compared_level_count) return {};
  std::vector<std::string> labels;
  for (Index later = 0; later < levels.size(); ++later) {
    for (Index earlier = 0; earlier < later; ++earlier) labels.push_back(levels[later] + " - " + levels[earlier]);
  }
  return labels;
}

Result<void> compute_regression_means(const RegressionPredictor& model, const Data<double>& rows, Executor* executor,
                                      AdjustedMeans& result) {
  result.ratio_kind = get_ratio_kind(model.family, model.link);
  result.means.resize(result.levels.size());
  const auto predicted = predict(model, rows, {.level = result.level, .executor = executor}, result.means);
  if (!predicted && predicted.error().code != Error::Code::not_determined) return predicted;
  if (result.contrasts.empty()) return {};
  result.pairs.resize(result.contrasts.size());
  Memory memory;
  return compare_row_pairs<double>(
      model, rows, result.level, result.pairs,
      memory.workspace(row_pairs_workspace_bytes<double>(model.beta.size(), model.free.rows, rows.x.rows)));
}

Expected<AdjustedMeans> compute_adjusted_means(const ModelRows& rows, std::string_view factors,
                                               const EffectOptions& options) {
  const VariableSetting request = VariableSetting::split(factors);
  const auto names = parse_factor_list(request.name);
  if (!names) return names.error();
  std::vector<std::string> setting_texts = options.at;
  if (!request.values.empty()) setting_texts.push_back(names->back() + " = " + request.values);
  const auto settings = VariableSetting::parse_all(setting_texts);
  if (!settings) return settings.error();
  std::vector<std::string> unset_names = *names;
  for (const VariableSetting& setting : *settings) std::erase(unset_names, setting.name);
  const auto covariates = Covariates::make(rows, unset_names);
  if (!covariates) return covariates.error();

  const RegressionPredictor& model = rows.get_predictor();
  AdjustedMeans result{join_strings(*names, ":"), options.level};
  ReferenceGrid grid(*covariates, model);
  std::map<std::string, Index> variables_by_name;
  for (Index k = 0; k < unset_names.size(); ++k) variables_by_name[unset_names[k]] = covariates->named_factors[k];
  for (const VariableSetting& setting : *settings) {
    const auto variable = grid.apply_setting(setting);
    if (!variable) return variable.error();
    variables_by_name[setting.name] = *variable;
    if (!std::ranges::contains(*names, setting.name)) result.at.push_back(setting.name + " = " + setting.values);
  }
  std::vector<Index> variables;
  for (const std::string& name : *names) variables.push_back(variables_by_name[name]);
  const auto mean_rows = grid.average(variables);
  if (!mean_rows) return mean_rows.error();

  result.levels = mean_rows->labels;
  result.contrasts = list_contrast_labels(result.levels);
  Term<double> term;
  const Data<double> data = mean_rows->get_data(term);
  const auto outcome = rows.find_joint() ? compute_joint_means(*rows.find_joint(), data, result)
                                         : compute_regression_means(model, data, options.executor, result);
  if (!outcome) return Failure{std::string(outcome.error().message) + '.', outcome.error().code};
  return result;
}

}  // namespace
}  // namespace internal

Expected<AdjustedMeans> compute_means(const Fit& fit, std::string_view factors, const EffectOptions& options) {
  return internal::run_on_model_rows(internal::compute_adjusted_means, "means: ", factors, options, fit);
}

Expected<AdjustedMeans> compute_means(const Gam& fit, std::string_view factors, const EffectOptions& options) {
  return internal::run_on_model_rows(internal::compute_adjusted_means, "means: ", factors, options, fit);
}

Expected<AdjustedMeans> compute_means(const JointGlm& fit, std::string_view factors, const EffectOptions& options) {
  return internal::run_on_model_rows(internal::compute_adjusted_means, "means: ", factors, options, fit);
}

Expected<AdjustedMeans> compute_means(const SavedModel& model, const Table& table, std::string_view factors,
                                      const EffectOptions& options) {
  return internal::run_on_model_rows(internal::compute_adjusted_means, "means: ", factors, options, model, table);
}

}  // namespace wilks
