// The accelerations of large fits. Each must run, and give the result of Fisher scoring.

#include <numeric>

#include "models/families/catalog.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/simulation.hpp"

namespace wilks::test {

using namespace internal;

namespace {

void expect_fisher_scoring_agrees(const Problem<>& problem, GlmOptions<double> options) {
  const Fitted<> accelerated = fit(problem, options);
  options.method = Method::fisher;
  ASSERT_EQ(accelerated.status, Status::converged);
  expect_same_estimates(fit(problem, options), accelerated);
}

/// Rows go straight into float, or by way of double if there is a factor too.
TEST(Accelerations, SinglePrecisionChangesNoResult) {
  std::mt19937 random(1);
  for (const Pairing& pairing : {Pairing{binomial(), logit_link(), 0, 2}, {gamma(), log_link(), 1, 1}}) {
    for (const Code levels : {Code{0}, Code{3}}) {
      Problem<> problem = simulate(pairing, 7001, levels == 0 ? 9 : 48, levels, random);
      expect_fisher_scoring_agrees(problem, pairing.options());

      for (const double weight : {1e60, 1e-42}) {  // Past the range of float.
        problem.weights.assign(problem.y.size(), weight);
        if (pairing.family.traits().estimates_dispersion) expect_fisher_scoring_agrees(problem, pairing.options());
      }
      problem.weights.clear();

      for (Index i = 0; i < problem.y.size(); ++i)
        problem.columns[1][i] = problem.columns[0][i] + 1e-3 * problem.columns[1][i];
      expect_fisher_scoring_agrees(problem, pairing.options());
    }
  }
}

/// Heavy rows make the standard errors so small that a score in float is all rounding well before the optimum.
TEST(Accelerations, SinglePrecisionEndsNearTheOptimum) {
  std::mt19937 random(12);
  for (const Pairing& pairing : {Pairing{binomial(), probit_link(), 0.2, 1.5}, {binomial(), cloglog_link(), -0.5, 1}}) {
    for (const double weight : {1e4, 1e6, 1e10}) {
      Problem<> problem = simulate(pairing, 8000, 8, 0, random);
      problem.weights.assign(problem.y.size(), weight);
      for (Index i = 0; i < problem.y.size(); ++i)
        problem.columns[1][i] = problem.columns[0][i] + 0.04 * problem.columns[1][i];
      expect_fisher_scoring_agrees(problem, pairing.options());
    }
  }
}

TEST(Accelerations, AZeroWeightRowMayHoldAnythingInSinglePrecision) {
  std::mt19937 random(10);
  const Pairing pairing{poisson(), log_link(), 1, 1};
  Problem<> problem = simulate(pairing, 9001, 8, 0, random);
  std::vector<Index> present;
  for (Index i = 0; i < problem.y.size(); ++i) {
    problem.weights.push_back(static_cast<double>(i % 5));
    if (i % 5 == 0) problem.columns[i % 8][i] = i % 2 == 0 ? not_a_number<double> : 1e300;
    if (i % 5 != 0) present.push_back(i);
  }
  const Fitted<> expected = fit(problem.rows(present), {.family = poisson(), .method = Method::fisher});
  on_each_instruction_set([&] { expect_same_estimates(expected, fit(problem, pairing.options())); });
}

TEST(Accelerations, TheLastStepMayUseTheObservedInformation) {
  std::mt19937 random(2);
  const Pairing truth{binomial(), logit_link(), -1, 3};
  const Problem<> problem = simulate(truth, 20000, 3, 0, random);
  for (const Link<double> link :
       {Link<double>(probit_link()), Link<double>(cloglog_link()), Link<double>(cauchit_link())}) {
    expect_fisher_scoring_agrees(problem, {.family = binomial(), .link = link});
  }
}

Problem<> simulate_tall_counts() {
  std::mt19937 random(7);
  return simulate({poisson(), log_link(), 2, 0.3}, 200003, 1, 2, random);
}

TEST(Accelerations, AnIncrementalPassIgnoresRowsOfWeightZero) {
  Problem<> problem = simulate_tall_counts();
  for (Index i = 0; i < problem.y.size(); ++i) {
    problem.weights.push_back(i % 7 == 0 ? 0 : 1);
    problem.offset.push_back(i % 2 == 0 ? 0.01 : 0);
    if (i % 7 == 0) problem.columns[0][i] = problem.y[i] = not_a_number<double>;
  }
  expect_fisher_scoring_agrees(problem, {.family = poisson()});
}

TEST(Accelerations, AnIncrementalPassOverSortedRowsChangesNoResult) {
  const Problem<> problem = simulate_tall_counts();
  std::vector<Index> order(problem.y.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return problem.y[i]; });
  expect_same_estimates(fit(problem, {.family = poisson()}), fit(problem.rows(order), {.family = poisson()}));
}

TEST(Accelerations, AnIncrementalPassIncludesTheRidge) {
  std::mt19937 random(13);
  const Pairing pairing{binomial(), probit_link(), 0.2, 1.5};
  const Problem<> problem = simulate(pairing, 30000, 3, 0, random);
  const std::vector<double> ridge = {0, 3e3, 3e3, 3e3};
  GlmOptions<double> options = pairing.options();
  const Index plain_iterations = fit(problem, options).iterations;
  options.ridge = ridge;
  expect_fisher_scoring_agrees(problem, options);
  EXPECT_LE(fit(problem, options).iterations, plain_iterations + 1);
}

TEST(Accelerations, ASampleOfManyColumnsMayKeepItsFirstFactor) {
  std::mt19937 random(14);
  const Pairing pairing{poisson(), log_link(), 1, 2};
  expect_fisher_scoring_agrees(simulate(pairing, 8100, 95, 0, random), pairing.options());
}

TEST(Accelerations, NoRowEndsBeyondThePoleOfAnInverseLink) {
  const Pairing pairing{gaussian(), inverse_link(), 0.2, 0.1};
  std::mt19937 random(807);
  random.discard(4);
  expect_fisher_scoring_agrees(simulate(pairing, 19875, 1, 0, random), pairing.options());
}

TEST(Accelerations, TheScanForConstantLevelsChangesNoResult) {
  std::mt19937 random(8);
  for (const double rare_count : {0.0, 1.0}) {
    Problem<> problem = simulate({poisson(), log_link(), 3, 1}, 3000, 2, 25, random);
    for (Index i = 0; i < problem.y.size(); ++i) {
      if (problem.factors[0][i] == 3) problem.y[i] = i == 3 ? rare_count : 0;
    }
    const Fitted<> accelerated = fit(problem, {.family = poisson()});
    EXPECT_EQ(accelerated.status, rare_count == 0 ? Status::separated : Status::converged);
    expect_same_estimates(fit(problem, {.family = poisson(), .method = Method::fisher}), accelerated);
  }
}

TEST(Accelerations, LeastSquaresHasTheDevianceOfItsResidualsHoweverGoodTheFit) {
  std::mt19937 random(3);
  for (const double reach : {1.0, 30.0, 1e3, 1e6}) {
    Problem<> problem = simulate({gaussian(), identity_link(), 0, 0}, 3000, 3, 0, random);
    for (Index i = 0; i < problem.y.size(); ++i) problem.y[i] += reach * problem.columns[1][i];
    const Fitted<> fitted = fit(problem);
    double squares = 0;
    double along_column = 0;
    for (Index i = 0; i < problem.y.size(); ++i) {
      const double residual = problem.y[i] - fitted.eta(i);
      squares += residual * residual;
      along_column += residual * problem.columns[1][i];
    }
    EXPECT_NEAR(fitted.deviance, squares, 1e-10 * squares) << reach;
    EXPECT_NEAR(along_column * fitted.std_errors[2], 0, 1e-6) << reach;
  }
}

TEST(Accelerations, AHistogramOfCountsGivesTheSumsOverTheRows) {
  std::mt19937 random(4);
  for (const Pairing& pairing : pairings()) {
    if (pairing.link.name() != "log" && pairing.link.name() != "logit") continue;
    Problem<> problem = simulate(pairing, 4500, 1, 0, random);
    for (double& y : problem.y) y = std::min(std::ceil(y), 200.0);
    const Fitted<> from_histogram = fit(problem, pairing.options());
    problem.frequencies.assign(problem.y.size(), 1);
    const Fitted<> plain = fit(problem, pairing.options());
    EXPECT_NEAR(from_histogram.null_deviance, plain.null_deviance, 1e-11 * plain.null_deviance) << pairing.name();
    if (is_nan(plain.aic)) continue;
    EXPECT_NEAR(from_histogram.aic, plain.aic, 1e-11 * plain.aic) << pairing.name();
  }
}

internal::PassCounts count_passes(const Problem<>& problem, const GlmOptions<double>& given_options) {
  const std::vector<Term<double>> terms = problem.terms();
  const Data<double> data = problem.data(terms);
  const GlmOptions<double> options = with_link(given_options);
  std::vector<std::byte> memory(glm_workspace_bytes(data));
  Workspace workspace{memory};
  internal::Estimate<double> estimate(data.x.columns(), workspace);
  internal::WarmStartFitter<double> fitter(fast_shape(data, 1), workspace);
  EXPECT_NE(fitter.fit(data, options, estimate, workspace).value_or(Status::not_converged), Status::not_converged);
  return fitter.objective.evaluator.sums.get_pass_counts();
}

float get_total(const internal::PassCounts& counts) {
  return counts.score + counts.single_gram_matrix + counts.gram_matrix + counts.qr;
}

/// One pass each is incremental, in single precision, and exact. The subsample adds a fraction.
TEST(PassCounts, ALargeFitTakesThreePassesWhateverTheLink) {
  std::mt19937 random(21);
  for (const Pairing& pairing : {Pairing{poisson(), log_link(), 2, 0.3}, {gamma(), log_link(), 1, 0.5}}) {
    const Problem<> problem = simulate(pairing, 150000, 7, 0, random);
    GlmOptions<double> options = pairing.options();
    const internal::PassCounts counts = count_passes(problem, options);
    EXPECT_GE(counts.score, 0.875F) << pairing.name();
    EXPECT_GT(counts.single_gram_matrix, 1) << pairing.name();
    EXPECT_EQ(std::floor(counts.gram_matrix), 1) << pairing.name();
    EXPECT_LT(get_total(counts), 3.5F) << pairing.name();
    options.method = Method::newton;
    EXPECT_GE(get_total(count_passes(problem, options)), 5) << pairing.name();
  }
}

TEST(PassCounts, AWideFitFormsTheExactInformationOnce) {
  std::mt19937 random(22);
  const Pairing pairing{binomial(), logit_link(), 0, 2};
  const internal::PassCounts counts = count_passes(simulate(pairing, 9000, 150, 0, random), pairing.options());
  EXPECT_EQ(counts.gram_matrix, 1);
  EXPECT_LT(counts.single_gram_matrix, 2);
  EXPECT_GT(counts.score, 3);
}

TEST(PassCounts, LeastSquaresTakesOnePass) {
  std::mt19937 random(23);
  EXPECT_EQ(get_total(count_passes(simulate(get_all_pairings()[0], 5000, 4, 0, random), {})), 1);
}

TEST(PassCounts, AConstantLevelCostsAFewPassesAndNoQr) {
  std::mt19937 random(24);
  Problem<> problem = simulate({poisson(), log_link(), 1, 1}, 3000, 2, 25, random);
  const float regular_count = get_total(count_passes(problem, {.family = poisson()}));
  for (Index i = 0; i < problem.y.size(); ++i) problem.y[i] *= problem.factors[0][i] == 3 ? 0 : 1;
  const internal::PassCounts counts = count_passes(problem, {.family = poisson()});
  EXPECT_LE(get_total(counts), regular_count + 4);
  EXPECT_EQ(counts.qr, 0);
}

/// The blocks that a fit reads in any kind of pass, as a multiple of those in one pass.
double count_all_passes(const Problem<>& problem, GlmOptions<double> options) {
  double block_count = 0;
  const auto count_block = [&] { return ++block_count > 0; };
  options.should_continue = count_block;
  fit(problem, options);
  return block_count * Shape::max_block_rows / static_cast<double>(problem.y.size());
}

TEST(PassCounts, SeparationOfManyRowsTakesFewPasses) {
  std::mt19937 random(25);
  Problem<> problem = simulate({binomial(), logit_link(), 0, 2}, 12000, 6, 0, random);
  for (Index i = 0; i < problem.y.size(); ++i) {
    problem.columns[5][i] = i % 20 == 0 ? 1 : 0;
    if (i % 20 == 0) problem.y[i] = 1;
  }
  std::vector<Index> remaining_rows;
  for (Index i = 0; i < problem.y.size(); ++i) {
    if (i % 20 != 0) remaining_rows.push_back(i);
  }
  const Fitted<> expected = fit(problem.rows(remaining_rows), {.family = binomial()});
  const Fitted<> partly_separated = fit(problem, {.family = binomial()});
  EXPECT_EQ(partly_separated.estimate.roles[6], Role::infinite);
  for (Index j = 0; j < 6; ++j)
    EXPECT_NEAR(partly_separated.coefficients[j], expected.coefficients[j], 1e-6 * expected.std_errors[j]);
  EXPECT_LT(count_all_passes(problem, {.family = binomial()}), 19);

  for (Index i = 0; i < problem.y.size(); ++i) problem.y[i] = problem.columns[0][i] > problem.columns[1][i] ? 1 : 0;
  const Fitted<> separated = fit(problem, {.family = binomial()});
  EXPECT_EQ(separated.status, Status::separated);
  EXPECT_EQ(separated.deviance, 0);
  EXPECT_LT(count_all_passes(problem, {.family = binomial()}), 22);

  // Rows that the subsample omits decide the outcome.
  for (Index i = 400; i < 440; ++i) problem.y[i] = 1 - problem.y[i];
  expect_fisher_scoring_agrees(problem, {.family = binomial()});
  problem.columns[2][500] = not_a_number<double>;
  EXPECT_EQ(try_fit(problem, {.family = binomial()}).error.value_or(Error{}).row, 500U);
}

/// Half as many rows, each with frequency 2, are too few for a working set.
TEST(PassCounts, ABoundaryOfManyRowsTakesFewPasses) {
  std::mt19937 random(26);
  Problem<> half = simulate({binomial(), logit_link(), 0, 4}, 6000, 4, 3, random);
  for (Index i = 0; i < half.y.size(); ++i) half.offset.push_back(i % 3 == 0 ? -0.1 : 0);
  std::vector<Index> order(2 * half.y.size());
  for (Index i = 0; i < order.size(); ++i) order[i] = i % half.y.size();
  const Problem<> problem = half.rows(order);
  half.frequencies.assign(half.y.size(), 2);
  const GlmOptions<double> options{.family = binomial(), .link = log_link()};
  const Fitted<> expected = fit(half, options);
  ASSERT_EQ(expected.status, Status::boundary);
  expect_same_estimates(expected, fit(problem, options), 1e-8);
  EXPECT_LT(count_all_passes(problem, options), 0.7 * count_all_passes(half, options));
}

TEST(Accelerations, AWideDesignKeepsItsLeadingColumns) {
  std::mt19937 random(28);
  Problem<> problem = simulate(get_all_pairings()[0], 170, 400, 0, random);
  const Fitted<> wide = fit(problem);
  EXPECT_EQ(wide.rank, 170U);
  EXPECT_EQ(wide.estimate.roles[169], Role::estimated);
  for (Index i = 0; i < problem.y.size(); i += 13) EXPECT_NEAR(wide.eta(i), problem.y[i], 1e-8);
}

/// Only the few rows beside the separating plane keep any weight, so the information is ill-conditioned. The score is
/// computed here from its definition, with leverages from the reported covariance.
TEST(Firth, ConvergesForManyCompletelySeparatedRows) {
  std::mt19937 random(29);
  Problem<> problem = simulate({binomial(), logit_link(), 0, 2}, 20000, 3, 0, random);
  for (Index i = 0; i < problem.y.size(); ++i)
    problem.y[i] = problem.columns[0][i] - problem.columns[1][i] / 2 > 0.3 ? 1 : 0;
  const Fitted<> firth = fit(problem, {.family = binomial(), .firth = true});
  ASSERT_EQ(firth.status, Status::converged);
  double intercept_score = 0;
  for (Index i = 0; i < problem.y.size(); ++i) {
    const std::vector<double> x = problem.row(i, firth.memory->terms);
    const double mu = 1 / (1 + std::exp(-firth.eta(i)));
    double variance = 0;
    for (Index j = 0; j < x.size(); ++j) {
      for (Index k = 0; k < x.size(); ++k) variance += x[j] * firth.covariance(j, k) * x[k];
    }
    intercept_score += problem.y[i] - mu + mu * (1 - mu) * variance * (0.5 - mu);
  }
  EXPECT_NEAR(intercept_score, 0, 1e-5);
}

TEST(PassCounts, FirthStartsFromTheMaximumLikelihoodEstimate) {
  std::mt19937 random(27);
  const Problem<> problem = simulate({binomial(), logit_link(), 0, 2}, 12000, 3, 3, random);
  expect_fisher_scoring_agrees(problem, {.family = binomial(), .firth = true});
  EXPECT_LT(count_all_passes(problem, {.family = binomial(), .firth = true}),
            count_all_passes(problem, {.family = binomial(), .firth = true, .method = Method::fisher}) - 2);
}

}  // namespace
}  // namespace wilks::test
