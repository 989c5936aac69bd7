#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

#include "models/distributions/student_t.hpp"
#include "models/splines/constrained_spline.hpp"
#include "models/splines/cyclic_spline.hpp"
#include "models/storage/stored_spline.hpp"
#include "tests/support/nan_bytes.hpp"

namespace wilks::test {
namespace shape_test {

using enum SplineShape;
using Vector = std::vector<double>;
using Extended = long double;
constexpr SplineShape constrained_shapes[] = {increasing, decreasing, convex, concave};
constexpr double two_pi = 2 * std::numbers::pi;

/// Simulated rows on [0, 1], and the memory of their latest fit. The period of a cyclic fit is [0, 1].
template <class T>
struct ShapeSample {
  std::vector<T> x{}, y{}, weights{}, fitted{}, leverages{};
  std::vector<std::byte> memory{};

  ShapeSample(Index row_count, unsigned seed, double (*mean)(double), double noise) {
    std::mt19937 generator(seed);
    const auto draw_uniform = [&] { return (double(generator() >> 12) + 0.5) / (1 << 20); };
    for (Index i = 0; i < row_count; ++i) {
      const double at = i < 2 ? double(i) : draw_uniform(), radius = std::sqrt(-2 * std::log(draw_uniform()));
      x.push_back(T(at));
      y.push_back(T(float(mean(at) + noise * radius * std::cos(two_pi * draw_uniform()))));
    }
  }

