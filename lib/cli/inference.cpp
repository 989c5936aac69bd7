#include "inference.hpp"

#include "../format/numbers.hpp"
#include "../inference/absorbed_inference.hpp"
#include "../report/absorbed_summary.hpp"
#include "../report/joint_summary.hpp"
#include "effects.hpp"
#include "fitting.hpp"
#include "joint.hpp"

namespace wilks::internal::cli {
namespace {

TestKind parse_test_kind(const std::string& name) {
  return name == "Rao"  ? TestKind::rao
         : name == "F"  ? TestKind::f
         : name == "Cp" ? TestKind::cp
                        : TestKind::likelihood_ratio;
}

bool is_chi_squared_requested(const CommandContext& context) { return context.get_string("--test", "F") != "F"; }

bool is_linear_model(const Fit& fit) { return fit.is_linear_model; }
bool is_linear_model(const AbsorbedFit& fit) { return fit.get_projected_fit().is_linear_model; }
bool is_linear_model(const Gam& /*fit*/) { return false; }
bool is_linear_model(const JointGlm& /*fit*/) { return false; }

template <class Fitted>
Expected<TermAdditions> compare_additions(const CommandContext& context, const Fitted& fit) {
  auto additions = add1(fit, context.get_string("--add1"), context.executor);
  if (!additions || !is_chi_squared_requested(context)) return additions;
  for (Comparison& comparison : additions->comparisons) comparison.test = refer_to_chi_squared(comparison.test);
  return additions;
}

template <class Fitted>
Expected<Comparison> compare_models(const CommandContext& context, const Fitted& fit) {
  auto comparison = wilks_test(fit, context.get_string("--against"), context.executor);
  if (comparison && is_chi_squared_requested(context)) comparison->test = refer_to_chi_squared(comparison->test);
  return comparison;
}

Expected<Comparison> compare_models(const CommandContext& context, const JointGlm& fit) {
  return wilks_test(fit, parse_joint_change(context), context.executor);
}

/// Adds the interval limits to the summary's coefficient records. --ratios without --confint uses Wald intervals.
template <class Fitted>
Expected<void> add_intervals(const CommandContext& context, const Fitted& fit, Report& report) {
  const IntervalMethod method =
      context.get_string("--confint") == "profile" ? IntervalMethod::profile : IntervalMethod::wald;
  const auto intervals = confint(fit, {method, get_level(context), context.executor});
  if (!intervals) return intervals.error();
  if (context.has("--confint")) {
    Records records = *report.find<Records>("coefficients");
    records.add("lower", extract_column(intervals->ends, &Interval<double>::lower));
    records.add("upper", extract_column(intervals->ends, &Interval<double>::upper));
    report += report_of(*intervals);
    report.set("coefficients", std::move(records));
  }
  return context.has("--ratios") ? add_result(ratios(*intervals), report) : Expected<void>{};
}

/// Replaces `fit` by the model that --step selects, and adds the steps to `report`.
template <class Fitted>
Expected<void> apply_step_option(const CommandContext& context, Fitted& fit, Report& report) {
  if (!context.has("--step") || fit.status == Status::not_converged) return {};
  const bool is_aic = context.get_string("--step") == "aic";
  const auto selected =
      select_terms(fit, {is_aic ? InformationCriterion::aic : InformationCriterion::bic, context.executor});
  if (selected) fit = selected->fit;
  return add_result(selected, report);
}

template <class Fitted>
Expected<void> apply_covariance_option(const CommandContext& context, Fitted& fit) {
  if (!context.has("--vcov") && !context.has("--cluster")) return {};
  const char digit = context.get_string("--vcov", is_linear_model(fit) ? "HC1" : "HC0").back();
  auto robust = with_sandwich(fit, static_cast<SandwichKind>(digit - '0'), context.executor);
  if (!robust) return robust.error();
  fit = std::move(*robust);
  return {};
}

/// Adds the requested results in section order, and stops at the first failure.
template <class Fitted>
Expected<void> add_inference(const CommandContext& context, const Fitted& fit, Report& report) {
  Expected<void> done;
  bool has_omitted_results = false;
  const auto should_add = [&](const std::string& option) {
    has_omitted_results |= context.has(option) && fit.status == Status::not_converged;
    return context.has(option) && done && !has_omitted_results;
  };
  const auto add = [&](const auto& result) { done = add_result(result, report); };

  if (should_add("--confint") || should_add("--ratios")) done = add_intervals(context, fit, report);
  const std::string anova_test = context.get_string("--anova");
  if (should_add("--anova"))
    anova_test == "Wald" ? add(test_terms(fit)) : add(anova(fit, {parse_test_kind(anova_test), context.executor}));
  if (should_add("--drop1")) add(drop1(fit, {parse_test_kind(context.get_string("--drop1")), context.executor}));
  constexpr bool is_absorbed = std::is_same_v<Fitted, AbsorbedFit>;
  if constexpr (!is_absorbed) {
    if (should_add("--add1")) add(compare_additions(context, fit));
  }
  if (should_add("--against") || should_add("--against-zero") || should_add("--against-dispersion"))
    add(compare_models(context, fit));
  if constexpr (is_absorbed) {
    if (should_add("--hypothesis")) add(wald_test(fit, context.get_string("--hypothesis")));
    if (should_add("--covariance")) add(vcov(fit));
  } else if (std::ranges::any_of(make_effect_options().options, should_add, &Option::name)) {
    done = add_effects(context, report, fit);
  }
  constexpr bool is_joint = std::is_same_v<Fitted, JointGlm>;
  if constexpr (is_joint) {
    if (should_add("--proportional-odds")) add(test_proportional_odds(fit, context.executor));
  } else if (should_add("--goodness-of-fit")) {
    add(goodness_of_fit(fit));
  }
  if constexpr (std::is_same_v<Fitted, Fit> || is_joint) {
    if (should_add("--curve")) add(likelihood_curve(fit, context.get_string("--curve"), {}, context.executor));
  }
  if constexpr (is_absorbed) {
    if (should_add("--rows")) add(diagnostics(fit, context.executor));
  } else if (should_add("--rows") || should_add("--predict")) {
    done = add_row_results(context, fit, report);
  }
  if constexpr (std::is_same_v<Fitted, Gam> || is_joint) {
    if (should_add("--curves")) add(curves(fit, {context.get_count("--curves", 0), get_level(context)}));
  }
  if (has_omitted_results)
    report.add_warning("Tests, intervals, rows and predictions are left out, since the fit did not converge.\n");
  return done;
}

}  // namespace

OptionGroup make_inference_options(bool is_additive) {
  using enum Option::Kind;
  const std::string tests = is_additive ? "LRT|Chisq|F" : "LRT|Chisq|Rao|F|Cp";
  return {
      "Inference",
      {{"--anova", choice, tests + "|Wald", "Add the terms in order, with this test. Wald tests each given the rest"},
       {"--drop1", choice, tests, "Drop each term that no higher term contains"},
       {"--add1", text, "TERMS", "Add each of these terms alone: 'z + a:b', or '. ~ .^2'"},
       {"--step", choice, "aic|bic", "Drop terms while that lowers the criterion, and report the last model"},
       {"--against", text, "FORMULA", "Wilks test against a nested model, fitted to the same rows"},
       {"--test", choice, "F|LRT|Chisq", "For Wilks tests with an estimated dispersion. F by default"},
       {"--goodness-of-fit", flag, "", "Deviance and Pearson tests against the saturated model"},
       {"--confint", choice, "wald|profile", "Intervals for the coefficients"},
       {"--ratios", flag, "", "Odds or rate ratios, with intervals (Wald's unless --confint)"},
       {"--level", number, "L", "Of every interval. 0.95 by default"},
       is_additive
           ? Option{"--curves", count, "N", "Each smooth at this many points, with its band", 2}
           : Option{"--curve", text, "COEFFICIENT", "The log-likelihood along a coefficient: profile and slice"},
       {"--vcov", choice, "HC0|HC1|HC2|HC3", "Sandwich standard errors"},
       {"--cluster", text, "A[,B]", "Cluster the sandwich, one or two ways. HC1 for lm, else HC0, by default"},
       {"--rows", flag, "", "Fitted values, residuals and influence for each row"},
       {"--predict", text, "FILE", "Predict for the rows of this file"},
       {"--interval", choice, "confidence|prediction", "For the mean (the default), or for a new y of a linear model"},
       make_scale_option(),
       make_unseen_levels_option()}};
}

Expected<void> prepare_inference(const CommandContext& context, FitOptions& options) {
  if (auto checked = check_prediction_options(context); !checked) return checked;
  if (auto checked = check_effect_options(context); !checked) return checked;
  options.cluster = context.get_string("--cluster");
  for (const std::string option : {"--against", "--add1"}) {
    if (!context.has(option)) continue;
    const auto formula = parse_formula(context.get_string("FORMULA"));
    if (!formula) return formula.error();
    const auto other = (option == "--add1" ? parse_scope : update_formula)(*formula, context.get_string(option));
    if (!other) return other.error().add_prefix(option + ", ");
    options.same_rows_as.push_back(*other);
  }
  return {};
}

template <class Fitted>
Expected<Report> make_inference_report(const CommandContext& context, Fitted& fit) {
  show_progress("Computing the report");
  constexpr bool is_additive = std::is_same_v<Fitted, Gam>;
  if ((is_additive || is_linear_model(fit)) && context.has("--test") && !context.has("--against") &&
      !context.has("--add1")) {
    return Failure{
        std::string("--test needs --against FORMULA or --add1 TERMS: the summary of ") +
        (is_additive ? "an additive model has no Wilks test." : "a linear model always has the exact F test.")};
  }
  Report steps;
  if constexpr (!std::is_same_v<Fitted, AbsorbedFit>) {
    if (const auto selected = apply_step_option(context, fit, steps); !selected) return selected.error();
  }
  if (const auto selected = apply_covariance_option(context, fit); !selected) return selected.error();
  Report report;
  if constexpr (is_additive || std::is_same_v<Fitted, JointGlm>) {
    report = summary(fit);
  } else {
    report = summary(fit, {.use_chi_squared = is_chi_squared_requested(context),
                           .needs_text = !context.has("--json") && !context.has("--csv")});
  }
  report += std::move(steps);
  if (const auto added = add_inference(context, fit, report); !added) return added.error();
  return report;
}

template Expected<Report> make_inference_report(const CommandContext&, Fit&);
template Expected<Report> make_inference_report(const CommandContext&, Gam&);
template Expected<Report> make_inference_report(const CommandContext&, AbsorbedFit&);
template Expected<Report> make_inference_report(const CommandContext&, JointGlm&);

}  // namespace wilks::internal::cli
