#pragma once

#include "../../linalg/simd/dispatch.hpp"
#include "grouped_rows.hpp"

namespace wilks::internal {

/// The arrays that the kernels read, as plain pointers that stay in registers.
struct KernelRows {
  KernelRows(const GroupedRows& rows, In<double> row_weights)
      : values(rows.values.data()),
        levels(rows.levels.data()),
        weights(row_weights.data()),
        group_starts(rows.group_starts.data()),
        width(rows.shape.width),
        factor_count(rows.shape.factor_count) {}

  /// Requests a later row's values, from this lane on. The processor's own prefetching stops at each page.
  WILKS_INLINE void prefetch_values(Index row, Index lane = 0) const {
    WILKS_PREFETCH(values + row * width + lane + GroupedRows::prefetch_distance);
  }

  /// Calls `visit` with each secondary level of a row. The first two are outside the loop, whose setup costs as much.
  WILKS_INLINE void for_each_secondary_level(Index row, const auto& visit) const {
    const Code* const row_levels = levels + row * factor_count;
    if (factor_count < 2) return;
    visit(Index{row_levels[1]});
    if (factor_count < 3) return;
    visit(Index{row_levels[2]});
    for (Index k = 3; k < factor_count; ++k) visit(Index{row_levels[k]});
  }

  /// Returns `x` less one row's secondary effects. `effects` points to a lane of a panel.
  template <class V>
  WILKS_INLINE V subtract_effects(V x, Index row, const double* effects) const {
    for_each_secondary_level(row, [&](Index level) WILKS_KERNEL { x -= load<V>(effects + level * panel_width); });
    return x;
  }

  /// Adds `term` to the sum of each of a row's secondary levels. `sums` points to a lane of a panel.
  template <class V>
  WILKS_INLINE void add_to_levels(const V& term, Index row, double* sums) const {
    for_each_secondary_level(row, [&](Index level) WILKS_KERNEL {
      store(sums + level * panel_width, load<V>(sums + level * panel_width) + term);
    });
  }

  /// Returns X beta plus the secondary effects in one row. `beta` is padded with zeros.
  template <class V>
  WILKS_INLINE double predict_row(Index row, const double* beta, const double* alpha) const {
    prefetch_values(row);
    V products = load<V>(values + row * width) * load<V>(beta);
    for (Index j = lanes<V>; j < width; j += lanes<V>)
      products += load<V>(values + row * width + j) * load<V>(beta + j);
    double sum = 0;
    for_each_secondary_level(row, [&](Index level) WILKS_KERNEL { sum += alpha[level]; });
    return sum + sum_of_lanes(products);
  }

  const double* values;
  const Code* levels;
  const double* weights;
  const Code* group_starts;
  Index width;
  Index factor_count;
};

WILKS_INLINE double invert_weight_sum(double sum) { return sum > smallest_normal<double> ? 1 / sum : 0; }

}  // namespace wilks::internal