  Result<SplineFit<T>> fit(SplineShape shape, SplineOptions<T> options = {}, SplinePeriod<T> period = {0, 1}) {
    fitted.resize(x.size());
    leverages.resize(x.size());
    options.weights = weights;
    options.fitted = fitted;
    options.leverages = leverages;
    assign_nan_bytes(memory, shape == cyclic ? cyclic_spline_workspace_bytes<T>(x.size(), options)
                                             : constrained_spline_workspace_bytes<T>(x.size(), options));
    Workspace workspace{memory};
    if (shape == unconstrained) return fit_spline<T>(x, y, options, workspace);
    if (shape == cyclic) return fit_cyclic_spline<T>(x, y, period, options, workspace);
    return fit_constrained_spline<T>(x, y, shape, options, workspace);
  }
};

double evaluate_sigmoid(double x) { return 1 / (1 + std::exp(10 - 20 * x)); }
double evaluate_hinge(double x) { return x < 0.5 ? 0 : 4 * (x - 0.5) * (x - 0.5); }
double evaluate_wave(double x) { return std::sin(two_pi * x) + std::cos(2 * two_pi * x) / 2; }
double evaluate_constant(double /*x*/) { return 1; }
constexpr double (*mean_functions[])(double) = {evaluate_sigmoid, evaluate_hinge, evaluate_wave, evaluate_constant};

double multiply_vectors(const Vector& a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The B-splines, or their derivatives of that order, at x.
Vector make_dense_row(std::span<const double> knots, double x, int order = 0) {
  const Index first = find_interval(knots, x);
  const KnotInterval<double> interval(knots, first);
  Vector row(basis_size(knots.size()));
  std::ranges::copy(order == 0   ? interval.cubic(x)
                    : order == 1 ? interval.slopes(x)
                                 : interval.curvatures(x),
                    &row[first]);
  return row;
}

/// The dense normal equations of a fit, with the rows of some equality constraints appended, and their inverse.
struct DenseReference {
  std::vector<std::vector<Extended>> inverse;
  Vector solution;  ///< The coefficients, and then minus the multiplier of each constraint.
  double log_determinant = 0, penalized_squares = 0;

  DenseReference(const ShapeSample<double>& sample, std::span<const double> knots, double lambda,
                 const std::vector<Vector>& constraints) {
    const Index p = basis_size(knots.size()), size = p + constraints.size();
    std::vector matrix(size, std::vector<Extended>(size));
    Vector right_side(size);
    const auto add_row = [&](const Vector& row, double weight, double response) {
      penalized_squares += weight * response * response;
      for (Index j = 0; j < p; ++j) {
        right_side[j] += weight * row[j] * response;
        for (Index k = 0; k < p; ++k) matrix[j][k] += Extended(weight) * Extended(row[j]) * Extended(row[k]);
      }
    };
    for (Index i = 0; i < sample.x.size(); ++i)
      add_row(make_dense_row(knots, sample.x[i]), sample.weights[i], sample.y[i]);
    for (Index j = 0; j + 1 < knots.size(); ++j) {  // Simpson's rule.
      const double length = knots[j + 1] - knots[j];
      for (const int k : {0, 1, 2})
        add_row(make_dense_row(knots, knots[j] + length * k / 2, 2), lambda * length * (k == 1 ? 4 : 1) / 6, 0);
    }
    for (Index k = p; k < size; ++k) {
      for (Index j = 0; j < p; ++j) matrix[j][k] = matrix[k][j] = Extended(constraints[k - p][j]);
    }
    invert_matrix(std::move(matrix));
    for (const auto& row : inverse)
      solution.push_back(double(std::inner_product(row.begin(), row.end(), right_side.begin(), 0.0L)));
    penalized_squares -= multiply_vectors(right_side, solution);
  }

  void invert_matrix(std::vector<std::vector<Extended>> matrix) {
    for (Index j = 0; j < matrix.size(); ++j) {
      const Extended pivot = std::exchange(matrix[j][j], 1);
      log_determinant += double(std::log(std::abs(pivot)));
      for (Extended& entry : matrix[j]) entry /= pivot;
      for (Index i = 0; i < matrix.size(); ++i) {
        const Extended multiplier = i == j ? 0 : std::exchange(matrix[i][j], 0);
        for (Index k = 0; k < matrix.size(); ++k) matrix[i][k] -= multiplier * matrix[j][k];
      }
    }
    inverse = std::move(matrix);
  }

  double compute_variance(const Vector& row) const {
    Extended sum = 0;
    for (Index j = 0; j < row.size(); ++j)
      sum += Extended(row[j]) * std::inner_product(row.begin(), row.end(), inverse[j].begin(), 0.0L);
    return double(sum);
  }

  void expect_equal_rows(const ShapeSample<double>& sample, const SplineFit<double>& fit) const {
    double df = 0, squares = 0;
    for (Index i = 0; i < sample.x.size(); ++i) {
      const Vector row = make_dense_row(fit.curve.knots, sample.x[i]);
      const double value = multiply_vectors(row, solution), leverage = sample.weights[i] * compute_variance(row);
      EXPECT_NEAR(fit.curve.value(sample.x[i]), value, 1e-9);
      EXPECT_NEAR(sample.fitted[i], value, 1e-9);
      EXPECT_NEAR(sample.leverages[i], leverage, 1e-8);
      df += leverage;
      squares += sample.weights[i] * std::pow(sample.y[i] - value, 2);
    }
    EXPECT_NEAR(fit.df, df, 1e-7);
    EXPECT_NEAR(fit.residual_sum_of_squares, squares, 1e-8);
  }
};

ShapeSample<double> make_weighted_sample(unsigned seed, double (*mean)(double)) {
  ShapeSample<double> sample(60, seed, mean, 0.2);
  for (Index i = 0; i < 60; ++i) sample.weights.push_back(i % 2 == 0 ? 0.5 : 1.5);
  return sample;
}

// A feasible curve is optimal if it solves the problem with its active constraints as equalities, and no multiplier is
// negative.
TEST(SplineShape, SatisfiesTheOptimalityConditions) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const SplineShape shape = constrained_shapes[seed % 4];
    const double sign = internal::splines::get_shape_sign<double>(shape),
                 lambda = std::array{1e-6, 1e-4, 1e-2}[seed / 16];
    auto sample = make_weighted_sample(seed, mean_functions[seed / 4 % 4]);
    const auto fit = sample.fit(shape, {.lambda = lambda, .knot_count = 14});
    ASSERT_TRUE(fit) << fit.error().message;
    const SplineCurve<double>& curve = fit->curve;
    const auto derivatives = is_monotone(shape) ? curve.slopes : curve.curvatures;
    std::vector<Vector> active;
    for (Index j = 0; j < derivatives.size(); ++j) {
      EXPECT_GE(sign * derivatives[j], 0);
      if (derivatives[j] != 0) continue;
      Vector& row =
          active.emplace_back(is_monotone(shape) ? Vector(16) : make_dense_row(curve.knots, curve.knots[j], 2));
      if (is_monotone(shape)) row[j] = -(row[j + 1] = 1);
    }
    const DenseReference reference(sample, curve.knots, lambda, active);
    reference.expect_equal_rows(sample, *fit);
    for (Index k = 16; k < reference.solution.size(); ++k) EXPECT_LE(sign * reference.solution[k], 1e-10);
    const double std_error =
        fit->sigma *
        std::sqrt(DenseReference(sample, curve.knots, lambda, {}).compute_variance(make_dense_row(curve.knots, 0.3)));
    EXPECT_NEAR(curve.std_error(0.3), std_error, 1e-9);
  }
}

template <class T>
void expect_shape_everywhere(const SplineCurve<T>& curve) {
  const T sign = internal::splines::get_shape_sign<T>(curve.shape), step = T(1) / 128;
  T size = 0;
  for (const T coefficient : curve.coefficients) size = std::max(size, std::abs(coefficient));
  for (T x = -0.25; x < T(1.25); x += step) {
    const T value = curve.value(x), change = curve.value(x + step) - value;
    const T difference = is_monotone(curve.shape) ? change : change - (value - curve.value(x - step));
    ASSERT_GE(sign * (is_monotone(curve.shape) ? curve.slope(x) : curve.curvature(x)), 0) << x;
    ASSERT_GE(sign * difference, -32 * epsilon<T> * std::max(size, std::abs(value))) << x;
  }
}

TEST(SplineShape, HoldsEverywhereInBothPrecisions) {
  for (unsigned seed = 0; seed < 192; ++seed) {
    SCOPED_TRACE(seed);
    const SplineShape shape = constrained_shapes[seed % 4];
    const Index row_count = 8 + seed * 7 % 90;
    const double noise = seed % 5 == 0 ? 0 : 0.1;
    ShapeSample<double> sample(row_count, seed, mean_functions[seed / 4 % 4], noise);
    ShapeSample<float> float_sample(row_count, seed, mean_functions[seed / 4 % 4], noise);
    const auto lambda = seed % 3 == 0 ? std::nullopt : std::optional(std::pow(10, int(seed % 13) - 8));
    const auto fit = sample.fit(shape, {.lambda = lambda, .criterion = SplineCriterion::reml, .all_knots = true});
    ASSERT_TRUE(fit) << fit.error().message;
    const auto float_fit = float_sample.fit(shape, {.lambda = float(fit->lambda), .all_knots = true});
    ASSERT_TRUE(float_fit) << float_fit.error().message;
    expect_shape_everywhere(fit->curve);
    expect_shape_everywhere(float_fit->curve);
    for (Index i = 0; i < row_count; ++i)
      ASSERT_NEAR(float_fit->curve.value(float_sample.x[i]), sample.fitted[i], 2e-4);
  }
}

TEST(SplineShape, InactiveConstraintChangesNothing) {
  ShapeSample<double> sample(50, 1, [](double x) { return std::exp(x); }, 0.01), copy = sample;
  const auto fit = sample.fit(increasing), expected = copy.fit(unconstrained);
  ASSERT_TRUE(fit && expected);
  EXPECT_TRUE(std::ranges::equal(fit->curve.coefficients, expected->curve.coefficients));
  EXPECT_EQ(fit->df, expected->df);
  EXPECT_NEAR(fit->curve.std_error(1.5), expected->curve.std_error(1.5), 1e-14);
}

TEST(SplineShape, IterationCountGrowsSlowlyWithTheKnots) {
  ShapeSample<double> sample(5000, 1, evaluate_sigmoid, 0.1);
  Index call_count = 0, call_limit = no_index;
  const auto should_continue = [&] { return ++call_count < call_limit; };
  const SplineOptions<double> options{.lambda = 1e-4, .all_knots = true, .should_continue = should_continue};
  ASSERT_TRUE(sample.fit(unconstrained, options));
  const Index unconstrained_count = std::exchange(call_count, 0);
  ASSERT_TRUE(sample.fit(increasing, options));
  EXPECT_LT(call_count - unconstrained_count, 80U);
  call_limit = std::exchange(call_count, 0) - 3;
  EXPECT_EQ(sample.fit(increasing, options).error().code, Error::Code::cancelled);
}

TEST(SplineShape, BandsCoverAsClaimedOnAverage) {
  const std::pair<SplineShape, double (*)(double)> cases[] = {
      {increasing, evaluate_sigmoid}, {convex, evaluate_hinge}, {cyclic, evaluate_wave}};
  for (const auto& [shape, mean] : cases) {
    double coverage = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
      ShapeSample<double> sample(100, seed, mean, 0.1);
      const auto fit = sample.fit(shape, {.knot_count = 25});
      ASSERT_TRUE(fit) << fit.error().message;
      const double quantile = StudentT<double>{100 - fit->df}.upper_quantile(0.025);
      for (const double x : sample.x)
        coverage += (std::abs(fit->curve.value(x) - mean(x)) < quantile * fit->curve.std_error(x)) / 2e4;
    }
    EXPECT_GT(coverage, 0.94) << int(shape);
    EXPECT_LT(coverage, 0.985) << int(shape);
  }
}

