#pragma once

// The least squares problem of a smoothing spline, reduced once so that each lambda costs O(knots) whatever the rows:
//
//     minimize  sum w (y - f(x))^2 + lambda * integral of f''^2,    with x scaled to [0, 1].
//
// In the B-spline coefficients c, the penalty's entries grow as knots approach each other, and must cancel exactly to
// leave a straight line unpenalized. In floating point they do not. So each interval's four coefficients c[j..j+3] are
// replaced by their divided differences, which are the B-spline coefficients of f' and f'':
//
//     d[j] = (c[j+1] - c[j]) / slope_gap[j],    e[j] = (d[j+1] - d[j]) / curvature_gap[j] = f'' at knot j.
//
// The unknowns of interval j are then (c[j], d[j], e[j], e[j+1]), and the penalty touches only the last two.

#include <algorithm>

#include "../../linalg/banded.hpp"
#include "../../linalg/base/workspace.hpp"
#include "basis.hpp"
#include "sample.hpp"

namespace wilks::internal::splines {

/// What belongs to coefficient j, and to the knot and interval of that number where there is one.
template <Scalar T>
struct IntervalData {
  T slope_gap, curvature_gap;
  T penalty_weight, penalty_link;  ///< The penalty is the sum of penalty_weight (e[j] + penalty_link e[j+1])^2.
  Index first_row;                 ///< Where the interval starts among the sorted rows.
};

template <Scalar T>
struct Problem {
  static constexpr bool is_cyclic = false;
  static constexpr T min_df = 2;  ///< The dimension of the penalty's null space.

  Sample<T> sample{};
  std::span<const T> knots{};
  std::span<IntervalData<T>> interval_table{};
  std::span<BandRow<T>> data{};   ///< The triangle of the data, a row for each coefficient: see data_of.
  T residual_sum_of_squares = 0;  ///< The residual sum of squares that no spline on these knots removes.
  T trace_ratio = 0;              ///< R's r, in lambda = r 256^(3 spar - 1).
  ContinuationCallback should_continue{};

  bool is_cancelled() const { return should_continue && !should_continue(); }

  Index intervals() const { return knots.size() - 1; }
  T get_max_df() const { return T(sample.distinct < data.size() ? sample.distinct : data.size()); }

  /// The rank of the basis at the data, which is the df at a lambda of 0. Each independent row fills one of `data`.
  Index get_rank() const {
    return static_cast<Index>(std::ranges::count_if(data, [](const BandRow<T>& row) { return row.weight > 0; }));
  }

  std::span<const SortItem<T>> rows_of(Index interval) const {
    return sample.sorted.subspan(interval_table[interval].first_row,
                                 interval_table[interval + 1].first_row - interval_table[interval].first_row);
  }

  /// The reduced rows on an interval's unknowns: one, or for the last interval the four that remain.
  std::span<const BandRow<T>> data_of(Index interval) const {
    return data.subspan(interval, interval + 1 < intervals() ? 1 : band_width);
  }

  /// Rewrites a row on an interval's four coefficients as one on its unknowns.
  std::array<T, 4> in_differences(Index interval, const std::array<T, 4>& row) const {
    const IntervalData<T>* interval_data = &interval_table[interval];
    const T on_d2 = row[3] * interval_data[2].slope_gap;
    const T on_d1 = (row[2] + row[3]) * interval_data[1].slope_gap + on_d2;
    const T on_c1 = row[1] + row[2] + row[3];
    return {row[0] + on_c1, on_c1 * interval_data[0].slope_gap + on_d1, on_d1 * interval_data[0].curvature_gap,
            on_d2 * interval_data[1].curvature_gap};
  }
};

template <Scalar T>
struct CyclicProblem;

/// Fills in a problem that has its sample, its knots, and storage for an IntervalData and a row of data for each
/// coefficient. `triangles` is scratch, one for each worker.
template <Scalar T>
void reduce(Problem<T>& problem, std::span<BandTriangle<T>> triangles, Executor* executor);

}  // namespace wilks::internal::splines
