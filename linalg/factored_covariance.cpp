#include "factored_covariance.hpp"

#include <algorithm>

#include "products.hpp"
#include "simd/pack.hpp"
#include "triangular.hpp"

namespace wilks::internal {
namespace {

/// Calls visit(first_row, U z, Y z) for consecutive parts of those products. Without a cofactor, Y is U / 2.
template <Scalar T, class Entries, class Visit>
void visit_border_products(const FactoredCovariance<T>& part, const Entries& z, const Visit& visit) {
  constexpr Index capacity = 128;
  for (Index first = 0; first < part.root.rows; first += capacity) {
    const Index count = std::min(capacity, part.root.rows - first);
    T by_root[capacity], by_cofactor[capacity];
    std::fill_n(by_root, count, T(0));
    std::fill_n(by_cofactor, count, T(0));
    z([&](Index column, T value) {
      const T* const root = &part.root(first, column);
      for (Index i = 0; i < count; ++i) by_root[i] += value * root[i];
      for (Index i = 0; part.is_sandwich && i < count; ++i) by_cofactor[i] += value * part.cofactor(first + i, column);
    });
    for (Index i = 0; !part.is_sandwich && i < count; ++i) by_cofactor[i] = by_root[i] / 2;
    visit(first, In<T>(by_root, count), In<T>(by_cofactor, count));
  }
}

template <Scalar T, class Entries>
T compute_border_variance(const FactoredCovariance<T>& part, const Entries& z) {
  T sum = 0;
  visit_border_products<T>(part, z, [&sum](Index /*first_row*/, In<T> by_root, In<T> by_cofactor) {
    for (Index i = 0; i < by_root.size(); ++i) sum += 2 * by_root[i] * by_cofactor[i];
  });
  return sum;
}

template <Scalar T>
auto make_nonzero_visitor(In<T> z) {
  return [z](FunctionRef<void(Index, T)> visit) {
    for (Index j = 0; j < z.size(); ++j) {
      if (z[j] != 0) visit(j, z[j]);
    }
  };
}

/// Calls visit(entries) for each row of S, or of a matrix with the same cross product. entries(f) calls f(column,
/// value) for the row's entries.
template <Scalar T, class Visit>
void for_each_sparse_row(const FactoredCovariance<T>& part, const Visit& visit) {
  const Index block_size = part.block_roots.rows;
  const auto visit_cell = [&](Index first_position, const T* values, Index stride, const auto& visit_entry) {
    for (Index slot = 0; slot < block_size; ++slot) {
      if (const Index column = part.columns[first_position + slot]; column != no_index)
        visit_entry(column, values[slot * stride]);
    }
  };
  for (Index first = 0; part.row_ends.empty() && first < part.columns.size(); first += block_size) {
    for (Index row = 0; row < block_size; ++row) {
      visit([&](const auto& visit_entry) {
        visit_cell(first, &part.block_roots(row, first), part.block_roots.column_stride, visit_entry);
      });
    }
  }
  for (Index row = 0; row < part.row_ends.size(); ++row) {
    visit([&](const auto& visit_entry) {
      for (Index cell = row == 0 ? 0 : part.row_ends[row - 1]; cell < part.row_ends[row]; ++cell)
        visit_cell(part.cell_blocks[cell] * block_size, &part.cell_entries(0, cell), 1, visit_entry);
    });
  }
}

template <Scalar T>
bool lacks_cross_terms(const FactoredCovariance<T>& part) {
  return part.has_cross_terms && part.row_ends.empty();
}

template <Scalar T>
bool spans_several_blocks(const FactoredCovariance<T>& part, In<T> z) {
  Index block = no_index;
  for (Index position = 0; position < part.columns.size(); ++position) {
    if (part.columns[position] == no_index || z[part.columns[position]] == 0) continue;
    if (block != no_index && block != position / part.block_roots.rows) return true;
    block = position / part.block_roots.rows;
  }
  return false;
}

/// Rounding can make a sandwich's variance of 0 negative. Only a negative multiplier gives a real negative variance.
template <Scalar T>
T scale_variance(const FactoredCovariance<T>& part, T variance) {
  return part.multiplier * (variance < 0 ? 0 : variance);
}

}  // namespace

template <Scalar T>
void FactoredCovariance<T>::invert(const ArrowFactor<T>& factor, Workspace scratch) {
  const Index start = factor.block_rows.columns, block_size = factor.size.block_size;
  const Index border_size = factor.size.border_size;
  *this = {.buffer = buffer,
           .root = buffer.block(0, 0, border_size, factor.size.column_count),
           .columns = factor.columns.first(start),
           .positions = factor.positions,
           .block_roots = buffer.block(border_size, 0, block_size, start)};
  for (Index j = 0; j < root.columns; ++j) {
    std::ranges::fill(root.column(j), T(0));
    if (positions[j] >= start) root(positions[j] - start, j) = 1;
  }
  for (Index position = 0; position < start; ++position) {
    const Index slot = position % block_size, first = position - slot;
    const Out<T> solution = block_roots.column(position);
    std::ranges::fill(solution, T(0));
    if (columns[position] == no_index) continue;
    solution[slot] = 1;
    for (Index k = slot; k < block_size; ++k) {
      const In<T> row = factor.block_rows.column(first + k);
      solution[k] = row[k] == 0 ? 0 : solution[k] / row[k];
      for (Index later = k + 1; later < block_size; ++later) solution[later] -= row[later] * solution[k];
      add_multiple<T>(-solution[k], row.subspan(block_size, border_size), root.column(columns[position]));
    }
  }
  if (border_size > 0)
    divide_by_upper<T>(root.transposed(), factor.corner.block(0, 0, border_size, border_size), scratch);
}

template <Scalar T>
T FactoredCovariance<T>::compute_row_variance(SparseVector<T> z) const {
  T product[ArrowSize::max_block_size];
  std::fill_n(product, block_roots.rows, T(0));
  // The entries are expensive to generate, so they are generated once if they are few.
  constexpr Index capacity = 64;
  Index entry_columns[capacity];
  T entry_values[capacity];
  Index entry_count = 0;
  z([&](Index column, T value) {
    if (entry_count < capacity) {
      entry_columns[entry_count] = column;
      entry_values[entry_count] = value;
    }
    ++entry_count;
    const Index position = positions[column];
    for (Index k = 0; position < columns.size() && k < block_roots.rows; ++k)
      product[k] += value * block_roots(k, position);
  });
  T sum = compute_border_variance(*this, [&](const auto& visit) {
    if (entry_count > capacity) return z(visit);
    for (Index k = 0; k < entry_count; ++k) visit(entry_columns[k], entry_values[k]);
  });
  for (Index k = 0; k < block_roots.rows; ++k) sum += product[k] * product[k];
  return scale_variance(*this, sum) + (next != nullptr ? next->compute_row_variance(z) : 0);
}

template <Scalar T>
T FactoredCovariance<T>::compute_variance(In<T> z) const {
  const auto nonzeros = make_nonzero_visitor<T>(z);
  if (!spans_several_blocks(*this, z)) return compute_row_variance(nonzeros);
  if (lacks_cross_terms(*this)) return not_a_number<T>;
  T sum = compute_border_variance<T>(*this, nonzeros);
  for_each_sparse_row(*this, [&](const auto& entries) {
    T product = 0;
    entries([&](Index column, T value) { product += value * z[column]; });
    sum += product * product;
  });
  return scale_variance(*this, sum) + (next != nullptr ? next->compute_variance(z) : 0);
}

template <Scalar T>
void FactoredCovariance<T>::add_product(In<T> z, Out<T> product) const {
  visit_border_products<T>(*this, make_nonzero_visitor<T>(z), [&](Index first, In<T> by_root, In<T> by_cofactor) {
    const auto add_transposed = [&](InMatrix<T> matrix, In<T> vector) {
      wilks::add_product<T>(matrix.block(first, 0, vector.size(), z.size()).transposed(), vector, product, multiplier);
    };
    add_transposed(root, is_sandwich ? by_cofactor : by_root);
    if (is_sandwich) add_transposed(cofactor, by_root);
  });
  for_each_sparse_row(*this, [&](const auto& entries) {
    T sum = 0;
    entries([&](Index column, T value) { sum += value * z[column]; });
    if (sum != 0) entries([&](Index column, T value) { product[column] += multiplier * sum * value; });
  });
  if (next != nullptr) next->add_product(z, product);
}

template <Scalar T>
void FactoredCovariance<T>::write_dense(MatrixView<T> covariance, Workspace scratch) const {
  set_diagonal_matrix(covariance, 0);
  for (const FactoredCovariance* part = this; part != nullptr; part = part->next) {
    if (part->root.rows > 0) {
      const InMatrix<T> left = part->is_sandwich ? part->cofactor : part->root;
      add_matrix_product<T>(part->multiplier, left.transposed(), part->root, covariance, scratch);
      if (part->is_sandwich)
        add_matrix_product<T>(part->multiplier, part->root.transposed(), left, covariance, scratch);
    }
    for_each_sparse_row(*part, [&](const auto& entries) {
      entries([&](Index j, T right) {
        entries([&](Index i, T left) { covariance(i, j) += part->multiplier * left * right; });
      });
    });
    for (Index b = 0; lacks_cross_terms(*part) && b < columns.size(); ++b) {
      for (Index a = 0; columns[b] != no_index && a < columns.size(); ++a) {
        if (columns[a] != no_index && a / block_roots.rows != b / block_roots.rows)
          covariance(columns[a], columns[b]) = not_a_number<T>;
      }
    }
  }
}

template struct FactoredCovariance<float>;
template struct FactoredCovariance<double>;

}  // namespace wilks::internal
