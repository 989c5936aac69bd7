#include "../../models/inference/linear.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "../format/numbers.hpp"
#include "p_values.hpp"
#include "sections.hpp"

namespace wilks::internal {

void add_residual_quantiles(const Fit& fit, Report& report) {
  Memory memory;
  const auto quantiles =
      residual_quantiles<double>(fit, memory.workspace(residual_quantiles_workspace_bytes(fit.data.x)));
  if (!quantiles) return;
  report.set("residual_quantiles", std::vector<double>(quantiles->begin(), quantiles->end()));
  if (!report.needs_text) return;
  if (fit.df_residual <= 0)
    return report.add_paragraph("All residuals are 0: there are no residual degrees of freedom.\n");

  // Round to five digits of the largest quantile, so that rounding errors print as 0.
  const double largest = std::max(std::abs(quantiles->front()), std::abs(quantiles->back()));
  const int decimals = largest > 0 ? std::max(0, static_cast<int>(std::nearbyint(5 - std::log10(largest)))) : 0;
  const std::vector<std::string> cells = format_column(round_to_decimals(*quantiles, decimals), 4);
  const Index width = std::max<Index>(6, std::ranges::max(cells, {}, &std::string::size).size());
  std::string headings, values;
  for (Index i = 0; const char* heading : {"Min", "1Q", "Median", "3Q", "Max"}) {
    append_right_aligned(headings, heading, width + (i > 0 ? 1 : 0));
    append_right_aligned(values, cells[i], width + (i > 0 ? 1 : 0));
    ++i;
  }
  report.add_paragraph(
      std::format("{}{}\n{}\n", fit.data.weights.empty() ? "Residuals:\n" : "Weighted Residuals:\n", headings, values));
}

std::string format_residual_error(double sigma, double df, const Frame& frame) {
  return std::format("Residual standard error: {} on {} degrees of freedom\n{}", format_number(sigma, 4),
                     format_count(df), format_dropped_rows(frame));
}

void add_variance_explained(const Fit& fit, Report& report) {
  const LinearSummary<double> linear = linear_summary<double>(fit);
  report.set("sigma", linear.sigma);
  report.set("r_squared", linear.r_squared);
  report.set("adj_r_squared", linear.adjusted_r_squared);
  report.set("f_statistic", linear.f_test.statistic);
  report.set("f_p_value", linear.f_test.p_value);
  report.set("f_log10_p", linear.f_test.log10_p);
  if (!report.needs_text) return;

  std::string text = format_residual_error(linear.sigma, fit.df_residual, fit.frame());
  if (fit.df_null > fit.df_residual) {
    text += std::format("Multiple R-squared:  {},    Adjusted R-squared:  {}\n", format_number(linear.r_squared, 4),
                        format_number(linear.adjusted_r_squared, 4));
    text += std::format("F-statistic: {} on {} and {} DF,  p-value: {}\n", format_number(linear.f_test.statistic, 4),
                        format_count(fit.df_null - fit.df_residual), format_count(fit.df_residual),
                        format_p_value(linear.f_test));
  }
  report.add_paragraph(std::move(text));
}

}  // namespace wilks::internal
