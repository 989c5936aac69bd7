#pragma once

#include "../likelihoods/blocked_objective.hpp"
#include "options.hpp"

namespace wilks::internal {

template <Scalar T>
struct ResidualSums {
  T deviance = 0;
  T pearson = 0;
};

/// Corrects the estimate where rows of very different weights determine different combinations of the coefficients.
///
/// The rounding error of the heavy rows' contributions to the score X'u then exceeds the light rows' contributions.
/// This repeats Fisher scoring steps with X'u accumulated in twice the precision, until eta stops changing. It returns
/// an error if that fails, and does nothing unless the factor is ill conditioned and the weights are uneven.
///
/// `refactorize` must update the objective's factor and `sums` at its coefficients, and return whether it
/// could. `scratch` must hold three numbers for each coefficient.
template <Scalar T>
Result<void> refine_for_uneven_weights(BlockedObjective<T>& objective, const GlmOptions<T>& options, Status status,
                                       ResidualSums<T>& sums, FunctionRef<bool()> refactorize, Workspace scratch);

/// Whether some rows are so heavy that rounding the coefficients to the caller's units would dominate the residuals.
template <Scalar T>
bool has_dominant_weights(const Data<T>& data, const Estimate<T>& estimate);

}  // namespace wilks::internal
