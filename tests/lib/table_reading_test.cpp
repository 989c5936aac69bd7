// The reader's internals: exact numbers, chunks, threads and streams.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <format>
#include <fstream>
#include <random>

#include "lib/table/table_stream.hpp"
#include "lib/thread_pool.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/table_text.hpp"

namespace wilks {
namespace {

/// A text with line ends inside quotes and blank lines, and what it holds.
struct MultilineCsvFile {
  std::string text = "x,note,late\n";
  std::vector<std::string> notes;
  std::vector<std::string> locations;
  std::string path = testing::TempDir() + "wilks-" + std::to_string(std::random_device{}()) + ".csv";

  explicit MultilineCsvFile(Index rows) {
    std::mt19937 random{1};
    for (Index row = 0, line = 2; row < rows; ++row, ++line) {
      locations.push_back("t, line " + std::to_string(line));
      const bool spans_lines = random() % 5 == 0;
      notes.push_back(spans_lines ? "a\n1,b,2\nc" : "a rather long level " + std::to_string(random() % 40));
      text += std::to_string(row % 97) + ",\"" + notes.back() + "\"," + (row == rows - 9 ? "oops" : "1.5");
      const bool has_blank = random() % 7 == 0;
      text += has_blank ? "\r\n\r\n" : "\n";
      line += (spans_lines ? 2 : 0) + (has_blank ? 1 : 0);
    }
    std::ofstream{path, std::ios::binary} << text;
  }
  ~MultilineCsvFile() { std::remove(path.c_str()); }

