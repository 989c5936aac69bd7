#include "joint_formulas.hpp"

#include <algorithm>
#include <format>

#include "../formula/absorbed_terms.hpp"
#include "../formula/functions.hpp"
#include "fitting.hpp"

namespace wilks::internal {
namespace {

/// Removes the offsets from a sum. One that comes first is replaced by the intercept.
void remove_offsets(Expression& sum) {
  if (sum.is_call("offset")) sum = {.number = 1, .prefix = sum.prefix};
  if (sum.kind != Expression::Kind::chain && sum.kind != Expression::Kind::brackets) return;
  std::erase_if(sum.arguments,
                [](const Expression& operand) { return operand.is_call("offset") && operand.prefix == "+"; });
  for (Expression& operand : sum.arguments) remove_offsets(operand);
  if (sum.kind == Expression::Kind::chain && sum.arguments.size() == 1) {
    sum.arguments[0].prefix = sum.prefix;
    sum = Expression(sum.arguments[0]);
  }
}

/// Whether the levels of `response` are listed, or are ordered by their values.
bool has_defined_order(const Expression& response, const Table& table) {
  if (formulas::is_factor_call(response) && !response.arguments.empty())
    return formulas::lists_levels(response) || has_defined_order(response.arguments[0], table);
  Expression copy = response;
  const auto values = formulas::Evaluator(table, true).evaluate_column(copy);
  if (!values || values->type != formulas::Values::Type::text) return true;
  return std::ranges::all_of(values->levels, [](const std::string& level) {
    return level == "TRUE" || level == "FALSE" || formulas::parse_finite_number(level).has_value();
  });
}

Expected<void> check_ordinal_formula(const Model& model) {
  const Recipe& recipe = model.frame().recipe;
  if (!recipe.intercept)
    return Failure{"formula: an ordinal model's thresholds are its intercepts, so it cannot omit the intercept."};
  const Expression* variable = &recipe.response.expression;
  if (has_defined_order(*variable, model.table())) return {};
  while (formulas::is_factor_call(*variable) && !variable->arguments.empty()) variable = variable->arguments.data();
  std::string levels;
  for (Index k = 0; k < std::min<Index>(recipe.response.levels.size(), 10); ++k)
    levels += (k == 0 ? "" : ", ") + deparse(Expression{Expression::Kind::text, recipe.response.levels[k]});
  return Failure{std::format(
      "response {}: text has no order. Write ordered({}, levels = c({}{})), with the levels from lowest to highest.",
      deparse(recipe.response.expression), deparse(*variable), levels,
      recipe.response.levels.size() > 10 ? ", ..." : "")};
}

Expected<void> check_joint_response(const Model& model, JointDistribution distribution) {
  if (distribution == JointDistribution::ordinal) return check_ordinal_formula(model);
  if (distribution != JointDistribution::multinomial) return check_response(model, gaussian());
  if (model.frame().offset.empty()) return {};
  return Failure{"formula: a multinomial model has a linear predictor for each category, so it takes no offset()."};
}

Expected<JointModels> bind_each_formula(const JointFormulas& formulas, const SharedTable& table,
                                        const FrameOptions& options) {
  const auto main = Model::bind(deparse(formulas.main), table, options);
  if (!main) return main.error();
  JointModels models{*main};
  for (const auto& [formula, model, prefix] :
       {std::tuple{&formulas.zero, &models.zero, "the zero formula: "},
        {&formulas.dispersion, &models.dispersion, "the dispersion formula: "}}) {
    if (!*formula) continue;
    const std::string text = deparse(**formula);
    const auto bound = text == deparse(formulas.main) ? main : Model::bind(text, table, options);
    if (!bound) return bound.error().add_prefix(prefix);
    *model = *bound;
  }
  return models;
}

bool have_same_rows(const JointModels& models) {
  const auto matches = [&](const std::optional<Model>& other) {
    return !other || other->frame().kept_rows == models.main.frame().kept_rows;
  };
  return matches(models.zero) && matches(models.dispersion);
}

}  // namespace

Expected<Formula> update_second_formula(const std::optional<Formula>& formula, const Formula& main,
                                        std::string_view change) {
  const Index tilde = change.find('~');
  if (tilde != change.npos && change.find_first_not_of(" .") < tilde)
    return Failure{"this formula takes no response. Write it as in '~ z'."};
  return update_formula(formula.value_or(Formula{main.response, {.number = 1}}),
                        tilde == change.npos ? "~ " + std::string(change) : std::string(change));
}

Expected<JointFormulas> parse_joint_formulas(std::string_view formula, const JointFitOptions& options) {
  if (!options.zero_inflation.empty() && !options.hurdle.empty())
    return Failure{"give only one of zero-inflation and hurdle.", Error::Code::bad_option};
  const auto main = parse_formula(formula);
  if (!main) return main.error();
  if (formulas::has_absorbed_factors(*main)) {
    return Failure{
        "formula: this model takes no bar. Give a second formula with --zero-inflation, --hurdle or --dispersion, and "
        "write factors as terms."};
  }
  Formula main_terms = *main;
  remove_offsets(main_terms.right);
  JointFormulas formulas{*main};
  for (const auto& [text, parsed, prefix] : {std::tuple{&options.zero_inflation, &formulas.zero, "zero-inflation, "},
                                             {&options.hurdle, &formulas.zero, "hurdle, "},
                                             {&options.dispersion, &formulas.dispersion, "dispersion, "}}) {
    if (text->empty()) continue;
    const auto second = update_second_formula(main_terms, *main, *text);
    if (!second) return second.error().add_prefix(prefix);
    *parsed = *second;
  }
  return formulas;
}

FrameOptions make_joint_frame_options(const JointFormulas& formulas, const JointFitOptions& options) {
  FrameOptions frame_options{options.weights, options.frequencies, options.subset, options.cluster,
                             options.same_rows_as};
  frame_options.allow_smooths = options.allow_smooths;
  frame_options.penalizes_null_spaces = options.select;
  frame_options.categorical_response = JointFamily{options.distribution}.is_categorical();
  for (const std::optional<Formula>& formula : {formulas.zero, formulas.dispersion}) {
    if (formula) frame_options.same_rows_as.push_back(*formula);
  }
  return frame_options;
}

Expected<JointModels> bind_joint_formulas(const JointFormulas& formulas, const SharedTable& table,
                                          const JointFitOptions& options) {
  // The formulas usually select the same rows, so each is first evaluated without the others.
  auto models = bind_each_formula(formulas, table, make_joint_frame_options({}, options));
  if ((formulas.zero || formulas.dispersion) && !(models && have_same_rows(*models))) {
    FrameOptions shared_options = make_joint_frame_options(formulas, options);
    shared_options.same_rows_as.push_back(formulas.main);
    auto rebound = bind_each_formula(formulas, table, shared_options);
    if (models || rebound) models = std::move(rebound);
  }
  if (!models) return models;
  if (const auto checked = check_joint_response(models->main, options.distribution); !checked) return checked.error();
  return models;
}

}  // namespace wilks::internal
