#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "models/splines/constrained_spline.hpp"
#include "models/splines/cyclic_spline.hpp"

namespace wilks {
namespace {

/// A wave in noise, at ages in no order.
struct NoisyWave {
  std::vector<double> x, y;
  std::vector<std::byte> memory;

  NoisyWave(Index rows, const SplineOptions<double>& options)
      : x(rows), y(rows), memory(spline_workspace_bytes<double>(rows, options)) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> age(18, 80);
    std::normal_distribution<double> noise(0, 0.5);
    for (Index i = 0; i < rows; ++i) {
      x[i] = age(random);
      y[i] = std::sin(x[i] / 5) + x[i] / 40 + noise(random);
    }
  }

  Result<SplineFit<double>> fit(const SplineOptions<double>& options) {
    Workspace workspace{memory};
    return fit_spline<double>(x, y, options, workspace);
  }
};

void smoothing_spline(benchmark::State& state, const SplineOptions<double>& options) {
  NoisyWave wave(static_cast<Index>(state.range(0)), options);
  for (auto _ : state) {
    auto fit = wave.fit(options);
    if (!fit) state.SkipWithError(fit.error().message);
    benchmark::DoNotOptimize(fit);
  }
}

void spline_shape(benchmark::State& state, SplineShape shape) {
  const SplineOptions<double> options{.all_knots = true};
  NoisyWave wave(static_cast<Index>(state.range(0)), options);
  wave.memory.resize(std::max(constrained_spline_workspace_bytes(wave.x.size(), options),
                              cyclic_spline_workspace_bytes(wave.x.size(), options)));
  for (auto _ : state) {
    Workspace workspace{wave.memory};
    auto fit = shape == SplineShape::cyclic ? fit_cyclic_spline<double>(wave.x, wave.y, {18, 80}, options, workspace)
                                            : fit_constrained_spline<double>(wave.x, wave.y, shape, options, workspace);
    if (!fit) state.SkipWithError(fit.error().message);
    benchmark::DoNotOptimize(fit);
  }
}

using CurveQuantity = SplineCurve<double>::Quantity;

void spline_evaluation(benchmark::State& state, CurveQuantity quantity) {
  NoisyWave wave(static_cast<Index>(state.range(0)), {});
  const auto fit = wave.fit({});
  if (!fit) return state.SkipWithError(fit.error().message);
  for (auto _ : state) fit->curve.evaluate(quantity, wave.x, wave.y);
}

BENCHMARK_CAPTURE(smoothing_spline, gcv, {})->Arg(1000)->Arg(1'000'000);
BENCHMARK_CAPTURE(smoothing_spline, all_knots, {.all_knots = true})->Arg(1000)->Arg(20'000);
BENCHMARK_CAPTURE(smoothing_spline, df, {.df = 10})->Arg(1000)->Arg(100'000);
BENCHMARK_CAPTURE(smoothing_spline, leave_one_out, {.criterion = SplineCriterion::leave_one_out})
    ->Arg(1000)
    ->Arg(100'000);
BENCHMARK_CAPTURE(smoothing_spline, reml, {.criterion = SplineCriterion::reml})->Arg(1000)->Arg(100'000);
BENCHMARK_CAPTURE(spline_shape, increasing, SplineShape::increasing)->Arg(200)->Arg(20'000);
BENCHMARK_CAPTURE(spline_shape, convex, SplineShape::convex)->Arg(200)->Arg(20'000);
BENCHMARK_CAPTURE(spline_shape, cyclic, SplineShape::cyclic)->Arg(200)->Arg(20'000);
BENCHMARK_CAPTURE(spline_evaluation, value, CurveQuantity::value)->Arg(1000)->Arg(1'000'000);
BENCHMARK_CAPTURE(spline_evaluation, std_error, CurveQuantity::std_error)->Arg(1000)->Arg(1'000'000);
BENCHMARK_CAPTURE(spline_evaluation, integral, CurveQuantity::integral)->Arg(1000)->Arg(1'000'000);

}  // namespace
}  // namespace wilks
