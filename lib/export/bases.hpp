#pragma once

#include "code_writer.hpp"

namespace wilks::internal::exporting {

/// Rejects a float header in which rounding a value near `center` changes it by over 1% of its spread, 1 / `scale`.
void check_resolution(CodeWriter& writer, double center, double scale);

/// Declares an array of knots that the header's type can tell apart, and returns its identifier.
std::string declare_knots(CodeWriter& writer, In<double> knots);

/// Returns a C expression for the cubic spline with these B-spline `coefficients`, which is linear beyond the knots.
std::string format_spline_call(CodeWriter& writer, const std::string& x, In<double> knots, In<double> coefficients,
                               double first_slope, double last_slope);

}  // namespace wilks::internal::exporting
