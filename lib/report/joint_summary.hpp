#pragma once

#include "../model/joint.hpp"
#include "report.hpp"

namespace wilks {

/// Summarizes the coefficients of every formula, any theta, precision or power, and the likelihood.
Report summary(const JointGlm& fit);

}  // namespace wilks
