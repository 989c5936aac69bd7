#include <format>
#include <random>

#include "validation_answers.hpp"

namespace wilks::fits {
namespace {

/// The estimate and limits of each row that is not 1 by definition, in the order of R's coefficients.
std::vector<double> flatten_relativities(const Relativities& table) {
  std::vector<double> numbers;
  for (const Relativity& row : table.rows) {
    if (!row.is_base) numbers.insert(numbers.end(), {row.relativity, row.lower, row.upper});
  }
  return numbers;
}

Fit fit_claim_rates(const std::string& terms) {
  return checked(glm("Claims ~ " + terms + " + offset(log(Holders))", sample("insurance"), {.family = poisson()}));
}

std::string format_csv_table(const Report& report, std::string_view name) {
  std::ostringstream out;
  write_csv(out, checked(find_table(report, name)));
  return out.str();
}

TEST(Relativities, MatchRUnderAnyContrasts) {
  for (const char* terms : {"factor(Group) + factor(Age) + District", "0 + factor(Group) + ordered(Age) + District"}) {
    const Relativities table = checked(compute_relativities(fit_claim_rates(terms)));
    expect_validation_answer("relativities.reference", flatten_relativities(table));
    ASSERT_EQ(table.rows.size(), 10U);
    EXPECT_TRUE(table.rows[1].is_base && table.rows[1].relativity == 1);
    EXPECT_NEAR(table.rows[1].exposure, 4947, 1e-8);  // R's tapply(Holders, Group, sum).
    EXPECT_EQ(table.rows[1].actual, 539);
    EXPECT_EQ(table.rows[9].level, "per unit");
  }
}

TEST(Relativities, OfAnInteractionMoveWithTheBaseLevels) {
  const Fit fit = fit_claim_rates("factor(Group) * ordered(Age)");
  expect_validation_answer("relativities.largest",
                           flatten_relativities(checked(compute_relativities(fit, {BaseLevel::largest}))));
}

TEST(Relativities, OfANestedTermMultiplyToTheFittedRate) {
  const Fit fit = fit_claim_rates("factor(Group) / factor(Age)");
  const std::vector<Relativity> rows = checked(compute_relativities(fit, {BaseLevel::largest})).rows;
  ASSERT_EQ(rows.size(), 21U);
  for (Index cell = 0; cell < 16; ++cell) {
    const Relativity& row = rows[5 + cell];
    EXPECT_NEAR(rows[0].relativity * rows[1 + cell % 4].relativity * row.relativity, row.actual / row.exposure, 1e-8);
  }
}

TEST(Relativities, OfAnAdditiveModelAreItsCoefficients) {
  const Gam fit = checked(gam("low ~ s(lwt) + smoke", sample("birthwt"), {.family = binomial()}));
  const std::vector<Relativity> rows = checked(compute_relativities(fit)).rows;
  EXPECT_NEAR(std::log(rows[0].relativity), fit.coefficients[0], 1e-10);
  EXPECT_NEAR(std::log(rows[2].upper / rows[2].relativity), 1.959963985 * fit.std_errors[1], 1e-8);
  EXPECT_TRUE(holds(refusal(compute_relativities(checked(lm("dist ~ speed", sample("cars"))))), "this is identity"));
}

TEST(SeparatedCells, AreNamedFromTheLowestTermUp) {
  const std::vector<int> y{0, 0, 1, 2, 3, 1, 2, 2, 0, 0, 0, 0};
  const std::vector<std::string_view> a{"p", "p", "p", "p", "q", "q", "q", "q", "r", "r", "r", "r"};
  const std::vector<const char*> b{"u", "u", "v", "v", "u", "u", "v", "v", "u", "u", "v", "v"};
  const Fit fit = checked(glm("y ~ a * b", make_table({{"y", y}, {"a", a}, {"b", b}}), {.family = poisson()}));
  EXPECT_EQ(format_csv_table(summary(fit), "separated_cells"),
            "term,level,observations,response\na,r,4,0\na:b,p:u,2,0\n");
  EXPECT_TRUE(holds(text_of(summary(fit)), "  a:b = p:u: 0 in 2 observations\nNo finite estimate: 6 coefficients\n"));

  const Fit additive = checked(glm("y ~ a", fit.shared_table(), {.family = poisson()}));
  EXPECT_EQ(checked(compute_relativities(additive)).rows[3].relativity, 0);
  const Fit by_number = checked(glm("y ~ x", sample("split"), {.family = binomial()}));
  EXPECT_EQ(checked(find_table(summary(by_number), "separated_cells")).rows(), 0U);
}

TEST(ReportTables, AnyTableIsFoundByItsKey) {
  Report report;
  report.set("deviance", 1.5);
  report.set("test", Report::Fields{{"df", 2.0}, {"name", std::string("=1+1")}});
  Records first, second;
  first.add("x", std::vector{1.0, 2.0});
  second.add_strings("note", {"a,b"}).add("x", std::vector{3.0});
  report.set("groups", std::vector<Report::Fields>{{{"group", std::string("g")}, {"rows", first}},
                                                   {{"group", std::string("h")}, {"error", true}},
                                                   {{"group", std::string("i")}, {"rows", second}}});
  EXPECT_EQ(format_csv_table(report, "summary"), "deviance,test.df,test.name\n1.5,2,\"'=1+1\"\n");
  EXPECT_EQ(format_csv_table(report, "rows"), "group,x,note\ng,1,\ng,2,\ni,3,\"a,b\"\n");
  EXPECT_EQ(format_csv_table(report, "groups"), "group,error\ng,\nh,TRUE\ni,\n");
  EXPECT_TRUE(holds(refusal(find_table(report, "row")), "summary, test, groups, rows"));
}

TEST(MakeTable, TakesAnyArithmeticType) {
  const float x[] = {1, 2, 3, 4};
  const std::vector<std::uint8_t> y{3, 5, 7, 9};
  const std::vector<bool> flags{true, false, false, true};
  const std::array<std::uint64_t, 4> ids{1, ~std::uint64_t{0}, ~std::uint64_t{1}, 1};
  const Table table = make_table({{"x", std::span(x)}, {"y", y}, {"flag", flags}, {"id", ids}});
  const Fit fit = checked(lm("y ~ x + flag", table));
  EXPECT_NEAR(checked(find_coefficient(fit, "x")).estimate, 2, 1e-12);
  EXPECT_TRUE(holds(refusal(find_coefficient(fit, "flags")), "Did you mean \"flag\"?"));
  EXPECT_EQ(checked(lm("y ~ factor(id)", table)).names().back(), "factor(id)18446744073709551615");
}

TEST(Formatter, PrintsWhatAStreamDoes) {
  const Fit fit = checked(lm("dist ~ speed", sample("cars")));
  EXPECT_EQ(std::format("{}", summary(fit)), text_of(summary(fit)));
  EXPECT_EQ(std::format("{}", anova(fit)), text_of(report_of(checked(anova(fit)))));
  EXPECT_TRUE(holds(std::format("{}", cross_validate(fit, {.folds = 1})), "from 2 to"));
}

TEST(ArraySummary, IsThatOfTheFormula) {
  const float x[] = {1, 1, 1, 2, 1, 3, 1, 4, 1, 5}, y[] = {2, 1, 5, 4, 9};
  const std::vector<int> dose{1, 2, 3, 4, 5};
  const std::string expected =
      text_of(summary(checked(glm("y ~ x1", make_table({{"y", y}, {"x1", dose}}), {.family = poisson()}))));
  const auto fit = fit_glm<float>(row_major(x, 5, 2), y, {.family = poisson()});
  ASSERT_TRUE(fit);
  const std::string actual = text_of(summary(*fit, {"(Intercept)"}));
  const Index start = expected.find("Coefficients:");
  EXPECT_TRUE(holds(actual, expected.substr(start, expected.find("Number of") - start)));
}

TEST(FitPlots, RatesReplaceRowsThatWouldHideTheFit) {
  std::mt19937 random(1);
  std::vector<double> claims, exposure, group, claim_totals(3), exposure_totals(3);
  for (Index row = 0; row < 600; ++row) {
    group.push_back(static_cast<double>(row % 3));
    exposure.push_back(row == 0 ? 0.003 : static_cast<double>(1 + random() % 10) / 10);
    claims.push_back(row == 0 || random() % 10 == 0 ? 1 : 0);
    claim_totals[row % 3] += claims.back();
    exposure_totals[row % 3] += exposure.back();
  }
  const Table table = make_table({{"claims", claims}, {"exposure", exposure}, {"group", group}});
  const Fit fit = checked(glm("claims ~ factor(group) + offset(log(exposure))", table, {.family = poisson()}));
  const plots::Mark points = checked(plot(fit)).panels[0].marks[0];
  ASSERT_EQ(points.y.size(), 3U);
  for (Index k = 0; k < 3; ++k) EXPECT_NEAR(points.y[k], claim_totals[k] / exposure_totals[k], 1e-12);
  EXPECT_EQ(checked(plot(fit, {.points = Points::rows})).panels[0].marks[0].y.size(), 600U);

  const plots::Panel panel = checked(plot(fit, {.ratios = true})).panels[0];
  EXPECT_TRUE(panel.x.is_logarithmic);
  EXPECT_EQ(panel.x.label, "Rate ratio");
  EXPECT_NEAR(panel.marks.back().x[0], points.y[1] / points.y[0], 1e-7);
}

TEST(RelativityPlot, UsesTheRequestedBaseLevel) {
  const Table table{{number_column("y", {2, 9, 11, 10, 30}), text_column("g", {"a", "b", "b", "b", "c"})}};
  const Fit fit = checked(glm("y ~ g", table, {.family = poisson()}));
  const plots::Panel panel = checked(plot(fit, {.ratios = true, .relativities = BaseLevel::largest})).panels[0];
  EXPECT_EQ(panel.y.categories, (std::vector<std::string>{"g a", "g b", "g c"}));
  EXPECT_EQ(panel.remarks[1], "base");
  const plots::Mark& mark = panel.marks.back();
  EXPECT_NEAR(mark.x[0], 0.2, 1e-7);
  EXPECT_NEAR(mark.x[2], 3, 1e-6);
  EXPECT_NEAR(mark.upper[2], 3 * std::exp(1.959963985 * std::sqrt(2.0 / 30)), 1e-5);
}

TEST(PlotSettings, ReplaceTypicalValues) {
  // y is exactly x + 10 z + 100 [g = b], apart from residuals that cancel in the first two rows.
  const Table table{{number_column("y", {12, 10, 122, 33, 144, 25, 176}), number_column("x", {1, 1, 2, 3, 4, 5, 6}),
                     number_column("z", {1, 1, 2, 3, 4, 2, 7}), text_column("g", {"a", "a", "b", "a", "b", "a", "b"})}};
  const Fit fit = checked(lm("y ~ z + x + g", table));
  const Figure figure = checked(plot(fit, {.at = {"z = max(z) + 1", "g = b"}}));
  const plots::Mark& curve = figure.panels[0].marks.back();
  EXPECT_EQ(figure.panels[0].x.label, "x");
  EXPECT_NEAR(curve.y.front(), curve.x.front() + 180, 1e-9);
  EXPECT_TRUE(std::ranges::contains(figure.notes, "At z = 8, g = b."));

  const Figure effects = checked(plot(fit, {.kind = PlotKind::effects, .at = {"z = 3"}}));
  EXPECT_EQ(effects.panels.size(), 2U);
  EXPECT_TRUE(
      std::ranges::any_of(effects.notes, [](const std::string& note) { return note.starts_with("At z = 3."); }));
}

}  // namespace
}  // namespace wilks::fits
