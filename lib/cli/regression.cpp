#include <format>

#include "../model/streamed.hpp"
#include "absorbed.hpp"
#include "effects.hpp"
#include "fitting.hpp"
#include "groups.hpp"
#include "inference.hpp"
#include "joint.hpp"
#include "model_options.hpp"

namespace wilks::internal::cli {
namespace {

/// The in-memory and streamed fit functions of one kind of model.
template <class Fitted>
struct Fitters {
  Expected<Fitted> (*in_memory)(std::string_view, SharedTable, const FitOptions&);
  decltype(glm_streamed)* streamed;
  bool is_linear_model = false;
};
constexpr Fitters<Fit> glm_fitters{glm, glm_streamed};
constexpr Fitters<Fit> lm_fitters{lm, lm_streamed, true};
constexpr Fitters<Gam> gam_fitters{gam, nullptr};

OptionGroup make_smooth_options() {
  return {
      "Smooths",
      {{"--select", Option::Kind::flag, "", "Also penalize each smooth's linear part, so that the fit can remove it"},
       make_random_effects_option()}};
}

OptionGroup make_partition_options(bool is_additive) {
  using enum Option::Kind;
  const Option by{"--by", text, "COLUMN", "Fit each group of rows alone"};
  if (is_additive) return {"Groups", {by}};
  return {"Groups and streaming",
          {by, {"--stream", flag, "", "Read the file again for each pass, in memory that does not grow with it"}}};
}

Expected<void> check_partition_options(const CommandContext& context) {
  const auto make_conflict_failure = [](const std::string& one, const char* other) {
    return Failure{std::format("{} cannot be used with {}.", one, other)};
  };
  for (const char* other : {"--stream", "--save", "--plot", "--trace"}) {
    if (context.has("--by") && context.has(other)) return make_conflict_failure("--by", other);
  }
  for (const char* other : {"--encoding", "--plot", "--rows", "--vcov", "--cluster", "--against", "--add1", "--step",
                            "--means", "--dose", "--marginal-effects"}) {
    if (context.has("--stream") && context.has(other)) return make_conflict_failure("--stream", other);
  }
  return {};
}

template <class Fitted>
Expected<Fitted> fit_file(const CommandContext& context, const Fitters<Fitted>& fitters, const FitOptions& options,
                          const UsedColumns& others) {
  if constexpr (std::is_same_v<Fitted, Fit>) {
    if (context.has("--stream")) {
      show_progress("Reading");
      const auto reading = parse_read_options(context, {});
      if (!reading) return reading.error();
      return fitters.streamed(context.get_string("FORMULA"), context.get_string("FILE"), options, *reading);
    }
  }
  auto table = read_model_table(context, options.make_frame_options(), others);
  if (!table) return table.error();
  return fitters.in_memory(context.get_string("FORMULA"), std::move(*table), options);
}

template <class Fitted, const Fitters<Fitted>& fitters>
Expected<GroupReport> report_group(const CommandContext& context, Table&& table, const FitOptions& options) {
  auto fit = fitters.in_memory(context.get_string("FORMULA"), std::move(table), options);
  if (!fit) return fit.error();
  auto report = make_inference_report(context, *fit);
  if (!report) return report.error();
  return GroupReport{std::move(*report), fit->status};
}

template <class Fitted, const Fitters<Fitted>& fitters>
Expected<ExitStatus> run_regression(const CommandContext& context) {
  if (const auto checked = check_partition_options(context); !checked) return checked.error();
  const auto is_joint = is_joint_model_requested(context);
  if (!is_joint) return is_joint.error();
  if (*is_joint) return run_joint_regression(context, std::is_same_v<Fitted, Gam>);
  auto options = parse_fit_options(context);
  if (!options) return options.error();
  if (std::is_same_v<Fitted, Gam>) options->trace = {};  // An additive model does not report its iterations.
  if (std::is_same_v<Fitted, Fit>) {
    const auto is_absorbed = has_absorbed_formula(context);
    if (!is_absorbed) return is_absorbed.error();
    if (*is_absorbed) return run_absorbed_regression(context, *options, fitters.is_linear_model);
  }
  if (const auto done = prepare_inference(context, *options); !done) return done.error();
  const auto plot_columns = prepare_outputs(context);
  if (!plot_columns) return plot_columns.error();
  if (context.has("--by")) return run_by_group(context, *options, report_group<Fitted, fitters>);

  Expected<Fitted> fit = fit_file(context, fitters, *options, *plot_columns);
  if (!fit) return fit.error();
  const auto report = make_inference_report(context, *fit);
  if (!report) return report.error();
  return write_outputs(context, *fit, *options, *report);
}

std::vector<OptionGroup> append_regression_options(std::vector<OptionGroup> groups, bool is_additive = false) {
  if (!is_additive) groups.push_back(make_absorbed_options());
  groups.insert(groups.end(),
                {make_row_options(), make_inference_options(is_additive), make_effect_options(),
                 make_validation_options(), make_partition_options(is_additive), make_plot_options("LINK"),
                 make_save_options(), make_file_options(), make_output_options()});
  return groups;
}

}  // namespace

Command make_glm_command() {
  return {"glm",
          "Fit a generalized linear model",
          make_formula_and_file_arguments(),
          append_regression_options(
              {make_family_options(), make_joint_options(), make_solver_options(), make_relativity_options()}),
          {"wilks glm 'low ~ age + smoke' births.csv --family binomial",
           "wilks glm 'cbind(cases, controls) ~ dose' trial.csv --family binomial --link probit",
           "wilks glm 'crashes ~ traffic + offset(log(pop))' crashes.csv --family poisson --json"},
          run_regression<Fit, glm_fitters>};
}

Command make_lm_command() {
  return {"lm",
          "Fit a linear model by least squares",
          make_formula_and_file_arguments(),
          append_regression_options({}),
          {"wilks lm 'dist ~ poly(speed, 2)' cars.csv",
           "wilks lm 'log(price) ~ . - id' sales.csv --weights '1 / variance' --subset 'year >= 2020'"},
          run_regression<Fit, lm_fitters>};
}

Command make_gam_command() {
  return {"gam",
          "Fit an additive model, with smoothness chosen by REML",
          make_formula_and_file_arguments(),
          append_regression_options(
              {make_family_options(), make_joint_options(), make_smooth_options(), make_relativity_options()}, true),
          {"wilks gam 'y ~ s(age) + s(dose, k = 20) + sex' trial.csv --family binomial --ratios",
           "wilks gam 'Ozone ~ s(Temp) + s(Wind)' air.csv --curves 100 --json",
           "wilks gam 'weight ~ te(age, dose) + (1 | litter)' mice.csv"},
          run_regression<Gam, gam_fitters>};
}

}  // namespace wilks::internal::cli
