#pragma once

#include "summary.hpp"

// Each section appends its text and fields to a report. Each model's summary() calls them in order.

namespace wilks::internal {

void add_status(const Fit& fit, Report& report);
void add_call(const Fit& fit, Report& report);
/// All the sections below, which follow the call.
void add_estimates(const Fit& fit, const SummaryOptions& options, Report& report);
void add_residual_quantiles(const Fit& fit, Report& report);
void add_coefficients(const Fit& fit, Report& report);
void add_fit_statistics(const Fit& fit, Report& report);
void add_deviances(const Fit& fit, Report& report);
void add_null_test(const Fit& fit, const SummaryOptions& options, Report& report);
/// Sets the field `smooths`. The statistics are F or chi-squared.
void add_smooth_table(const std::vector<std::string>& terms, std::span<const FittedSmooth<double>> smooths, bool is_f,
                      Report& report);
void add_random_effects(const std::vector<std::string>& labels, std::span<const FittedSmooth<double>> smooths,
                        Report& report);
void add_wilks_test(const Test<double>& test, bool is_penalized, Report& report);
void add_sandwich(const Fit& fit, Report& report, bool has_null_test = true);
template <Scalar T>
void add_theta(const GlmFit<T>& fit, Report& report);
template <Scalar T>
void add_overdispersion(const GlmFit<T>& fit, Report& report);
template <Scalar T>
void add_iterations(const GlmFit<T>& fit, Report& report);
void add_variance_explained(const Fit& fit, Report& report);

// The sections for a fit of arrays, which has no formula or table.

template <Scalar T>
void add_array_status(const GlmFit<T>& fit, const std::vector<std::string>& names, Report& report);
/// It has t tests on `df` degrees of freedom, or z tests if they are infinite.
void add_coefficients(const std::vector<std::string>& names, In<double> estimates, In<double> std_errors,
                      std::span<const Role> roles, double df, Report& report);
/// The sections that follow the coefficients.
template <Scalar T>
void add_array_fit_sections(const GlmFit<T>& fit, Report& report);

// Helpers that the summaries of all models share.

std::string get_status_name(Status status);

/// Adds the paragraph `Call: function(formula = ..., settings, weights = ...)` and the field `formula`.
void add_call(std::string_view function, const Model& model, std::vector<std::string> settings, Report& report);

/// Adds the call with its family and link, and states which level of a categorical response is success.
void add_family_call(std::string_view function, const Fit& fit, Report& report);

/// Returns the line that counts rows with missing values, or an empty string if there are none.
std::string format_dropped_rows(const Frame& frame);

/// Returns the line of the residual standard error, followed by format_dropped_rows(frame).
std::string format_residual_error(double sigma, double df, const Frame& frame);

}  // namespace wilks::internal
