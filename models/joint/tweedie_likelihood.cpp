// Tweedie's density for a power p between 1 and 2, by the series of Dunn and Smyth (2005).
//
// y is a sum of N gamma variables, where N is Poisson. With q = p - 1 and c = 2 - p, the rate of N is
// lambda = mu^c / (phi c), and each variable has the shape c / q and the scale tau = phi q mu^q. So for y > 0
//
//     f(y) = exp(-lambda - y / tau) / y * sum over j >= 1 of exp(j z) / (j! Gamma(j shape)),
//
// where z = log(lambda) + shape log(y / tau).

#include "row_likelihood.hpp"

namespace wilks::internal::joint {
namespace {

/// A value with its derivatives in the log mean, the log dispersion and the logit of q: forward differentiation.
using Jet = LogDensity<double, 3>;

Jet make_variable(double value, Index index) {
  Jet jet{value, {}, {}};
  jet.gradient[index] = 1;
  return jet;
}

/// The derivatives of a function of a and b.
struct Partials {
  double value;
  double by_a, by_b;
  double by_a_a = 0, by_a_b = 0, by_b_b = 0;
};

/// The chain rule.
Jet compose(const Partials& f, const Jet& a, const Jet& b = {}) {
  Jet result{f.value, {}, {}};
  for (Index k = 0; k < 3; ++k) {
    result.gradient[k] = f.by_a * a.gradient[k] + f.by_b * b.gradient[k];
    const double a_slope = f.by_a_a * a.gradient[k] + f.by_a_b * b.gradient[k];
    const double b_slope = f.by_a_b * a.gradient[k] + f.by_b_b * b.gradient[k];
    for (Index j = 0; j <= k; ++j) {
      result.hessian[j][k] =
          f.by_a * a.hessian[j][k] + f.by_b * b.hessian[j][k] + a_slope * a.gradient[j] + b_slope * b.gradient[j];
    }
  }
  return result;
}

Jet operator+(const Jet& a, const Jet& b) { return compose({a.value + b.value, 1, 1}, a, b); }
Jet operator-(const Jet& a, const Jet& b) { return compose({a.value - b.value, 1, -1}, a, b); }
Jet operator*(const Jet& a, const Jet& b) { return compose({a.value * b.value, b.value, a.value, 0, 1, 0}, a, b); }
Jet make_affine(double multiplier, const Jet& a, double constant) {
  return compose({multiplier * a.value + constant, multiplier, 0}, a);
}
Jet exponentiate(const Jet& a) {
  const double value = exp(a.value);
  return compose({value, value, 0, value}, a);
}

/// The functions of the power alone.
struct PowerTerms {
  Jet log_q, log_c, q, c, shape;

