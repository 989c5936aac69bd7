#pragma once

#include "covariance.hpp"

namespace wilks::internal {

/// Returns a copy of `fit` with the sandwich of these options, whatever its frame's clusters are.
Expected<Fit> copy_with_sandwich(const Fit& fit, const SandwichOptions& options, Executor* executor);

/// Returns a copy of `fit` with the sandwich of its frame's clusters, in none, one or two dimensions. `positions` has
/// each frame row's index in fit.data, or is empty if they are in the same order.
Expected<Fit> copy_with_frame_clusters(const Fit& fit, SandwichKind kind, Executor* executor,
                                       std::span<const Code> positions = {});

/// Returns a fit with the sandwich of these options, in arrays of its own.
using SandwichFunction = FunctionRef<Expected<Fit>(const SandwichOptions&)>;

/// The same for any model. `apply` is called for each dimension and for their combination.
Expected<Fit> apply_frame_clusters(const Model& model, SandwichKind kind, SandwichFunction apply);

/// Whether the fit's two-way covariance is not positive definite, so that its sandwich_root is that of the sum of the
/// two one-way covariances.
bool has_conservative_root(const Fit& fit);

}  // namespace wilks::internal
