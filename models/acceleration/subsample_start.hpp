#pragma once

#include "../likelihoods/blocked_objective.hpp"

namespace wilks::internal {

/// One row in this many makes a subsample that is fast to fit, yet has nearly the information matrix of all the rows.
/// It is 1 where a subsample would save no time, or might mislead.
template <Scalar T>
Index choose_subsample_stride(const BlockedObjective<T>& objective);

/// Moves x to an approximate optimum of that subsample. Returns the value of the constant model there, or NaN if no
/// optimum was found.
template <Scalar T>
T fit_subsample(BlockedObjective<T>& objective, Iterate<T>& iterate, Index stride, Workspace scratch);

enum class SubsampleOutcome {
  started,    ///< The iterate is evaluated.
  unused,     ///< There are too few rows, or the subsample is misleading, as with rare levels or outliers.
  irregular,  ///< The fit is probably separated or on a boundary, and a search for separation costs only a few passes.
};

/// Starts a large fit from the optimum of an evenly spaced subsample, improved by one incremental pass over all the
/// rows. The iterate is evaluated there, and a factor is left for PreconditionedLbfgs.
template <Scalar T>
SubsampleOutcome start_from_subsample(BlockedObjective<T>& objective, Iterate<T>& iterate, Workspace scratch);

}  // namespace wilks::internal
