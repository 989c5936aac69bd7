#include "basis_check.hpp"

#include <algorithm>

#include "../design/row_entries.hpp"
#include "../distributions/random.hpp"
#include "../regression/leverage.hpp"

namespace wilks {

using namespace internal;

namespace internal::additive {
namespace {

template <class Item>
void shuffle_items(std::span<Item> items, Random& random) {
  for (Index i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random.below(i)]);
}

/// Divides the observations, in which a row occurs as often as its frequency, into one stratum for each entry of
/// `rows`, and draws one from each. If there are as many strata as observations, that is all of them in order.
template <Scalar T>
void draw_observations(const Data<T>& data, std::uint64_t observation_count, std::span<Index> rows, Random& random) {
  const std::uint64_t size = observation_count / rows.size(), remainder = observation_count % rows.size();
  const auto get_stratum_start = [&](Index k) { return size * k + remainder * k / rows.size(); };
  Index next_row = 0, row = 0;
  double frequency_sum = 0;  // A float cannot count past 2^24.
  for (Index k = 0; k < rows.size(); ++k) {
    const std::uint64_t width = std::min<std::uint64_t>(get_stratum_start(k + 1) - get_stratum_start(k), 1U << 30U);
    const auto position = static_cast<double>(get_stratum_start(k) + random.below(static_cast<Index>(width)));
    for (; frequency_sum <= position && next_row < data.x.rows; ++next_row) {
      if (data.weight(next_row) == 0) continue;
      row = next_row;
      frequency_sum += static_cast<double>(get_frequency(data, row));
    }
    rows[k] = row;
  }
}

template <Scalar T>
T compute_deviance_residual(const GlmFit<T>& fit, Index row) {
  const Data<T>& data = fit.data;
  const auto multiply_row = [&](In<T> vector) {
    T product = 0;
    for_each_entry(data.x, fit.estimate.scaling, row, [&](Index j, T z) { product += z * vector[j]; });
    return product;
  };
  for (Index k = 0; k < fit.estimate.separation.count; ++k) {
    if (abs(multiply_row(fit.estimate.separation.directions.column(k))) > 1) return 0;
  }
  // The family's kernels take whole vectors, so every lane holds this row.
  alignas(Workspace::alignment) T lanes[14][max_lane_count] = {};
  auto& [eta, y, mu, slope, bend, log_mu, log_slope, complement, log_complement, log_complement_slope, deviance, score,
         information, variance_slope] = lanes;
  std::ranges::fill(eta, multiply_row(fit.estimate.beta) + (data.offset.empty() ? 0 : data.offset[row]));
  std::ranges::fill(y, data.y[row]);
  const Mean<T*> means{mu, slope, bend, log_mu, log_slope, complement, log_complement, log_complement_slope};
  fit.options.link.invert(fit.options.family.traits().range, eta, means);
  fit.options.family.fit_rows(y, means, {deviance, score, information, variance_slope});
  const T size = deviance[0] > 0 ? sqrt(deviance[0] * data.weight(row) / get_frequency(data, row)) : 0;
  return y[0] < mu[0] ? -size : size;
}

template <Scalar T>
T sum_squared_differences(In<T> values) {
  T sum = 0;
  for (Index i = 1; i < values.size(); ++i) sum += (values[i] - values[i - 1]) * (values[i] - values[i - 1]);
  return sum;
}

/// Orders `items` along a path on which neighbors are close in every margin from `margin` on: it cuts that margin into
/// strips, and runs up and down them in turn.
template <Scalar T>
void sort_along_path(const Smooth<T>& smooth, Index margin, bool is_descending, std::span<SortItem<T>> items,
                     const BasisCheckArrays<T>& arrays) {
  const auto [x, knot_count, lambda, is_cyclic, limits] = smooth.get_margin(margin);
  for (SortItem<T>& item : items) {
    const T value = x[arrays.rows[item.index]];
    item.key =
        (is_descending ? -1 : 1) * (is_nan(limits[0]) ? value : smooths::wrap_into_period(value, limits[0], limits[1]));
  }
  sort_by_key(items, arrays.sort_buffer);
  const auto remaining = static_cast<T>(smooth.get_margin_count() - margin);
  if (margin + 1 >= smooth.get_margin_count() || items.empty()) return;
  const auto strip_count = static_cast<Index>(exp(log(static_cast<T>(items.size())) / remaining) + T(0.5));
  for (Index strip = 0; strip < strip_count; ++strip) {
    const Index first = strip * items.size() / strip_count, end = (strip + 1) * items.size() / strip_count;
    sort_along_path(smooth, margin + 1, strip % 2 == 1, items.subspan(first, end - first), arrays);
  }
}

}  // namespace
}  // namespace internal::additive

