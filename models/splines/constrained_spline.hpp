#pragma once

#include "smoothing_spline.hpp"

namespace wilks {

/// The workspace that fit_constrained_spline needs for this many rows with these options.
template <Scalar T>
constexpr Index constrained_spline_workspace_bytes(Index rows, const SplineOptions<T>& options = {}) {
  const Index coefficient_count = basis_size(internal::splines::max_knot_count(rows, options));
  return internal::add_sizes(spline_workspace_bytes(rows, options),
                             Workspace::get_aligned_bytes<T[6]>(coefficient_count));
}

/// fit_spline among the curves that are increasing, decreasing, convex or concave. A monotone curve has ordered
/// B-spline coefficients, and a convex or concave one has f'' of one sign at the knots.
///
/// Lambda, the criterion and the covariance over sigma^2 are those of the unconstrained fit with the same options. The
/// df, the leverages and sigma are those of the constrained fit, with its active constraints held as equalities.
template <Scalar T>
Result<SplineFit<T>> fit_constrained_spline(In<T> x, In<T> y, SplineShape shape, const SplineOptions<T>& options,
                                            Workspace& workspace);

}  // namespace wilks
