#include "curve.hpp"

#include <algorithm>

#include "../../linalg/compensated_sum.hpp"
#include "basis.hpp"

namespace wilks {

using namespace internal;

namespace {

template <Scalar T>
T wrap_if_cyclic(const SplineCurve<T>& curve, T x) {
  return curve.shape == SplineShape::cyclic ? splines::wrap_into_period(x, curve.knots.front(), curve.knots.back()) : x;
}

/// The nearest point to x within the knots, and the B-splines there.
template <Scalar T>
struct CurveLocation {
  CurveLocation(const SplineCurve<T>& curve, T x)
      : inside(std::clamp(wrap_if_cyclic(curve, x), curve.knots.front(), curve.knots.back())),
        beyond(curve.shape == SplineShape::cyclic ? 0 : x - inside),
        first(find_interval(curve.knots, inside)),
        basis(curve.knots, first) {}

  T inside, beyond;
  Index first;
  KnotInterval<T> basis;
};

template <Scalar T, Index N>
T combine_splines(const std::array<T, N>& splines, const T* coefficients) {
  T sum = 0;
  for (Index k = 0; k < N; ++k) sum += splines[k] * coefficients[k];
  return sum;
}

/// Simpson's rule is exact for a cubic, so it is applied between each knot and the next.
template <Scalar T>
T integrate_by_simpson(const SplineCurve<T>& curve, T from, T to) {
  const std::span<const T> knots = curve.knots;
  const T sign = to < from ? -1 : 1;
  if (to < from) std::swap(from, to);
  CompensatedSum<T> sum;
  const auto add_up_to = [&](T end) {
    sum.add((end - from) * (curve.value(from) + 4 * curve.value(from + (end - from) / 2) + curve.value(end)) / 6);
    from = end;
  };
  for (auto knot = std::upper_bound(knots.begin(), knots.end(), from); knot != knots.end() && *knot < to; ++knot) {
    add_up_to(*knot);
  }
  add_up_to(to);
  return sign * sum.total;
}

template <Scalar T>
T compute_cyclic_mean(const SplineCurve<T>& curve) {
  return integrate_by_simpson(curve, curve.knots.front(), curve.knots.back()) /
         (curve.knots.back() - curve.knots.front());
}

/// Each integral goes on from the one before if x has come only a little further, and otherwise from the last of some
/// evenly spaced knots, whose own integrals are found first.
template <Scalar T>
void integrate_to_each(const SplineCurve<T>& curve, In<T> x, Out<T> results) {
  constexpr Index max_mark_count = has_simd ? 256 : 1;
  const std::span<const T> knots = curve.knots;
  const Index stride = divide_rounding_up(knots.size(), max_mark_count);
  T to_mark[max_mark_count] = {};
  CompensatedSum<T> area;
  for (Index k = 1; k < max_mark_count && k * stride < knots.size(); ++k) {
    area.add(integrate_by_simpson(curve, knots[(k - 1) * stride], knots[k * stride]));
    to_mark[k] = area.total;
  }

  const bool is_cyclic = curve.shape == SplineShape::cyclic;
  const T mean = is_cyclic ? compute_cyclic_mean(curve) : 0;
  T reached = infinity<T>;
  for (Index i = 0; i < x.size(); ++i) {
    const T point = x[i], end = results[i] = wrap_if_cyclic(curve, point);
    if (is_nan(end)) continue;
    const Index mark = max_mark_count > 1 ? find_interval(knots, end) / stride : 0;
    if (end < reached || reached < knots[mark * stride]) {
      reached = knots[mark * stride];
      area = {};
      area.add(to_mark[mark]);
    }
    area.add(integrate_by_simpson(curve, std::exchange(reached, end), end));
    results[i] = is_cyclic ? area.total + (point - end) * mean : area.total;
    if (end < knots.front() || end > knots.back()) reached = infinity<T>;  // Its rounding may be huge.
  }
}

}  // namespace

template <Scalar T>
T SplineCurve<T>::value(T x) const {
  const CurveLocation<T> at(*this, x);
  const T end_slope = at.beyond < 0 ? slopes.front() : slopes.back();
  return combine_splines(at.basis.cubic(at.inside), &coefficients[at.first]) + at.beyond * end_slope;
}

template <Scalar T>
T SplineCurve<T>::slope(T x) const {
  const CurveLocation<T> at(*this, x);
  return combine_splines(at.basis.quadratic(at.inside), &slopes[at.first]);
}

template <Scalar T>
T SplineCurve<T>::curvature(T x) const {
  const CurveLocation<T> at(*this, x);
  return abs(at.beyond) > 0 ? 0 : combine_splines(at.basis.linear(at.inside), &curvatures[at.first]);
}

template <Scalar T>
T SplineCurve<T>::integral(T from, T to) const {
  const T start = wrap_if_cyclic(*this, from), end = wrap_if_cyclic(*this, to);
  const T area = integrate_by_simpson(*this, start, end);
  const T skipped_length = (to - end) - (from - start);
  return abs(skipped_length) > 0 ? area + skipped_length * compute_cyclic_mean(*this) : area;
}

/// The value at knot j lies between coefficients j and j + 2, so the first coefficient to reach y brackets the root
/// within three intervals. Newton's method then finds it, with bisection where a step would leave the bracket.
template <Scalar T>
T SplineCurve<T>::inverse(T y) const {
  if (!is_monotone(shape) || is_nan(y)) return not_a_number<T>;
  const T sign = splines::get_shape_sign<T>(shape);
  const auto found =
      std::partition_point(coefficients.begin(), coefficients.end(), [&](T c) { return sign * c < sign * y; });
  const auto index = static_cast<Index>(found - coefficients.begin());
  T lower = knots[std::max<Index>(index, 3) - 3], upper = knots[std::min(index, knots.size() - 1)];
  if (index == 0 || index == coefficients.size()) {
    const T excess = y - (index == 0 ? coefficients.front() : coefficients.back()), end_slope = slope(upper);
    if (end_slope != 0) return upper + excess / end_slope;
    return abs(excess) < 4 * epsilon<T> * abs(y) || excess == 0 ? upper : not_a_number<T>;
  }
  T x = lower;
  for (int iteration = 0; iteration < std::numeric_limits<T>::digits * 2; ++iteration) {
    const T excess = value(x) - y;
    (sign * excess < 0 ? lower : upper) = x;
    T next = x - excess / slope(x);
    if (excess == 0 || next == x) break;
    if (!(lower < next && next < upper)) next = lower + (upper - lower) / 2;
    if (next == lower || next == upper) break;
    x = next;
  }
  return x;
}

template <Scalar T>
T SplineCurve<T>::std_error(T x) const {
  const CurveLocation<T> at(*this, x);
  const std::array<T, 4> splines = at.basis.cubic(at.inside);
  const End& end = ends[at.beyond < 0 ? 0 : 1];
  T variance = at.beyond * (2 * end.covariance + at.beyond * end.slope_variance);
  for (Index a = 0; a < 4; ++a) {
    for (Index b = a; b < 4; ++b) {
      variance += T(a == b ? 1 : 2) * splines[a] * splines[b] * covariance[4 * (at.first + a) + b - a];
    }
  }
  return sqrt(larger(variance, 0));
}

template <Scalar T>
void SplineCurve<T>::evaluate(Quantity quantity, In<T> x, Out<T> results) const {
  if (quantity == Quantity::integral) return integrate_to_each(*this, x, results);
  for (Index i = 0; i < x.size(); ++i) {
    if (quantity == Quantity::value) results[i] = value(x[i]);
    if (quantity == Quantity::slope) results[i] = slope(x[i]);
    if (quantity == Quantity::curvature) results[i] = curvature(x[i]);
    if (quantity == Quantity::std_error) results[i] = std_error(x[i]);
    if (quantity == Quantity::inverse) results[i] = inverse(x[i]);
  }
}

template struct SplineCurve<float>;
template struct SplineCurve<double>;

}  // namespace wilks
