#pragma once

#include "../../linalg/base/workspace.hpp"
#include "../design/design.hpp"

namespace wilks::internal {

double sum_entries(In<double> x);

struct DesignDimensions {
  Index row_count = 0;
  Index column_count = 0;
  Index term_count = 0;
  Index level_count = 0;  ///< Of all the terms that have codes.

  /// The length of a raw vector. It has an entry for each column, of which only the dense ones are used, then one for
  /// each level, and last one for the constant that centers the terms with codes.
  constexpr Index get_raw_count() const { return add_sizes(column_count, level_count, Index{1}); }

  void add_term(const Term<double>& term) {
    column_count = add_sizes(column_count, term.columns());
    level_count = add_sizes(level_count, term.levels);
    ++term_count;
  }
};

/// The columns that a product reads. A term with codes is read whole, since that costs no more than one of its columns.
struct ColumnSelection {
  std::span<Index> dense_columns;
  std::span<Index> coded_terms;
  Index dense_count = 0;
  Index coded_count = 0;

  constexpr ColumnSelection(const DesignDimensions& dimensions, Workspace& workspace)
      : dense_columns(workspace.allocate<Index>(dimensions.column_count)),
        coded_terms(workspace.allocate<Index>(dimensions.term_count)) {}

  std::span<const Index> get_dense_columns() const { return dense_columns.first(dense_count); }
  std::span<const Index> get_coded_terms() const { return coded_terms.first(coded_count); }
};

/// Z, the model matrix with columns of variance 1, which are centered if there is an intercept. It copies no column,
/// and a product costs only the columns that are selected.
class StandardizedDesign {
 public:
  /// z = (x - center) * scale.
  struct Column {
    const double* values;  ///< Null in a term with codes.
    Index stride;
    Index term;
    double center;
    double scale;  ///< 0 for a constant column that is not the intercept.
    double mean;
  };

  constexpr StandardizedDesign(const DesignDimensions& dimensions, Workspace& workspace)
      : columns_(workspace.allocate<Column>(dimensions.column_count)),
        term_starts_(workspace.allocate<TermStart>(dimensions.term_count)),
        moments_(workspace.allocate<Moments>(dimensions.column_count)),
        buffer_(workspace.allocate<double>(2 * buffer_row_count)) {}

  /// The weights must sum to 1.
  Result<void> bind(const Design<double>& design, In<double> weights);

  std::span<const Column> get_columns() const { return columns_; }
  Index get_intercept_column() const { return intercept_column_; }  ///< Or no_index.

  /// Selects the columns whose entry of `mask` equals `value`.
  void select_columns(std::span<const bool> mask, bool value, ColumnSelection& selection) const;

  /// Converts coefficients of Z to the raw vector that add_product reads.
  void convert_to_raw(const ColumnSelection& selection, In<double> coefficients, Out<double> raw) const;
  /// eta += Z coefficients, for eta.rows rows from `first_row`. Each column of `raw` is a raw vector.
  void add_product(const ColumnSelection& selection, InMatrix<double> raw, Index first_row,
                   MatrixView<double> eta) const;

  /// Adds the terms of Z'u for u.rows rows to raw vectors. Meanwhile it prefetches as many following rows.
  void add_transposed_product(const ColumnSelection& selection, InMatrix<double> u, Index first_row,
                              MatrixView<double> raw) const;
  /// Converts such a raw vector to the selected entries of Z'u, and resets it to 0.
  void convert_from_raw(const ColumnSelection& selection, Out<double> raw, Out<double> products) const;

  void load_column(Index column, Index first_row, Out<double> z) const;
  /// Sets the selected entries of the diagonal of Z' diag(weights) Z.
  void compute_square_sums(const ColumnSelection& selection, In<double> weights, Out<double> sums);

  /// Converts coefficients of Z to those of the model matrix.
  void unstandardize(In<double> standardized, Out<double> coefficients) const;

 private:
  static constexpr Index buffer_row_count = 512;

  struct TermStart {
    Index column;
    Index raw_index;
  };
  /// The weighted sums of z and of its square.
  struct Moments {
    double first;
    double second;
  };

  void index_columns();
  void compute_column_moments(Index column, In<double> weights);
  void compute_term_moments(Index term_index, In<double> weights);

  Design<double> design_{};
  std::span<Column> columns_;
  std::span<TermStart> term_starts_;
  std::span<Moments> moments_;
  std::span<double> buffer_;
  Index intercept_column_ = no_index;
};

}  // namespace wilks::internal