template <Scalar T>
Result<void> check_basis_sizes(const GamFit<T>& fit, Smooths<T> smooths, const BasisCheckOptions& options,
                               std::span<BasisCheck<std::type_identity_t<T>>> checks, Workspace scratch) {
  using namespace additive;
  const auto has_all_rows = [&](const Smooth<T>& smooth) {
    return bool(internal::smooths::check_smooth(smooth, fit.data.x.rows));
  };
  if (checks.size() != smooths.size() || !std::ranges::all_of(smooths, has_all_rows))
    return make_error(Error::Code::bad_size, "each smooth needs an x for each row, and an entry of checks");
  if (fit.status == Status::not_converged) return fit_did_not_converge;
  const auto observation_count = static_cast<std::uint64_t>(smaller(fit.observations, T(1e18)));
  const auto sample_size = static_cast<Index>(std::min<std::uint64_t>(observation_count, options.max_sample_size));
  const BasisCheckArrays<T> arrays(sample_size, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  std::ranges::fill(checks, BasisCheck<T>{});
  if (sample_size < 3 || smooths.empty()) return {};

  Random random(options.seed, 0);
  draw_observations(fit.data, observation_count, arrays.rows, random);
  // Ties in x keep this order. In the table's order, rows sorted by y or copies of a row would look like a pattern.
  shuffle_items(arrays.rows, random);
  for (Index i = 0; i < sample_size; ++i) arrays.residuals[i] = compute_deviance_residual<T>(fit, arrays.rows[i]);
  const auto size = static_cast<T>(sample_size);
  const T expected_sum = 2 * dot<T>(arrays.residuals, arrays.residuals) * (size - 1) / size;
  if (!(expected_sum > 0)) return {};

  for (Index k = 0; k < smooths.size(); ++k) {
    if (smooths[k].kind == SmoothKind::random) continue;
    for (Index i = 0; i < sample_size; ++i) arrays.order[i].index = static_cast<std::uint32_t>(i);
    sort_along_path(smooths[k], 0, false, arrays.order, arrays);
    for (Index i = 0; i < sample_size; ++i) arrays.ordered_residuals[i] = arrays.residuals[arrays.order[i].index];
    checks[k] = {sum_squared_differences<T>(arrays.ordered_residuals) / expected_sum, 0};
  }
  // The null distribution is the same for all the smooths.
  for (Index permutation = 0; permutation < options.permutation_count; ++permutation) {
    shuffle_items(arrays.residuals, random);
    const T index = sum_squared_differences<T>(arrays.residuals) / expected_sum;
    for (BasisCheck<T>& check : checks) check.p_value += index < check.index ? T(1) : 0;
  }
  for (BasisCheck<T>& check : checks) check.p_value /= static_cast<T>(options.permutation_count);
  return {};
}

template Result<void> check_basis_sizes(const GamFit<float>&, Smooths<float>, const BasisCheckOptions&,
                                        std::span<BasisCheck<float>>, Workspace);
template Result<void> check_basis_sizes(const GamFit<double>&, Smooths<double>, const BasisCheckOptions&,
                                        std::span<BasisCheck<double>>, Workspace);

}  // namespace wilks
