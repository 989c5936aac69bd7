#include "margin.hpp"
#include "unit_knots.hpp"

namespace wilks::internal::smooths {

/// A natural spline is a line plus a sum of the curvature basis functions of the inner knots. Their penalty is
/// tridiagonal, and dividing them by its Cholesky factor makes it the identity.
template <Scalar T>
Index write_natural_margin(In<T> knots, MatrixView<T> columns) {
  const UnitKnots<T> unit{knots};
  for (Index i = 0; i < columns.rows; ++i) {
    columns(i, 0) = 1;
    columns(i, 1) = unit.get_line_coefficient(i);
  }
  T pivot = 0;
  for (Index knot = 1; knot + 1 < knots.size(); ++knot) {
    const std::span<T> column = columns.column(knot + 1);
    unit.add_curvature(knot, column);
    const T above = knot == 1 ? 0 : unit.get_distance(knot - 1, knot) / 6 / pivot;
    pivot = sqrt(unit.get_distance(knot - 1, knot + 1) / 3 - above * above);
    add_multiple<T>(-above, columns.column(knot), column);
    for (T& entry : column) entry /= pivot;
  }
  return 2;
}

template Index write_natural_margin<float>(In<float>, MatrixView<float>);
template Index write_natural_margin<double>(In<double>, MatrixView<double>);

}  // namespace wilks::internal::smooths
