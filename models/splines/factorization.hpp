#pragma once

// The first half of solving a Problem, for one lambda in each lane of V: a banded QR factorization from left to right.
// The unknowns of an interval are (c, d, e, e'), as problem.hpp defines them.

#include "problem.hpp"

namespace wilks::internal::splines {

/// The finished row of the factor that gives an interval's e from the unknowns on its right: e = response - on_c c' -
/// on_d d' - on_e e', with an error variance of 1 / weight.
template <Numbers V>
struct Pivot {
  V weight, on_c, on_d, on_e, response;
};

/// The factor's rows, with `lanes<V>` numbers stored for each entry.
template <Numbers V>
struct Pivots {
  static constexpr Index n = lanes<V>;
  ElementOf<V>* memory;

  WILKS_INLINE void set(Index interval, const Pivot<V>& pivot) const {
    ElementOf<V>* at = memory + 5 * n * interval;
    store(at, pivot.weight);
    store(at + n, pivot.on_c);
    store(at + 2 * n, pivot.on_d);
    store(at + 3 * n, pivot.on_e);
    store(at + 4 * n, pivot.response);
  }

  /// Of the first lane.
  ElementOf<V>& get_response(Index interval) const { return memory[5 * n * interval + 4 * n]; }

  WILKS_INLINE Pivot<V> get(Index interval) const {
    const ElementOf<V>* at = memory + 5 * n * interval;
    return {load<V>(at), load<V>(at + n), load<V>(at + 2 * n), load<V>(at + 3 * n), load<V>(at + 4 * n)};
  }
};

/// Moves the triangle on to the unknowns (c', d', e', e'') of the next interval, and returns the row that leaves it.
template <Numbers V>
WILKS_INLINE Pivot<V> step_right(BandTriangle<V>& triangle, const IntervalData<ElementOf<V>>& interval_data) {
  auto& [c, d, e, next_e] = triangle.rows;
  // Substitute c = c' - slope_gap d and d = d' - curvature_gap e.
  c.entries[1] -= V(interval_data.slope_gap);
  c.entries[2] -= V(interval_data.curvature_gap) * c.entries[1];
  d.entries[2] -= V(interval_data.curvature_gap);
  // Leave e in its own row alone.
  apply_givens_rotation(e, d, 2, 1);
  apply_givens_rotation(e, c, 2, 0);
  const Pivot<V> finished{e.weight, e.entries[0], e.entries[1], e.entries[3], e.response};

  // Not std::exchange: where a call is not inlined, caller and callee disagree on how a wide Pack is returned.
  c.entries[2] = c.entries[3];
  d.entries[2] = d.entries[3];
  c.entries[3] = d.entries[3] = V(0);
  e = {next_e.weight, {V(0), V(0), V(1), V(0)}, next_e.response};
  next_e = make_empty_row<V>(3);
  return finished;
}

/// Writes a pivot for each interval, and returns the triangle on (c, d, e) at the last knot.
template <Numbers V>
WILKS_INLINE BandTriangle<V> factorize(const Problem<ElementOf<V>>& problem, const V& lambda, Pivots<V> pivots) {
  BandTriangle<V> triangle;
  for (Index j = 0;; ++j) {
    const auto& interval_data = problem.interval_table[j];
    triangle.add({lambda * V(interval_data.penalty_weight), {V(0), V(0), V(1), V(interval_data.penalty_link)}, V(0)},
                 2);
    if (j == problem.intervals()) return triangle;
    for (const auto& [weight, entries, response] : problem.data_of(j)) {
      triangle.add({V(weight), {V(entries[0]), V(entries[1]), V(entries[2]), V(entries[3])}, V(response)});
    }
    pivots.set(j, step_right(triangle, interval_data));
  }
}

}  // namespace wilks::internal::splines
