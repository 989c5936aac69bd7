#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "models/additive/gam.hpp"
#include "models/families/builtin.hpp"

namespace wilks::test {
namespace additive_shape_test {

constexpr Index row_count = 200;

/// It is increasing and convex, and constant on the first half.
double compute_true_eta(double x) { return x < 0.5 ? 1 : 1 + 6 * (x - 0.5) * (x - 0.5); }

/// A Poisson model of simulated counts. Every seed has the same x, and so the same basis.
template <class T>
struct ShapedCounts {
  std::vector<T> x, y;
  std::vector<std::byte> memory;
  Term<T> intercept = intercept_term<T>();
  Result<GamFit<T>> fit = Error{};

  ShapedCounts(unsigned seed, SplineShape shape, std::optional<T> lambda = {}) {
    std::mt19937 generator(seed);
    for (Index i = 0; i < row_count; ++i) {
      x.push_back(T(i) / row_count);
      T count = 0;
      for (double time = std::exp(compute_true_eta(double(i) / row_count));
           (time += std::log((double(generator()) + 0.5) / 0x1p32)) > 0;)
        ++count;
      y.push_back(count);
    }
    const Data<T> data{.x = {row_count, {&intercept, 1}}, .y = y};
    const Smooth<T> smooth{.x = x, .lambda = lambda, .shape = shape};
    memory.resize(gam_workspace_bytes<T>(data.x, {&smooth, 1}));
    Workspace workspace{memory};
    fit = fit_gam<T>(data, {&smooth, 1}, {.family = poisson()}, workspace);
  }

  std::vector<double> make_row(T at) const {
    const SmoothBasis<T>& basis = fit->smooths[0].basis;
    const BasisRow<T> splines = basis_row<T>(basis.knots, at);
    std::vector<double> row(fit->coefficients.size());
    row[0] = 1;
    for (Index j = 1; j < row.size(); ++j) {
      for (Index k = 0; k < 4; ++k)
        row[j] += double(splines.values[k]) * double(basis.contrasts(splines.first + k, j - 1));
    }
    return row;
  }

  double multiply_coefficients(const std::vector<double>& row) const {
    double sum = 0;
    for (Index j = 0; j < row.size(); ++j) sum += row[j] * double(fit->coefficients[j]);
    return sum;
  }
  double compute_eta(T at) const { return multiply_coefficients(make_row(at)); }
};

// The feasible set is a cone. At the optimum the penalized score is orthogonal to the estimate, and has no positive
// product with any other feasible point.
TEST(AdditiveShape, SatisfiesTheOptimalityConditions) {
  for (const SplineShape shape : {SplineShape::increasing, SplineShape::convex}) {
    const ShapedCounts<double> model(1, shape, 1e-4);
    ASSERT_TRUE(model.fit);
    EXPECT_GT(model.fit->smooths[0].constraint_df, 0.1);
    std::vector<double> score(model.fit->coefficients.size());
    for (Index j = 0; j < score.size(); ++j) score[j] = -model.fit->options.ridge[j] * model.fit->coefficients[j];
    for (Index i = 0; i < row_count; ++i) {
      const std::vector<double> row = model.make_row(model.x[i]);
      for (Index j = 0; j < row.size(); ++j)
        score[j] += row[j] * (model.y[i] - std::exp(model.multiply_coefficients(row)));
    }
    EXPECT_NEAR(score[0], 0, 1e-7);
    EXPECT_NEAR(model.multiply_coefficients(score), 0, 1e-7);
    for (unsigned seed = 2; seed < 22; ++seed)
      EXPECT_LT(ShapedCounts<double>(seed, shape, 1e-6).multiply_coefficients(score), 1e-7);
  }
}

template <class T>
void expect_shape_everywhere(unsigned seed, SplineShape shape, double tolerance) {
  const ShapedCounts<T> model(seed, shape);
  ASSERT_TRUE(model.fit && model.fit->status == Status::converged) << seed;
  constexpr T step = T(1) / 64;
  for (T x = -0.25; x < T(1.25); x += step) {
    const double change = model.compute_eta(x + step) - model.compute_eta(x);
    const double difference =
        is_monotone(shape) ? change : change - (model.compute_eta(x) - model.compute_eta(x - step));
    ASSERT_GT(internal::splines::get_shape_sign<double>(shape) * difference, -tolerance) << seed;
  }
}

TEST(AdditiveShape, HoldsEverywhereInBothPrecisions) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const auto shape = static_cast<SplineShape>(1 + seed % 4);
    expect_shape_everywhere<double>(seed, shape, 1e-14);
    expect_shape_everywhere<float>(seed, shape, 4e-6);
  }
}

TEST(AdditiveShape, BandsCoverAsClaimedOnAverage) {
  double coverage = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    const ShapedCounts<double> model(seed, SplineShape::increasing);
    ASSERT_TRUE(model.fit && model.fit->status == Status::converged) << seed;
    for (Index i = 5; i < row_count; i += 10) {
      const std::vector<double> row = model.make_row(model.x[i]);
      double variance = 0;
      for (Index j = 0; j < row.size(); ++j) {
        for (Index k = 0; k < row.size(); ++k) variance += row[j] * model.fit->covariance(j, k) * row[k];
      }
      coverage +=
          (std::abs(model.multiply_coefficients(row) - compute_true_eta(model.x[i])) < 1.96 * std::sqrt(variance)) /
          4000.0;
    }
  }
  RecordProperty("coverage", std::to_string(coverage));
  EXPECT_GT(coverage, 0.94);
  EXPECT_LT(coverage, 0.985);
}

}  // namespace additive_shape_test
}  // namespace wilks::test
