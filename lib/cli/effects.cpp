#include "effects.hpp"

#include "../json/model_file.hpp"
#include "input.hpp"

namespace wilks::internal::cli {
namespace {

Expected<ExitStatus> run_effects(const CommandContext& context) {
  const auto is_given = [&](const Option& option) { return context.has(option.name); };
  if (std::ranges::none_of(make_effect_options().options, is_given))
    return Failure{
        "give one or more of --means, --dose, --marginal-effects, --estimate, --hypothesis and --covariance."};
  if (const auto checked = check_prediction_options(context); !checked) return checked.error();
  if (const auto checked = check_effect_options(context); !checked) return checked.error();
  const bool needs_rows = context.has("--means") || context.has("--dose") || context.has("--marginal-effects");
  if (needs_rows && !context.has("FILE"))
    return Failure{
        "--means, --dose and --marginal-effects need a FILE of rows to average over, since a saved model has none."};
  if (context.get_string("MODEL") == "-" && context.get_string("FILE") == "-")
    return Failure{"only one of MODEL and FILE can be -."};
  const auto model = load(context.get_string("MODEL"));
  if (!model) return model.error();
  const Recipe& recipe = model->recipe();
  UsedColumns columns = find_predictor_columns(recipe);
  for (const std::string& text : {model->weights, model->frequencies}) {
    if (const auto expression = Expression::parse(text)) columns.add(*expression);
  }
  const auto rows = needs_rows ? read_held_out_table(context, context.get_string("FILE"), recipe, columns) : Table{};
  if (!rows) return rows.error();
  Report report;
  report.set("formula", model->formula);
  if (const auto added = add_effects(context, report, *model, *rows); !added) return added.error();
  return print_report(context, report);
}

}  // namespace

Expected<void> check_effect_options(const CommandContext& context) {
  if (context.has("--at") && !context.has("--means") && !context.has("--dose") && !context.has("--plot"))
    return Failure{"--at needs --means or --dose, or --plot of a fit."};
  return {};
}

OptionGroup make_effect_options() {
  using enum Option::Kind;
  return {"Effects",
          {{"--means", text, "FACTOR", "Adjusted means and their differences: 'a', 'a:b' or 'x = c(1, 5)'"},
           {"--dose", text, "X=RESPONSE", "The values of X at which the adjusted mean is RESPONSE: 'x = 0.5'"},
           {"--at", repeated_text, "X=VALUE", "Hold a variable at a value in --means, --dose and plots. Repeatable"},
           {"--marginal-effects", flag, "", "The average change in the mean for each variable"},
           {"--estimate", repeated_text, "EXPR", "A function of the coefficients: '-(Intercept) / dose'. Repeatable"},
           {"--hypothesis", text, "EQUATIONS", "Wald test of coefficients or terms: 'a = 2 * b, tension = 0'"},
           {"--covariance", flag, "", "The covariance matrix of the coefficients"}}};
}

Command make_effects_command() {
  using enum Option::Kind;
  OptionGroup options = make_effect_options();
  options.options.push_back({"--level", number, "L", "Of every interval. 0.95 by default"});
  return {"effects",
          "Adjusted means, marginal effects and Wald tests of a saved model",
          {make_model_argument(),
           {"FILE", text, "", "The rows that --means, --dose and --marginal-effects average over", 0}},
          {options, make_file_options(), make_output_options()},
          {"wilks effects model.json trial.csv --means treatment --marginal-effects",
           "wilks effects model.json --estimate '-(Intercept) / dose'"},
          run_effects};
}

}  // namespace wilks::internal::cli
