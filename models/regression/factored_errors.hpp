#pragma once

#include "glm_fit.hpp"

namespace wilks {

/// Writes the covariance in use to a column-major matrix with a row and a column for each coefficient. For a fit with
/// eliminated terms, whose `covariance` is empty, that takes time and memory quadratic in the level count. The scratch
/// may be empty, and fast_scratch_bytes gives full speed.
template <Scalar T>
void copy_covariance(const GlmFit<T>& fit, MatrixView<T> covariance, Workspace scratch = {});

namespace internal {

/// For a fit with eliminated terms, what invert_cross_product and set_standard_errors do for others.
template <Scalar T>
void set_factored_errors(GlmFit<T>& fit, Workspace scratch = {});

/// Sets the standard errors from fit.factored_covariance, except those that are NaN.
template <Scalar T>
void update_factored_errors(GlmFit<T>& fit);

}  // namespace internal
}  // namespace wilks
