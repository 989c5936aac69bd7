#include "factored_errors.hpp"

#include <algorithm>

#include "fit_statistics.hpp"

namespace wilks {

using namespace internal;

template <Scalar T>
void copy_covariance(const GlmFit<T>& fit, MatrixView<T> covariance, Workspace scratch) {
  if (!fit.factored_covariance) return copy_matrix<T>(fit.covariance, covariance);
  fit.factored_covariance->write_dense(covariance, scratch);
  restore_covariance(fit.estimate.scaling, covariance);
  set_undefined_covariances_to_nan<T>(fit.std_errors, covariance);
}

template <Scalar T>
void internal::set_factored_errors(GlmFit<T>& fit, Workspace scratch) {
  if (!fit.factored_covariance) return;
  FactoredCovariance<T>& covariance = *fit.factored_covariance;
  covariance.invert(*fit.estimate.arrow, scratch);
  covariance.multiplier = fit.dispersion;
  std::ranges::fill(fit.std_errors, T(0));
  mask_undetermined_results(fit);
  update_factored_errors(fit);
}

/// The coefficient of a constant column takes in the centers, which only dense terms have.
template <Scalar T>
void internal::update_factored_errors(GlmFit<T>& fit) {
  if (!fit.factored_covariance) return;
  const Scaling<T>& scaling = fit.estimate.scaling;
  for (Index column = 0; column < fit.std_errors.size(); ++column) {
    if (is_nan(fit.std_errors[column])) continue;
    const T variance = fit.factored_covariance->compute_row_variance([&](FunctionRef<void(Index, T)> visit) {
      visit(column, 1);
      if (column >= scaling.constant_columns) return;
      Index first = 0;
      for (const Term<T>& term : fit.data.x.terms) {
        for (Index j = first; term.is_dense() && j < first + term.columns(); ++j)
          visit(j, -scaling.center[j] * scaling.scale[j]);
        first += term.columns();
      }
    });
    fit.std_errors[column] = sqrt(variance) * scaling.scale[column];
  }
}

template void copy_covariance(const GlmFit<float>&, MatrixView<float>, Workspace);
template void copy_covariance(const GlmFit<double>&, MatrixView<double>, Workspace);
template void internal::set_factored_errors(GlmFit<float>&, Workspace);
template void internal::set_factored_errors(GlmFit<double>&, Workspace);
template void internal::update_factored_errors(GlmFit<float>&);
template void internal::update_factored_errors(GlmFit<double>&);

}  // namespace wilks
