#include "selection.hpp"

#include <algorithm>
#include <format>

#include "../table/names.hpp"

namespace wilks::internal::formulas {
namespace {

/// As in R, `y ~ . - z` has the rows of `y ~ .`. Errors in z, and missing values in a text z, are ignored.
void drop_missing_removed(RowFilter& filter, std::vector<Expression>& removed, const Evaluator& evaluator) {
  for (Expression& variable : removed) {
    auto values = evaluator.evaluate_numbers(variable);
    if (!values || variable.time_unit != TimeUnit::none) continue;
    if (std::ranges::all_of(values->numbers, is_nan<double>)) continue;
    filter.drop_missing(make_input("term " + deparse(variable), std::move(*values), evaluator.table().rows()));
  }
}

/// Evaluates a formula, and drops the rows in which it lacks a value.
Expected<ModelInputs> evaluate_and_filter(ExpandedFormula& formula, const Evaluator& evaluator, bool with_response,
                                          RowFilter& filter) {
  auto model = evaluate_model(formula.recipe, evaluator, with_response);
  if (!model) return model;
  for (const auto* group : {&model->response, &model->variables, &model->offsets, &model->smooths}) {
    for (const Input& input : *group) filter.drop_missing(input);
  }
  drop_missing_removed(filter, formula.removed, evaluator);
  return model;
}

Expected<void> drop_missing_in_other_formulas(RowFilter& filter, const std::vector<Formula>& others,
                                              const Evaluator& evaluator) {
  for (const Formula& other : others) {
    auto expanded = expand_formula(other, evaluator);
    if (!expanded) return expanded.error();
    if (const auto inputs = evaluate_and_filter(*expanded, evaluator, true, filter); !inputs) return inputs.error();
  }
  return {};
}

Expected<void> check_no_totals(const Table& table, const RowSelection& rows) {
  for (Index row = 0; !table.totals.empty() && row < rows.rows; ++row) {
    const TotalRow* const total = rows.has_zero_weight(row) ? nullptr : table.find_total(rows.table_row(row));
    if (!total) continue;
    const std::string label = total->label.empty() ? "" : " labelled " + quote_for_message(total->label);
    return Failure{
        std::format("{}: the row{} looks like a total of other rows. Leave it out with --subset or "
                    "--skip-lines {}, or pass --keep-totals if it is an observation.",
                    table.format_location(rows.table_row(row)), label, total->line)};
  }
  return {};
}

}  // namespace

Expected<Selection> select_rows(ExpandedFormula& formula, const Table& table, const FrameOptions& options,
                                Purpose purpose) {
  auto option_inputs = evaluate_options(options, table);
  if (!option_inputs) return option_inputs.error();
  RowFilter filter(table.rows());
  if (option_inputs->subset) filter.keep_where(option_inputs->subset->values);

  const Evaluator evaluator(table, purpose == Purpose::fitting, option_inputs->get_frequencies(),
                            options.unseen_levels);
  auto model = evaluate_and_filter(formula, evaluator, purpose != Purpose::predicting, filter);
  if (!model) return model.error();
  for (const auto* input : {&option_inputs->weights, &option_inputs->frequencies, &option_inputs->cluster}) {
    if (*input) filter.drop_missing(**input);
  }
  const auto matched =
      drop_missing_in_other_formulas(filter, options.same_rows_as, {table, true, option_inputs->get_frequencies()});
  if (!matched) return matched.error();

  Selection selection{std::move(*model), std::move(option_inputs->cluster), RowSelection(table, filter)};
  selection.allows_wide_design = options.allows_wide_design;
  for (const auto& [input, target] : {std::pair{&option_inputs->weights, &selection.weights},
                                      {&option_inputs->frequencies, &selection.frequencies}}) {
    if (!*input) continue;
    const auto weights = selection.rows.gather_weights(**input);
    if (!weights) return weights.error();
    *target = *weights;
  }
  if (purpose != Purpose::predicting) {
    if (const auto checked = check_no_totals(table, selection.rows); !checked) return checked.error();
  }
  return selection;
}

}  // namespace wilks::internal::formulas
