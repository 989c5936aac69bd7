#include "elimination.hpp"

#include <algorithm>

#include "../../linalg/simd/dispatch.hpp"
#include "tabulation.hpp"

namespace wilks {

using namespace internal;

namespace {

template <Scalar T>
bool is_eliminable_with(const Term<T>& term, const Term<T>& factor) {
  return !term.is_dense() && term.width() == 1 && !term.has_contrasts() && term.levels == factor.levels &&
         term.codes.data() == factor.codes.data();
}

/// One of the numbers that each row of a block holds, in a term that is not eliminated.
template <Scalar T>
struct BorderEntries {
  Index position;  ///< Among the numbers that a row holds.
  const T* values;
  const Code* raw_indices;  ///< Null for a dense column.
  Index raw_shift;          ///< The raw columns of the eliminated terms before this one.

  Index get_raw_index(Index row) const { return raw_indices != nullptr ? raw_indices[row] - raw_shift : position; }
};

template <Scalar T>
void for_each_border_entries(const DesignBlock<T>& block, FunctionRef<void(const BorderEntries<T>&)> visit) {
  Index raw_shift = 0;
  block.get_raw_columns().for_each_term([&](const Term<T>& term, const auto& offsets) {
    if (term.is_eliminated) return void(raw_shift += term.levels);
    for (Index position = offsets.value; position < offsets.value + term.width(); ++position) {
      visit({position, block.get_values().column(position).data(),
             term.is_dense() ? nullptr : block.get_raw_indices(position), raw_shift});
    }
  });
}

/// The sums of one eliminated term, for each row of a block.
template <Scalar T>
struct LevelCells {
  T* sums;
  Index stride;
  const Code* raw_indices;
  Index first_raw_index;

