#include "standardized_design.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../../linalg/simd/dispatch.hpp"

namespace wilks::internal {
namespace {

void add_constant(double constant, Out<double> x) {
  for (double& entry : x) entry += constant;
}

/// Contiguous columns that one loop reads together, so that it loads eta or u once for all of them.
struct ColumnBatch {
  static constexpr Index capacity = 4;

  const double* values[capacity];
  double centers[capacity];
  Index columns[capacity];
  Index count = 0;
};

/// Passes the columns for which `is_needed` holds to `visit_batch`, or to `visit_strided` if they are not contiguous.
/// The unused entries of a batch repeat its first column.
void for_each_column_batch(std::span<const StandardizedDesign::Column> columns, std::span<const Index> indices,
                           Index first_row, const auto& is_needed, const auto& visit_batch, const auto& visit_strided) {
  ColumnBatch batch{};
  for (const Index j : indices) {
    if (!is_needed(j)) continue;
    const StandardizedDesign::Column& column = columns[j];
    if (column.stride != 1) {
      visit_strided(j, column.values + first_row * column.stride, column.stride, column.center);
      continue;
    }
    for (Index k = batch.count; k < (batch.count == 0 ? ColumnBatch::capacity : batch.count + 1); ++k) {
      batch.values[k] = column.values + first_row;
      batch.centers[k] = column.center;
      batch.columns[k] = j;
    }
    if (++batch.count < ColumnBatch::capacity) continue;
    visit_batch(batch);
    batch.count = 0;
  }
  if (batch.count > 0) visit_batch(batch);
}

void add_batch_product(const ColumnBatch& batch, InMatrix<double> raw, MatrixView<double> eta) {
  dispatch<double>([&]<class V>() WILKS_KERNEL {
    for (Index v = 0; v < eta.columns; ++v) {
      double multipliers[ColumnBatch::capacity] = {};
      WILKS_UNROLL for (Index k = 0; k < ColumnBatch::capacity; ++k) {
        if (k < batch.count) multipliers[k] = raw(batch.columns[k], v);
      }
      // The copies cannot alias eta, so they stay in registers.
      for_each_pack<V>(eta.rows, [batch, multipliers, sums = &eta(0, v)]<class U>(Index i) WILKS_KERNEL {
        U sum = load<U>(sums + i);
        WILKS_UNROLL for (Index k = 0; k < ColumnBatch::capacity; ++k) {
          sum = multiply_add(load<U>(batch.values[k] + i) - U(batch.centers[k]), U(multipliers[k]), sum);
        }
        store(sums + i, sum);
      });
    }
  });
}

/// The loop for each column of u prefetches its share of the rows from `prefetch_offset`.
void add_transposed_batch_product(const ColumnBatch& batch, InMatrix<double> u, Index prefetch_offset,
                                  MatrixView<double> raw) {
  constexpr Index denominator = 256;
  const Index numerator = denominator / u.columns;
  dispatch<double>([&]<class V>() WILKS_KERNEL {
    const Index packed_count = u.rows / lanes<V> * lanes<V>;
    for (Index v = 0; v < u.columns; ++v) {
      const double* const factors = &u(0, v);
      V sums[ColumnBatch::capacity] = {V(0), V(0), V(0), V(0)};
      for (Index i = 0; i < packed_count; i += lanes<V>) {
        const V factor = load<V>(factors + i);
        const Index prefetch_row = prefetch_offset + (v * u.rows + i) * numerator / denominator;
        WILKS_UNROLL for (Index k = 0; k < ColumnBatch::capacity; ++k) {
          WILKS_PREFETCH(batch.values[k] + prefetch_row);
          sums[k] = multiply_add(load<V>(batch.values[k] + i) - V(batch.centers[k]), factor, sums[k]);
        }
      }
      WILKS_UNROLL for (Index k = 0; k < ColumnBatch::capacity; ++k) {
        double sum = sum_of_lanes(sums[k]);
        for (Index i = packed_count; i < u.rows; ++i) sum += (batch.values[k][i] - batch.centers[k]) * factors[i];
        if (k < batch.count) raw(batch.columns[k], v) += sum;
      }
    }
  });
}

/// Calls `visit(i, level, value)` for each stored entry of row first_row + i, in a term with codes.
void for_each_coded_entry(const Term<double>& term, Index first_row, Index row_count, const auto& visit) {
  const Code* const codes = term.codes.data() + first_row;
  if (!term.has_values()) {
    for (Index i = 0; i < row_count; ++i) visit(i, Index{codes[i]}, 1.0);
  }
  for (Index k = 0; k < term.values.columns; ++k) {
    for (Index i = 0; i < row_count; ++i) visit(i, codes[i] + k, term.values(first_row + i, k));
  }
}

/// Calls `visit(level, multiplier)` for each raw column that contributes to a column of a term with codes.
void for_each_contrast_entry(const Term<double>& term, Index column, const auto& visit) {
  if (!term.has_contrasts()) return visit(column + term.dropped, 1.0);
  for (Index level = 0; level < term.levels; ++level) visit(level, term.contrasts(level, column));
}

}  // namespace

/// Independent partial sums let the compiler vectorize the loop.
double sum_entries(In<double> x) {
  constexpr Index width = 8;
  double partial_sums[width] = {};
  Index i = 0;
  for (; i + width <= x.size(); i += width) {
    for (Index k = 0; k < width; ++k) partial_sums[k] += x[i + k];
  }
  double sum = 0;
  for (const double partial_sum : partial_sums) sum += partial_sum;
  for (; i < x.size(); ++i) sum += x[i];
  return sum;
}

void StandardizedDesign::index_columns() {
  static constexpr double one = 1;
  TermStart start{0, columns_.size()};
  for (Index t = 0; t < design_.terms.size(); ++t) {
    const Term<double>& term = design_.terms[t];
    term_starts_[t] = start;
    for (Index k = 0; k < term.columns(); ++k) {
      const double* const values = !term.is_dense() ? nullptr : term.has_values() ? &term.values(0, k) : &one;
      columns_[start.column++] = {values, term.has_values() ? term.values.row_stride : 0, t, 0, 1, 0};
    }
    start.raw_index += term.levels;
  }
}

/// A dense column is first shifted by its value in the row of greatest weight. One pass then gives its variance with a
/// relative error below epsilon times the row count, and gives exactly 0 for a constant.
Result<void> StandardizedDesign::bind(const Design<double>& design, In<double> weights) {
  design_ = design;
  index_columns();
  const auto heaviest_row = static_cast<Index>(std::ranges::max_element(weights) - weights.begin());
  for (Index t = 0; t < design.terms.size(); ++t) {
    if (!design.terms[t].is_dense()) compute_term_moments(t, weights);
  }
  intercept_column_ = no_index;
  for (Index j = 0; j < columns_.size(); ++j) {
    Column& column = columns_[j];
    if (column.values != nullptr) {
      column.center = column.values[heaviest_row * column.stride];
      compute_column_moments(j, weights);
    }
    const auto [first, second] = moments_[j];
    if (!is_finite(second)) {
      return Error{Error::Code::bad_value, "a predictor is NaN, infinite or too large to square", no_index, j};
    }
    const double variance = second - first * first;
    column.mean = column.center + first;
    column.scale = variance > 1e-12 * second ? 1 / sqrt(variance) : 0;
    if (column.scale == 0 && column.mean != 0 && intercept_column_ == no_index) intercept_column_ = j;
  }
  for (Column& column : columns_) column.center = intercept_column_ == no_index ? 0 : column.mean;
  if (intercept_column_ == no_index) return {};
  Column& intercept = columns_[intercept_column_];
  intercept.center = 0;
  intercept.scale = 1 / intercept.mean;
  return {};
}

void StandardizedDesign::compute_column_moments(Index column, In<double> weights) {
  Moments moments{0, 0};
  for (Index first_row = 0; first_row < design_.rows; first_row += buffer_row_count) {
    const Index row_count = std::min(buffer_row_count, design_.rows - first_row);
    const std::span<double> z = buffer_.first(row_count);
    const std::span<double> weighted = buffer_.last(row_count);
    load_column(column, first_row, z);
    for (Index i = 0; i < row_count; ++i) weighted[i] = weights[first_row + i] * z[i];
    moments.first += dot<double>(z, weights.subspan(first_row, row_count));
    moments.second += dot<double>(z, weighted);
  }
  moments_[column] = moments;
}

void StandardizedDesign::compute_term_moments(Index term_index, In<double> weights) {
  const Term<double>& term = design_.terms[term_index];
  const Index first_column = term_starts_[term_index].column;
  if (term.has_contrasts()) {
    for (Index k = 0; k < term.columns(); ++k) compute_column_moments(first_column + k, weights);
    return;
  }
  const std::span<Moments> moments = moments_.subspan(first_column, term.columns());
  std::ranges::fill(moments, Moments{0, 0});
  for_each_coded_entry(term, 0, design_.rows, [&](Index i, Index level, double value) {
    if (level < term.dropped) return;
    moments[level - term.dropped].first += weights[i] * value;
    moments[level - term.dropped].second += weights[i] * value * value;
  });
  const double weight_sum = sum_entries(weights);
  for (Index k = 0; k < moments.size(); ++k) {
    const Column& column = columns_[first_column + k];
    const double centered_sum = moments[k].first - column.center * weight_sum;
    const double square_sum = moments[k].second - column.center * (moments[k].first + centered_sum);
    moments[k] = {centered_sum * column.scale, abs(square_sum) * column.scale * column.scale};
  }
}

void StandardizedDesign::compute_square_sums(const ColumnSelection& selection, In<double> weights, Out<double> sums) {
  for (const Index j : selection.get_dense_columns()) {
    compute_column_moments(j, weights);
    sums[j] = moments_[j].second;
  }
  for (const Index t : selection.get_coded_terms()) {
    compute_term_moments(t, weights);
    const Index first = term_starts_[t].column;
    for (Index j = first; j < first + design_.terms[t].columns(); ++j) sums[j] = moments_[j].second;
  }
}

void StandardizedDesign::select_columns(std::span<const bool> mask, bool value, ColumnSelection& selection) const {
  selection.dense_count = selection.coded_count = 0;
  for (Index j = 0; j < columns_.size(); ++j) {
    if (mask[j] != value) continue;
    if (columns_[j].values != nullptr) {
      selection.dense_columns[selection.dense_count++] = j;
    } else if (selection.coded_count == 0 || selection.get_coded_terms().back() != columns_[j].term) {
      selection.coded_terms[selection.coded_count++] = columns_[j].term;
    }
  }
}

void StandardizedDesign::convert_to_raw(const ColumnSelection& selection, In<double> coefficients,
                                        Out<double> raw) const {
  for (const Index j : selection.get_dense_columns()) raw[j] = coefficients[j] * columns_[j].scale;
  raw.back() = 0;
  for (const Index t : selection.get_coded_terms()) {
    const Term<double>& term = design_.terms[t];
    const std::span<double> levels = raw.subspan(term_starts_[t].raw_index, term.levels);
    std::ranges::fill(levels, 0.0);
    for (Index k = 0; k < term.columns(); ++k) {
      const Index j = term_starts_[t].column + k;
      const double coefficient = coefficients[j] * columns_[j].scale;
      raw.back() -= coefficient * columns_[j].center;
      for_each_contrast_entry(term, k, [&](Index level, double entry) { levels[level] += entry * coefficient; });
    }
  }
}

void StandardizedDesign::add_product(const ColumnSelection& selection, InMatrix<double> raw, Index first_row,
                                     MatrixView<double> eta) const {
  const auto is_needed = [&](Index j) {
    Index v = 0;
    while (v < raw.columns && raw(j, v) == 0) ++v;
    return v < raw.columns;
  };
  const auto add_strided_column = [&](Index j, const double* values, Index stride, double center) {
    for (Index v = 0; v < eta.columns; ++v) {
      const std::span<double> sums = eta.column(v);
      const double multiplier = raw(j, v);
      if (stride == 0) add_constant((*values - center) * multiplier, sums);
      for (Index i = 0; stride != 0 && i < sums.size(); ++i) sums[i] += (values[i * stride] - center) * multiplier;
    }
  };
  for_each_column_batch(
      columns_, selection.get_dense_columns(), first_row, is_needed,
      [&](const ColumnBatch& batch) { add_batch_product(batch, raw, eta); }, add_strided_column);
  for (Index v = 0; selection.coded_count > 0 && v < eta.columns; ++v) {
    const std::span<double> sums = eta.column(v);
    add_constant(raw.column(v).back(), sums);
    for (const Index t : selection.get_coded_terms()) {
      const In<double> levels = raw.column(v).subspan(term_starts_[t].raw_index, design_.terms[t].levels);
      if (levels.size() <= sums.size() && find_max_magnitude<double>(levels) == 0) continue;
      for_each_coded_entry(design_.terms[t], first_row, sums.size(),
                           [&](Index i, Index level, double value) { sums[i] += value * levels[level]; });
    }
  }
}

void StandardizedDesign::add_transposed_product(const ColumnSelection& selection, InMatrix<double> u, Index first_row,
                                                MatrixView<double> raw) const {
  const Index prefetch_offset = std::min(u.rows, design_.rows - first_row - u.rows);
  const auto add_strided_column = [&](Index j, const double* values, Index stride, double center) {
    for (Index v = 0; v < u.columns; ++v) {
      const In<double> factors = u.column(v);
      double sum = stride == 0 ? (*values - center) * sum_entries(factors) : 0;
      for (Index i = 0; stride != 0 && i < factors.size(); ++i) sum += (values[i * stride] - center) * factors[i];
      raw(j, v) += sum;
    }
  };
  for_each_column_batch(
      columns_, selection.get_dense_columns(), first_row, [](Index) { return true; },
      [&](const ColumnBatch& batch) { add_transposed_batch_product(batch, u, prefetch_offset, raw); },
      add_strided_column);
  for (Index v = 0; selection.coded_count > 0 && v < u.columns; ++v) {
    const In<double> factors = u.column(v);
    raw.column(v).back() += sum_entries(factors);
    for (const Index t : selection.get_coded_terms()) {
      const std::span<double> levels = raw.column(v).subspan(term_starts_[t].raw_index);
      for_each_coded_entry(design_.terms[t], first_row, factors.size(),
                           [&](Index i, Index level, double value) { levels[level] += value * factors[i]; });
    }
  }
}

void StandardizedDesign::convert_from_raw(const ColumnSelection& selection, Out<double> raw,
                                          Out<double> products) const {
  for (const Index j : selection.get_dense_columns()) products[j] = std::exchange(raw[j], 0) * columns_[j].scale;
  for (const Index t : selection.get_coded_terms()) {
    const Term<double>& term = design_.terms[t];
    const std::span<double> levels = raw.subspan(term_starts_[t].raw_index, term.levels);
    for (Index k = 0; k < term.columns(); ++k) {
      const Index j = term_starts_[t].column + k;
      double sum = -columns_[j].center * raw.back();
      for_each_contrast_entry(term, k, [&](Index level, double entry) { sum += entry * levels[level]; });
      products[j] = sum * columns_[j].scale;
    }
    std::ranges::fill(levels, 0.0);
  }
  raw.back() = 0;
}

void StandardizedDesign::load_column(Index column, Index first_row, Out<double> z) const {
  const auto [values, stride, term_index, center, scale, mean] = columns_[column];
  if (values != nullptr && stride == 1) {
    dispatch<double>([from = values + first_row, z, shift = center, multiplier = scale]<class V>() WILKS_KERNEL {
      for_each_pack<V>(z.size(), [=]<class U>(Index i) WILKS_KERNEL {
        store(z.data() + i, (load<U>(from + i) - U(shift)) * U(multiplier));
      });
    });
    return;
  }
  if (values != nullptr) {
    for (Index i = 0; i < z.size(); ++i) z[i] = (values[(first_row + i) * stride] - center) * scale;
    return;
  }
  const Term<double>& term = design_.terms[term_index];
  const Index k = column - term_starts_[term_index].column;
  std::ranges::fill(z, -center);
  for_each_coded_entry(term, first_row, z.size(), [&](Index i, Index level, double value) {
    z[i] += value * (term.has_contrasts() ? term.contrasts(level, k) : static_cast<double>(level == k + term.dropped));
  });
  for (double& entry : z) entry *= scale;
}

void StandardizedDesign::unstandardize(In<double> standardized, Out<double> coefficients) const {
  double shift = 0;
  for (Index j = 0; j < columns_.size(); ++j) {
    coefficients[j] = 0;
    if (standardized[j] == 0) continue;
    coefficients[j] = standardized[j] * columns_[j].scale;
    shift += coefficients[j] * columns_[j].center;
  }
  if (intercept_column_ != no_index) coefficients[intercept_column_] -= shift * columns_[intercept_column_].scale;
}

}  // namespace wilks::internal
