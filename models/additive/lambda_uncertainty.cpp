#include "lambda_uncertainty.hpp"

#include <algorithm>

namespace wilks::internal::additive {

/// Let V = (Z'WZ + S)^-1, G = V Z'WZ V, and rho be the log lambdas. The corrected degrees of freedom are the trace of
/// Z'WZ times the posterior covariance with rho integrated out. Along an eigenvector u of rho's precision, with
/// eigenvalue h, the penalty changes by S_u = sum u_k S_k, and that trace gains
///
///     beta' S_u G S_u beta / (dispersion h)  +  trace(S_u V S_u G) / (2 (h + 0.1)).
///
/// The first term is from the change in the estimate. The second is from the change in V's Cholesky factor, in the
/// limit of a dense basis, so that it does not depend on the basis or the order of the terms. As in mgcv, the 0.1 is a
/// weak prior on rho, and the total is at most that of trace(2F - F^2), where F = V Z'WZ. The second
/// term omits the pairs of two eliminated coefficients, whose part is of the order of one over their count.
template <Scalar T>
T compute_edf_correction(GamFit<T>& fit, const LambdaUncertainty<T>& uncertainty, const Posterior<T>& posterior) {
  if (uncertainty.penalties.empty()) return 0;
  const In<T> ridge = posterior.ridge, variances = posterior.covariance.get_diagonal();
  const InMatrix<T> v = posterior.covariance.get_dense_columns();
  const InMatrix<T> vsv = posterior.covariance.compute_sandwich_columns(ridge, fit.covariance);
  const Index eliminated_count = v.rows - v.columns;
  T upper_bound = 0;
  for (Index j = 0; j < ridge.size(); ++j) upper_bound += ridge[j] * (variances[j] - posterior.sandwich_diagonal[j]);

  T correction = 0;
  const Out<T> s = posterior.vector;  // The diagonal of S_u.
  for (Index column = 0; column < uncertainty.hessian.columns; ++column) {
    const In<T> direction = uncertainty.hessian.column(column);
    const T length = norm<T>(direction);
    if (!(length > epsilon_to<T>(3, 4))) continue;
    std::ranges::fill(s, T(0));
    for (Index k = 0; const DiagonalPenalty<T>& penalty : uncertainty.penalties) {
      const T scale = fit.estimate.scaling.scale[penalty.first];
      add_multiple<T>(direction[k++] / length * penalty.lambda * scale * scale, penalty.weights,
                      s.subspan(posterior.positions[penalty.first], penalty.weights.size()));
    }
    T trace = 0;
    for (Index i = 0; i < eliminated_count; ++i)
      trace += s[i] * variances[i] * s[i] * (variances[i] - posterior.sandwich_diagonal[i]);
    for (Index j = 0; j < v.columns; ++j) {
      const T weight = s[eliminated_count + j];
      for (Index i = 0; weight != 0 && i < v.rows; ++i)
        trace += (i < eliminated_count ? 2 : 1) * s[i] * v(i, j) * weight * (v(i, j) - vsv(i, j));
    }
    for (Index i = 0; i < s.size(); ++i) s[i] *= posterior.mean[i];
    posterior.covariance.multiply(0, s, posterior.product);
    T quadratic = 0;
    for (Index i = 0; i < s.size(); ++i) quadratic += posterior.product[i] * (s[i] - ridge[i] * posterior.product[i]);
    const T precision = length / 2;  // The criterion is minus twice a log-likelihood.
    correction += quadratic / (fit.dispersion * precision) + trace / (2 * precision + T(0.2));
  }
  return larger(correction < upper_bound ? correction : upper_bound, T(0));
}

/// The log of a variance is log dispersion - rho_k. Given rho, the log dispersion has the variance 2 / df, and its
/// derivative by rho_l is the value of penalty l over df times the dispersion.
template <Scalar T>
void set_random_effect_deviations(GamFit<T>& fit, const LambdaUncertainty<T>& uncertainty) {
  const T dispersion = uncertainty.penalties.empty() ? fit.dispersion : uncertainty.dispersion;
  const T inverse_df = uncertainty.dispersion_df > 0 ? 1 / uncertainty.dispersion_df : 0;
  for (FittedSmooth<T>& smooth : fit.smooths) {
    if (smooth.basis.is_random()) smooth.std_dev = sqrt(dispersion / smooth.lambda);
  }
  const auto get_dispersion_derivative = [&](const DiagonalPenalty<T>& penalty) {
    T value = 0;
    for (Index j = penalty.first; const T weight : penalty.weights) {
      const T coefficient = fit.estimate.beta[j] * fit.estimate.scaling.scale[j];
      value += weight * coefficient * coefficient;
      ++j;
    }
    return penalty.lambda * value * inverse_df / dispersion;
  };
  for (Index k = 0; k < uncertainty.penalties.size(); ++k) {
    FittedSmooth<T>& smooth = fit.smooths[uncertainty.penalties[k].smooth];
    if (!smooth.basis.is_random()) continue;
    T variance = 2 * inverse_df, covered = 0;
    for (Index column = 0; column < uncertainty.hessian.columns; ++column) {
      const In<T> direction = uncertainty.hessian.column(column);
      const T eigenvalue = norm<T>(direction);
      if (!(eigenvalue > epsilon_to<T>(3, 4))) continue;
      T derivative = -direction[k] / eigenvalue;
      covered += derivative * derivative;
      for (Index l = 0; l < direction.size(); ++l)
        derivative += direction[l] / eigenvalue * get_dispersion_derivative(uncertainty.penalties[l]);
      variance += 2 * derivative * derivative / eigenvalue;
    }
    // Otherwise the criterion is flat in a direction that changes this lambda.
    smooth.log_std_dev_error = covered > T(0.99) ? sqrt(variance) / 2 : infinity<T>;
  }
}

template float compute_edf_correction(GamFit<float>&, const LambdaUncertainty<float>&, const Posterior<float>&);
template double compute_edf_correction(GamFit<double>&, const LambdaUncertainty<double>&, const Posterior<double>&);
template void set_random_effect_deviations(GamFit<float>&, const LambdaUncertainty<float>&);
template void set_random_effect_deviations(GamFit<double>&, const LambdaUncertainty<double>&);

}  // namespace wilks::internal::additive
