#include "tests/support/additive.hpp"

#include <fstream>
#include <iterator>
#include <numeric>

#include "lib/table/read_table.hpp"
#include "lib/thread_pool.hpp"
#include "models/families/catalog.hpp"
#include "models/smooths/margin.hpp"
#include "models/splines/penalty.hpp"
#include "tests/support/simulation.hpp"

namespace wilks::test {

using namespace internal;

namespace {

/// Two curves, and a variable of no effect.
AdditiveProblem<> simulate_curves(const Pairing& pairing, Index rows, std::mt19937& random) {
  std::uniform_real_distribution<double> uniform;
  AdditiveProblem<> problem{.x = std::vector<std::vector<double>>(3)};
  for (Index i = 0; i < rows; ++i) {
    for (auto& x : problem.x) x.push_back(uniform(random));
    const double signal = 0.6 * std::sin(6 * problem.x[0][i]) + 0.8 * (problem.x[1][i] - 0.5);
    const double mu = compute_mean_at(pairing.link, pairing.middle + pairing.reach * signal).mu;
    problem.linear.y.push_back(draw_response(pairing.family, mu, random));
  }
  return problem;
}

const Pairing normal_curves{gaussian(), identity_link(), 3, 2};
const Pairing logistic_curves{binomial(), logit_link(), 0, 2};

void expect_same_gam(const GamFit<double>& a, const GamFit<double>& b, double tolerance) {
  ASSERT_EQ(a.status, Status::converged);
  ASSERT_EQ(b.status, Status::converged);
  EXPECT_NEAR(a.deviance, b.deviance, tolerance * a.dispersion);
  EXPECT_NEAR(a.df_residual, b.df_residual, tolerance);
  EXPECT_NEAR(a.coefficients[0], b.coefficients[0], tolerance * a.std_errors[0]);
  for (Index k = 0; k < a.smooths.size(); ++k) {
    EXPECT_NEAR(a.smooths[k].edf, b.smooths[k].edf, tolerance);
    EXPECT_NEAR(a.smooths[k].test.p_value, b.smooths[k].test.p_value, tolerance);
  }
}

TEST(Additive, AgreesWithMgcv) {
  const auto table = read_table(WILKS_TEST_DATA "/additive-rows.csv");
  ASSERT_TRUE(table);
  const auto column = [&](const std::string& name) {
    const auto& numbers = (*table->find(name))->numbers;
    return std::vector<double>(numbers.begin(), numbers.end());
  };
  const auto named = [](const auto& all, const std::string& name) {
    return *std::ranges::find(all, name, [](const auto& each) { return each.name(); });
  };
  AdditiveProblem<> problem{.x = {column("a"), column("b"), column("c")}, .smooths = {{}, {.knots = 7}, {.knots = 5}}};
  problem.linear.factors.emplace_back();
  for (const double level : column("g")) problem.linear.factors[0].push_back(static_cast<Code>(level));

  std::ifstream answers(WILKS_TEST_DATA "/additive-mgcv.txt");
  int cases = 0;
  for (std::string response, family, link; answers >> response >> family >> link; ++cases) {
    SCOPED_TRACE(family + " " + link);
    const auto next = [&] { return *std::istream_iterator<double>(answers); };
    const auto expect_close = [&](double value, double fraction, double slack = 0) {
      const double expected_value = next();
      EXPECT_NEAR(value, expected_value, fraction * std::abs(expected_value) + slack);
    };
    problem.linear.y = column(response);
    problem.linear.weights = next() != 0 ? column("w") : std::vector<double>{};
    const auto fit = fitted_gam(problem, {named(all_families<double>(), family), named(all_links<double>(), link)});
    EXPECT_EQ(fit.status, Status::converged);
    expect_close(fit.estimates_theta ? fit.options.family.parameter : 0, 1e-3);
    expect_close(fit.deviance, 2e-4);
    expect_close(fit.dispersion, 2e-4);
    for (const auto& smooth : fit.smooths) expect_close(smooth.edf, 2e-3);
    for (const auto& smooth : fit.smooths) expect_close(smooth.test.df, 2e-3);
    for (const auto& smooth : fit.smooths) expect_close(smooth.test.p_value, 0.15, 1e-4);
    const auto etas = fit.etas();
    for (Index i = 0; i < 5; ++i) expect_close(etas[i].fit, 0, 3e-3 * etas[i].std_error);
    for (Index i = 0; i < 5; ++i) expect_close(etas[i].std_error, 2e-3);
  }
  EXPECT_EQ(cases, 14);
}

TEST(Additive, ContrastsAreNaturalAndMakeThePenaltyDiagonal) {
  const std::vector<double> knots = {-3, -2.999, -2.9, -1, 0, 4, 4.5, 20};
  std::vector<double> shares(10, 0.1), band(40);
  std::vector<std::byte> memory(1 << 14);
  Workspace workspace{memory};
  smooths::DiagonalMargin<double> margin(knots.size(), workspace);
  margin.build(knots, {.is_centered = true, .basis_means = shares}, workspace);
  const MatrixView<double> c = margin.columns, s = column_major(band.data(), 10, 4);
  const std::span<const double> penalties = margin.penalties;
  curvature_penalty<double>(knots, s, 23);
  for (Index a = 0; a < 7; ++a) {
    EXPECT_NEAR(std::accumulate(c.column(a).begin(), c.column(a).end(), 0.0), 0, 1e-12);
    const auto at_end = KnotInterval<double>(knots, 6).curvatures(20, 23);
    EXPECT_NEAR(dot<double>(at_end, c.column(a).subspan(6)), 0, 1e-9);
    for (Index b = 0; b < 7; ++b) {
      double product = 0, size = 0;
      for (Index i = 0; i < 10; ++i) {
        for (Index j = i < 3 ? 0 : i - 3; j < std::min<Index>(i + 4, 10); ++j) {
          const double part = c(i, a) * s(std::min(i, j), std::max(i, j) - std::min(i, j)) * c(j, b);
          product += part;
          size += std::abs(part);
        }
      }
      EXPECT_NEAR(product, a == b ? penalties[a] : 0, 1e-11 * size) << a << ' ' << b;
    }
  }
}

TEST(Additive, FitsEveryFamilyAndLink) {
  std::mt19937 random(1);
  for (const Pairing& pairing : pairings()) {
    for (const Index rows : {40U, 150U, 1000U}) {
      SCOPED_TRACE(pairing.name() + " " + std::to_string(rows));
      const auto fit = fitted_gam(simulate_curves(pairing, rows, random), pairing.options());
      EXPECT_TRUE(fit.status == Status::converged || (fit.status == Status::boundary && rows < 1000));
      EXPECT_LE(fit.deviance, fit.null_deviance);
      for (const auto& smooth : fit.smooths) EXPECT_TRUE(smooth.edf > 0.999 && smooth.edf <= 9);
      EXPECT_TRUE(rows < 1000 || fit.smooths[0].test.p_value < 1e-3);
    }
  }
}

/// The curves can separate these rows. The degrees of freedom are mgcv's, with family = binomial and bs = "cr".
TEST(Additive, QuasibinomialUsesBinomialLambdasIfItsCriterionHasNoMinimum) {
  const AdditiveProblem<> problem{
      .linear = {.y = {0, 1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0,
                       1, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1}},
      .x = {{651, 78, 209, 570, 654, 360, 443, 116, 500, 894, 694, 841, 736, 117, 142, 916, 737, 993, 848, 607,
             221, 57, 819, 285, 350, 856, 408, 309, 59,  842, 907, 813, 843, 410, 371, 755, 790, 783, 155, 520},
            {563, 608, 708, 22,  907, 71,  323, 327, 347, 998, 132, 250, 597, 372, 231, 920, 960, 693, 792, 285,
             697, 817, 67,  112, 656, 539, 240, 793, 755, 98,  435, 504, 821, 386, 91,  849, 812, 281, 714, 838},
            {327, 696, 682, 574, 404, 995, 965, 390, 47,  132, 109, 948, 345, 946, 928, 892, 598, 409, 651, 119,
             487, 156, 303, 963, 947, 67,  18,  871, 164, 937, 199, 98,  929, 619, 217, 941, 848, 902, 573, 227}}};
  const auto fit = fitted_gam(problem, {.family = quasibinomial()});
  ASSERT_EQ(fit.status, Status::converged);
  EXPECT_NEAR(fit.smooths[0].edf, 5.0995, 0.02);
  EXPECT_NEAR(fit.smooths[1].edf, 1.4864, 0.02);
  EXPECT_NEAR(fit.deviance, fitted_gam(problem, {.family = binomial()}).deviance, 1e-6);
  EXPECT_NEAR(fit.dispersion, fit.pearson / fit.df_residual, 1e-12);
}

TEST(Additive, DoesNotDependOnUnits) {
  std::mt19937 random(2);
  for (const Pairing& pairing : {normal_curves, logistic_curves}) {
    const auto problem = simulate_curves(pairing, 300, random);
    auto other = problem;
    for (double& x : other.x[0]) x = 1.7e9 + 86400 * x;
    for (double& x : other.x[1]) x *= -1e-150;
    for (double& x : other.x[2]) x *= 1e200;
    expect_same_gam(fitted_gam(problem, pairing.options()), fitted_gam(other, pairing.options()), 1e-4);
  }
  auto problem = simulate_curves(normal_curves, 300, random);
  const auto fit = fitted_gam(problem);
  for (double& y : problem.linear.y) y = 1e-20 * (y + 1e6);
  problem.linear.weights.assign(300, 1e9);
  EXPECT_NEAR(fitted_gam(problem).edf, fit.edf, 1e-4);
}

TEST(Additive, FrequenciesAreCopiesAndZeroWeightRowsAreIgnored) {
  std::mt19937 random(3);
  for (const Pairing& pairing : {normal_curves, logistic_curves, Pairing{gamma(), log_link(), 1, 1}}) {
    auto counted = simulate_curves(pairing, 200, random);
    AdditiveProblem<> copied{.x = std::vector<std::vector<double>>(3)};
    for (Index i = 0; i < 200; ++i) {
      const Index copies = random() % 3;
      counted.linear.frequencies.push_back(static_cast<double>(copies));
      counted.linear.weights.push_back(i % 7 == 0 ? 0 : 1);
      if (i % 7 == 0 || copies == 0) counted.x[i % 3][i] = i % 2 == 0 ? 1e6 : not_a_number<double>;
      for (Index copy = 0; copy < copies && i % 7 != 0; ++copy) {
        copied.linear.y.push_back(counted.linear.y[i]);
        for (Index k = 0; k < 3; ++k) copied.x[k].push_back(counted.x[k][i]);
      }
    }
    expect_same_gam(fitted_gam(counted, pairing.options()), fitted_gam(copied, pairing.options()), 1e-4);
  }
}

/// With many rows the first fit is approximate. Half as many, each with frequency 2, are fitted to full accuracy
/// throughout.
TEST(Additive, AnApproximateFirstFitChangesNoResult) {
  std::mt19937 random(11);
  for (const Pairing& pairing : {logistic_curves, Pairing{gamma(), log_link(), 1, 1}}) {
    auto counted = simulate_curves(pairing, 8000, random);
    counted.x.pop_back();
    auto copied = counted;
    for (Index i = 0; i < 8000; ++i) {
      for (Index k = 0; k < counted.x.size(); ++k) copied.x[k].push_back(counted.x[k][i]);
      copied.linear.y.push_back(counted.linear.y[i]);
    }
    counted.linear.frequencies.assign(8000, 2);
    expect_same_gam(fitted_gam(counted, pairing.options()), fitted_gam(copied, pairing.options()), 0.01);
  }
}

TEST(Additive, FewValuesGetASmallerBasis) {
  std::mt19937 random(4);
  auto problem = simulate_curves(logistic_curves, 400, random);
  for (double& x : problem.x[0]) x = std::floor(4 * x);
  for (double& x : problem.x[1]) x = x < 0.5 ? 0 : 1;
  for (double& x : problem.x[2]) x = 7;
  const auto fit = fitted_gam(problem, logistic_curves.options());
  EXPECT_EQ(fit.status, Status::converged);
  EXPECT_EQ(fit.smooths[0].basis.columns(), 3);
  EXPECT_DOUBLE_EQ(fit.smooths[1].edf, 1);
  EXPECT_EQ(fit.smooths[2].edf, 0);
  EXPECT_TRUE(is_nan(fit.smooths[2].test.p_value));

  // With no penalty, four values are a factor of four levels, and two are a line.
  problem.smooths = {{.lambda = 0}};
  Problem<> plain{.columns = {problem.x[1]}, .y = problem.linear.y, .factors = {{}}};
  for (const double x : problem.x[0]) plain.factors[0].push_back(static_cast<Code>(x));
  const auto free = fitted_gam(problem, logistic_curves.options());
  const auto glm = test::fit(plain, logistic_curves.options());
  EXPECT_NEAR(free.aic, glm.aic, 1e-8);
  EXPECT_NEAR(free.smooths[1].test.statistic, std::pow(glm.coefficients[1] / glm.std_errors[1], 2), 1e-4);
}

TEST(Additive, ExactResponsesEndCleanly) {
  AdditiveProblem<> problem{.x = {{}}};
  for (int i = 0; i < 50; ++i) problem.x[0].push_back(i);
  for (const double slope : {0.0, 0.3}) {
    problem.linear.y.clear();
    for (const double x : problem.x[0]) problem.linear.y.push_back(2 + slope * x);
    const auto line = fitted_gam(problem);
    EXPECT_EQ(line.status, Status::converged);
    EXPECT_NEAR(line.smooths[0].edf, 1, 1e-3);
    EXPECT_NEAR(line.curve(0, {124.5})[0].fit, 100 * slope, 1e-9);
  }
  problem = {{.y = {1, 4, 2, 8, 5}}, {{1, 2, 3, 4, 5}, {3, 1, 4, 1.5, 9}}};  // More coefficients than rows.
  EXPECT_EQ(fitted_gam(problem).status, Status::converged);
}

TEST(Additive, CurvesSumToEtaAndExtrapolateLinearly) {
  std::mt19937 random(5);
  const auto problem = simulate_curves(normal_curves, 200, random);
  const auto fit = fitted_gam(problem);
  std::vector<Prediction<double>> rest = fit.etas();
  for (Index k = 0; k < 3; ++k) {
    const auto curve = fit.curve(k, problem.x[k]);
    double sum = 0;
    for (Index i = 0; i < 200; ++i) sum += curve[i].fit, rest[i].fit -= curve[i].fit;
    EXPECT_NEAR(sum, 0, 1e-10);
  }
  for (const auto& row : rest) EXPECT_NEAR(row.fit, fit.coefficients[0], 1e-12);
  const auto far = fit.curve(0, {1, 2, 11});
  EXPECT_NEAR(far[2].fit - far[0].fit, 10 * (far[1].fit - far[0].fit), 1e-9);

  auto again = problem;
  for (const auto& smooth : fit.smooths) again.smooths.push_back({.lambda = smooth.lambda});
  expect_same_gam(fit, fitted_gam(again), 1e-7);
}

TEST(Additive, SeparationAndAliasingAreFoundInTheLinearPart) {
  std::mt19937 random(6);
  for (const Index rows : {Index{400}, Index{16000}}) {
    auto problem = simulate_curves(logistic_curves, rows, random);
    problem.linear.columns = {problem.x[0]};
    problem.linear.factors = {std::vector<Code>(rows, 0)};
    for (Index i = 0; i < 20; ++i) problem.linear.factors[0][i] = 1, problem.linear.y[i] = 1;
    const auto fit = fitted_gam(problem, logistic_curves.options());
    EXPECT_EQ(fit.status, Status::separated);
    EXPECT_EQ(fit.estimate.roles[2], Role::infinite);
    EXPECT_EQ(fit.estimate.roles[fit.smooths[0].basis.first_coefficient], Role::aliased);
    EXPECT_LT(fit.smooths[0].test.p_value, 1e-3);
  }
}

TEST(Additive, ThetaIsInfiniteForCountsThatVaryLittle) {
  AdditiveProblem<> problem{.x = {{}}};
  for (int i = 0; i < 100; ++i) {
    const int count = 5 + i % 2 + i * i / 900;
    problem.x[0].push_back(i);
    problem.linear.y.push_back(count);
  }
  const auto fit = fitted_gam(problem, {.family = negative_binomial()});
  EXPECT_EQ(fit.status, Status::converged);
  EXPECT_EQ(fit.options.family.parameter, infinity<double>);
  EXPECT_NEAR(fit.edf, fitted_gam(problem, {.family = poisson()}).edf, 1e-2);
}

TEST(Additive, FloatAgreesWithDouble) {
  std::mt19937 random(7);
  const auto narrow = [](const std::vector<double>& x) { return std::vector<float>(x.begin(), x.end()); };
  for (const bool is_binary : {false, true}) {
    const Pairing& pairing = is_binary ? logistic_curves : normal_curves;
    const auto problem = simulate_curves(pairing, 500, random);
    const AdditiveProblem<float> small{{.y = narrow(problem.linear.y)},
                                       {narrow(problem.x[0]), narrow(problem.x[1]), narrow(problem.x[2])}};
    const auto fit = fitted_gam(small, {.family = is_binary ? Family<float>(binomial()) : gaussian()});
    EXPECT_EQ(fit.status, Status::converged);
    const auto etas = fit.etas();
    const auto exact = fitted_gam(problem, pairing.options()).etas();
    for (Index i = 0; i < 500; ++i) ASSERT_NEAR(etas[i].fit, exact[i].fit, 0.1 * exact[i].std_error);
  }
}

TEST(Additive, ResultsDoNotDependOnThreadsOrBlockSize) {
  std::mt19937 random(8);
  auto problem = simulate_curves(logistic_curves, 5000, random);
  problem.linear.columns = {std::vector<double>(5000)};
  std::iota(problem.linear.columns[0].begin(), problem.linear.columns[0].end(), 1e6);
  ThreadPool pool(3);
  const auto one = fitted_gam(problem, logistic_curves.options());
  const auto three = fitted_gam(problem, {.family = binomial(), .executor = &pool});
  EXPECT_TRUE(std::ranges::equal(one.coefficients, three.coefficients));

  // In less memory the blocks are short and the rows are written out in full. With still less, it says so.
  problem = simulate_curves(logistic_curves, 200, random);
  const auto terms = problem.linear.terms();
  const std::vector<Smooth<double>> smooths{{problem.x[0]}, {problem.x[1]}, {problem.x[2]}};
  const Data<double> data = problem.linear.data(terms);
  std::vector<std::byte> bytes(gam_workspace_bytes(data.x, smooths) - (has_simd ? 1000 : 0));
  Workspace less{bytes}, too_little{std::span(bytes).first(30000)};
  EXPECT_EQ(fit_gam(data, smooths, {.family = binomial()}, too_little).error().code, Error::Code::workspace_too_small);
  const auto slow = fit_gam(data, smooths, {.family = binomial()}, less);
  ASSERT_TRUE(slow);
  expect_same_gam(*slow, fitted_gam(problem, logistic_curves.options()), 1e-4);
}

TEST(Additive, RejectsBadInput) {
  const AdditiveProblem<> good{{.y = {1, 2, 4, 3}}, {{1, 2, 3, 4}}};
  auto problem = good;
  problem.x[0][2] = infinity<double>;
  EXPECT_EQ(try_gam(problem).error->row, 2);
  problem.x[0].pop_back();
  EXPECT_EQ(try_gam(problem).error->code, Error::Code::bad_size);
  problem = good;
  problem.smooths = {{.lambda = -1}};
  EXPECT_EQ(try_gam(problem).error->code, Error::Code::bad_option);
  EXPECT_EQ(try_gam(good, {.family = poisson(), .firth = true}).error->code, Error::Code::bad_option);
}

/// Prints its statistics, which docs/additive.md quotes.
TEST(Additive, BandsCoverAndNoiseIsRejectedAtTheNominalRate) {
  constexpr int runs = 400;
  constexpr Index rows = 400;
  constexpr Index judged = 20;  // The bands are judged at the first rows, which are a random sample.
  std::mt19937 random(9);
  for (const Pairing& pairing : {normal_curves, logistic_curves, Pairing{poisson(), log_link(), 1, 1}}) {
    double of_curve = 0, of_eta = 0, rejected = 0;
    for (int run = 0; run < runs; ++run) {
      const auto problem = simulate_curves(pairing, rows, random);
      const auto fit = fitted_gam(problem, pairing.options());
      ASSERT_EQ(fit.status, Status::converged);
      const auto wave = [&](double x) { return pairing.reach * 0.6 * std::sin(6 * x); };
      double mean = 0;
      for (const double x : problem.x[0]) mean += wave(x) / rows;
      const auto curve = fit.curve(0, {problem.x[0].begin(), problem.x[0].begin() + judged});
      const auto etas = fit.etas(judged);
      const auto covers = [](const Prediction<double>& band, double f) { return band.lower < f && f < band.upper; };
      for (Index i = 0; i < judged; ++i) {
        const double f = wave(problem.x[0][i]);
        of_curve += covers(curve[i], f - mean) ? 1.0 / (judged * runs) : 0;
        const double eta = pairing.middle + f + pairing.reach * 0.8 * (problem.x[1][i] - 0.5);
        of_eta += covers(etas[i], eta) ? 1.0 / (judged * runs) : 0;
      }
      rejected += fit.smooths[2].test.p_value < 0.05 ? 1.0 / runs : 0;
    }
    std::printf("%s: bands cover %.3f of a curve and %.3f of eta; %.3f of noise is rejected\n", pairing.name().c_str(),
                of_curve, of_eta, rejected);
    EXPECT_NEAR(of_curve, 0.95, 0.03);
    EXPECT_NEAR(of_eta, 0.95, 0.03);
    EXPECT_NEAR(rejected, 0.05, 0.033);  // Three standard errors.
  }
}

}  // namespace
}  // namespace wilks::test
