#include "../elastic_net/elastic_net.hpp"

#include <format>

#include "../format/numbers.hpp"
#include "../table/names.hpp"
#include "fitting.hpp"
#include "model_options.hpp"

namespace wilks::internal::cli {
namespace {

OptionGroup make_penalty_options() {
  using enum Option::Kind;
  return {"Penalty",
          {{"--alpha", number, "A", "From 0, ridge regression, to 1, the lasso and the default"},
           {"--penalty-factor", repeated_text, "TERM=F", "Multiply a term's penalty by F; 0 removes it. Repeatable"},
           {"--group-terms", flag, "", "A factor's levels, or any term's columns, enter or leave together"}}};
}

OptionGroup make_path_options() {
  using enum Option::Kind;
  return {"Path",
          {{"--lambda", numbers, "L,L,...", "One lambda or several, in place of the default path"},
           {"--lambda-count", count, "N", "The length of the default path, 100 by default"},
           {"--lambda-min-ratio", number, "R",
            "Its last lambda over its first: 0.0001, or 0.01 with more columns than rows"},
           {"--folds", count, "K", "Of the cross-validation, 10 by default. With 0, the last lambda is used", 0},
           {"--seed", count, "N", "Of the folds, 1 by default", 0},
           {"--rule", choice, "min|1se",
            "The least held-out deviance (the default), or the largest lambda\nwithin one standard error of it"},
           {"--max-iterations", count, "N",
            std::format("For each lambda, {} by default", ElasticNetFitOptions{}.max_iterations)}}};
}

OptionGroup make_path_prediction_options() {
  using enum Option::Kind;
  return {"New rows",
          {{"--predict", text, "FILE", "Predict for the rows of another table"},
           make_scale_option(),
           make_unseen_levels_option(),
           {"--validate", text, "FILE", "Score the selected model on the held-out rows of this file"},
           {"--validate-subset", text, "EXPR", "The rows of that file to score. --subset by default"}}};
}

OptionGroup make_path_plot_options() {
  using enum Option::Kind;
  return {"Plot",
          {{"--plot", text, "FILE.svg", "Plot the coefficients and the held-out deviance against lambda"},
           {"--kind", choice, "path|cross-validation", "Only one of the two"},
           {"--title", text, "TEXT", "The formula by default"}}};
}

Expected<std::map<std::string, double>> parse_penalty_factors(const CommandContext& context) {
  std::map<std::string, double> factors;
  for (const std::string& entry : context.get_strings("--penalty-factor")) {
    const Index separator = entry.rfind('=');
    const double factor = parse_number_or_nan(split(entry, '=').back());
    if (separator == std::string::npos || !(factor >= 0 && is_finite(factor))) {
      return Failure{"--penalty-factor needs a term and a number of at least 0, as in age=0, not " +
                     quote_for_message(entry) + '.'};
    }
    factors[entry.substr(0, entry.find_last_not_of(" =", separator) + 1)] = factor;
  }
  return factors;
}

Expected<void> check_path_options(const CommandContext& context) {
  for (const std::string name : {"--lambda-count", "--lambda-min-ratio"}) {
    if (context.has(name) && context.has("--lambda"))
      return Failure{name + " defines the default path, so it cannot be used with --lambda."};
  }
  const bool has_one_lambda = context.get_numbers("--lambda").size() == 1;
  if (context.has("--rule") && (has_one_lambda || context.get_count("--folds", 2) == 0))
    return Failure{"--rule needs several lambdas and at least 2 folds."};
  if (context.has("--validate-subset") && !context.has("--validate"))
    return Failure{"--validate-subset needs --validate FILE."};
  if (const auto plot_columns = prepare_plot(context); !plot_columns) return plot_columns.error();
  return check_prediction_options(context);
}

Expected<ElasticNetFitOptions> parse_elastic_net_options(const CommandContext& context) {
  if (const auto checked = check_path_options(context); !checked) return checked.error();
  const bool is_multinomial = context.get_string("--family") == "multinomial";
  if (is_multinomial && context.has("--link")) return Failure{"--family multinomial takes no --link."};
  const auto common = is_multinomial ? Expected<FitOptions>(parse_row_options(context)) : parse_fit_options(context);
  if (!common) return common.error();
  const auto factors = parse_penalty_factors(context);
  if (!factors) return factors.error();
  const ElasticNetFitOptions defaults;
  return ElasticNetFitOptions{
      .family = common->family,
      .link = common->link,
      .is_multinomial = is_multinomial,
      .alpha = context.get_number("--alpha").value_or(defaults.alpha),
      .penalty_factors = *factors,
      .groups_terms = context.has("--group-terms"),
      .lambdas = context.get_numbers("--lambda"),
      .lambda_count = context.get_count("--lambda-count", defaults.lambda_count),
      .lambda_min_ratio = context.get_number("--lambda-min-ratio"),
      .fold_count = context.has("--folds") ? std::optional(context.get_count("--folds", 0)) : std::nullopt,
      .seed = context.get_count("--seed", defaults.seed),
      .rule = context.get_string("--rule") == "1se" ? LambdaRule::one_standard_error : LambdaRule::minimum,
      .max_iterations = context.get_count("--max-iterations", defaults.max_iterations),
      .weights = common->weights,
      .frequencies = common->frequencies,
      .subset = common->subset,
      .executor = context.executor};
}

Expected<void> write_path_plot(const CommandContext& context, const ElasticNet& fit) {
  if (!context.has("--plot")) return {};
  PathPlotKind kind = PathPlotKind::automatic;
  if (context.has("--kind"))
    kind = context.get_string("--kind") == "path" ? PathPlotKind::path : PathPlotKind::cross_validation;
  auto figure = plot(fit, kind);
  if (figure) figure->title = context.get_string("--title", figure->title);
  return save_svg(figure, context.get_string("--plot"));
}

/// Adds the results of --predict and --validate, and writes the model file.
Expected<void> use_selected_model(const CommandContext& context, const ElasticNet& fit, Report& report) {
  if (!context.has("--predict") && !context.has("--validate") && !context.has("--save")) return {};
  if (fit.status == Status::not_converged) {
    report.add_warning("Predictions and validation are left out, since the fit did not converge.\n");
    if (context.has("--save")) warn_not_saved(context);
    return {};
  }
  const auto model = without_rows(fit);
  if (!model) return model.error();
  if (context.has("--predict")) {
    const auto rows = read_new_rows(context, context.get_string("--predict"), model->recipe());
    if (!rows) return rows.error();
    const auto predictions =
        predict(*model, rows->predictors, parse_predict_options(context), get_unseen_levels(context));
    if (auto added = add_result(predictions, report); !added) return added;
  }
  if (context.has("--validate")) {
    const auto validation = score_held_out_file(context, *model, formulas::transfer_subset(fit.options.subset));
    if (!validation) return validation.error();
    add_validation(context, *validation, report, &fit.frame());
  }
  return save_if_requested(context, fit);
}

Expected<ExitStatus> run_elastic_net(const CommandContext& context) {
  const auto options = parse_elastic_net_options(context);
  if (!options) return options.error();
  auto table = read_model_table(context, options->make_frame_options(), {});
  if (!table) return table.error();
  const auto fit = elastic_net(context.get_string("FORMULA"), std::move(*table), *options);
  if (!fit) return fit.error();
  Report report = summary(*fit);
  if (const auto written = write_path_plot(context, *fit); !written) return written.error();
  if (const auto used = use_selected_model(context, *fit, report); !used) return used.error();
  return print_report(context, report, fit->status);
}

}  // namespace

Command make_elastic_net_command() {
  return {"elastic-net",
          "Fit a lasso or elastic net path, and choose lambda by cross-validation",
          make_formula_and_file_arguments(),
          {make_family_options(), make_penalty_options(), make_path_options(), make_row_options(),
           make_path_prediction_options(), make_path_plot_options(), make_save_options(), make_file_options(),
           make_output_options()},
          {"wilks elastic-net 'y ~ .' genes.csv --family binomial --rule 1se --plot path.svg",
           "wilks elastic-net 'mpg ~ .' mtcars.csv --alpha 0.5 --lambda 0.6 --penalty-factor wt=0 --save model.json"},
          run_elastic_net};
}

}  // namespace wilks::internal::cli
