#pragma once

#include "../model/gam.hpp"
#include "../report/report.hpp"
#include "command.hpp"

namespace wilks::internal::cli {

/// The inference options of glm and lm, or those of gam.
OptionGroup make_inference_options(bool is_additive);

/// Sets the fit options that inference depends on: the cluster column, and the rows that --against and --add1 exclude.
Expected<void> prepare_inference(const CommandContext& context, FitOptions& options);

/// Applies any requested selection and sandwich covariance to a Fit, Gam, AbsorbedFit or JointGlm, and returns its
/// summary followed by the requested results.
template <class Fitted>
Expected<Report> make_inference_report(const CommandContext& context, Fitted& fit);

}  // namespace wilks::internal::cli
