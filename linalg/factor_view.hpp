#pragma once

#include <algorithm>

#include "arrow_factor.hpp"
#include "base/wide_only.hpp"
#include "products.hpp"
#include "triangular.hpp"

namespace wilks::internal {

/// Sets `vector` to the null vector of a skipped column of R: 1 there, and minus its coefficients on the columns before
/// it.
template <Scalar T>
void compute_null_vector(InMatrix<T> r, Index column, Out<T> vector) {
  std::ranges::fill(vector, T(0));
  for (Index i = 0; i < column; ++i) vector[i] = -r(i, column);
  solve_upper<T>(r.block(0, 0, column, column), vector.first(column));
  vector[column] = 1;
}

/// The factor R of a matrix R'R, which is either a dense upper triangle or an ArrowFactor. Code that reads R through
/// this does not depend on which.
template <Scalar T>
class FactorView {
 public:
  constexpr FactorView() = default;
  constexpr FactorView(InMatrix<T> triangle, const ArrowFactor<T>* arrow_factor = nullptr)
      : dense(triangle), arrow(arrow_factor) {}
  constexpr FactorView(MatrixView<T> triangle) : dense(triangle) {}

  /// The diagonal entry, which is 0 for a skipped column.
  T get_pivot(Index column) const { return arrow ? arrow->get_entry(column, column) : dense(column, column); }

  T compute_column_norm(Index column) const {
    return arrow ? arrow->compute_column_norm(column) : norm<T>(dense.column(column).first(column + 1));
  }

  /// Replaces x with R^-1 x.
  void solve(Out<T> x) const { arrow ? arrow->solve(x) : solve_upper<T>(dense, x); }
  /// Replaces x with R'^-1 x.
  void solve_transposed(Out<T> x) const { arrow ? arrow->solve_transposed(x) : solve_upper_transposed<T>(dense, x); }
  /// Replaces x with (R'R)^-1 x.
  void solve_cross_product(Out<T> x) const {
    solve_transposed(x);
    solve(x);
  }

  T estimate_condition(Workspace scratch) const {
    return arrow ? arrow->estimate_condition(scratch) : wilks::estimate_condition<T>(dense, scratch);
  }

  /// As compute_null_vector, for a skipped column that depends on those before it.
  void write_null_vector(Index column, Out<T> vector) const {
    if (!arrow) return compute_null_vector<T>(dense, column, vector);
    arrow->combine_null_vectors([column](Index j) { return j == column ? T(1) : T(0); }, vector);
    std::ranges::fill(vector.subspan(column + 1), T(0));
  }

  InMatrix<T> dense{};  ///< It has a size but no entries if there is an `arrow`.
  [[no_unique_address]] WideOnly<const ArrowFactor<T>*> arrow{};
};

}  // namespace wilks::internal
