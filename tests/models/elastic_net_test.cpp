#include "models/elastic_net/elastic_net.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "../support/simulation.hpp"
#include "lib/include/wilks/wilks.h"
#include "lib/model/arrays.hpp"
#include "lib/thread_pool.hpp"
#include "models/elastic_net/screening_copy.hpp"
#include "models/validation/folds.hpp"

namespace wilks::test {
namespace {

/// An intercept, correlated columns of mixed center and scale, and a factor, both as terms and as a dense matrix.
struct PathProblem {
  Index row_count;
  std::vector<double> x, y, weights, offset, signal;
  std::vector<Code> codes;
  std::vector<Term<double>> terms;
  std::mt19937 random{7};

  PathProblem(Index rows, Index numeric_count, Index level_count)
      : row_count(rows), x(rows * (numeric_count + level_count)), y(rows), weights(rows), offset(rows), signal(rows) {
    std::normal_distribution<double> normal;
    for (Index i = 0; i < rows; ++i) {
      weights[i] = static_cast<double>(i % 4);
      offset[i] = 0.01 * std::sin(static_cast<double>(i));
      const Index level = random() % level_count;
      codes.push_back(static_cast<Code>(level));
      x[i] = 1;
      if (level > 0) x[(numeric_count + level) * rows + i] = 1;
      double z = 0;
      for (Index j = 1; j <= numeric_count; ++j) {
        z = 0.8 * z + 0.6 * normal(random);
        x[j * rows + i] = (z + static_cast<double>(j % 5)) * std::pow(10.0, static_cast<double>(j % 3) - 1);
        if (j == 1 || j == 3) signal[i] += 0.4 * std::tanh(z);
      }
      signal[i] += level % 2 == 0 ? 0.2 : -0.2;
    }
    terms = {intercept_term<double>(),
             {.values = column_major(x.data() + rows, rows, numeric_count)},
             factor_term<double>(codes, level_count)};
  }

  void draw_responses(const Pairing& pairing) {
    for (Index i = 0; i < row_count; ++i) {
      const double mu = internal::compute_mean_at(pairing.link, pairing.middle + pairing.reach * signal[i]).mu;
      y[i] = draw_response(pairing.family, mu, random);
    }
  }

  Index get_column_count() const { return x.size() / row_count; }
  Data<double> get_data() const { return {.x = {row_count, terms}, .y = y, .weights = weights, .offset = offset}; }

  double compute_eta(In<double> beta, Index row) const {
    double eta = offset.empty() ? 0 : offset[row];
    for (Index j = 0; j < get_column_count(); ++j) eta += x[j * row_count + row] * beta[j];
    return eta;
  }

  double compute_weighted_mean(const auto& get_value) const {
    double sum = 0;
    for (Index i = 0; i < row_count; ++i) sum += weights[i] > 0 ? weights[i] * get_value(i) : 0;
    return sum / std::accumulate(weights.begin(), weights.end(), 0.0);
  }

  /// The derivatives of each row's log-likelihood with respect to linear predictor k.
  std::vector<double> compute_scores(const ElasticNetOptions& options, In<double> beta, Index k) const {
    std::vector<double> scores(row_count);
    for (Index i = 0; i < row_count; ++i) {
      const double eta = compute_eta(beta.subspan(k * get_column_count()), i);
      if (options.category_count == 0) {
        const Mean<double> mean = internal::compute_mean_at(options.link, eta);
        scores[i] = y[i] == mean.mu ? 0 : (y[i] - mean.mu) * mean.slope / options.family.variance(mean.mu);
        continue;
      }
      double sum = 0;
      for (Index c = 0; c < options.category_count; ++c)
        sum += std::exp(compute_eta(beta.subspan(c * get_column_count()), i));
      scores[i] = (y[i] == static_cast<double>(k) ? 1 : 0) - std::exp(eta) / sum;
    }
    return scores;
  }

