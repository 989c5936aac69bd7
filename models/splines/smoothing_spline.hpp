#pragma once

#include "../../linalg/base/result.hpp"
#include "../../linalg/base/workspace.hpp"
#include "curve.hpp"
#include "knots.hpp"
#include "options.hpp"
#include "search.hpp"
#include "write_curve.hpp"

namespace wilks {

template <Scalar T>
struct SplineFit {
  SplineCurve<T> curve{};
  T spar = 0;
  T lambda = 0;
  T df = 0;         ///< The sum of the leverages.
  T criterion = 0;  ///< The score that the options name. GCV and leave-one-out are NaN for a curve through every row.
  T residual_sum_of_squares = 0;  ///< With the weights as they were given.
  T sigma = 0;                    ///< Its root over n - df: the standard deviation of a row of weight 1.
  T observations = 0;             ///< n: the rows of positive weight, each counted by its frequency.
  Index distinct = 0;             ///< Values of x, after pooling.
  SplineLimit limit = SplineLimit::none;

  constexpr SplineFit() = default;
  SplineFit(const OwningResult auto& sliced) = delete;
  void operator=(const OwningResult auto& sliced) = delete;
};

namespace internal::splines {

template <Scalar T>
struct ScratchArrays {
  constexpr ScratchArrays(Index rows, Index knot_capacity, const SplineOptions<T>& options, Workspace& workspace)
      : sorted(workspace.allocate<SortItem<T>>(rows)),
        sort_buffer(workspace.allocate<SortItem<T>>(get_sort_scratch_count(rows))),
        interval_table(workspace.allocate<IntervalData<T>>(basis_size(knot_capacity))),
        data(workspace.allocate<BandRow<T>>(basis_size(knot_capacity))),
        triangles(workspace.allocate<BandTriangle<T>>(get_worker_count(options.executor))),
        trials(workspace.allocate<LambdaEvaluation<T>>(2 * lambda_batch_size)),
        pivots(workspace.allocate<T>(get_pivot_buffer_size<T>(knot_capacity, options.searches()))) {}

  std::span<SortItem<T>> sorted, sort_buffer;
  std::span<IntervalData<T>> interval_table;
  std::span<BandRow<T>> data;
  std::span<BandTriangle<T>> triangles;
  std::span<LambdaEvaluation<T>> trials;
  std::span<T> pivots;
};

template <Scalar T>
constexpr Index get_shared_workspace_bytes(Index rows, Index knot_capacity, const SplineOptions<T>& options) {
  return add_sizes(get_required_bytes<CurveArrays<T>>(knot_capacity),
                   get_array_bytes<ScratchArrays<T>>(rows, knot_capacity, options));
}

}  // namespace internal::splines

/// The workspace that fit_spline needs for this many rows with these options.
template <Scalar T>
constexpr Index spline_workspace_bytes(Index rows, const SplineOptions<T>& options = {}) {
  return internal::splines::get_shared_workspace_bytes(rows, internal::splines::max_knot_count(rows, options), options);
}

/// The cubic spline f that minimizes sum w (y - f(x))^2 + lambda * integral of f''^2. x may come in any order and with
/// ties. The curve stays in the workspace, and the rest of the memory is free again afterwards.
template <Scalar T>
Result<SplineFit<T>> fit_spline(In<T> x, In<T> y, const SplineOptions<T>& options, Workspace& workspace);

}  // namespace wilks