  WILKS_INLINE T* get_cells(Index row) const { return sums + (raw_indices[row] - first_raw_index) * stride; }
};

/// Adds each row's weight times its entries in `columns` to its cells from `first` on. A transposition makes the
/// products of a row adjacent.
template <Scalar T>
void add_level_products(const T* weights, const T* const (&columns)[max_tabulation_width], Index row_count,
                        LevelCells<T> level_cells, Index first) {
  level_cells.sums += first;
  dispatch<T>([&]<class V>() WILKS_KERNEL {
    const LevelCells<T> cells = level_cells;
    for_each_pack<V>(row_count, [&, weights]<class P>(Index i) WILKS_KERNEL {
      if (i + 3 * lanes<P> <= row_count) {
        WILKS_UNROLL for (Index k = 0; k < lanes<P>; ++k) WILKS_PREFETCH(cells.get_cells(i + 2 * lanes<P> + k));
      }
      P products[max_tabulation_width];
      WILKS_UNROLL for (Index k = 0; k < max_tabulation_width; ++k) products[k] =
          load<P>(weights + i) * load<P>(columns[k] + i);
      interleave(products);
      WILKS_UNROLL for (Index k = 0; k < max_tabulation_width; ++k) {
        T* const cell = cells.get_cells(i + k * lanes<P> / max_tabulation_width) + k * lanes<P> % max_tabulation_width;
        store(cell, load<P>(cell) + products[k]);
      }
    });
  });
}

/// The same for the coded terms of the border, whose cells start at `first`.
template <Scalar T>
void add_coded_products(const DesignBlock<T>& block, const T* weights, LevelCells<T> cells, Index first) {
  for_each_border_entries<T>(block, [&](const BorderEntries<T>& entries) {
    for (Index i = 0; entries.raw_indices != nullptr && i < block.get_row_count(); ++i)
      cells.get_cells(i)[first + entries.get_raw_index(i)] += weights[i] * entries.values[i];
  });
}

}  // namespace

template <Scalar T>
bool eliminate_largest_factor(std::span<Term<T>> terms, Index min_column_count) {
  const auto for_each_product = [terms](const Term<T>& factor, const auto& visit) {
    Index count = 0;
    for (Term<T>& term : terms) {
      if (is_eliminable_with(term, factor) && ++count <= ArrowSize::max_block_size) visit(term);
    }
  };
  const Term<T>* largest = nullptr;
  for (const Term<T>& factor : terms) {
    if (!supports_elimination || factor.levels * ArrowSize::max_block_size < min_column_count) continue;
    Index column_count = 0;
    for_each_product(factor, [&](const Term<T>& term) { column_count += term.columns(); });
    if (column_count == 0 || column_count < min_column_count) continue;
    largest = &factor;
    min_column_count = column_count + 1;
  }
  if (largest == nullptr) return false;
  for (Term<T>& term : terms) term.is_eliminated = false;
  for_each_product(*largest, [](Term<T>& term) { term.is_eliminated = true; });
  return true;
}

template <Scalar T>
Result<void> internal::check_eliminated_terms(const Data<T>& data) {
  const Term<T>* factor = nullptr;
  Index count = 0;
  for (const Term<T>& term : data.x.terms) {
    if (!term.is_eliminated) continue;
    if (!data.is_in_memory()) return rows_not_in_memory;
    if (factor == nullptr) factor = &term;
    if (!is_eliminable_with(term, *factor) || ++count > ArrowSize::max_block_size) {
      return make_error(Error::Code::bad_option,
                        "Term::is_eliminated is for at most 16 terms that share their codes and levels, each with a "
                        "width of 1 and no contrasts");
    }
  }
  return {};
}

template <Scalar T>
void internal::assign_positions(const Design<T>& design, ArrowFactor<T>& factor) {
  std::ranges::fill(factor.columns, no_index);
  Index column = 0, slot = 0, border_position = factor.size.get_border_start();
  for (const Term<T>& term : design.terms) {
    for (Index k = 0; k < term.columns(); ++k, ++column) {
      const Index position =
          term.is_eliminated ? (term.dropped + k) * factor.size.block_size + slot : border_position++;
      factor.positions[column] = position;
      factor.columns[position] = column;
    }
    slot += term.is_eliminated ? 1U : 0U;
  }
}

template <Scalar T>
void internal::tabulate_levels(const DesignBlock<T>& block, In<T> weights, MatrixView<T> border_sums,
                               MatrixView<T> level_sums, Workspace scratch) {
  const Index row_count = block.get_row_count(), block_size = level_sums.rows - border_sums.rows;
  T* const weighted = scratch.allocate<T>(row_count).data();
  T* const zeros = scratch.allocate<T>(max_tabulation_width > 1 ? row_count : 0).data();
  if (max_tabulation_width > 1) std::fill_n(zeros, row_count, T(0));
  const auto weigh = [=](const T* values) {
    for (Index i = 0; i < row_count; ++i) weighted[i] = weights[i] * values[i];
  };

  for_each_border_entries<T>(block, [&](const BorderEntries<T>& right) {
    if (right.raw_indices == nullptr) return;
    weigh(right.values);
    for_each_border_entries<T>(block, [&](const BorderEntries<T>& left) {
      for (Index i = 0; left.position <= right.position && i < row_count; ++i)
        border_sums(left.get_raw_index(i), right.get_raw_index(i)) += weighted[i] * left.values[i];
    });
  });

  const T* slot_values[ArrowSize::max_block_size]{};
  const Code* levels = nullptr;
  Index slot_count = 0, first_raw_index = 0;
  block.get_raw_columns().for_each_term([&](const Term<T>& term, const auto& offsets) {
    if (!term.is_eliminated) return;
    slot_values[slot_count++] = block.get_values().column(offsets.value).data();
    levels = block.get_raw_indices(offsets.value);
    first_raw_index = offsets.raw;
  });
  for (Index slot = 0; slot < slot_count; ++slot) {
    weigh(slot_values[slot]);
    const LevelCells<T> cells{&level_sums(0, slot), block_size * level_sums.column_stride, levels, first_raw_index};
    // The products with the slots from this one on, and with the dense columns, are adjacent.
    const InMatrix<T> dense = block.get_dense();
    const Index end = block_size + dense.columns;
    for (Index first = slot - slot % max_tabulation_width; first < end; first += max_tabulation_width) {
      const T* columns[max_tabulation_width];
      for (Index k = 0, entry = first; k < max_tabulation_width; ++k, ++entry) {
        columns[k] = entry < slot || entry >= end ? zeros
                     : entry < block_size         ? slot_values[entry]
                                                  : dense.column(entry - block_size).data();
      }
      add_level_products<T>(weighted, columns, row_count, cells, first);
    }
    add_coded_products<T>(block, weighted, cells, block_size);
  }
}

template bool eliminate_largest_factor(std::span<Term<float>>, Index);
template bool eliminate_largest_factor(std::span<Term<double>>, Index);
template Result<void> internal::check_eliminated_terms(const Data<float>&);
template Result<void> internal::check_eliminated_terms(const Data<double>&);
template void internal::assign_positions(const Design<float>&, ArrowFactor<float>&);
template void internal::assign_positions(const Design<double>&, ArrowFactor<double>&);
template void internal::tabulate_levels<float>(const DesignBlock<float>&, In<float>, MatrixView<float>,
                                               MatrixView<float>, Workspace);
template void internal::tabulate_levels<double>(const DesignBlock<double>&, In<double>, MatrixView<double>,
                                                MatrixView<double>, Workspace);

}  // namespace wilks
