#pragma once

#include "../../linalg/base/matrix.hpp"
#include "figure.hpp"

namespace wilks::internal::plotting {

/// Returns labelled contour lines of the surface whose value at (x[i], y[j]) is values(i, j). They are in series 0
/// above zero and in series 1 below it.
std::vector<Mark> make_contour_marks(In<double> x, In<double> y, InMatrix<double> values);

}  // namespace wilks::internal::plotting
