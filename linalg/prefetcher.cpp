#include "prefetcher.hpp"

#include <algorithm>

namespace wilks::internal {

void Prefetcher::start_block(Index first_row, Index row_count, Index next_row) {
  // A prefetch maps no page, so until this is read, each prefetch of it may walk the page table.
  if (has_simd) static_cast<void>(*static_cast<const volatile std::byte*>(&PrefetchCursor::idle));
  const bool was_predicted = first_row == next_row_ && prefetched_count_ >= array_count_;
  prefetched_count_ = was_predicted ? prefetched_count_ - array_count_ : 0;
  target_count_ = next_row != no_index ? 2 * array_count_ : 0;
  previous_cost_ = std::max<Index>(cost_, 1);
  read_count_ = cost_ = credit_ = 0;
  first_row_ = first_row;
  next_row_ = next_row;
  row_count_ = row_count;
}

PrefetchCursor Prefetcher::spend_credit(Index rows_per_iteration) {
  if (rows_per_iteration != burst && credit_ >= 2 * previous_cost_) get_next_cursor(burst);
  return get_next_cursor(rows_per_iteration);
}

/// A loop prefetches one cache line in each iteration. If that would not cover the rows, all are prefetched at once.
PrefetchCursor Prefetcher::get_next_cursor(Index rows_per_iteration) {
  constexpr Index line_bytes = 64;
  credit_ -= std::min(credit_, previous_cost_);
  if (prefetched_count_ >= target_count_) return {};
  const bool is_next_block = prefetched_count_ >= array_count_;
  const Array& array = arrays_[is_next_block ? prefetched_count_ - array_count_ : prefetched_count_];
  const std::byte* const start = array.start + (is_next_block ? next_row_ : first_row_) * array.row_bytes;
  ++prefetched_count_;
  if (rows_per_iteration * array.item_bytes <= line_bytes) return {start, rows_per_iteration * array.item_bytes};
  for (Index byte = 0; byte < row_count_ * array.item_bytes; byte += line_bytes) WILKS_PREFETCH(start + byte);
  return {};
}

}  // namespace wilks::internal
