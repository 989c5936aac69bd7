#include <benchmark/benchmark.h>

#include <cmath>
#include <random>

#include "lib/model/arrays.hpp"

namespace wilks {
namespace {

/// y = sin(1.5 a) + 0.4 b c + noise
struct NoisySurface {
  std::vector<double> x, y;
  Term<double> term;

  explicit NoisySurface(Index rows) : x(3 * rows), y(rows), term{.values = column_major(x.data(), rows, 3)} {
    std::mt19937 random(1);
    for (double& entry : x) entry = std::uniform_real_distribution<double>(-2, 2)(random);
    std::normal_distribution<double> noise(0, 0.3);
    for (Index i = 0; i < rows; ++i) y[i] = std::sin(1.5 * x[i]) + 0.4 * x[rows + i] * x[2 * rows + i] + noise(random);
  }

  Data<double> data() const { return {{y.size(), {&term, 1}}, y}; }
};

void network_training(benchmark::State& state, const NetworkOptions<double>& options) {
  const NoisySurface surface(static_cast<Index>(state.range(0)));
  for (auto _ : state) {
    auto fit = fit_network(surface.data(), options);
    if (!fit) state.SkipWithError(fit.error().message);
    benchmark::DoNotOptimize(fit);
  }
}

void network_prediction(benchmark::State& state) {
  const NoisySurface surface(static_cast<Index>(state.range(0)));
  const auto fit = fit_network(NoisySurface(500).data(), {.decay = 0.1});
  if (!fit) return state.SkipWithError(fit.error().message);
  std::vector<double> means(surface.data().x.rows);
  for (auto _ : state) benchmark::DoNotOptimize(predict(fit->network, surface.data(), Scale::response, means));
}

BENCHMARK_CAPTURE(network_training, chosen_decay, {})->Arg(2000)->Arg(100'000);
BENCHMARK_CAPTURE(network_training, given_decay, {.decay = 0.1})->Arg(2000)->Arg(100'000);
BENCHMARK_CAPTURE(network_training, wide_100_steps,
                  {.hidden = {64, 32}, .activation = Activation::relu, .decay = 0.1, .folds = 0, .max_iterations = 100})
    ->Arg(2000)
    ->Arg(20'000);
BENCHMARK(network_prediction)->Arg(2000)->Arg(100'000);

}  // namespace
}  // namespace wilks
