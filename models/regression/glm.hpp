#pragma once

#include "global_optimum.hpp"

namespace wilks {

/// Fits a GLM. The result stays at the front of the workspace, and the rest is free again afterwards.
///
/// It runs at full speed, on the options' executor, in a workspace of the size for Shape::fast. In less it takes short
/// blocks on one thread.
template <Scalar T>
Result<GlmFit<T>> fit_glm(const Data<T>& data, const GlmOptions<T>& options, Workspace& workspace);

/// The same for a plain model matrix, in any layout. A first column of ones is the intercept.
template <Scalar T>
Result<GlmFit<T>> fit_glm(InMatrix<T> x, In<T> y, const GlmOptions<T>& options, Workspace& workspace);

namespace internal {

/// Fits the null model of `fit` in `scratch`, with the blocks and workers of `shape`, and returns its deviance.
template <Scalar T>
T fit_null_deviance(const GlmFit<T>& fit, const Shape& shape, Workspace scratch);

/// The bytes that a fit takes, apart from the solver's scratch.
template <Scalar T>
constexpr Index glm_array_bytes(const Shape& shape) {
  return add_sizes(get_array_bytes<GlmFit<T>>(shape), get_array_bytes<WarmStartFitter<T>>(shape),
                   get_array_bytes<Estimate<T>>(Index{1}));
}

}  // namespace internal

/// The workspace for any fit of this shape. If it is short by no more than maximize_scratch_bytes exceeds
/// ordinary_scratch_bytes, ordinary fits still work. A convex deviance does not need multi_start_workspace_bytes.
template <Scalar T>
constexpr Index glm_workspace_bytes(const Shape& shape) {
  constexpr Index alignment_and_term = Workspace::alignment - 1 + round_up(sizeof(Term<T>), Workspace::alignment);
  return internal::add_sizes(alignment_and_term, internal::glm_array_bytes<T>(shape),
                             internal::get_array_bytes<RivalOptimum<T>>(shape.columns),
                             internal::global_scratch_bytes<T>(shape));
}

/// The least for this many numeric columns, the intercept among them, and any number of rows.
template <Scalar T>
constexpr Index glm_workspace_bytes(Index columns) {
  return glm_workspace_bytes<T>(Shape::dense(columns));
}

/// Enough for full speed.
template <Scalar T>
constexpr Index glm_workspace_bytes(const Design<T>& design, const Executor* executor = nullptr) {
  return glm_workspace_bytes<T>(Shape::of(design).fast(design.rows, internal::get_worker_count(executor)));
}

template <Scalar T>
constexpr Index glm_workspace_bytes(const Data<T>& data, const Executor* executor = nullptr) {
  return glm_workspace_bytes<T>(fast_shape(data, internal::get_worker_count(executor)));
}

}  // namespace wilks
