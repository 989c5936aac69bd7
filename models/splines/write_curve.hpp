#pragma once

#include "curve.hpp"
#include "problem.hpp"

namespace wilks::internal::splines {

/// The arrays of a SplineCurve.
template <Scalar T>
struct CurveArrays {
  constexpr CurveArrays(Index max_knot_count, Workspace& workspace)
      : knots(workspace.allocate<T>(max_knot_count)),
        coefficients(workspace.allocate<T>(basis_size(max_knot_count))),
        slopes(workspace.allocate<T>(max_knot_count + 1)),
        curvatures(workspace.allocate<T>(max_knot_count)),
        covariance(workspace.allocate<T>(band_width * basis_size(max_knot_count))) {}

  std::span<T> knots, coefficients, slopes, curvatures, covariance;
};

/// Writes the curve and any rows that the options ask for, in the units of the data. `last` and `pivots` are the
/// factor, and `variance` is that of y in a row of the mean weight. If `curve` is null, the covariance is not written.
template <Scalar T, class ProblemType>
void write_curve(const ProblemType& problem, const BandTriangle<T>& last, T variance, const SplineOptions<T>& options,
                 T* pivots, const CurveArrays<T>& arrays, SplineCurve<T>* curve);

}  // namespace wilks::internal::splines
