#include "row_sample.hpp"

#include <algorithm>

#include "../design/row_entries.hpp"
#include "../distributions/random.hpp"
#include "weighted_rows.hpp"

namespace wilks::internal {
namespace {

/// A fit-independent measure of a row's influence, which is about 3 for a typical row: 1, plus the mean square of its
/// standardized predictors, plus the relative divergence of its response from the mean response.
template <Scalar T>
class InfluenceMeasure {
 public:
  /// Estimates the mean response and the mean divergence from evenly spaced rows of `data`.
  InfluenceMeasure(const Data<T>& data, const Family<T>& family, const Scaling<T>& scaling)
      : family_(family), scaling_(scaling), row_width_(static_cast<T>(Shape::of(data.x).row_width)) {
    mean_y_ = compute_mean(data, [](T y) { return y; });
    mean_natural_parameter_ = family.theta(mean_y_);
    mean_divergence_ = compute_mean(data, [this](T y) { return compute_divergence(y); });
    if (family.traits().range == Range::unit) mean_divergence_ = std::max(mean_divergence_, 1 / T(pilot_row_count));
  }

  T operator()(const Data<T>& batch, Index row) const {
    T sum_of_squares = 0;
    for_each_entry(batch.x, scaling_, row, [&](Index /*column*/, T z) { sum_of_squares += z * z; });
    const T divergence = mean_divergence_ > 0 ? compute_divergence(batch.y[row]) / mean_divergence_ : 0;
    const T influence = 1 + sum_of_squares / row_width_ + divergence;
    return influence < 1 / epsilon<T> ? influence : 1 / epsilon<T>;  // The solver rejects a NaN later.
  }

 private:
  static constexpr Index pilot_row_count = 1024;

  template <class Function>
  static T compute_mean(const Data<T>& data, const Function& function) {
    T sum = 0;
    T count = 0;
    for (Index row = 0; row < data.x.rows; row += 1 + data.x.rows / pilot_row_count) {
      if (data.weight(row) == 0) continue;
      sum += function(data.y[row]);
      ++count;
    }
    return sum / count;
  }

  /// The symmetrized Kullback-Leibler divergence, or 0 for a y on a bound of the family, where it is infinite.
  /// Binary responses are all on a bound, so proportions use the squared distance, which favors the rarer outcome.
  T compute_divergence(T y) const {
    if (family_.traits().range == Range::unit) return (y - mean_y_) * (y - mean_y_);
    const T divergence = (y - mean_y_) * (family_.theta(y) - mean_natural_parameter_);
    return is_finite(divergence) ? abs(divergence) : 0;
  }

  const Family<T>& family_;
  const Scaling<T>& scaling_;
  T row_width_;
  T mean_y_ = 0;
  T mean_natural_parameter_ = 0;
  T mean_divergence_ = 0;
};

constexpr auto has_greater_key = [](const auto& a, const auto& b) { return a.key > b.key; };

}  // namespace

template <Scalar T>
void RowSample<T>::draw(const Data<T>& source, const Family<T>& family) {
  for (const std::span<T> array : {values_, y_, weights_, offset_, influence_}) std::ranges::fill(array, T(0));
  std::ranges::fill(codes_, Code{0});
  scaling_.choose(source);

  // Each process fills its own range of slots, so a sum over the processes concatenates their samples.
  Index process_count = 1;
  all_reduce_sum(source.peers, std::span(&process_count, 1));
  const Index slot_count = std::max<Index>(y_.size() / process_count, 1);
  const Index first = source.peers != nullptr ? source.peers->rank() * slot_count : 0;
  retain_highest_priorities(source, family, first, first < y_.size() ? slot_count : 0);
  for (const std::span<T> array : {values_, y_, weights_, offset_, influence_}) all_reduce_sum(source.peers, array);
  if (!codes_.empty()) all_reduce_sum(source.peers, codes_);
  all_reduce_sum(source.peers, std::span(&source_row_count, 1));

  rank_rows();
  bind_data(source);
}

/// ranking_ is a min-heap of the retained priorities. A row is retained with probability min(1, size / threshold),
/// where size is its weight times its influence and threshold is the highest priority that was rejected.
template <Scalar T>
void RowSample<T>::retain_highest_priorities(const Data<T>& source, const Family<T>& family, Index first,
                                             Index slot_count) {
  const InfluenceMeasure<T> measure_influence(source, family, scaling_);
  const std::span<RankedRow> heap = ranking_.first(slot_count);
  Random random(0, first);
  T threshold = 0;
  source_row_count = 0;
  for_each_weighted_row(source, [&](const Data<T>& batch, Index row) {
    constexpr Index resolution = Index{1} << 30;
    const T influence = measure_influence(batch, row);
    const T priority = batch.weight(row) * influence * (T(resolution) / static_cast<T>(1 + random.below(resolution)));
    const Index index = source_row_count++;
    if (index >= slot_count) {
      if (heap.empty()) return;
      threshold = std::max(threshold, std::min(priority, heap.front().key));
      if (priority <= heap.front().key) return;
      std::ranges::pop_heap(heap, has_greater_key);
    }
    const std::span<RankedRow> used = heap.first(std::min(index + 1, slot_count));
    used.back() = {priority, index < slot_count ? first + index : used.back().index};
    copy_row(batch, row, used.back().index);
    influence_[used.back().index] = influence;
    std::ranges::push_heap(used, has_greater_key);
  });
  for (const RankedRow& row : heap.first(std::min(source_row_count, slot_count))) {
    weights_[row.index] = std::max(weights_[row.index], threshold / influence_[row.index]);
  }
}

template <Scalar T>
void RowSample<T>::copy_row(const Data<T>& batch, Index row, Index slot) {
  Index value_column = 0;
  Index code_column = 0;
  for (const Term<T>& term : batch.x.terms) {
    for (Index k = 0; k < term.values.columns; ++k) values_[value_column++ * y_.size() + slot] = term.values(row, k);
    if (!term.is_dense()) codes_[code_column++ * y_.size() + slot] = term.codes[row];
  }
  y_[slot] = batch.y[row];
  weights_[slot] = batch.weight(row);
  offset_[slot] = batch.offset.empty() ? 0 : batch.offset[row];
}

template <Scalar T>
void RowSample<T>::rank_rows() {
  Index count = 0;
  for (Index slot = 0; slot < y_.size(); ++slot) {
    if (weights_[slot] > 0) ranking_[count++] = {influence_[slot], slot};
  }
  std::ranges::make_heap(ranking_.first(count), has_greater_key);
  std::ranges::sort_heap(ranking_.first(count), has_greater_key);
  ranked = ranking_.first(count);
}

template <Scalar T>
void RowSample<T>::bind_data(const Data<T>& source) {
  const Index capacity = y_.size();
  const Index row_count = source.peers != nullptr ? capacity : ranked.size();
  const std::span<Term<T>> terms = terms_.first(source.x.terms.size());
  std::ranges::copy(source.x.terms, terms.begin());
  Index value_column = 0;
  Index code_column = 0;
  for (Term<T>& term : terms) {
    if (term.has_values()) term.values = {&values_[value_column * capacity], row_count, term.width(), 1, capacity};
    value_column += term.values.columns;
    if (!term.is_dense()) term.codes = codes_.subspan(code_column++ * capacity, row_count);
  }
  data = {.x = {row_count, terms},
          .y = y_.first(row_count),
          .weights = weights_.first(row_count),
          .offset = offset_.first(source.offset.empty() ? 0 : row_count)};
}

template class RowSample<float>;
template class RowSample<double>;

}  // namespace wilks::internal
