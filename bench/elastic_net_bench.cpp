#include <benchmark/benchmark.h>

#include <random>

#include "lib/elastic_net/elastic_net.hpp"

namespace wilks {
namespace {

/// A logistic path of 100 lambdas on correlated columns, of which 20 have an effect.
void fit_logistic_path(benchmark::State& state) {
  const auto row_count = static_cast<Index>(state.range(0)), column_count = static_cast<Index>(state.range(1));
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> x(row_count * column_count), y(row_count);
  for (Index i = 0; i < row_count; ++i) {
    double z = 0, eta = 0;
    for (Index j = 0; j < column_count; ++j) {
      x[j * row_count + i] = z = 0.8 * z + 0.6 * normal(random);
      if (j % (column_count / 20) == 0) eta += z / 3;
    }
    y[i] = eta > normal(random) ? 1 : 0;
  }
  const std::vector<Term<double>> terms{intercept_term<double>(),
                                        {.values = column_major(x.data(), row_count, column_count)}};
  const ElasticNetOptions options{.family = binomial(), .alpha = 0.9, .lambda_min_ratio = 0.01, .fold_count = 0};
  for (auto _ : state) {
    auto fit = fit_elastic_net({{row_count, terms}, y}, options);
    if (!fit) state.SkipWithError(fit.error().message);
    benchmark::DoNotOptimize(fit);
  }
}
BENCHMARK(fit_logistic_path)->Args({20'000, 100})->Args({200, 5'000})->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace wilks
