#pragma once

#include <array>

#include "shape.hpp"

namespace wilks {

/// A fitted cubic spline on K knots, in the units of x and y. Beyond the first and last knots it is a straight line,
/// unless it is cyclic: then those knots bound one period.
///
/// It refers to nothing but these arrays, so it can be saved and rebuilt. The derivatives have coefficients of their
/// own, because differences of `coefficients` lose their digits where knots are close.
template <Scalar T>
struct SplineCurve {
  enum class Quantity { value, slope, curvature, integral, std_error, inverse };

  /// At t beyond an end knot, the variance is the knot's + 2 t covariance + t^2 slope_variance.
  struct End {
    T covariance = 0;  ///< Of the value and the slope.
    T slope_variance = 0;
  };

  std::span<const T> knots{};
  std::span<const T> coefficients{};  ///< K + 2, of the cubic B-splines.
  std::span<const T> slopes{};        ///< K + 1, of the quadratic B-splines that make f'.
  std::span<const T> curvatures{};    ///< f'' at each knot.
  std::span<const T> covariance{};    ///< 4 (K + 2): entry 4 j + k belongs to coefficients j and j + k.
  std::array<End, 2> ends{};          ///< At the first knot and the last.
  SplineShape shape = SplineShape::unconstrained;

  T value(T x) const;
  T slope(T x) const;
  T curvature(T x) const;
  T integral(T from, T to) const;

  /// The posterior standard deviation of value(x). Bands made from it cover as claimed on average over x.
  T std_error(T x) const;

  /// The x at which value(x) = y, in O(log K) time. If the curve is constant at y over an interval, it is a point of
  /// that interval. NaN if the curve never reaches y, or if `shape` is not increasing or decreasing.
  T inverse(T y) const;

  /// One quantity at each x. Integrals start from the first knot.
  void evaluate(Quantity quantity, In<T> x, Out<T> results) const;
};

}  // namespace wilks
