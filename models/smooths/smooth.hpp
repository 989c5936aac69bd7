#pragma once

#include <array>
#include <optional>

#include "../../linalg/simd/pack.hpp"
#include "../design/design.hpp"
#include "../splines/shape.hpp"

namespace wilks {

/// The time to set up a smooth grows with the cube of its knots.
inline constexpr Index max_smooth_knots = 500;
/// The limit on the product of the knot counts of a tensor product.
inline constexpr Index max_tensor_columns = 1000;
inline constexpr Index max_margin_count = 3;

/// In Smooth::groups, a row in which a spline is 0.
inline constexpr Code no_group = ~Code{0};

enum class SmoothKind : unsigned char {
  spline,       ///< s(x), or with other margins te(x, z).
  interaction,  ///< ti(x, z): the tensor product of margins that each sum to zero over the rows.
  random,       ///< A normal random effect for each of `groups`. It has no margins.
};

/// One variable of a tensor product. The members are those of Smooth.
template <Scalar T>
struct SmoothMargin {
  std::span<const T> x{};
  Index knots = 5;
  std::optional<T> lambda{};
  bool is_cyclic = false;
  std::array<T, 2> limits{not_a_number<T>, not_a_number<T>};
};

/// A penalized term, with its variables. By default it is a natural cubic spline of x that sums to zero over the rows.
template <Scalar T>
struct Smooth {
  std::span<const T> x{};
  Index knots = 10;  ///< k, at even quantiles of the distinct values. Fewer are used if there are fewer values.
  std::optional<T> lambda{};  ///< Chosen by REML unless it is given.
  bool is_cyclic = false;
  /// The ends of a cyclic spline's period, into which x is wrapped. If they are NaN, they are the range of x.
  std::array<T, 2> limits{not_a_number<T>, not_a_number<T>};

  SmoothKind kind = SmoothKind::spline;
  /// The further variables of a tensor product. Those with an empty x are absent.
  std::array<SmoothMargin<T>, max_margin_count - 1> other_margins{};
  std::span<const T> by{};  ///< If not empty, it multiplies the term, and a spline is then not centered.
  /// If `group_count` is not 0, each group has its own spline with its own lambdas, or its own random effect.
  std::span<const Code> groups{};
  Index group_count = 0;
  bool penalizes_null_space = false;  ///< Adds a penalty on the part that the others leave free, such as the line.
  /// Increasing, decreasing, convex or concave, for a spline of one variable that is not cyclic.
  SplineShape shape = SplineShape::unconstrained;

  constexpr Index get_margin_count() const {
    if (kind == SmoothKind::random) return 0;
    return other_margins[0].x.empty() ? 1 : other_margins[1].x.empty() ? 2 : 3;
  }
  constexpr SmoothMargin<T> get_margin(Index index) const {
    return index == 0 ? SmoothMargin<T>{x, knots, lambda, is_cyclic, limits} : other_margins[index - 1];
  }
  constexpr void set_margin(Index index, const SmoothMargin<T>& margin) {
    if (index > 0) return void(other_margins[index - 1] = margin);
    x = margin.x, knots = margin.knots, lambda = margin.lambda, is_cyclic = margin.is_cyclic, limits = margin.limits;
  }
};

/// A random intercept for each group, or with `x` a random slope. A group with no rows has the prior's mean and
/// variance, so one more than the data have can stand for any new group.
template <Scalar T>
constexpr Smooth<T> make_random_effect(std::span<const Code> groups, Index group_count, In<T> x = {}) {
  return {.kind = SmoothKind::random, .by = x, .groups = groups, .group_count = group_count};
}

}  // namespace wilks
