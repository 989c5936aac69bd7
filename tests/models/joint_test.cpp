#include <algorithm>

#include "lib/thread_pool.hpp"
#include "models/distributions/chi_squared.hpp"
#include "models/joint/joint_objective.hpp"
#include "models/regression/compact_multinomial.hpp"
#include "models/regression/negative_binomial.hpp"
#include "tests/support/joint_problem.hpp"

namespace wilks::test {
namespace {

std::vector<double> copy_values(std::span<const double> values) { return {values.begin(), values.end()}; }

double sum_textbook_log_likelihood(const JointFitted& fitted, const std::vector<double>& beta) {
  double sum = 0;
  for (Index row = 0; row < fitted.data.y.size(); ++row) {
    sum += std::log(compute_textbook_density(fitted.options.family, fitted.compute_eta(beta, row), fitted.data.y[row]));
  }
  return sum;
}

void expect_same_joint_fit(const JointFit& actual, const JointFit& expected, double tolerance = 1e-6) {
  ASSERT_EQ(actual.status, expected.status);
  ASSERT_EQ(actual.coefficients.size(), expected.coefficients.size());
  EXPECT_NEAR(actual.log_likelihood, expected.log_likelihood, tolerance);
  for (Index j = 0; j < expected.coefficients.size(); ++j) {
    EXPECT_NEAR(actual.coefficients[j], expected.coefficients[j], tolerance * expected.std_errors[j]) << j;
    EXPECT_NEAR(actual.std_errors[j], expected.std_errors[j], tolerance * expected.std_errors[j]) << j;
  }
}

/// The Kolmogorov-Smirnov statistic for uniformity, times the root of the sample size. It exceeds 1.95 once in 1000.
double compute_uniformity_statistic(std::vector<double> values) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (double rank = 0; const double value : values)
    distance = std::max(distance, std::abs(value - (rank++ + 0.5) / count));
  return (distance + 0.5 / count) * std::sqrt(count);
}

TEST(Joint, GradientsAndHessiansMatchFiniteDifferences) {
  for (const JointCase& model : get_joint_cases()) {
    SCOPED_TRACE(model.name);
    JointProblem problem = simulate_joint(model.name, 70, 1);
    std::mt19937 random(2);
    for (Index row = 0; row < 70; ++row) {
      problem.weights.push_back(static_cast<double>(row % 4) / 2);
      problem.predictors[0].offset.push_back(0.1 * std::sin(static_cast<double>(row)));
    }
    // Factors of ten levels are stored sparsely, and those of three densely.
    for (Index k = 0; k < 2; ++k) {
      for (const Code level_count : {10U, 3U, 11U}) {
        std::vector<Code>& codes = problem.predictors[k].factors.emplace_back();
        for (Code row = 0; row < 70; ++row)
          codes.push_back(row < level_count ? row : static_cast<Code>(random() % level_count));
      }
    }
    const JointFitted fitted = fit(problem, {.fits_null_model = false, .max_iterations = 0});
    Workspace workspace{fitted.memory->bytes};
    internal::joint::JointObjective objective(fitted.data, fitted.options, workspace);
    ASSERT_TRUE(objective.bind());
    const Index size = fitted.coefficients.size();
    std::vector<double> beta(size);
    for (double& entry : beta) entry = std::uniform_real_distribution<double>(-0.05, 0.05)(random);
    for (Index k = 0; k < model.eta.size(); ++k) beta[fitted.data.get_first_coefficient(k)] += model.eta[k];

    std::vector<double> gradient(size), hessian(size * size), above(size), below(size), unused(size * size);
    objective.evaluator.evaluate(beta, gradient, column_major(hessian.data(), size, size));
    for (Index j = 0; j < size; ++j) {
      const auto evaluate_at = [&](double shift, std::vector<double>& shifted_gradient) {
        std::vector<double> shifted = beta;
        shifted[j] += shift;
        return objective.evaluator.evaluate(shifted, shifted_gradient, column_major(unused.data(), size, size))
            .log_likelihood;
      };
      ASSERT_NEAR((evaluate_at(1e-5, above) - evaluate_at(-1e-5, below)) / 2e-5, gradient[j], 1e-5) << j;
      for (Index k = 0; k < size; ++k)
        ASSERT_NEAR((below[k] - above[k]) / 2e-5, hessian[j * size + k], 1e-6 * (1 + std::abs(hessian[j * (size + 1)])))
            << j << ", " << k;
    }
  }
}

TEST(Joint, FitsMaximizeTheTextbookLikelihood) {
  for (const JointCase& model : get_joint_cases()) {
    SCOPED_TRACE(model.name);
    const JointFitted fitted = fit(simulate_joint(model.name, 300, 3));
    ASSERT_EQ(fitted.status, Status::converged);
    const std::vector<double> beta = copy_values(fitted.coefficients);
    EXPECT_NEAR(fitted.log_likelihood, sum_textbook_log_likelihood(fitted, beta), 1e-8);
    // Along a row of the covariance factor, the log-likelihood has a slope of 0 and a curvature of 1.
    for (Index j = 0; j < beta.size(); ++j) {
      const auto evaluate_at = [&](double step) {
        std::vector<double> shifted = beta;
        for (Index k = 0; k < beta.size(); ++k) shifted[k] += step * fitted.covariance_factor(j, k);
        return sum_textbook_log_likelihood(fitted, shifted) - fitted.log_likelihood;
      };
      const double above = evaluate_at(0.002);
      const double below = evaluate_at(-0.002);
      EXPECT_NEAR((above - below) / 0.004, 0, 1e-5);
      EXPECT_NEAR((above + below) / 4e-6, -1, 1e-3);
    }

    JointProblem null_problem = fitted.memory->problem;
    for (Problem<>& predictor : null_problem.predictors) predictor.columns.clear();
    EXPECT_NEAR(fitted.null_log_likelihood, fit(null_problem).log_likelihood, 1e-8);

    std::vector<double> scores(300 * model.eta.size());
    const MatrixView<double> matrix = column_major(scores.data(), 300, model.eta.size());
    std::vector<std::byte> scratch(1024);
    ASSERT_TRUE(compute_row_scores(fitted, matrix, Workspace(scratch)));
    EXPECT_NEAR(dot<double>(matrix.column(0), fitted.memory->problem.predictors[0].columns[0]), 0, 1e-6);
  }
}

TEST(Joint, TwoCategoriesGiveTheBinomialFit) {
  std::mt19937 random(4);
  const JointProblem multinomial =
      simulate({"", {JointDistribution::multinomial, {}, ZeroModel::none, 2}, {0.3}}, 200, random);
  Problem<> binary = multinomial.predictors[0];
  binary.y = multinomial.y;
  const Fitted<> expected = fit(binary, {.family = binomial()});
  const JointFitted actual = fit(multinomial);
  EXPECT_NEAR(actual.aic, expected.aic, 1e-9);
  for (Index j = 0; j < 3; ++j) {
    EXPECT_NEAR(actual.coefficients[j], expected.coefficients[j], 1e-8);
    EXPECT_NEAR(actual.std_errors[j], expected.std_errors[j], 1e-6);
  }
  // P(y = 0) = F(threshold - x'beta), so P(y = 1) has the mirror image of the link.
  const std::pair<Link<double>, Link<double>> links[] = {
      {logit_link(), logit_link()}, {probit_link(), probit_link()}, {cloglog_link(), loglog_link()}};
  for (const auto& [link, mirrored] : links) {
    JointProblem ordinal{{JointDistribution::ordinal, link, ZeroModel::none, 2}, {binary, {}}, binary.y};
    ordinal.predictors[0].intercept = false;
    const Fitted<> glm = fit(binary, {.family = binomial(), .link = mirrored});
    const JointFitted cumulative = fit(ordinal);
    EXPECT_NEAR(cumulative.log_likelihood, glm.log_likelihood, 1e-9);
    EXPECT_NEAR(cumulative.coefficients[0], glm.coefficients[1], 1e-7);
    EXPECT_NEAR(cumulative.coefficients[2], -glm.coefficients[0], 1e-7);
  }
}

TEST(Joint, NullPValuesAreUniform) {
  for (const char* const name : {"multinomial", "ordinal probit", "inflated poisson", "beta"}) {
    std::vector<double> p_values;
    for (unsigned seed = 0; seed < 50; ++seed) {
      const JointProblem problem = simulate_joint(name, 160, seed);
      // A start omits the search from several starts, which these problems do not need.
      const std::vector<double> zeros(problem.family.is_categorical() ? 0 : 6);
      const JointFitted full = fit(problem, {.start = zeros, .fits_null_model = false});
      std::vector<double> fixed(full.coefficients.size(), not_a_number<double>);
      fixed[full.data.get_first_coefficient(1) - 1] = 0;
      const JointFitted reduced =
          fit(problem, {.start = full.finite_coefficients, .fixed = fixed, .fits_null_model = false});
      p_values.push_back(ChiSquared<double>(1).upper_tail(2 * (full.log_likelihood - reduced.log_likelihood)));
    }
    EXPECT_LT(compute_uniformity_statistic(p_values), 1.95) << name;
  }
}

TEST(Joint, RowDistributionsMatchTheTextbookDensity) {
  for (const auto& [name, family, eta] : get_joint_cases()) {
    SCOPED_TRACE(name);
    std::vector<double> gradient(eta.size());
    const ResponseMoments moments = compute_moments(family, eta, gradient);
    for (Index k = 0; k < eta.size(); ++k) {
      std::vector<double> shifted = eta;
      shifted[k] += 1e-7;
      EXPECT_NEAR((compute_moments(family, shifted).mean - moments.mean) / 1e-7, gradient[k], 1e-5);
    }
    double mean = 0;
    double variance = 0;
    const auto add_mass = [&](double y, double mass) {
      mean += y * mass;
      variance += (y - moments.mean) * (y - moments.mean) * mass;
    };
    if (family.is_discrete()) {
      std::vector<double> probabilities(family.is_categorical() ? family.category_count : 200);
      compute_probabilities(family, eta, probabilities);
      for (double y = 0, below = 0; const double probability : probabilities) {
        EXPECT_NEAR(probability, compute_textbook_density(family, eta, y), 1e-13);
        const ResponseTails tails = compute_tails(family, eta, y);
        EXPECT_NEAR(tails.below, below, 1e-12);
        EXPECT_NEAR(tails.above, 1 - below - probability, 1e-12);
        below += probability;
        add_mass(y++, probability);
      }
    } else {
      const double y = 0.8 * moments.mean;
      const double density = compute_textbook_density(family, eta, y);
      EXPECT_NEAR(compute_log_density(family, eta, y), std::log(density), 1e-12);
      const ResponseTails tails = compute_tails(family, eta, y);
      EXPECT_NEAR(tails.below + tails.above, 1, 1e-12);
      EXPECT_NEAR((compute_tails(family, eta, y + 1e-7).below - tails.below) / 1e-7, density, 1e-5);
      const double step = std::sqrt(moments.variance) / 50;
      add_mass(0, compute_tails(family, eta, 0).at);
      for (int k = -500; k < 1500; ++k)
        add_mass((k + 0.5) * step, step * std::exp(compute_log_density(family, eta, (k + 0.5) * step)));
    }
    EXPECT_NEAR(mean, moments.mean, 1e-3 * moments.mean);
    EXPECT_NEAR(variance, moments.variance, 1e-3 * moments.variance);

    std::mt19937 random(5);
    std::vector<double> transformed;
    for (int draw = 0; draw < 300; ++draw) {
      const double y = draw_joint_response(family, eta, random);
      const double residual =
          compute_quantile_residual(family, eta, y, std::uniform_real_distribution<double>()(random));
      transformed.push_back(std::erfc(residual / std::numbers::sqrt2) / 2);
    }
    EXPECT_LT(compute_uniformity_statistic(transformed), 1.95);
  }
}

TEST(Joint, TweedieSeriesIsAccurateWithManyTerms) {
  for (const double log_dispersion : {-4.0, -7.0, -11.6}) {
    const std::vector<double> eta{0, log_dispersion, -1};
    const JointFamily family{JointDistribution::tweedie};
    const double y = 1 + std::exp(log_dispersion / 2);
    EXPECT_NEAR(compute_log_density(family, eta, y), std::log(compute_textbook_density(family, eta, y)), 1e-8);
  }
}

TEST(Joint, FrequenciesAreCopiesAndRowsOfWeightZeroAreIgnored) {
  for (const char* const name : {"ordinal logit", "hurdle negative binomial", "gamma"}) {
    SCOPED_TRACE(name);
    JointProblem counted = simulate_joint(name, 300, 6);
    JointProblem copied{counted.family};
    std::vector<Index> rows;
    for (Index row = 0; row < 300; ++row) {
      counted.frequencies.push_back(static_cast<double>(row % 3));
      rows.insert(rows.end(), row % 3, row);
      copied.y.insert(copied.y.end(), row % 3, counted.y[row]);
    }
    for (const Problem<>& predictor : counted.predictors) copied.predictors.push_back(predictor.rows(rows));
    counted.y[0] = counted.predictors[0].columns[0][3] = not_a_number<double>;
    const JointFitted actual = fit(counted);
    const JointFitted expected = fit(copied);
    expect_same_joint_fit(actual, expected);
    EXPECT_NEAR(actual.bic, expected.bic, 1e-8);
    EXPECT_NEAR(actual.null_log_likelihood, expected.null_log_likelihood, 1e-8);
  }
}

TEST(Joint, PrecisionWeightsGiveWeightedLeastSquares) {
  JointProblem problem = simulate_joint("gaussian", 50, 7);
  problem.predictors[1].columns.clear();
  for (Index row = 0; row < 50; ++row) problem.weights.push_back(static_cast<double>(row % 5));
  Problem<> linear = problem.predictors[0];
  linear.y = problem.y;
  linear.weights = problem.weights;
  EXPECT_NEAR(fit(problem).aic, fit(linear).aic, 1e-9);
}

TEST(Joint, UnitsDoNotMatter) {
  for (const char* const name : {"multinomial", "ordinal logit", "inflated negative binomial", "gaussian"}) {
    SCOPED_TRACE(name);
    JointProblem problem = simulate_joint(name, 300, 8);
    const JointFitted expected = fit(problem);
    for (Problem<>& predictor : problem.predictors) {
      for (Index row = 0; !predictor.columns.empty() && row < 300; ++row) (predictor.columns[0][row] *= 1e3) += 1.7e9;
    }
    const double y_scale = problem.family.is_discrete() ? 1 : 1e12;
    for (double& y : problem.y) y *= y_scale;
    const JointFitted actual = fit(problem);
    ASSERT_EQ(actual.status, Status::converged);
    const Index j = problem.predictors[0].intercept ? 1 : 0;
    EXPECT_NEAR(actual.coefficients[j] * 1e3 / y_scale, expected.coefficients[j], 1e-7);
    EXPECT_NEAR(actual.std_errors[j] * 1e3 / y_scale, expected.std_errors[j], 1e-6);
    EXPECT_NEAR(actual.compute_eta(actual.coefficients, 5)[1] -
                    actual.compute_eta(actual.coefficients, 5)[0] / y_scale - 2 * std::log(y_scale),
                expected.compute_eta(expected.coefficients, 5)[1] - expected.compute_eta(expected.coefficients, 5)[0],
                1e-6);
  }
}

TEST(Joint, AliasedColumnsAreLeftOut) {
  for (const char* const name : {"multinomial", "ordinal logit", "hurdle poisson"}) {
    SCOPED_TRACE(name);
    JointProblem problem = simulate_joint(name, 200, 9);
    const JointFitted expected = fit(problem);
    std::vector<double> column = problem.predictors[0].columns[0];
    for (double& x : column) x = 3 * x + 2;
    // A hurdle's count has only the positive rows.
    if (problem.family.zeros == ZeroModel::hurdle)
      column[static_cast<Index>(std::ranges::find(problem.y, 0) - problem.y.begin())] = 9;
    problem.predictors[0].columns.push_back(column);
    const JointFitted actual = fit(problem);
    EXPECT_EQ(actual.status, Status::converged);
    const Index j = actual.data.get_first_coefficient(1) - 1;
    EXPECT_EQ(actual.roles[j], Role::aliased);
    EXPECT_EQ(actual.rank, expected.rank);
    EXPECT_NEAR(actual.log_likelihood, expected.log_likelihood, 1e-9);
    EXPECT_NEAR(actual.null_space(j - 2, 0) / actual.null_space(j, 0), -3, 1e-9);
  }
}

TEST(Joint, SeparationIsNamedAndGivesTheLimit) {
  for (const char* const name :
       {"multinomial", "ordinal logit", "ordinal probit", "ordinal cloglog", "ordinal cauchit", "hurdle poisson"}) {
    SCOPED_TRACE(name);
    JointProblem problem = simulate_joint(name, 200, 10);
    const bool is_hurdle = problem.family.zeros == ZeroModel::hurdle;
    // An indicator marks some rows that all have one outcome. The limit is the fit without them.
    std::vector<double> indicator;
    JointProblem rest = problem;
    for (Index row = 0; row < 200; ++row) {
      indicator.push_back(row < 60 && problem.y[row] == 0 ? 1 : 0);
      rest.weights.push_back(1 - indicator.back());
    }
    const Index k = is_hurdle ? 1 : 0;
    problem.predictors[k].columns.push_back(indicator);
    const JointFitted actual = fit(problem);
    const JointFitted expected = fit(rest);
    ASSERT_EQ(actual.status, Status::separated);
    const Index j = actual.data.get_first_coefficient(k + 1) - 1;
    EXPECT_EQ(actual.roles[j], Role::infinite);
    EXPECT_LT(actual.divergence[j], 0);
    EXPECT_EQ(actual.limits[k].negative_row_count, std::ranges::count(indicator, 1));
    EXPECT_NEAR(actual.log_likelihood, expected.log_likelihood, 1e-7);
    EXPECT_NEAR(actual.coefficients[j - 1], expected.coefficients[j - 1], 1e-6);
    EXPECT_NEAR(actual.std_errors[j - 1], expected.std_errors[j - 1], 1e-6);
  }
}

TEST(Joint, CompleteSeparationDiffersFromANarrowOverlap) {
  for (const JointDistribution distribution : {JointDistribution::multinomial, JointDistribution::ordinal}) {
    for (const double overlap : {-1e-3, 1e-3}) {
      Problem<> terms{.columns = {{1, 2, 3 + overlap, 3, 4, 5, 6 + overlap, 6, 7, 8}}};
      terms.intercept = distribution == JointDistribution::multinomial;
      JointProblem problem{{distribution, {}, ZeroModel::none, 3}, {terms, {}}, {0, 0, 0, 1, 1, 1, 1, 2, 2, 2}};
      if (!terms.intercept) problem.predictors.emplace_back();
      EXPECT_EQ(fit(problem).status, overlap > 0 ? Status::converged : Status::separated);
    }
  }
}

TEST(Joint, BoundariesGiveTheSimplerModel) {
  // Binomial counts have fewer zeros and less variance than Poisson ones.
  std::mt19937 random(11);
  Problem<> counts{.columns = {{}}};
  for (int row = 0; row < 200; ++row) {
    counts.columns[0].push_back(row / 200.0);
    counts.y.push_back(std::binomial_distribution<int>(4, 0.35 + row / 800.0)(random));
  }
  const Fitted<> expected = fit(counts, {.family = poisson()});
  for (const JointFamily& family : {JointFamily{JointDistribution::poisson, {}, ZeroModel::inflated},
                                    JointFamily{JointDistribution::negative_binomial},
                                    JointFamily{JointDistribution::negative_binomial, {}, ZeroModel::inflated}}) {
    JointProblem problem{family, {counts}, counts.y};
    problem.predictors.resize(family.get_predictor_count());
    const JointFitted actual = fit(problem);
    ASSERT_EQ(actual.status, Status::boundary);
    EXPECT_EQ(actual.roles.back(), Role::infinite);
    EXPECT_EQ(actual.limits.back().negative_row_count, 200);
    EXPECT_NEAR(actual.log_likelihood, expected.log_likelihood, 1e-8);
    EXPECT_NEAR(actual.coefficients[1], expected.coefficients[1], 1e-7);
    EXPECT_NEAR(actual.std_errors[1], expected.std_errors[1], 1e-6);
    EXPECT_NEAR(fit(problem, {.start = actual.finite_coefficients}).log_likelihood, expected.log_likelihood, 1e-8);
  }
  JointProblem skewed = simulate_joint("inverse gaussian", 150, 12);
  skewed.family = {JointDistribution::tweedie};
  skewed.predictors = {skewed.predictors[0], {}, {}};
  const JointFitted tweedie_fit = fit(skewed);
  EXPECT_EQ(tweedie_fit.status, Status::boundary);
  EXPECT_EQ(tweedie_fit.limits[2].positive_row_count, 150);
}

TEST(Joint, NoRandomStartBeatsTheDefaultSearch) {
  std::mt19937 random(13);
  for (unsigned seed = 0; seed < 12; ++seed) {
    JointProblem problem =
        simulate({"", {JointDistribution::negative_binomial, {}, ZeroModel::inflated}, {0.5, -1, -0.5}}, 150, random);
    problem.predictors[1].columns.clear();
    problem.predictors[2].columns.clear();
    const JointFitted best = fit(problem, {.fits_null_model = false});
    ASSERT_NE(best.status, Status::not_converged) << seed;
    for (int trial = 0; trial < 4; ++trial) {
      std::vector<double> start(5);
      for (double& entry : start) entry = std::normal_distribution<double>(0, 2)(random);
      EXPECT_LE(fit(problem, {.start = start, .fits_null_model = false}).log_likelihood, best.log_likelihood + 1e-6);
    }
  }
}

TEST(Joint, AFixedThresholdMovesTheOthers) {
  const JointProblem problem = simulate_joint("ordinal logit", 100, 14);
  const JointFitted full = fit(problem);
  std::vector<double> fixed(5, not_a_number<double>);
  fixed[2] = 3;
  const JointFitted cold = fit(problem, {.fixed = fixed});
  const JointFitted warm = fit(problem, {.start = full.finite_coefficients, .fixed = fixed});
  ASSERT_EQ(cold.status, Status::converged);
  EXPECT_EQ(cold.coefficients[2], 3);
  EXPECT_EQ(cold.rank, 4);
  EXPECT_NEAR(cold.log_likelihood, warm.log_likelihood, 1e-9);
}

TEST(Joint, ARidgeMatchesTheBinomialOne) {
  std::mt19937 random(15);
  const JointProblem problem =
      simulate({"", {JointDistribution::multinomial, {}, ZeroModel::none, 2}, {0.3}}, 80, random);
  Problem<> binary = problem.predictors[0];
  binary.y = problem.y;
  const std::vector<double> ridge{0, 5, 2};
  const Fitted<> expected = fit(binary, {.family = binomial(), .ridge = ridge});
  const double matrix[] = {2.5, 0, 0, 1};
  const JointPenalty penalty{1, column_major(matrix, 2, 2), 2.0};
  for (const JointFitted& actual : {fit(problem, {.ridge = ridge}), fit(problem, {.penalties = {&penalty, 1}})}) {
    EXPECT_NEAR(actual.penalty, expected.penalty, 1e-6);
    EXPECT_NEAR(actual.coefficients[0], expected.coefficients[0], 1e-8);
    EXPECT_NEAR(actual.edf, 3 - 5 * actual.covariance(1, 1) - 2 * actual.covariance(2, 2), 1e-10);
  }
}

TEST(Joint, LambdasMaximizeTheLaplaceApproximation) {
  // A step function of x in each predictor, with a penalty on its differences. The mean also has a ridge.
  constexpr Index size = 11;
  std::mt19937 random(16);
  JointProblem problem{{JointDistribution::poisson, {}, ZeroModel::inflated}, {{.factors = {{}}}, {.factors = {{}}}}};
  for (Code row = 0; row < 480; ++row) {
    const Code level = row % (size + 1);
    for (Problem<>& predictor : problem.predictors) predictor.factors[0].push_back(level);
    problem.y.push_back(
        draw_joint_response(problem.family, {1 + 0.5 * std::sin(level / 2.0), level / 5.0 - 2}, random));
  }
  std::vector<double> differences(size * size), identity(size * size);
  for (Index j = 0; j < size; ++j) {
    identity[j * (size + 1)] = 1;
    differences[j * (size + 1)] = j + 1 < size ? 2 : 1;
    if (j > 0) differences[j * (size + 1) - 1] = differences[j * (size + 1) - size] = -1;
  }
  std::vector<JointPenalty> penalties{{1, column_major(differences.data(), size, size)},
                                      {1, column_major(identity.data(), size, size)},
                                      {size + 2, column_major(differences.data(), size, size)}};
  const JointFitted chosen = fit(problem, {.penalties = penalties});
  ASSERT_EQ(chosen.status, Status::converged);
  EXPECT_GT(chosen.corrected_edf, chosen.edf);

  const auto compute_criterion = [&](Index changed, double multiplier) {
    for (Index k = 0; k < 3; ++k) penalties[k].lambda = chosen.lambdas[k] * (k == changed ? multiplier : 1);
    const JointFitted fitted = fit(problem, {.start = chosen.finite_coefficients, .penalties = penalties});
    double criterion = fitted.log_likelihood - fitted.penalty / 2;
    for (Index j = 0; j < fitted.coefficients.size(); ++j) criterion += std::log(fitted.covariance_factor(j, j));
    for (Index j = 0; j < size; ++j) {
      const double eigenvalue = 2 - 2 * std::cos(std::numbers::pi * static_cast<double>(2 * j + 1) / (2 * size + 1));
      criterion += std::log((fitted.lambdas[0] * eigenvalue + fitted.lambdas[1]) * fitted.lambdas[2]) / 2;
    }
    return criterion;
  };
  for (Index k = 0; k < 3; ++k) {
    EXPECT_NEAR(compute_criterion(k, 1.01), compute_criterion(k, 1 / 1.01), 2e-5) << k;
    EXPECT_LT(compute_criterion(k, 2), compute_criterion(k, 1) + 1e-6) << k;
  }
}

TEST(Joint, ThreadsAndSamplingDoNotChangeTheResult) {
  ThreadPool pool(3);
  for (const char* const name : {"ordinal logit", "inflated poisson"}) {
    JointProblem problem = simulate_joint(name, 17000, 17);
    // Only rows that the sample omits have this column.
    std::vector<double>& rare = problem.predictors[0].columns.emplace_back(17000);
    std::fill_n(rare.begin() + 400, 50, 1);
    const JointFitted serial = fit(problem);
    const JointFitted parallel = fit(problem, {.executor = &pool});
    ASSERT_EQ(serial.status, Status::converged);
    EXPECT_EQ(copy_values(serial.coefficients), copy_values(parallel.coefficients));
    EXPECT_EQ(copy_values(serial.std_errors), copy_values(parallel.std_errors));
    EXPECT_EQ(serial.log_likelihood, parallel.log_likelihood);
    const std::vector<double> zeros(serial.coefficients.size());
    expect_same_joint_fit(serial, fit(problem, {.start = zeros}));
  }
}

TEST(Joint, ThetaIsTheInterceptOnlyDispersionModel) {
  std::mt19937 random(20);
  for (int trial = 0; trial < 40; ++trial) {
    const std::vector<double> eta{trial % 4 + 0.5, trial % 5 - 4.0};
    JointProblem problem = simulate({"", {JointDistribution::negative_binomial}, eta}, 30, random);
    problem.predictors[1].columns.clear();
    const JointFitted expected = fit(problem, {.fits_null_model = false});
    const Data<double> data{expected.data.predictors[0].x, problem.y};
    std::vector<std::byte> memory(glm_workspace_bytes(data));
    Workspace workspace{memory};
    const Result<GlmFit<double>> actual = fit_negative_binomial<double>(data, {}, workspace);
    ASSERT_TRUE(actual) << trial;
    EXPECT_NEAR(actual->log_likelihood, expected.log_likelihood, 1e-8) << trial;
    EXPECT_NEAR(1 / actual->options.family.parameter, std::exp(expected.finite_coefficients[3]), 1e-7) << trial;
  }
}

template <class T>
Result<MultinomialFit<T>> fit_compactly(const JointProblem& problem, const MultinomialOptions<T>& options,
                                        std::vector<std::byte>& memory) {
  const std::vector<T> y(problem.y.begin(), problem.y.end());
  std::vector<T> x(y.size(), 1);
  for (const std::vector<double>& column : problem.predictors[0].columns) {
    for (const double value : column) x.push_back(static_cast<T>(value));
  }
  memory.resize(compact_multinomial_workspace_bytes<T>(x.size() / y.size(), options.category_count));
  Workspace workspace{memory};
  return fit_compact_multinomial<T>(column_major(x.data(), y.size(), x.size() / y.size()), y, options, workspace);
}

TEST(Joint, TheCompactMultinomialAgreesInFloat) {
  JointProblem problem = simulate_joint("multinomial", 500, 21);
  for (double& x : problem.predictors[0].columns[0]) x = 100 + std::round(1024 * x) / 1024;
  const std::vector<float> ridge{0, 3, 1, 0, 3, 1, 0, 2, 0};
  const JointFitted expected = fit(problem, {.ridge = std::vector<double>(ridge.begin(), ridge.end())});
  std::vector<std::byte> memory;
  const MultinomialFit<float> actual = *fit_compactly<float>(problem, {4, ridge}, memory);
  ASSERT_EQ(actual.status, Status::converged);
  EXPECT_NEAR(actual.log_likelihood, expected.log_likelihood, 1e-3);
  for (Index j = 0; j < ridge.size(); ++j) {
    EXPECT_NEAR(actual.coefficients[j], expected.coefficients[j], 1e-4 * expected.std_errors[j]);
    EXPECT_NEAR(actual.std_errors[j], expected.std_errors[j], 1e-4 * expected.std_errors[j]);
  }
  EXPECT_LE(fit_compactly<float>(problem, {4, ridge, actual.coefficients}, memory)->iterations, 1);
  const auto cancel = [] { return false; };
  EXPECT_EQ(fit_compactly<float>(problem, {.category_count = 4, .should_continue = cancel}, memory).error().code,
            Error::Code::cancelled);
  EXPECT_EQ(fit_compactly<float>(problem, {3}, memory).error().code, Error::Code::bad_value);
  EXPECT_EQ(fit_compactly<float>(problem, {5}, memory)->status, Status::not_converged);

  for (Index row = 0; row < 500; ++row) problem.predictors[0].columns[1][row] = row < 40 && problem.y[row] == 1 ? 1 : 0;
  EXPECT_EQ(fit_compactly<float>(problem, {4}, memory)->status, Status::not_converged);
  EXPECT_EQ(fit_compactly<double>(problem, {4}, memory)->status, Status::not_converged);
  problem.predictors[0].columns[1] = problem.predictors[0].columns[0];
  EXPECT_EQ(fit_compactly<float>(problem, {4}, memory).error().code, Error::Code::not_determined);
}

TEST(Joint, BadInputGetsAnErrorWithItsLocation) {
  const std::pair<const char*, double> responses[] = {{"multinomial", 4},
                                                      {"ordinal logit", 0.5},
                                                      {"inflated poisson", 1.5},
                                                      {"negative binomial", -1},
                                                      {"gamma", 0},
                                                      {"beta", 1},
                                                      {"tweedie", -1},
                                                      {"gaussian", infinity<double>}};
  for (const auto& [name, y] : responses) {
    JointProblem problem = simulate_joint(name, 40, 18);
    problem.y[7] = y;
    EXPECT_EQ(try_fit(problem).error.value().row, 7) << name;
  }
  JointProblem problem = simulate_joint("multinomial", 40, 19);
  const auto cancel = [] { return false; };
  EXPECT_EQ(try_fit(problem, {.should_continue = cancel}).error.value().code, Error::Code::cancelled);
  const JointFitted fitted = fit(problem);
  Workspace small{std::span(fitted.memory->bytes).first(4000)};
  EXPECT_EQ(fit_joint(fitted.data, fitted.options, small).error().code, Error::Code::workspace_too_small);

  problem.predictors[0].columns[1][9] = not_a_number<double>;
  const Error error = try_fit(problem).error.value();
  EXPECT_EQ(std::pair(error.row, error.column), std::pair(Index{9}, Index{2}));
  std::ranges::replace(problem.y, 2.0, 1.0);
  EXPECT_EQ(try_fit(problem).error.value().column, 2);
  problem.predictors.pop_back();
  EXPECT_EQ(try_fit(problem).error.value().code, Error::Code::bad_size);
}

}  // namespace
}  // namespace wilks::test
