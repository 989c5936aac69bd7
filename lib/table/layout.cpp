#include "layout.hpp"

#include <format>
#include <set>

#include "cells.hpp"
#include "header.hpp"
#include "numbers.hpp"

namespace wilks::internal::reading {
namespace {

constexpr Index probe_bytes = Index{64} << 10;

/// Loads a prefix of the input that is long enough for a header and some rows.
bool load_head(const Input& input, Window& head) {
  for (Index length = probe_bytes;; length *= 4) {
    if (!head.load(input, 0, length)) return false;
    if (head.reaches_end() || length >= max_record_bytes) return true;
    const Sample sample = read_sample(head, {}, ',');
    if (sample.records.size() >= 20 || sample.ending != SplitStatus::needs_more_text) return true;
  }
}

std::optional<Failure> detect_unsupported_format(const Input& input, std::string_view head) {
  if (consume_prefix(head, {"PK\x03\x04", "\xD0\xCF\x11\xE0", "\x1F\x8B", "\x28\xB5\x2F\xFD", "PAR1\x15"})) {
    return input.make_line_error(1,
                                 ": this is a workbook or a compressed file, not text. Save it as CSV, or unpack it.");
  }
  if (head.substr(0, 2).contains('\0') || consume_prefix(head, {"\xFF\xFE", "\xFE\xFF"})) {
    return input.make_line_error(1, ": the text is not UTF-8. Save the file as UTF-8, or try --encoding UTF-16.");
  }
  return std::nullopt;
}

/// Skips a byte order mark and Excel's `sep=;` line, which sets `separator` if that is 0.
Position skip_prologue(std::string_view head, char& separator) {
  std::string_view rest = head;
  consume_prefix(rest, {"\uFEFF"});
  const Index start = head.size() - rest.size();
  if (!consume_prefix(rest, {"sep=", "SEP=", "\"sep="}) || rest.empty()) return {start, 1};
  if (!std::string_view{",;\t| :^~"}.contains(rest.front())) return {start, 1};
  if (separator == 0) separator = rest.front();
  return {find_next_line(head, start), 2};
}

/// Whether each row starts with a name that the header has no cell for, as R's write.table leaves it.
bool has_row_names(const Record& header, std::span<const Record> rows, char separator) {
  std::set<std::string_view> seen;
  Index longer = 0;
  for (const Record& row : rows) {
    if (row.cells.size() != header.cells.size() + 1) continue;
    if (!seen.insert(row.cell(0)).second) return false;
    if (row.get_extent() == row.cells.size()) ++longer;
    if (row.starts_quoted) continue;
    // An unquoted comma in a number or a text also makes one cell too many.
    const bool is_row_number = row.cell(0) == std::to_string(seen.size());
    if (header.cells.size() == 1 && (separator == ',' || !is_row_number)) return false;
    if (separator == ',' && !is_row_number) return false;
  }
  return longer > 0 && 2 * seen.size() > rows.size();
}

/// Scores a separator by the regularity of the first lines. Returns 0 if it does not split the header.
double score_separator(const Window& head, Position start, char separator) {
  if (!head.text().contains(separator)) return 0;
  std::vector<Record> records = read_sample(head, start, separator).records;
  remove_footer(records, separator);
  if (records.empty()) return 0;
  const SampleProfile profile{records, separator};
  if (profile.width() == 1) return separator != ' ' && records.front().cells.size() > 1 ? 0.01 : 0;
  const Index header = profile.find_header();
  if (header != no_index && records[header].cells.size() == 1 &&
      !has_row_names(records[header], std::span{records}.subspan(header + 1), separator)) {
    return 0;
  }
  return profile.get_regularity() * (separator == ' ' ? 0.7 : 1);  // Spaces are the likeliest to be there by chance.
}

/// Returns the separator with the highest score. For a single column it is a tab, which is the rarest inside cells.
char find_separator(const Window& head, Position start) {
  char best = '\t';
  double best_score = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    const double score = score_separator(head, start, separator);
    if (score <= best_score) continue;
    best = separator;
    best_score = score;
  }
  return best;
}

Index find_data_end(const Input& input, char separator) {
  const std::string filler = std::string{" \t\r\n\x1A"} + separator;
  Window tail;
  for (Index end = input.size; end > 0; end = tail.begin()) {
    const Index length = std::min(end, probe_bytes);
    if (!tail.load(input, end - length, length)) return end;
    const Index last = tail.text().find_last_not_of(filler);
    if (last != std::string_view::npos) return tail.begin() + last + 1;
  }
  return 0;
}

Layout make_layout(Record header, std::span<const Record> rows, char separator, Index typical_cell_count) {
  if (separator == ' ' && header.cells.size() == typical_cell_count + 1 && header.cell(0) == "#") {
    header.cells.erase(header.cells.begin());  // As NumPy writes it.
  }
  if (has_row_names(header, rows, separator)) header.cells.insert(header.cells.begin(), "");
  Layout layout{
      .separator = separator, .names = header.cells, .named_column_count = header.get_extent(), .data = header.end};
  layout.typical_cell_count = std::max(typical_cell_count, layout.named_column_count);
  layout.last_column_has_empty_cells =
      std::ranges::any_of(rows, [&](const Record& row) { return row.cell(layout.named_column_count - 1).empty(); });
  layout.first_rows.assign(rows.begin(), rows.end());
  return layout;
}

/// SampleProfile recognizes only the default missing-value codes, so this replaces the others by NA.
std::vector<Record> normalize_missing_cells(std::vector<Record> records, const MissingCodes& missing_codes) {
  for (Record& record : records) {
    for (std::string& cell : record.cells) {
      if (!cell.empty() && missing_codes.matches(cell)) cell = "NA";
    }
  }
  return records;
}

void locate_footer(const Input& input, bool allows_padding, Layout& layout) {
  if (layout.named_column_count < 2) return;
  layout.footer = find_footer(input, layout.data.byte, layout.data_end, layout.separator, allows_padding);
  if (layout.footer.empty()) return;
  layout.data_end = layout.footer.front().byte;
  std::erase_if(layout.first_rows, [&](const Record& row) { return row.start.byte >= layout.data_end; });
}

Failure make_no_records_error(const Input& input, const Sample& sample) {
  if (sample.ending == SplitStatus::open_quote) return input.make_line_error(sample.last_line, open_quote_message);
  if (sample.ending == SplitStatus::needs_more_text)
    return input.make_line_error(sample.last_line, long_record_message);
  return {(input.name.empty() ? "The table" : input.name) + " is empty."};
}

}  // namespace

