#include "problem.hpp"

#include <algorithm>

#include "penalty.hpp"
#include "reduce_rows.hpp"

namespace wilks::internal::splines {
namespace {

/// Over an interval of length h the penalty is h (e[j]^2 + e[j] e[j+1] + e[j+1]^2) / 3. Completing the square in
/// e[j] leaves a multiple of e[j+1]^2, which is carried into the next interval.
template <Scalar T>
void initialize_intervals(Problem<T>& problem) {
  const std::span<const T> knots = problem.knots;
  const std::span<const SortItem<T>> rows = problem.sample.sorted;
  const Index last = problem.intervals();
  T carried = 0;
  auto row = rows.begin();
  for (Index j = 0; j < problem.interval_table.size(); ++j) {
    const auto gap = [&](Index intervals) {  // The mean length of this many intervals, ending with number j.
      const T start = knots[std::min(j + 1 - std::min(intervals, j + 1), last)];
      return (knots[std::min(j + 1, last)] - start) / problem.sample.range / T(intervals);
    };
    const T third = gap(1) / 3;
    const T weight = carried + third;
    const T link = j < last ? third / 2 / weight : 0;
    carried = third - weight * link * link;
    while (row != rows.end() && (j >= last || row->key < knots[j])) ++row;
    problem.interval_table[j] = {gap(3), gap(2), weight, link, static_cast<Index>(row - rows.begin())};
  }
}

/// The traces of B'WB and of the penalty matrix each go without their first two and last three entries, unless that
/// would leave none.
template <Scalar T>
T ratio_of_traces(const Problem<T>& problem) {
  const Index size = problem.data.size();
  const auto get_trace_contribution = [size](Index first, const BandRow<T>& row) {
    T sum = 0;
    for (Index k = 0; k < band_width; ++k) {
      if (size < 6 || (first + k >= 2 && first + k + 3 < size)) sum += row.weight * row.entries[k] * row.entries[k];
    }
    return sum;
  };
  T data = 0, penalty = 0;
  for (Index j = 0; j < size; ++j) data += get_trace_contribution(j, problem.data[j]);
  for (Index j = 0; j < problem.intervals(); ++j) {
    for (const BandRow<T>& row : curvature_rows(problem.knots, j, problem.sample.range)) {
      penalty += get_trace_contribution(j, row);
    }
  }
  return data / penalty;
}

template <Scalar T>
void rewrite_in_differences(Problem<T>& problem) {
  for (Index j = 0; j < problem.data.size(); ++j) {
    const Index interval = std::min(j, problem.intervals() - 1);
    T* entries = problem.data[j].entries;
    std::array<T, 4> row{};
    for (Index k = j - interval; k < band_width; ++k) row[k] = entries[k - (j - interval)];
    row = problem.in_differences(interval, row);
    for (Index k = 0; k < band_width; ++k) entries[k] = row[k];
  }
}

}  // namespace

template <Scalar T>
void reduce(Problem<T>& problem, std::span<BandTriangle<T>> triangles, Executor* executor) {
  initialize_intervals(problem);
  reduce_rows(problem, triangles, executor);
  problem.trace_ratio = ratio_of_traces(problem);
  rewrite_in_differences(problem);
}

template void reduce<float>(Problem<float>&, std::span<BandTriangle<float>>, Executor*);
template void reduce<double>(Problem<double>&, std::span<BandTriangle<double>>, Executor*);

}  // namespace wilks::internal::splines
