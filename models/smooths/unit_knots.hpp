#pragma once

#include <algorithm>

#include "../../linalg/simd/pack.hpp"

namespace wilks::internal::smooths {

/// The knots scaled to [0, 1], and the B-spline coefficients of some simple splines on them.
template <Scalar T>
struct UnitKnots {
  std::span<const T> knots;

  T get_distance(Index from, Index to) const { return (knots[to] - knots[from]) / (knots.back() - knots.front()); }

  /// B-spline i's coefficient in the line f(x) = x is the mean of knots i - 2 to i. This is its excess over j's.
  T get_line_coefficient(Index i, Index j = 0) const {
    const auto clamp_index = [&](Index k) { return std::clamp<Index>(k, 2, knots.size() + 1) - 2; };
    T sum = 0;
    for (Index k = 0; k < 3; ++k) sum += get_distance(clamp_index(j + k), clamp_index(i + k));
    return sum / 3;
  }

  /// The integral of f'' for the curvature basis function of a knot, whose f'' is 1 there and 0 at the other knots.
  T get_slope_change(Index knot) const {
    return get_distance(std::max<Index>(knot, 1) - 1, std::min(knot + 1, knots.size() - 1)) / 2;
  }

  /// Adds that function to `column`. It is 0 on one side and linear on the other. The linear part goes on the shorter
  /// side, which loses fewer digits.
  void add_curvature(Index knot, std::span<T> column) const {
    const T side = get_distance(0, knot) < T(0.5) ? -1 : 1;
    for (Index i = 0; i < column.size(); ++i)
      column[i] += get_slope_change(knot) * larger(side * get_line_coefficient(i, knot + 1), T(0));
  }
};

}  // namespace wilks::internal::smooths
