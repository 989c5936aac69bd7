#pragma once

#include "../../linalg/base/result.hpp"
#include "../../linalg/sort.hpp"
#include "options.hpp"

namespace wilks::internal::splines {

/// The rows that a spline is fitted to, in order of x, with the weights scaled to mean 1 and y to within [-1, 1].
template <Scalar T>
struct Sample {
  std::span<const SortItem<T>> sorted{};  ///< The x and number of each row of positive weight. Pooled rows have one x.
  std::span<const T> y{}, weights{}, frequencies{};

  Index distinct = 0;  ///< Values of x, after pooling.
  T tolerance = 0;     ///< Values of x closer than this were pooled.
  T range = 0;         ///< The unit of x in the penalty: its range, or the period of a cyclic spline.
  T count = 0;         ///< n: the sum of the frequencies.
  T mean_weight = 1;
  T min_total_weight = 0;
  T center = 0;  ///< y = center + spread * response
  T spread = 1;

  T response(Index row) const { return (y[row] - center) / spread; }
  T weight(Index row) const { return weights.empty() ? 1 : weights[row] / mean_weight; }
  T copies(Index row) const { return frequencies.empty() ? 1 : frequencies[row]; }
  T total_weight(Index row) const { return weight(row) * copies(row); }

  /// Prefetches the row that comes a fixed distance after this item of `sorted`. The caller's arrays are in another
  /// order, so each access would be a cache miss.
  WILKS_INLINE void prefetch_after(const SortItem<T>& item) const {
    constexpr std::ptrdiff_t ahead = 32;
    if (!has_simd || &sorted.back() - &item < ahead) return;
    const Index row = (&item + ahead)->index;
    WILKS_PREFETCH(&y[row]);
    if (!weights.empty()) WILKS_PREFETCH(&weights[row]);
    if (!frequencies.empty()) WILKS_PREFETCH(&frequencies[row]);
  }
};

/// Checks, sorts and pools the rows. `sorted` and `sort_buffer` are memory for the sort.
template <Scalar T>
Result<Sample<T>> sort_sample(In<T> x, In<T> y, const SplineOptions<T>& options, std::span<SortItem<T>> sorted,
                              std::span<SortItem<T>> sort_buffer);

}  // namespace wilks::internal::splines
