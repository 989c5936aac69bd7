#pragma once

#include <optional>
#include <string_view>

#include "../../linalg/base/scalar.hpp"

namespace wilks {

/// A constraint that holds at every x. Increasing and decreasing curves may be constant over an interval. These values
/// are part of the stored format.
enum class SplineShape : unsigned char { unconstrained, increasing, decreasing, convex, concave, cyclic };

constexpr bool is_monotone(SplineShape shape) {
  return shape == SplineShape::increasing || shape == SplineShape::decreasing;
}

namespace internal::splines {

/// In the order of SplineShape.
inline constexpr std::string_view shape_names[] = {"unconstrained", "increasing", "decreasing",
                                                   "convex",        "concave",    "cyclic"};

constexpr std::string_view get_shape_name(SplineShape shape) { return shape_names[static_cast<Index>(shape)]; }

constexpr std::optional<SplineShape> find_shape(std::string_view name) {
  for (Index k = 0; k < std::size(shape_names); ++k) {
    if (shape_names[k] == name) return static_cast<SplineShape>(k);
  }
  return std::nullopt;
}

/// The number of whole periods from `lower` to x, to rounding. Adding 1.5 / epsilon rounds to the nearest integer.
template <Scalar T>
T count_periods(T x, T lower, T period) {
  constexpr T shift = T(1.5) / epsilon<T>;
  return ((x - lower) / period - T(0.5) + shift) - shift;
}

/// Moves x by whole periods to between `lower` and `upper`, to rounding.
template <Scalar T>
T wrap_into_period(T x, T lower, T upper) {
  return x - count_periods(x, lower, upper - lower) * (upper - lower);
}

/// The sign of the derivative that `shape` constrains.
template <Scalar T>
constexpr T get_shape_sign(SplineShape shape) {
  return shape == SplineShape::increasing || shape == SplineShape::convex ? 1 : -1;
}

}  // namespace internal::splines
}  // namespace wilks
