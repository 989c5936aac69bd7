#include "validation.hpp"

#include <algorithm>
#include <format>

#include "../json/model_file.hpp"
#include "../output/output_file.hpp"
#include "../validation/held_out.hpp"
#include "input.hpp"
#include "output.hpp"
#include "plotting.hpp"
#include "prediction_options.hpp"

namespace wilks::internal::cli {
namespace {

std::vector<Option> make_scoring_options() {
  using enum Option::Kind;
  return {{"--score-by", repeated_text, "EXPR", "Actual against expected by the levels of this. Repeatable"},
          {"--bands", count, "N", "Of equal exposure, for predictions and numbers. 10 by default"}};
}

Expected<void> add_option_columns(const CommandContext& context, const std::string& option, UsedColumns& columns) {
  for (const std::string& text : context.get_strings(option)) {
    const auto expression = Expression::parse(text);
    if (!expression) return expression.error().add_prefix(option + ", ");
    columns.add(*expression);
  }
  return {};
}

std::optional<std::string> get_optional_string(const CommandContext& context, const std::string& name) {
  return context.has(name) ? std::optional(context.get_string(name)) : std::nullopt;
}

Expected<Validation> score_file(const CommandContext& context, const SavedModel& model, const std::string& path,
                                const std::string& subset) {
  const ValidationOptions options{.weights = get_optional_string(context, "--weights"),
                                  .frequencies = get_optional_string(context, "--frequencies"),
                                  .subset = subset,
                                  .bands = context.get_count("--bands", ValidationOptions{}.bands),
                                  .score_by = context.get_strings("--score-by"),
                                  .unseen_levels = get_unseen_levels(context),
                                  .executor = context.executor};
  auto columns = find_held_out_columns(model, options);
  if (!columns) return columns.error();
  if (const auto added = add_option_columns(context, "--score-by", *columns); !added) return added.error();
  const auto table = read_held_out_table(context, path, model.recipe(), *columns);
  if (!table) return table.error();
  show_progress("Validating");
  return validate(model, *table, options);
}

/// Whether --validate names the fitted file, and scored a row of `fitted`.
bool are_fitted_rows_scored(const CommandContext& context, const Validation& validation, const Frame& fitted) {
  if (!context.has("--validate") || !output::is_same_file(context.get_string("--validate"), context.get_string("FILE")))
    return false;
  if (context.has("--stream")) {  // The frame has only a sample, so the subsets are compared instead.
    const std::string subset = context.get_string("--subset");
    return subset.empty() || context.get_string("--validate-subset", subset) == subset;
  }
  const auto is_fitted = [&](Index row) { return std::ranges::binary_search(fitted.kept_rows, row); };
  return fitted.kept_rows.empty() || std::ranges::any_of(validation.table_rows, is_fitted);
}

Expected<ExitStatus> run_validate(const CommandContext& context) {
  if (context.get_string("MODEL") == "-" && context.get_string("FILE") == "-")
    return Failure{"only one of MODEL and FILE can be -."};
  if (const auto checked = prepare_plot(context); !checked) return checked.error();
  const auto model = load(context.get_string("MODEL"));
  if (!model) return model.error();
  const auto validation = score_file(context, *model, context.get_string("FILE"), context.get_string("--subset"));
  if (!validation) return validation.error();
  if (const auto plotted = write_plot(context, *validation); !plotted) return plotted.error();
  Report report;
  report.set("formula", model->formula);
  add_validation(context, *validation, report);
  return print_report(context, report);
}

}  // namespace

OptionGroup make_validation_options(bool has_seed) {
  using enum Option::Kind;
  OptionGroup group{"Validation",
                    {{"--validate", text, "FILE", "Score the fit on the held-out rows of this file"},
                     {"--validate-subset", text, "EXPR", "The rows of that file to score. --subset by default"},
                     {"--cross-validate", count, "K", "Score the fit by cross-validation on K random folds", 2},
                     {"--fold-by", text, "EXPR", "Cross-validate with a fold for each value of this"}}};
  if (!has_seed)
    group.options.push_back({"--seed", count, "N", "Of random folds and quantile residuals, 1 by default", 0});
  group.options.append_range(make_scoring_options());
  return group;
}

Command make_validate_command() {
  using enum Option::Kind;
  OptionGroup scores{"Scores", make_scoring_options()};
  scores.options.push_back({"--rows", flag, "", "The prediction for each scored row"});
  scores.options.push_back(make_unseen_levels_option());
  return {"validate",
          "Score a saved model on held-out rows",
          {make_model_argument(), {"FILE", text, "", "A table with the response and predictors. - is standard input"}},
          {scores,
           {"Rows",
            {{"--weights", text, "EXPR", "Those of the fit by default"},
             {"--frequencies", text, "EXPR", "Those of the fit by default"},
             {"--subset", text, "EXPR", "Score the rows where this holds"}}},
           make_validation_plot_options(),
           make_file_options(),
           make_output_options()},
          {"wilks validate model.json test.csv --score-by region",
           "wilks validate model.json test.csv --plot roc.svg --kind roc"},
          run_validate};
}

bool is_validation_requested(const CommandContext& context) {
  return context.has("--validate") || context.has("--cross-validate") || context.has("--fold-by");
}

Expected<void> prepare_validation(const CommandContext& context, bool has_seed, UsedColumns& columns) {
  const auto is_given = [&](const char* name) { return context.has(name); };
  if (std::ranges::count_if(std::array{"--validate", "--cross-validate", "--fold-by"}, is_given) > 1)
    return Failure{"give only one of --validate, --cross-validate and --fold-by."};
  if (!has_seed && context.has("--seed") && !context.has("--cross-validate"))
    return Failure{"--seed needs --cross-validate K."};
  if (context.has("--validate-subset") && !context.has("--validate"))
    return Failure{"--validate-subset needs --validate FILE."};
  if (context.get_string("--validate") == "-" && context.get_string("FILE") == "-")
    return Failure{"only one of FILE and --validate can be -."};
  if (is_validation_requested(context)) {
    if (context.has("--by")) return Failure{"--by cannot be used with validation. Use --subset for each group."};
    if (context.has("--validate")) return {};
    if (context.has("--stream")) return Failure{"--stream cannot be used with cross-validation. Use --validate FILE."};
    return add_option_columns(context, "--fold-by", columns).and_then([&] {
      return add_option_columns(context, "--score-by", columns);
    });
  }
  const auto make_failure = [](const std::string& option) {
    return Failure{option + " needs --validate FILE, --cross-validate K or --fold-by EXPR."};
  };
  for (const Option& option : make_scoring_options()) {
    if (context.has(option.name)) return make_failure(option.name);
  }
  if (is_validation_plot_requested(context)) return make_failure("--kind " + context.get_string("--kind"));
  return {};
}

Expected<Validation> score_held_out_file(const CommandContext& context, const SavedModel& model,
                                         const std::string& subset) {
  return score_file(context, model, context.get_string("--validate"), context.get_string("--validate-subset", subset));
}

CrossValidationOptions parse_cross_validation_options(const CommandContext& context) {
  const CrossValidationOptions defaults;
  return {.folds = context.get_count("--cross-validate", defaults.folds),
          .seed = context.get_count("--seed", defaults.seed),
          .fold_by = context.get_string("--fold-by"),
          .bands = context.get_count("--bands", defaults.bands),
          .score_by = context.get_strings("--score-by"),
          .executor = context.executor};
}

void add_validation(const CommandContext& context, const Validation& validation, Report& report, const Frame* fitted) {
  report += report_of(validation);
  const auto mark_optimistic = [&](std::string_view reason) {
    report.set("scores_are_optimistic", true);
    report.add_warning(std::format("These scores are optimistic, because {}\n", reason));
  };
  if (context.has("--step") && validation.fold_count > 0) mark_optimistic("--step chose the terms on all the rows.");
  if (fitted != nullptr && are_fitted_rows_scored(context, validation, *fitted)) {
    mark_optimistic(
        "they include rows that were fitted.\nUse --cross-validate K, or divide the rows with --subset and "
        "--validate-subset.");
  }
  if (context.has("--rows")) report.add_table("validation_rows", "Held-out predictions", records_of(validation));
}

}  // namespace wilks::internal::cli
