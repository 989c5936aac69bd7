#include "inputs.hpp"

#include <format>

#include "cluster_terms.hpp"
#include "contrasts.hpp"
#include "date_functions.hpp"
#include "row_numbers.hpp"
#include "smooth_inputs.hpp"

namespace wilks::internal::formulas {
namespace {

/// In prediction, a variable must have the type that the recipe records.
Expected<Values> evaluate_variable(Variable& variable, const Evaluator& evaluator) {
  Expression& expression = variable.expression;
  if (variable.is_factor()) return evaluator.evaluate_factor(expression);
  const bool is_number = expression.time_unit != TimeUnit::none || (!evaluator.is_training() && variable.width == 1);
  if (is_number) return evaluator.evaluate_numbers(expression);
  auto values = evaluator.evaluate_variable(expression);
  if (values && !evaluator.is_training() && values->width != variable.width) {
    return make_expression_error(expression, "the column count differs from that in the fit.");
  }
  return values;
}

/// Dates as text could mean a trend or a level for each date.
Expected<void> check_not_dates(const Expression& term, const Values& values) {
  const std::string name = deparse(term);
  std::string conversion;
  if (values.type == Values::Type::text) {
    conversion = suggest_date_conversion(name, values.levels, /*requires_day=*/true);
  } else if (values.time_unit == TimeUnit::seconds && term.kind == Expression::Kind::name &&
             term.time_unit == TimeUnit::none) {
    conversion = "as.POSIXct(" + name + ')';  // A stream has converted the text.
  }
  if (conversion.empty()) return {};
  return make_expression_error(
      term, std::format("this holds dates. For a level for each date, write factor({}). For a trend, "
                        "write {}.",
                        name, conversion));
}

Expected<Values> evaluate_predictor(Variable& variable, const Evaluator& evaluator) {
  auto values = evaluate_variable(variable, evaluator);
  if (values && variable.is_factor() && evaluator.get_unseen_levels() == UnseenLevels::missing)
    return replace_levels(std::move(*values), variable.levels);
  if (!values || !evaluator.is_training()) return values;
  if (values->size() != evaluator.table().rows())
    return make_expression_error(variable.expression, "a constant is not a term.");
  if (const auto checked = check_not_dates(variable.expression, *values); !checked) return checked.error();
  variable.width = values->width;
  if (values->type == Values::Type::ordered) variable.contrasts.kind = Contrasts::Kind::polynomial;
  variable.column_suffixes = to_strings(values->column_suffixes);
  if (variable.expression.is_call("C")) {
    if (const auto applied = apply_contrast_call(evaluator, variable); !applied) return applied.error();
  }
  if (values->type == Values::Type::number) return values;
  if (values->type == Values::Type::logical) variable.levels = {"FALSE", "TRUE"};  // Even if one never occurs.
  return to_factor(std::move(*values));
}

Expected<Values> evaluate_single_response(Variable& response, const Evaluator& evaluator) {
  if (!evaluator.is_training()) return evaluate_variable(response, evaluator);
  auto values = evaluator.evaluate_column(response.expression);
  if (!values) return values;
  Values read = parse_booleans(std::move(*values));
  return read.has_levels() ? to_factor(std::move(read)) : read;
}

Expected<Input> evaluate_option(const std::string& role, const std::string& text, const Evaluator& evaluator) {
  if (role == "subset" && lists_row_numbers(text)) {
    auto marks = mark_listed_rows(text, evaluator.table());
    if (!marks) return marks.error();
    return Input{role, {Values::Type::logical, std::move(*marks)}, true};
  }
  auto expression = Expression::parse(role == "cluster" ? format_cluster_expression(text) : text);
  if (!expression) return Failure{role + ", " + expression.error().message};
  if (auto resolved = evaluator.resolve_names(*expression); !resolved) return resolved.error();
  auto values = role == "cluster" ? evaluator.evaluate_factor(*expression) : evaluator.evaluate_numbers(*expression);
  if (!values) return values.error();
  if (role == "subset" && values->type != Values::Type::logical) {
    for (const double x : values->numbers) {
      if (x != 0 && x != 1 && !is_nan(x))
        return make_expression_error(*expression,
                                     "a subset is a condition such as x > 0, or row numbers such as -c(3, 17).");
    }
  }
  return make_input(role + ' ' + deparse(*expression), std::move(*values), evaluator.table().rows());
}

}  // namespace

Expected<ModelInputs> evaluate_model(Recipe& recipe, const Evaluator& evaluator, bool with_response) {
  ModelInputs inputs;
  std::optional<Failure> failure;
  const auto add = [&](std::vector<Input>& group, const char* role, const Expression& source, Expected<Values> values) {
    if (values) group.push_back(make_input(role + deparse(source), std::move(*values), evaluator.table().rows()));
    if (!values && !failure) failure = values.error();
  };
  Expression& response = recipe.response.expression;
  if (with_response && response.is_call("cbind")) {
    if (response.arguments.size() != 2)
      return make_expression_error(response, "the form is cbind(successes, failures).");
    recipe.response.width = 2;
    for (Expression& count : response.arguments)
      add(inputs.response, "response ", count, evaluator.evaluate_numbers(count));
  } else if (with_response) {
    add(inputs.response, "response ", response, evaluate_single_response(recipe.response, evaluator));
  }
  for (Variable& variable : recipe.variables) {
    if (!failure) add(inputs.variables, "term ", variable.expression, evaluate_predictor(variable, evaluator));
  }
  for (Expression& offset : recipe.offsets) add(inputs.offsets, "offset ", offset, evaluator.evaluate_numbers(offset));
  if (failure) return *failure;
  for (SmoothVariable& smooth : recipe.smooths) {
    if (const auto added = evaluate_smooth_inputs(smooth, evaluator, inputs.smooths); !added) return added.error();
  }
  return inputs;
}

Expected<OptionInputs> evaluate_options(const FrameOptions& options, const Table& table) {
  OptionInputs inputs;
  for (const auto& [role, text, input] : {std::tuple{"frequencies", &options.frequencies, &inputs.frequencies},
                                          {"subset", &options.subset, &inputs.subset},
                                          {"weights", &options.weights, &inputs.weights},
                                          {"cluster", &options.cluster, &inputs.cluster}}) {
    if (text->empty()) continue;
    auto evaluated = evaluate_option(role, *text, {table, true, inputs.get_frequencies()});
    if (!evaluated) return evaluated.error();
    *input = std::move(*evaluated);
  }
  return inputs;
}

}  // namespace wilks::internal::formulas
