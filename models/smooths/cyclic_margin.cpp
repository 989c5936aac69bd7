#include "../../linalg/cholesky.hpp"
#include "../../linalg/triangular.hpp"
#include "margin.hpp"
#include "unit_knots.hpp"

namespace wilks::internal::smooths {

/// The two end knots share one curvature basis function, so f'' matches. The slopes match if f'' integrates to 0, which
/// removes one column, and subtracting a line then matches the values.
template <Scalar T>
Index write_cyclic_margin(In<T> knots, MatrixView<T> columns, Workspace scratch) {
  const UnitKnots<T> unit{knots};
  const Index count = columns.columns;
  const MatrixView<T> penalty = scratch.allocate_matrix<T>(count, count);
  const std::span<T> slope_changes = scratch.allocate<T>(count);
  set_diagonal_matrix(penalty, 0);
  std::ranges::fill(slope_changes, T(0));
  for (Index knot = 0; knot <= count; ++knot) {
    unit.add_curvature(knot, columns.column(knot % count));
    slope_changes[knot % count] += unit.get_slope_change(knot);
  }
  for (Index left = 0; left < count; ++left) {
    for (const Index i : {left, (left + 1) % count}) {
      for (const Index j : {left, (left + 1) % count})
        penalty(i, j) += unit.get_distance(left, left + 1) / (i == j ? 3 : 6);
    }
  }
  cholesky<T>(penalty, {}, scratch);
  divide_by_upper<T>(columns, penalty, scratch);
  solve_upper_transposed<T>(penalty, slope_changes);
  reflect_onto_first_column<T>(columns, slope_changes);

  std::ranges::fill(columns.column(0), T(1));
  for (Index j = 1; j < count; ++j) {
    const T rise = columns(columns.rows - 1, j) - columns(0, j);
    for (Index i = 0; i < columns.rows; ++i) columns(i, j) -= rise * unit.get_line_coefficient(i);
  }
  return 1;
}

template Index write_cyclic_margin<float>(In<float>, MatrixView<float>, Workspace);
template Index write_cyclic_margin<double>(In<double>, MatrixView<double>, Workspace);

}  // namespace wilks::internal::smooths
