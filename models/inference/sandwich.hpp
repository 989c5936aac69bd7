#pragma once

#include "factored_sandwich.hpp"

namespace wilks {

/// Replaces a fit's covariance and standard errors with the sandwich I^-1 (sum of u u') I^-1, for the rows' scores u.
/// That holds whatever the variance of y is. Wald tests, Wald intervals and predictions then use it.
/// With G clusters they use t and F on G - 1 degrees of freedom.
///
/// The fit's sandwich_root stays at the front of the workspace.
template <Scalar T>
Result<void> use_sandwich(GlmFit<T>& fit, const SandwichOptions& options, Workspace& workspace);

/// For a fit without eliminated terms.
template <Scalar T>
constexpr Index sandwich_workspace_bytes(const Shape& shape, Index clusters = 0) {
  return internal::add_sizes(Workspace::get_aligned_bytes<T>(internal::multiply_sizes(shape.columns, shape.columns)),
                             internal::get_required_bytes<internal::SandwichArrays<T>>(shape, clusters));
}

/// For any fit, at full speed.
template <Scalar T>
Index sandwich_workspace_bytes(const GlmFit<T>& fit, Index clusters = 0) {
  return fit.estimate.arrow ? internal::get_factored_sandwich_bytes<T>(fast_shape(fit), fit.data.x.rows, clusters)
                            : sandwich_workspace_bytes<T>(fast_shape(fit), clusters);
}

}  // namespace wilks
