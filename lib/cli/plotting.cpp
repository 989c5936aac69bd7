#include "plotting.hpp"

#include <algorithm>
#include <format>
#include <iostream>

#include "../format/numbers.hpp"
#include "../model/family_names.hpp"
#include "../table/names.hpp"
#include "progress.hpp"
#include "relativity_options.hpp"

namespace wilks::internal::cli {
namespace {

// In the order of the values of PlotKind, Others, IntervalKind and Points.
constexpr const char* plot_kinds =
    "auto|fit|data|effects|coefficients|smooths|likelihood|diagnostics|residuals|qq|scale-location|leverage|"
    "roc|lift|calibration|actual-expected";
constexpr const char* plot_others = "auto|typical|observed";
constexpr const char* plot_bands = "none|confidence|prediction";
constexpr const char* plot_points = "auto|rows|means";

template <class Choice>
Choice parse_choice(const char* choices, const std::string& argument) {
  const std::vector<std::string> all = split(choices, '|');
  return static_cast<Choice>(std::ranges::find(all, argument) - all.begin());
}

PlotKind parse_plot_kind(const CommandContext& context) {
  return parse_choice<PlotKind>(plot_kinds, context.get_string("--kind", "auto"));
}

/// Returns the values of --at, unless they serve --means or --dose and the requested plot has no fitted curve.
std::vector<std::string> get_plot_settings(const CommandContext& context) {
  using enum PlotKind;
  const bool has_curve =
      std::ranges::contains(std::array{automatic, fit, effects}, parse_plot_kind(context)) && !context.has("--along");
  if (!has_curve && (context.has("--means") || context.has("--dose"))) return {};
  return context.get_strings("--at");
}

PlotOptions parse_plot_options(const CommandContext& context) {
  const std::vector<double> bounds = context.get_numbers("--range");
  return {.kind = parse_plot_kind(context),
          .x = context.get_string("--x"),
          .groups = context.get_string("--groups"),
          .per = context.get_string("--per"),
          .truth = context.get_string("--truth"),
          .others = parse_choice<Others>(plot_others, context.get_string("--others", "auto")),
          .transformed = context.has("--transformed"),
          .band = context.has("--band") ? parse_choice<IntervalKind>(plot_bands, context.get_string("--band"))
                                        : IntervalKind::automatic,
          .level = context.get_number("--level").value_or(PlotOptions{}.level),
          .along = context.get_string("--along"),
          .range = bounds.empty() ? std::nullopt : std::optional(Interval<double>{bounds[0], bounds[1]}),
          .title = context.get_string("--title"),
          .x_label = context.get_string("--x-label"),
          .y_label = context.get_string("--y-label"),
          .executor = context.executor,
          .points = parse_choice<Points>(plot_points, context.get_string("--points", "auto")),
          .ratios = context.has("--ratios"),
          .relativities = context.has("--relativities") ? std::optional(get_base_level(context)) : std::nullopt,
          .at = get_plot_settings(context)};
}

/// `refit(argument)` refits the model with one value of --compare.
template <class AnyFit, class Refit>
Expected<void> write_comparison_plot(const CommandContext& context, const AnyFit& fit, Status status,
                                     const Refit& refit) {
  if (!context.has("--plot")) return {};
  show_progress("Plotting");
  std::vector<AnyFit> fits;
  if (context.has("--compare")) {
    for (const std::string& argument : split(context.get_string("--compare"), ',')) {
      auto other = refit(argument);
      if (!other)
        return Failure{std::format("--compare {}: {}", quote_for_message(argument), other.error().message),
                       other.error().code};
      fits.push_back(std::move(*other));
    }
  } else {
    fits.push_back(fit);
  }
  const auto figure = plot(fits, parse_plot_options(context));
  if (figure || status != Status::not_converged) return save_svg(figure, context.get_string("--plot"));
  end_progress();
  std::cerr << "wilks: " << figure.error().message << '\n';  // The report and exit status are unaffected.
  return {};
}

template <class AnyFit>
Expected<void> write_link_plot(const CommandContext& context, const AnyFit& fit, FitOptions options,
                               Expected<AnyFit> (*fit_model)(std::string_view, SharedTable, const FitOptions&)) {
  options.start = {};
  options.trace = {};
  options.same_rows_as = fit.frame_options().same_rows_as;  // --step may have changed these and the formula.
  return write_comparison_plot(context, fit, fit.status, [&](const std::string& argument) -> Expected<AnyFit> {
    const auto link = parse_link(argument);
    if (!link) return link.error();
    options.link = *link;
    auto other = fit_model(deparse(fit.formula()), fit.shared_table(), options);
    if (other && other->status == Status::not_converged) return Failure{"the fit did not converge."};
    return other;
  });
}

/// `refit(number)` refits the model with one numeric value of --compare.
template <class AnyFit, class Refit>
Expected<void> write_parameter_plot(const CommandContext& context, const AnyFit& fit, const Refit& refit) {
  return write_comparison_plot(context, fit, Status::converged, [&](const std::string& argument) -> Expected<AnyFit> {
    const double number = parse_number_or_nan(argument);
    return is_finite(number) ? refit(number) : Failure{"this is not a number."};
  });
}

}  // namespace

OptionGroup make_plot_options(const std::string& compared) {
  using enum Option::Kind;
  return {
      "Plot",
      {{"--plot", text, "FILE.svg", "Write the model's default plot"},
       {"--kind", choice, plot_kinds, "The kind of plot. The last four need a validation"},
       {"--x", text, "COLUMN", "The horizontal axis"},
       {"--groups", text, "COLUMN", "A curve for each level of this factor"},
       {"--compare", text, std::format("{},{},...", compared, compared), "A curve for each of these, with a legend"},
       {"--truth", text, "EXPR", "A reference curve beside the fitted one: 'exp(2 * x)'"},
       {"--per", text, "EXPR", "Divide the response by this. By default the E of offset(log(E))"},
       {"--others", choice, plot_others, "Other predictors at their medians, or as they are in each row"},
       {"--points", choice, plot_points, "Each row, or the observed rate by level or bin"},
       {"--transformed", flag, "", "Show a response such as log(y) as that, and not as y"},
       {"--band", choice, plot_bands, "confidence by default"},
       {"--along", text, "COEFFICIENT", "Plot the log-likelihood along this"},
       {"--range", numbers, "FROM,TO", "Of that coefficient, or of x for a curve"},
       {"--title", text, "TEXT", "The formula by default"},
       {"--x-label", text, "TEXT", "The label of the horizontal axis"},
       {"--y-label", text, "TEXT", "The label of the vertical axis"}}};
}

OptionGroup make_validation_plot_options() {
  using enum Option::Kind;
  OptionGroup group{"Plot",
                    {{"--plot", text, "FILE.svg", "Write a plot of the validation"},
                     {"--kind", choice, "roc|lift|calibration|actual-expected", "calibration by default"}}};
  for (const Option& option : make_plot_options("").options) {
    if (option.name == "--title" || option.name.ends_with("-label")) group.options.push_back(option);
  }
  return group;
}

bool is_validation_plot_requested(const CommandContext& context) { return parse_plot_kind(context) >= PlotKind::roc; }

Expected<UsedColumns> prepare_plot(const CommandContext& context) {
  const OptionGroup group = make_plot_options("");
  for (const Option& option : group.options) {
    if (context.has(option.name) && !context.has("--plot")) return Failure{option.name + " needs --plot FILE.svg."};
  }
  if (context.has("--at") && !context.has("--plot") && !context.has("--means") && !context.has("--dose"))
    return Failure{"--at needs --plot FILE.svg."};
  if (context.has("--plot") && !to_lower_case(context.get_string("--plot")).ends_with(".svg")) {
    return Failure{"--plot writes SVG, so the file's name must end in .svg."};
  }
  if (context.has("--range") && context.get_numbers("--range").size() != 2)
    return Failure{"--range needs two numbers, as in -5,5."};
  if (split(context.get_string("--compare"), ',').size() > plots::max_series_count) {
    return Failure{std::format("--compare takes at most {} values.", plots::max_series_count)};
  }
  if (!context.has("--per")) return UsedColumns{};
  const auto per = Expression::parse(context.get_string("--per"));
  if (!per) return per.error().add_prefix("--per, ");
  return UsedColumns{}.add(*per);
}

Expected<void> write_plot(const CommandContext& context, const Fit& fit, const FitOptions& options) {
  return write_link_plot<Fit>(context, fit, options, glm);
}

Expected<void> write_plot(const CommandContext& context, const Gam& fit, const FitOptions& options) {
  return write_link_plot<Gam>(context, fit, options, gam);
}

Expected<void> write_plot(const CommandContext& context, const JointGlm& fit) {
  return write_comparison_plot(context, fit, fit.status, [&](const std::string& argument) -> Expected<JointGlm> {
    const auto link = parse_link(argument);
    if (!link) return link.error();
    JointFitOptions options = fit.settings;
    options.link = *link;
    options.executor = context.executor;
    return fit_joint_formulas(fit.formulas, fit.shared_table(), options);
  });
}

Expected<void> write_plot(const CommandContext& context, const Spline& fit, const SplineFitOptions& options) {
  return write_parameter_plot(context, fit, [&](double spar) {
    SplineFitOptions other = options;
    other.spar = spar;
    other.lambda = other.df = std::nullopt;
    return spline(context.get_string("FORMULA"), fit.shared_table(), other);
  });
}

Expected<void> write_plot(const CommandContext& context, const Net& fit, const NetFitOptions& options) {
  return write_parameter_plot(context, fit, [&](double decay) {
    NetFitOptions other = options;
    other.decay = decay;
    return net(context.get_string("FORMULA"), fit.shared_table(), other);
  });
}

Expected<void> write_plot(const CommandContext& context, const Validation& validation) {
  if (!context.has("--plot")) return {};
  if (context.has("--compare")) return Failure{"--compare does not apply to a plot of a validation."};
  return save_svg(plot(validation, parse_plot_options(context)), context.get_string("--plot"));
}

}  // namespace wilks::internal::cli
