#pragma once

#include "../../linalg/diagonal_block.hpp"
#include "../../linalg/products.hpp"

namespace wilks::internal::additive {

/// The coefficients of a BorderedMatrix: `width` runs of one for each level of a factor, and then the dense ones.
struct BorderedSize {
  Index level_count = 0;
  Index width = 0;
  Index dense_count = 0;

  constexpr Index get_eliminated_count() const { return multiply_sizes(level_count, width); }
  constexpr Index get_total_count() const { return add_sizes(get_eliminated_count(), dense_count); }
};

/// The symmetric matrix [D B; B' A], in which D couples only the coefficients of one level. With no levels it is A.
template <Scalar T>
struct BorderedMatrix {
  BorderedSize size;
  MatrixView<T> levels;  ///< D: entry (level, a + width b) couples that level's coefficients in runs a and b.
  MatrixView<T> border;  ///< B
  MatrixView<T> corner;  ///< A, in both triangles.

  constexpr BorderedMatrix(const BorderedSize& sizes, Workspace& workspace)
      : size(sizes),
        levels(workspace.allocate_matrix<T>(size.level_count, size.width * size.width)),
        border(workspace.allocate_matrix<T>(size.get_eliminated_count(), size.dense_count)),
        corner(workspace.allocate_matrix<T>(size.dense_count, size.dense_count)) {}

  T& get_diagonal(Index index) const;
  void multiply(In<T> vector, Out<T> product) const;
  /// Sets this to U M U, where U is the diagonal matrix of `units`.
  void copy_scaled(const BorderedMatrix& matrix, In<T> units) const;
};

/// V, the inverse of a BorderedMatrix, in time and memory that are linear in the levels.
///
/// With E = D^-1 B and the Schur complement A - B'E = R'R, the dense columns of V are X = [-E; I] (R'R)^-1, and the
/// rest of V is D^-1 + E (R'R)^-1 E'.
template <Scalar T>
class BorderedInverse {
 public:
  /// A dense inverse that is only ever set by invert_factor needs no factor of its own.
  constexpr BorderedInverse(const BorderedSize& size, bool has_factor, Workspace& workspace)
      : size_(size),
        level_inverses_(workspace.allocate_matrix<T>(size.level_count, size.width * size.width)),
        multipliers_(workspace.allocate_matrix<T>(size.get_eliminated_count(), size.dense_count)),
        factor_(workspace.allocate_matrix<T>(has_factor ? size.dense_count : 0, size.dense_count)),
        columns_(workspace.allocate_matrix<T>(size.get_total_count(), size.dense_count)),
        square_(workspace.allocate_matrix<T>(size.level_count > 0 ? size.dense_count : 0, size.dense_count)),
        product_(workspace.allocate_matrix<T>(size.level_count > 0 ? size.get_total_count() : 0, size.dense_count)),
        diagonal_(workspace.allocate<T>(size.get_total_count())),
        vector_(workspace.allocate<T>(size.dense_count)) {}

  /// Factorizes `matrix` plus the diagonal `shift`, which may be empty. Returns the log of its determinant, or NaN if
  /// it is not positive definite. The scratch is that of linalg, and is kept for the other methods.
  T factorize(const BorderedMatrix<T>& matrix, In<T> shift, Workspace scratch);
  /// Replaces `vector` with V times it.
  void solve(Out<T> vector) const;

  /// The remaining methods need one of these three. The first follows factorize.
  void invert();
  /// For a matrix R'R with no levels.
  void invert_factor(InMatrix<T> factor, DiagonalBlock block, Workspace scratch);
  /// For a matrix whose R is known. A zero pivot there marks a column that is to be 0 in V.
  void invert_factor(const BorderedMatrix<T>& matrix, InMatrix<T> factor, Workspace scratch);

  const BorderedSize& get_size() const { return size_; }
  In<T> get_diagonal() const { return diagonal_; }
  InMatrix<T> get_dense_columns() const { return columns_; }
  /// The part of V among `count` dense coefficients.
  InMatrix<T> get_block(Index first, Index count) const {
    return columns_.block(first, first - size_.get_eliminated_count(), count, count);
  }

  /// Sets `product` to V times the vector that has `values` from `first` on, and otherwise zeros.
  void multiply(Index first, In<T> values, Out<T> product) const;

  /// Adds to each sums[i] the sum over j != i of V(i, j)^2 w[j], where w has `weights` from `first` on.
  void add_off_diagonal_squares(Index first, In<T> weights, Out<T> sums) const;

  /// Writes the dense columns of V W V for a diagonal W. They go in `storage` if there are no levels.
  InMatrix<T> compute_sandwich_columns(In<T> weights, MatrixView<T> storage) const;

  /// b' M^-1 b, where M is the part of V among the coefficients from `first` on, which are dense or one whole run. In
  /// the first case `storage` has the size of M.
  T compute_wald_statistic(Index first, In<T> b, MatrixView<T> storage) const;

 private:
  std::span<T> get_level_inverses(Index a, Index b) const { return level_inverses_.column(a + size_.width * b); }
  T invert_levels();
  void set_multipliers(InMatrix<T> border);
  void add_run_squares(Index run, In<T> weights, Out<T> sums) const;
  void set_diagonal();

  BorderedSize size_;
  MatrixView<T> level_inverses_, multipliers_, factor_, columns_;  ///< D^-1, E, R and X.
  MatrixView<T> square_, product_;                                 ///< Scratch.
  std::span<T> diagonal_, vector_;
  Workspace scratch_{};
};

}  // namespace wilks::internal::additive
