#include <format>
#include <ranges>

#include "../format/numbers.hpp"
#include "../format/text.hpp"
#include "../model/family_names.hpp"
#include "../report/sections.hpp"
#include "elastic_net.hpp"

namespace wilks {
namespace internal {
namespace {

void add_path_status(const ElasticNet& fit, Report& report) {
  report.set("status", get_status_name(fit.status));
  if (fit.status == Status::separated) {
    report.add_warning(wrap_paragraph(
        "SEPARATED: the unpenalized columns fit some rows perfectly, so their best coefficients are infinite. The "
        "values below are finite ones at which the deviance has reached its limit. Give each term a positive "
        "penalty."));
  } else if (fit.status == Status::not_converged) {
    report.add_warning(wrap_paragraph(
        "NOT CONVERGED: at some lambda the objective was still decreasing. Try a larger --max-iterations, --lambda or "
        "--lambda-min-ratio."));
  } else if (fit.status == Status::boundary) {
    report.add_warning(wrap_paragraph("ON A BOUNDARY: some fitted means are on a bound of their range."));
  }
  if (fit.unconverged_fold_count == 0) return;
  report.add_warning(wrap_paragraph(std::format(
      "The paths of {} of the {} folds did not converge at some lambda, so the held-out deviances are approximate.",
      fit.unconverged_fold_count, fit.fold_count)));
}

void add_path_call(const ElasticNet& fit, Report& report) {
  const ElasticNetFitOptions& options = fit.options;
  std::string family = fit.estimates_theta ? "negative-binomial" : format_family(options.family);
  if (options.is_multinomial) family = "multinomial";
  const std::string link(options.is_multinomial ? "logit" : options.link.name());
  std::vector<std::string> settings{std::format("family = {}(link = \"{}\")", family, link),
                                    std::format("alpha = {}", options.alpha)};
  if (options.groups_terms) settings.emplace_back("group_terms = TRUE");
  for (const auto& [name, factor] : options.penalty_factors)
    settings.push_back(std::format("penalty_factor[{}] = {}", name, factor));
  add_call("elastic_net", fit, std::move(settings), report);
  report.set("family", family);
  report.set("link", link);
  report.set("alpha", options.alpha);
  report.set("group_terms", options.groups_terms);
  if (options.family.name() == "negative-binomial") report.set("theta", options.family.parameter);

  const Variable& response = fit.frame().recipe.response;
  if (options.is_multinomial) return report.set("levels", response.levels);
  if (!response.is_factor()) return;
  const std::string success = std::format("Success: {} is \"{}\"", deparse(response.expression), response.levels[1]);
  report.add_paragraph(escape_controls_and_newlines(success) + '\n');
}

/// The text has the first and last points, about ten between them, and those that cross-validation chose.
void add_path_table(const ElasticNet& fit, Report& report) {
  const auto get_nonzero_count = [](const PathPoint& point) { return static_cast<double>(point.nonzero_count); };
  Records records;
  records.add("lambda", extract_column(fit.path, &PathPoint::lambda));
  records.add("nonzero_count", extract_column(fit.path, get_nonzero_count));
  records.add("deviance", extract_column(fit.path, &PathPoint::deviance));
  if (fit.fold_count > 0) {
    records.add("cv_deviance", extract_column(fit.path, &PathPoint::cv_deviance));
    records.add("cv_std_error", extract_column(fit.path, &PathPoint::cv_std_error));
  }
  report.set("path", records);
  if (fit.path.size() == 1 && fit.fold_count == 0) return;

  std::vector<TextColumn> table{
      {"Lambda", {}}, {" Nonzero", {}}, {" Deviance", {}}, {" Held out", {}}, {" Std. Error", {}}};
  table.resize(records.columns.size());
  TextColumn remarks{"", {}, true};
  for (Index k = 0; k < fit.path.size(); ++k) {
    std::vector<std::string> rules;
    if (k == fit.minimum_index) rules.emplace_back("min");
    if (k == fit.one_standard_error_index) rules.emplace_back("1se");
    if (rules.empty() && k % divide_rounding_up(fit.path.size(), 10) != 0 && k + 1 < fit.path.size()) continue;
    for (auto [column, source] : std::views::zip(table, records.columns))
      column.cells.push_back(format_number(source.numbers[k], 4));
    remarks.cells.push_back(join_strings(rules, ", "));
  }
  if (fit.fold_count > 0) table.push_back(std::move(remarks));
  report.add_paragraph(std::format("Path of {} lambdas:\n{}", fit.path.size(), format_table(std::move(table))));
}

void add_selected_coefficients(const ElasticNet& fit, Report& report) {
  const auto get_name = [&](Index j) { return fit.get_coefficient_name(j); };
  const auto names = std::views::iota(Index{0}, fit.coefficients.size()) | std::views::transform(get_name);
  Records records;
  records.add_strings("name", {std::from_range, names});
  records.add("estimate", std::vector<double>(std::from_range, fit.coefficients));
  report.set("coefficients", std::move(records));

  const auto solution = fit.solutions[fit.selected_index];
  TextColumn labels{"", {}, true};
  for (const auto& coefficient : solution)
    labels.cells.push_back(escape_controls_and_newlines(get_name(coefficient.index)));
  const auto estimates = format_column(extract_column(solution, &ElasticNet::Coefficient::value), 5);
  report.add_paragraph(std::format("Coefficients ({} of {} are 0, and not shown):\n{}",
                                   fit.coefficients.size() - solution.size(), fit.coefficients.size(),
                                   format_table({std::move(labels), {"Estimate", estimates}})));
}

void add_selected_lambda(const ElasticNet& fit, Report& report) {
  std::string text = "Lambda: " + format_number(fit.lambda, 4);
  report.set("lambda", fit.lambda);
  report.set("nonzero_count", static_cast<double>(fit.path[fit.selected_index].nonzero_count));
  report.set("folds", static_cast<double>(fit.fold_count));
  if (fit.fold_count > 0 && fit.path.size() > 1) {
    const bool is_minimum = fit.options.rule == LambdaRule::minimum;
    text +=
        std::format(", {} the least held-out deviance\n({} folds, seed {})",
                    is_minimum ? "with" : "the largest within a standard error of", fit.fold_count, fit.options.seed);
    report.set("rule", std::string(is_minimum ? "min" : "1se"));
    report.set("lambda_min", fit.path[fit.minimum_index].lambda);
    report.set("lambda_1se", fit.path[fit.one_standard_error_index].lambda);
  }
  if (fit.fold_count > 0) report.set("seed", static_cast<double>(fit.options.seed));
  if (fit.estimates_theta) text += "\nTheta: " + format_number(fit.options.family.parameter, 4);
  report.add_paragraph(std::format("{}\nDeviance: {}, and {} with no penalized column\nObservations: {}\n{}", text,
                                   format_number(fit.deviance, 5), format_number(fit.null_deviance, 5),
                                   format_count(fit.observations), format_dropped_rows(fit.frame())));
  report.set("deviance", fit.deviance);
  report.set("null_deviance", fit.null_deviance);
  report.set("observations", fit.observations);
  report.set("dropped_rows", static_cast<double>(fit.frame().dropped_rows));
}

}  // namespace
}  // namespace internal

Report summary(const ElasticNet& fit) {
  using namespace internal;
  Report report;
  add_path_status(fit, report);
  add_path_call(fit, report);
  add_path_table(fit, report);
  add_selected_coefficients(fit, report);
  add_selected_lambda(fit, report);
  return report;
}

}  // namespace wilks
