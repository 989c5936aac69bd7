#include "row_working_set.hpp"

#include <algorithm>

#include "../design/row_entries.hpp"

namespace wilks::internal {

template <Scalar T>
RowWorkingSet<T>::RowWorkingSet(const BlockedEvaluator<T>& evaluator)
    : RowArrays<T>(evaluator.sums.rows.get_idle_block()),
      reader_(evaluator.sums.rows),
      capacity_(reader_.get_data().is_in_memory() && are_passes_dominant(evaluator)
                    ? std::min(max_capacity, reader_.get_shape().block_rows)
                    : 0) {}

template <Scalar T>
void RowWorkingSet<T>::insert(Index row) {
  if (capacity_ == 0) return;
  has_insertions_ = true;
  if (std::find(rows_, rows_ + row_count, row) != rows_ + row_count) return;
  rows_[insertion_count_++ % capacity_] = row;
  row_count = std::min(insertion_count_, capacity_);
}

template <Scalar T>
void RowWorkingSet<T>::load() {
  const Data<T>& data = reader_.get_data();
  multiply(reader_.get_estimate().beta, this->eta);
  for (Index i = 0; i < row_count; ++i) {
    this->y[i] = data.y[rows_[i]];
    this->weight[i] = 1;
    if (!data.offset.empty()) this->eta[i] += data.offset[rows_[i]];
  }
  has_insertions_ = false;
}

template <Scalar T>
void RowWorkingSet<T>::multiply(In<T> coefficients, T* product) const {
  for (Index i = 0; i < row_count; ++i) {
    T sum = 0;
    for_each_entry(reader_.get_data().x, reader_.get_estimate().scaling, rows_[i],
                   [&](Index j, T z) { sum += z * coefficients[j]; });
    product[i] = sum;
  }
}

template <Scalar T>
void RowWorkingSet<T>::copy_row(Index index, Out<T> entries) const {
  std::ranges::fill(entries, T(0));
  for_each_entry(reader_.get_data().x, reader_.get_estimate().scaling, rows_[index],
                 [&](Index j, T z) { entries[j] = z; });
}

template <Scalar T>
void RowWorkingSet<T>::find_row_sizes(T min_size, T* sizes) const {
  for (Index i = 0; i < row_count; ++i) {
    T size = min_size;
    for_each_entry(reader_.get_data().x, reader_.get_estimate().scaling, rows_[i],
                   [&](Index /*column*/, T z) { size = larger(size, abs(z)); });
    sizes[i] = size;
  }
}

template class RowWorkingSet<float>;
template class RowWorkingSet<double>;

}  // namespace wilks::internal
