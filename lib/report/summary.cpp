#include <format>

#include "array_summary.hpp"
#include "sections.hpp"

namespace wilks {

void internal::add_estimates(const Fit& fit, const SummaryOptions& options, Report& report) {
  if (fit.is_linear_model) add_residual_quantiles(fit, report);
  add_coefficients(fit, report);
  add_sandwich(fit, report);
  add_fit_statistics(fit, report);
  if (fit.is_linear_model) {
    add_variance_explained(fit, report);
  } else {
    add_deviances(fit, report);
    add_theta(fit, report);
    add_null_test(fit, options, report);
    add_overdispersion(fit, report);
    add_iterations(fit, report);
  }
}

Report summary(const Fit& fit, const SummaryOptions& options) {
  Report report{.needs_text = options.needs_text};
  internal::add_status(fit, report);
  internal::add_call(fit, report);
  internal::add_estimates(fit, options, report);
  return report;
}

template <Scalar T>
Report summary(const GlmFit<T>& fit, std::vector<std::string> names) {
  using namespace internal;
  for (Index j = names.size(); j < fit.coefficients.size(); ++j) names.push_back(std::format("x{}", j));
  names.resize(fit.coefficients.size());
  const std::string family(fit.options.family.name()), link(fit.options.link.name());
  Report report;
  add_array_status(fit, names, report);
  report.add_paragraph(
      std::format("Family: {}, link: {}{}\n", family, link, fit.options.firth ? ", by Firth's method" : ""));
  report.set("family", family);
  report.set("link", link);
  report.set("firth", fit.options.firth);
  add_coefficients(names, std::vector<double>(std::from_range, fit.coefficients),
                   std::vector<double>(std::from_range, fit.std_errors), fit.estimate.roles,
                   static_cast<double>(wald_df(fit)), report);
  add_array_fit_sections(fit, report);
  return report;
}

template Report summary(const GlmFit<float>&, std::vector<std::string>);
template Report summary(const GlmFit<double>&, std::vector<std::string>);

}  // namespace wilks
