#include "joint.hpp"

#include <algorithm>
#include <format>

#include "../format/text.hpp"
#include "../model/family_names.hpp"
#include "../model/joint_formulas.hpp"
#include "fitting.hpp"
#include "groups.hpp"
#include "inference.hpp"
#include "model_options.hpp"

namespace wilks::internal::cli {
namespace {

/// An option is rejected unless it is listed here, so that a new one cannot be ignored.
Expected<void> check_joint_command_options(const CommandContext& context, bool is_additive) {
  std::vector<std::string> supported{"--start",
                                     "--max-iterations",
                                     "--anova",
                                     "--drop1",
                                     "--add1",
                                     "--step",
                                     "--against",
                                     "--test",
                                     "--confint",
                                     "--ratios",
                                     "--level",
                                     "--curve",
                                     "--vcov",
                                     "--cluster",
                                     "--rows",
                                     "--predict",
                                     "--interval",
                                     "--scale",
                                     "--unseen-levels",
                                     "--means",
                                     "--at",
                                     "--marginal-effects",
                                     "--estimate",
                                     "--hypothesis",
                                     "--covariance",
                                     "--by",
                                     "--seed",
                                     "--select",
                                     "--curves",
                                     "--no-random-effects"};
  for (const OptionGroup& group :
       {make_family_options(), make_joint_options(), make_row_options(), make_plot_options(""), make_save_options(),
        make_file_options(), make_output_options()}) {
    for (const Option& option : group.options) supported.push_back(option.name);
  }
  const auto reject = [](const std::string& option) {
    return Failure{option +
                   " does not apply to a multinomial, ordinal, zero-inflated, hurdle, dispersion or beta "
                   "model, or to a Tweedie model whose power is estimated."};
  };
  for (const OptionGroup& group : (is_additive ? make_gam_command() : make_glm_command()).groups) {
    for (const Option& option : group.options) {
      if (context.has(option.name) && !std::ranges::contains(supported, option.name)) return reject(option.name);
    }
  }
  if (context.get_string("--test") == "F") return reject("--test F");
  if (is_validation_plot_requested(context)) return reject("--kind " + context.get_string("--kind"));
  if (context.has("--seed") && !context.has("--rows")) return Failure{"--seed needs --rows."};
  return {};
}

/// `rows` has the options that all regressions share.
Expected<JointFitOptions> parse_joint_fit_options(const CommandContext& context, const FitOptions& rows) {
  const auto family = parse_joint_family(context.get_string("--family", "gaussian"));
  if (!family) return family.error();
  const auto link = parse_link_option(context, family->link);
  if (!link) return link.error();
  if (context.has("--ratios") && family->distribution == JointDistribution::ordinal && *link && link->name() != "logit")
    return Failure{"--ratios needs the logit link in an ordinal model."};
  return JointFitOptions{family->distribution,
                         *link,
                         family->parameter,
                         context.get_string("--zero-inflation"),
                         context.get_string("--hurdle"),
                         context.get_string("--dispersion"),
                         rows.weights,
                         rows.frequencies,
                         rows.subset,
                         rows.cluster,
                         rows.same_rows_as,
                         rows.start,
                         rows.max_iterations,
                         rows.executor,
                         rows.select};
}

/// Adds the formulas of --against-zero and --against-dispersion to those that select the rows.
Expected<void> add_compared_formulas(const CommandContext& context, const JointFormulas& formulas,
                                     std::vector<Formula>& same_rows_as) {
  for (const auto& [option, formula] :
       {std::pair<std::string, const std::optional<Formula>*>{"--against-zero", &formulas.zero},
        {"--against-dispersion", &formulas.dispersion}}) {
    if (!context.has(option) || context.get_string(option) == "none") continue;
    const auto changed = update_second_formula(*formula, formulas.main, context.get_string(option));
    if (!changed) return changed.error().add_prefix(option + ", ");
    same_rows_as.push_back(*changed);
  }
  return {};
}

Expected<Report> make_joint_report(const CommandContext& context, JointGlm& fit) {
  auto report = make_inference_report(context, fit);
  if (report && context.has("--ratios") && (fit.formulas.zero || fit.formulas.dispersion)) {
    report->add_paragraph(fit.formulas.zero ? "The ratios of zero: are odds ratios.\n"
                                            : "The ratios of dispersion: are ratios of dispersions.\n");
  }
  return report;
}

template <auto fit_model>
Expected<GroupReport> report_joint_group(const CommandContext& context, Table&& table, const FitOptions& rows) {
  const auto options = parse_joint_fit_options(context, rows);
  if (!options) return options.error();
  auto fit = fit_model(context.get_string("FORMULA"), std::move(table), *options);
  if (!fit) return fit.error();
  auto report = make_joint_report(context, *fit);
  if (!report) return report.error();
  return GroupReport{std::move(*report), fit->status};
}

}  // namespace

OptionGroup make_joint_options() {
  using enum Option::Kind;
  return {"Several linear predictors",
          {{"--zero-inflation", text, "FORMULA", "The logit of a structural zero: '~ z'. A dot is the main terms"},
           {"--hurdle", text, "FORMULA", "The logit of y > 0. The count is then truncated at 0"},
           {"--dispersion", text, "FORMULA", "The log of the dispersion"},
           {"--against-zero", text, "FORMULA|none", "As --against, for the formula of the zeros"},
           {"--against-dispersion", text, "FORMULA|none", "As --against, for that of the dispersion. none is Poisson"},
           {"--proportional-odds", flag, "", "Test that an ordinal model's slopes are the same at each threshold"}}};
}

Expected<bool> is_joint_model_requested(const CommandContext& context) {
  if (context.has("--zero-inflation") || context.has("--hurdle") || context.has("--dispersion") ||
      is_joint_family(context.get_string("--family")))
    return true;
  for (const auto& [option, requirement] : {std::pair{"--against-zero", "--zero-inflation or --hurdle"},
                                            {"--against-dispersion", "--dispersion, such as --dispersion '~ 1'"},
                                            {"--proportional-odds", "--family ordinal"}}) {
    if (context.has(option)) return Failure{std::format("{} needs {}.", option, requirement)};
  }
  return false;
}

JointChange parse_joint_change(const CommandContext& context) {
  return {context.get_string("--against"), context.get_string("--against-zero"),
          context.get_string("--against-dispersion")};
}

Expected<ExitStatus> run_joint_regression(const CommandContext& context, bool is_additive) {
  if (const auto checked = check_joint_command_options(context, is_additive); !checked) return checked.error();
  FitOptions rows = parse_row_options(context);
  if (const auto done = prepare_inference(context, rows); !done) return done.error();
  auto options = parse_joint_fit_options(context, rows);
  if (!options) return options.error();
  options->allow_smooths = is_additive;
  const auto formulas = parse_joint_formulas(context.get_string("FORMULA"), *options);
  if (!formulas) return formulas.error();
  if (const auto added = add_compared_formulas(context, *formulas, options->same_rows_as); !added) return added.error();
  const auto plot_columns = prepare_plot(context);
  if (!plot_columns) return plot_columns.error();
  const FrameOptions frame_options = make_joint_frame_options(*formulas, *options);
  if (context.has("--by")) {
    rows.same_rows_as = frame_options.same_rows_as;
    return run_by_group(context, rows, is_additive ? report_joint_group<gam_joint> : report_joint_group<glm_joint>);
  }

  auto table = read_model_table(context, frame_options, *plot_columns);
  if (!table) return table.error();
  auto fit = glm_joint(context.get_string("FORMULA"), std::move(*table), *options);
  if (!fit) return fit.error();
  const auto report = make_joint_report(context, *fit);
  if (!report) return report.error();
  if (const auto written = write_plot(context, *fit); !written) return written.error();
  if (const auto saved = save_if_requested(context, *fit); !saved) return saved.error();
  return print_report(context, *report, fit->status);
}

}  // namespace wilks::internal::cli
