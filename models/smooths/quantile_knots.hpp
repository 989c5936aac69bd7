#pragma once

#include "../../linalg/base/workspace.hpp"
#include "../../linalg/sort.hpp"
#include "smooth.hpp"

namespace wilks::internal::smooths {

template <Scalar T>
struct KnotScratch {
  std::span<SortItem<T>> sorted, sort_buffer;

  constexpr KnotScratch(Index rows, Workspace& workspace)
      : sorted(workspace.allocate<SortItem<T>>(add_sizes(rows, Index{2}))),
        sort_buffer(workspace.allocate<SortItem<T>>(get_sort_scratch_count(add_sizes(rows, Index{2})))) {}
};

/// Writes knots at even quantiles of the distinct values that x takes in the rows of positive weight, and returns how
/// many: the smaller of knots.size() and the number of distinct values. Any limits count as values, and x is wrapped
/// into them.
template <Scalar T>
Result<Index> choose_quantile_knots(const Data<T>& data, const SmoothMargin<T>& margin, Out<T> knots, Workspace scratch,
                                    Executor* executor);

}  // namespace wilks::internal::smooths