Expected<Layout> find_layout(const Input& input, char separator, const MissingCodes& missing_codes) {
  Window head;
  if (!load_head(input, head)) return input.make_changed_file_error();
  if (auto format_error = detect_unsupported_format(input, head.text())) return *format_error;
  const Position start = skip_prologue(head.text(), separator);
  if (separator == 0) separator = find_separator(head, start);

  Sample sample = read_sample(head, start, separator);
  remove_footer(sample.records, separator);
  if (sample.records.empty()) return make_no_records_error(input, sample);
  const std::vector<Record> normalized = normalize_missing_cells(sample.records, missing_codes);
  const SampleProfile profile{normalized, separator};
  const Index index = profile.find_header();
  if (index == no_index) {
    return input.make_line_error(
        sample.records.front().start.line,
        ": the table starts with numbers, so it has no header. Add a line that names the columns.");
  }

  const Record& header = sample.records[index];
  const auto rows = std::span{sample.records}.subspan(index + 1);
  if (!std::ranges::all_of(header.cells, is_utf8)) return input.make_line_error(header.start.line, encoding_message);
  if (header.cells.size() > max_column_count) {
    return input.make_line_error(header.start.line,
                                 std::format(": the header has more than the limit of {} columns.", max_column_count));
  }
  if (!rows.empty() && profile.is_second_header(normalized[index + 1])) {
    return input.make_line_error(
        rows.front().start.line,
        std::format(
            ": a second header or a row of units is where numbers are expected. Keep one line of "
            "names above the data, or pass --skip-lines {}. If the words mark missing values, name them with --na.",
            rows.front().start.line));
  }
  Layout layout = make_layout(header, rows, separator, profile.width());
  layout.data_end = find_data_end(input, separator);
  layout.missing_codes = missing_codes;
  // In a text column, a padded note is indistinguishable from a row whose other values are missing.
  locate_footer(input, profile.is_numeric_column(0), layout);
  return layout;
}

}  // namespace wilks::internal::reading
