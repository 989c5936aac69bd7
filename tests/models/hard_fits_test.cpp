// Boundaries, extreme units and degenerate input.

#include "models/inference/linear.hpp"
#include "tests/support/simulation.hpp"

namespace wilks::test {
namespace {

TEST(Boundary, IdentityPoissonOptimumHasAZeroMean) {
  // With the intercept at 0 the slope is sum(y) / sum(x).
  const Problem<> problem{.columns = {{0, 1, 2, 3, 4, 5, 6, 7, 8}}, .y = {0, 0, 0, 1, 1, 4, 7, 12, 15}};
  for (const Method method : {Method::automatic, Method::newton, Method::fisher}) {
    const Fitted<> fitted = fit(problem, {.family = poisson(), .link = identity_link(), .method = method});
    ASSERT_EQ(fitted.status, Status::boundary);
    EXPECT_NEAR(fitted.coefficients[0], 0, 1e-12);
    EXPECT_NEAR(fitted.coefficients[1], 40.0 / 36, 1e-9);
    EXPECT_TRUE(std::isnan(fitted.std_errors[1]));
  }
}

TEST(Boundary, AConstantGroupIsOnTheBoundaryForEveryBoundedLink) {
  const Problem<> ones{.y = {0, 1, 0, 0, 1, 1, 1}, .factors = {{0, 0, 0, 0, 1, 1, 1}}};
  const Problem<> zeros{.y = {3, 5, 0, 0}, .factors = {{0, 0, 1, 1}}};
  const auto expect = [](const Fitted<>& fitted, double first, double second) {
    ASSERT_EQ(fitted.status, Status::boundary);
    EXPECT_NEAR(fitted.coefficients[0], first, 1e-8);
    EXPECT_NEAR(fitted.coefficients[0] + fitted.coefficients[1], second, 1e-8);
  };
  expect(fit(ones, {.family = binomial(), .link = log_link()}), std::log(0.25), 0);
  expect(fit(ones, {.family = binomial(), .link = identity_link()}), 0.25, 1);
  expect(fit(zeros, {.family = poisson(), .link = identity_link()}), 4, 0);
  expect(fit(zeros, {.family = poisson(), .link = sqrt_link()}), 2, 0);
}

/// No valid point nearby has a lower deviance. The deviance is convex, so none anywhere has.
TEST(Boundary, NoFeasibleNeighbourIsBetter) {
  std::mt19937 random(1);
  const Pairing sparse{poisson(), identity_link(), 1, 0.99};
  int on_boundary = 0;
  for (int trial = 0; trial < 60; ++trial) {
    const Problem<> problem = simulate(sparse, 20, 2, 0, random);
    const Fitted<> fitted = fit(problem, sparse.options());
    on_boundary += fitted.status == Status::boundary ? 1 : 0;
    for (int tries = 0; tries < 200; ++tries) {
      std::normal_distribution<double> nudge(0, 1e-3);
      const double moves[] = {nudge(random), nudge(random), nudge(random)};
      double deviance = 0;
      for (Index i = 0; i < problem.y.size(); ++i) {
        const double mu =
            fitted.eta(i) + moves[0] + moves[1] * problem.columns[0][i] + moves[2] * problem.columns[1][i];
        const double y = problem.y[i];
        deviance += mu < 0 ? infinity<double> : 2 * ((y > 0 ? y * std::log(y / mu) : 0) - (y - mu));
      }
      ASSERT_GT(deviance, fitted.deviance - 1e-9);
    }
  }
  EXPECT_GT(on_boundary, 15);
}

TEST(Boundary, ARowRoundedPastItsBoundDoesNotStallTheFit) {
  const std::vector<double> x = {-1.89, -1.13, -0.19, -0.13, -0.27, 0.73, -0.85, 1.27, 2.09};
  Problem<> problem{.columns = {{1.25, -0.14, -0.68, 1.24, 0.5, -2.06, -0.1, -0.1, 0.36}},
                    .y = {0, 0, 0, 0, 1, 1, 0, 5, 3}};
  for (int hundredths = 80; hundredths <= 120; ++hundredths) {
    problem.offset = x;
    for (double& offset : problem.offset) offset *= hundredths / 100.0;
    EXPECT_EQ(fit(problem, {.family = poisson(), .link = sqrt_link()}).status, Status::boundary) << hundredths;
  }
}

/// Fitting again from the optimum forms the information there afresh.
TEST(Boundary, StandardErrorsNearTheBoundaryAreThoseOfTheOptimum) {
  const Pairing pairing{gamma(), inverse_link(), 1, 0.7};
  std::mt19937 random(8537);
  constexpr Index rows = 199;
  random.discard(4);
  Problem<> problem = simulate(pairing, rows, 1, 3, random);
  random.discard(1);
  std::uniform_real_distribution<double> exponent(-4, 4);
  for (Index i = 0; i < rows; ++i) problem.weights.push_back(std::pow(10, exponent(random)));
  const Fitted<> fitted = fit(problem, pairing.options());
  double nearest = 1;
  for (Index i = 0; i < rows; ++i) nearest = std::min(nearest, fitted.eta(i));
  ASSERT_LT(nearest, 1e-5);
  const std::vector<double> start(fitted.coefficients.begin(), fitted.coefficients.end());
  expect_same_estimates(fitted, fit(problem, {.family = gamma(), .method = Method::newton, .start = start}));
}

TEST(Boundary, AValidStartIsFoundWithoutAnIntercept) {
  const GlmOptions<double> options{.family = poisson(), .link = identity_link()};
  const Fitted<> through_zero =
      fit(Problem<>{.columns = {{0, 1, 2, 3}}, .y = {0, 1, 5, 6}, .intercept = false}, options);
  EXPECT_EQ(through_zero.status, Status::converged);
  EXPECT_NEAR(through_zero.coefficients[0], 2, 1e-9);

  const Problem<> narrow{
      .columns = {{1, 1, 1, 1}, {-9, 1, 2, 3}}, .y = {1, 1, 30, 60}, .offset = {-5, 0, 0, 0}, .intercept = false};
  EXPECT_EQ(fit(narrow, options).status, Status::converged);

  const Fitted<> impossible = try_fit(Problem<>{.columns = {{-1, 1}}, .y = {1, 1}, .intercept = false}, options);
  ASSERT_TRUE(impossible.error);
  EXPECT_EQ(impossible.error->code, Error::Code::not_determined);
}

TEST(Boundary, AnOptimumAtInfinityIsNeverCalledConverged) {
  const Problem<> groups{.y = {2, 3, 4, -1, 0.5, -0.2}, .factors = {{0, 0, 0, 1, 1, 1}}};
  EXPECT_EQ(fit(groups, {.link = log_link()}).status, Status::not_converged);
  const Problem<> zeros{.y = {2, 3, 4, 0, 0, 0}, .factors = groups.factors};
  EXPECT_EQ(fit(zeros, {.link = inverse_link()}).status, Status::not_converged);
  const Problem<> past_the_link{.columns = {{1, 2, 3, 4}}, .y = {9, 7, 8, 3}};
  EXPECT_EQ(fit(past_the_link, {.family = poisson(), .link = logit_link()}).status, Status::not_converged);
}

/// The reference level is separated, level 2 is on the boundary, and the last column repeats the first.
TEST(Boundary, WithSeparationAndAliasingEachColumnKeepsItsRole) {
  const std::vector<double> x = {0.3, 1.1, 0.2, 1.7, 0.9, 2.3, 1.2, 0.1, 0.7, 1.9, 1.3};
  const Problem<> problem{
      .columns = {x, x}, .y = {0, 0, 0, 1, 0, 1, 0, 1, 1, 1, 1}, .factors = {{0, 0, 1, 1, 1, 1, 1, 1, 2, 2, 2}}};
  const Role expected_value[] = {Role::infinite, Role::estimated, Role::aliased, Role::infinite, Role::infinite};
  for (const Method method : {Method::automatic, Method::newton, Method::fisher}) {
    const Fitted<> fitted = fit(problem, {.family = binomial(), .link = log_link(), .method = method});
    EXPECT_EQ(fitted.status, Status::separated);
    EXPECT_TRUE(std::ranges::equal(fitted.estimate.roles, expected_value));
  }
}

TEST(Units, WeightsOfVeryDifferentSizesLoseNoColumnAndNoRow) {
  // The heavy row pins the line at (1, 2). The others then give the slope through that point: 18 / 14.
  const Problem<> problem{.columns = {{2, 1, 3, 4}}, .y = {3, 2, 6, 5}, .weights = {1e-12, 1e20, 1e-12, 1e-12}};
  const Fitted<> line = fit(problem);
  EXPECT_NEAR(line.coefficients[1], 18.0 / 14, 1e-9);
  EXPECT_NEAR(line.coefficients[0], 2 - 18.0 / 14, 1e-9);

  const Problem<> groups{.y = {1, 3, 40, 60}, .factors = {{0, 0, 1, 1}}, .weights = {1e-24, 1e-24, 1e-16, 1e-16}};
  const Fitted<> counts = fit(groups, {.family = poisson()});
  EXPECT_NEAR(counts.coefficients[0], std::log(2), 1e-6);
  EXPECT_NEAR(counts.coefficients[1], std::log(25), 1e-6);
}

TEST(Units, TheResponseMayBeHugeOrTiny) {
  const Problem<> plain{.columns = {{1, 2, 3, 4, 5}}, .y = {2, 3, 7, 8, 15}};
  for (const Pairing& pairing :
       {get_all_pairings()[0], get_all_pairings()[17], get_all_pairings()[18], get_all_pairings()[19]}) {
    const Fitted<> reference = fit(plain, pairing.options());
    for (const double unit : {1e-140, 1e-14, 1e150}) {
      Problem<> scaled = plain;
      for (double& y : scaled.y) y *= unit;
      const Fitted<> fitted = fit(scaled, pairing.options());
      ASSERT_EQ(fitted.status, Status::converged) << pairing.name() << unit;
      EXPECT_NEAR(fitted.coefficients[1] / fitted.std_errors[1], reference.coefficients[1] / reference.std_errors[1],
                  1e-5);
    }
  }
}

TEST(Units, ADurationIsAliasedWithItsUnixTimesButATimeIsKept) {
  std::mt19937 random(2);
  Problem<> problem{.columns = {{}, {}, {}}};
  for (int i = 0; i < 50; ++i) {
    const double duration = 0.001 * static_cast<double>(random() % 9000);
    problem.columns[0].push_back(1.7e9 + 0.137 * i);
    problem.columns[1].push_back(problem.columns[0].back() + duration);
    problem.columns[2].push_back(duration);
    problem.y.push_back(duration + i);
  }
  const Fitted<> fitted = fit(problem);
  EXPECT_EQ(fitted.rank, 3U);
  EXPECT_EQ(fitted.estimate.roles[3], Role::aliased);
  EXPECT_NEAR(fitted.coefficients[2], 1, 1e-6);
}

TEST(Units, InALargeDesignOnlyAnExactDependencyIsAliased) {
  std::mt19937 random(4);
  Problem<> problem = simulate(get_all_pairings()[0], 20000, 5, 0, random);
  problem.offset.assign(problem.y.size(), 1e3);
  const std::vector<double> noise = problem.columns[4];
  for (const double part : {0.0, 1e-11, 1e-5}) {
    for (Index i = 0; i < noise.size(); ++i) {
      problem.columns[2][i] = 0.1 * problem.columns[0][i] - problem.columns[1][i] + 5;
      problem.columns[4][i] = problem.columns[3][i] / 3 + part * noise[i];
    }
    const Fitted<> fitted = fit(problem);
    EXPECT_EQ(fitted.estimate.roles[3], Role::aliased);
    EXPECT_EQ(fitted.rank, part == 0 ? 4U : 5U) << part;
  }
}

TEST(Units, AColumnThatVariesOnlyByRoundingIsConstant) {
  const Fitted<> fitted = fit(Problem<>{.columns = {{0.3, 0.1 + 0.2, 0.3, 0.1 + 0.2}}, .y = {1, 2, 1, 3}});
  EXPECT_EQ(fitted.estimate.roles[1], Role::aliased);
}

TEST(Units, AColumnMaySpanTheWholeRangeOfTheType) {
  Problem<> problem{.columns = {std::vector<double>(100, 1e-200)}, .y = std::vector<double>(100, 1)};
  for (Index i = 0; i < 100; ++i) problem.columns[0][i] *= static_cast<double>(i);
  problem.columns[0][5] = 1e100;
  problem.y[5] = 3;
  EXPECT_NEAR(fit(problem).coefficients[1], 2e-100, 1e-112);
}

TEST(LeastSquares, RefinementRecoversAnExactPolynomialUnderHugeResiduals) {
  // The sixth difference is orthogonal to every quintic, so adding any multiple of it changes no coefficient.
  Problem<> problem{.columns = std::vector<std::vector<double>>(5)};
  const double sixth_difference[] = {1, -6, 15, -20, 15, -6, 1};
  for (int x = 0; x < 21; ++x) {
    problem.y.push_back(1 + 1e7 * sixth_difference[x % 7]);
    for (Index k = 0; k < 5; ++k) problem.y.back() += problem.columns[k].emplace_back(std::pow(x, k + 1));
  }
  for (const double coefficient : fit(problem).coefficients) EXPECT_NEAR(coefficient, 1, 1e-13);
}

TEST(LeastSquares, SummaryAndResidualQuantiles) {
  // Fitted by y = x, with residuals 1, -2, 0, 2, -1.
  Problem<> problem{.columns = {{1, 2, 3, 4, 5}}, .y = {2, 0, 3, 6, 4}};
  const auto quantiles_of = [](const Fitted<>& fitted) {
    std::vector<std::byte> memory(residual_quantiles_workspace_bytes(fitted.data.x));
    return *residual_quantiles(fitted, Workspace{memory});
  };
  const Fitted<> line = fit(problem);
  const LinearSummary<double> summary = linear_summary(line);
  EXPECT_NEAR(summary.r_squared, 0.5, 1e-14);
  EXPECT_NEAR(summary.adjusted_r_squared, 1.0 / 3, 1e-14);
  EXPECT_NEAR(summary.f_test.statistic, 3, 1e-13);
  EXPECT_NEAR(summary.f_test.p_value, 0.5 - 1 / M_PI, 1e-13);  // Of t = sqrt(3) on 3 degrees of freedom.
  for (Index k = 0; k < 5; ++k) EXPECT_NEAR(quantiles_of(line)[k], static_cast<double>(k) - 2, 1e-13);

  // 0, 0, 0, 4, 8, 12 about their mean of 4.
  const Fitted<> counted = fit(Problem<>{.y = {12, 0, 99, 4, 8}, .frequencies = {1, 3, 0, 1, 1}});
  const std::array<double, 5> expected_value = {-4, -4, -2, 3, 8};
  for (Index k = 0; k < 5; ++k) EXPECT_NEAR(quantiles_of(counted)[k], expected_value[k], 1e-13);

  // The squares modulo 11 have many ties. An outlier puts all the other residuals in one bin of the histogram.
  const std::tuple<Index, Index, double> cases[] = {{1, 11, 0},   {2, 11, 0},       {3, 11, 0},        {4, 11, 0},
                                                    {6, 11, 0},   {7, 11, 0},       {500, 11, 0},      {1503, 11, 0},
                                                    {1502, 1, 0}, {1502, 10007, 0}, {1504, 10007, 1e9}};
  for (const auto& [count, modulus, outlier] : cases) {
    Problem<> tied;
    for (Index i = 0; i < count; ++i) tied.y.push_back(static_cast<double>(i * i % modulus));
    tied.y.back() += outlier;
    const Fitted<> mean = fit(tied);
    std::vector<double> sorted = tied.y;
    std::ranges::sort(sorted);
    sorted.push_back(0);
    for (Index k = 0; k < 5; ++k) {
      const Index quarters = k * (count - 1);
      const double expected =
          std::lerp(sorted[quarters / 4], sorted[quarters / 4 + 1], static_cast<double>(quarters % 4) / 4);
      const double residual = expected - mean.coefficients[0];
      EXPECT_NEAR(quantiles_of(mean)[k], residual, 1e-12 + 1e-14 * (expected + mean.coefficients[0]))
          << count << " rows, quantile " << k;
    }
  }
}

TEST(Degenerate, TooFewRowsOrNoVariationStillFit) {
  const Fitted<> one_row = fit(Problem<>{.columns = {{5}}, .y = {3}});
  EXPECT_EQ(one_row.coefficients[0], 3);
  EXPECT_EQ(one_row.rank, 1U);
  EXPECT_TRUE(std::isnan(one_row.dispersion));

  const Fitted<> wide = fit(Problem<>{.columns = {{1, 2}, {5, 3}, {0, 7}}, .y = {2, 6}}, {.family = poisson()});
  EXPECT_EQ(wide.rank, 2U);
  EXPECT_NEAR(wide.coefficients[1], std::log(3), 1e-9);

  EXPECT_EQ(fit(Problem<>{.y = {1, 2}, .factors = {{0, 0}}}).coefficients.size(), 1U);
  EXPECT_NEAR(fit(Problem<>{.y = {1, 2}, .intercept = false}).deviance, 5, 1e-14);

  for (const Pairing& pairing : pairings()) {
    const Problem<> problem{.columns = {{1, 2, 4, 9}}, .y = {0.3, 0.3, 0.3, 0.3}, .weights = {1, 1, 1, 1}};
    const Fitted<> constant = fit(problem, pairing.options());
    EXPECT_EQ(constant.status, Status::converged) << pairing.name();
    EXPECT_NEAR(constant.coefficients[1], 0, 1e-12) << pairing.name();
  }
  const Problem<> zeros{.columns = {{1, 2, 3}}, .y = {0, 0, 0}};
  EXPECT_EQ(fit(zeros).deviance, 0);
  EXPECT_EQ(fit(zeros, {.family = binomial()}).status, Status::separated);
  EXPECT_EQ(fit(zeros, {.family = poisson()}).null_deviance, 0);
}

void expect_rejection(const Problem<>& problem, const GlmOptions<double>& options, const char* word,
                      Index row = no_index) {
  const Fitted<> fitted = try_fit(problem, options);
  ASSERT_TRUE(fitted.error) << word;
  EXPECT_TRUE(std::string(fitted.error->message).contains(word)) << fitted.error->message;
  EXPECT_EQ(fitted.error->row, row) << word;
}

TEST(Degenerate, BadInputNamesTheCauseAndTheRow) {
  constexpr double nan = not_a_number<double>;
  const std::vector<double> two = {1, 2};
  expect_rejection({}, {}, "no rows");
  expect_rejection({.columns = {{1, 2, 3}}, .y = {1, 2}}, {}, "sizes");
  expect_rejection({.y = {1, 2}, .weights = {1}}, {}, "length");
  expect_rejection({.y = {1, 2}, .weights = {1, -1}}, {}, "negative", 1);
  expect_rejection({.y = {1, 2}, .weights = {0, 0}}, {}, "weight 0");
  expect_rejection({.y = {1, 2}, .frequencies = {nan, 1}}, {}, "NaN", 0);
  expect_rejection({.y = {1, 2}, .offset = {0, infinity<double>}}, {}, "offset", 1);
  expect_rejection({.y = {1, nan, 2}}, {}, "response is NaN", 1);
  expect_rejection({.y = {1, 2, -1}}, {.family = poisson()}, "negative", 2);
  expect_rejection({.y = {1, 2}}, {.family = binomial()}, "proportion", 1);
  expect_rejection({.y = {0, 2}}, {.family = gamma()}, "positive", 0);
  expect_rejection({.y = {1e200, 2e200}}, {}, "units");
  expect_rejection({.y = {1e-200, 2e-200}}, {}, "units");
  expect_rejection({.y = {1, 2}}, {.family = tweedie(0.5)}, "parameter");
  expect_rejection({.y = {1, 2}}, {.firth = true}, "Firth");
  expect_rejection({.y = {1, 2}}, {.start = two}, "each coefficient");
}

TEST(Degenerate, ABadPredictorIsFoundWhereverItIs) {
  std::mt19937 random(3);
  for (const Pairing& pairing : pairings()) {
    for (const Index rows : {Index{20}, Index{9000}}) {
      Problem<> problem = simulate(pairing, rows, 2, 0, random);
      const Index row = random() % rows;
      problem.columns[1][row] = random() % 2 == 0 ? not_a_number<double> : infinity<double>;
      expect_rejection(problem, pairing.options(), "predictor", row);
    }
  }
}

}  // namespace
}  // namespace wilks::test
