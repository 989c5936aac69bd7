#pragma once

#include "../../linalg/base/workspace.hpp"
#include "../design/column_loader.hpp"
#include "../design/design.hpp"

namespace wilks::internal::joint {

/// Calls visit(column, value) for the entries of one row of a term that its codes do not make 0.
void for_each_term_entry(const Term<double>& term, Index row, const auto& visit) {
  const auto get_value = [&](Index k) { return term.has_values() ? term.values(row, k) : 1.0; };
  const Index level = term.is_dense() ? 0 : term.codes[row];
  for (Index j = 0; j < term.contrasts.columns; ++j) {
    double sum = 0;
    for (Index k = 0; k < term.width(); ++k) sum += get_value(k) * term.contrasts(level + k, j);
    visit(j, sum);
  }
  for (Index k = 0; !term.has_contrasts() && k < term.width(); ++k) {
    if (level + k >= term.dropped) visit(level + k - term.dropped, get_value(k));
  }
}

/// How a block holds a term. Its columns are in this order.
enum class TermStorage : unsigned char {
  standardized,  ///< A dense term.
  expanded,      ///< A coded term with contrasts or few levels, written out as dense columns.
  sparse,        ///< Any other: each row has its values and their column indices.
};

constexpr TermStorage choose_storage(const Term<double>& term) {
  if (term.is_dense()) return TermStorage::standardized;
  return term.has_contrasts() || term.columns() <= 8 * term.width() ? TermStorage::expanded : TermStorage::sparse;
}

/// A block of rows of one predictor's model matrix Z. Vectors and matrices here are in the order of TermStorage.
class PredictorBlock {
 public:
  PredictorBlock(const Design<double>& design, Index row_capacity, Workspace& workspace);

  /// Reads the request's rows, and pads them with zeros to `padded_count`. Its columns are the standardized ones, and
  /// its eta gains the product with all the columns. Raises each of `sizes` to its column's largest magnitude.
  void load(const ColumnLoad<double>& request, Index padded_count, Out<double> sizes);
  /// Sets a row to 0, since one of weight 0 may hold NaN.
  void clear_row(Index row) const;

  /// eta += Z beta.
  void add_product(const double* beta, double* eta) const { add_partial_product(0, beta, eta); }
  /// sum += Z' u.
  void add_transposed_product(const double* u, double* sum) const;
  /// The same for each column of `u`, with its own sum.
  void add_transposed_products(InMatrix<double> u, std::span<double* const> sums) const;
  /// sum += Z' diag(weights) Z, in the upper triangle.
  void add_gram_matrix(const double* weights, MatrixView<double> sum, Workspace scratch) const;
  /// sum += Z' diag(weights) other.Z.
  void add_cross_matrix(const double* weights, const PredictorBlock& other, MatrixView<double> sum,
                        Workspace scratch) const;

 private:
  void add_partial_product(Index first_column, const double* beta, double* eta) const;
  void add_sparse_transposed_product(const double* u, double* sum) const;
  void load_sparse_term(const Term<double>& term, Index first_row, Index row_count, Index first_column,
                        Index first_entry, Out<double> sizes) const;
  /// Adds the products of this block's dense columns and first `entry_count` entries with one entry of `other`.
  void add_entry_products(const double* weights, Index entry_count, const PredictorBlock& other, Index entry,
                          MatrixView<double> sum) const;

  std::span<const Term<double>> terms_;
  MatrixView<double> dense_;
  MatrixView<double> values_;
  MatrixView<Code> columns_;
  std::span<double> dense_sizes_;
  Prefetcher* prefetcher_ = nullptr;  ///< That of the last load.
};

}  // namespace wilks::internal::joint
