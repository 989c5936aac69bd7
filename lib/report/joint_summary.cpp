#include "joint_summary.hpp"

#include <cmath>
#include <format>

#include "../format/numbers.hpp"
#include "../format/text.hpp"
#include "../inference/joint.hpp"
#include "../model/fitting.hpp"
#include "../model/joint_names.hpp"
#include "sections.hpp"

namespace wilks {
namespace internal {
namespace {

/// Describes each linear predictor that diverges at a boundary.
std::vector<std::string> describe_joint_limits(const JointGlm& fit) {
  const JointFamily& family = fit.get_family();
  std::vector<std::string> descriptions;
  const auto add = [&](Index predictor, const char* lower_limit, const char* upper_limit) {
    if (predictor == no_index) return;
    const auto [lower_count, upper_count] = fit.limits[predictor];
    for (const auto& [count, limit] : {std::pair{lower_count, lower_limit}, {upper_count, upper_limit}}) {
      if (count > 0) descriptions.push_back(std::format("{} in {} row{}", limit, count, count == 1 ? "" : "s"));
    }
  };
  if (family.zeros == ZeroModel::inflated)
    add(family.get_zero_index(), "there is no zero inflation", "every zero is structural");
  if (family.distribution == JointDistribution::negative_binomial)
    add(family.get_dispersion_index(), "the counts are Poisson (theta is infinite)", "theta is 0");
  add(family.get_power_index(), "the power is 1", "the power is 2");
  if (descriptions.empty()) descriptions.emplace_back("the data do not identify the model");
  return descriptions;
}

void add_joint_status(const JointGlm& fit, Report& report) {
  if (fit.status == Status::boundary) {
    report.set("status", get_status_name(fit.status));
    report.add_warning(wrap_paragraph(std::format("ON A BOUNDARY: the likelihood is greatest in the limit where {}.",
                                                  join_strings(describe_joint_limits(fit), ", and "))));
  } else {
    GlmFit<double> status_only;
    status_only.status = fit.status;
    add_array_status(status_only, {}, report);
  }
  const std::vector<std::string> infinite = select_names_with_role(fit.names(), fit.roles, Role::infinite);
  if (!infinite.empty()) {
    report.add_warning(wrap_paragraph(escape_controls_and_newlines(std::format(
        "No finite estimate: {}. The other results are those of the limit.", join_strings(infinite, ", ")))));
  }
  if (is_nan(fit.rival_log_likelihood)) return;
  report.set("rival_optimum", Report::Fields{{"log_likelihood", fit.rival_log_likelihood}});
  report.add_warning(wrap_paragraph(std::format(
      "RIVAL OPTIMUM: the log-likelihood has another local maximum of {}, against {} for this fit. Standard errors and "
      "Wald tests describe only the neighborhood of this fit.",
      format_number(fit.rival_log_likelihood, 6), format_number(fit.log_likelihood - fit.penalty / 2, 6))));
}

void add_joint_call(const JointGlm& fit, Report& report) {
  const JointFamily& family = fit.get_family();
  std::string name(get_distribution_name(family.distribution));
  if (fit.settings.parameter) name += ':' + format_round_trip(*fit.settings.parameter);
  std::vector<std::string> settings{std::format("family = {}(link = \"{}\")", name, get_link_name(family))};
  Report formulas;
  for (const auto& [key, formula] : {std::pair{zero_model_names[static_cast<Index>(family.zeros)], &fit.formulas.zero},
                                     {"dispersion", &fit.formulas.dispersion}}) {
    if (!*formula) continue;
    const std::string text = "~ " + deparse((*formula)->right);
    settings.push_back(std::format("{} = {}", key, text));
    formulas.set(std::string(key) + "_formula", text);
  }
  add_call(fit.settings.allow_smooths ? "gam" : "glm", fit, std::move(settings), report);
  report += std::move(formulas);
  report.set("family", name);
  report.set("link", std::string(get_link_name(family)));
  if (!family.is_categorical()) return;
  report.set("levels", fit.get_levels());
  report.add_paragraph(wrap_paragraph(
      escape_controls_and_newlines(family.distribution == JointDistribution::multinomial
                                       ? std::format("The logits are against the category \"{}\".", fit.get_levels()[0])
                                       : std::format("The order is {}. A positive slope favors the higher categories.",
                                                     join_strings(fit.get_levels(), " < ")))));
}

/// Reports a parameter that is a function of the coefficient of a constant predictor, by the delta method.
template <class Transform>
void add_constant_parameter(const JointGlm& fit, Index predictor, const std::string& key, const char* label,
                            const Transform& transform, Report& report) {
  if (predictor == no_index || fit.sources[predictor].model) return;
  const Index j = fit.data.get_first_coefficient(predictor);
  const bool is_limit = fit.roles[j] == Role::infinite;
  const auto [lower_count, upper_count] = fit.limits[predictor];
  const double limit = (static_cast<double>(upper_count) - static_cast<double>(lower_count)) * infinity<double>;
  const auto [value, slope] = transform(is_limit ? limit : fit.coefficients[j]);
  const bool is_fixed = fit.roles[j] == Role::fixed;
  const double std_error = slope * fit.std_errors[j];
  report.set(key, is_fixed ? fit.settings.parameter.value_or(value) : value);
  report.set(key + "_std_error", std_error);
  if (is_fixed) return;
  report.add_paragraph(
      std::format("{}: {},  Std. Err.: {}\n", label, format_number(value, 4), format_number(std_error, 3)));
}

void add_constant_parameters(const JointGlm& fit, Report& report) {
  const JointFamily& family = fit.get_family();
  const Index dispersion = family.get_dispersion_index();
  const auto to_reciprocal = [](double eta) { return std::pair(std::exp(-eta), std::exp(-eta)); };
  const auto to_dispersion = [](double eta) { return std::pair(std::exp(eta), std::exp(eta)); };
  const auto to_power = [](double eta) {
    const double fraction = 1 / (1 + std::exp(-eta));
    return std::pair(1 + fraction, fraction * (1 - fraction));
  };
  if (family.distribution == JointDistribution::negative_binomial) {
    add_constant_parameter(fit, dispersion, "theta", "Theta", to_reciprocal, report);
  } else if (family.distribution == JointDistribution::beta) {
    add_constant_parameter(fit, dispersion, "precision", "Precision", to_reciprocal, report);
  } else {
    add_constant_parameter(fit, dispersion, "dispersion", "Dispersion", to_dispersion, report);
  }
  add_constant_parameter(fit, family.get_power_index(), "power", "Power", to_power, report);
}

void add_joint_smooths(const JointGlm& fit, Report& report) {
  const auto [labels, smooths] = test_smooths(fit);
  add_smooth_table(labels, smooths, false, report);
  report.set("edf", fit.edf);
  report.set("corrected_edf", fit.corrected_edf);
  add_random_effects(labels, smooths, report);
}

void add_joint_statistics(const JointGlm& fit, Report& report) {
  for (const auto& [key, value] : {std::pair{"observations", fit.observations},
                                   {"dropped_rows", static_cast<double>(fit.frame().dropped_rows)},
                                   {"df_residual", fit.observations - fit.edf},
                                   {"df_null", fit.observations - static_cast<double>(fit.null_rank)},
                                   {"log_likelihood", fit.log_likelihood},
                                   {"null_log_likelihood", fit.null_log_likelihood},
                                   {"aic", fit.aic},
                                   {"bic", fit.bic},
                                   {"iterations", static_cast<double>(fit.iterations)}}) {
    report.set(key, value);
  }
  if (!is_nan(fit.deviance)) {
    report.set("deviance", fit.deviance);
    report.set("null_deviance", fit.null_deviance);
  }
  report.add_paragraph(std::format("Log-likelihood: {} with {} parameters and {} observations\n{}AIC: {}\n",
                                   format_number(fit.log_likelihood, 6), format_number(fit.edf, 4),
                                   format_count(fit.observations), format_dropped_rows(fit.frame()),
                                   format_number(fit.aic, 5)));
}

}  // namespace
}  // namespace internal

Report summary(const JointGlm& fit) {
  using namespace internal;
  Report report;
  add_joint_status(fit, report);
  add_joint_call(fit, report);
  add_coefficients(make_coefficient_view(fit, fit.reported_indices), report);
  if (fit.settings.allow_smooths) add_joint_smooths(fit, report);
  if (!fit.sandwich_name.empty()) add_sandwich(make_coefficient_view(fit), report, fit.lambdas.empty());
  add_constant_parameters(fit, report);
  add_joint_statistics(fit, report);
  if (fit.lambdas.empty()) add_wilks_test(wilks_test(fit), false, report);
  report.add_paragraph(std::format("Number of iterations: {}\n", fit.iterations));
  return report;
}

}  // namespace wilks
