#pragma once

#include "../../linalg/products.hpp"
#include "../../linalg/projection.hpp"
#include "../regression/warm_start_fitter.hpp"
#include "gam_fit.hpp"

namespace wilks::internal::additive {

/// The scratch of apply_shape_constraints, for a model with `column_count` coefficients of which `constrained_count`
/// belong to smooths with a shape.
template <Scalar T>
struct ShapeArrays {
  constexpr ShapeArrays(Index constrained_count, Index column_count, Workspace& workspace)
      : projection(constrained_count, workspace),
        root(workspace.allocate_matrix<T>(constrained_count, constrained_count)),
        columns(workspace.allocate<Index>(constrained_count)),
        change(workspace.allocate<T>(constrained_count)),
        normal(workspace.allocate<T>(constrained_count)),
        right_side(workspace.allocate<T>(column_count)),
        solution(workspace.allocate<T>(column_count)),
        cholesky_scratch(workspace.allocate<std::byte>(scratch_bytes<T>(constrained_count))) {}

  Projection<T> projection;
  MatrixView<T> root;        ///< R, where R'R is the block of H^-1 that belongs to the constrained coefficients.
  std::span<Index> columns;  ///< The index of each of those in the model.
  std::span<T> change, normal;
  std::span<T> right_side, solution;
  std::span<std::byte> cholesky_scratch;
};

template <Scalar T>
constexpr Index get_shape_scratch_bytes(Index constrained_count, Index column_count) {
  return constrained_count == 0 ? 0 : get_array_bytes<ShapeArrays<T>>(constrained_count, column_count);
}

/// Moves the fitter from the unconstrained optimum to the optimum under the shapes of `fit.smooths`, with the same
/// lambdas, and leaves it with the expected information there. Sets each smooth's constraint_df, and on failure sets
/// the status to not_converged. It changes nothing if the constraints already hold.
template <Scalar T>
Result<void> apply_shape_constraints(GamFit<T>& fit, WarmStartFitter<T>& fitter, Workspace scratch);

}  // namespace wilks::internal::additive
