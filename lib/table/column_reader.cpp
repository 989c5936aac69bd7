#include "column_reader.hpp"

#include <format>
#include <set>

#include "cells.hpp"
#include "dates.hpp"
#include "malformed_numbers.hpp"
#include "names.hpp"

namespace wilks::internal::reading {
namespace {

/// `codes` has the code of each of the chunk's rows.
void append_values(const ChunkColumn& chunk_column, bool as_text, std::span<const Code> codes, Column& column) {
  if (!as_text) {
    if (!chunk_column.rounding_errors.empty()) {
      column.rounding_errors.resize(column.numbers.size());
      column.rounding_errors.append_range(chunk_column.rounding_errors);
    }
    column.numbers.append_range(chunk_column.numbers);
    if (!column.rounding_errors.empty()) column.rounding_errors.resize(column.numbers.size());
    return;
  }
  column.codes.append_range(codes);
}

/// Whether a column's first rows are many, nearly all distinct, and not integers.
bool looks_continuous(const Layout& layout, Index index) {
  constexpr Index min_row_count = 50;
  std::set<std::string_view> fractions;
  for (const Record& row : layout.first_rows) {
    if (row.cell(index).find_first_of(".,") != std::string_view::npos) fractions.insert(row.cell(index));
  }
  return layout.first_rows.size() >= min_row_count && 4 * fractions.size() > 3 * layout.first_rows.size();
}

}  // namespace

ColumnReader::ColumnReader(std::string name, Index index, const Layout& layout,
                           const DecimalMarkEvidence& file_evidence, const ColumnOptions& options)
    : name_(std::move(name)),
      plan_{index},
      file_evidence_(file_evidence),
      layout_(&layout),
      options_(options),
      checks_collisions_(options.checks_collisions ? *options.checks_collisions : !looks_continuous(layout, index)),
      level_counter_(layout, options.max_level_count) {
  std::vector<std::string_view> cells;
  for (const Record& row : layout.first_rows) {
    if (!layout.missing_codes.matches(row.cell(index))) cells.push_back(row.cell(index));
  }
  DecimalMarkEvidence column_evidence;
  for (const std::string_view cell : cells) column_evidence.add(cell);
  choose_notation(column_evidence);
  const auto is_number = [&](std::string_view cell) { return parse_number(cell, plan_.notation).has_value(); };
  plan_.as_text = options.keep_as_text || !std::ranges::all_of(cells, is_number);
  assumes_decimal_point_ = options.decimal == 0 && column_evidence.point_or_thousands && !column_evidence.point &&
                           !column_evidence.long_integer && !file_evidence.point;
  plan_.tracks_formats = checks_collisions_ || assumes_decimal_point_;
}

void ColumnReader::choose_notation(const DecimalMarkEvidence& column_evidence) {
  plan_.notation = options_.decimal != 0
                       ? Notation{options_.decimal, true}
                       : Notation{choose_decimal_mark(column_evidence, file_evidence_, layout_->separator)};
}

void ColumnReader::scan(const ChunkColumn& chunk_column, const Chunk& chunk, Index line, Column* column) {
  std::span<const Code> codes;
  if (plan_.as_text) {
    codes = level_counter_.add_levels(chunk_column, chunk, line, plan_.notation);
    // Retained codes are counted at the end, when the counts can stay in cache.
    if (column == nullptr) level_counter_.count_codes(codes);
    has_values_ = has_values_ || !level_counter_.counts.empty();
  } else {
    has_text_ = has_text_ || chunk_column.has_text;
    record_first_and_last_numbers(chunk_column.numbers, chunk, line);
    formats_.merge(chunk_column.formats);
    sums_.add(chunk_column.sums);
  }
  if (column != nullptr) append_values(chunk_column, plan_.as_text, codes, *column);
}

void ColumnReader::record_first_and_last_numbers(std::span<const double> numbers, const Chunk& chunk, Index line) {
  const auto locate = [&](Index row) { return LocatedNumber{line + chunk.row_lines[row], numbers[row]}; };
  Index end = numbers.size();
  while (end > 0 && is_nan(numbers[end - 1])) --end;
  if (end == 0) return;
  last_number_ = locate(end - 1);
  if (first_number_.line == 0) {
    first_number_ = locate(static_cast<Index>(std::ranges::find_if_not(numbers, is_nan<double>) - numbers.begin()));
  }
  has_values_ = true;
}

bool ColumnReader::append(const ChunkColumn& chunk_column, Column& column) const {
  if (appends_seconds_) {
    const auto seconds = level_counter_.parse_instants(chunk_column);
    if (seconds) column.numbers.append_range(*seconds);
    return seconds.has_value();
  }
  const auto codes = level_counter_.find_codes(chunk_column);
  if (codes) append_values(chunk_column, plan_.as_text, *codes, column);
  return codes && !chunk_column.has_text;
}

bool ColumnReader::revise_plan() {
  const bool drops_quoted_na = plan_.as_text && is_quoted_na_missing();
  if (!drops_quoted_na) {
    const bool as_text = choose_type();
    // Only a file that is changing needs a fourth revision.
    if (as_text == plan_.as_text || ++revisions_ > 3) return false;
    plan_.as_text = as_text;
  }
  sums_ = {};
  formats_ = {};
  first_number_ = {};
  has_text_ = false;
  const bool keeps_quoted_na = level_counter_.keeps_quoted_na && !drops_quoted_na;
  level_counter_.clear();
  level_counter_.keeps_quoted_na = keeps_quoted_na;
  return true;
}

/// Returns whether the column must be read as text, and updates the notation from its levels.
bool ColumnReader::choose_type() {
  // An integer after the first rows can make the decimal point ambiguous. Only the levels can resolve that.
  if (!plan_.as_text) return has_text_ || (revisions_ == 0 && assumes_decimal_point_ && formats_.has_integer());
  DecimalMarkEvidence column_evidence;
  for (const std::string& level : level_counter_.levels.texts()) column_evidence.add(level);
  choose_notation(column_evidence);
  const auto is_number = [&](const std::string& level) { return parse_number(level, plan_.notation).has_value(); };
  const bool may_be_numbers =
      !options_.keep_as_text && revisions_ < 2 && std::ranges::all_of(level_counter_.levels.texts(), is_number);
  return has_values_ && !may_be_numbers;
}

/// Whether a quoted NA was counted as a level among numbers, dates or logical values, where it cannot be one.
bool ColumnReader::is_quoted_na_missing() const {
  const std::vector<std::string>& levels = level_counter_.levels.texts();
  if (!layout_->missing_codes.is_default() || !level_counter_.keeps_quoted_na) return false;
  if (levels.size() < 2 || level_counter_.levels.find("NA") == missing_code) return false;
  return std::ranges::all_of(levels, [&](const std::string& level) {
    return level == "NA" || is_one_of(to_lower_case(level), {"true", "false"}) ||
           (!options_.keep_as_text && parse_any_number(level)) || !find_date_format({&level, 1}).empty();
  });
}

bool ColumnReader::has_too_many_time_stamps() const {
  const auto is_iso = [](const std::string& level) { return parse_iso_instant(level).has_value(); };
  return level_counter_.exceeds_limit && level_counter_.overflow_is_iso &&
         std::ranges::all_of(level_counter_.levels.texts(), is_iso);
}

Expected<void> ColumnReader::finish(const Input& input, Column& column, bool will_append) {
  column.name = name_;
  if (has_text_) return input.make_changed_file_error();
  appends_seconds_ = will_append && has_too_many_time_stamps();
  if (appends_seconds_) {
    column.time_unit = TimeUnit::seconds;
    level_counter_.clear();
    return {};
  }
  level_counter_.count_codes(column.codes);
  if (auto error = check_levels(input, column)) return *error;
  LevelSet levels = std::move(level_counter_.levels);
  level_counter_.clear();
  remap_codes(column.codes, levels.sort());
  if (will_append) level_counter_.levels = levels;
  column.levels = std::move(levels).release();
  return {};
}

/// Sets Column::doubt and Column::ambiguity where they apply. Returns an error that invalidates the whole table.
std::optional<Failure> ColumnReader::check_levels(const Input& input, Column& column) const {
  const std::vector<std::string>& levels = level_counter_.levels.texts();
  const auto make_level_error = [&](Index level, const std::string& message) {
    return input.make_line_error(level_counter_.first_lines[level], ", column " + quote_for_message(name_) + message);
  };
  for (Index level = 0; level < levels.size(); ++level) {
    if (!is_utf8(levels[level])) return make_level_error(level, encoding_message);
  }
  if (const auto malformed = options_.keep_as_text
                                 ? std::nullopt
                                 : detect_malformed_number(levels, level_counter_.counts, plan_.notation, name_)) {
    column.doubt = make_level_error(malformed->level, ": " + malformed->message);
  }
  // A writer that quotes all text leaves only missing values unquoted.
  if (level_counter_.unquoted_na_line != no_index && level_counter_.has_unquoted_level &&
      could_include_na_code(levels)) {
    column.ambiguity = input.make_line_error(
        level_counter_.unquoted_na_line,
        std::format(", column {}: NA could be a missing value, or a code like {}. Pass --na NA if it is missing, or "
                    "--na '' if it is a code.",
                    quote_for_message(name_), quote_for_message(levels.front())));
  }
  if (!level_counter_.exceeds_limit) return std::nullopt;
  return column.doubt.value_or(make_level_error(
      levels.size() - 1, ": there are too many different texts. If they identify rows, leave the column out."));
}

}  // namespace wilks::internal::reading
