#include "arrow_factor.hpp"

#include <algorithm>

#include "cholesky.hpp"
#include "products.hpp"
#include "qr.hpp"
#include "simd/pack.hpp"

namespace wilks::internal {

template <Scalar T>
void rotate_into(Out<T> pivot_row, Out<T> row) {
  if (row[0] == 0) return;
  const T magnitude = larger(abs(pivot_row[0]), abs(row[0]));
  const T a = pivot_row[0] / magnitude, b = row[0] / magnitude;
  const T radius = sqrt(a * a + b * b);
  const T cosine = a / radius, sine = b / radius;
  for (Index k = 0; k < row.size(); ++k) {
    const T rotated = cosine * pivot_row[k] + sine * row[k];
    row[k] = cosine * row[k] - sine * pivot_row[k];
    pivot_row[k] = rotated;
  }
  row[0] = 0;
}

template <Scalar T>
T& ArrowFactor<T>::get_entry(Index i, Index j) const {
  const Index start = block_rows.columns, row = positions[i], column = positions[j];
  if (row >= start) return corner(row - start, column - start);
  return block_rows(column >= start ? size.block_size + column - start : column % size.block_size, row);
}

template <Scalar T>
T ArrowFactor<T>::compute_column_norm(Index column) const {
  const Index start = block_rows.columns, position = positions[column], block_size = size.block_size;
  const bool is_border = position >= start;
  const Index offset = is_border ? block_size + position - start : position % block_size;
  T sum = 0;
  for (Index row = is_border ? 0 : position - offset, slot = 0; row < std::min(start, position + 1); ++row) {
    if (block_rows(slot, row) != 0) sum += block_rows(offset, row) * block_rows(offset, row);
    slot = slot + 1 == block_size ? 0 : slot + 1;
  }
  const In<T> corner_part = is_border ? corner.column(position - start).first(position - start + 1) : Out<T>{};
  return sqrt(sum + dot<T>(corner_part, corner_part));
}

template <Scalar T>
bool ArrowFactor<T>::is_empty_column(Index column) const {
  const Index position = positions[column];
  return position < block_rows.columns && compute_column_norm(column) == 0 &&
         find_max_magnitude<T>(block_rows.column(position).first(block_rows.rows - 1)) == 0;
}

template <Scalar T>
void ArrowFactor<T>::solve(Out<T> x) const {
  const Index block_size = size.block_size;
  const std::span<const Index> border = columns.subspan(block_rows.columns);
  for (Index j = border.size(); j-- > 0;) {
    const T value = x[border[j]] = corner(j, j) == 0 ? 0 : x[border[j]] / corner(j, j);
    const T* const entries = corner.column(j).data();
    for (Index i = 0; value != 0 && i < j; ++i) x[border[i]] -= entries[i] * value;
  }
  for (Index first = 0; first < block_rows.columns; first += block_size) {
    T solution[ArrowSize::max_block_size];
    for (Index slot = block_size; slot-- > 0;) {
      const T* const row = block_rows.column(first + slot).data();
      const Index column = columns[first + slot];
      solution[slot] = 0;
      if (column == no_index) continue;
      T rest = x[column];
      for (Index k = slot + 1; k < block_size; ++k) rest -= row[k] * solution[k];
      for (Index k = 0; k < border.size(); ++k) rest -= row[block_size + k] * x[border[k]];
      x[column] = solution[slot] = row[slot] == 0 ? 0 : rest / row[slot];
    }
  }
}

/// adjust(column, value) may replace each entry before it is divided by its pivot.
template <Scalar T>
template <class Adjust>
void ArrowFactor<T>::substitute_forward(Out<T> x, const Adjust& adjust) const {
  const Index block_size = size.block_size;
  const std::span<const Index> border = columns.subspan(block_rows.columns);
  for (Index first = 0; first < block_rows.columns; first += block_size) {
    for (Index slot = 0; slot < block_size; ++slot) {
      const T* const row = block_rows.column(first + slot).data();
      const Index column = columns[first + slot];
      if (column == no_index) continue;
      const T value = x[column] = row[slot] == 0 ? 0 : adjust(column, x[column]) / row[slot];
      if (value == 0) continue;
      for (Index k = slot + 1; k < block_size; ++k) {
        if (columns[first + k] != no_index) x[columns[first + k]] -= row[k] * value;
      }
      for (Index k = 0; k < border.size(); ++k) x[border[k]] -= row[block_size + k] * value;
    }
  }
  for (Index j = 0; j < border.size(); ++j) {
    const T* const entries = corner.column(j).data();
    T rest = x[border[j]];
    for (Index i = 0; i < j; ++i) rest -= entries[i] * x[border[i]];
    x[border[j]] = entries[j] == 0 ? 0 : adjust(border[j], rest) / entries[j];
  }
}

template <Scalar T>
void ArrowFactor<T>::solve_transposed(Out<T> x) const {
  substitute_forward(x, [](Index /*column*/, T value) { return value; });
}

template <Scalar T>
T ArrowFactor<T>::estimate_condition(Workspace scratch) const {
  const Out<T> norms = scratch.allocate<T>(size.column_count), y = scratch.allocate<T>(size.column_count);
  if (scratch.has_overflowed()) return infinity<T>;
  for (Index j = 0; j < norms.size(); ++j) norms[j] = compute_column_norm(j);
  std::ranges::fill(y, T(0));
  substitute_forward(y, [norms](Index j, T value) { return value + (value < 0 ? -norms[j] : norms[j]); });
  const T before = dot<T>(y, y);
  solve(y);
  for (Index j = 0; j < norms.size(); ++j) y[j] *= norms[j];
  const T after = dot<T>(y, y);
  if (before == 0) return 1;
  return is_finite(after) ? after / before : infinity<T>;
}

/// A null vector is e_j - R^-1 R'^-1 A e_j. Column j of R has the entries of R'^-1 A e_j before its own position. For a
/// column of a block, the later entries follow from the cross products in its skipped row.
template <Scalar T>
void ArrowFactor<T>::combine_null_vectors(FunctionRef<T(Index)> get_multiplier, Out<T> vector) const {
  const Index start = block_rows.columns, block_size = size.block_size;
  const auto for_each_combined_column = [&](const auto& visit) {
    for (Index j = 0; j < vector.size(); ++j) {
      if (const T multiplier = get_multiplier(j); multiplier != 0) visit(j, positions[j], multiplier);
    }
  };
  std::ranges::fill(vector, T(0));
  for_each_combined_column([&](Index /*column*/, Index position, T multiplier) {
    const Index first = position - position % block_size;
    for (Index k = position - first + 1; position < start && k + 1 < block_rows.rows; ++k) {
      const Index later = columns[k < block_size ? first + k : start + k - block_size];
      if (later != no_index) vector[later] -= multiplier * block_rows(k, position);
    }
  });
  solve_transposed(vector);
  for_each_combined_column([&](Index column, Index position, T multiplier) {
    for (Index row = position < start ? position - position % block_size : 0; row < position; ++row) {
      if (columns[row] != no_index) vector[columns[row]] -= multiplier * get_entry(columns[row], column);
    }
  });
  solve(vector);
  for_each_combined_column([&](Index column, Index /*position*/, T multiplier) { vector[column] = multiplier; });
}

template <Scalar T>
bool ArrowFactor<T>::factor_by_cholesky(std::span<const bool> is_skipped, Workspace scratch) {
  const Index start = block_rows.columns, block_size = size.block_size, border_size = size.border_size;
  bool is_positive = true;
  for (Index first = 0; first < start; first += block_size) {
    for (Index slot = 0; slot < block_size; ++slot) {
      const Index column = columns[first + slot];
      const Out<T> row = block_rows.column(first + slot).first(block_size + border_size);
      const bool is_needed = column != no_index && !is_skipped[column];
      const bool is_retained = is_needed && row[slot] >= smallest_normal<T> && is_finite(row[slot]);
      is_positive = is_positive && is_retained == is_needed;
      row_signs_[first + slot] = is_retained ? -1 : 0;
      const T pivot = row[slot] = is_retained ? sqrt(row[slot]) : 0;
      if (!is_retained) continue;
      for (T& entry : row.subspan(slot + 1)) entry /= pivot;
      for (Index k = slot + 1; k < block_size; ++k)
        add_multiple<T>(-row[k], row.subspan(k), block_rows.column(first + k).subspan(k));
    }
  }
  if (border_size == 0) return is_positive;

  const MatrixView<T> schur_complement = corner.block(0, 0, border_size, border_size);
  add_cross_product<T>(block_rows.block(block_size, 0, border_size, start).transposed(), row_signs_, schur_complement,
                       scratch);
  for (Index k = 0; k < border_size; ++k) is_border_skipped_[k] = is_skipped[columns[start + k]];
  return cholesky<T>(schur_complement, is_border_skipped_, scratch) && is_positive;
}

template <Scalar T>
void ArrowFactor<T>::clear() {
  for (const MatrixView<T>& matrix : {block_rows, corner}) std::fill_n(matrix.data, matrix.rows * matrix.columns, T(0));
  std::ranges::fill(new_row_, T(0));
}

template <Scalar T>
void ArrowFactor<T>::set_row_entry(Index column, T value) {
  const Index start = block_rows.columns, position = positions[column];
  if (position < start) new_row_block_ = position / size.block_size;
  new_row_[position < start ? position % size.block_size : size.block_size + position - start] = value;
}

template <Scalar T>
void ArrowFactor<T>::add_row(T right_side_entry, Workspace scratch) {
  new_row_.back() = right_side_entry;
  const bool has_block = new_row_block_ != no_index;
  const Index first = has_block ? new_row_block_ * size.block_size : 0;
  rotate_new_row(first, has_block ? first + size.block_size : 0, {}, scratch);
  new_row_block_ = no_index;
}

/// Rotates the new row into these rows of one block, passes the remainder to the corner, and leaves the new row 0.
template <Scalar T>
void ArrowFactor<T>::rotate_new_row(Index first_position, Index end_position, FunctionRef<bool(Index)> is_skipped,
                                    Workspace scratch) {
  for (Index position = first_position; position < end_position; ++position) {
    const Index slot = position % size.block_size;
    const Out<T> pivot_row = block_rows.column(position).subspan(slot), row = new_row_.subspan(slot);
    if (row[0] != 0 && pivot_row[0] == 0 && is_skipped && is_skipped(columns[position])) {
      add_multiple<T>(row[0], row.subspan(1), pivot_row.subspan(1));
    } else {
      rotate_into<T>(pivot_row, row);
    }
  }
  for (Index k = 0; k < border_rows_.columns; ++k) border_rows_(border_row_count_, k) = new_row_[size.block_size + k];
  std::ranges::fill(new_row_, T(0));
  if (++border_row_count_ == border_rows_.rows) flush_border_rows(scratch);
}

template <Scalar T>
void ArrowFactor<T>::flush_border_rows(Workspace scratch) {
  if (border_row_count_ > 0) add_rows<T>(corner, border_rows_.block(0, 0, border_row_count_, corner.columns), scratch);
  border_row_count_ = 0;
}

template <Scalar T>
void ArrowFactor<T>::skip_block_row(Index position, FunctionRef<bool(Index)> is_skipped, Workspace scratch) {
  const Index slot = position % size.block_size;
  const Out<T> row = block_rows.column(position);
  const T pivot = row[slot];
  if (pivot == 0) return;
  row[slot] = 0;
  std::ranges::copy(row, new_row_.begin());
  for (T& entry : row) entry *= pivot;
  rotate_new_row(position + 1, position - slot + size.block_size, is_skipped, scratch);
}

template <Scalar T>
void ArrowFactor<T>::skip_columns(FunctionRef<bool(Index)> is_skipped, Workspace scratch) {
  const Index start = block_rows.columns;
  for (Index position = 0; position < start; ++position) {
    if (columns[position] != no_index && is_skipped(columns[position])) skip_block_row(position, is_skipped, scratch);
  }
  flush_border_rows(scratch);
  wilks::skip_columns<T>(corner, size.border_size, [&](Index k) { return is_skipped(columns[start + k]); }, scratch);
}

template <Scalar T>
Index ArrowFactor<T>::reveal_rank(In<T> norms, std::span<bool> is_skipped, Workspace scratch) {
  const Index start = block_rows.columns, block_size = size.block_size;
  const auto is_marked = [is_skipped](Index column) { return is_skipped[column]; };
  for (Index first = 0; first < start; first += block_size) {
    T block_norms[ArrowSize::max_block_size], coefficients[ArrowSize::max_block_size];
    const MatrixView<T> triangle = block_rows.block(0, first, block_size, block_size).transposed();
    for (Index slot = 0; slot < block_size; ++slot) {
      const Index column = columns[first + slot];
      block_norms[slot] = column == no_index ? 0 : norms[column];
      if (column == no_index || is_skipped[column]) continue;
      is_skipped[column] = is_dependent_column<T>(triangle, slot, block_norms, coefficients);
      if (is_skipped[column]) skip_block_row(first + slot, is_marked, scratch);
    }
  }
  flush_border_rows(scratch);

  const Out<T> null_vector = Workspace{scratch}.allocate<T>(norms.size());
  for (Index k = 0; k < size.border_size; ++k) {
    const Index column = columns[start + k];
    const T remainder = abs(corner(k, k));
    T term_size = norms[column];
    if (!is_skipped[column] && remainder > dependence_tolerance<T> * term_size && remainder <= term_size / 1024) {
      combine_null_vectors([column](Index j) { return j == column ? T(1) : T(0); }, null_vector);
      for (Index j = 0; j < norms.size(); ++j) term_size += j == column ? 0 : abs(null_vector[j]) * norms[j];
    }
    is_skipped[column] = is_skipped[column] || remainder <= dependence_tolerance<T> * term_size;
    bool has_row = false;
    for (Index j = k; is_skipped[column] && j < size.border_size; ++j) has_row = has_row || corner(k, j) != 0;
    if (has_row) skip_column<T>(corner, k, scratch);
  }
  return static_cast<Index>(std::ranges::count(is_skipped, false));
}

template <Scalar T>
void ArrowFactor<T>::add_column_multiple(T multiplier, Index column, Index target_column) {
  const Index start = block_rows.columns, position = positions[column];
  const Index target = target_column == no_index ? size.border_size : positions[target_column] - start;
  for (Index row = position < start ? position - position % size.block_size : 0; row <= position; ++row) {
    if (columns[row] == no_index) continue;
    T& entry = row < start ? block_rows(size.block_size + target, row) : corner(row - start, target);
    entry += multiplier * get_entry(columns[row], column);
  }
}

template <Scalar T>
void ArrowFactor<T>::gather_right_side() {
  const Index start = block_rows.columns;
  for (Index j = 0; j < right_side.size(); ++j) {
    const Index position = positions[j];
    const T entry =
        position < start ? block_rows(block_rows.rows - 1, position) : corner(position - start, size.border_size);
    right_side[j] = get_entry(j, j) == 0 ? 0 : entry;
  }
}

template <Scalar T>
void ArrowFactor<T>::copy_from(const ArrowFactor& other) {
  clear();
  for (Index k = 0; k < block_rows.columns; ++k)
    std::copy_n(&other.block_rows(0, k), block_rows.rows - 1, &block_rows(0, k));
  for (Index k = 0; k < size.border_size; ++k) std::copy_n(&other.corner(0, k), k + 1, &corner(0, k));
}

template void rotate_into<float>(Out<float>, Out<float>);
template void rotate_into<double>(Out<double>, Out<double>);
template class ArrowFactor<float>;
template class ArrowFactor<double>;

}  // namespace wilks::internal
