// Input that could be misread gives the right values, or a message that names the cause and the remedy.

#include <gtest/gtest.h>

#include <format>

#include "lib/formula/frame.hpp"
#include "lib/table/read_table.hpp"
#include "tests/support/table_text.hpp"

namespace wilks {
namespace {

using Lines = std::vector<Index>;
using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;

std::string format_table(std::string_view text, const ReadOptions& options = {}) {
  return format_table(parse_table(text, options));
}

std::string repeat_text(std::string_view text, Index count) {
  std::string repeated;
  for (Index i = 0; i < count; ++i) repeated += text;
  return repeated;
}

Table load_table(std::string_view text, const ReadOptions& options = {}) {
  const auto table = parse_table(text, options);
  EXPECT_TRUE(table) << table.error().message;
  return table ? *table : Table{};
}

/// The message of the frame's failure, or an empty string.
std::string get_frame_error(std::string_view formula, const Table& table, const FrameOptions& options = {}) {
  const auto frame = make_frame(formula, table, options);
  return frame ? "" : frame.error().message;
}

Numbers evaluate_expression(const std::string& expression, const Table& table) {
  const auto frame = make_frame(expression + " ~ 1", table);
  EXPECT_TRUE(frame) << frame.error().message;
  return frame ? Numbers(frame->y.begin(), frame->y.end()) : Numbers{};
}

Lines find_total_lines(std::string_view text, ReadOptions options = {}) {
  const auto get_lines = [&] {
    Lines lines;
    for (const TotalRow& total : load_table(text, options).totals) lines.push_back(total.line);
    return lines;
  };
  const Lines lines = get_lines();
  options.chunk_bytes = 7;
  EXPECT_EQ(get_lines(), lines) << text;
  return lines;
}

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST(MissingCodes, ReplaceTheDefaultList) {
  EXPECT_EQ(format_table("x,g\n.,NA\n-999.0,.\n,a\n-99,-999\n", {.missing_codes = Texts{".", "-999"}}),
            "x: NA NA NA -99 | g: 'NA' NA 'a' NA");
  EXPECT_EQ(format_table("x,y\nnone,none\n1,2\n3,4\n", {.missing_codes = Texts{"none"}}), "x: NA 1 3 | y: NA 2 4");
  EXPECT_CONTAINS(format_table("x,y\n1,2\n3,.\n4,5\n"), "--na \".\"");
}

TEST(MissingCodes, QuotedNaIsALevelOnlyAmongTexts) {
  const Table table = load_table("g,x\n\"EU\",1\n\"NA\",\"NA\"\nNA,3\n");
  EXPECT_EQ(format_table(table), "g: 'EU' 'NA' NA | x: 1 NA 3");
  EXPECT_EQ(get_frame_error("x ~ is.na(g)", table), "");
  EXPECT_EQ(format_table("t,d\nTRUE,2024-01-05\n\"NA\",\"NA\"\n"), "t: 'TRUE' NA | d: '2024-01-05' NA");
  EXPECT_EQ(format_table("g,x\n\"EU\",1\n\"NA\",2\n", {.missing_codes = Texts{"NA"}}), "g: 'EU' NA | x: 1 2");
}

TEST(MissingCodes, BareNaAmongCodesIsAmbiguous) {
  const std::string text = "g,y\nEU,1\nNA,2\nAS,4\n";
  for (const char* formula : {"y ~ g", "y ~ factor(g)", "y ~ I(g == 'EU')"}) {
    EXPECT_CONTAINS(get_frame_error(formula, load_table(text)), "line 3, column \"g\": NA could be");
  }
  EXPECT_EQ(get_frame_error("y ~ . - g", load_table(text)), "");
  EXPECT_EQ(make_frame("y ~ g", load_table(text, {.missing_codes = Texts{}}))->rows, 3U);
  EXPECT_EQ(make_frame("y ~ g", load_table(text, {.missing_codes = Texts{"NA"}}))->rows, 2U);
  EXPECT_EQ(get_frame_error("y ~ g", load_table("g,y\nYES,1\nNA,2\nNO,4\n")), "");
}

TEST(SkippedLines, KeepLineNumbers) {
  for (const std::string_view end : {"\n", "\r\n", "\r"}) {
    const std::string text = std::format("a \"title{0}x,y{0}s,V{0}1,2{0}1,2,3{0}\"{0}3,5{0}", end);
    const Table table = load_table(text, {.skip_lines = {{5, 6}, {1}, {3}}, .chunk_bytes = 5});
    EXPECT_EQ(format_table(table), "x: 1 3 | y: 2 5");
    EXPECT_EQ(table.format_location(1), "line 7");
  }
  const std::string long_text = "x,y\r\n" + repeat_text("1,2\r\n", 30'000) + "bad\r\n3,4\r\n";
  EXPECT_EQ(load_table(long_text, {.skip_lines = {{30'002}}}).rows(), 30'001U);
  EXPECT_EQ(format_table("x\n1\n2\n\n3\n", {.keep_empty_rows = true, .skip_lines = {{3}}}), "x: 1 NA 3");
  EXPECT_CONTAINS(format_table("x\n1\n", {.skip_lines = {{3}}}), "ends before");
  EXPECT_CONTAINS(format_table("x\n1\n", {.skip_lines = {{2, 1}}}), "ascending order");
}

TEST(Footer, IsSkippedAndKept) {
  const Table table = load_table("x\ty\n1\t2\n3\t5\n\n\"---\"\n" + repeat_text("A note, with a comma\n", 9));
  EXPECT_EQ(format_table(table), "x: 1 3 | y: 2 5");
  ASSERT_EQ(table.footer.size(), 10U);
  EXPECT_EQ(table.footer[0], "---");
  EXPECT_EQ(load_table("x,y\n1,2\n3,5\n4,4\nSource: ONS,\n").footer, Texts{"Source: ONS"});
  EXPECT_EQ(load_table("x,g\n1,a\n2,\"b\nc\"\nEnd\n").footer, Texts{"End"});
  EXPECT_EQ(format_table("g,x\na,1\nb,\n"), "g: 'a' 'b' | x: 1 NA");
  EXPECT_CONTAINS(format_table("x,y\n1,2\n3,5\n7\n"), "line 4");
  EXPECT_CONTAINS(format_table("x,y\n1,2\nnote\n3,5\n"), "line 3");
}

TEST(DittoMarks, DoNotMergeRows) {
  for (const char* text : {"g,x\na,1\n\",2\n\",3\nb,4\n", "x,g,y\n1,a,1\n2,\",2\n3,\",3\n4,b,4\n",
                           "x,g\n1,a\n2,\"\n3,\"\n4,b\n", "g x\na 1\n\" 2\n\" 3\nb 4\n"}) {
    EXPECT_CONTAINS(format_table(text), "line 3: a quotation mark") << text;
  }
  EXPECT_EQ(format_table("x,g\n1,\"\nHello, all\n\"\n2,b\n"), "x: 1 2 | g: 'Hello, all' 'b'");
}

TEST(ThousandsMarks, AreAmbiguousBesideShortIntegers) {
  for (const std::string& text :
       {std::string{"x,y\n1,2.837\n2,577\n"}, std::string{"x y\n1 577\n2 2.837\n"},
        "x,y\n" + repeat_text("1,577\n", 1100) + "2,2.837\n", "x,y\n" + repeat_text("1,2.837\n", 1100) + "2,577\n"}) {
    EXPECT_CONTAINS(format_table(text), "--decimal");
  }
  EXPECT_EQ(format_table("x\ty\n1\t2.837\n2\t577\n", {.decimal = ','}), "x: 1 2 | y: 2837 577");
  EXPECT_EQ(format_table("x,y\n1,2.837\n2,577\n5,1.5\n"), "x: 1 2 5 | y: 2.837 577 1.5");
  EXPECT_EQ(format_table("x,y\n1,2.837\n2,1.577\n"), "x: 1 2 | y: 2.837 1.577");
  for (const std::string_view first : {"1,577\n", "1,2.837\n"}) {
    EXPECT_EQ(load_table("x,y\n" + repeat_text(first, 1100) + "2,12\n2,0.5\n").columns[1].numbers.size(), 1102U);
  }
}

TEST(Totals, AreFoundByLabelAndSum) {
  EXPECT_EQ(find_total_lines("g,x\na,1\nb,7\nTOTAL:,8\n", {.columns = {"x"}}), Lines{4});
  EXPECT_EQ(find_total_lines("g,x\n\"Grand total\",40\na,12\nb,13\nc,14\n"), Lines{2});
  EXPECT_EQ(find_total_lines("g,x\na,1\nb,7\nMean,4\nSD,4.2\n"), Lines{4});
  EXPECT_EQ(find_total_lines("g,x\nа,10\nб,70\nИтого,80\nNote 1,\nNote 2,\nNote 3,\nNote 4,\n"), Lines{4});
  EXPECT_EQ(find_total_lines("g,x\nE,1\nE,2\nE Total,3\nW,5\nW Total,5\nN,2\nN,7\nN Total,9\nTotal,17\n"),
            (Lines{4, 6, 9, 10}));
  EXPECT_EQ(find_total_lines("g,x\nTotal,30\nF,10\nM,20\nTotal,70\nF,40\nM,30\n"), (Lines{2, 5}));
  EXPECT_EQ(find_total_lines("g,x\nF,10\nF,40\nM,20\nM,35\nTotal,30\nTotal,75\n"), (Lines{6, 7}));
  EXPECT_EQ(find_total_lines("g,n,rate\na,10,0.5\nb,30,0.1\nTotal,40,0.2\n", {.columns = {"rate"}}), Lines{4});
}

TEST(Totals, AreFoundWithoutALabelInTwoColumns) {
  EXPECT_EQ(find_total_lines("x,y\n100,2.5\n200,3\n400,1\n705,6.5\n"), Lines{5});
  EXPECT_EQ(find_total_lines("g,x,y\nUK,7,6.5\na,1,2.5\nb,2,3\nc,4,1\n"), Lines{2});
  EXPECT_EQ(find_total_lines("g,x,y\na,1,2.5\nb,2,3\nc,4,1\nUK,7,6.5\nNote,,\n"), Lines{5});
}

TEST(Totals, AreNotDetectedInDataRows) {
  for (const char* text :
       {"x\n1\n2\n3\n6\n", "x,y\n1,1\n2,1\n3,2\n4,4\n5,8\n", "x,y\n0,0\n1,1\n0,0\n1,1\n",
        "x,rate\n21,2\n32,3\n24,1\n25,2\n30,3\n27,1\n159,2\n", "fuel,x\nTotal,1\nShell,7\nTotal,3\n",
        "g,x\nALL,1.5\nALL,-2\nALL,0.7\nAML,2.5\nAML,-1\n", "firm,x\nBP,20\nShell,31\nEni,9\nTotal,18\n",
        "g,x\nPoor,1\nAverage,2\nGood,3\nAverage,2\n"}) {
    EXPECT_EQ(find_total_lines(text), Lines{}) << text;
  }
}

TEST(Totals, AreRejectedOnlyIfFitted) {
  const std::string text = "g,x,y\na,1,10\nb,2,12\nc,4,15\nTotal,7,37\n";
  const Table table = load_table(text);
  EXPECT_CONTAINS(get_frame_error("y ~ x", table), "line 5: the row labelled \"Total\"");
  EXPECT_CONTAINS(format_table("year,y\n1,2\n2,3\nTotal,5\n"), "--skip-lines");
  EXPECT_EQ(get_frame_error("y ~ x", load_table(text, {.keep_totals = true})), "");
  const auto frame = make_frame("y ~ x", table, {.subset = "g != 'Total'"});
  ASSERT_TRUE(frame);
  EXPECT_EQ(make_frame(frame->recipe, table)->rows, 4U);
}

TEST(Identifiers, LongIntegersStayDistinct) {
  const Texts ids{"-9007199254740993",   "7",
                  "1000000000000001",    "1000000000000002",
                  "910020030040050001",  "910020030040050002",
                  "9999999999999999998", "9999999999999999999"};
  std::string text = "id,y\n";
  for (const std::string& id : ids) text += id + ",1\n";
  const Table table = load_table(text, {.chunk_bytes = 20});
  const auto frame = make_frame("y ~ factor(id)", table, {.cluster = "id"});
  ASSERT_TRUE(frame) << frame.error().message;
  EXPECT_EQ(frame->recipe.variables[0].levels, ids);
  EXPECT_EQ(frame->clusters, ids.size());
  for (const char* subset : {"id == 910020030040050002", "id %in% c(910020030040050002)", "id == '910020030040050002'",
                             "id > 910020030040050001 & id < 1e18"}) {
    EXPECT_EQ(make_frame("y ~ 1", table, {.subset = subset})->kept_rows, Lines{5}) << subset;
  }
  const auto pair = make_frame("y ~ factor(id)", table, {.subset = "id %in% c(7, 910020030040050001)"});
  EXPECT_CONTAINS(make_frame(pair->recipe, load_table("id\n910020030040050003\n")).error().message,
                  "without the level");
}

TEST(Identifiers, TwoSpellingsOfOneNumberAreAmbiguous) {
  for (const auto& [one, other] : {std::pair{"1.1", "1.10"},
                                   {"007", "7"},
                                   {"12E3", "12000"},
                                   {"+7", "7"},
                                   {"000000000012", "00000000012"},
                                   {"89014103211118510720", "89014103211118510721"}}) {
    const std::string text = std::format("id,y\n{},1\n{}{},2\n", one, repeat_text("5,1\n", 1100), other);
    const Table table = load_table(text, {.chunk_bytes = 500});
    for (const char* formula : {"y ~ factor(id)", "y ~ ordered(id)", "y ~ relevel(id, 5)"}) {
      EXPECT_CONTAINS(get_frame_error(formula, table), "line 1103, column \"id\"") << one;
    }
    EXPECT_CONTAINS(get_frame_error("y ~ 1", table, {.cluster = "id"}), "--text-columns");
    EXPECT_EQ(get_frame_error("y ~ id + factor(as.numeric(id))", table), "");
    EXPECT_EQ(make_frame("y ~ id", load_table(text, {.text_columns = {"id"}}))->coefficient_names.size(), 3U);
  }
  const auto fitted = make_frame("y ~ factor(id)", load_table("id,y\n1,1\n2,5\n"));
  EXPECT_TRUE(make_frame(fitted->recipe, load_table("id\n1\n1.0\n")));
  EXPECT_EQ(get_frame_error("y ~ factor(id)", load_table("id,y\n007,1\n12,2\n1.50,4\n 12,1\n1e+05,9\n")), "");
}

// The expected day and second counts are R's.
TEST(Dates, AreDaysOrSecondsSince1970) {
  const Table table = load_table(
      "iso,us,stamp,digits\n2024-02-29,2/29/2024,2024-02-29T23:30:00.5-01:00,20240229\n"
      "1969-12-31,12/31/1969,1969-12-31 12:00,19691231\n");
  for (const char* expression : {"as.Date(iso)", "as.Date(us, format = '%m/%d/%Y')", "as.Date(us, '%m/%d/%Y')",
                                 "as.Date(digits)", "as.Date(digits, '%Y%m%d')", "as.numeric(iso)", "I(iso - 0)"}) {
    EXPECT_EQ(evaluate_expression(expression, table), (Numbers{19782, -1})) << expression;
  }
  EXPECT_EQ(evaluate_expression("as.POSIXct(stamp)", table), (Numbers{1709253000.5, -43200}));
  EXPECT_EQ(evaluate_expression("as.Date(stamp)", table), (Numbers{19783, -1}));
  EXPECT_EQ(evaluate_expression("as.POSIXct('1 Feb 1970 0:01:02.5', format = '%d %b %Y %H:%M:%OS')", table)[0],
            2678462.5);
  EXPECT_CONTAINS(get_frame_error("as.Date(us) ~ 1", table), "\"2/29/2024\" (line 2) is not an ISO date");
  EXPECT_CONTAINS(get_frame_error("as.Date(us, '%d/%m/%Y') ~ 1", table), "not a date in the format");
  for (const char* call : {"as.Date('2023-02-29')", "as.Date('1/5/24', '%m/%d/%Y')", "as.Date('1/5/2024', '%m/%d/%y')",
                           "as.POSIXct(stamp, tz = 'CET')", "as.Date(1709253000)", "as.Date(45294)"}) {
    EXPECT_NE(get_frame_error(std::string{call} + " ~ 1", table), "") << call;
  }
}

TEST(Dates, AsABareTermAreAmbiguous) {
  const Table table = load_table("iso,us,month,y\n2024-02-03,2/3/2024,Jan 2024,1\n2024-02-10,2/10/2024,Feb 2024,2\n");
  EXPECT_CONTAINS(get_frame_error("y ~ iso", table), "factor(iso). For a trend, write as.Date(iso)");
  EXPECT_CONTAINS(get_frame_error("y ~ us", table), "as.Date(us, format =");
  EXPECT_EQ(get_frame_error("y ~ factor(iso) + month + poly(iso, 1)", table), "");
  EXPECT_EQ(make_frame("y ~ factor(as.Date(us, '%m/%d/%Y'))", table)->recipe.variables[0].levels,
            (Texts{"2024-02-03", "2024-02-10"}));
}

TEST(Dates, KeepTheUnitOfTheFit) {
  const Table table = load_table("t,y\n1970-01-02 00:00:10,1\n1970-01-03 00:00:00,2\n");
  const auto frame = make_frame("y ~ s(t)", table, {.allow_smooths = true});
  ASSERT_TRUE(frame) << frame.error().message;
  EXPECT_EQ(frame->smooth_values[0].x[0][0], 86410);
  EXPECT_EQ(make_frame(frame->recipe, load_table("t\n1970-01-03\n"))->smooth_values[0].x[0][0], 172800);
}

TEST(Dates, AreNeverComparedOutOfOrder) {
  const Table table = load_table("iso,us,y\n2024-02-05,2/5/2024,1\n2024-10-05,10/5/2024,2\n");
  for (const char* condition :
       {"iso > '2024-03-01'", "iso > '2024-03'", "as.Date(iso) > '2024-3-1'", "iso > as.Date('2024-03-01')",
        "as.Date(us, '%m/%d/%Y') - 1 == '2024-10-04'", "as.Date(iso) > as.POSIXct('2024-02-05 12:00')"}) {
    EXPECT_EQ(evaluate_expression(condition, table), (Numbers{0, 1})) << condition;
  }
  for (const char* subset : {"us >= '3/1/2024'", "us < '2024-03-01'", "iso > '3/1/2024'", "iso > '2024-3-1'"}) {
    EXPECT_CONTAINS(get_frame_error("y ~ 1", table, {.subset = subset}), "as.Date(") << subset;
  }
}

TEST(TermAlgebra, RejectsArithmeticOutsideI) {
  const Table table = load_table("x,z,y\n1,5,1\n2,3,2\n");
  for (const std::string term : {"1/x", "x^2", "log(x)^2", "(x - 1)^2", "-1/x", "1/(x + z)", "x * x", "x/2", "1 * x"}) {
    EXPECT_CONTAINS(get_frame_error("y ~ z + " + term, table), "I(" + term + ")");
  }
  EXPECT_EQ(get_frame_error("y ~ (x + z)^2 + (1 + x):z + .^2 + x/z", table), "");
}

}  // namespace
}  // namespace wilks
