#include <algorithm>
#include <iostream>

#include "../inference/inverse_prediction.hpp"
#include "../json/model_file.hpp"
#include "../report/csv.hpp"
#include "../report/inference.hpp"
#include "../table/names.hpp"
#include "input.hpp"
#include "output.hpp"
#include "prediction_options.hpp"
#include "progress.hpp"

namespace wilks::internal::cli {
namespace {

OptionGroup make_saved_prediction_options() {
  OptionGroup group{"Predictions", make_interval_options()};
  group.options.push_back(make_scale_option());
  group.options.push_back(make_inverse_option());
  group.options.push_back(make_unseen_levels_option());
  group.options.push_back(make_random_effects_option());
  group.options.push_back(
      {"--keep", Option::Kind::text, "A,B,...", "Copy these columns of FILE before the predictions"});
  return group;
}

Expected<Records> prepend_kept_columns(const Table& table, const std::vector<std::string>& names,
                                       const Records& predictions) {
  Records records;
  for (const std::string& name : names) {
    const auto found = table.find(name);
    if (!found) return found.error();
    const Column& column = **found;
    const auto has_name = [&](const Records& among) {
      return std::ranges::contains(among.columns, column.name, &Records::Column::key);
    };
    if (has_name(records) || has_name(predictions)) {
      return Failure{"--keep would give two columns called " + quote_for_message(column.name) + '.'};
    }
    std::vector<std::string> texts;
    texts.reserve(column.codes.size());
    for (const Code code : column.codes) texts.push_back(code == missing_code ? "" : column.levels[code]);
    texts.resize(column.rows());  // A column of empty cells has no codes.
    records.add_strings(column.name, std::move(texts));
  }
  records.columns.append_range(predictions.columns);
  return records;
}

Expected<ExitStatus> run_predict(const CommandContext& context) {
  if (context.get_string("MODEL") == "-" && context.get_string("FILE") == "-")
    return Failure{"only one of MODEL and FILE can be -."};
  if (context.get_string("MODEL") != "-") show_progress("Reading the model");
  auto model = load(context.get_string("MODEL"));
  if (!model) return model.error();
  model = apply_random_effects_option(context, *model);
  const auto kept = context.has("--keep") ? split(context.get_string("--keep"), ',') : std::vector<std::string>{};
  const bool is_inverse = context.has("--inverse");
  const Expected<Recipe> recipe = is_inverse ? make_inverse_recipe(*model) : model->recipe();
  if (!recipe) return recipe.error();
  const auto rows = read_new_rows(context, context.get_string("FILE"), *recipe, kept);
  if (!rows) return rows.error();
  const auto predictions =
      is_inverse ? predict_inverse(*model, rows->predictors, parse_predict_options(context))
                 : predict(*model, rows->predictors, parse_predict_options(context), get_unseen_levels(context));
  if (!predictions) return predictions.error();
  const auto records = prepend_kept_columns(rows->kept, kept, records_of(*predictions));
  if (!records) return records.error();
  end_progress();
  if (context.has("--json") || context.has("--csv"))
    return print_report(context, {.fields = {{"predictions", *records}}});
  write_csv(std::cout, *records, context.executor);
  return ExitStatus::success;
}

}  // namespace

Command make_predict_command() {
  return {"predict",
          "Predict from a saved model, as CSV with a line for each row",
          {make_model_argument(),
           {"FILE", Option::Kind::text, "", "A table with the model's predictors. - is standard input"}},
          {make_saved_prediction_options(), make_file_options(), make_output_options()},
          {"wilks predict model.json new.csv --keep id > predictions.csv",
           "wilks predict model.json new.csv --interval prediction --level 0.9 --json"},
          run_predict};
}

}  // namespace wilks::internal::cli
