#include "../inference/inverse_prediction.hpp"
#include "fitting.hpp"
#include "model_options.hpp"

namespace wilks::internal::cli {
namespace {

OptionGroup make_smoothness_options() {
  using enum Option::Kind;
  return {"Smoothness (chosen by GCV by default)",
          {{"--spar", number, "S", "R's scale-free parameter, mostly from 0 to 1.5"},
           {"--lambda", number, "L", "The weight of the penalty, with x scaled to [0, 1]"},
           {"--df", number, "D", "Equivalent degrees of freedom; 2 is a straight line"},
           {"--cv", flag, "", "Score by leave-one-out cross-validation"},
           {"--reml", flag, "", "Score by restricted maximum likelihood"}}};
}

OptionGroup make_knot_options() {
  using enum Option::Kind;
  return {"Knots (R's by default)",
          {{"--knots", count, "N", "This many, at even ranks of the distinct x", 2},
           {"--all-knots", flag, "", "One at each distinct x"},
           {"--knots-at", numbers, "A,B,...", "At these values, and at the ends of x"}}};
}

OptionGroup make_shape_options() {
  using enum Option::Kind;
  return {"Shape",
          {{"--shape", choice, "increasing|decreasing|convex|concave|cyclic", "A constraint that holds at every x"},
           {"--limits", numbers, "A,B", "The two ends of a cyclic spline's period. The range of x by default"},
           make_inverse_option()}};
}

Expected<SplineFitOptions> parse_spline_options(const CommandContext& context) {
  if (context.has("--cv") && context.has("--reml")) return Failure{"give only one of --cv and --reml."};
  const std::vector<double> limits = context.get_numbers("--limits");
  if (context.has("--limits") && limits.size() != 2) return Failure{"--limits takes two numbers, as in --limits 0,24."};
  using enum SplineCriterion;
  return SplineFitOptions{
      .spar = context.get_number("--spar"),
      .lambda = context.get_number("--lambda"),
      .df = context.get_number("--df"),
      .criterion = context.has("--cv")     ? leave_one_out
                   : context.has("--reml") ? reml
                                           : gcv,
      .knot_count = context.get_count("--knots", 0),
      .all_knots = context.has("--all-knots"),
      .knots = context.get_numbers("--knots-at"),
      .shape = splines::find_shape(context.get_string("--shape")).value_or(SplineShape::unconstrained),
      .limits = limits.empty() ? std::nullopt : std::optional(SplinePeriod<double>{limits[0], limits[1]}),
      .weights = context.get_string("--weights"),
      .frequencies = context.get_string("--frequencies"),
      .subset = context.get_string("--subset"),
      .executor = context.executor};
}

Expected<void> add_spline_results(const CommandContext& context, const Spline& fit, Report& report) {
  if (!context.has("--inverse")) return add_row_results(context, fit, report);
  if (auto added = add_diagnostics(context, fit, report); !added) return added;
  const auto recipe = without_rows(fit).and_then(make_inverse_recipe);
  if (!recipe) return recipe.error();
  const auto rows = read_new_rows(context, context.get_string("--predict"), *recipe);
  if (!rows) return rows.error();
  return add_result(predict_inverse(fit, rows->predictors, parse_predict_options(context)), report);
}

Expected<ExitStatus> run_spline(const CommandContext& context) {
  return fit_and_report(context, parse_spline_options(context), spline, add_spline_results);
}

}  // namespace

Command make_spline_command() {
  return {
      "spline",
      "Fit a cubic smoothing spline to one predictor",
      make_formula_and_file_arguments(),
      {make_smoothness_options(), make_knot_options(), make_shape_options(), make_row_options(),
       make_prediction_options(), make_validation_options(), make_plot_options("SPAR"), make_save_options(),
       make_file_options(), make_output_options()},
      {"wilks spline 'accel ~ times' crash.csv", "wilks spline 'time ~ age' runners.csv --spar 0.8 --predict ages.csv",
       "wilks spline 'volts ~ load' sensor.csv --shape increasing --predict volts.csv --inverse"},
      run_spline};
}

}  // namespace wilks::internal::cli
