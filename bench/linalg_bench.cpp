#include "linalg/cholesky.hpp"
#include "linalg/triangular.hpp"
#include "linalg_problem.hpp"

namespace wilks::bench {
namespace {

void cross_product_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 1, 0, [&] { add_cross_product(p.x, p.weights, p.result, p.scratch); });
}
BENCHMARK(cross_product_wilks)->Apply(block_shapes)->Args({208, 6})->Args({128, 21})->Args({128, 101});

void cholesky_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 0, 1.0 / 3, [&] {
    std::copy_n(p.definite.data, p.columns * p.columns, p.result.data);
    cholesky(p.result, {}, p.scratch);
  });
}
BENCHMARK(cholesky_wilks)->Apply(square_shapes);

void qr_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 2, -2.0 / 3, [&] {
    Workspace workspace = p.scratch;
    benchmark::DoNotOptimize(least_squares<double>(p.x, {}, workspace));
  });
}
BENCHMARK(qr_wilks)->Apply(tall_shapes);

void matrix_product_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 2, 0, [&] { add_matrix_product(1.0, p.x, p.definite, p.copy, p.scratch); });
}
BENCHMARK(matrix_product_wilks)->Args({256, 8})->Args({256, 32})->Args({1000, 1000});

void vector_products_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 4 / double(p.columns), 0, [&] {
    add_product<double>(p.x, p.definite.column(0), p.copy.column(0));
    add_product<double>(p.x.transposed(), p.weights, p.vector);
  });
}
BENCHMARK(vector_products_wilks)->Args({208, 6})->Args({128, 21})->Args({64, 501});

void division_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 1, 0, [&] {
    copy_matrix(p.x, p.copy);
    divide_by_upper(p.copy, p.definite, p.scratch);
  });
}
BENCHMARK(division_wilks)->Args({256, 21})->Args({256, 501});

void inverse_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 0, 2.0 / 3, [&] { invert_cross_product(p.definite, p.result, p.scratch); });
}
BENCHMARK(inverse_wilks)->Args({6, 6})->Args({500, 500})->Args({2000, 2000});

void condition_wilks(benchmark::State& state) {
  const LinalgProblem p(state);
  p.time(state, 0, 3 / double(p.columns),
         [&] { benchmark::DoNotOptimize(estimate_condition<double>(p.definite, p.scratch)); });
}
BENCHMARK(condition_wilks)->Args({6, 6})->Args({500, 500});

}  // namespace
}  // namespace wilks::bench
