#include "quantile_knots.hpp"

#include <algorithm>

#include "smooth_basis.hpp"

namespace wilks::internal::smooths {

template <Scalar T>
Result<Index> choose_quantile_knots(const Data<T>& data, const SmoothMargin<T>& margin, Out<T> knots, Workspace scratch,
                                    Executor* executor) {
  const In<T> x = margin.x;
  const auto [lower, upper] = margin.limits;
  const KnotScratch<T> arrays(x.size(), scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  Index present = 0;
  for (Index row = 0; row < x.size(); ++row) {
    if (data.weight(row) == 0) continue;
    const T value = is_nan(lower) ? x[row] : wrap_into_period(x[row], lower, upper);
    if (!is_finite(value)) return Error{Error::Code::bad_value, "a predictor is NaN or infinite", row};
    arrays.sorted[present++] = {value, 0};
  }
  if (present == 0) return make_error(Error::Code::bad_value, "every row has weight 0");
  if (!is_nan(lower)) {
    for (const T limit : margin.limits) arrays.sorted[present++] = {limit, 0};
  }
  const std::span<SortItem<T>> values = arrays.sorted.first(present);
  sort_by_key(values, arrays.sort_buffer, executor);
  const auto same_key = [](const SortItem<T>& a, const SortItem<T>& b) { return a.key == b.key; };
  const auto distinct = static_cast<Index>(std::unique(values.begin(), values.end(), same_key) - values.begin());

  // Knot i lies a fraction i / (count - 1) of the way through the distinct values, between two of them if need be.
  const Index count = std::min(knots.size(), distinct);
  knots[count - 1] = values[distinct - 1].key;
  for (Index i = 0; i + 1 < count; ++i) {
    const Index below = i * (distinct - 1) / (count - 1);
    const T fraction = static_cast<T>(i * (distinct - 1) % (count - 1)) / static_cast<T>(count - 1);
    knots[i] = values[below].key + fraction * (values[below + 1].key - values[below].key);
  }
  const T range = knots[count - 1] - knots[0];
  if (!is_finite(range) || (range > 0 && range < smallest_normal<T> / epsilon<T>)) {
    return make_error(Error::Code::bad_value,
                      "the range of a smooth's variable is too large or small: change its units");
  }

  // Knots that differ by the rounding of the range, as 0.3 and 0.1 + 0.2 do, are one.
  const auto coincide = [range](T a, T b) { return b - a <= 16 * epsilon<T> * range; };
  return static_cast<Index>(std::unique(knots.data(), knots.data() + count, coincide) - knots.data());
}

template Result<Index> choose_quantile_knots(const Data<float>&, const SmoothMargin<float>&, Out<float>, Workspace,
                                             Executor*);
template Result<Index> choose_quantile_knots(const Data<double>&, const SmoothMargin<double>&, Out<double>, Workspace,
                                             Executor*);

}  // namespace wilks::internal::smooths
