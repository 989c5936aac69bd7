#pragma once

#include "score_covariance.hpp"

namespace wilks::internal {

/// use_sandwich for a fit with eliminated terms, after its checks. The new FactoredCovariance stays at the front of the
/// workspace.
///
/// Let V = S0'S0 + U'U be the inverse information, and s the score of a row or a cluster. Then V s = g + U'h, where
/// g = S0'S0 s is 0 outside the levels of s, and h = U s. The sandwich is the sum of (V s)(V s)'. That is
/// S'S + Y'U + U'Y, where S has the rows g', and Y is the sum of h (g + U'h / 2)'.
template <Scalar T>
Result<void> use_factored_sandwich(GlmFit<T>& fit, const SandwichOptions& options, Workspace& workspace);

template <Scalar T>
Index get_factored_sandwich_bytes(const Shape& shape, Index row_count, Index cluster_count);

}  // namespace wilks::internal