  /// The largest violation of the optimality conditions, computed from the definition of the objective.
  double compute_violation(const ElasticNetOptions& options, double lambda, In<double> beta) const {
    const Index column_count = get_column_count();
    double violation = 0;
    for (Index k = 0; k < options.get_predictor_count(); ++k) {
      const std::vector<double> scores = compute_scores(options, beta, k);
      violation = std::max(violation, std::abs(compute_weighted_mean([&](Index i) { return scores[i]; })));
      for (Index first = 1, end = 1; first < column_count; first = end) {
        const double strength = lambda * (options.penalty_factors.empty() ? 1 : options.penalty_factors[first]);
        std::vector<double> standardized, slopes;
        for (; end == first ||
               (end < column_count && !options.groups.empty() && options.groups[end] == options.groups[first]);
             ++end) {
          const double* const column = &x[end * row_count];
          const double mean = compute_weighted_mean([&](Index i) { return column[i]; });
          const double variance =
              compute_weighted_mean([&](Index i) { return (column[i] - mean) * (column[i] - mean); });
          if (variance < 1e-20) continue;
          standardized.push_back(beta[k * column_count + end] * std::sqrt(variance));
          slopes.push_back(compute_weighted_mean([&](Index i) { return (column[i] - mean) * scores[i]; }) /
                               std::sqrt(variance) -
                           strength * (1 - options.alpha) * standardized.back());
        }
        const double threshold = strength * options.alpha * std::sqrt(static_cast<double>(slopes.size()));
        const double length = norm<double>(standardized);
        if (length > 0) add_multiple<double>(-threshold / length, standardized, slopes);
        violation = std::max(violation, norm<double>(slopes) - (length > 0 ? 0 : threshold));
      }
    }
    return violation;
  }
};

struct FittedPath {
  std::vector<std::byte> memory;
  std::vector<std::vector<double>> solutions;
  Result<ElasticNetFit> fit = Error{};

