#pragma once

#include "glm.hpp"

namespace wilks::internal {

/// Replaces fit_globally on the fit's data, options, estimate and rival. It may change the family's
/// parameter.
template <Scalar T>
using GlmSolveFunction = FunctionRef<Result<Status>(WarmStartFitter<T>& fitter, GlmFit<T>& fit, Workspace scratch)>;

/// fit_glm within run_cancellable_fit. `solve` may be null.
template <Scalar T>
Result<GlmFit<T>> fit_full_and_null_models(const Data<T>& data, const GlmOptions<T>& options, Workspace& rest,
                                           GlmSolveFunction<T> solve = {});

}  // namespace wilks::internal
