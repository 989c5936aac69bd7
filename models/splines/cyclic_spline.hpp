#pragma once

#include "smoothing_spline.hpp"

namespace wilks {

/// The two ends of one period, which are the same point of the cycle: 0 and 24 for hours.
template <Scalar T>
struct SplinePeriod {
  T lower = 0, upper = 0;
};

namespace internal::splines {

/// The scratch that only a cyclic spline needs.
template <Scalar T>
struct CyclicArrays {
  constexpr CyclicArrays() = default;
  constexpr CyclicArrays(Index row_count, Index knot_count, Workspace& workspace)
      : wrapped_x(workspace.allocate<T>(row_count)),
        directions(workspace.allocate_matrix<T>(basis_size(knot_count), 3)),
        variances(workspace.allocate<T>(3)) {}

  std::span<T> wrapped_x;
  MatrixView<T> directions;  ///< For each constraint, the change in the responses of the factor's K + 2 rows.
  std::span<T> variances;    ///< Of each constraint, given those before it.
};

}  // namespace internal::splines

/// The workspace that fit_cyclic_spline needs for this many rows with these options.
template <Scalar T>
constexpr Index cyclic_spline_workspace_bytes(Index rows, const SplineOptions<T>& options = {}) {
  using namespace internal::splines;
  const Index knot_capacity = internal::add_sizes(max_knot_count(rows, options), 2);
  return internal::add_sizes(get_shared_workspace_bytes(rows, knot_capacity, options),
                             internal::get_array_bytes<CyclicArrays<T>>(rows, knot_capacity));
}

/// fit_spline among the curves that repeat with this period, with two continuous derivatives. x may lie in any period.
/// The ends of the period join the knots, lambda is for the period scaled to [0, 1], and a df of 1 is a constant.
template <Scalar T>
Result<SplineFit<T>> fit_cyclic_spline(In<T> x, In<T> y, SplinePeriod<T> period, const SplineOptions<T>& options,
                                       Workspace& workspace);

}  // namespace wilks
