#pragma once

// The second half of solving a Problem: back substitution in its factor, from right to left.

#include "factorization.hpp"

namespace wilks::internal::splines {

/// An estimate, with its error as a combination of four independent errors. See CyclicSolution for any further ones.
template <Numbers V, Index error_count = 4>
struct RandomVariable {
  V value;
  V errors[error_count];

  WILKS_INLINE void add(const V& multiple, const RandomVariable& other) {
    value += multiple * other.value;
    WILKS_UNROLL
    for (Index k = 0; k < error_count; ++k) errors[k] += multiple * other.errors[k];
  }

  /// Makes the error the independent one of that number.
  WILKS_INLINE void set_error(Index number) {
    WILKS_UNROLL
    for (Index k = 0; k < error_count; ++k) errors[k] = V(k == number ? 1 : 0);
  }
};

/// The solution on one interval at a time, from the last to the first, with its covariance (B'WB + lambda S)^-1.
///
/// The covariance is kept as a factor, so that a leverage is a sum of squares. The usual recurrence for the band of an
/// inverse subtracts, and has no digits left when there are many knots.
template <Numbers V, Index error_count = 4>
class Solution {
 public:
  using T = ElementOf<V>;
  using Variable = RandomVariable<V, error_count>;
  Variable c{}, d{}, e{}, next_e{};

  WILKS_INLINE explicit Solution(const BandTriangle<V>& last) {
    Variable* const unknowns[] = {&c, &d, &e};
    WILKS_UNROLL
    for (Index step = 1; step <= 3; ++step) {
      const Index k = 3 - step;
      unknowns[k]->value = last.rows[k].response;
      unknowns[k]->set_error(k);
      variances_[k] = V(1) / last.rows[k].weight;
      WILKS_UNROLL
      for (Index later = k + 1; later < 3; ++later) unknowns[k]->add(-last.rows[k].entries[later], *unknowns[later]);
    }
  }

  /// Moves to the interval on the left, with this pivot and data.
  WILKS_INLINE void step_left(const Pivot<V>& pivot, const IntervalData<T>& interval_data) {
    reduce_to_three_errors();
    variances_[3] = V(1) / pivot.weight;
    next_e = e;
    e.value = pivot.response;
    e.set_error(3);
    e.add(-pivot.on_c, c);
    e.add(-pivot.on_d, d);
    e.add(-pivot.on_e, next_e);
    d.add(V(-interval_data.curvature_gap), e);
    c.add(V(-interval_data.slope_gap), d);
  }

  /// A row times the unknowns.
  WILKS_INLINE Variable times(const T* row) const {
    Variable sum{};
    sum.add(V(row[0]), c);
    sum.add(V(row[1]), d);
    sum.add(V(row[2]), e);
    sum.add(V(row[3]), next_e);
    return sum;
  }

  /// Of a row with this weight and fitted value. At interpolation, rounding alone could take it past 1.
  WILKS_INLINE V leverage(const Variable& fit, T weight) const {
    return smaller(V(weight) * covariance(fit, fit), V(1));
  }

  WILKS_INLINE V covariance(const Variable& a, const Variable& b) const {
    const auto term = [&](Index k) WILKS_KERNEL { return variances_[k] * a.errors[k] * b.errors[k]; };
    return (term(0) + term(1)) + (term(2) + term(3));
  }

 private:
  /// Three estimates need only three independent errors. Gram-Schmidt finds them: c's error, the part of d's that c's
  /// does not predict, and the part of e's that neither does.
  WILKS_INLINE void reduce_to_three_errors() {
    const V c_variance = covariance(c, c);
    const V d_on_c = covariance(d, c) / c_variance;
    const V e_on_c = covariance(e, c) / c_variance;
    Variable new_in_d = d, new_in_e = e;
    new_in_d.add(-d_on_c, c);
    new_in_e.add(-e_on_c, c);
    const V d_variance = covariance(new_in_d, new_in_d) + V(smallest_normal<T>);
    const V e_on_d = covariance(new_in_e, new_in_d) / d_variance;
    new_in_e.add(-e_on_d, new_in_d);

    variances_[2] = covariance(new_in_e, new_in_e);
    variances_[1] = d_variance;
    variances_[0] = c_variance;
    c.set_error(0);
    d.set_error(1);
    e.set_error(2);
    d.errors[0] = d_on_c;
    e.errors[0] = e_on_c;
    e.errors[1] = e_on_d;
  }

  V variances_[4]{};
};

template <Numbers V>
WILKS_INLINE Solution<V> start_solution(const Problem<ElementOf<V>>& /*problem*/, const BandTriangle<V>& last) {
  return Solution<V>(last);
}

/// The same back substitution without the covariance.
template <Scalar T>
struct Unknowns {
  T c = 0, d = 0, e = 0, next_e = 0;

  static Unknowns solve_last_knot(const BandTriangle<T>& last) {
    const T e = last.rows[2].response;
    const T d = last.rows[1].response - last.rows[1].entries[2] * e;
    return {last.rows[0].response - last.rows[0].entries[1] * d - last.rows[0].entries[2] * e, d, e, 0};
  }

  void step_left(const Pivot<T>& pivot, const IntervalData<T>& interval_data) {
    next_e = e;
    e = pivot.response - pivot.on_c * c - pivot.on_d * d - pivot.on_e * next_e;
    d -= interval_data.curvature_gap * e;
    c -= interval_data.slope_gap * d;
  }

  T multiply_row(const T* row) const { return row[0] * c + row[1] * d + row[2] * e + row[3] * next_e; }
};

}  // namespace wilks::internal::splines
