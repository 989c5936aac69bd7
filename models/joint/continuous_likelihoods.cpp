// Gaussian, gamma, inverse Gaussian and beta responses. Parameter 1 is the log of the dispersion, and `precision` is
// the reciprocal of the dispersion.

#include "row_likelihood.hpp"

namespace wilks::internal::joint {
namespace {

using ContinuousDensity = LogDensity<double, 2>;

/// The rows often share their precision.
ParameterDerivatives<double> get_precision_remainder(const LikelihoodBlock& block, double precision) {
  return block.get_cached_term(0, precision, [precision] { return compute_stirling_remainder(precision); });
}

/// A density of the form constant + log(precision) / 2 - loss, where the loss is proportional to the precision.
ContinuousDensity make_scaled_loss_density(double constant, double log_dispersion, double loss, double score,
                                           double curvature) {
  return {constant - log_root_two_pi<double> - log_dispersion / 2 - loss,
          {score, loss - 0.5},
          {{curvature, -score}, {0, -loss}}};
}

/// Parameter 0 is the mean.
ContinuousDensity compute_gaussian_density(double y, double mu, double log_dispersion) {
  const double precision = exp(-log_dispersion);
  const double score = precision * (y - mu);
  return make_scaled_loss_density(0, log_dispersion, score * (y - mu) / 2, score, -precision);
}

/// Parameter 0 is the log of the mean, here and for the gamma.
ContinuousDensity compute_inverse_gaussian_density(double y, double mu, double log_dispersion) {
  const double weight = exp(-log_dispersion) / mu;
  const double excess = (y - mu) / mu;
  return make_scaled_loss_density(-1.5 * log(y), log_dispersion, weight * excess * (y - mu) / (2 * y), weight * excess,
                                  -weight * (1 + 2 * excess));
}

ContinuousDensity compute_gamma_density(const LikelihoodBlock& block, double y, double mu, double log_dispersion) {
  const double shape = exp(-log_dispersion);
  const double excess = (y - mu) / mu;
  const double loss = -shape * compute_log_excess(excess, log_quotient(y, mu, y - mu));
  const ParameterDerivatives<double> remainder = get_precision_remainder(block, shape);
  ContinuousDensity density =
      make_scaled_loss_density(remainder.value - log(y), log_dispersion, loss, shape * excess, -shape * y / mu);
  density.gradient[1] -= shape * remainder.score;
  density.hessian[1][1] += shape * (remainder.score - shape * remainder.information);
  return density;
}

/// Parameter 0 is the mean. With Stirling's formula, the loss is the precision times a Kullback-Leibler divergence.
ContinuousDensity compute_beta_density(const LikelihoodBlock& block, double y, double mu, double complement,
                                       double log_dispersion) {
  const double precision = exp(-log_dispersion);
  const double log_ratio = log_quotient(y, mu, y - mu);
  const double log_complement_ratio = log_quotient(1 - y, complement, mu - y);
  const double loss = -precision * (mu * compute_log_excess((y - mu) / mu, log_ratio) +
                                    complement * compute_log_excess((mu - y) / complement, log_complement_ratio));
  ContinuousDensity density =
      make_scaled_loss_density(log(mu * complement) / 2 - log(y * (1 - y)), log_dispersion, loss,
                               precision * (log_ratio - log_complement_ratio), -precision / (mu * complement));
  density.gradient[0] += (1 / mu - 1 / complement) / 2;
  density.hessian[0][0] -= (1 / (mu * mu) + 1 / (complement * complement)) / 2;

  // The remainder of each log-gamma term, whose argument has the derivative `slope` with respect to the mean.
  const auto add_remainder = [&](double sign, double shape, double slope) {
    const auto remainder = slope == 0 ? get_precision_remainder(block, shape) : compute_stirling_remainder(shape);
    const double scaled_curvature = sign * (remainder.score - shape * remainder.information);
    density.value += sign * remainder.value;
    density.gradient[0] += sign * remainder.score * slope;
    density.gradient[1] -= sign * remainder.score * shape;
    density.hessian[0][0] -= sign * remainder.information * slope * slope;
    density.hessian[0][1] -= scaled_curvature * slope;
    density.hessian[1][1] += scaled_curvature * shape;
  };
  add_remainder(1, mu * precision, precision);
  add_remainder(1, complement * precision, -precision);
  add_remainder(-1, precision, 0);
  return density;
}

double evaluate_continuous(const JointFamily& family, const LikelihoodBlock& block) {
  const bool is_gaussian = family.distribution == JointDistribution::gaussian;
  const bool is_beta = family.distribution == JointDistribution::beta;
  const Range range = is_gaussian ? Range::real : (is_beta ? Range::unit : Range::positive);
  const Mean<double*> means = block.invert_link(family.link, range, block.eta.data, 0);
  double term_size = 0;  // The change in the log density from a relative error of 1 in each mean.
  for (Index i = 0; i < block.row_count; ++i) {
    const double y = block.y[i];
    const double mu = is_gaussian || means.mu[i] > 0 ? means.mu[i] : not_a_number<double>;
    const double log_dispersion = block.eta(i, 1);
    if (is_gaussian || is_beta) {
      const ContinuousDensity density = is_beta
                                            ? compute_beta_density(block, y, mu, means.complement[i], log_dispersion)
                                            : compute_gaussian_density(y, mu, log_dispersion);
      store_log_density(block, i, density, means.slope[i], means.bend[i]);
    } else {
      const bool is_gamma = family.distribution == JointDistribution::gamma;
      const ContinuousDensity density = is_gamma ? compute_gamma_density(block, y, mu, log_dispersion)
                                                 : compute_inverse_gaussian_density(y, mu, log_dispersion);
      store_log_mean_density(block, i, density, means);
    }
    const double size = abs(block.score(i, 0)) * (abs(block.eta(i, 0)) + abs(mu / means.slope[i]));
    term_size += is_finite(size) ? size : 0;
  }
  return term_size;
}

}  // namespace

const RowLikelihood continuous_likelihood{evaluate_continuous, get_stored_information};

}  // namespace wilks::internal::joint