  /// The series degenerates at each end of the range. Past a logit of 7, which is within 0.001 of an end, the logit is
  /// therefore compressed toward a limit of 9.
  explicit PowerTerms(double predictor) {
    Jet logit = make_variable(predictor, 2);
    if (abs(predictor) > 7) {
      const double sign = predictor > 0 ? 1 : -1;
      const double slope = exp((7 - abs(predictor)) / 2);
      logit = compose({sign * (9 - 2 * slope), slope, 0, -sign * slope / 2}, logit);
    }
    const Logistic<double> split(logit.value);
    log_q = compose({log(split.probability), split.complement, 0, -split.probability * split.complement}, logit);
    log_c = log_q - logit;
    q = exponentiate(log_q);
    c = exponentiate(log_c);
    shape = exponentiate(log_c - log_q);
  }
};

/// The log of the series, as a function of z and the shape. Its terms are log-concave in j, with a maximum near `mode`.
/// Where they are many, the trapezoid rule on every few of them is exact to working precision.
Partials sum_series(const LikelihoodBlock& block, double z, double shape, double mode) {
  const auto get_term = [&](double j) {
    ParameterDerivatives<double> term = block.get_cached_term(j, shape, [j, shape] {
      return ParameterDerivatives<double>{-log_gamma(j + 1) - log_gamma(j * shape), -j * digamma(j * shape),
                                          j * j * trigamma(j * shape)};
    });
    term.value += j * z;
    return term;
  };
  const auto round_down = [](double x) { return larger(static_cast<double>(static_cast<long long>(x)), 1.0); };
  const double stride = round_down(sqrt(mode / (1 + shape)) / 2);
  double center = round_down(mode);
  if (get_term(center + 1).value > get_term(center).value) center += 1;
  const ParameterDerivatives<double> peak = get_term(center);

  // The moments of j and of the terms' derivatives with respect to the shape, about their values at the center.
  Partials sums{1, 0, 0, 0, 0, -peak.information};
  for (const double step : {stride, -stride}) {
    for (double a = step; center + a >= 1; a += step) {
      const ParameterDerivatives<double> term = get_term(center + a);
      if (!(term.value - peak.value > -40)) break;
      const double weight = exp(term.value - peak.value);
      const double b = term.score - peak.score;
      sums = {sums.value + weight,          sums.by_a + weight * a,
              sums.by_b + weight * b,       sums.by_a_a + weight * a * a,
              sums.by_a_b + weight * a * b, sums.by_b_b + weight * (b * b - term.information)};
    }
  }
  const double a = sums.by_a / sums.value;
  const double b = sums.by_b / sums.value;
  return {peak.value + log(stride * sums.value),
          center + a,
          peak.score + b,
          sums.by_a_a / sums.value - a * a,
          sums.by_a_b / sums.value - a * b,
          sums.by_b_b / sums.value - b * b};
}

/// Adds the magnitude of the terms that cancel to `term_size`.
Jet compute_tweedie_density(const LikelihoodBlock& block, double y, const Jet& log_mu, const Jet& log_phi,
                            const PowerTerms& power, double& term_size) {
  // Below this value of phi / y^c, the saddlepoint expansion is more accurate than the series.
  constexpr double min_series_dispersion = 1e-5;
  const Jet log_rate = power.c * log_mu - log_phi - power.log_c;
  if (y == 0) return make_affine(-1, exponentiate(log_rate), 0);
  const double log_y = log(y);
  const Jet log_scaled_y = make_affine(-1, log_phi + power.log_q + power.q * log_mu, log_y);
  const Jet exponent = exponentiate(log_rate) + exponentiate(log_scaled_y);
  const Jet log_dispersion = log_phi - make_affine(log_y, power.c, 0);
  const double dispersion = exp(log_dispersion.value);
  if (is_finite(exponent.value)) term_size += exponent.value * (1 + abs(log_scaled_y.value));
  if (!(dispersion >= min_series_dispersion)) {
    const Jet saturated = exponentiate(make_affine(-1, log_dispersion + power.log_c + power.log_q, 0));
    const Jet correction = make_affine(1, power.q, 1) * make_affine(1.0 / 24, power.q, -1.0 / 12);
    return saturated - exponent + correction * exponentiate(log_dispersion) +
           make_affine(-0.5, log_dispersion, -log_root_two_pi<double> - log_y);
  }
  const Jet z = log_rate + power.shape * log_scaled_y;
  const Partials series = sum_series(block, z.value, power.shape.value, 1 / (dispersion * power.c.value));
  return compose(series, z, power.shape) - make_affine(1, exponent, log_y);
}

double evaluate_tweedie(const JointFamily& family, const LikelihoodBlock& block) {
  const Mean<double*> means = block.invert_link(family.link, Range::positive, block.eta.data, 0);
  double term_size = 0;
  PowerTerms power(block.eta(0, 2));
  for (Index i = 0; i < block.row_count; ++i) {
    if (i > 0 && block.eta(i, 2) != block.eta(i - 1, 2)) power = PowerTerms(block.eta(i, 2));
    const Jet density = compute_tweedie_density(block, block.y[i], make_variable(means.log_mu[i], 0),
                                                make_variable(block.eta(i, 1), 1), power, term_size);
    store_log_mean_density(block, i, density, means);
  }
  return term_size;
}

}  // namespace

const RowLikelihood tweedie_likelihood{evaluate_tweedie, get_stored_information};

CompoundPoisson make_compound_poisson(double log_mean, double log_dispersion, double power_logit) {
  const PowerTerms power(power_logit);
  return {1 + power.q.value, exp(power.c.value * log_mean - log_dispersion) / power.c.value, power.shape.value,
          power.q.value * exp(power.q.value * log_mean + log_dispersion)};
}

}  // namespace wilks::internal::joint
