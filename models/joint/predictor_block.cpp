#include "predictor_block.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../../linalg/tile.hpp"

namespace wilks::internal::joint {
namespace {

/// sums[k][j] += z.column(j)' u.column(k), in tiles of dot products. A tile at a border repeats the last column.
void add_column_products(InMatrix<double> z, InMatrix<double> u, std::span<double* const> sums,
                         Prefetcher* prefetcher) {
  constexpr Index height = 4;
  constexpr Index width = 3;
  dispatch<double>([=]<class V>() WILKS_KERNEL {
    for (Index j = 0; j < z.columns; j += height) {
      for (Index k = 0; k < u.columns; k += width) {
        const double* left[height];
        const double* right[width];
        for (Index a = 0; a < height; ++a) left[a] = &z(0, std::min(j + a, z.columns - 1));
        for (Index b = 0; b < width; ++b) right[b] = &u(0, std::min(k + b, u.columns - 1));
        PrefetchCursor cursor = schedule_prefetch(prefetcher, height * width, lanes<V>);
        const auto products = tile::multiply<V, height, width>(
            z.rows / lanes<V>,
            [&](Index a, Index pack) WILKS_KERNEL {
              if (a == 0) cursor.prefetch_next();
              return load<V>(left[a] + pack * lanes<V>);
            },
            [&](Index pack, Index b) WILKS_KERNEL { return load<V>(right[b] + pack * lanes<V>); });
        double totals[round_up(height * width, lanes<V>)];
        tile::sum_each(products.at, totals);
        for (Index b = 0; b < width && k + b < u.columns; ++b) {
          for (Index a = 0; a < height && j + a < z.columns; ++a) sums[k + b][j + a] += totals[a + b * height];
        }
      }
    }
  });
}

}  // namespace

PredictorBlock::PredictorBlock(const Design<double>& design, Index row_capacity, Workspace& workspace)
    : terms_(design.terms) {
  Index dense_count = 0;
  Index entry_count = 0;
  for (const Term<double>& term : terms_) {
    const bool is_sparse = choose_storage(term) == TermStorage::sparse;
    (is_sparse ? entry_count : dense_count) += is_sparse ? term.width() : term.columns();
  }
  dense_ = workspace.allocate_matrix<double>(row_capacity, dense_count);
  values_ = workspace.allocate_matrix<double>(row_capacity, entry_count);
  columns_ = workspace.allocate_matrix<Code>(row_capacity, entry_count);
  dense_sizes_ = workspace.allocate<double>(dense_count);
}

void PredictorBlock::load_sparse_term(const Term<double>& term, Index first_row, Index row_count, Index first_column,
                                      Index first_entry, Out<double> sizes) const {
  for (Index k = 0; k < term.width(); ++k) {
    for (Index i = 0; i < values_.rows; ++i) {
      const Index level = i < row_count ? term.codes[first_row + i] + k : 0;
      const bool is_present = i < row_count && level >= term.dropped;
      const Index column = first_column + (is_present ? level - term.dropped : 0);
      const double value =
          is_present && term.has_values() ? term.values(first_row + i, k) : static_cast<double>(is_present);
      columns_(i, first_entry + k) = static_cast<Code>(column);
      values_(i, first_entry + k) = value;
      sizes[column] = larger(sizes[column], abs(value));
    }
  }
}

void PredictorBlock::load(const ColumnLoad<double>& request, Index padded_count, Out<double> sizes) {
  const std::span<const InputColumn<double>> inputs = request.columns;
  const Index first_row = request.first_row;
  const Index row_count = request.row_count;
  prefetcher_ = request.prefetcher;
  dense_.rows = values_.rows = columns_.rows = padded_count;
  if (!inputs.empty())
    load_columns<double, double>(request, dense_.block(0, 0, padded_count, inputs.size()), dense_sizes_);
  for (Index j = 0; j < inputs.size(); ++j) sizes[j] = larger(sizes[j], dense_sizes_[j]);

  Index expanded_column = inputs.size();
  Index sparse_column = dense_.columns;
  Index entry = 0;
  for (const Term<double>& term : terms_) {
    if (choose_storage(term) == TermStorage::sparse) {
      load_sparse_term(term, first_row, row_count, sparse_column, entry, sizes);
      sparse_column += term.columns();
      entry += term.width();
    } else if (choose_storage(term) == TermStorage::expanded) {
      for (Index j = 0; j < term.columns(); ++j) std::ranges::fill(dense_.column(expanded_column + j), 0.0);
      for (Index i = 0; i < row_count; ++i) {
        for_each_term_entry(term, first_row + i, [&](Index j, double value) {
          dense_(i, expanded_column + j) = value;
          sizes[expanded_column + j] = larger(sizes[expanded_column + j], abs(value));
        });
      }
      expanded_column += term.columns();
    }
  }
  add_partial_product(inputs.size(), request.beta, request.eta);
}

void PredictorBlock::clear_row(Index row) const {
  for (Index j = 0; j < dense_.columns; ++j) dense_(row, j) = 0;
  for (Index entry = 0; entry < values_.columns; ++entry) values_(row, entry) = 0;
}

void PredictorBlock::add_partial_product(Index first_column, const double* beta, double* eta) const {
  if (const Index count = dense_.columns - first_column; count > 0) {
    wilks::add_product<double>(dense_.block(0, first_column, dense_.rows, count), {beta + first_column, count},
                               {eta, dense_.rows});
  }
  for (Index entry = 0; entry < values_.columns; ++entry) {
    for (Index i = 0; i < values_.rows; ++i) eta[i] += values_(i, entry) * beta[columns_(i, entry)];
  }
}

void PredictorBlock::add_sparse_transposed_product(const double* u, double* sum) const {
  for (Index entry = 0; entry < values_.columns; ++entry) {
    for (Index i = 0; i < values_.rows; ++i) sum[columns_(i, entry)] += values_(i, entry) * u[i];
  }
}

void PredictorBlock::add_transposed_product(const double* u, double* sum) const {
  if (dense_.columns > 0) wilks::add_product<double>(dense_.transposed(), {u, dense_.rows}, {sum, dense_.columns});
  add_sparse_transposed_product(u, sum);
}

void PredictorBlock::add_transposed_products(InMatrix<double> u, std::span<double* const> sums) const {
  const bool uses_tiles = has_simd && u.columns > 1 && dense_.columns > 1;
  if (uses_tiles) add_column_products(dense_, u, sums, prefetcher_);
  for (Index k = 0; k < u.columns; ++k) {
    uses_tiles ? add_sparse_transposed_product(&u(0, k), sums[k]) : add_transposed_product(&u(0, k), sums[k]);
  }
}

void PredictorBlock::add_entry_products(const double* weights, Index entry_count, const PredictorBlock& other,
                                        Index entry, MatrixView<double> sum) const {
  for (Index i = 0; i < dense_.rows; ++i) {
    const double weighted = weights[i] * other.values_(i, entry);
    if (weighted == 0) continue;
    const Index column = other.columns_(i, entry);
    for (Index j = 0; j < dense_.columns; ++j) sum(j, column) += weighted * dense_(i, j);
    for (Index k = 0; k < entry_count; ++k) sum(columns_(i, k), column) += weighted * values_(i, k);
  }
}

void PredictorBlock::add_gram_matrix(const double* weights, MatrixView<double> sum, Workspace scratch) const {
  if (dense_.columns > 0) {
    add_prefetched_gram_matrix<double>(dense_, {weights, dense_.rows}, sum.block(0, 0, dense_.columns, dense_.columns),
                                       scratch, prefetcher_);
  }
  for (Index entry = 0; entry < values_.columns; ++entry) add_entry_products(weights, entry + 1, *this, entry, sum);
}

void PredictorBlock::add_cross_matrix(const double* weights, const PredictorBlock& other, MatrixView<double> sum,
                                      Workspace scratch) const {
  if (other.dense_.columns == 1) {
    const std::span<double> weighted = scratch.allocate<double>(dense_.rows);
    for (Index i = 0; i < dense_.rows; ++i) weighted[i] = weights[i] * other.dense_(i, 0);
    add_transposed_product(weighted.data(), sum.data);
  } else if (other.dense_.columns > 1) {
    if (dense_.columns > 0) {
      tile::add_weighted_product<double>(1, dense_.transposed(), {weights, dense_.rows}, other.dense_,
                                         sum.block(0, 0, dense_.columns, other.dense_.columns), tile::Part::whole,
                                         scratch, prefetcher_);
    }
    for (Index entry = 0; entry < values_.columns; ++entry) {
      other.add_entry_products(weights, 0, *this, entry, sum.transposed());
    }
  }
  for (Index entry = 0; entry < other.values_.columns; ++entry) {
    add_entry_products(weights, values_.columns, other, entry, sum);
  }
}

}  // namespace wilks::internal::joint
