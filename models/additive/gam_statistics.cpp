#include "gam_statistics.hpp"

#include <algorithm>

#include "../../linalg/jacobi.hpp"
#include "../regression/factored_errors.hpp"
#include "../regression/fit_statistics.hpp"
#include "significance.hpp"

namespace wilks::internal::additive {
namespace {

template <Scalar T>
struct DegreesOfFreedom {
  T effective = 0;
  T reference = 0;
};

/// The parts of the traces of F and 2F - F^2 that belong to these coefficients, where F = I - V S takes unpenalized
/// estimates to the penalized ones.
template <Scalar T>
DegreesOfFreedom<T> sum_degrees_of_freedom(const Estimate<T>& estimate, const Posterior<T>& posterior, Index first,
                                           Index count) {
  DegreesOfFreedom<T> sum;
  for (Index j = first; j < first + count; ++j) {
    if (estimate.roles[j] == Role::aliased) continue;
    const Index i = posterior.positions[j];
    // Each part lies between 0 and 1, but for rounding, which a boundary's huge weights can magnify.
    sum.effective += std::clamp(1 - posterior.covariance.get_diagonal()[i] * posterior.ridge[i], T(0), T(1));
    sum.reference += 1 - posterior.sandwich_diagonal[i] * posterior.ridge[i];
  }
  return sum;
}

/// The diagonal of V S V.
template <Scalar T>
void compute_sandwich_diagonal(const Posterior<T>& posterior) {
  const Out<T> diagonal = posterior.sandwich_diagonal;
  const In<T> variances = posterior.covariance.get_diagonal();
  for (Index i = 0; i < diagonal.size(); ++i) diagonal[i] = variances[i] * posterior.ridge[i] * variances[i];
  posterior.covariance.add_off_diagonal_squares(0, posterior.ridge, diagonal);
}

}  // namespace

template <Scalar T>
Result<void> compute_gam_statistics(GamFit<T>& fit, WarmStartFitter<T>& fitter, const LambdaUncertainty<T>& uncertainty,
                                    Posterior<T>& posterior, Workspace scratch) {
  if (const Result<void> recorded = record_optimum<T>(fit, fitter.objective); !recorded) return recorded;
  posterior.update(fitter, {});
  compute_sandwich_diagonal(posterior);
  const auto total = sum_degrees_of_freedom<T>(fit.estimate, posterior, 0, fit.coefficients.size());
  T constraint_df = 0;
  for (const FittedSmooth<T>& smooth : fit.smooths) constraint_df += smooth.constraint_df;
  fit.edf = total.effective - constraint_df;
  if (const Result<void> estimated = estimate_dispersion<T>(fit, fit.edf); !estimated) return estimated;
  if (fit.df_residual < 0 && !fit.data.frequencies.empty()) return frequency_sum_too_small;
  compute_jacobi_svd(uncertainty.hessian);
  const T correction = compute_edf_correction<T>(fit, uncertainty, posterior);
  fit.corrected_edf = fit.edf + correction;
  fit.test_df = total.reference - constraint_df + correction;
  set_random_effect_deviations(fit, uncertainty);

  if (fit.estimate.arrow) {
    set_factored_errors(fit, fitter.get_rows().get_kernel_scratch());
  } else {
    copy_matrix<T>(posterior.covariance.get_dense_columns(), fit.covariance);
    set_standard_errors<T>(fit, fitter.objective);
  }
  set_information_criteria<T>(fit, fitter.get_rows(), fitter.objective.likelihood, fit.corrected_edf);
  for (FittedSmooth<T>& smooth : fit.smooths) {
    const Index first = smooth.first_coefficient, count = smooth.coefficient_count;
    const auto [effective, reference] = sum_degrees_of_freedom<T>(fit.estimate, posterior, first, count);
    smooth.edf = larger(effective - smooth.constraint_df, T(0));
    smooth.reference_df = reference;
    if (smooth.unpenalized_count == 0) {
      smooth.test = test_variance_component(fit, smooth, posterior, scratch);
    } else if (!smooth.basis.is_random()) {
      smooth.test =
          test_smooth<T>(fit, smooth, posterior.covariance.get_block(posterior.positions[first], count), scratch);
    }
  }
  return {};
}

template Result<void> compute_gam_statistics(GamFit<float>&, WarmStartFitter<float>&, const LambdaUncertainty<float>&,
                                             Posterior<float>&, Workspace);
template Result<void> compute_gam_statistics(GamFit<double>&, WarmStartFitter<double>&,
                                             const LambdaUncertainty<double>&, Posterior<double>&, Workspace);

}  // namespace wilks::internal::additive
