#include <algorithm>

#include "lib/thread_pool.hpp"
#include "models/regression/negative_binomial.hpp"
#include "tests/support/joint_problem.hpp"

// How the optimum of a joint model is found: limits, exact separation, and the starts for many rows.

namespace wilks::test {
namespace {

JointProblem make_ordinal_problem(const Link<double>& link, std::vector<double> x, std::vector<double> y) {
  const Index category_count = static_cast<Index>(std::ranges::max(y)) + 1;
  JointProblem problem{{JointDistribution::ordinal, link, ZeroModel::none, category_count},
                       std::vector<Problem<>>(category_count),
                       std::move(y)};
  problem.predictors[0].columns = {std::move(x)};
  problem.predictors[0].intercept = false;
  return problem;
}

TEST(JointSearch, FindsTheLimitThatMakesOutlyingZerosCertain) {
  for (const JointFamily& family : {JointFamily{JointDistribution::poisson, {}, ZeroModel::inflated},
                                    JointFamily{JointDistribution::negative_binomial}}) {
    for (unsigned seed = 0; seed < 4; ++seed) {
      std::mt19937 random(seed);
      Problem<> counts{.columns = {{}}};
      for (int row = 0; row < 40; ++row) {
        counts.columns[0].push_back(row);
        counts.y.push_back(row == 39 ? 0 : std::poisson_distribution<int>(1.2)(random));
      }
      const JointFitted actual = fit(JointProblem{family, {counts, counts}, counts.y}, {.fits_null_model = false});
      // That limit is the Poisson fit without the last zeros.
      counts.weights.assign(40, 1);
      for (Index row = 39; counts.y[row] == 0; --row) counts.weights[row] = 0;
      EXPECT_GE(actual.log_likelihood, fit(counts, {.family = poisson()}).log_likelihood - 1e-7) << seed;
    }
  }
}

TEST(JointSearch, AThresholdThatSeparationLeavesFiniteIsEstimated) {
  const JointFitted fitted = fit(make_ordinal_problem(logit_link(), {0, 0, 0, 1, 1, 1, 1}, {0, 0, 1, 0, 0, 0, 0}));
  ASSERT_EQ(fitted.status, Status::separated);
  EXPECT_EQ(fitted.roles[0], Role::infinite);
  EXPECT_NEAR(fitted.coefficients[1], std::log(2.0), 1e-7);
  EXPECT_NEAR(fitted.std_errors[1], std::sqrt(1.5), 1e-6);
}

TEST(JointSearch, AThresholdInAWideGapIsNotSeparated) {
  // The overlap of the last two categories bounds the slope. The first threshold balances two tails near 1e-15.
  const JointFitted fitted = fit(make_ordinal_problem(probit_link(), {-20, 1, 2, 4, 3, 5, 6}, {0, 1, 1, 1, 2, 2, 2}));
  ASSERT_EQ(fitted.status, Status::converged);
  EXPECT_NEAR(fitted.coefficients[1], fitted.coefficients[0] * (-20 + 1) / 2, 0.01);
}

TEST(JointSearch, SmoothingCountsItsIterations) {
  const JointProblem problem = simulate_joint("multinomial", 60, 1);
  const double matrix[] = {1};
  const JointPenalty penalty{1, column_major(matrix, 1, 1)};
  EXPECT_GT(fit(problem, {.penalties = {&penalty, 1}}).iterations, fit(problem).iterations);
}

TEST(JointSearch, StepsWithoutTheInformationReachNewtonsOptimum) {
  constexpr Index row_count = 26000;
  std::mt19937 random(1);
  JointProblem problem{{JointDistribution::multinomial, {}, ZeroModel::none, 3}, std::vector<Problem<>>(2)};
  problem.predictors[0].columns.assign(31, std::vector<double>(row_count));
  for (std::vector<double>& column : problem.predictors[0].columns) {
    for (double& x : column) x = static_cast<double>(random() % 16);
  }
  for (const double x : problem.predictors[0].columns[0])
    problem.y.push_back(std::floor((x + static_cast<double>(random() % 33)) / 16));
  const JointFitted actual = fit(problem, {.fits_null_model = false});
  const JointFitted expected = fit(problem, {.start = actual.coefficients, .fits_null_model = false});
  ASSERT_EQ(actual.status, Status::converged);
  for (Index j = 0; j < 64; ++j)
    EXPECT_NEAR(actual.coefficients[j], expected.coefficients[j], 1e-7 * actual.std_errors[j]);
}

TEST(JointSearch, ThetaOfManyRowsIsThatOfTheDispersionModel) {
  // The dispersion of the data varies, so theta is correlated with the coefficients.
  JointProblem problem = simulate_joint("negative binomial", 13000, 2);
  problem.predictors[1].columns.clear();
  for (Index row = 0; row < 13000; ++row) problem.predictors[0].offset.push_back(static_cast<double>(row % 3) / 10);
  const JointFitted expected = fit(problem);
  const Data<double> data{.x = expected.data.predictors[0].x, .y = problem.y, .offset = problem.predictors[0].offset};
  ThreadPool pool(3);
  std::vector<std::byte> memory(2 * glm_workspace_bytes(data, &pool));
  Workspace workspace{memory};
  const GlmFit<double> serial = *fit_negative_binomial<double>(data, {}, workspace);
  const GlmFit<double> parallel = *fit_negative_binomial<double>(data, {.executor = &pool}, workspace);
  EXPECT_NEAR(-std::log(serial.options.family.parameter), expected.coefficients[3], 1e-6 * expected.std_errors[3]);
  EXPECT_NEAR(serial.log_likelihood, expected.log_likelihood, 1e-7);
  EXPECT_NEAR(serial.null_log_likelihood, expected.null_log_likelihood, 1e-7);
  EXPECT_EQ(serial.theta_std_error, parallel.theta_std_error);
  for (Index j = 0; j < 3; ++j) {
    EXPECT_NEAR(serial.coefficients[j], expected.coefficients[j], 1e-6 * expected.std_errors[j]);
    EXPECT_EQ(serial.coefficients[j], parallel.coefficients[j]);
  }
}

}  // namespace
}  // namespace wilks::test
