#include <benchmark/benchmark.h>

#include <cmath>
#include <random>
#include <vector>
#include <wilks/wilks.hpp>

namespace wilks {
namespace {

/// A binary y on a wave in a, a parabola in b, and nothing in c.
SharedTable additive_table(const benchmark::State& state) {
  const auto rows = static_cast<Index>(state.range(0));
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  std::vector<double> a(rows), b(rows), c(rows), y(rows);
  for (Index i = 0; i < rows; ++i) {
    for (auto* column : {&a, &b, &c}) (*column)[i] = uniform(random);
    y[i] = uniform(random) < 0.4 + 0.2 * std::sin(6 * a[i]) + 0.3 * b[i] * b[i] ? 1 : 0;
  }
  return Table{{number_column("a", a), number_column("b", b), number_column("c", c), number_column("y", y)}};
}

constexpr const char* three_smooths = "y ~ s(a) + s(b) + s(c)";

void additive_model(benchmark::State& state, const Family<double>& family) {
  const SharedTable table = additive_table(state);
  for (auto _ : state) {
    auto fit = gam(three_smooths, table, {.family = family});
    if (!fit) state.SkipWithError("the input was rejected");
    benchmark::DoNotOptimize(fit);
  }
}

void additive_terms(benchmark::State& state, const char* formula) {
  const SharedTable table = additive_table(state);
  for (auto _ : state) {
    auto fit = gam(formula, table, {.family = binomial()});
    if (!fit) state.SkipWithError("the input was rejected");
    benchmark::DoNotOptimize(fit);
  }
}

void additive_prediction(benchmark::State& state) {
  const SharedTable table = additive_table(state);
  const auto fit = gam(three_smooths, table, {.family = binomial()});
  if (!fit) return state.SkipWithError("the input was rejected");
  for (auto _ : state) benchmark::DoNotOptimize(predict(*fit, *table));
}

BENCHMARK_CAPTURE(additive_model, gaussian, gaussian())->Arg(500)->Arg(200'000);
BENCHMARK_CAPTURE(additive_model, binomial, binomial())->Arg(500)->Arg(200'000);
BENCHMARK_CAPTURE(additive_terms, tensor, "y ~ te(a, b) + s(c, bs = 'cc')")->Arg(500)->Arg(200'000);
BENCHMARK_CAPTURE(additive_terms, random_effect, "y ~ s(a) + b + (1 | floor(2000 * c))")->Arg(200'000);
BENCHMARK(additive_prediction)->Arg(500)->Arg(200'000);

}  // namespace
}  // namespace wilks
