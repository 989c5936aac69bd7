#include <ranges>

#include "fits.hpp"

namespace wilks::fits {
namespace {

constexpr const char* joint_binary_formula = "I(grade > 2) ~ x + g + I(2 * x)";

TEST(JointGlm, TwoCategoriesGiveTheBinomialInference) {
  const Table table = sample("joint-rows");
  const Fit expected = checked(glm(joint_binary_formula, table, {.family = binomial(), .cluster = "site, time"}));
  const JointGlm fit = checked(glm_joint(joint_binary_formula, table, {.cluster = "site, time"}));
  EXPECT_EQ(fit.names()[1], "TRUE:x");
  EXPECT_EQ(fit.roles.back(), Role::aliased);
  EXPECT_NEAR(fit.aic, expected.aic, 1e-8);
  EXPECT_NEAR(checked(confint(fit)).ends[2].upper, checked(confint(expected)).ends[2].upper, 1e-4);
  EXPECT_NEAR(checked(with_sandwich(fit, SandwichKind::hc1)).std_errors[1],
              checked(with_sandwich(expected, SandwichKind::hc1)).std_errors[1], 1e-7);
  for (const auto& [row, expected_row] : std::views::zip(checked(drop1(fit)).rows, checked(drop1(expected)).rows)) {
    EXPECT_EQ(row.df, expected_row.df);
    EXPECT_NEAR(row.deviance, expected_row.deviance, 1e-7);
  }
  const LikelihoodCurve curve = checked(likelihood_curve(fit, "TRUE:gb", {1.0}));
  const LikelihoodCurve expected_curve = checked(likelihood_curve(expected, "gb", {1.0}));
  EXPECT_NEAR(curve.profile[0], expected_curve.profile[0], 1e-6);
  EXPECT_NEAR(curve.slice[0], expected_curve.slice[0], 1e-6);
  EXPECT_NEAR(checked(predict(fit, table)).rows[1].lower, checked(predict(expected, table)).rows[0].lower, 1e-7);
  EXPECT_NEAR(checked(compute_marginal_effects(fit)).effects.back().std_error,
              checked(compute_marginal_effects(expected)).effects.back().std_error, 1e-7);
}

TEST(JointGlm, RejectsAPredictionThatDependsOnAnAliasedCoefficient) {
  const Table table = sample("joint-rows");
  const JointGlm fit = checked(
      glm_joint("grade ~ x + time", table, {.distribution = JointDistribution::ordinal, .subset = "time == 2"}));
  EXPECT_TRUE(holds(refusal(predict(fit, table)), "do not determine"));
  const Predictions predictions = checked(predict(fit, table, {}, UnseenLevels::missing));
  for (Index row = 0; const double time : checked(table.find("time"))->numbers)
    EXPECT_EQ(is_nan(predictions.rows[4 * row++].fit), time != 2);
}

TEST(JointGlm, RatiosOfAnOrdinalModelNeedTheLogitLink) {
  const auto compute_ratios = [](const Link<double>& link) {
    const JointGlm fit = checked(glm_joint("grade ~ x", sample("joint-rows"), {JointDistribution::ordinal, link}));
    return ratios(checked(confint(fit, {IntervalMethod::wald})));
  };
  EXPECT_EQ(checked(compute_ratios(logit_link())).kind, "Odds");
  EXPECT_TRUE(holds(refusal(compute_ratios(cloglog_link())), "logit link"));
}

TEST(JointGlm, QuantileResidualsAreStandardNormalAndSeeded) {
  const JointGlm fit =
      checked(glm_joint("count ~ x + offset(log(time))", sample("joint-rows"),
                        {.distribution = JointDistribution::negative_binomial, .zero_inflation = "~ z"}));
  const auto compute_moment = [&](std::uint64_t seed, int power) {
    double sum = 0;
    for (const auto& row : checked(diagnostics(fit, nullptr, seed)).rows) sum += std::pow(row.residual_quantile, power);
    return sum / fit.observations;
  };
  EXPECT_NEAR(compute_moment(1, 1), 0, 0.2);
  EXPECT_NEAR(compute_moment(1, 2), 1, 0.25);
  EXPECT_EQ(compute_moment(1, 1), compute_moment(1, 1));
  EXPECT_NE(compute_moment(1, 1), compute_moment(2, 1));
}

TEST(JointGlm, APlainTweedieModelHasTheErrorsOfItsGlm) {
  const Table table = sample("joint-rows");
  const JointGlm fit = checked(glm_joint("claim ~ x", table, {.distribution = JointDistribution::tweedie}));
  Report report = summary(fit);
  const Fit expected = checked(glm("claim ~ x", table, {.family = tweedie(*report.find<double>("power"))}));
  const double ratio = std::sqrt(*report.find<double>("dispersion") / expected.dispersion);
  EXPECT_NEAR(fit.std_errors[1], ratio * expected.std_errors[1], 1e-8);
  EXPECT_NEAR(checked(predict(fit, table)).rows[0].std_error,
              ratio * checked(predict(expected, table)).rows[0].std_error, 1e-7);
  EXPECT_NEAR(*report.find<double>("deviance"), expected.deviance, 1e-6);
}

}  // namespace
}  // namespace wilks::fits