  FittedPath(const Data<double>& data, ElasticNetOptions options)
      : memory(elastic_net_workspace_bytes(data.x, options)) {
    const auto store = [this](Index, In<double> beta) { solutions.emplace_back(beta.begin(), beta.end()); };
    options.on_solution = store;
    Workspace workspace(memory);
    fit = fit_elastic_net(data, options, workspace);
  }
};

void expect_optimal_path(const PathProblem& problem, ElasticNetOptions options, Index lambda_count = 12) {
  options.lambda_count = lambda_count;
  options.fold_count = 0;
  const FittedPath path(problem.get_data(), options);
  ASSERT_TRUE(path.fit) << path.fit.error().message;
  ASSERT_EQ(path.fit->status, Status::converged);
  const double unit = path.fit->path[0].lambda * std::max(options.alpha, 1e-3);
  for (Index k = 0; k < options.lambda_count; ++k) {
    const double tolerance = (k == path.fit->selected_index ? 1e-7 : 2e-4) * unit;
    EXPECT_LT(problem.compute_violation(options, path.fit->path[k].lambda, path.solutions[k]), tolerance) << k;
  }
  if (options.alpha == 0) return;
  EXPECT_GT(problem.compute_violation(options, 0.999 * path.fit->path[0].lambda, path.solutions[0]), 1e-5 * unit);
}

const Pairing logistic_pairing{binomial(), logit_link(), -0.3, 2};

TEST(ElasticNet, PathsAreOptimalAndLambdaZeroIsTheGlm) {
  for (const Pairing& pairing : pairings()) {
    SCOPED_TRACE(pairing.name());
    PathProblem problem(400, 5, 3);
    problem.draw_responses(pairing);
    const double lambda = 0;
    const FittedPath path(problem.get_data(),
                          {.family = pairing.family, .link = pairing.link, .lambdas = {&lambda, 1}});
    const auto glm_fit = fit_glm(problem.get_data(), pairing.options());
    ASSERT_TRUE(path.fit && glm_fit);
    ASSERT_EQ(path.fit->status, glm_fit->status);
    // On a boundary the gradient is not 0, and the GLM has no standard errors.
    const bool is_interior = glm_fit->status == Status::converged;
    if (is_interior) expect_optimal_path(problem, {.family = pairing.family, .link = pairing.link, .alpha = 0.7});
    EXPECT_NEAR(path.fit->deviance / glm_fit->deviance, 1, 1e-7);
    for (Index j = 0; j < problem.get_column_count(); ++j)
      EXPECT_NEAR(path.fit->coefficients[j], glm_fit->coefficients[j],
                  is_interior ? 1e-5 * glm_fit->std_errors[j] : 1e-8);
  }
}

TEST(ElasticNet, WidePathsAreOptimal) {
  for (const Pairing& pairing : {logistic_pairing, Pairing{gaussian(), identity_link(), 3, 5}}) {
    PathProblem problem(40, 300, 4);
    problem.draw_responses(pairing);
    for (const double alpha : {1.0, 0.5, 0.02, 0.0}) {
      SCOPED_TRACE(pairing.name() + " " + std::to_string(alpha));
      expect_optimal_path(problem, {.family = pairing.family, .link = pairing.link, .alpha = alpha});
    }
  }
}

/// The design is large enough for passes that have several chunks, and that evaluate several lambdas.
TEST(ElasticNet, TallPathsAreOptimalOnAnyThreadCount) {
  PathProblem problem(8300, 26, 3);
  problem.draw_responses(logistic_pairing);
  ElasticNetOptions options{.family = binomial(), .link = logit_link(), .alpha = 0.9, .lambda_min_ratio = 0.03};
  expect_optimal_path(problem, options, 14);
  options.lambda_count = 3;
  options.fold_count = 0;
  const FittedPath path(problem.get_data(), options);
  ThreadPool pool(2);
  options.executor = &pool;
  EXPECT_EQ(FittedPath(problem.get_data(), options).solutions, path.solutions);
}

/// The deviance ends far below the rounding error of the null deviance.
TEST(ElasticNet, NearlyExactLeastSquaresKeepsItsDevianceAccurate) {
  PathProblem problem(60, 4, 3);
  for (Index i = 0; i < 60; ++i) problem.y[i] = problem.offset[i] + 3 * problem.x[60 + i] - problem.x[180 + i];
  const FittedPath path(problem.get_data(), {.lambda_count = 10, .lambda_min_ratio = 1e-9, .fold_count = 0});
  ASSERT_TRUE(path.fit);
  for (Index k = 0; k < 10; ++k) {
    const double expected = problem.compute_weighted_mean(
        [&](Index i) { return 90 * std::pow(problem.y[i] - problem.compute_eta(path.solutions[k], i), 2); });
    EXPECT_NEAR(path.fit->path[k].deviance / expected, 1, 1e-4) << k;
  }
}

TEST(ElasticNet, ScreeningErrorsAreBoundedUnderAnotherStandardization) {
  constexpr Index row_count = 700;
  PathProblem problem(row_count, 6, 3);
  problem.x[2 * row_count + 1] = 1e6;  // Only the first standardization has this row.
  const Design<double> design = problem.get_data().x;
  internal::DesignDimensions dimensions{.row_count = row_count};
  for (const Term<double>& term : design.terms) dimensions.add_term(term);
  std::vector<std::byte> memory(1 << 17);
  Workspace workspace(memory);
  internal::StandardizedDesign whole(dimensions, workspace), fold(dimensions, workspace);
  internal::ScreeningCopy copy(row_count, dimensions.column_count, workspace);
  std::vector<double> weights(row_count, 1.0 / row_count), u(row_count), column(row_count);
  ASSERT_TRUE(whole.bind(design, weights));
  copy.load_design(whole);
  for (Index i = 0; i < row_count; ++i) {
    weights[i] = i % 2 == 0 ? 2.0 / row_count : 0;
    u[i] = weights[i] * (problem.signal[i] + 1);
  }
  ASSERT_TRUE(fold.bind(design, weights));
  const Index indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  double products[9], errors[9];
  copy.estimate_products(fold, u, indices, workspace.allocate<std::int16_t>(row_count), products, errors);
  for (Index j = 0; j < 9; ++j) {
    fold.load_column(j, 0, column);
    EXPECT_NEAR(products[j], dot<double>(column, u), errors[j]) << j;
    EXPECT_LE(norm<double>(column), copy.bound_column_norm(fold, j) * (1 + 1e-12)) << j;
    EXPECT_TRUE(j == 2 || errors[j] < 2e-3) << j;
  }
}

/// With short steps of lambda, most columns are excluded by their earlier bounds and are not read.
TEST(ElasticNet, WidePathsWithShortStepsAreOptimal) {
  PathProblem problem(60, 270, 3);
  problem.draw_responses(logistic_pairing);
  expect_optimal_path(problem, {.family = binomial(), .link = logit_link(), .lambda_min_ratio = 0.3}, 30);
}

TEST(ElasticNet, GroupsAndPenaltyFactorsAreOptimal) {
  for (const Index level_count : {Index{5}, Index{170}}) {
    PathProblem problem(300, 6, level_count);
    problem.draw_responses(logistic_pairing);
    std::vector<double> factors(problem.get_column_count(), 0.5);
    factors[1] = 0;
    factors[2] = 3;
    std::vector<Index> groups{0, 1, 2, 3, 3, 3, 4};
    groups.resize(factors.size(), 5);
    ElasticNetOptions options{
        .family = binomial(), .link = logit_link(), .penalty_factors = factors, .lambda_min_ratio = 0.01};
    expect_optimal_path(problem, options);
    options.groups = groups;
    expect_optimal_path(problem, options);
  }
}

TEST(ElasticNet, MultinomialPathsAreOptimal) {
  for (const auto& [row_count, numeric_count] : {std::pair<Index, Index>{120, 8}, {24, 260}}) {
    PathProblem problem(row_count, numeric_count, 3);
    problem.offset.clear();
    std::normal_distribution<double> noise;
    for (Index i = 0; i < row_count; ++i)
      problem.y[i] = std::clamp(std::round(1.5 + 2 * problem.signal[i] + noise(problem.random)), 0.0, 3.0);
    for (const double alpha : {1.0, 0.5})
      expect_optimal_path(problem, {.category_count = 4, .alpha = alpha, .lambda_min_ratio = 0.01});
  }
}

TEST(ElasticNet, DuplicateAndConstantColumnsAndSeparationGiveFiniteResults) {
  PathProblem problem(100, 5, 3);
  for (Index i = 0; i < 100; ++i) {
    problem.x[200 + i] = problem.x[100 + i];
    problem.x[400 + i] = 0.3;
    problem.y[i] = problem.x[100 + i] > 1 ? 1 : 0;
  }
  ElasticNetOptions options{.family = binomial(), .link = logit_link()};
  expect_optimal_path(problem, options);
  const double lambda = 0;
  options.lambdas = {&lambda, 1};
  const FittedPath path(problem.get_data(), options);
  ASSERT_TRUE(path.fit);
  EXPECT_EQ(path.fit->status, Status::separated);
  EXPECT_EQ(path.fit->coefficients[4], 0);
  EXPECT_TRUE(is_finite(norm<double>(path.fit->coefficients)));
}

/// The quadratic model of the null fit predicts a mean of about exp(400) for the last row.
TEST(ElasticNet, APredictionThatNearlyOverflowsIsRejected) {
  std::vector<double> x(400), y(400, 1);
  x.back() = 1;
  y.back() = 1e6;
  const std::vector<Term<double>> terms{intercept_term<double>(), numeric_term<double>(x)};
  const double lambda = 1e-9;
  const FittedPath path({{400, terms}, y}, {.family = poisson(), .lambdas = {&lambda, 1}});
  ASSERT_TRUE(path.fit);
  EXPECT_EQ(path.fit->status, Status::converged);
  EXPECT_NEAR(path.fit->coefficients[1], std::log(1e6), 1e-6);
}

TEST(ElasticNet, SeparatedCategoriesAreReportedAtLambdaZero) {
  PathProblem problem(40, 5, 3);
  problem.offset.clear();
  for (Index i = 0; i < 40; ++i) problem.y[i] = std::clamp(std::floor(problem.x[40 + i]), 0.0, 2.0);
  const double lambda = 0;
  const FittedPath path(problem.get_data(), {.category_count = 3, .lambdas = {&lambda, 1}});
  ASSERT_TRUE(path.fit);
  EXPECT_EQ(path.fit->status, Status::separated);
}

TEST(ElasticNet, AnOptimumOnABoundaryIsThatOfTheGlm) {
  const std::vector<double> x{0, 1, 2, 3, 4, 5}, y{0, 0, 1, 2, 6, 9}, lambdas{0};
  const std::vector<Term<double>> terms{intercept_term<double>(), numeric_term<double>(x)};
  const FittedPath path({{6, terms}, y}, {.family = poisson(), .link = identity_link(), .lambdas = lambdas});
  ASSERT_TRUE(path.fit);
  EXPECT_EQ(path.fit->status, Status::boundary);
  EXPECT_NEAR(path.fit->coefficients[0], 0, 1e-7);
  EXPECT_NEAR(path.fit->coefficients[1], 18.0 / 15, 1e-7);
}

void expect_cross_validation_to_match_refits(Index numeric_count) {
  PathProblem problem(90, numeric_count, 3);
  problem.draw_responses({gaussian(), identity_link(), 3, 5});
  ElasticNetOptions options{.lambda_count = 15, .lambda_min_ratio = 0.01, .fold_count = 3, .seed = 5};
  const FittedPath path(problem.get_data(), options);
  ThreadPool pool(2);
  options.executor = &pool;
  options.rule = LambdaRule::one_standard_error;
  const FittedPath threaded(problem.get_data(), options);
  ASSERT_TRUE(path.fit && threaded.fit);
  for (Index k = 0; k < 15; ++k) EXPECT_EQ(path.fit->path[k].cv_deviance, threaded.fit->path[k].cv_deviance);
  const PathPoint& best = *std::ranges::min_element(path.fit->path, {}, &PathPoint::cv_deviance);
  EXPECT_EQ(path.fit->lambda, best.lambda);
  const auto is_close = [&](const PathPoint& point) {
    return point.cv_deviance <= best.cv_deviance + best.cv_std_error;
  };
  EXPECT_EQ(threaded.fit->lambda, std::ranges::find_if(path.fit->path, is_close)->lambda);

  double held_out_deviance = 0;
  std::vector<double> fractions(90), weights(90);
  for (Index fold = 0; fold < 3; ++fold) {
    Data<double> data = problem.get_data();
    internal::assign_fold<double>(data, 5, fold, 3, fractions);
    for (Index i = 0; i < 90; ++i) weights[i] = problem.weights[i] * (1 - fractions[i]);
    data.weights = weights;
    const FittedPath refit(data, {.lambdas = {&best.lambda, 1}});
    held_out_deviance += problem.compute_weighted_mean(
        [&](Index i) { return fractions[i] * std::pow(problem.y[i] - problem.compute_eta(refit.solutions[0], i), 2); });
  }
  EXPECT_NEAR(best.cv_deviance / held_out_deviance, 1, 1e-4);
}

/// The first design is evaluated by its quadratic expansion, and the last has a screening copy.
TEST(ElasticNet, CrossValidationMatchesRefitsOnAnyThreadCount) {
  for (const Index numeric_count : {Index{10}, Index{20}, Index{260}}) {
    SCOPED_TRACE(numeric_count);
    expect_cross_validation_to_match_refits(numeric_count);
  }
}

TEST(ElasticNet, ParallelFoldsOfAWideDesignHaveALimitedWorkspace) {
  const Term<double> term{.values = column_major<const double>(nullptr, 200, 20'000)};
  ThreadPool pool(10);
  EXPECT_LT(elastic_net_workspace_bytes({200, {&term, 1}}, {.executor = &pool}), Index{90} << 20);
}

/// With one column, the lasso is the soft threshold of the least-squares slope.
TEST(ElasticNet, TheCApiFitsInExactlyItsBytes) {
  const double x[] = {-2, -2, 2, 2}, y[] = {0, 2, 5, 9}, lambdas[] = {4, 1};
  wilks_data data{};
  data.rows = 4;
  data.intercept = 1;
  data.x = x;
  data.columns = 1;
  data.y = y;
  wilks_elastic_net_options options{};
  options.family = &wilks_gaussian;
  options.lambdas = lambdas;
  options.lambda_count = 2;
  std::vector<std::byte> memory(wilks_elastic_net_bytes(&data, &options));
  wilks_elastic_net fit;
  ASSERT_EQ(wilks_fit_elastic_net(&data, &options, memory.data(), memory.size(), &fit, nullptr), WILKS_OK);
  EXPECT_EQ(fit.path[0].nonzero_count, 0U);
  EXPECT_NEAR(fit.coefficients[0], 4, 1e-12);
  EXPECT_NEAR(fit.coefficients[1], (3.0 - 1) / 2, 1e-12);
  EXPECT_EQ(wilks_fit_elastic_net(&data, &options, memory.data(), memory.size() / 2, &fit, nullptr),
            WILKS_MEMORY_TOO_SMALL);
  options.should_continue = [](void*) { return 0; };
  EXPECT_EQ(wilks_fit_elastic_net(&data, &options, memory.data(), memory.size(), &fit, nullptr), WILKS_CANCELLED);
  options.ridge_fraction = 2;
  EXPECT_EQ(wilks_fit_elastic_net(&data, &options, memory.data(), memory.size(), &fit, nullptr), WILKS_BAD_OPTION);
}

}  // namespace
}  // namespace wilks::test
