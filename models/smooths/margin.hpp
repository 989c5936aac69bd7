#pragma once

#include "../../linalg/products.hpp"
#include "../splines/basis.hpp"

// A margin is a space of cubic splines of one variable, with the penalty that is the integral of f''^2 over x scaled to
// [0, 1]. A kind of margin is one function that writes a basis, as the columns of B-spline coefficients on K knots:
// first the constant 1, then any others that have no penalty, then columns whose penalty matrix is the identity. It is
// given columns of zeros, and returns how many have no penalty.

namespace wilks::internal::smooths {

/// The K natural splines, whose f'' is 0 at both ends.
template <Scalar T>
Index write_natural_margin(In<T> knots, MatrixView<T> columns);

/// The K - 1 splines whose value, slope and f'' are equal at the two ends.
template <Scalar T>
Index write_cyclic_margin(In<T> knots, MatrixView<T> columns, Workspace scratch);

template <Scalar T>
struct MarginOptions {
  bool is_cyclic = false;
  bool is_centered = false;  ///< Restricts the splines to those that sum to zero over the rows.
  /// Whether the columns are to be orthonormal in the mean over the knots. That defines the penalties of a tensor
  /// product and of a null space. Otherwise they are about orthonormal in the mean over the rows.
  bool uses_knot_metric = false;
  In<T> basis_means{};  ///< Of each B-spline over the rows. It is needed for centering and for the rows' metric.
};

/// A basis in which the penalty is the sum of penalties[j] beta[j]^2, in increasing order of those.
template <Scalar T>
struct DiagonalMargin {
  MatrixView<T> columns;
  std::span<T> penalties;

  constexpr DiagonalMargin() = default;
  constexpr DiagonalMargin(Index knot_count, Workspace& workspace)
      : columns(workspace.allocate_matrix<T>(basis_size(knot_count), knot_count)),
        penalties(workspace.allocate<T>(knot_count)) {}

  /// Fills the arrays, and trims them to the size of this basis.
  void build(In<T> knots, const MarginOptions<T>& options, Workspace scratch);
};

template <Scalar T>
constexpr Index get_margin_scratch_bytes(Index knot_count) {
  return add_sizes(Workspace::get_aligned_bytes<T>(multiply_sizes(2 * basis_size(knot_count), knot_count)),
                   Workspace::get_aligned_bytes<T>(multiply_sizes(knot_count, knot_count)),
                   Workspace::get_aligned_bytes<T>(knot_count), scratch_bytes<T>(basis_size(knot_count)));
}

/// Multiplies `columns` by the Householder reflection that maps `direction`, which is overwritten, to the first axis.
/// A linear function whose values on the columns were `direction` is then 0 on all but the first.
template <Scalar T>
void reflect_onto_first_column(MatrixView<T> columns, Out<T> direction);

}  // namespace wilks::internal::smooths
