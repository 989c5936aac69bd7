#pragma once

#include <algorithm>
#include <utility>

#include "disjoint_sets.hpp"
#include "grouped_rows.hpp"

namespace wilks::internal {

/// Merges the levels of two factors that active rows join, and calls add_edge(row) for each row of a spanning forest.
/// `sets` must start as singletons.
///
/// Once groups have joined all the levels of a secondary factor, only the first active row of a group can be an edge.
void visit_spanning_forest(const GroupedRows& rows, Index first_factor, Index second_factor, DisjointSets& sets,
                           const auto& add_edge) {
  const bool has_primary = first_factor == 0 || second_factor == 0;
  const Index secondary = std::max(first_factor, second_factor);
  Index component_count = rows.get_end_level(secondary) - rows.first_levels[secondary];
  for (Index group = 0; group + 1 < rows.group_starts.size(); ++group) {
    bool is_joined = false;
    for (Code row = rows.group_starts[group], end_row = rows.group_starts[group + 1]; row < end_row; ++row) {
      if (!rows.is_active[row]) continue;
      if (!sets.merge_sets(rows.get_level(row, first_factor), rows.get_level(row, second_factor))) continue;
      add_edge(row);
      if (has_primary && std::exchange(is_joined, true)) --component_count;
      if (has_primary && component_count == 1) break;
    }
  }
}

}  // namespace wilks::internal
