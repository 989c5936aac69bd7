#include "row_variances.hpp"

#include <algorithm>

#include "../../linalg/triangular.hpp"
#include "../design/row_entries.hpp"
#include "../design/runs.hpp"
#include "blocked.hpp"

namespace wilks::internal {
namespace {

/// One or four adjacent entries of each row of a block. Row i has them from raw column column(i) on.
template <Scalar T>
struct EntryRun {
  MatrixView<const T> values;
  Index position;
  const Code* columns;  ///< None for a dense entry, whose column is its position.

  WILKS_INLINE T value(Index i, Index k) const { return values.column(k)[i]; }
  WILKS_INLINE Index column(Index i) const { return columns != nullptr ? columns[i] : position; }
};

template <Scalar T, class Visit>
void for_each_entry_run(const DesignBlock<T>& block, const Visit& visit) {
  const auto entries = [&](Index position, Index width) {
    return block.get_values().block(0, position, block.get_row_count(), width);
  };
  for (Index position = 0; position < block.get_dense().columns; ++position)
    visit(EntryRun<T>{entries(position, 1), position, nullptr});
  runs::for_each_run(block, [&]<class Run>(const Run& run) {
    const Index width = Run::is_factors ? 1 : Run::width;
    for (Index position = run.position; position < run.position + Run::width; position += width) {
      visit(EntryRun<T>{entries(position, width), position, block.get_raw_indices(position)});
    }
  });
}

/// Adds to each row's `sums`, which are a Group wide, the part of V z that the right run gives the left one.
template <class Group, Index width, Scalar T>
void add_run_product(const EntryRun<T> left, const EntryRun<T> right, InMatrix<T> v, Index count, T* sums) {
  const T factor = right.position == left.position ? 1 : 2;
  dispatch<T>([=]<class V>() WILKS_KERNEL {
    for (Index i = 0; i < count; ++i) {
      const T* const cell = v.data + left.column(i) + right.column(i) * v.column_stride;
      Group product = load<Group>(cell) * repeat<Group, V>(right.value(i, 0));
      for (Index k = 1; k < width; ++k) {
        product = multiply_add(load<Group>(cell + k * v.column_stride), repeat<Group, V>(right.value(i, k)), product);
      }
      store(sums + i * lanes<Group>,
            multiply_add(product, repeat<Group, V>(factor), load<Group>(sums + i * lanes<Group>)));
    }
  });
}

template <Scalar T>
Index count_entry_runs(const Design<T>& design) {
  Index count = 0;
  for (const Term<T>& term : design.terms)
    count += term.is_dense() ? term.width() : term.width() / 4 + term.width() % 4;
  return count;
}

/// Sets `raw` to C V C', where the model matrix is the raw one times C. V may be in the corner of `raw`.
template <Scalar T>
void transform_to_raw_columns(const BlockReader<T>& rows, InMatrix<T> v, MatrixView<T> raw) {
  const Out<T> column = rows.get_idle_block().raw_vector;
  const auto transform_columns = [&](InMatrix<T> from) {
    for (Index j = 0; j < from.columns; ++j) {
      rows.get_raw_columns().to_raw(from.column(j), column);
      std::ranges::copy(column, raw.column(j).begin());
    }
  };
  transform_columns(v);
  for (Index j = 0; j < v.columns; ++j) {
    for (Index i = j + 1; i < raw.rows; ++i) std::swap(raw(i, j), raw(j, i));
  }
  transform_columns(raw.block(0, 0, v.rows, raw.columns));
}

}  // namespace

template <Scalar T>
RowVariances<T>::RowVariances(const BlockReader<T>& rows, const FactorView<T>& factor, T condition,
                              MatrixView<T> buffer, InMatrix<T> inverse)
    : factor_(factor.dense) {
  if (factor.arrow) {
    factored_inverse_.buffer = buffer;
    factored_inverse_.invert(*factor.arrow, rows.get_kernel_scratch());
    scaling_ = &rows.get_estimate().scaling;
    return;
  }
  const Design<T>& design = rows.get_data().x;
  if (get_buffer_size(rows.get_shape()) == 0 || !is_lookup_faster(count_entry_runs(design), rows.get_shape())) return;
  if (!(condition <= half_digits_condition<T>)) return;
  if (inverse.columns == 0) {
    const MatrixView<T> corner = buffer.block(0, 0, factor_.columns, factor_.columns);
    invert_cross_product<T>(factor_, find_diagonal_block(design), corner, rows.get_kernel_scratch());
    inverse = corner;
  }
  transform_to_raw_columns<T>(rows, inverse, buffer);
  raw_inverse_ = buffer;
}

template <Scalar T>
void RowVariances<T>::compute(Block<T>& block, T* variances) const {
  if (supports_elimination && scaling_ != nullptr) {
    for (Index i = 0; i < block.row_count; ++i) {
      const auto entries = [&](FunctionRef<void(Index, T)> visit) {
        for_each_entry(block.batch->x, *scaling_, block.first_row + i, visit);
      };
      variances[i] = block.weight[i] > 0 ? factored_inverse_.compute_row_variance(entries) : 0;
    }
    return;
  }
  if (raw_inverse_.columns > 0) return compute_from_inverse(block, variances);
  const MatrixView<T> whitened = block.expanded_rows.block(0, 0, block.get_padded_size(), factor_.columns);
  block.z.expand(0, whitened);
  divide_by_upper<T>(whitened, factor_, Workspace{block.kernel_scratch});
  dispatch<T>([whitened, variances, count = block.row_count]<class V>() WILKS_KERNEL {
    for_each_pack<V>(count, [=]<class P>(Index i) WILKS_KERNEL {
      P sum(0);
      for (Index j = 0; j < whitened.columns; ++j) {
        const P entry = load<P>(whitened.column(j).data() + i);
        sum = multiply_add(entry, entry, sum);
      }
      store(variances + i, sum);
    });
  });
}

/// Each pair of runs is taken once, with the wider on the left, where it fills a vector.
template <Scalar T>
void RowVariances<T>::compute_from_inverse(Block<T>& block, T* variances) const {
  using Wide = std::conditional_t<has_simd, Pack<T, 4>, T>;  // Without SIMD every run has width 1.
  const Index count = block.row_count;
  T* const sums = Workspace{block.kernel_scratch}.allocate<T>(4 * count).data();
  std::fill_n(variances, count, T(0));
  for_each_entry_run(block.z, [&](const EntryRun<T>& left) {
    const Index width = left.values.columns;
    std::fill_n(sums, width * count, T(0));
    for_each_entry_run(block.z, [&](const EntryRun<T>& right) {
      if (right.values.columns < width) return add_run_product<Wide, 1>(left, right, raw_inverse_, count, sums);
      if (right.values.columns > width || right.position > left.position) return;
      width == 4 ? add_run_product<Wide, 4>(left, right, raw_inverse_, count, sums)
                 : add_run_product<T, 1>(left, right, raw_inverse_, count, sums);
    });
    for (Index k = 0; k < width; ++k) {
      for (Index i = 0; i < count; ++i) variances[i] += left.value(i, k) * sums[i * width + k];
    }
  });
}

template class RowVariances<float>;
template class RowVariances<double>;

}  // namespace wilks::internal
