#pragma once

#include "../../linalg/triangular.hpp"
#include "../estimability/aliasing.hpp"

namespace wilks::internal {

/// V, the covariance of the standardized coefficients at a dispersion of 1, as an operator: V = S'S, with S = R'^-1.
///
/// Tests, intervals, sandwiches and predictions ask this for products, so they do not depend on how R is stored.
template <Scalar T>
class UnitCovariance {
 public:
  explicit UnitCovariance(const Estimate<T>& estimate) : factor_(estimate.get_factor_view()) {}

  /// Replaces a with S a. Then a'Vb is the dot product of two such vectors.
  void apply_root(Out<T> vector) const { factor_.solve_transposed(vector); }

  /// The same for each row of a matrix, if no term is eliminated.
  void apply_root_to_rows(MatrixView<T> rows, Workspace scratch) const {
    divide_by_upper<T>(rows, factor_.dense, scratch);
  }

  /// Whether the coefficient was left out of the information matrix. Its row and column of V are 0.
  bool is_excluded(Index column) const { return factor_.get_pivot(column) == 0; }

  /// Writes the direction in which an aliased or infinite coefficient can move with no change in the rows' eta.
  void write_null_vector(Index column, Out<T> vector) const { factor_.write_null_vector(column, vector); }

 private:
  FactorView<T> factor_;
};

}  // namespace wilks::internal
