#include "linear.hpp"

#include <algorithm>
#include <tuple>

#include "wilks_test.hpp"

namespace wilks {

using namespace internal;

namespace {

/// Moves the residuals that satisfy `is_first` to the front, with no branch. Returns their number and their copies.
template <Scalar T>
std::pair<Index, T> partition_residuals(std::span<Residual<T>> residuals, const auto& is_first) {
  Index count = 0;
  for (Residual<T>& residual : residuals) {
    const Residual<T> moved = residual;
    residual = residuals[count];
    residuals[count] = moved;
    count += is_first(moved.value) ? 1U : 0U;
  }
  double copies = 0;
  for (const Residual<T>& residual : residuals.first(count)) copies += static_cast<double>(residual.copies);
  return {count, static_cast<T>(copies)};
}

/// Replaces each of the ascending `positions` by the value there among the residuals, sorted and repeated by their
/// frequencies. The first residual is at `start`. This is quickselect with random pivots, in expected linear time.
template <Scalar T>
void select_residuals(std::span<Residual<T>> residuals, T start, std::span<T> positions, std::uint64_t random) {
  while (!positions.empty()) {
    random = random * 6364136223846793005U + 1442695040888963407U;
    const T pivot = residuals[static_cast<Index>(random >> 33) % residuals.size()].value;
    auto [count, copies] = partition_residuals(residuals, [pivot](T value) { return value < pivot; });
    const bool is_least = count == 0;
    if (is_least)
      std::tie(count, copies) = partition_residuals(residuals, [pivot](T value) { return !(pivot < value); });
    start += copies;
    Index lower_count = 0;
    while (lower_count < positions.size() && (positions[lower_count] < start || count == residuals.size()))
      ++lower_count;
    if (is_least) {
      std::ranges::fill(positions.first(lower_count), pivot);
    } else {
      select_residuals(residuals.first(count), start - copies, positions.first(lower_count), random + 1);
    }
    residuals = residuals.subspan(count);
    positions = positions.subspan(lower_count);
  }
}

/// Retains the residuals that share a histogram bin with one of `positions`, and makes those positions among them. By
/// Chebyshev's inequality, the quartiles are within twice the root mean square.
template <Scalar T>
std::span<Residual<T>> narrow_to_positions(std::span<Residual<T>> residuals, T root_mean_square,
                                           std::span<T> positions) {
  constexpr int bin_count = 256;
  const T scale = bin_count / larger(4 * root_mean_square, epsilon_to<T>(4, 1));
  const auto get_bin = [scale](const Residual<T>& residual) {
    return static_cast<int>(smaller(larger(T(0), residual.value * scale + T(bin_count) / 2), T(bin_count - 1)));
  };
  double copies[bin_count]{};
  for (const Residual<T>& residual : residuals) copies[get_bin(residual)] += static_cast<double>(residual.copies);

  int last_bin = bin_count - 1;
  while (last_bin > 0 && copies[last_bin] == 0) --last_bin;
  bool is_retained[bin_count]{};
  const auto find_bin = [&](T position) {
    int bin = 0;
    for (double end = copies[0]; bin < last_bin && end <= static_cast<double>(position);) end += copies[++bin];
    return bin;
  };
  for (const T position : positions) is_retained[find_bin(position)] = true;
  for (T& position : positions) {
    double dropped_copies = 0;
    for (int bin = find_bin(position); bin-- > 0;) dropped_copies += is_retained[bin] ? 0 : copies[bin];
    position -= static_cast<T>(dropped_copies);
  }
  const auto is_dropped = [&](const Residual<T>& residual) { return !is_retained[get_bin(residual)]; };
  return {residuals.begin(), std::remove_if(residuals.begin(), residuals.end(), is_dropped)};
}

}  // namespace

template <Scalar T>
LinearSummary<T> linear_summary(const GlmFit<T>& fit) {
  const T df = fit.df_null - fit.df_residual;
  const T explained = df > 0 ? larger(fit.null_deviance - fit.deviance, T(0)) : 0;
  const T r_squared = df > 0 ? explained / fit.null_deviance : 0;
  return {sqrt(fit.dispersion), r_squared, 1 - (1 - r_squared) * fit.df_null / fit.df_residual,
          f_test(explained, df, fit.dispersion, fit.df_residual)};
}

template <Scalar T>
Result<std::array<T, 5>> residual_quantiles(const GlmFit<T>& fit, Workspace scratch) {
  if (!fit.data.is_in_memory()) return rows_not_in_memory;
  const Data<T>& data = fit.data;
  std::span<Residual<T>> residuals = scratch.allocate<Residual<T>>(data.x.rows);
  BlockReader<T> rows(Shape::of(data.x).fast(data.x.rows, get_worker_count(fit.options.executor)), scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  rows.set_executor(fit.options.executor);
  rows.bind(data, fit.estimate);
  rows.visit(fit.estimate.beta, [&](Block<T>& block) {
    for (Index i = 0; i < block.row_count; ++i) {
      const T copies = block.weight[i] == 0 ? 0 : data.frequencies.empty() ? 1 : data.frequencies[block.first_row + i];
      const T root_weight = data.weights.empty() ? 1 : sqrt(data.weights[block.first_row + i]);
      residuals[block.first_row + i] = {(block.y[i] - block.eta[i]) * root_weight, copies};
    }
  });
  std::array<T, 5> quantiles{infinity<T>, 0, 0, 0, -infinity<T>};
  Index count = 0;
  for (const Residual<T> residual : residuals) {
    if (residual.copies == 0) continue;
    residuals[count++] = residual;
    quantiles.front() = smaller(quantiles.front(), residual.value);
    quantiles.back() = larger(quantiles.back(), residual.value);
  }
  residuals = residuals.first(count);

  const T last = fit.observations - 1;
  std::array<T, 6> neighbors{};  // Of each quartile.
  std::array<T, 3> fractions{};
  for (Index k = 0; k < 3; ++k) {
    const T position = larger(last, T(0)) * static_cast<T>(k + 1) / 4;
    neighbors[2 * k] = static_cast<T>(static_cast<std::uint64_t>(position));
    neighbors[2 * k + 1] = neighbors[2 * k] + 1;
    fractions[k] = position - neighbors[2 * k];
  }
  if (residuals.size() > 1000)
    residuals = narrow_to_positions<T>(residuals, sqrt(fit.deviance / fit.observations), neighbors);
  // With fewer than five observations, the neighbors of different quartiles overlap.
  const Index group_size = last < 4 ? 2 : neighbors.size();
  for (Index first = 0; first < neighbors.size(); first += group_size)
    select_residuals<T>(residuals, 0, std::span{neighbors}.subspan(first, group_size), 1);
  for (Index k = 0; k < 3; ++k)
    quantiles[k + 1] = neighbors[2 * k] + fractions[k] * (neighbors[2 * k + 1] - neighbors[2 * k]);
  return quantiles;
}

template LinearSummary<float> linear_summary(const GlmFit<float>&);
template LinearSummary<double> linear_summary(const GlmFit<double>&);
template Result<std::array<float, 5>> residual_quantiles(const GlmFit<float>&, Workspace);
template Result<std::array<double, 5>> residual_quantiles(const GlmFit<double>&, Workspace);

}  // namespace wilks
