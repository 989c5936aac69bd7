#include "sample.hpp"

#include <algorithm>

#include "../../linalg/compensated_sum.hpp"

namespace wilks::internal::splines {
namespace {

/// Lists the rows of positive weight, and finds the scales of their weights and responses.
template <Scalar T>
Result<Index> list_weighted_rows(In<T> x, Sample<T>& sample, std::span<SortItem<T>> list) {
  const auto bad_row = [](const char* message, Index row) { return Error{Error::Code::bad_value, message, row}; };
  const bool is_weighted = !sample.weights.empty() || !sample.frequencies.empty();
  CompensatedSum<T> count, total_weight;
  T min_total_weight = infinity<T>, min_y = infinity<T>, max_y = -infinity<T>;
  Index present = 0;
  for (Index row = 0; row < x.size(); ++row) {
    if (is_weighted) {
      const T weight = sample.weight(row), copies = sample.copies(row);
      if (weight < 0 || !is_finite(weight)) return bad_row("a weight is negative or not finite", row);
      if (copies < 0 || !is_finite(copies)) return bad_row("a frequency is negative or not finite", row);
      if (weight == 0 || copies == 0) continue;
      count.add(copies);
      total_weight.add(weight * copies);
      min_total_weight = smaller(min_total_weight, weight * copies);
    }
    if (!is_finite(x[row])) return bad_row("x is not finite", row);
    if (!is_finite(sample.y[row])) return bad_row("y is not finite", row);
    min_y = smaller(min_y, sample.y[row]);
    max_y = larger(max_y, sample.y[row]);
    list[present++] = {x[row], static_cast<std::uint32_t>(row)};
  }
  if (!is_finite(total_weight.total)) return make_error(Error::Code::bad_value, "the sum of the weights overflows");

  sample.count = is_weighted ? count.total : T(present);
  sample.mean_weight = is_weighted ? total_weight.total / count.total : 1;
  sample.min_total_weight = is_weighted ? min_total_weight / sample.mean_weight : 1;
  sample.center = smaller(larger(T(0), min_y), max_y);  // The point of y's range nearest 0 loses no precision in y.
  sample.spread = min_y < max_y ? larger(max_y - sample.center, sample.center - min_y) : 1;
  return present;
}

/// The x of copy number `position`, from 0.
template <Scalar T>
T x_of_copy(const Sample<T>& sample, T position) {
  if (sample.frequencies.empty()) return sample.sorted[std::min(Index(position), sample.sorted.size() - 1)].key;
  CompensatedSum<T> passed;
  for (const SortItem<T>& item : sample.sorted) {
    passed.add(sample.copies(item.index));
    if (passed.total > position) return item.key;
  }
  return sample.sorted.back().key;
}

/// Interpolates between the two nearest copies, as R's default quantile does.
template <Scalar T>
T quantile_of_x(const Sample<T>& sample, T probability) {
  const T position = probability * larger(sample.count - 1, 0);
  const T fraction = position < T(1U << 31) ? position - T(static_cast<std::uint32_t>(position)) : 0;
  const T below = x_of_copy(sample, position - fraction);
  return below + fraction * (x_of_copy(sample, position - fraction + 1) - below);
}

/// Gives each x that is within the tolerance of the first of its pool that first value. Returns the number of pools.
template <Scalar T>
Index pool_close_values(std::span<SortItem<T>> sorted, T tolerance) {
  Index pools = 1;
  T first = sorted.front().key;
  for (SortItem<T>& item : sorted) {
    const bool is_apart = item.key - first >= tolerance;
    pools += is_apart;
    item.key = first = is_apart ? item.key : first;
  }
  return pools;
}

}  // namespace

template <Scalar T>
Result<Sample<T>> sort_sample(In<T> x, In<T> y, const SplineOptions<T>& options, std::span<SortItem<T>> sorted,
                              std::span<SortItem<T>> sort_buffer) {
  const Error too_few =
      make_error(Error::Code::not_determined, "a smoothing spline needs at least four distinct values of x");
  Sample<T> sample{.y = y, .weights = options.weights, .frequencies = options.frequencies};
  const Result<Index> present = list_weighted_rows<T>(x, sample, sorted);
  if (!present) return present.error();
  if (*present == 0) return too_few;

  sample.sorted = sorted = sorted.first(*present);
  sort_by_key(sorted, sort_buffer, options.executor);
  sample.range = sorted.back().key - sorted.front().key;
  if (!is_finite(sample.range)) return make_error(Error::Code::bad_value, "the range of x overflows");

  const T interquartile = quantile_of_x(sample, T(0.75)) - quantile_of_x(sample, T(0.25));
  // Across a long gap the coefficients grow with its length, and their rounding reaches the fit among the other rows.
  if (interquartile > 0 && interquartile / 1000 < epsilon<T> * sample.range) {
    return make_error(Error::Code::bad_value, "some x is too far from the rest for this precision; transform x");
  }
  sample.tolerance = larger(T(1e-6) * (interquartile > 0 ? interquartile : sample.range), smallest_normal<T>);
  sample.distinct = pool_close_values(sorted, sample.tolerance);
  sample.range = sorted.back().key - sorted.front().key;  // Pooling may have moved the last x.
  if (sample.distinct < 4) return too_few;
  return sample;
}

template Result<Sample<float>> sort_sample<float>(In<float>, In<float>, const SplineOptions<float>&,
                                                  std::span<SortItem<float>>, std::span<SortItem<float>>);
template Result<Sample<double>> sort_sample<double>(In<double>, In<double>, const SplineOptions<double>&,
                                                    std::span<SortItem<double>>, std::span<SortItem<double>>);

}  // namespace wilks::internal::splines
