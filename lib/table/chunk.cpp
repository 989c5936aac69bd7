#include "chunk.hpp"

#include <format>
#include <numeric>

#include "cells.hpp"
#include "delimiters.hpp"

namespace wilks::internal::reading {
namespace {

/// Returns the number of bytes to read beyond a chunk, to complete its last record.
Index get_read_margin(const Layout& layout) { return 4096 + 32 * layout.names.size(); }

bool is_plain(char byte) { return byte > '"' && byte <= '~'; }

/// A fast sufficient test that a raw cell has no padding and no quotes.
bool is_stripped(std::string_view raw) { return !raw.empty() && is_plain(raw.front()) && is_plain(raw.back()); }

bool is_empty_cell(std::string_view raw) { return !is_stripped(raw) && strip_cell(raw).empty(); }

bool is_empty_from(const RawCells& cells, Index first) {
  for (Index index = first; index < cells.count; ++index) {
    if (!is_empty_cell(cells[index])) return false;
  }
  return true;
}

/// Trailing empty cells may be added or omitted, unless that could hide an extra or missing separator.
bool is_ragged(const RawCells& cells, const Layout& layout) {
  if (cells.count < layout.named_column_count || !is_empty_from(cells, layout.names.size())) return true;
  if (cells.count == layout.typical_cell_count) return false;
  if (cells.count < layout.typical_cell_count)
    return cells.count == layout.named_column_count && is_empty_cell(cells[cells.count - 1]);
  return layout.last_column_has_empty_cells && cells.count > layout.names.size();
}

bool repeats_header(const RawCells& cells, const Layout& layout) {
  if (layout.named_column_count < 2) return false;
  for (Index index = layout.named_column_count; index-- > 0;) {
    const std::string_view raw = cells[index];
    if ((is_stripped(raw) ? raw : strip_cell(raw)) != layout.names[index]) return false;
  }
  return true;
}

std::string format_ragged_row_message(Index cells, const Layout& layout) {
  const Index expected = cells == layout.named_column_count ? layout.typical_cell_count : layout.named_column_count;
  const std::string counts = std::format(": the row has {}{} where the table has {} columns. ", cells,
                                         cells == 1 ? " cell" : " cells", expected);
  if (cells < expected) {
    return counts + "Add the missing cells, as NA if they are unknown, or ignore the line with --skip-lines.";
  }
  return counts +
         "Put quotes around a cell that holds the separator, set the separator with --separator, or ignore the line "
         "with --skip-lines.";
}

constexpr Index prefetch_interval = 4;
constexpr Index prefetch_lead = 16;

/// The rows of a wide table are more streams than the processor prefetches.
void prefetch_later_cells(const RawCells& cells) {
  for (Index row = 0; row < cells.count; ++row) {
    const Offset* const start = cells.starts + row * cells.stride;
    WILKS_PREFETCH(cells.text + start[prefetch_lead]);
    WILKS_PREFETCH(start + 2 * prefetch_lead);
  }
}

}  // namespace

void Chunk::read(Index first, Index limit, std::span<const ColumnPlan> plans) {
  begin = first;
  for (Index margin = get_read_margin(layout_);; margin = std::min(4 * margin, max_record_bytes)) {
    if (!window_.load(input_, first, limit - first + margin)) {
      parse_error = {0, ": the file changed, or could no longer be read, while it was in use."};
      return;
    }
    if (split(limit)) return convert(plans);
    if (margin >= max_record_bytes) {
      parse_error = {lines, long_record_message};
      return;
    }
  }
}

void Chunk::read_speculatively(Index first, Index limit, std::span<const ColumnPlan> plans) {
  begin = no_index;
  if (!window_.load(input_, first - 1, limit - first + get_read_margin(layout_))) return;
  begin = window_.begin() + find_next_line(window_.text(), 0);
  if (begin < limit && split(limit)) return convert(plans);
  begin = no_index;
}

void Chunk::limit_raw_cells(Index max_count) {
  for (ChunkColumn& column : columns) {
    if (column.get_distinct_count() > max_count) column.clear_raw_cells();
  }
}

RawCells Chunk::get_row(Index row) const {
  return {window_.text().data(), starts_.data() + row * stride_, layout_.names.size()};
}

/// Splits the whole chunk at once if each of its lines is a row of data with a cell for each name, as is usual.
bool Chunk::split_regular_rows(Index limit) {
  const Index cell_count = layout_.names.size();
  if (layout_.separator == ' ' || layout_.typical_cell_count != cell_count) return false;
  const Index first = begin - window_.begin();
  const std::string_view text = window_.text().substr(0, find_next_line(window_.text(), limit - 1 - window_.begin()));
  if (text.size() < first + 2 || !text.ends_with('\n')) return false;
  const std::string_view line_end = text.ends_with("\r\n") ? "\r\n" : "\n";

  starts_.truncate(0);
  starts_.add(first);
  const std::optional<Index> line_end_byte_count = find_delimiters(text, first, layout_.separator, starts_);
  stride_ = cell_count + line_end.size() - 1;
  lines = (starts_.size() - 1) / stride_;
  if (line_end_byte_count != lines * line_end.size() || starts_.size() != lines * stride_ + 1) return false;

  const char separator = layout_.separator;
  const char header_byte = layout_.names[0].c_str()[0];
  const Index stride = stride_;
  const Offset* row_start = starts_.data();
  for (Index row = 0, row_count = lines; row < row_count; ++row, row_start += stride) {
    const char* const next_row = text.data() + row_start[stride];
    if (next_row[-1] != '\n' || *(next_row - line_end.size()) != line_end.front()) return false;
    const char byte = text[*row_start];
    if (is_plain(byte) && byte != separator && byte != header_byte) [[likely]]
      continue;
    if (is_empty_from(get_row(row), 0) || repeats_header(get_row(row), layout_)) return false;
  }
  row_lines.resize(lines);
  std::ranges::iota(row_lines, Offset{0});
  end = window_.begin() + text.size();
  return true;
}

/// Returns false if the last record extends beyond the window.
bool Chunk::split(Index limit) {
  parse_error.reset();
  if (split_regular_rows(limit)) return true;
  starts_.truncate(0);
  stride_ = layout_.names.size() + 1;
  row_lines.clear();
  Splitter splitter{window_, begin - window_.begin(), layout_.separator};
  for (lines = 0; !parse_error && window_.begin() + splitter.position() < limit; lines = splitter.get_line_count()) {
    const Index first_start = starts_.size();
    const SplitStatus outcome = splitter.next(starts_);
    if (outcome == SplitStatus::needs_more_text) return false;
    if (outcome == SplitStatus::open_quote) parse_error = {lines, open_quote_message};
    if (outcome == SplitStatus::done) accept_record(first_start, lines);
  }
  end = window_.begin() + splitter.position();
  return true;
}

/// Accepts the last split record as a row, discards it as blank, or sets `parse_error`.
void Chunk::accept_record(Index first_start, Index line) {
  const RawCells cells{window_.text().data(), starts_.data() + first_start, starts_.size() - first_start - 1};
  if (is_empty_from(cells, 0)) {
    const bool is_row = (keep_empty_rows_ && cells.count >= layout_.named_column_count) ||
                        (layout_.named_column_count == 1 && is_quoted(cells[0]));
    if (!is_row || cells[0].starts_with(skipped_byte)) return starts_.truncate(first_start);
  } else if (is_ragged(cells, layout_)) {
    parse_error = {line, format_ragged_row_message(cells.count, layout_)};
  } else if (repeats_header(cells, layout_)) {
    parse_error = {
        line,
        ": the header is repeated here, as when files are joined. Delete the line, or ignore it with --skip-lines."};
  }
  const Index row_end = first_start + stride_;
  while (starts_.size() < row_end) starts_.add(starts_.data()[starts_.size() - 1]);
  starts_.truncate(row_end);
  row_lines.push_back(static_cast<Offset>(line));
}

/// Searches only the columns whose conversion has not ruled a label out.
void Chunk::find_labels(std::span<const ColumnPlan> plans) {
  std::vector<Index> indices = layout_.label_indices;
  for (Index j = 0; j < plans.size(); ++j) {
    if (!columns[j].may_have_label()) std::erase(indices, plans[j].index);
  }
  labelled_rows.clear();
  for (Index row = 0; row < rows() && !indices.empty(); ++row) {
    for (const Index index : indices) {
      const std::string_view raw = get_row(row)[index];
      if (raw.empty() || (raw.front() <= '9' && raw.front() >= '-' && is_digit(raw.back()))) continue;
      const SummaryKind kind = classify_label(raw);
      if (kind == SummaryKind::none) continue;
      labelled_rows.push_back({row, kind, raw});
      break;
    }
  }
}

/// Converts column by column in tiles of a few rows, so that their text stays in the L1 cache.
void Chunk::convert(std::span<const ColumnPlan> plans) {
  constexpr Index tile_row_count = ChunkColumn::tile_row_count;
  if (parse_error) return;
  columns.resize(plans.size());
  for (Index j = 0; j < plans.size(); ++j) columns[j].reset(plans[j], rows());
  for (Index first = 0; first < rows(); first += tile_row_count) {
    for (Index j = 0; j < plans.size(); ++j) {
      const RawCells cells{window_.text().data(), starts_.data() + first * stride_ + plans[j].index,
                           std::min(tile_row_count, rows() - first), stride_};
      if (j % prefetch_interval == 0 && plans[j].index + 2 * prefetch_lead < stride_) prefetch_later_cells(cells);
      plans[j].as_text ? columns[j].convert_texts(cells, first)
                       : columns[j].convert_numbers(cells, first, plans[j], layout_.missing_codes);
    }
  }
  find_labels(plans);
}

}  // namespace wilks::internal::reading
