#pragma once

#include "../plot/plot.hpp"
#include "command.hpp"

namespace wilks::internal::cli {

/// --plot and its options. `compared` is the placeholder for the values of --compare, such as "LINK".
OptionGroup make_plot_options(const std::string& compared);

/// Those of them that apply to a Validation.
OptionGroup make_validation_plot_options();

/// Whether --kind names a plot of a Validation.
bool is_validation_plot_requested(const CommandContext& context);

/// Validates the plot options, and returns the columns that the plot reads in addition to the model's.
Expected<UsedColumns> prepare_plot(const CommandContext& context);

// Each overload writes the plot if --plot is given. `options` are those of the fit, which --compare varies.
Expected<void> write_plot(const CommandContext& context, const Fit& fit, const FitOptions& options);
Expected<void> write_plot(const CommandContext& context, const Gam& fit, const FitOptions& options);
Expected<void> write_plot(const CommandContext& context, const JointGlm& fit);
Expected<void> write_plot(const CommandContext& context, const Spline& fit, const SplineFitOptions& options);
Expected<void> write_plot(const CommandContext& context, const Net& fit, const NetFitOptions& options);
Expected<void> write_plot(const CommandContext& context, const Validation& validation);

}  // namespace wilks::internal::cli
