#include <algorithm>
#include <format>

#include "../format/numbers.hpp"
#include "inference.hpp"
#include "p_values.hpp"

namespace wilks {
namespace internal {
namespace {

using DevianceLine = DevianceRow<double>;

/// The text layout of a DevianceTable: one line for each term, and one for the null model, full model or residuals.
class DevianceLayout {
 public:
  explicit DevianceLayout(const DevianceTable& table) : table_(table), labels_(table.terms), lines_(table.rows) {
    const Fit& fit = table.fit;
    if (fit.is_linear_model && table.is_sequential) {
      labels_.emplace_back("Residuals");
      lines_.push_back({fit.df_residual, fit.deviance});
      return;
    }
    DevianceLine first{not_a_number<double>, not_a_number<double>, fit.df_residual,
                       fit.deviance + (table.is_additive ? 0 : fit.penalty)};
    first.aic = fit.aic;
    if (table.is_sequential && !lines_.empty()) {
      first.residual_df = lines_[0].residual_df + lines_[0].df;
      first.residual_deviance = lines_[0].residual_deviance + lines_[0].deviance;
    }
    if (table.test == TestKind::cp) {
      first.test.statistic = first.residual_deviance + 2 * fit.dispersion * (fit.observations - first.residual_df);
    }
    labels_.insert(labels_.begin(), table.is_sequential ? "NULL" : "<none>");
    lines_.insert(lines_.begin(), first);
  }

  std::string text() {
    columns_ = {{"", labels_, true}};
    add_counts("Df", &DevianceLine::df);
    add_deviance_columns();
    if (!table_.is_sequential && !std::ranges::all_of(table_.rows, is_nan<double>, &DevianceLine::aic))
      add("AIC", &DevianceLine::aic);
    constexpr const char* statistics[] = {"LRT", "Rao", "F value", "Cp"};
    add(statistics[static_cast<Index>(table_.test)], [](const DevianceLine& line) { return line.test.statistic; });
    if (table_.test == TestKind::cp) return format_table(columns_);
    const std::vector<double> p_values =
        extract_column(lines_, [](const DevianceLine& line) { return line.test.p_value; });
    add_cells(table_.test == TestKind::f ? "Pr(>F)" : "Pr(>Chi)", format_p_values(p_values, 4));
    return format_table_with_stars(columns_, p_values);
  }

 private:
  void add_deviance_columns() {
    if (!table_.fit.is_linear_model) {
      if (table_.is_sequential) add("Deviance", &DevianceLine::deviance);
      if (table_.is_sequential) add_counts("Resid. Df", &DevianceLine::residual_df);
      add(table_.is_sequential ? "Resid. Dev" : "Deviance", &DevianceLine::residual_deviance);
    } else if (table_.is_sequential) {
      add("Sum Sq", &DevianceLine::deviance);
      add("Mean Sq", [](const DevianceLine& line) { return line.deviance / line.df; });
    } else {
      add("Sum of Sq", &DevianceLine::deviance);
      add("RSS", &DevianceLine::residual_deviance);
    }
  }

  /// Adds a column, rounded to five significant digits of its largest number and at least two decimals.
  template <class Projection>
  void add(const char* heading, const Projection& projection) {
    const std::vector<double> numbers = extract_column(lines_, projection);
    double largest = 0;
    for (const double number : numbers) largest = is_finite(number) ? std::max(largest, abs(number)) : largest;
    const int decimals = largest > 0 ? std::max(2, 4 - get_decimal_exponent(largest)) : 0;
    add_cells(heading, format_column(round_to_decimals(numbers, decimals), 5));
  }

  void add_counts(const char* heading, double DevianceLine::* count) {
    std::vector<std::string> cells;
    cells.reserve(lines_.size());
    for (const double value : round_to_decimals(extract_column(lines_, count), 3))
      cells.push_back(is_nan(value) ? "" : format_count(value));
    add_cells(heading, std::move(cells));
  }

  void add_cells(const char* heading, std::vector<std::string> cells) {
    std::ranges::replace(cells, std::string("NA"), std::string());
    columns_.push_back({heading, std::move(cells)});
  }

  const DevianceTable& table_;
  std::vector<std::string> labels_;
  std::vector<DevianceLine> lines_;
  std::vector<TextColumn> columns_;
};

std::string format_deviance_table_title(const DevianceTable& table) {
  const Fit& fit = table.fit;
  if (!table.is_sequential)
    return "Single term deletions\n\nModel:\n" + escape_controls_and_newlines(deparse(fit.formula())) + '\n';
  const std::string response = "Response: " + escape_controls_and_newlines(deparse(fit.formula().response)) + '\n';
  if (fit.is_linear_model) return "Analysis of Variance Table\n\n" + response;
  const std::string glm_model = std::format("{}, link: {}", fit.options.family.name(), fit.options.link.name());
  return std::format("Analysis of Deviance Table\n\nModel: {}\n{}Terms added sequentially (first to last)\n\n",
                     table.joint_model.empty() ? glm_model : table.joint_model, response);
}

void add_deviance_notes(const DevianceTable& table, Report& report) {
  const Fit& fit = table.fit;
  if (table.test == TestKind::f && !fit.estimates_dispersion()) {
    report.add_paragraph(wrap_paragraph(
        "F allows for an estimated dispersion, but that of the " + std::string(fit.options.family.name()) +
        " family is fixed at 1. These p-values are those of the likelihood-ratio test."));
  }
  if (!table.joint_model.empty()) report.add_paragraph("Each deviance is -2 times the log-likelihood.\n");
  if (table.is_additive) report.add_paragraph("Each model chooses its own smoothness, so the tests are approximate.\n");
  if (fit.options.firth) report.add_paragraph("Each deviance includes Firth's penalty for the whole model.\n");
  if (fit.estimates_theta) {
    report.add_paragraph(wrap_paragraph(
        "Theta is estimated again in each model. Each deviance is the whole model's plus twice the decrease in "
        "log-likelihood."));
  }
  if (!fit.sandwich_name.empty())
    report.add_warning("This table comes from the likelihood, and does not use the sandwich.\n");
  if (std::ranges::any_of(table.rows, is_nan<double>, &DevianceLine::deviance)) {
    report.add_warning("A line is left blank where a smaller model could not be fitted.\n");
  }
}

}  // namespace
}  // namespace internal

Report report_of(const DevianceTable& table) {
  using namespace internal;
  Report report;
  report.add_paragraph(format_deviance_table_title(table) + DevianceLayout(table).text());
  add_deviance_notes(table, report);

  const std::vector<DevianceLine>& rows = table.rows;
  Records records;
  records.add_strings("term", table.terms).add("df", extract_column(rows, &DevianceLine::df));
  records.add("deviance", extract_column(rows, &DevianceLine::deviance));
  records.add("df_residual", extract_column(rows, &DevianceLine::residual_df));
  records.add("residual_deviance", extract_column(rows, &DevianceLine::residual_deviance));
  records.add("aic", extract_column(rows, &DevianceLine::aic)).add("bic", extract_column(rows, &DevianceLine::bic));
  for (const auto& [key, projection] : {std::pair{"statistic", &Test<double>::statistic},
                                        {"p_value", &Test<double>::p_value},
                                        {"log10_p", &Test<double>::log10_p}}) {
    records.add(key, extract_column(rows, [member = projection](const DevianceLine& row) { return row.test.*member; }));
  }
  report.set(table.is_sequential ? "anova" : "drop1", std::move(records));
  return report;
}

}  // namespace wilks