template <class T>
void expect_inverse_round_trips(SplineShape shape) {
  const auto falling = [](double x) { return -evaluate_hinge(x); };
  for (unsigned seed = 0; seed < 10; ++seed) {
    ShapeSample<T> sample(40, seed, shape == increasing ? evaluate_sigmoid : +falling, 0.05);
    const auto fit = sample.fit(shape);
    ASSERT_TRUE(fit);
    const SplineCurve<T>& curve = fit->curve;
    for (T x = -0.5; x < T(1.5); x += T(0.0137)) {
      const T y = curve.value(x);
      ASSERT_NEAR(curve.value(curve.inverse(y)), y, 16 * epsilon<T> * std::max<T>(1, std::abs(y))) << seed << ' ' << x;
    }
    EXPECT_EQ(std::isnan(curve.inverse(shape == increasing ? -9 : 9)), curve.slopes.front() == 0);
    EXPECT_TRUE(std::isnan(curve.inverse(not_a_number<T>)));
  }
}

TEST(SplineShape, InverseRoundTrips) {
  for (const SplineShape shape : {increasing, decreasing}) {
    expect_inverse_round_trips<double>(shape);
    expect_inverse_round_trips<float>(shape);
  }
  ShapeSample<double> sample(40, 1, evaluate_sigmoid, 0.05);
  EXPECT_TRUE(std::isnan(sample.fit(unconstrained)->curve.inverse(0.5)));
}

