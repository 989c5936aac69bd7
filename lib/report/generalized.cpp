#include <format>

#include "../../models/inference/goodness_of_fit.hpp"
#include "../../models/inference/wilks_test.hpp"
#include "../format/numbers.hpp"
#include "../inference/comparison.hpp"
#include "p_values.hpp"
#include "sections.hpp"

// The sections of a GLM's summary that follow the coefficients. linear.cpp has those of a linear model.

namespace wilks::internal {

namespace {

template <Scalar T>
void add_statistic_fields(const GlmFit<T>& fit, Index dropped_rows, Report& report) {
  report.set("observations", fit.observations);
  report.set("dropped_rows", static_cast<double>(dropped_rows));
  report.set("df_residual", fit.df_residual);
  report.set("df_null", fit.df_null);
  report.set("deviance", fit.deviance);
  report.set("null_deviance", fit.null_deviance);
  report.set("dispersion", fit.dispersion);
  report.set("log_likelihood", fit.log_likelihood);
  report.set("aic", fit.aic);
  report.set("bic", fit.bic);
  report.set("iterations", static_cast<double>(fit.iterations));
}

template <Scalar T>
void add_deviance_paragraphs(const GlmFit<T>& fit, const std::string& dropped_rows, Report& report) {
  if (!report.needs_text) return;
  report.add_paragraph(std::format("(Dispersion parameter for {} family taken to be {})\n", fit.options.family.name(),
                                   format_number(static_cast<double>(fit.dispersion))));
  const std::vector<std::string> deviances = format_column(
      std::array<double, 2>{static_cast<double>(fit.null_deviance), static_cast<double>(fit.deviance)}, 5);
  const std::string table = format_table(
      {{"", {"Null deviance:", "Residual deviance:"}},
       {"", deviances},
       {"", {" on", " on"}},
       {"", {format_count(static_cast<double>(fit.df_null)), format_count(static_cast<double>(fit.df_residual))}},
       {"", {" degrees of freedom", " degrees of freedom"}}});
  report.add_paragraph(
      std::format("{}{}AIC: {}\n", table.substr(1), dropped_rows, format_number(static_cast<double>(fit.aic), 5)));
}

}  // namespace

void add_wilks_test(const Test<double>& test, bool is_penalized, Report& report) {
  report.set("wilks_test", make_test_fields(test));
  if (is_nan(test.statistic) || !report.needs_text) return;
  report.add_paragraph(
      format_wilks_test(std::string(is_penalized ? "Penalized " : "") + "Wilks test against the null model", test));
}

std::string format_dropped_rows(const Frame& frame) {
  if (frame.dropped_rows == 0) return "";
  return std::format("  ({}{} deleted due to missingness)\n", frame.dropped_rows,
                     frame.dropped_rows == 1 ? " observation" : " observations");
}

void add_fit_statistics(const Fit& fit, Report& report) { add_statistic_fields(fit, fit.frame().dropped_rows, report); }

void add_deviances(const Fit& fit, Report& report) {
  add_deviance_paragraphs(fit, format_dropped_rows(fit.frame()), report);
}

template <Scalar T>
void add_theta(const GlmFit<T>& fit, Report& report) {
  if (fit.options.family.name() != "negative-binomial") return;
  const auto theta = static_cast<double>(fit.options.family.parameter);
  report.set("theta", theta);
  report.set("theta_std_error", fit.theta_std_error);
  if (!fit.estimates_theta) return;
  report.add_paragraph(is_finite(theta)
                           ? std::format("Theta: {},  Std. Err.: {}\n", format_number(theta, 4),
                                         format_number(static_cast<double>(fit.theta_std_error), 3))
                           : "Theta: Inf. The counts vary no more than Poisson counts, so this is the Poisson fit.\n");
}

void add_null_test(const Fit& fit, const SummaryOptions& options, Report& report) {
  Test<double> test = wilks_test(fit);
  if (options.use_chi_squared) test = refer_to_chi_squared(test);
  add_wilks_test(test, fit.options.firth, report);
}

template <Scalar T>
void add_overdispersion(const GlmFit<T>& fit, Report& report) {
  const bool has_overdispersion = is_overdispersed(fit);
  report.set("overdispersed", has_overdispersion);
  if (!has_overdispersion) return;
  const bool is_count = fit.options.family.name() == "poisson";
  report.add_warning(wrap_paragraph(std::format(
      "OVERDISPERSED: Pearson's statistic is {} times its degrees of freedom, so this family overstates the evidence. "
      "{} for that.",
      format_number(static_cast<double>(fit.pearson / fit.df_residual), 3),
      is_count ? "The quasipoisson and negative-binomial families allow" : "The quasibinomial family allows")));
}

template <Scalar T>
void add_iterations(const GlmFit<T>& fit, Report& report) {
  const Method method = fit.options.method;
  const std::string name = method == Method::fisher   ? "Fisher Scoring "
                           : method == Method::newton ? "Newton-Raphson "
                                                      : "";
  report.add_paragraph(std::format("Number of {}iterations: {}\n", name, fit.iterations));
}

/// A penalized fit has no Wilks test here, since that takes a refit.
template <Scalar T>
void add_array_fit_sections(const GlmFit<T>& fit, Report& report) {
  add_statistic_fields(fit, 0, report);
  add_deviance_paragraphs(fit, "", report);
  add_theta(fit, report);
  const Test<T> test = fit.options.ridge.empty() ? wilks_test(fit) : Test<T>{};
  add_wilks_test({.statistic = static_cast<double>(test.statistic),
                  .df = static_cast<double>(test.df),
                  .p_value = static_cast<double>(test.p_value),
                  .log10_p = static_cast<double>(test.log10_p),
                  .denominator_df = static_cast<double>(test.denominator_df)},
                 false, report);
  add_overdispersion(fit, report);
  add_iterations(fit, report);
}

template void add_theta(const GlmFit<double>&, Report&);
template void add_overdispersion(const GlmFit<double>&, Report&);
template void add_iterations(const GlmFit<double>&, Report&);
template void add_array_fit_sections(const GlmFit<float>&, Report&);
template void add_array_fit_sections(const GlmFit<double>&, Report&);

}  // namespace wilks::internal
