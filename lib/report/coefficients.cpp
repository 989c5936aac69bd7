#include <algorithm>
#include <cmath>
#include <format>

#include "../../models/inference/wald.hpp"
#include "../format/numbers.hpp"
#include "../inference/clusters.hpp"
#include "../model/fitting.hpp"
#include "p_values.hpp"
#include "sections.hpp"

namespace wilks::internal {
namespace {

constexpr int coefficient_digits = 4;

/// Estimates and standard errors share one format, with the decimals that the smallest of them needs.
std::vector<std::string> format_estimates_and_errors(In<double> estimates, In<double> std_errors) {
  std::vector<double> both(estimates.begin(), estimates.end());
  both.append_range(std_errors);
  int decimals = 1;
  for (const double number : both) {
    if (is_finite(number) && number != 0) {
      decimals = std::max(decimals, coefficient_digits - 1 - get_decimal_exponent(number));
    }
  }
  return format_column(round_to_decimals(both, decimals), coefficient_digits);
}

std::string format_coefficients_heading(std::span<const Role> roles) {
  std::vector<std::string> notes;
  for (const auto& [role, note] : {std::pair{Role::aliased, " not defined because of singularities"},
                                   {Role::infinite, " not finite because of separation"}}) {
    if (const auto count = std::ranges::count(roles, role)) notes.push_back(std::to_string(count) + note);
  }
  return "Coefficients:" + (notes.empty() ? "" : " (" + join_strings(notes, ", ") + ')') + '\n';
}

/// Sets the field `coefficients`, and returns the table as text. It has t tests, or z tests if `df` is infinite.
std::string add_coefficient_table(const std::vector<std::string>& names, In<double> estimates, In<double> std_errors,
                                  double df, Report& report) {
  std::vector<double> statistics, p_values, log10_p;
  for (Index j = 0; j < names.size(); ++j) {
    const Test<double> test = wald_test(estimates[j], std_errors[j], df);
    statistics.push_back(test.statistic);
    p_values.push_back(test.p_value);
    log10_p.push_back(test.log10_p);
  }
  const auto copy = [](In<double> numbers) { return std::vector<double>(numbers.begin(), numbers.end()); };
  Records records;
  records.add_strings("name", names).add("estimate", copy(estimates)).add("std_error", copy(std_errors));
  records.add("statistic", copy(statistics)).add("p_value", copy(p_values)).add("log10_p", copy(log10_p));
  report.set("coefficients", std::move(records));
  if (!report.needs_text) return "";

  const std::vector<std::string> both = format_estimates_and_errors(estimates, std_errors);
  const auto middle = both.begin() + std::ssize(names);
  const std::string letter = is_finite(df) ? "t" : "z";
  return format_table_with_stars(
      {{"", names, true},
       {"Estimate", {both.begin(), middle}},
       {"Std. Error", {middle, both.end()}},
       {letter + " value", format_column(round_to_decimals(statistics, 3), coefficient_digits)},
       {"Pr(>|" + letter + "|)", format_p_values(p_values)}},
      p_values);
}

}  // namespace

void add_coefficients(const std::vector<std::string>& names, In<double> estimates, In<double> std_errors,
                      std::span<const Role> roles, double df, Report& report) {
  const std::string table = add_coefficient_table(names, estimates, std_errors, df, report);
  report.add_paragraph(names.empty() ? "No Coefficients\n" : format_coefficients_heading(roles) + table);
  report.set("aliased", select_names_with_role(names, roles, Role::aliased));
  report.set("infinite", select_names_with_role(names, roles, Role::infinite));
}

void add_coefficients(const Fit& fit, Report& report) {
  add_coefficients(fit.names(), fit.coefficients, fit.std_errors, fit.estimate.roles, wald_df(fit), report);
}

void add_sandwich(const Fit& fit, Report& report, bool has_null_test) {
  if (fit.sandwich_name.empty()) return;
  report.set("vcov", fit.sandwich_name);
  std::string clustering;
  if (fit.cluster_count > 0) {
    report.set("clusters", static_cast<double>(fit.cluster_count));
    clustering = std::format(", clustered by {} ({} clusters, so t is on {} DF)", fit.frame_options().cluster,
                             fit.cluster_count, fit.cluster_count - 1);
  }
  report.add_paragraph(
      wrap_paragraph(std::format("The standard errors are those of the {} sandwich{}.{}", fit.sandwich_name, clustering,
                                 has_null_test ? " The test against the null model does not use it." : "")));
  if (!has_conservative_root(fit)) return;
  report.set("vcov_is_indefinite", true);
  report.add_warning(wrap_paragraph(std::format(
      "The two-way covariance {} positive definite. Joint tests, effects, predictions and a saved model use the "
      "sum of the two one-way covariances, which is larger.",
      fit.factored_covariance ? "of a large factor is seldom" : "is not")));
}

}  // namespace wilks::internal