DenseReference make_cyclic_reference(const ShapeSample<double>& sample, const SplineFit<double>& fit) {
  std::vector<Vector> constraints;
  for (const int order : {0, 1, 2}) {
    Vector& row = constraints.emplace_back(make_dense_row(fit.curve.knots, 0, order));
    std::ranges::transform(row, make_dense_row(fit.curve.knots, 1, order), row.begin(), std::minus());
  }
  return {sample, fit.curve.knots, fit.lambda, constraints};
}

TEST(CyclicSpline, EqualsTheDenseSolution) {
  auto sample = make_weighted_sample(3, evaluate_wave);
  Vector log_ratios;
  for (const double lambda : {1e-8, 1e-5, 1e-2, 10.0}) {
    const auto fit = sample.fit(cyclic, {.lambda = lambda, .criterion = SplineCriterion::reml, .knot_count = 12});
    ASSERT_TRUE(fit) << fit.error().message;
    const DenseReference reference = make_cyclic_reference(sample, *fit);
    reference.expect_equal_rows(sample, *fit);
    EXPECT_NEAR(fit->curve.std_error(-2.75),
                fit->sigma * std::sqrt(reference.compute_variance(make_dense_row(fit->curve.knots, 0.25))), 1e-9);
    const double penalty_rank = double(fit->curve.knots.size() - 2);
    log_ratios.push_back(std::log(fit->criterion / reference.penalized_squares) -
                         (reference.log_determinant - penalty_rank * std::log(lambda)) / 59);
    EXPECT_NEAR(log_ratios.back(), log_ratios.front(), 1e-8);
  }
  const auto constant = sample.fit(cyclic, {.df = 1, .criterion = SplineCriterion::reml});
  ASSERT_TRUE(constant);
  EXPECT_NEAR(constant->criterion, constant->residual_sum_of_squares / 59, 1e-9);
  EXPECT_NEAR(sample.fit(cyclic, {.df = 7})->df, 7, 1e-9);
}

