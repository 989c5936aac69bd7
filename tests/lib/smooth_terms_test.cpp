#include <format>
#include <numbers>
#include <random>

#include "fits.hpp"

namespace wilks::smooth_terms {
namespace {

using fits::checked;
using fits::holds;
using fits::refusal;
using fits::sample;

Prediction<double> predict_row(const auto& model, const std::string& text) {
  return checked(predict(model, checked(parse_table(text)))).rows.at(0);
}

// The expected values are those of mgcv 1.9-4, with bs = "cr" and method = "REML".
TEST(SmoothTerms, AgreeWithMgcv) {
  struct Case {
    const char* formula;
    std::vector<double> edf;
    double deviance;
    FitOptions options{};
  };
  const Table table = sample("seasons");
  for (const auto& [formula, edf, deviance, options] : std::vector<Case>{
           {"level ~ s(day, bs = 'cc', limits = c(0, 365))", {6.15421}, 618.415},
           {"level ~ site + s(u, by = site)", {1.002, 2.43391, 1.71797}, 1213.203},
           {"level ~ site + s(u, by = ordered(site))", {2.43444, 1.71853}, 1213.239},
           {"level ~ s(u, by = v)", {4.11826}, 1135.274},
           {"count ~ te(u, v) + s(day, bs = 'cc')", {12.66117, 5.78169}, 1572.975, {.family = poisson()}},
           {"level ~ s(u) + s(v) + ti(u, v, k = c(6, 4))", {1, 1, 3.78688}, 1011.834},
           {"level ~ te(u, v, day, k = c(3, 3, 4), bs = c('cr', 'cr', 'cc'))", {16.69314}, 422.148},
           {"level ~ site + te(u, v, k = 4, by = site)", {6.40886, 6.21116, 5.88596}, 979.068},
           {"present ~ s(day, bs = 'cc') + (1 | plot)", {4.41405, 3.80878}, 1538.312, {.family = binomial()}},
           {"level ~ u + s(plot, bs = 're') + s(u, plot, bs = 're')", {23.76722, 2.77155}, 1146.691},
           {"level ~ s(day) + s(noise)", {7.25592, 0}, 617.601, {.select = true}}}) {
    SCOPED_TRACE(formula);
    const Gam fit = checked(gam(formula, table, options));
    ASSERT_EQ(fit.smooths.size(), edf.size());
    EXPECT_NEAR(fit.deviance, deviance, 0.05);
    for (Index k = 0; k < edf.size(); ++k) EXPECT_NEAR(fit.smooths[k].edf, edf[k], 0.02);
  }
}

// The expected values are those of mgcv's summary and gam.vcomp.
TEST(SmoothTerms, RandomEffectsOfChicksAgreeWithMgcv) {
  const Table table = sample("chick-weight");
  const Gam intercepts = checked(gam("weight ~ Time + factor(Diet) + (1 | Chick)", table));
  EXPECT_NEAR(intercepts.std_errors[2], 9.4643, 1e-3);
  const Gam slopes = checked(gam("weight ~ Time + factor(Diet) + (Time || Chick)", table));
  EXPECT_NEAR(slopes.aic, 4673.889, 0.05);
  Report report = summary(slopes);
  const std::vector<std::vector<double>> expected{
      {50, 50}, {9.81924, 3.53842}, {7.16774, 2.87607}, {13.45159, 4.35330}};
  const Records& records = *report.find<Records>("random_effects");
  for (Index column = 0; column < expected.size(); ++column) {
    for (const Index row : {0U, 1U}) EXPECT_NEAR(records.columns[column + 1].numbers[row], expected[column][row], 2e-3);
  }
}

TEST(SmoothTerms, NewGroupHasThePriorMeanAndVariance) {
  const Gam fit = checked(gam("weight ~ Time + (1 | Chick)", sample("chick-weight")));
  const Prediction<double> typical = predict_row(without_random_effects(checked(without_rows(fit))), "Time\n10\n");
  const Prediction<double> unseen = predict_row(fit, "Time,Chick\n10,99\n");
  EXPECT_NEAR(typical.fit, fit.coefficients[0] + 10 * fit.coefficients[1], 1e-9);
  EXPECT_NEAR(unseen.fit, typical.fit, 1e-9);
  EXPECT_NEAR(unseen.std_error, std::hypot(typical.std_error, fit.smooths[0].std_dev), 1e-3);
  const TermCurve effects = checked(curves(fit)).at(0);
  EXPECT_EQ(effects.levels.at(6), "7");
  EXPECT_NEAR(predict_row(fit, "Time,Chick\n10,7\n").fit, typical.fit + effects.values[6].fit, 1e-9);
}

TEST(SmoothTerms, NestedGroupsAreTheOuterFactorAndTheCombinations) {
  const Table table = sample("seasons");
  const Gam nested = checked(gam("level ~ (1 | site/plot)", table));
  EXPECT_EQ(nested.get_smooth_label(1), "s(site:plot)");
  EXPECT_NEAR(nested.deviance, checked(gam("level ~ s(site, bs = 're') + s(site, plot, bs = 're')", table)).deviance,
              1e-6);
}

// The core eliminates no linear term unless it is asked to.
TEST(SmoothTerms, EliminatedFactorAgreesWithTheDenseFit) {
  constexpr Index row_count = 1500, group_count = 260;
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  std::vector<double> x(row_count), g(x), h(x), y(x), effects(group_count);
  for (double& effect : effects) effect = normal(random) / 2;
  for (Index i = 0; i < row_count; ++i) {
    x[i] = normal(random), g[i] = static_cast<double>(i % group_count), h[i] = static_cast<double>(random() % 7);
    y[i] = std::poisson_distribution(std::exp(2 + std::sin(2 * x[i]) + effects[i % group_count] + h[i] / 9))(random);
  }
  const Table table{{number_column("x", x), number_column("g", g), number_column("h", h), number_column("y", y)}};
  const Gam fit = checked(gam("y ~ x + factor(g) + s(x) + (1 | h)", table, {.family = poisson()}));
  const std::vector smooths = internal::make_smooths(fit.frame());
  Memory memory;
  Workspace workspace = memory.workspace(gam_workspace_bytes(fit.frame().data().x, smooths));
  const auto dense = fit_gam(fit.frame().data(), smooths, {.family = poisson()}, workspace);
  ASSERT_TRUE(dense && fit.covariance.columns == 0 && dense->covariance.columns > 0);
  EXPECT_NEAR(fit.aic, dense->aic, 1e-3);
  EXPECT_NEAR(fit.test_df, dense->test_df, 1e-3);
  EXPECT_NEAR(fit.std_errors[9], dense->std_errors[9], 1e-5);
  for (const Index k : {0U, 1U}) EXPECT_NEAR(fit.smooths[k].test.statistic / dense->smooths[k].test.statistic, 1, 1e-4);
  EXPECT_NEAR(fit.smooths[1].log_std_dev_error, dense->smooths[1].log_std_dev_error, 1e-4);

  // Effects are eliminated together only if they share an array of groups.
  const Gam together = checked(gam("y ~ x + (x || I(g %% 130))", table, {.family = poisson()}));
  std::vector effects_apart = internal::make_smooths(together.frame());
  effects_apart[1].groups = memory.copy(effects_apart[1].groups);
  const auto apart = fit_gam(together.frame().data(), effects_apart, {.family = poisson()});
  ASSERT_TRUE(apart && together.data.x.terms.back().is_eliminated && !apart->data.x.terms.back().is_eliminated);
  EXPECT_NEAR(together.aic, apart->aic, 0.05);
  EXPECT_NEAR(together.smooths[1].std_dev, apart->smooths[1].std_dev, 1e-4);
  EXPECT_NEAR(together.smooths[1].log_std_dev_error, apart->smooths[1].log_std_dev_error, 1e-4);
  EXPECT_NEAR(together.smooths[1].test.statistic / apart->smooths[1].test.statistic, 1, 1e-3);
}

TEST(SmoothTerms, CyclicSplineRepeats) {
  const Gam fit = checked(gam("level ~ s(day, bs = 'cc', limits = c(0, 365))", sample("seasons")));
  const auto get_fit = [&](double day) { return predict_row(fit, std::format("day\n{}\n", day)).fit; };
  EXPECT_NEAR(get_fit(0), get_fit(365), 1e-12);
  EXPECT_NEAR(get_fit(100), get_fit(100 - 3 * 365), 1e-12);
  EXPECT_NEAR(get_fit(0.01) - get_fit(0), get_fit(365) - get_fit(364.99), 1e-7);
}

TEST(SmoothTerms, GivenLambdasAreUsed) {
  const Table table = sample("seasons");
  const Gam chosen = checked(gam("level ~ te(u, v)", table));
  const auto& lambdas = chosen.smooths[0].lambdas;
  const Gam given = checked(gam(std::format("level ~ te(u, v, lambda = c({}, {}))", lambdas[0], lambdas[1]), table));
  EXPECT_NEAR(given.deviance, chosen.deviance, 1e-7);
  const Gam unpenalized = checked(gam("level ~ s(u, k = 3, fx = TRUE)", table));
  const In<double> knots = unpenalized.smooths[0].basis.knots;
  EXPECT_NEAR(unpenalized.deviance, checked(lm(std::format("level ~ ns(u, knots = {})", knots[1]), table)).deviance,
              1e-7);
}

TEST(SmoothTerms, InferenceAndPlotsTakeEachKind) {
  const Gam fit =
      checked(gam("level ~ site + s(day, by = site, k = 4) + te(u, v, k = 3) + (1 | plot)", sample("seasons")));
  EXPECT_EQ(checked(test_terms(fit)).terms.at(2), "s(day):sitesouth");
  EXPECT_EQ(checked(drop1(fit)).terms.at(1), "s(day):site");
  EXPECT_TRUE(holds(fits::text_of(report_of(checked(compute_marginal_effects(fit)))), "day"));
  const Figure figure = checked(plot(fit));
  ASSERT_EQ(figure.panels.size(), 5U);
  const SavedModel model = without_random_effects(checked(without_rows(fit)));
  Index line_count = 0;
  for (const plots::Mark& line : figure.panels[3].marks) {
    if (line.kind != plots::Mark::Kind::contour) continue;
    const auto get_fit = [&](Index i) {
      return predict_row(model, std::format("site,day,u,v\nwest,9,{},{}\n", line.x[i], line.y[i])).fit;
    };
    EXPECT_NEAR(get_fit(0), get_fit(line.x.size() / 2), 1e-3);
    ++line_count;
  }
  EXPECT_GE(line_count, 4U);
}

TEST(SmoothTerms, ErrorsNameTheRemedy) {
  const Table table = sample("seasons");
  for (const auto& [terms, expected] : {std::pair{"(u | plot)", "write (u || plot)"},
                                        {"s(u, v)", "write te(x, z)"},
                                        {"te(u, v, k = c(4, 4, 4))", "k has 3 values"},
                                        {"te(u, v, k = 40)", "the limit is 1000"},
                                        {"te(u, 0 * v)", "two distinct values"},
                                        {"s(u, limits = c(0, 1))", "needs bs = \"cc\""},
                                        {"s(u, sp = 1)", "Give lambda"},
                                        {"s(u, bs = 'tp')", "bs is \"cr\""},
                                        {"(0 + site | plot)", "needs a number"},
                                        {"(1 | I(0 * u))", "only one level"}})
    EXPECT_TRUE(holds(refusal(gam(std::string("level ~ ") + terms, table)), expected));
  EXPECT_TRUE(holds(refusal(lm("level ~ (1 | plot)", table)), "Use gam"));
}

/// The fraction of the rows at which the 95% band covers the true mean, and of the tables in which a random effect of
/// variance 0 is rejected at 5%.
TEST(SmoothTerms, BandsCoverAndNoiseIsRejectedAtTheNominalRate) {
  constexpr Index run_count = 60, row_count = 180, group_count = 30;
  std::mt19937 random(4);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  double rejection_rate = 0;
  constexpr std::array formulas{"y ~ s(x, bs = 'cc', limits = c(0, 1))", "y ~ factor(f) + s(x, by = factor(f), k = 7)",
                                "y ~ te(x, z)", "y ~ x + (x || g)"};
  for (Index kind = 0; kind < formulas.size(); ++kind) {
    double coverage = 0;
    for (Index run = 0; run < run_count; ++run) {
      std::vector<double> x(row_count), z(x), f(x), g(x), h(x), y(x), means(x), effects(2 * group_count);
      for (double& effect : effects) effect = normal(random);
      for (Index i = 0; i < row_count; ++i) {
        x[i] = uniform(random), z[i] = uniform(random);
        f[i] = static_cast<double>(i % 2), g[i] = static_cast<double>(i % group_count),
        h[i] = static_cast<double>(random() % 8);
        means[i] = std::array{std::sin(2 * std::numbers::pi * x[i]), std::sin((3 + 3 * f[i]) * x[i]),
                              std::sin(4 * x[i]) * std::cos(3 * z[i]),
                              effects[i % group_count] + effects[group_count + i % group_count] * x[i]}[kind];
        y[i] = means[i] + normal(random) / 2;
      }
      const Table table{{number_column("x", x), number_column("z", z), number_column("f", f), number_column("g", g),
                         number_column("h", h), number_column("y", y)}};
      const Gam fit = checked(gam(std::string(formulas[kind]) + " + (1 | h)", table));
      const Predictions bands = checked(predict(fit, table));
      for (Index i = 0; i < row_count; ++i)
        coverage +=
            bands.rows[i].lower < means[i] && means[i] < bands.rows[i].upper ? 1.0 / (run_count * row_count) : 0;
      rejection_rate += fit.smooths.back().test.p_value < 0.05 ? 1.0 / (run_count * formulas.size()) : 0;
    }
    std::printf("%s: bands cover %.3f\n", formulas[kind], coverage);
    EXPECT_NEAR(coverage, 0.95, 0.035) << formulas[kind];
  }
  std::printf("%.3f of noise is rejected\n", rejection_rate);
  EXPECT_NEAR(rejection_rate, 0.05, 0.042);  // Three standard errors.
}

}  // namespace
}  // namespace wilks::smooth_terms
