#include "joint_start.hpp"

#include <algorithm>
#include <array>

namespace wilks::internal::joint {
namespace {

// Column 0 of the scratch has the weights of the count's predictors, and column 1 the requested information.

bool is_used_at_zero(const JointFamily& family, Index k) { return family.zeros != ZeroModel::hurdle || k == 1; }

double evaluate_least_squares(const JointFamily& family, const LikelihoodBlock& block) {
  const bool is_ordinal = family.distribution == JointDistribution::ordinal;
  std::fill_n(block.log_density, block.row_count, 0.0);
  std::fill_n(block.score.data, block.row_count, 0.0);
  for (Index i = 0; i < block.row_count; ++i) block.scratch(i, 0) = block.y[i] > 0 ? 1 : 0;
  for (Index k = is_ordinal ? 1 : 0; k < block.eta.columns; ++k) {
    for (Index i = 0; i < block.row_count; ++i) {
      const double residual = (block.eta(i, k) - (is_ordinal ? block.eta(i, 0) : 0)) *
                              (is_used_at_zero(family, k) ? 1 : block.scratch(i, 0));
      block.log_density[i] -= residual * residual / 2;
      block.score(i, k) = -residual;
      if (is_ordinal) block.score(i, 0) += residual;
    }
  }
  return 0;
}

const double* compute_least_squares_information(const JointFamily& family, const LikelihoodBlock& block, Index j,
                                                Index k) {
  const bool is_coupled = family.distribution == JointDistribution::ordinal && j == 0;
  if (j != k && !is_coupled) return nullptr;
  if (!is_used_at_zero(family, k)) return block.get_scratch(0);
  const double coupling = k == 0 ? static_cast<double>(block.eta.columns - 1) : -1;
  std::fill_n(block.get_scratch(1), block.row_count, is_coupled ? coupling : 1);
  return block.get_scratch(1);
}

double compute_clamped_logit(double probability) {
  probability = std::clamp(probability, 0.02, 0.98);
  return log(probability / (1 - probability));
}

void write_category_targets(const JointFamily& family, const JointResponse& response, Out<double> targets) {
  double cumulative = 0;
  for (Index k = 1; k < family.category_count; ++k) {
    cumulative += response.histogram[k - 1];
    if (family.distribution == JointDistribution::ordinal) {
      targets[k] = family.link(cumulative / response.weight);
    } else {
      targets[k - 1] = log(response.histogram[k] / response.histogram[0]);
    }
  }
}

/// Set 0 divides the excess variance between inflation and dispersion, 1 gives it to dispersion, and 2 to inflation.
void write_count_targets(const JointFamily& family, const JointResponse& response, Index target_set,
                         Out<double> targets) {
  const double positive_mean = response.mean / (1 - response.zero_fraction);
  double mean = response.mean;
  if (family.zeros == ZeroModel::hurdle) {
    targets[1] = compute_clamped_logit(1 - response.zero_fraction);
    mean = positive_mean - 0.9 / positive_mean;
  } else if (family.zeros == ZeroModel::inflated) {
    const double excess = 1 - (1 - response.zero_fraction) / -expm1(-positive_mean);
    const std::array<double, 3> inflations{larger(excess, 0.1), 0, response.zero_fraction};
    targets[1] = compute_clamped_logit(inflations[target_set]);
    mean *= 1 + exp(targets[1]);
  }
  targets[0] = family.link(mean);
  if (!family.has_dispersion()) return;
  const double moment_estimate = (response.variance - response.mean) / (response.mean * response.mean);
  const double dispersion = std::clamp(moment_estimate / 2, 0.1, 5.0);
  const std::array<double, 3> dispersions{dispersion, 2 + 2 * dispersion, 0.01 / (1 + response.mean)};
  targets[family.get_dispersion_index()] = log(dispersions[target_set]);
}

double estimate_dispersion(JointDistribution distribution, double mean, double variance) {
  switch (distribution) {
    case JointDistribution::gamma:
      return variance / (mean * mean);
    case JointDistribution::inverse_gaussian:
      return variance / (mean * mean) / mean;
    case JointDistribution::beta:
      return variance / larger(mean * (1 - mean) - variance, variance / 100);
    case JointDistribution::tweedie:
      return variance / (mean * sqrt(mean));
    default:
      return variance;
  }
}

}  // namespace

const RowLikelihood least_squares_likelihood{evaluate_least_squares, compute_least_squares_information};

bool is_concave(const JointFamily& family) {
  if (family.distribution == JointDistribution::multinomial) return true;
  if (family.distribution == JointDistribution::ordinal) return family.link.traits().is_log_concave;
  return !family.has_dispersion() && family.zeros != ZeroModel::inflated && family.link.traits().exponent == 0;
}

Index count_target_sets(const JointFamily& family) {
  return family.is_discrete() && !family.is_categorical() && !is_concave(family) ? 3 : 1;
}

void write_targets(const JointFamily& family, const JointResponse& response, Index target_set, Out<double> targets) {
  std::ranges::fill(targets, 0.0);
  if (family.is_categorical()) return write_category_targets(family, response, targets);
  if (family.is_discrete()) return write_count_targets(family, response, target_set, targets);
  targets[0] = family.link(response.mean);
  if (!is_finite(targets[0])) targets[0] = family.link(sqrt(response.variance));
  targets[1] = log(estimate_dispersion(family.distribution, response.mean, response.variance));
}

Index find_multimodal_predictor(const JointFamily& family) {
  if (is_concave(family) || family.distribution == JointDistribution::tweedie) return no_index;
  if (family.is_categorical()) return 0;
  return family.zeros == ZeroModel::inflated ? family.get_zero_index() : family.get_dispersion_index();
}

void order_thresholds(const JointObjective& objective, std::span<double> beta) {
  const std::span<const JointLayout::Predictor> predictors = objective.layout.predictors;
  if (!objective.layout.has_thresholds) return;
  // A threshold that is not beyond its neighbor is moved a little past it.
  const auto move_past = [&](const JointLayout::Predictor& moved, const JointLayout::Predictor& neighbor, double gap) {
    if (!moved.has_intercept || !neighbor.has_intercept || objective.is_held[moved.first]) return;
    if ((beta[moved.first] - beta[neighbor.first]) * gap <= 0) beta[moved.first] = beta[neighbor.first] + gap;
  };
  for (Index k = 2; k < predictors.size(); ++k) move_past(predictors[k], predictors[k - 1], 0.1);
  for (Index k = predictors.size() - 1; k > 1; --k) move_past(predictors[k - 1], predictors[k], -0.1);
}

}  // namespace wilks::internal::joint
