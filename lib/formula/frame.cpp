#include "frame.hpp"

#include <algorithm>
#include <format>

#include "absorbed_terms.hpp"
#include "cluster_terms.hpp"
#include "date_functions.hpp"
#include "frame_builder.hpp"
#include "functions.hpp"
#include "smooth_calls.hpp"

namespace wilks {
namespace internal::formulas {
namespace {

Expected<void> check_column_lengths(const Table& table) {
  for (const Column& column : table.columns) {
    if (column.rows() == table.rows()) continue;
    return Failure{std::format("column \"{}\" has {} rows, but \"{}\" has {}.", column.name, column.rows(),
                               table.columns[0].name, table.rows())};
  }
  return {};
}

void mark_iso_dates(Recipe& recipe, const Evaluator& evaluator) {
  for (Variable& variable : recipe.variables) {
    if (variable.expression.kind != Expression::Kind::name) continue;
    const auto values = evaluator.evaluate_column(variable.expression);
    if (values) variable.expression.time_unit = detect_iso_time_unit(*values);
  }
}

Expected<Frame> select_and_build_frame(ExpandedFormula formula, const Table& table, const FrameOptions& options,
                                       Purpose purpose) {
  if (auto checked = check_column_lengths(table); !checked) return checked.error();
  auto selection = select_rows(formula, table, options, purpose);
  if (!selection) return selection.error();
  if (purpose == Purpose::fitting) {
    if (const auto checked = selection->rows.require_rows(); !checked) return checked.error();
  }
  return build_frame(std::move(formula.recipe), table, std::move(*selection), purpose, options.categorical_response);
}

}  // namespace
}  // namespace internal::formulas

Expected<Frame> make_frame(const Formula& formula, const Table& table, const FrameOptions& options) {
  if (auto checked = internal::formulas::check_column_lengths(table); !checked) return checked.error();
  if (internal::formulas::has_absorbed_factors(formula)) {
    return Failure{
        "formula: factors after a bar are absorbed only by the commands lm and glm, and in C++ by lm_absorbed and "
        "glm_absorbed. Elsewhere write them as terms. For a logical or, use I()."};
  }
  const internal::formulas::Evaluator evaluator(table, true);
  auto expanded = internal::formulas::expand_formula(formula, evaluator);
  if (!expanded) return expanded.error();
  if (!options.allow_smooths && !expanded->recipe.smooths.empty()) {
    const SmoothVariable& smooth = expanded->recipe.smooths[0];
    return Failure{std::format("{}: {} an additive model. Use gam.", smooth.name,
                               smooth.is_random() ? "random effects need" : "a smooth term needs")};
  }
  for (SmoothVariable& smooth : expanded->recipe.smooths) {
    smooth.penalizes_null_space = options.penalizes_null_spaces && !std::ranges::contains(smooth.lambdas, 0.0);
  }
  if (options.numeric_predictors) internal::formulas::mark_iso_dates(expanded->recipe, evaluator);
  for (const std::string& name : internal::find_predictor_columns(expanded->recipe).names) {
    const auto column = evaluator.find(name);
    if (column && (*column)->is_text()) expanded->recipe.text_columns.push_back(name);
  }
  return internal::formulas::select_and_build_frame(std::move(*expanded), table, options,
                                                    internal::formulas::Purpose::fitting);
}

Expected<Frame> make_frame(std::string_view formula, const Table& table, const FrameOptions& options) {
  const auto parsed = Formula::parse(formula);
  if (!parsed) return Failure{"formula, " + parsed.error().message};
  return make_frame(*parsed, table, options);
}

Expected<Frame> make_frame(const Recipe& recipe, const Table& table, UnseenLevels unseen_levels) {
  return internal::formulas::select_and_build_frame({recipe}, table, {.unseen_levels = unseen_levels},
                                                    internal::formulas::Purpose::predicting);
}

Expected<Frame> internal::make_frame_with_response(const Recipe& recipe, const Table& table,
                                                   const FrameOptions& options) {
  return internal::formulas::select_and_build_frame({recipe}, table, options, internal::formulas::Purpose::next_batch);
}

Expected<internal::UsedColumns> internal::find_used_columns(const Formula& formula, const FrameOptions& options) {
  UsedColumns used = UsedColumns{}.add(formula);
  for (const Formula& other : options.same_rows_as) used.add(other);
  const std::string cluster = formulas::format_cluster_expression(options.cluster);
  for (const std::string* text : {&options.weights, &options.frequencies, &options.subset, &cluster}) {
    if (text->empty()) continue;
    const auto expression = Expression::parse(*text);
    if (!expression) return expression.error();
    used.add(*expression);
  }
  return used;
}

std::vector<std::string> internal::find_grouping_columns(const Formula& formula, const FrameOptions& options) {
  Expression all{.arguments = {formula.response, formula.right}};
  for (const Formula& other : options.same_rows_as)
    all.arguments.insert(all.arguments.end(), {other.response, other.right});
  for (const std::string* text : {&options.weights, &options.frequencies, &options.subset}) {
    if (const auto expression = Expression::parse(*text)) all.arguments.push_back(*expression);
  }
  Expression grouping;
  visit_nodes(all, [&](const Expression& part) {
    if (internal::formulas::is_factor_call(part)) grouping.arguments.push_back(part);
    formulas::collect_group_expressions(part, grouping.arguments);
  });
  if (options.categorical_response) grouping.arguments.push_back(formula.response);
  if (formulas::has_absorbed_factors(formula)) grouping.arguments.push_back(formula.right.arguments.back());
  if (const auto cluster = Expression::parse(formulas::format_cluster_expression(options.cluster)))
    grouping.arguments.push_back(*cluster);
  return UsedColumns{}.add(grouping).names;
}

Failure Frame::format_error(const Error& error) const {
  const std::string_view message = error.message;
  std::string location = error.row < rows ? table->format_location(table_row(error.row)) : table->source;
  const auto add = [&](const std::string& part) { location += (location.empty() ? "" : ", ") + part; };
  if (error.column < coefficient_names.size()) {
    add("term " + coefficient_names[error.column]);
  } else if (error.row < rows && error.code == Error::Code::bad_value && !y.empty()) {
    add("response " + deparse(recipe.response.expression));  // The frame has checked the row's other values.
  }
  return {(location.empty() ? "" : location + ": ") + std::string(message) + (message.ends_with('.') ? "" : "."),
          error.code};
}

}  // namespace wilks
