#pragma once

#include "../regression/warm_start_fitter.hpp"

namespace wilks::internal::additive {

/// Sets `gradient` to the gradient of log |Z'WZ + S| with respect to the coefficients, on which W depends. That is Z'u,
/// where a row's u is dW/deta times z' (Z'WZ + S)^-1 z.
///
/// It takes one pass, at the point where the fitter was last evaluated, whose factor has this `inverse`. That is
/// not read if terms are eliminated.
template <Scalar T>
void compute_determinant_gradient(WarmStartFitter<T>& fitter, InMatrix<T> inverse, Out<T> gradient);

}  // namespace wilks::internal::additive
