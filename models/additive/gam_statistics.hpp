#pragma once

#include "lambda_uncertainty.hpp"

namespace wilks::internal::additive {

/// Computes the statistics of a fit at the fitter's optimum: all but the lambdas, and the null deviance if that needs a
/// separate fit. It updates `posterior`.
template <Scalar T>
Result<void> compute_gam_statistics(GamFit<T>& fit, WarmStartFitter<T>& fitter, const LambdaUncertainty<T>& uncertainty,
                                    Posterior<T>& posterior, Workspace scratch);

}  // namespace wilks::internal::additive
