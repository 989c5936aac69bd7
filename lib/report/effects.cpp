#include <algorithm>
#include <cmath>
#include <format>

#include "../format/numbers.hpp"
#include "inference.hpp"
#include "p_values.hpp"

namespace wilks {
namespace internal {
namespace {

/// A table in both of a report's forms.
struct EffectTable {
  double level;
  Records records{};
  std::vector<TextColumn> columns{};

  void add_labels(const char* key, const std::vector<std::string>& labels) {
    records.add_strings(key, labels);
    columns.push_back({"", labels, true});
  }

  /// Repeats the labels so far for each category, and adds the categories' own.
  void repeat_for_categories(const std::vector<std::string>& categories) {
    if (categories.empty()) return;
    const Index count = records.rows();
    std::vector<std::string> labels;
    for (const std::string& category : categories) labels.insert(labels.end(), count, category);
    for (Index j = 0; j < columns.size(); ++j) {
      for (Index k = 1; k < categories.size(); ++k) columns[j].cells.append_range(records.columns[j].texts);
      records.columns[j].texts = columns[j].cells;
    }
    add_labels("category", labels);
  }

  /// With an empty heading, the column is left out of the text.
  void add_numbers(const char* key, const std::string& heading, std::vector<double> numbers) {
    if (!heading.empty()) columns.push_back({heading, format_column(numbers, 4)});
    records.add(key, std::move(numbers));
  }

  std::string format_limit_heading(double side) const { return format_number(50 + side * 50 * level, 6) + " %"; }

  void add_estimates(const std::vector<Effect<double>>& effects, bool prints_interval = true) {
    add_numbers("estimate", "Estimate", extract_column(effects, &Effect<double>::estimate));
    add_numbers("std_error", "Std. Error", extract_column(effects, &Effect<double>::std_error));
    add_numbers("lower", prints_interval ? format_limit_heading(-1) : "", extract_column(effects, get_lower_limit));
    add_numbers("upper", prints_interval ? format_limit_heading(1) : "", extract_column(effects, get_upper_limit));
  }

  void add_tests(const std::vector<Effect<double>>& effects) {
    for (const auto& [key, member] : {std::pair{"statistic", &Test<double>::statistic},
                                      {"p_value", &Test<double>::p_value},
                                      {"log10_p", &Test<double>::log10_p}}) {
      const std::vector<double> numbers =
          extract_column(effects, [field = member](const Effect<double>& effect) { return effect.test.*field; });
      add_numbers(key, "", numbers);
      if (member == &Test<double>::p_value) columns.push_back({"p-value", format_p_values(numbers)});
    }
  }

  void add_to_report(const char* key, const std::string& title, Report& report, const std::string& note = "") {
    const auto has_undefined_estimate = [](const Records::Column& column) {
      return column.key == "estimate" && std::ranges::any_of(column.numbers, is_nan<double>);
    };
    const bool needs_note = std::ranges::any_of(records.columns, has_undefined_estimate);
    report.add_paragraph(
        wrap_paragraph(escape_controls_and_newlines(title) + ':') + format_table(std::move(columns)) +
        (needs_note ? "An estimate is NA where it is undefined, or the data do not determine it.\n" : "") + note);
    report.set(key, std::move(records));
    report.set("level", level);
  }

