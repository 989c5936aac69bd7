// Absorbed factors against the fit of the same factors as terms, and two-way clustering.

#include <format>
#include <random>

#include "fits.hpp"

namespace wilks::fits {
namespace {

constexpr Index panel_row_count = 150;

/// Workers seldom change firms, so there are several components. `constant` is aliased with the factors, `rare`
/// separates some counts and successes, and the last worker has one row.
SharedTable make_worker_panel(unsigned seed) {
  std::mt19937 generator(seed);
  const auto draw_index = [&](unsigned count) { return static_cast<double>(generator() % count); };
  const auto draw_number = [&] { return (draw_index(1000) + draw_index(1000) - 999) / 500; };
  std::string text = "worker,firm,year,x,z,g,constant,rare,w,copies,wage,count,success\n";
  for (Index row = 0; row < panel_row_count; ++row) {
    const double worker = row + 1 == panel_row_count ? 99 : draw_index(20);
    const double firm = draw_index(8) == 0 && worker < 12 ? draw_index(4) : std::floor(worker / 3);
    const double year = draw_index(3), x = draw_number(), z = draw_number(), group = draw_index(3);
    const double weight = draw_index(4), copies = 1 + draw_index(3);
    const bool is_rare = draw_index(12) == 0;
    const double eta = 0.5 * x - 0.3 * z + std::sin(worker) + 0.3 * std::cos(firm) + draw_number();
    const bool is_zero = is_rare || worker == 3;
    text += std::format("{},{},{},{},{},g{},{},{},{},{},{},{},{}\n", worker, row == 7 ? "NA" : std::format("{}", firm),
                        year, x, z, group, x + 0.1 * worker - firm, int{is_rare}, weight, copies, std::exp(eta / 2),
                        is_zero ? 0 : std::floor(std::exp(eta + 0.5)), int{!is_zero && eta > 0});
  }
  return checked(parse_table(text));
}

void expect_figure(double actual, double expected, const char* label) {
  if (std::isfinite(expected)) {
    EXPECT_NEAR(actual, expected, 1e-5 * std::abs(expected) + 1e-7) << label;
  } else {
    EXPECT_EQ(std::format("{}", std::abs(actual)), std::format("{}", std::abs(expected))) << label;
  }
}

void expect_same_fit(const AbsorbedFit& fit, const Fit& dense) {
  ASSERT_NE(fit.status, Status::not_converged);
  EXPECT_EQ(fit.df_residual, dense.df_residual);
  EXPECT_EQ(fit.df_null, dense.df_null);
  expect_figure(fit.deviance, dense.deviance, "deviance");
  expect_figure(fit.null_deviance, dense.null_deviance, "null_deviance");
  expect_figure(fit.pearson, dense.pearson, "pearson");
  expect_figure(fit.aic, dense.aic, "aic");
  expect_figure(fit.bic, dense.bic, "bic");
  expect_figure(fit.theta_std_error, dense.theta_std_error, "theta_std_error");
  const Index first = dense.names().size() - fit.names().size();
  for (Index j = 0; j < fit.names().size(); ++j) {
    EXPECT_EQ(fit.names()[j], dense.names()[first + j]);
    EXPECT_EQ(fit.get_projected_fit().estimate.roles[j], dense.estimate.roles[first + j]);
    expect_figure(fit.coefficients[j], dense.coefficients[first + j], "coefficient");
    expect_figure(fit.std_errors[j], dense.std_errors[first + j], "std_error");
  }
  EXPECT_EQ(fit.status == Status::separated, !fit.get_names_with_role(Role::infinite).empty());
}

TEST(AbsorbedFactors, AgreeWithTheDenseFit) {
  const std::pair<const char*, FitOptions> models[] = {{"wage", {}},
                                                       {"count", {.family = poisson()}},
                                                       {"success", {.family = binomial()}},
                                                       {"success", {.family = binomial(), .link = probit_link()}},
                                                       {"wage", {.family = gamma(), .link = log_link()}},
                                                       {"count", {.family = negative_binomial()}},
                                                       {"count", {.family = tweedie(1.5)}}};
  const std::pair<const char*, const char*> factors[] = {
      {"worker", "factor(worker)"},
      {"firm + worker", "factor(firm) + factor(worker)"},
      {"worker + firm + year", "factor(worker) + factor(firm) + factor(year)"},
      {"worker + firm:year", "factor(worker) + interaction(firm, year, drop = TRUE)"}};
  for (unsigned seed = 0; seed < std::size(models) * std::size(factors); ++seed) {
    auto [response, options] = models[seed % std::size(models)];
    const auto [absorbed, terms] = factors[seed % std::size(factors)];
    SCOPED_TRACE(seed);
    if (seed % 3 == 1) options.weights = "w";
    if (seed % 3 == 2) options.frequencies = "copies";
    if (seed % 5 < 3) options.cluster = seed % 5 == 0 ? "worker" : "worker, g";
    const std::string reported = std::format("x + constant + g + {}", seed % 5 % 2 == 0 ? "rare" : "offset(z)");
    const SharedTable table = make_worker_panel(seed);
    const auto fit = checked(glm_absorbed(std::format("{} ~ {} | {}", response, reported, absorbed), table, options));
    const Fit dense = checked(glm(std::format("{} ~ {} + {}", response, terms, reported), table, options));
    expect_same_fit(fit, dense);
    expect_same_fit(checked(with_sandwich(fit, SandwichKind::hc1)), checked(with_sandwich(dense, SandwichKind::hc1)));

    const Diagnostics rows = checked(diagnostics(fit)), dense_rows = checked(diagnostics(dense));
    ASSERT_EQ(rows.table_rows, dense_rows.table_rows);
    for (Index row = 0; row < rows.rows.size(); ++row) {
      const double expected = dense.data.weight(row) > 0 ? dense_rows.rows[row].fitted : not_a_number<double>;
      expect_figure(rows.rows[row].fitted, expected, "fitted");
    }
  }
}

// Twelve columns fill two panels. The nearly collinear pair makes the Gram matrix too inaccurate, so it takes QR.
TEST(AbsorbedFactors, AgreeInSeveralPanelsByCholeskyAndByQr) {
  const SharedTable table = make_worker_panel(2);
  for (const char* reported : {"poly(x, 4) + g * z + w + I(w * z) + I(x * z)", "x + I(x + 1e-5 * z) + g"}) {
    const FitOptions options{.family = gamma(), .link = log_link()};
    const auto fit = checked(glm_absorbed(std::format("wage ~ {} | worker + firm + year", reported), table, options));
    const std::string terms = "factor(worker) + factor(firm) + factor(year)";
    expect_same_fit(fit, checked(glm(std::format("wage ~ {} + {}", terms, reported), table, options)));
  }
}

TEST(AbsorbedFactors, GiveTheTestsAndEffectsOfTheDenseFit) {
  const SharedTable table = make_worker_panel(1);
  const auto fit = checked(lm_absorbed("wage ~ x + g + z | year + worker", table));
  const Fit dense = checked(lm("wage ~ factor(year) + factor(worker) + x + g + z", table));
  expect_figure(checked(wald_test(fit, "g = 0, x = z")).test.p_value,
                checked(wald_test(dense, "g = 0, x = z")).test.p_value, "wald_test");
  expect_figure(checked(confint(fit)).ends.back().lower, checked(confint(dense)).ends.back().lower, "confint");
  expect_figure(checked(drop1(fit)).rows[1].test.p_value, checked(drop1(dense)).rows[3].test.p_value, "drop1");
  expect_figure(checked(anova(fit)).rows[1].test.p_value, checked(anova(dense)).rows[3].test.p_value, "anova");
  for (const auto& [change, dense_change] :
       {std::pair{"~ . - g", "~ . - g"}, {"~ . | worker", "~ . - factor(year)"}, {"wage ~ x", "wage ~ x"}}) {
    expect_figure(checked(wilks_test(fit, change)).test.statistic,
                  checked(wilks_test(dense, dense_change)).test.statistic, change);
  }
  Report report = summary(fit), dense_report = summary(dense);
  for (const char* key : {"r_squared", "adj_r_squared", "f_statistic"})
    expect_figure(*report.find<double>(key), *dense_report.find<double>(key), key);
  expect_figure(report.find<std::vector<double>>("residual_quantiles")->at(1),
                dense_report.find<std::vector<double>>("residual_quantiles")->at(1), "residual_quantiles");
  expect_figure(fit.absorbed_terms[0].effects[0], dense.coefficients[0], "intercept");
  expect_figure(fit.absorbed_terms[0].effects[2], dense.coefficients[0] + dense.coefficients[2], "year");
  expect_figure(fit.absorbed_terms[1].effects[1], dense.coefficients[3], "worker");
}

// Each worker joins two adjacent firms, so the graph is a tree, and its only residuals are those within each pair of
// worker and firm. The factor `pair` alone therefore gives the same fit with no iteration.
TEST(AbsorbedFactors, ConvergeOnAChainWithTheSameBitsOnAnyThreads) {
  std::vector<int> workers, firms, pairs;
  std::vector<double> x, y;
  for (int row = 0; row < 12000; ++row) {
    workers.push_back(row / 8);
    firms.push_back((row + 4) / 8);
    pairs.push_back(row / 4);
    x.push_back(row / 1000.0 + std::sin(row * 1.7));
    y.push_back(1 + std::floor(std::exp(1 + std::sin(row * 1.7) / 2 + std::cos(row * 2.9))));
  }
  const SharedTable table = make_table({{"worker", workers}, {"firm", firms}, {"pair", pairs}, {"x", x}, {"y", y}});
  const auto fit = checked(glm_absorbed("y ~ x | worker + firm", table, {.family = poisson()}));
  const auto expected = checked(glm_absorbed("y ~ x | pair", table, {.family = poisson()}));
  EXPECT_EQ(fit.status, Status::converged);
  EXPECT_EQ(fit.df_residual, 12000 - 3000 - 1);
  EXPECT_NEAR(fit.coefficients[0], expected.coefficients[0], 1e-6 * expected.std_errors[0]);
  EXPECT_NEAR(fit.std_errors[0], expected.std_errors[0], 1e-6 * expected.std_errors[0]);
  EXPECT_NEAR(fit.deviance, expected.deviance, 1e-7);

  ThreadPool pool(3);
  const auto parallel = checked(glm_absorbed("y ~ x | worker + firm", table, {.family = poisson(), .executor = &pool}));
  EXPECT_EQ(parallel.coefficients[0], fit.coefficients[0]);
  EXPECT_EQ(parallel.std_errors[0], fit.std_errors[0]);
  EXPECT_EQ(parallel.deviance, fit.deviance);
}

// Age is the period less the cohort, which costs one parameter beyond the two constants.
TEST(AbsorbedFactors, FindTheRankOfAgePeriodAndCohort) {
  std::string text = "period,cohort,y\n";
  for (int row = 0; row < 60; ++row) text += std::format("{},{},{}\n", row % 5, row / 5 % 6, row * row % 11);
  const auto fit = checked(lm_absorbed("y ~ 1 | period + cohort + I(period - cohort)", checked(parse_table(text))));
  EXPECT_EQ(fit.factor_rank, 5 + 6 + 10 - 3u);
  EXPECT_TRUE(fit.is_rank_exact);
}

TEST(AbsorbedFactors, RejectWhatTheyDoNotSupport) {
  const SharedTable table = make_worker_panel(2);
  const auto get_refusal = [&](const char* formula, const FitOptions& options = {}) {
    return refusal(glm_absorbed(formula, table, options));
  };
  EXPECT_TRUE(holds(refusal(glm("wage ~ x | worker", table)), "glm_absorbed"));
  EXPECT_TRUE(holds(get_refusal("wage ~ x"), "no absorbed factors"));
  EXPECT_TRUE(holds(get_refusal("wage ~ x | worker | firm"), "at most one bar"));
  EXPECT_TRUE(holds(get_refusal("wage ~ x | worker * firm"), "joined by +"));
  EXPECT_TRUE(holds(get_refusal("wage ~ 0 + x | worker"), "intercept"));
  EXPECT_TRUE(holds(get_refusal("wage ~ x | worker", {.link = log_link()}), "several minima"));
  EXPECT_TRUE(holds(get_refusal("count ~ x | worker", {.family = poisson(), .link = identity_link()}), "boundary"));
  EXPECT_TRUE(holds(get_refusal("count ~ x | worker", {.family = poisson(), .firth = true}), "Firth"));
  const auto fit = checked(glm_absorbed("count ~ x | worker", table, {.family = poisson()}));
  EXPECT_TRUE(holds(text_of(summary(fit)), "Separated"));
  EXPECT_TRUE(holds(refusal(with_sandwich(fit, SandwichKind::hc3)), "leverages"));
  EXPECT_TRUE(holds(refusal(confint(fit, {})), "profile"));
  EXPECT_TRUE(holds(refusal(wilks_test(fit, "count ~ z | worker")), "all the coefficients"));
}

// The expected values are from sandwich::vcovCL(lm(bwt ~ lwt + smoke, birthwt), cluster = ~ age + ftv).
TEST(TwoWayClusters, MatchR) {
  const Fit fit = checked(
      with_sandwich(checked(lm("bwt ~ lwt + smoke", sample("birthwt"), {.cluster = "age,ftv"})), SandwichKind::hc1));
  EXPECT_EQ(wald_df(fit), 5);
  EXPECT_NEAR(fit.std_errors[1], 1.741483851495, 1e-9);
  EXPECT_NEAR(fit.std_errors[2], 120.399266530770, 1e-7);
  EXPECT_TRUE(holds(refusal(with_sandwich(checked(lm("bwt ~ lwt", sample("birthwt"), {.cluster = "age,ftv,race"})))),
                    "at most two"));
}

}  // namespace
}  // namespace wilks::fits
