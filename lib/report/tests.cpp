#include <algorithm>
#include <format>
#include <ranges>

#include "../format/numbers.hpp"
#include "inference.hpp"
#include "p_values.hpp"

namespace wilks {
namespace internal {
namespace {

std::vector<std::string> format_degrees_of_freedom(In<double> values) {
  return {std::from_range, round_to_decimals(values, 3) | std::views::transform(format_count)};
}

/// Appends the degrees of freedom, statistics and p-values of `tests` to `records`, and returns a table of `columns`
/// followed by them.
std::string add_test_columns(std::vector<TextColumn> columns, const std::vector<Test<double>>& tests,
                             const char* statistic_heading, bool is_f, Records& records) {
  const std::vector<double> df = extract_column(tests, &Test<double>::df);
  const std::vector<double> statistics = extract_column(tests, &Test<double>::statistic);
  const std::vector<double> p_values = extract_column(tests, &Test<double>::p_value);
  records.add("df", std::vector(df)).add("statistic", std::vector(statistics)).add("p_value", std::vector(p_values));
  records.add("log10_p", extract_column(tests, &Test<double>::log10_p));
  columns.insert(columns.begin() + 1, {"Df", format_degrees_of_freedom(df)});
  columns.push_back({statistic_heading, format_column(round_to_decimals(statistics, 4), 5)});
  columns.push_back({is_f ? "Pr(>F)" : "Pr(>Chi)", format_p_values(p_values, 4)});
  for (TextColumn& column : columns | std::views::drop(1))
    std::ranges::replace(column.cells, std::string("NA"), std::string());
  return format_table_with_stars(std::move(columns), p_values);
}

}  // namespace
}  // namespace internal

Report report_of(const Comparison& comparison) {
  using namespace internal;
  const std::array sides{comparison.smaller, comparison.larger};
  std::vector<TextColumn> columns{
      {"", {"1", "2"}}, {"Resid. Df", {format_count(sides[0].df_residual), format_count(sides[1].df_residual)}}};
  if (is_nan(comparison.larger.theta)) {
    columns.push_back({"Resid. Dev", format_column(extract_column(sides, &Comparison::Side::deviance), 6)});
  } else {
    columns.push_back({"Theta", format_column(extract_column(sides, &Comparison::Side::theta), 4)});
    columns.push_back({"Log-lik.", format_column(extract_column(sides, &Comparison::Side::log_likelihood), 6)});
  }
  Report report;
  report.add_paragraph(std::format(
      "Model 1: {}\nModel 2: {}\n{}{}", escape_controls_and_newlines(sides[0].formula),
      escape_controls_and_newlines(sides[1].formula), format_table(columns),
      comparison.test.df > 0
          ? format_wilks_test(comparison.is_penalized ? "Penalized Wilks test" : "Wilks test", comparison.test)
          : "These are the same model, so there is nothing to test.\n"));
  Report::Fields fields = make_test_fields(comparison.test);
  if (comparison.is_on_boundary) {
    fields.push_back({"boundary_mixture", true});
    report.add_paragraph(
        wrap_paragraph(std::format("Model 1 is on the boundary of model 2, so the p-value is that of an equal mixture "
                                   "of chi-squared on {} and {} DF.",
                                   format_count(comparison.test.df - 1), format_count(comparison.test.df))));
  }
  report.set("against", std::move(fields));
  return report;
}

Report report_of(const HypothesisTest& hypothesis) {
  using namespace internal;
  const bool is_f = is_finite(hypothesis.df_residual);
  Report report;
  report.add_paragraph(std::format("Wald test of {}\n{}", escape_controls_and_newlines(hypothesis.hypothesis),
                                   format_test(is_f ? "F" : "Chi-squared", hypothesis.test)));
  Report::Fields fields = make_test_fields(hypothesis.test);
  if (!is_finite(hypothesis.test.denominator_df)) fields.push_back({"df_residual", hypothesis.df_residual});
  report.set("hypothesis", std::move(fields));
  return report;
}

Report report_of(const TermTests& tests) {
  using namespace internal;
  const bool is_f = is_finite(tests.df_residual);
  Records records;
  records.add_strings("term", tests.terms);
  Report report;
  report.add_paragraph("Wald tests of each term, given all the others:\n" +
                       add_test_columns({{"", tests.terms, true}}, tests.tests, is_f ? "F" : "Chi.sq", is_f, records));
  report.set("anova", std::move(records));
  return report;
}

Report report_of(const ProportionalOddsTests& tests) {
  using namespace internal;
  Records records;
  records.add_strings("term", tests.terms);
  Report report;
  report.add_paragraph("Tests of proportional odds, against a coefficient at each threshold:\n" +
                       add_test_columns({{"", tests.terms, true}}, tests.tests, "LRT", false, records));
  if (std::ranges::any_of(tests.tests, is_nan<double>, &Test<double>::df))
    report.add_warning("A line is left blank where the larger model could not be fitted.\n");
  report.set("proportional_odds", std::move(records));
  return report;
}

Report report_of(const TermAdditions& additions) {
  using namespace internal;
  Report report;
  if (additions.comparisons.empty()) return report;
  const Comparison& first = additions.comparisons[0];
  const bool is_f = std::ranges::any_of(
      additions.comparisons, [](const Comparison& comparison) { return is_finite(comparison.test.denominator_df); });
  std::vector<std::string> labels{"<none>"};
  labels.append_range(additions.terms);
  std::vector<Comparison::Side> sides{first.smaller};
  std::vector<Test<double>> tests(1);
  for (const Comparison& comparison : additions.comparisons) {
    sides.push_back(comparison.larger);
    tests.push_back(comparison.test);
    if (is_f) tests.back().statistic /= comparison.test.df;
  }

  Records records;
  records.add_strings("term", labels);
  for (const auto& [key, member] : {std::pair{"df_residual", &Comparison::Side::df_residual},
                                    {"residual_deviance", &Comparison::Side::deviance},
                                    {"aic", &Comparison::Side::aic},
                                    {"bic", &Comparison::Side::bic}}) {
    records.add(key, extract_column(sides, member));
  }
  std::vector<TextColumn> columns{{"", labels, true}};
  if (is_nan(first.smaller.theta) && !first.is_penalized)
    columns.push_back({"Deviance", format_column(extract_column(sides, &Comparison::Side::deviance), 5)});
  if (!is_nan(first.smaller.aic))
    columns.push_back({"AIC", format_column(extract_column(sides, &Comparison::Side::aic), 5)});
  report.add_paragraph("Single term additions\n\nModel:\n" + escape_controls_and_newlines(first.smaller.formula) +
                       '\n' + add_test_columns(std::move(columns), tests, is_f ? "F value" : "LRT", is_f, records));
  report.set("add1", std::move(records));
  return report;
}

Report report_of(const SelectionPath& path) {
  using namespace internal;
  using Step = SelectionPath::Step;
  const bool is_aic = path.criterion == InformationCriterion::aic;
  const std::vector<std::string> terms(std::from_range, path.steps | std::views::transform(&Step::term));
  Records records;
  records.add_strings("term", terms);
  for (const auto& [key, member] : {std::pair{"df", &Step::df},
                                    {"df_residual", &Step::df_residual},
                                    {"residual_deviance", &Step::deviance},
                                    {"aic", &Step::aic},
                                    {"bic", &Step::bic}}) {
    records.add(key, extract_column(path.steps, member));
  }
  const char* const name = is_aic ? "AIC" : "BIC";
  Report report;
  report.add_paragraph(
      std::format("Backward elimination by {}:\n", name) +
      format_table({{"Dropped", terms, true},
                    {"Resid. Df", format_degrees_of_freedom(extract_column(path.steps, &Step::df_residual))},
                    {"Resid. Dev", format_column(extract_column(path.steps, &Step::deviance), 5)},
                    {name, format_column(extract_column(path.steps, is_aic ? &Step::aic : &Step::bic), 5)}}));
  report.add_warning(wrap_paragraph(
      "The other results are those of the last model. They do not allow for its selection, so their p-values are too "
      "small and their intervals too narrow."));
  report.set("steps", std::move(records));
  return report;
}

Report report_of(const GoodnessOfFit<double>& tests) {
  using namespace internal;
  Report report;
  report.add_paragraph("Goodness of fit (it holds where the expected counts are not small)\n" +
                       format_test("Deviance", tests.deviance) + format_test(" Pearson", tests.pearson));
  report.set("goodness_of_fit", Report::Fields{{"deviance", make_test_fields(tests.deviance)},
                                               {"pearson", make_test_fields(tests.pearson)}});
  return report;
}

}  // namespace wilks