  void expect_rows(const Table& table, Index first) const {
    for (Index row = 0; row < table.rows(); ++row) {
      ASSERT_EQ(table.columns[0].numbers[row], static_cast<double>((first + row) % 97));
      ASSERT_EQ(format_cell(table.columns[1], row), "'" + notes[first + row] + "'");
      ASSERT_EQ(table.format_location(row), locations[first + row]);
    }
    EXPECT_TRUE(std::ranges::is_sorted(table.columns[1].levels));
    EXPECT_EQ(table.columns[2].levels, (std::vector<std::string>{"1.5", "oops"}));
    EXPECT_TRUE(
        table.columns[2].doubt.value().message.starts_with(locations[locations.size() - 9] + ", column \"late\""));
  }
};

TEST(ReadTable, NumbersMatchStrtodBitForBit) {
  std::mt19937 random{2};
  const auto digits = [&](Index count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + random() % 10);
    return text;
  };
  std::vector<std::string> cells{"-0", "1e-400", "4.9e-324", "1e400", ".5", "9007199254740993", "9999999.9999999"};
  while (cells.size() < 5000) {
    cells.push_back((random() % 2 == 0 ? "-" : "") + digits(1 + random() % 10) +
                    (random() % 5 != 0 ? "." + digits(1 + random() % 12) : "") +
                    (random() % 9 == 0 ? "e-" + digits(2) : ""));
  }
  for (const char mark : {'.', ','}) {
    std::string text = "x;y\n";
    for (const std::string& cell : cells) text += cell + ";1\n";
    std::replace(text.begin(), text.end(), '.', mark);
    test::on_each_instruction_set([&] {
      const auto table = parse_table(text);
      ASSERT_EQ(table->columns[0].numbers.size(), cells.size());
      for (Index row = 0; row < cells.size(); ++row) {
        ASSERT_EQ(std::bit_cast<std::uint64_t>(table->columns[0].numbers[row]),
                  std::bit_cast<std::uint64_t>(std::strtod(cells[row].c_str(), nullptr)))
            << cells[row];
      }
    });
  }
}

// A column takes the one-word kernel until its first long cell. The row counts leave each remainder of a Pack.
TEST(ReadTable, ShortNumbersMatchStrtodBeforeAndAfterALongOne) {
  std::mt19937 random(3);
  for (Index row_count = 1; row_count < 300; row_count += row_count < 20 ? 1U : 37U) {
    std::vector<std::string> cells;
    std::string text = "x,y\n";
    for (Index row = 0; row < row_count; ++row) {
      std::string cell = std::to_string(1000000 + random() % 9000000).substr(0, 1 + random() % 6);
      if (const Index mark = random() % cell.size(); mark > 0) cell.insert(mark, ".");
      cells.push_back(row == 200 ? "1234.56789" : random() % 2 == 0 ? cell : '-' + cell);
      text += cells.back() + ",0.5\n";
    }
    test::on_each_instruction_set([&] {
      const auto table = parse_table(text, {.decimal = '.', .keep_totals = true});
      ASSERT_EQ(table->columns[0].numbers.size(), row_count);
      for (Index row = 0; row < row_count; ++row)
        ASSERT_EQ(table->columns[0].numbers[row], std::strtod(cells[row].c_str(), nullptr)) << cells[row];
    });
  }
}

TEST(ReadTable, RejectsMalformedNumbers) {
  std::string start = "x,y\n";
  for (int row = 0; row < 1001; ++row) start += "1,2\n";
  for (const char* cell :
       {"-", "--1", "1-", "1.2.3", "1:5", "1/2", "-.", "1.2345678x", "1234567x", "1 2", "0x10", "1e", "1é"}) {
    EXPECT_TRUE(parse_table(start + cell + ",2\n", {.separator = ','})->columns[0].doubt) << cell;
  }
}

TEST(ReadTable, ResultIsIndependentOfChunkSizeAndThreadCount) {
  const MultilineCsvFile file{1200};
  for (const Index workers : {1U, 2U, 7U}) {
    ThreadPool pool{workers};
    for (const Index chunk_bytes : {23U, 1000U, 1'000'000U}) {
      const auto table = read_table(file.path, {.executor = &pool, .chunk_bytes = chunk_bytes, .source = "t"});
      ASSERT_TRUE(table) << table.error().message;
      ASSERT_EQ(table->rows(), 1200U);
      file.expect_rows(*table, 0);
    }
  }
}

TEST(ReadTable, ARareIrregularLineIsFoundAmongRegularOnes) {
  const std::vector<std::pair<std::string, std::string>> cells = {
      {"plain", "plain"},  {R"("quoted")", "quoted"}, {R"("a""b")", "a\"b"},
      {R"("a,b")", "a,b"}, {"5\" pipe", "5\" pipe"},  {"\"two\nlines\"", "two\nlines"}};
  std::mt19937 random(5);
  for (const std::string line_end : {"\n", "\r\n"}) {
    std::string text = "x,label" + line_end;
    std::vector<std::string> labels;
    for (Index row = 0; row < 1500; ++row) {
      const auto& [raw, label] = cells[random() % (random() % 40 == 0 ? cells.size() : 3)];
      const Index irregularity = random() % 200;
      text += std::format("{},{}{}", row, raw, irregularity == 0 ? "\r" : line_end);
      if (irregularity < 3) text += (irregularity == 1 ? "" : ",") + line_end;
      labels.push_back(label);
    }
    test::on_each_instruction_set([&] {
      const auto table = parse_table(text, {.chunk_bytes = 300});
      ASSERT_TRUE(table) << table.error().message;
      ASSERT_EQ(table->rows(), labels.size());
      EXPECT_EQ(table->columns[1].codes, text_column("", labels).codes);
      for (Index row = 0; row < labels.size(); ++row)
        ASSERT_EQ(table->columns[0].numbers[row], static_cast<double>(row));
    });
  }
}

TEST(ReadTable, ReportsTheFirstParseError) {
  std::string text = "x,y\n";
  for (int line = 2; line < 3000; ++line) text += line % 1100 == 0 ? "1\n" : "1,2\n";
  ThreadPool pool{3};
  EXPECT_TRUE(format_table(parse_table(text, {.executor = &pool, .chunk_bytes = 64})).starts_with("line 1100:"));
}

// It has a few chunks of about three rows, which fewer workers read than the pool has.
TEST(ReadTable, ReadsAWideTableInRounds) {
  constexpr Index column_count = 800, row_count = 20;
  std::string text;
  for (Index row = 0; row <= row_count; ++row) {
    for (Index j = 0; j < column_count; ++j)
      text += row == 0 ? "x" + std::to_string(j) + ',' : std::to_string(row + j) + ',';
    text.back() = '\n';
  }
  ThreadPool pool{5};
  const auto table = parse_table(text, {.executor = &pool, .chunk_bytes = 5000});
  ASSERT_EQ(table->rows(), row_count);
  for (Index row = 0; row < row_count; ++row)
    EXPECT_EQ(table->columns.back().numbers[row], static_cast<double>(row + column_count));
}

TEST(ReadTable, DetectsADecimalCommaAfterTheSample) {
  std::string text = "x;y\n";
  for (int row = 0; row < 2000; ++row) text += "1;2\n";
  const auto table = parse_table(text + "1,234;2\n0,5;2\n");
  ASSERT_EQ(table->columns[0].numbers.size(), 2002U);
  EXPECT_EQ(table->columns[0].numbers[2000], 1.234);
}

TEST(ReadTable, ReadErrorsGiveThePath) {
  EXPECT_EQ(read_table("no-such.csv").error().message, "Cannot read no-such.csv: No such file or directory.");
  EXPECT_EQ(read_table(".").error().message, "Cannot read .: Is a directory.");
}

TEST(TableStream, EachPassReturnsTheSameRows) {
  const MultilineCsvFile file{1200};
  ThreadPool pool{2};
  auto stream = TableStream::open(file.path, {.executor = &pool, .chunk_bytes = 700, .source = "t"}, 3000);
  ASSERT_TRUE(stream) << stream.error().message;
  EXPECT_EQ(stream->rows(), 1200U);
  const std::vector<std::string> levels = stream->batch().columns[1].levels;
  for (int pass = 0; pass < 2; ++pass, stream->rewind()) {
    Index rows_read = 0;
    for (auto rows = stream->next(); rows && *rows > 0; rows_read += *rows, rows = stream->next()) {
      EXPECT_LT(*rows, 200U);
      EXPECT_EQ(stream->batch().columns[1].levels, levels);
      file.expect_rows(stream->batch(), rows_read);
    }
    EXPECT_EQ(rows_read, 1200U);
  }
}

TEST(TableStream, DetectsAModifiedFile) {
  MultilineCsvFile file{50};
  auto stream = TableStream::open(file.path);
  file.text[file.text.find("rather")] = 'R';
  std::ofstream{file.path, std::ios::binary} << file.text;
  EXPECT_TRUE(stream->next().error().message.contains("changed"));
}

TEST(TableStream, RejectsInputThatNeedsUnboundedMemory) {
  const MultilineCsvFile file{0};
  std::string text = "id,x\n";
  for (int row = 0; row < 101'000; ++row) text += "a" + std::to_string(row) + "," + std::to_string(row) + "\n";
  std::ofstream{file.path} << text << "b,oops\n";
  EXPECT_NE(TableStream::open(file.path, {.columns = {"id"}}).error().message.find("too many"), std::string::npos);
  EXPECT_NE(TableStream::open(file.path, {.columns = {"x"}}).error().message.find("line 101002"), std::string::npos);
  EXPECT_FALSE(TableStream::open("-"));
}

TEST(TableLevels, SortByCodePointWithACommonPrefix) {
  std::mt19937 random{2};
  for (const std::string prefix : {"", "a long common prefix "}) {
    std::vector<std::string> cells(2000, prefix + 'a');
    std::string text = "x,g\n";
    for (std::string& cell : cells) {
      for (auto parts = random() % 6; parts > 0; --parts) cell += std::array{"b", "bbbbbbbb", "Z", "é"}[random() % 4];
      text += "1," + cell + '\n';
    }
    const Column read = parse_table(text, {.chunk_bytes = 500})->columns.at(1), expected = text_column("g", cells);
    EXPECT_EQ(read.levels, expected.levels);
    EXPECT_EQ(read.codes, expected.codes);
  }
}

TEST(TableLevels, DetectOneNonNumericCellAmongManyNumbers) {
  std::string text = "x,g\n";
  for (Index row = 0; row < 20'501; ++row) text += "1," + std::to_string(row) + '\n';
  const auto doubt = parse_table(text + "1,none\n1,7\n")->columns.at(1).doubt.value_or(Failure{});
  EXPECT_TRUE(doubt.message.starts_with("line 20503, column \"g\": \"none\" is not a number")) << doubt.message;
}

}  // namespace
}  // namespace wilks