TEST(CyclicSpline, DoesNotDependOnThePhaseOrTheUnits) {
  for (const auto criterion : {SplineCriterion::gcv, SplineCriterion::leave_one_out, SplineCriterion::reml}) {
    ShapeSample<double> sample(60, 5, evaluate_wave, 0.3), shifted = sample;
    ShapeSample<float> float_sample(60, 5, evaluate_wave, 0.3);
    for (Index i = 0; i < 60; ++i) shifted.x[i] = 24 * (sample.x[i] + double(i % 5));
    const auto fit = sample.fit(cyclic, {.criterion = criterion, .all_knots = true});
    const auto other = shifted.fit(cyclic, {.criterion = criterion, .all_knots = true}, {-7, 17});
    const auto float_fit = float_sample.fit(cyclic, {.criterion = criterion, .all_knots = true});
    ASSERT_TRUE(fit && other && float_fit);
    EXPECT_NEAR(other->lambda / fit->lambda, 1, 1e-6);
    for (double x = -1; x < 2; x += 0.07) {
      EXPECT_NEAR(other->curve.value(24 * x), fit->curve.value(x), 1e-7);
      EXPECT_NEAR(other->curve.curvature(24 * x) * 576, fit->curve.curvature(x), 1e-4);
      EXPECT_NEAR(other->curve.integral(0, 24 * x) / 24, fit->curve.integral(0, x), 1e-7);
      EXPECT_NEAR(float_fit->curve.value(float(x)), fit->curve.value(x), 2e-3);
      double integral = 0;
      fit->curve.evaluate(SplineCurve<double>::Quantity::integral, {&x, 1}, {&integral, 1});
      EXPECT_NEAR(integral, fit->curve.integral(0, x), 1e-12);
    }
  }
}

TEST(CyclicSpline, InterpolatesAtLambdaZero) {
  ShapeSample<double> sample(20, 2, evaluate_wave, 0.1);
  sample.x[0] = 0.9;
  sample.x[1] = 0.1;
  ASSERT_TRUE(sample.fit(cyclic, {.lambda = 0, .all_knots = true}, {-0.5, 1.5}));
  for (Index i = 0; i < 20; ++i) EXPECT_NEAR(sample.fitted[i], sample.y[i], 1e-8);
}

TEST(SplineShape, RejectsBadInput) {
  ShapeSample<double> sample(20, 1, evaluate_wave, 0.1);
  EXPECT_EQ(sample.fit(cyclic, {}, {1, 0}).error().code, Error::Code::bad_option);
  EXPECT_EQ(sample.fit(cyclic, {}, {0, 1e9}).error().code, Error::Code::bad_value);
  EXPECT_EQ(sample.fit(static_cast<SplineShape>(9)).error().code, Error::Code::bad_option);
  sample.x[7] = infinity<double>;
  EXPECT_EQ(sample.fit(cyclic).error().row, 7U);
}

TEST(SplineShape, SurvivesStorage) {
  ShapeSample<float> sample(20, 1, evaluate_sigmoid, 0.1);
  for (const SplineShape shape : {increasing, cyclic}) {
    const auto fit = sample.fit(shape);
    alignas(float) std::byte stored[stored_spline_bytes<float>(22)];
    ASSERT_TRUE(fit && store_spline(*fit, stored));
    const auto restored = restore_spline<float>(stored);
    ASSERT_TRUE(restored);
    EXPECT_EQ(restored->curve.shape, shape);
    EXPECT_EQ(restored->limit, fit->limit);
    EXPECT_EQ(restored->curve.value(2.5F), fit->curve.value(2.5F));
  }
}

}  // namespace shape_test
}  // namespace wilks::test
