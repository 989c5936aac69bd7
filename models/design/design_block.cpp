#include "design_block.hpp"

#include <algorithm>
#include <utility>

#include "../../linalg/products.hpp"
#include "../../linalg/triangular.hpp"
#include "runs.hpp"

namespace wilks::internal {
namespace {

/// Zeroes the rows of weight 0, and finds the largest magnitude that is left in each column.
template <Scalar T, Scalar Stored>
void erase_rows(In<T> weights, MatrixView<Stored> values, Out<T> sizes) {
  dispatch<T>([=]<class V>() WILKS_KERNEL {
    for (Index k = 0; k < values.columns; ++k) {
      Stored* const column = values.column(k).data();
      V largest(0);
      for (Index i = 0; i < values.rows; i += lanes<V>) {
        const V value = select(load<V>(&weights[i]) > V(0), load_as<V>(column + i), V(0));
        largest = larger(largest, abs(value));
        store_as(column + i, value);
      }
      sizes[k] = reduce_max(largest);
    }
  });
}

template <Scalar T>
void update_max_magnitudes(In<T> values, Out<T> maxima) {
  dispatch<T>([=]<class V>() WILKS_KERNEL {
    for (Index i = 0; i < values.size(); i += lanes<V>)
      store(&maxima[i], larger(load<V>(&maxima[i]), abs(load<V>(&values[i]))));
  });
}

}  // namespace

template <Scalar T>
void DesignBlock<T>::bind(const Design<T>& design, const Scaling<T>& scaling) {
  raw_columns_.design = &design;
  scaling_ = &scaling;
  is_cached_ = has_ones_ = has_inputs_ = false;
}

template <Scalar T>
void DesignBlock<T>::find_inputs() {
  raw_columns_.for_each_term([&](const Term<T>& term, const auto& offsets) {
    for (Index k = 0; k < term.width(); ++k) {
      InputColumn<T>& input = inputs_[offsets.value + k] = {};
      if (!term.has_values() || term.columns() == 0) continue;
      const Index j = offsets.coefficient + (term.is_dense() ? k : 0);
      input = {&term.values(0, k), term.values.row_stride, scaling_->scale[j],
               -scaling_->center[j] * scaling_->scale[j]};
    }
  });
  has_inputs_ = true;
}

template <Scalar T>
void DesignBlock<T>::load(Index first_row, Index row_count, Prefetcher* prefetcher) {
  if (is_cached_ && first_row == first_row_) return;
  write({inputs_, first_row, row_count, false, prefetcher}, BlockStorage::native);
}

template <Scalar T>
void DesignBlock<T>::load_with_product(Index first_row, Index row_count, Prefetcher* prefetcher, In<T> raw_beta,
                                       Out<T> eta, BlockStorage storage) {
  if (is_dense())
    return write({inputs_, first_row, row_count, false, prefetcher, raw_beta.data(), eta.data()}, storage);
  load(first_row, row_count, prefetcher);
  add_product(raw_beta, eta);
}

template <Scalar T>
void DesignBlock<T>::write(ColumnLoad<T> request, BlockStorage storage) {
  if (!has_inputs_) find_inputs();
  request.has_ones = std::exchange(has_ones_, true) && storage == storage_ && request.row_count == row_count_;
  first_row_ = request.first_row;
  row_count_ = request.row_count;
  values_.rows = round_up(row_count_, max_lane_count);
  storage_ = storage;
  is_cached_ = storage == BlockStorage::native;
  if (storage == BlockStorage::single) return load_columns(request, get_single_dense(), sizes_);
  load_columns(request, values_, sizes_);
  if (!is_dense()) write_raw_indices(request.prefetcher);
}

template <Scalar T>
void DesignBlock<T>::write_raw_indices(Prefetcher* prefetcher) {
  dispatch<T>([this, prefetcher]<class V>() WILKS_KERNEL {
    raw_columns_.for_each_term([&](const Term<T>& term, const auto& offsets) WILKS_KERNEL {
      if (term.is_dense()) return;
      if (prefetcher != nullptr) prefetcher->mark_one_read();
      for (Index k = 0; k < term.width(); ++k) {
        std::ranges::transform(term.codes.subspan(first_row_, row_count_),
                               &raw_indices_(0, offsets.value + k - raw_columns_.dense_columns),
                               [first = static_cast<Code>(offsets.raw + k)](Code code) { return first + code; });
      }
    });
  });
}

template <Scalar T>
void DesignBlock<T>::erase_zero_weight_rows(In<T> weights) {
  if (std::ranges::find(weights.first(row_count_), T(0)) == weights.first(row_count_).end()) return;
  has_ones_ = false;
  if (storage_ == BlockStorage::single) return erase_rows<T>(weights, get_single_dense(), sizes_);
  erase_rows<T>(weights, values_, sizes_);
}

template <Scalar T>
void DesignBlock<T>::divide_dense_by(InMatrix<T> upper, Workspace scratch) {
  divide_by_upper<T>(values_.block(0, 0, values_.rows, upper.columns), upper, scratch);
  is_cached_ = has_ones_ = false;
}

template <Scalar T>
InMatrix<float> DesignBlock<T>::border_single(In<T> u) const {
  for (Index j = 0; storage_ == BlockStorage::native && j < raw_columns_.dense_columns; ++j) {
    mixed_precision::convert<T>(values_.column(j), single_values_.column(j));
  }
  return border<float>(single_values_, u);
}

template <Scalar T>
void DesignBlock<T>::find_row_sizes(T min_size, Out<T> sizes) const {
  std::ranges::fill(sizes, min_size);
  for (Index k = 0; k < values_.columns; ++k) {
    if (sizes_[k] > min_size) update_max_magnitudes<T>(values_.column(k), sizes);
  }
}

template <Scalar T>
void DesignBlock<T>::convert_to_raw(In<T> beta, Out<T> raw_beta) const {
  const auto is_eliminated = [](const Term<T>& term) -> bool { return term.is_eliminated; };
  if (!supports_elimination || std::ranges::none_of(raw_columns_.design->terms, is_eliminated))
    return raw_columns_.to_raw(beta, raw_beta);
  raw_columns_.for_each_term([&](const Term<T>& term, const auto& offsets) {
    const In<T> coefficients = beta.subspan(offsets.coefficient, term.columns());
    const Out<T> raw = raw_beta.subspan(offsets.raw, term.raw_columns());
    const Design<T> alone{0, {&term, 1}};
    if (!term.is_eliminated) return RawColumns<T>{&alone}.to_raw(coefficients, raw);
    for (const Code level : term.codes.subspan(first_row_, row_count_))
      raw[level] = level < term.dropped ? 0 : coefficients[level - term.dropped];
  });
}

template <Scalar T>
void DesignBlock<T>::add_product(In<T> raw_beta, Out<T> eta) const {
  wilks::add_product<T>(get_dense(), raw_beta.first(get_dense().columns), eta);
  runs::for_each_run(*this, [raw_beta, eta, count = row_count_]<class Run>(const Run run) {
    for (Index i = 0; i < count; ++i) {
      T sum = eta[i];
      WILKS_UNROLL for (Index k = 0; k < Run::width; ++k) sum += run.value(i, k) * raw_beta[run.column(i, k)];
      eta[i] = sum;
    }
  });
}

template <Scalar T>
void DesignBlock<T>::add_transposed_product(In<T> u, Out<T> raw_sum) const {
  wilks::add_product<T>(get_dense().transposed(), u, raw_sum.first(get_dense().columns));
  runs::for_each_run(*this, [u, raw_sum, count = row_count_]<class Run>(const Run run) {
    for (Index i = 0; i < count; ++i) {
      const T score = u[i];
      WILKS_UNROLL for (Index k = 0; k < Run::width; ++k) raw_sum[run.column(i, k)] += run.value(i, k) * score;
    }
  });
}

template <Scalar T>
void DesignBlock<T>::expand(Index first_row, MatrixView<T> rows) const {
  raw_columns_.for_each_term([&](const Term<T>& term, const auto& offsets) {
    const MatrixView<T> out = rows.block(0, offsets.coefficient, rows.rows, term.columns());
    for (Index j = 0; j < out.columns; ++j) {
      if (term.is_dense()) {
        std::copy_n(&values_(first_row, offsets.value + j), out.rows, &out(0, j));
      } else {
        std::fill_n(&out(0, j), out.rows, T(0));
      }
    }
    if (term.is_dense() || out.columns == 0) return;
    const auto codes = term.codes.subspan(first_row_ + first_row, std::min(out.rows, row_count_ - first_row));
    for (Index k = 0; k < term.width(); ++k) {
      const T* const values = &values_(first_row, offsets.value + k);
      for (Index j = 0; j < term.contrasts.columns; ++j) {
        for (Index i = 0; i < codes.size(); ++i) out(i, j) += values[i] * term.contrasts(codes[i] + k, j);
      }
      // A dropped level writes 0 to the first column, which avoids a branch. Only a later k can write there too.
      for (Index i = 0, dropped = term.dropped; !term.has_contrasts() && i < codes.size(); ++i) {
        const Index level = codes[i] + k;
        const T entries[] = {0, values[i]};
        out(i, std::max(level, dropped) - dropped) = entries[level >= dropped ? 1 : 0];
      }
    }
  });
}

template class DesignBlock<float>;
template class DesignBlock<double>;

}  // namespace wilks::internal
