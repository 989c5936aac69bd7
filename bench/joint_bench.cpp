// Models with several linear predictors, on one thread: time for a whole fit with its null model.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "models/joint/joint_fit.hpp"

namespace wilks {
namespace {

double draw_joint_bench_response(const JointFamily& family, double signal, std::mt19937& random) {
  const double logistic = -std::log(1 / std::uniform_real_distribution<double>(1e-9, 1)(random) - 1);
  if (family.is_categorical()) return std::clamp(std::round((signal + logistic) / 1.3) + 2, 0.0, 4.0);
  if (!family.is_discrete()) return std::exp(signal) * std::gamma_distribution<double>(3, 1.0 / 3)(random);
  return logistic + signal > 0.7 ? 0 : std::poisson_distribution<int>(std::exp(1 + signal))(random);
}

void joint_fit(benchmark::State& state, const JointFamily& family) {
  const auto row_count = static_cast<Index>(state.range(0));
  const auto column_count = static_cast<Index>(state.range(1));
  std::mt19937 random(1);
  std::vector<double> x(row_count * column_count);
  std::vector<double> y(row_count);
  for (Index i = 0; i < x.size(); ++i) y[i % row_count] += 0.15 * (x[i] = std::normal_distribution<double>()(random));
  for (double& value : y) value = draw_joint_bench_response(family, value, random);

  const Term<double> terms[] = {intercept_term<double>(), {.values = column_major(x.data(), row_count, column_count)}};
  std::vector<LinearPredictor> predictors(family.get_predictor_count(), {{row_count, terms}});
  for (Index k = 0; family.distribution == JointDistribution::ordinal && k < predictors.size(); ++k) {
    predictors[k].x.terms = {&terms[k == 0 ? 1 : 0], 1};
  }
  const JointData data{predictors, y};
  const JointOptions options{.family = family};
  std::vector<std::byte> memory(joint_workspace_bytes(data, options));
  for ([[maybe_unused]] const auto iteration : state) {
    Workspace workspace{memory};
    const Result<JointFit> fit = fit_joint(data, options, workspace);
    if (!fit || fit->status != Status::converged) return state.SkipWithError("the fit did not converge");
    state.counters["iterations"] = static_cast<double>(fit->iterations);
  }
}

BENCHMARK_CAPTURE(joint_fit, multinomial, JointFamily{JointDistribution::multinomial, {}, ZeroModel::none, 5})
    ->Args({200'000, 20});
BENCHMARK_CAPTURE(joint_fit, ordinal, JointFamily{JointDistribution::ordinal, {}, ZeroModel::none, 5})
    ->Args({500'000, 15});
BENCHMARK_CAPTURE(joint_fit, zero_inflated, JointFamily{JointDistribution::poisson, {}, ZeroModel::inflated})
    ->Args({200'000, 10})
    ->Args({5'000, 10});
BENCHMARK_CAPTURE(joint_fit, gamma_dispersion, JointFamily{JointDistribution::gamma})->Args({200'000, 10});

}  // namespace
}  // namespace wilks
