#pragma once

#include <numbers>
#include <string>

#include "models/joint/joint_fit.hpp"
#include "problem.hpp"

namespace wilks::test {

/// Data with several predictors that own their arrays. Each predictor is a Problem, whose y is not used.
struct JointProblem {
  JointFamily family{};
  std::vector<Problem<>> predictors{};
  std::vector<double> y{}, weights{}, frequencies{};
};

/// A fit with all that it refers to.
struct JointFitted : JointFit {
  struct Memory {
    JointProblem problem;
    std::vector<std::vector<Term<double>>> terms{};
    std::vector<LinearPredictor> predictors{};
    std::string storage{};  ///< Unoptimized, a string is filled far faster than a vector.
    std::span<std::byte> bytes{};
  };
  std::shared_ptr<Memory> memory;
  std::optional<Error> error{};

  std::vector<double> compute_eta(In<double> beta, Index row) const {
    std::vector<double> eta(data.predictors.size());
    compute_linear_predictors(data.predictors, beta, row, eta);
    return eta;
  }
};

inline JointFitted try_fit(const JointProblem& problem, JointOptions options = {}) {
  const auto memory = std::make_shared<JointFitted::Memory>(JointFitted::Memory{problem});
  const JointProblem& owned = memory->problem;
  for (const Problem<>& predictor : owned.predictors) {
    const bool is_shared = owned.family.distribution == JointDistribution::multinomial && !memory->terms.empty();
    if (!is_shared) memory->terms.push_back(predictor.terms());
    memory->predictors.push_back({{owned.y.size(), memory->terms.back()}, predictor.offset});
  }
  const JointData data{memory->predictors, owned.y, owned.weights, owned.frequencies};
  options.family = owned.family;
  memory->storage.assign(joint_workspace_bytes(data, options), '\xff');  // NaN, if read unset.
  memory->bytes = std::as_writable_bytes(std::span(memory->storage));
  Workspace workspace{memory->bytes};
  const Result<JointFit> result = fit_joint(data, options, workspace);
  return result ? JointFitted{*result, memory} : JointFitted{{}, memory, result.error()};
}

inline JointFitted fit(const JointProblem& problem, const JointOptions& options = {}) {
  JointFitted fitted = try_fit(problem, options);
  if (fitted.error) throw std::runtime_error(fitted.error->message);
  return fitted;
}

inline double compute_logistic(double x) { return 1 / (1 + std::exp(-x)); }

inline double compute_textbook_count_probability(const JointFamily& family, const std::vector<double>& eta, double y) {
  const double mu = compute_mean_at(family.get_link(), eta[0]).mu;
  if (!family.has_dispersion()) return std::exp(y * std::log(mu) - mu - std::lgamma(y + 1));
  const double theta = std::exp(-eta.back());
  return std::exp(std::lgamma(y + theta) - std::lgamma(theta) - std::lgamma(y + 1) +
                  theta * std::log(theta / (theta + mu)) + y * std::log(mu / (theta + mu)));
}

inline double compute_textbook_gamma_density(double y, double shape, double scale) {
  return std::exp((shape - 1) * std::log(y) - y / scale - shape * std::log(scale) - std::lgamma(shape));
}

/// The probability or density by its textbook formula, which shares no code with the library's.
inline double compute_textbook_density(const JointFamily& family, const std::vector<double>& eta, double y) {
  using enum JointDistribution;
  const auto invert = [&](double value) { return compute_mean_at(family.get_link(), value).mu; };
  const auto category = static_cast<Index>(std::abs(y));
  if (family.distribution == multinomial) {
    double sum = 1;
    for (const double logit : eta) sum += std::exp(logit);
    return (category > 0 ? std::exp(eta[category - 1]) : 1) / sum;
  }
  if (family.distribution == ordinal) {
    return (category + 1 < eta.size() ? invert(eta[category + 1] - eta[0]) : 1) -
           (category > 0 ? invert(eta[category] - eta[0]) : 0);
  }
  if (family.is_discrete()) {
    const double count = compute_textbook_count_probability(family, eta, y);
    if (family.zeros == ZeroModel::none) return count;
    const double p = compute_logistic(eta[1]);
    if (family.zeros == ZeroModel::inflated) return (y == 0 ? p : 0) + (1 - p) * count;
    return y == 0 ? 1 - p : p * count / (1 - compute_textbook_count_probability(family, eta, 0));
  }
  const double mu = invert(eta[0]);
  const double phi = std::exp(eta[1]);
  const double square = (y - mu) * (y - mu);
  if (family.distribution == gaussian) return std::exp(-square / (2 * phi)) / std::sqrt(2 * std::numbers::pi * phi);
  if (family.distribution == gamma) return compute_textbook_gamma_density(y, 1 / phi, mu * phi);
  if (family.distribution == inverse_gaussian) {
    return std::exp(-square / (2 * phi * mu * mu * y)) / std::sqrt(2 * std::numbers::pi * phi * y * y * y);
  }
  if (family.distribution == beta) {
    const double a = mu / phi;
    const double b = (1 - mu) / phi;
    return std::pow(y, a - 1) * std::pow(1 - y, b - 1) * std::exp(std::lgamma(a + b) - std::lgamma(a) - std::lgamma(b));
  }
  const double q = compute_logistic(eta[2]);
  const double rate = std::pow(mu, 1 - q) / (phi * (1 - q));
  double sum = y == 0 ? std::exp(-rate) : 0;
  for (int j = 1; y > 0 && j < 40 + 3 * rate; ++j) {
    sum += std::exp(j * std::log(rate) - rate - std::lgamma(j + 1)) *
           compute_textbook_gamma_density(y, j * (1 - q) / q, phi * q * std::pow(mu, q));
  }
  return sum;
}

inline double draw_joint_response(const JointFamily& family, const std::vector<double>& eta, std::mt19937& random) {
  using enum JointDistribution;
  std::uniform_real_distribution<double> uniform;
  const auto draw_gamma = [&](double shape) { return std::gamma_distribution<double>(shape)(random); };
  if (family.is_discrete()) {
    double y = 0;
    for (double rest = uniform(random); (rest -= compute_textbook_density(family, eta, y)) > 0;) ++y;
    return y;
  }
  const double mu = compute_mean_at(family.get_link(), eta[0]).mu;
  const double phi = std::exp(eta[1]);
  const double z = std::normal_distribution<double>()(random);
  if (family.distribution == gaussian) return mu + std::sqrt(phi) * z;
  if (family.distribution == gamma) return mu * phi * draw_gamma(1 / phi);
  if (family.distribution == inverse_gaussian) {  // Michael, Schucany and Haas (1976).
    const double w = mu * phi * z * z;
    const double root = mu * (1 + w / 2 - std::sqrt(w + w * w / 4));
    return uniform(random) < mu / (mu + root) ? root : mu * mu / root;
  }
  if (family.distribution == beta) {
    const double a = draw_gamma(mu / phi);
    return a / (a + draw_gamma((1 - mu) / phi));
  }
  const double q = compute_logistic(eta[2]);
  const int count = std::poisson_distribution<int>(std::pow(mu, 1 - q) / (phi * (1 - q)))(random);
  return count == 0 ? 0 : phi * q * std::pow(mu, q) * draw_gamma(count * (1 - q) / q);
}

/// A family, and typical values of its predictors.
struct JointCase {
  std::string name;
  JointFamily family;
  std::vector<double> eta;
};

inline std::vector<JointCase> get_joint_cases() {
  using enum JointDistribution;
  using enum ZeroModel;
  return {{"multinomial", {multinomial, {}, none, 4}, {0.3, -0.4, 0.1}},
          {"ordinal logit", {ordinal, {}, none, 4}, {0, -1, 0.2, 1}},
          {"ordinal probit", {ordinal, probit_link(), none, 3}, {0, -0.5, 0.6}},
          {"ordinal cloglog", {ordinal, cloglog_link(), none, 4}, {0, -1.5, -0.3, 0.6}},
          {"ordinal cauchit", {ordinal, cauchit_link(), none, 3}, {0, -0.7, 0.7}},
          {"inflated poisson", {poisson, {}, inflated}, {1.3, -0.6}},
          {"inflated poisson sqrt", {poisson, sqrt_link(), inflated}, {2.2, -0.6}},
          {"hurdle poisson", {poisson, {}, hurdle}, {0.8, 0.5}},
          {"negative binomial", {negative_binomial}, {1.8, -0.5}},
          {"inflated negative binomial", {negative_binomial, {}, inflated}, {2.2, -0.5, -1}},
          {"hurdle negative binomial", {negative_binomial, {}, hurdle}, {2, 1, -0.7}},
          {"gaussian", {gaussian}, {3, -1}},
          {"gaussian log", {gaussian, log_link()}, {2, 0}},
          {"gamma", {gamma}, {1, -1}},
          {"gamma inverse", {gamma, inverse_link()}, {2, -2}},
          {"inverse gaussian", {inverse_gaussian}, {0.2, -1}},
          {"beta", {beta}, {-0.4, -2}},
          {"beta probit", {beta, probit_link()}, {0.2, -2.5}},
          {"tweedie", {tweedie}, {0.5, 0, -0.3}}};
}

/// Each predictor but a threshold or a power has two numeric columns. The second has no effect.
inline JointProblem simulate(const JointCase& model, Index row_count, std::mt19937& random) {
  const bool is_ordinal = model.family.distribution == JointDistribution::ordinal;
  JointProblem problem{model.family, std::vector<Problem<>>(model.eta.size())};
  problem.predictors[0].intercept = !is_ordinal;
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (Index row = 0; row < row_count; ++row) {
    const double x[] = {uniform(random), uniform(random)};
    std::vector<double> eta = model.eta;
    for (Index k = 0; k < eta.size(); ++k) {
      if ((is_ordinal && k > 0) || k == model.family.get_power_index()) continue;
      eta[k] += (k % 2 == 0 ? 0.5 : -0.4) * x[0];
      problem.predictors[k].columns.resize(2);
      for (Index j = 0; j < 2; ++j) problem.predictors[k].columns[j].push_back(x[j]);
    }
    problem.y.push_back(draw_joint_response(model.family, eta, random));
  }
  return problem;
}

inline JointProblem simulate_joint(const std::string& name, Index row_count, unsigned seed) {
  const std::vector<JointCase> cases = get_joint_cases();
  std::mt19937 random(seed);
  return simulate(*std::ranges::find(cases, name, &JointCase::name), row_count, random);
}

}  // namespace wilks::test
