#pragma once

#include "base/function_ref.hpp"
#include "base/workspace.hpp"

namespace wilks::internal {

/// The size of an arrowhead matrix: equal blocks along the diagonal, and a dense border.
struct ArrowSize {
  static constexpr Index max_block_size = 16;

  Index block_count = 0;
  Index block_size = 0;
  Index border_size = 0;
  Index column_count = 0;  ///< A block may have unused positions, so this can be less than the count of positions.

  constexpr Index get_border_start() const { return multiply_sizes(block_count, block_size); }
};

/// The triangular factor R of an arrowhead matrix A = R'R. With the blocks eliminated first, it has no fill:
///
///     | R_1         B_1 |
///     |     ...     ... |
///     |         R_k B_k |
///     |              C  |
///
/// A position is an index in that order. Vectors are indexed by the caller's columns, which `columns` assigns to the
/// positions. As in triangular.hpp, a zero pivot marks a skipped column, whose entry in any solution is 0.
///
/// The const members use no scratch, so threads may share them.
template <Scalar T>
class ArrowFactor {
 public:
  constexpr ArrowFactor(const ArrowSize& arrow_size, Workspace& workspace)
      : size(arrow_size),
        columns(workspace.allocate<Index>(add_sizes(size.get_border_start(), size.border_size))),
        positions(workspace.allocate<Index>(size.column_count)),
        block_rows(workspace.allocate_matrix<T>(size.block_size + size.border_size + 1, size.get_border_start())),
        corner(workspace.allocate_matrix<T>(size.border_size + 1, size.border_size + 1)),
        right_side(workspace.allocate<T>(size.column_count)),
        row_signs_(workspace.allocate<T>(size.get_border_start())),
        is_border_skipped_(workspace.allocate<bool>(size.border_size)),
        new_row_(workspace.allocate<T>(block_rows.rows)),
        border_rows_(workspace.allocate_matrix<T>(112, corner.rows)) {}

  /// Entry (i, j) of R, or of A before factor_by_cholesky. Both columns are in one block, or j is in the border. Column
  /// i must not have a later position than j.
  T& get_entry(Index i, Index j) const;
  T compute_column_norm(Index column) const;
  /// Whether the column is in a block, and is 0 in A.
  bool is_empty_column(Index column) const;

  /// Replace x with R^-1 x and R'^-1 x.
  void solve(Out<T> x) const;
  void solve_transposed(Out<T> x) const;

  /// As estimate_condition in triangular.hpp.
  T estimate_condition(Workspace scratch) const;

  /// Sets `vector` to the sum of the skipped columns' null vectors, each times its multiplier. Such a vector has 1 for
  /// that column, and minus its coefficients on the columns that are not skipped.
  void combine_null_vectors(FunctionRef<T(Index column)> get_multiplier, Out<T> vector) const;

  /// Replaces A with R. Returns false if a column that is not marked in `is_skipped` has no positive pivot.
  bool factor_by_cholesky(std::span<const bool> is_skipped, Workspace scratch);

  // QR: call clear, then set_row_entry and add_row for each row, and finally skip_columns.

  void clear();
  /// The nonzero entries of a row must lie in one block and the border.
  void set_row_entry(Index column, T value);
  void add_row(T right_side_entry, Workspace scratch);
  /// `is_skipped` must also be true for the columns that were skipped before.
  void skip_columns(FunctionRef<bool(Index column)> is_skipped, Workspace scratch);

  /// As reveal_rank in qr.hpp, but it tests the columns in the order of their positions.
  Index reveal_rank(In<T> norms, std::span<bool> is_skipped, Workspace scratch);

  /// Adds `multiplier` times a column of R to a later column of the border, or to the right side for no_index.
  void add_column_multiple(T multiplier, Index column, Index target_column);
  /// Copies the right side that was factored with the rows to `right_side`.
  void gather_right_side();
  /// Copies the R of a factor with the same positions, and sets the right side to 0.
  void copy_from(const ArrowFactor& other);

  ArrowSize size;
  std::span<Index> columns;    ///< For each position, its column or no_index.
  std::span<Index> positions;  ///< For each column.
  /// Column k is row k of [R_l, B_l, right side]. If that row is skipped, the entries after its zero pivot are the
  /// cross products of its column that the earlier rows leave, from which its null vector is computed.
  MatrixView<T> block_rows;
  MatrixView<T> corner;  ///< C, with one more row and column for the right side.
  std::span<T> right_side;

 private:
  template <class Adjust>
  void substitute_forward(Out<T> x, const Adjust& adjust) const;
  void rotate_new_row(Index first_position, Index end_position, FunctionRef<bool(Index)> is_skipped, Workspace scratch);
  void skip_block_row(Index position, FunctionRef<bool(Index)> is_skipped, Workspace scratch);
  void flush_border_rows(Workspace scratch);

  std::span<T> row_signs_;
  std::span<bool> is_border_skipped_;
  std::span<T> new_row_;
  MatrixView<T> border_rows_;  ///< What the blocks leave of the new rows, until it is added to the corner.
  Index border_row_count_ = 0;
  Index new_row_block_ = no_index;
};

/// Applies to both vectors the Givens rotation that makes the first entry of `row` 0.
template <Scalar T>
void rotate_into(Out<T> pivot_row, Out<T> row);

/// Copies `object` into the workspace. Returns null if it does not fit, as when bytes are counted at compile time.
template <class Object>
constexpr Object* store_object(const Object& object, Workspace& workspace) {
  void* const address = workspace.allocate<Object>(1).data();
  return workspace.has_overflowed() ? nullptr : new (address) Object(object);
}

}  // namespace wilks::internal
