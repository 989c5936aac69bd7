#pragma once

#include "gam_fit.hpp"
#include "penalties.hpp"
#include "posterior.hpp"

namespace wilks::internal::additive {

/// The penalties whose lambdas were estimated, and the REML criterion at its minimum.
template <Scalar T>
struct LambdaUncertainty {
  std::span<const DiagonalPenalty<T>> penalties{};
  /// Its Hessian by the log lambdas, with any dispersion profiled out. The functions below need compute_jacobi_svd to
  /// have replaced that with its eigenvectors, each times its eigenvalue.
  MatrixView<T> hessian{};
  T dispersion_df = 0;  ///< As in DevianceScale.
  T dispersion = 1;
};

/// What the estimation of the lambdas adds to the effective degrees of freedom (Wood, Pya and Säfken, 2016).
///
/// The fit needs its dispersion, and its `covariance` is overwritten.
template <Scalar T>
T compute_edf_correction(GamFit<T>& fit, const LambdaUncertainty<T>& uncertainty, const Posterior<T>& posterior);

/// Sets the standard deviation of each random effect, and the standard error of its log.
template <Scalar T>
void set_random_effect_deviations(GamFit<T>& fit, const LambdaUncertainty<T>& uncertainty);

}  // namespace wilks::internal::additive