  static double get_lower_limit(const Effect<double>& effect) { return effect.interval.lower; }
  static double get_upper_limit(const Effect<double>& effect) { return effect.interval.upper; }
};

std::string format_grid_note(const std::vector<std::string>& settings) {
  const std::string prefix = settings.empty() ? "" : "At " + join_strings(settings, ", ") + ". ";
  return wrap_paragraph(escape_controls_and_newlines(prefix) +
                        "Other factors' levels are weighted equally, and other numbers are at their means.");
}

void add_dose_warning(const Doses& doses, const Dose& dose, Report& report) {
  if (dose.status == Dose::Status::in_range || dose.status == Dose::Status::not_determined) return;
  const std::string response = format_number(dose.response);
  const std::string range =
      std::format("the observed range of {}, {} to {}", escape_controls_and_newlines(doses.variable),
                  format_number(doses.observed_range.lower), format_number(doses.observed_range.upper));
  report.add_warning(wrap_paragraph(
      dose.status == Dose::Status::extrapolated
          ? std::format("EXTRAPOLATED: the dose for {} is outside {}.", response, range)
      : dose.status == Dose::Status::not_reached
          ? std::format("The adjusted mean does not reach {} in {}.", response, range)
          : std::format("The adjusted mean skips {} at a discontinuity, so that dose has no standard error.",
                        response)));
}

void add_pairwise_table(const AdjustedMeans& means, Report& report) {
  EffectTable table{means.level};
  table.add_labels("contrast", means.contrasts);
  table.repeat_for_categories(means.categories);
  table.add_estimates(means.pairs, means.ratio_kind.empty());
  if (!means.ratio_kind.empty()) {
    const auto exponentiate = [&](const auto& projection) {
      return extract_column(extract_column(means.pairs, projection), [](double x) { return std::exp(x); });
    };
    table.add_numbers("ratio", means.ratio_kind + " ratio", exponentiate(&Effect<double>::estimate));
    table.add_numbers("ratio_lower", table.format_limit_heading(-1), exponentiate(&EffectTable::get_lower_limit));
    table.add_numbers("ratio_upper", table.format_limit_heading(1), exponentiate(&EffectTable::get_upper_limit));
  }
  table.add_tests(means.pairs);
  table.add_to_report("pairwise",
                      std::format("Differences on the {}'s scale, with Bonferroni's intervals and Holm's p-values",
                                  means.compares_responses ? "response" : "link"),
                      report);
}

}  // namespace
}  // namespace internal

Report report_of(const AdjustedMeans& means) {
  using namespace internal;
  using Row = Prediction<double>;
  EffectTable table{means.level};
  table.add_labels("level", means.levels);
  table.repeat_for_categories(means.categories);
  table.add_numbers("estimate", means.categories.empty() ? "Mean" : "Probability",
                    extract_column(means.means, &Row::fit));
  table.add_numbers("std_error", "Std. Error", extract_column(means.means, &Row::std_error));
  table.add_numbers("lower", table.format_limit_heading(-1), extract_column(means.means, &Row::lower));
  table.add_numbers("upper", table.format_limit_heading(1), extract_column(means.means, &Row::upper));
  Report report;
  table.add_to_report("means", "Adjusted means by " + means.factor, report, format_grid_note(means.at));
  if (!means.pairs.empty()) add_pairwise_table(means, report);
  if (means.levels.size() > AdjustedMeans::max_compared_level_count) {
    report.add_warning(std::format("Differences are left out, since there are more than {} levels.\n",
                                   AdjustedMeans::max_compared_level_count));
  }
  return report;
}

Report report_of(const Doses& doses) {
  using namespace internal;
  constexpr const char* status_names[] = {"in_range", "extrapolated", "step", "not_reached", "not_determined"};
  std::vector<Effect<double>> effects;
  std::vector<std::string> statuses;
  for (const Dose& dose : doses.doses) {
    effects.push_back(dose.effect);
    statuses.emplace_back(status_names[static_cast<Index>(dose.status)]);
  }
  EffectTable table{doses.level};
  table.add_numbers("response", "Response", extract_column(doses.doses, &Dose::response));
  table.add_estimates(effects);
  table.records.add_strings("status", statuses);
  table.columns.push_back({"Status", statuses});
  Report report;
  table.add_to_report("doses",
                      std::format("Values of {} at which the adjusted mean equals the response", doses.variable),
                      report, format_grid_note(doses.at));
  for (const Dose& dose : doses.doses) add_dose_warning(doses, dose, report);
  return report;
}

Report report_of(const MarginalEffects& effects) {
  internal::EffectTable table{effects.level};
  table.add_labels("variable", effects.variables);
  table.add_labels("level", effects.levels);
  table.repeat_for_categories(effects.categories);
  table.add_estimates(effects.effects);
  table.add_tests(effects.effects);
  Report report;
  table.add_to_report("marginal_effects", "Average marginal effects, per unit or against the reference level", report);
  return report;
}

Report report_of(const Estimates& estimates) {
  internal::EffectTable table{estimates.level};
  table.add_labels("expression", estimates.expressions);
  table.add_estimates(estimates.effects);
  table.add_tests(estimates.effects);
  Report report;
  table.add_to_report("estimates", "Functions of the coefficients, by the delta method", report);
  return report;
}

Report report_of(const CovarianceMatrix& covariance) {
  const std::vector<std::string>& names = covariance.names;
  std::string name_key = "name";
  while (std::ranges::contains(names, name_key)) name_key += '_';
  Records records;
  records.add_strings(name_key, names);
  for (Index j = 0; j < names.size(); ++j)
    records.add(names[j],
                std::vector(std::from_range, std::span(covariance.entries).subspan(j * names.size(), names.size())));
  Report report;
  report.add_table("covariance", "Covariance of the coefficients", records);
  return report;
}

}  // namespace wilks
