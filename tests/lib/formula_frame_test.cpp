#include <gtest/gtest.h>

#include "lib/formula/frame.hpp"

namespace wilks {
namespace {

using Names = std::vector<std::string>;
constexpr double missing_number = not_a_number<double>;

const Table& get_sample_table() {
  static const Table table{{number_column("y", {1, 0, 3, 2, 5, 4}), number_column("dose", {1, 2, 4, 8, 16, 32}),
                            number_column("age", {30, missing_number, 50, 60, missing_number, 20}),
                            number_column("w", {1, 0, 2, 1, 1, 1}), text_column("g", {"a", "b", "c", "a", "c", "a"}),
                            text_column("ill", {"no", "yes", "yes", "no", "no", "yes"})}};
  return table;
}

Table make_numbered_columns(Index count) {
  Table table{{number_column("y", {1, 2})}};
  for (Index j = 0; j < count; ++j) table.columns.push_back(number_column("x" + std::to_string(j), {1, 2}));
  return table;
}

std::string join_column_names(Index count, const std::string& separator) {
  std::string text = "x0";
  for (Index j = 1; j < count; ++j) text += separator + "x" + std::to_string(j);
  return text;
}

template <class T>
std::vector<T> to_vector(std::span<const T> array) {
  return {array.begin(), array.end()};
}

void expect_error(const Expected<Frame>& frame, const Names& words) {
  ASSERT_FALSE(frame) << words[0];
  for (const auto& word : words) EXPECT_TRUE(frame.error().message.contains(word)) << frame.error().message;
}

TEST(Frame, BorrowsPlainColumnsAndSurvivesAMove) {
  auto result = make_frame("y ~ dose + g + log(dose)", get_sample_table());
  const Frame frame = std::move(*result);
  result = Failure{};
  const Data<double> data = frame.data();
  EXPECT_EQ(data.y.data(), get_sample_table().columns[0].numbers.data());
  EXPECT_EQ(data.x.terms[1].values.data, get_sample_table().columns[1].numbers.data());
  EXPECT_EQ(data.x.terms[2].codes.data(), get_sample_table().columns[4].codes.data());
  EXPECT_DOUBLE_EQ(data.x.terms[3].values(1, 0), 0.6931471805599453);
}

TEST(Frame, LaysOutTermsForAnalysisOfDeviance) {
  const auto frame = make_frame("y ~ g * dose + w", get_sample_table());
  ASSERT_EQ(frame->terms.size(), 4u);
  EXPECT_EQ(frame->terms[3].label, "g:dose");
  EXPECT_EQ(frame->terms[3].first_coefficient, 5u);
  EXPECT_EQ(frame->terms[3].coefficients, 2u);
  for (Index term = 0; term < 4; ++term) EXPECT_EQ(frame->terms[term].contained, term < 2);
}

TEST(Frame, AppliesTheSubsetBeforeCountingMissingRows) {
  const auto frame = make_frame("y ~ age + g", get_sample_table(), {.subset = "dose < 16", .cluster = "ill"});
  EXPECT_EQ(frame->kept_rows, (std::vector<Index>{0, 2, 3}));
  EXPECT_EQ(frame->dropped_rows, 1u);
  EXPECT_EQ(frame->coefficient_names, (Names{"(Intercept)", "age", "gc"}));
  EXPECT_EQ(to_vector(frame->cluster_codes), (std::vector<Code>{0, 1, 0}));
  EXPECT_EQ(frame->format_error({Error::Code::bad_value, "too low", 1}).message, "row 3, response y: too low.");
  EXPECT_EQ(make_frame("y ~ 1", get_sample_table(), {.same_rows_as = {*Formula::parse("y ~ age")}})->rows, 4u);
}

TEST(Frame, ZeroWeightRowsAddNoLevelsOrErrors) {
  const auto frame = make_frame("log(y) ~ g", get_sample_table(), {.weights = "w"});
  ASSERT_TRUE(frame) << frame.error().message;
  EXPECT_EQ(frame->rows, 6u);
  EXPECT_EQ(frame->coefficient_names, (Names{"(Intercept)", "gc"}));
  EXPECT_EQ(frame->placeholder_rows, std::vector<Index>{1});
}

TEST(Frame, ReadsEachKindOfResponse) {
  const auto counts = make_frame("cbind(y, w) ~ offset(dose) + offset(w)", get_sample_table());
  EXPECT_EQ(to_vector(counts->trials), (std::vector<double>{2, 0, 5, 3, 6, 5}));
  EXPECT_EQ(to_vector(counts->y), (std::vector{0.5, 0.0, 0.6, 2.0 / 3, 5.0 / 6, 0.8}));
  EXPECT_EQ(to_vector(counts->offset), (std::vector<double>{2, 2, 6, 9, 17, 33}));
  EXPECT_EQ(to_vector(make_frame("ill ~ 1", get_sample_table())->y), (std::vector<double>{0, 1, 1, 0, 0, 1}));
  EXPECT_EQ(to_vector(make_frame("y > 2 ~ 1", get_sample_table())->y), (std::vector<double>{0, 0, 1, 0, 1, 1}));
}

TEST(Frame, StoresSmoothVariables) {
  const auto frame = make_frame("y ~ s(dose, k = 4) + g + s(w)", get_sample_table(), {.allow_smooths = true});
  ASSERT_EQ(frame->recipe.smooths.size(), 2u);
  EXPECT_EQ(frame->recipe.smooths[0].label(), "s(dose)");
  EXPECT_EQ(frame->recipe.smooths[0].margins[0].basis_size, 4u);
  EXPECT_EQ(frame->smooth_values[0].x[0][5], 32);
  EXPECT_EQ(frame->data().x.columns(), 3u);
}

TEST(Frame, PredictsWithTheConstantsAndLevelsOfTheFit) {
  const auto fit = make_frame("y ~ poly(dose, 2) + scale(dose) + I(dose - mean(dose)) + factor(w)", get_sample_table());
  const Table new_data{{number_column("dose", {missing_number, 4}), text_column("w", {"1", "2.0"})}};
  const auto frame = make_frame(fit->recipe, new_data);
  ASSERT_TRUE(frame) << frame.error().message;
  EXPECT_EQ(frame->kept_rows, std::vector<Index>{1});
  for (const Index term : {1u, 2u, 3u}) {
    EXPECT_EQ(frame->design_terms[term].values(0, 0), fit->design_terms[term].values(2, 0));
  }
  EXPECT_EQ(frame->design_terms[4].codes[0], 2u);
  const Table unseen{{number_column("dose", {1, 2}), number_column("w", {1, 7})}};
  expect_error(make_frame(fit->recipe, unseen), {"row 2", "factor(w)", "\"7\""});
  EXPECT_EQ(internal::find_predictor_columns(fit->recipe).names, (Names{"dose", "w"}));
}

TEST(Frame, FrequenciesGiveTheSameTransformsAsRepeatedRows) {
  const Table counted{{number_column("x", {1, 2, 4, 8, 16, 32}), number_column("n", {2, 1, 3, 0, 6, missing_number})}};
  const Table repeated{{number_column("x", {1, 1, 2, 4, 4, 4, 16, 16, 16, 16, 16, 16})}};
  const std::string formula = "x ~ poly(x, 3) + scale(x) + I(x / median(x)) + I(x / max(x)) + I((x - mean(x)) / sd(x))";
  const auto few = make_frame(formula, counted, {.frequencies = "n"}), many = make_frame(formula, repeated);
  for (Index term = 1; term < many->design_terms.size(); ++term) {
    const auto &actual = few->design_terms[term].values, &expected = many->design_terms[term].values;
    for (Index j = 0; j < actual.columns; ++j) EXPECT_NEAR(actual(2, j), expected(3, j), 1e-14) << term;
  }
  EXPECT_EQ(few->design_terms[3].values(2, 0), 4 / 10.0);
  EXPECT_EQ(make_frame("x ~ 1", counted, {.frequencies = "n", .subset = "x > mean(x)"})->rows, 1u);
}

TEST(Frame, ErrorsGiveTheCauseAndLocation) {
  for (const auto& [formula, words] :
       std::vector<std::pair<std::string, Names>>{{"y ~ dose +", {"position 11", "\n  y ~ dose +\n            ^"}},
                                                  {"y ~ (dose", {"bracket"}},
                                                  {"dose + g", {"expected ~"}},
                                                  {"y ~ dsoe", {"dsoe", "dose"}},
                                                  {"y ~ sqtr(dose)", {"sqrt()"}},
                                                  {"y ~ log(w)", {"row 2", "log(w)", "infinite"}},
                                                  {"y ~ poly(log(w), 1)", {"row 2", "infinite"}},
                                                  {"y ~ log(g)", {"g: numbers"}},
                                                  {"y ~ 2 * dose", {"I()"}},
                                                  {"y ~ factor(dose > 0)", {"one level"}},
                                                  {"y ~ poly(w, 3)", {"distinct"}},
                                                  {"y ~ g:offset(w)", {"interaction"}},
                                                  {"y ~ s(dose)", {"gam"}},
                                                  {"y ~ (1 | g)", {"random effects"}},
                                                  {"y ~ relevel(g, 'z')", {"\"z\""}},
                                                  {"g ~ dose", {"two levels"}},
                                                  {"cbind(y, w - 1) ~ 1", {"row 2", "w - 1", "negative"}}}) {
    expect_error(make_frame(formula, get_sample_table()), words);
  }
  expect_error(make_frame("y ~ 1", get_sample_table(), {.weights = "-w"}), {"row 1", "weights", "negative"});
  expect_error(make_frame("y ~ 1", get_sample_table(), {.subset = "w > 5"}), {"no rows", "6 outside"});
  expect_error(make_frame("y ~ age + log(-dose)", get_sample_table()), {"no rows", "missing value", "log(-dose)"});
}

TEST(Frame, AcceptsAMalformedNumericColumnOnlyAsAFactor) {
  Table table = get_sample_table();
  table.columns[4].doubt = Failure{"a stray word"};
  expect_error(make_frame("y ~ g", table), {"a stray word"});
  EXPECT_TRUE(make_frame("y ~ factor(g)", table));
  EXPECT_TRUE(make_frame("y ~ . - g", table));
}

TEST(Frame, AcceptsThousandsOfColumns) {
  const Table table = make_numbered_columns(5000);
  EXPECT_EQ(make_frame("y ~ .", table)->coefficient_names.size(), 5001u);
  EXPECT_EQ(make_frame("y ~ " + join_column_names(5000, " + "), table)->coefficient_names.back(), "x4999");
}

TEST(Frame, RejectsFormulasBeyondTheLimits) {
  Table table = make_numbered_columns(200);
  expect_error(make_frame("y ~ .^20", table), {"limit of 10000 terms"});
  expect_error(make_frame("y ~ " + std::string(5000, '('), table), {"nesting"});
  expect_error(make_frame("y ~ " + std::string(300'000, 'x'), table), {"longer"});
  std::vector<double> identifiers(10'001);
  for (Index row = 0; row < identifiers.size(); ++row) identifiers[row] = static_cast<double>(row);
  table = {{number_column("y", identifiers), number_column("id", identifiers)}};
  expect_error(make_frame("y ~ factor(id)", table), {"factor(id)", "10001 levels"});
}

}  // namespace
}  // namespace wilks
