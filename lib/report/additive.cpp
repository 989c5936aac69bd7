#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "../../models/additive/basis_check.hpp"
#include "../../models/distributions/student_t.hpp"
#include "../format/numbers.hpp"
#include "p_values.hpp"
#include "sections.hpp"

namespace wilks {
namespace internal {
namespace {

void add_gam_status(const Fit& fit, Report& report) {
  if (fit.status != Status::not_converged) return add_status(fit, report);
  report.set("status", get_status_name(fit.status));
  report.add_warning(wrap_paragraph(
      "NOT CONVERGED: no best smoothness was found, so the results are those of the last iteration, and are not "
      "estimates. This happens when the curves can fit every row, as they can with a few binary rows. "
      "Try fewer smooths, or a smaller k."));
}

/// Only the linear part of a smooth is unpenalized, so only it can be aliased or infinite.
std::vector<std::string> find_smooths_with_slope_role(Role role, const Gam& fit) {
  std::vector<std::string> labels;
  for (Index k = 0; k < fit.smooths.size(); ++k) {
    const auto roles = fit.estimate.roles.subspan(fit.smooths[k].first_coefficient, fit.smooths[k].coefficient_count);
    if (std::ranges::contains(roles, role)) labels.push_back(fit.get_smooth_label(k));
  }
  return labels;
}

void add_undefined_slopes(const Gam& fit, Role role, const std::string& key, const std::string& note, Report& report) {
  const std::vector<std::string> labels = find_smooths_with_slope_role(role, fit);
  if (labels.empty()) return;
  report.add_warning(wrap_paragraph(note + join_strings(labels, ", ")));
  std::vector<std::string>& names = *report.find<std::vector<std::string>>(key);
  names.append_range(labels);
}

void add_smooths(const Gam& fit, Report& report) {
  add_smooth_table(list_smooth_labels(fit.frame().recipe), fit.smooths, is_finite(wald_df(fit)), report);
  report.set("edf", fit.edf);
  report.set("corrected_edf", fit.corrected_edf);
  add_undefined_slopes(fit, Role::aliased, "aliased",
                       "The other terms are collinear with the linear part of: ", report);
  add_undefined_slopes(fit, Role::infinite, "infinite", "No finite estimate for the linear part of: ", report);
}

/// The intervals are Wald's, for the log of each standard deviation.
void add_deviance_explained(const Gam& fit, Report& report) {
  const double fraction = 1 - fit.deviance / fit.null_deviance;
  report.set("deviance_explained", fraction);
  if (is_finite(fraction)) report.add_paragraph(std::format("Deviance explained: {:.1f}%\n", 100 * fraction));
}

void add_basis_checks(const Gam& fit, Report& report) {
  std::vector<Smooth<double>> splines = make_smooths(fit.frame());
  std::erase_if(splines, [](const Smooth<double>& smooth) { return smooth.kind == SmoothKind::random; });
  std::vector<BasisCheck<double>> checks(splines.size());
  Memory memory;
  if (checks.empty() ||
      !check_basis_sizes<double>(fit, splines, {}, checks, memory.workspace(basis_check_workspace_bytes<double>()))) {
    return;
  }
  std::vector<std::string> terms;
  std::vector<double> max_edf, edf;  // For a `by` factor, those of the level that has the most.
  for (const FittedSmooth<double>& smooth : fit.smooths) {
    if (smooth.basis.is_random()) continue;
    if (smooth.group == 0) {
      terms.push_back(fit.frame().recipe.smooths[smooth.term].name);
      max_edf.push_back(static_cast<double>(smooth.coefficient_count));
      edf.push_back(0);
    }
    edf.back() = std::max(edf.back(), smooth.edf);
  }
  const std::vector<double> indices = extract_column(checks, &BasisCheck<double>::index);
  const std::vector<double> p_values = extract_column(checks, &BasisCheck<double>::p_value);
  Records records;
  records.add_strings("term", terms).add("max_edf", std::vector(max_edf)).add("edf", std::vector(edf));
  records.add("k_index", std::vector(indices)).add("p_value", std::vector(p_values));
  report.set("k_check", std::move(records));
  report.add_paragraph("Check of k (raise it where the p-value is small and edf is near k'):\n" +
                       format_table({{"", terms, true},
                                     {"k'", format_column(max_edf, 3)},
                                     {"edf", format_column(round_to_decimals(edf, 2), 4)},
                                     {"k-index", format_column(round_to_decimals(indices, 2), 3)},
                                     {"p-value", format_column(round_to_decimals(p_values, 4), 4)}}));
}

}  // namespace

void add_random_effects(const std::vector<std::string>& labels, std::span<const FittedSmooth<double>> smooths,
                        Report& report) {
  const double quantile = StudentT<double>{infinity<double>}.upper_quantile(0.025);
  std::vector<std::string> terms;
  std::vector<double> group_counts, deviations, lower, upper;
  for (const auto& [label, smooth] : std::views::zip(labels, smooths)) {
    if (!smooth.basis.is_random()) continue;
    terms.push_back(label);
    group_counts.push_back(static_cast<double>(smooth.basis.group_count - 1));  // The last is for new groups.
    deviations.push_back(smooth.std_dev);
    // Near a variance of 0 the criterion is flat in the log, and Wald's upper limit means nothing.
    const bool is_unbounded = smooth.log_std_dev_error > 3;
    lower.push_back(is_unbounded ? 0 : smooth.std_dev / std::exp(quantile * smooth.log_std_dev_error));
    upper.push_back(is_unbounded ? not_a_number<double>
                                 : smooth.std_dev * std::exp(quantile * smooth.log_std_dev_error));
  }
  if (terms.empty()) return;
  report.add_paragraph("Standard deviations of random effects:\n" +
                       format_table({{"", terms, true},
                                     {"groups", format_column(group_counts, 9)},
                                     {"std.dev", format_column(deviations, 4)},
                                     {"2.5 %", format_column(lower, 4)},
                                     {"97.5 %", format_column(upper, 4)}}));
  Records records;
  records.add_strings("term", std::move(terms))
      .add("groups", std::move(group_counts))
      .add("std_dev", std::move(deviations));
  records.add("lower", std::move(lower)).add("upper", std::move(upper));
  report.set("random_effects", std::move(records));
}

void add_smooth_table(const std::vector<std::string>& terms, std::span<const FittedSmooth<double>> smooths, bool is_f,
                      Report& report) {
  using Row = FittedSmooth<double>;
  const auto extract_test_column = [&](double Test<double>::* projection) {
    return extract_column(smooths, [=](const Row& smooth) { return smooth.test.*projection; });
  };
  const std::vector<double> edf = extract_column(smooths, [](const Row& smooth) { return smooth.edf; });
  const std::vector<double> statistics = extract_test_column(&Test<double>::statistic);
  const std::vector<double> p_values = extract_test_column(&Test<double>::p_value);

  Records records;
  records.add_strings("term", terms).add("edf", std::vector(edf));
  records.add("lambda", extract_column(smooths, [](const Row& smooth) { return smooth.lambda; }));
  for (Index slot = 1; std::ranges::any_of(smooths, [&](const Row& row) { return slot < row.lambda_count; }); ++slot) {
    records.add(std::format("lambda{}", slot + 1), extract_column(smooths, [=](const Row& row) {
                  return slot < row.lambda_count ? row.lambdas[slot] : not_a_number<double>;
                }));
  }
  records.add("knots",
              extract_column(smooths, [](const Row& row) { return static_cast<double>(row.basis.knots.size()); }));
  records.add("statistic", std::vector(statistics)).add("df", extract_test_column(&Test<double>::df));
  records.add("p_value", std::vector(p_values)).add("log10_p", extract_test_column(&Test<double>::log10_p));
  std::vector<std::string> shapes, constraints;
  for (const auto& [term, smooth] : std::views::zip(terms, smooths)) {
    shapes.emplace_back(splines::get_shape_name(smooth.shape));
    if (smooth.shape != SplineShape::unconstrained) constraints.push_back(term + " is " + shapes.back());
  }
  if (!constraints.empty()) records.add_strings("shape", std::move(shapes));
  report.set("smooths", std::move(records));
  if (terms.empty()) return;
  report.add_paragraph("Approximate significance of smooth terms:\n" +
                       format_table_with_stars(
                           {{"", terms, true},
                            {"edf", format_column(round_to_decimals(edf, 3), 4)},
                            {"Ref.df", format_column(round_to_decimals(extract_test_column(&Test<double>::df), 3), 4)},
                            {is_f ? "F" : "Chi.sq", format_column(round_to_decimals(statistics, 3), 4)},
                            {"p-value", format_p_values(p_values)}},
                           p_values));
  if (!constraints.empty())
    report.add_paragraph(wrap_paragraph("Shape constraints: " + join_strings(constraints, ", ") + '.'));
}

}  // namespace internal

Report summary(const Gam& fit) {
  using namespace internal;
  const Fit linear = internal::make_penalized_glm(fit);
  Report report;
  add_gam_status(linear, report);
  add_family_call("gam", linear, report);
  add_coefficients(linear, report);
  add_smooths(fit, report);
  add_random_effects(list_smooth_labels(fit.frame().recipe), fit.smooths, report);
  add_sandwich(linear, report, false);
  add_basis_checks(fit, report);
  add_fit_statistics(linear, report);
  add_deviances(linear, report);
  add_deviance_explained(fit, report);
  add_theta(linear, report);
  add_overdispersion(linear, report);
  add_iterations(linear, report);
  return report;
}

}  // namespace wilks
