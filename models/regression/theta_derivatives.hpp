#pragma once

#include "../likelihoods/blocked_objective.hpp"

namespace wilks::internal {

/// A negative binomial log-likelihood, and its derivatives with respect to d = -log(theta) with the means fixed.
template <Scalar T>
struct ThetaDerivatives {
  T log_likelihood = 0;
  T score = 0;
  T information = 0;  ///< Minus the derivative of the score.
  T term_size = 0;    ///< The sum of the magnitudes of the log-likelihood's terms.
  T mean_square_sum = 0;

  ThetaDerivatives& operator+=(const ThetaDerivatives& other) {
    log_likelihood += other.log_likelihood;
    score += other.score;
    information += other.information;
    term_size += other.term_size;
    mean_square_sum += other.mean_square_sum;
    return *this;
  }

  /// That of an estimate of theta, with the means fixed.
  T compute_std_error(T theta) const { return theta / sqrt(information - score); }
};

/// One pass, at the objective's coefficients and this finite theta.
template <Scalar T>
ThetaDerivatives<T> compute_theta_derivatives(BlockedObjective<T>& objective, T theta);

/// What Newton's method in beta and d together also needs.
struct ThetaCoupling {
  ThetaCoupling(const Shape& shape, Workspace& workspace)
      : score(workspace.allocate<double>(shape.columns)),
        information(workspace.allocate<double>(shape.columns)),
        raw_sums(workspace.allocate<double>(2 * shape.raw_columns)) {}

  std::span<double> score;        ///< Of beta.
  std::span<double> information;  ///< Between beta and d.
  std::span<double> raw_sums;     ///< Scratch. Each worker's kernel scratch must hold as much.
};

/// The same pass under the log link, which also sets `coupling`. It is instantiated only for double.
template <Scalar T>
ThetaDerivatives<T> compute_coupled_theta_derivatives(BlockedObjective<T>& objective, T theta,
                                                      const ThetaCoupling& coupling);

}  // namespace wilks::internal
