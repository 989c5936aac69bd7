#pragma once

#include "../model/gam.hpp"
#include "../model/net.hpp"
#include "../model/spline.hpp"
#include "report.hpp"

namespace wilks {

struct SummaryOptions {
  bool use_chi_squared = false;  ///< Refers a GLM's Wilks test to chi-squared even if the dispersion is estimated.
  bool needs_text = true;  ///< If false, the paragraphs are incomplete. That is faster where only fields are used.
};

/// Summarizes a linear or generalized linear model as R's summary() does, with Wilks' test against the null model.
Report summary(const Fit& fit, const SummaryOptions& options = {});

/// Summarizes the linear coefficients, each smooth's effective degrees of freedom and test, and the fit statistics.
Report summary(const Gam& fit);

/// Summarizes the smoothing parameter, the knots and the residual standard error.
Report summary(const Spline& fit);

/// Summarizes the architecture and weight decay, and compares the deviances with those of the baseline GLM.
Report summary(const Net& fit);

}  // namespace wilks
