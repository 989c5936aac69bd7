#include "level_counter.hpp"

#include "capacity.hpp"
#include "cells.hpp"
#include "dates.hpp"

namespace wilks::internal::reading {

std::span<const Code> LevelCounter::add_levels(const ChunkColumn& chunk_column, const Chunk& chunk, Index line,
                                               Notation notation) {
  constexpr Index prefetch_distance = 16;
  return chunk_column.translate([&](Index row) {
    if (const Index later = row + prefetch_distance; later < chunk_column.get_text_count())
      levels.prefetch(chunk_column.get_raw_cell(later));
    return add_level(chunk_column.get_raw_cell(row), line + chunk.row_lines[row], notation);
  });
}

void LevelCounter::count_codes(std::span<const Code> codes) {
  for (const Code code : codes) {
    if (code != missing_code) ++counts[code];
  }
}

Code LevelCounter::add_level(const std::string& raw_cell, Index line, Notation notation) {
  std::string text = decode_cell(raw_cell, layout_->separator);
  if (is_missing_cell(text, raw_cell)) {
    if (text == "NA" && layout_->missing_codes.is_default()) unquoted_na_line = std::min(unquoted_na_line, line);
    return missing_code;
  }
  if (!can_add_level(text, notation)) return missing_code;
  has_unquoted_level = has_unquoted_level || !is_quoted(raw_cell);
  const Code code = levels.add(std::move(text));
  if (code == counts.size()) {
    reserve_for_append(counts).push_back(0);
    reserve_for_append(first_lines).push_back(line);
  }
  return code;
}

std::optional<std::span<const Code>> LevelCounter::find_codes(const ChunkColumn& chunk_column) const {
  bool is_known = true;
  const std::span<const Code> codes = chunk_column.translate([&](Index row) {
    const std::string& raw_cell = chunk_column.get_raw_cell(row);
    const std::string text = decode_cell(raw_cell, layout_->separator);
    if (is_missing_cell(text, raw_cell)) return missing_code;
    const Code code = levels.find(text);
    is_known = is_known && code != missing_code;
    return code;
  });
  if (!is_known) return std::nullopt;
  return codes;
}

std::optional<std::vector<double>> LevelCounter::parse_instants(const ChunkColumn& chunk_column) const {
  std::vector<double> seconds;
  for (Index row = 0; row < chunk_column.get_text_count(); ++row) {
    const std::string_view cell = strip_cell(chunk_column.get_raw_cell(row));
    const auto instant = parse_iso_instant(cell);
    if (!instant && !layout_->missing_codes.matches(cell)) return std::nullopt;
    seconds.push_back(instant ? instant->seconds : not_a_number<double>);
  }
  return seconds;
}

bool LevelCounter::is_missing_cell(std::string_view text, std::string_view raw) const {
  const MissingCodes& codes = layout_->missing_codes;
  return codes.matches(text) && !(codes.is_default() && keeps_quoted_na && text == "NA" && is_quoted(raw));
}

bool LevelCounter::can_add_level(const std::string& text, Notation notation) {
  if (counts.size() < max_level_count_ || levels.find(text) != missing_code) return true;
  exceeds_limit = true;
  overflow_is_iso = overflow_is_iso && parse_iso_instant(text);
  // A few entries beyond the limit are reserved for the non-numeric cell that made a numeric column text.
  return counts.size() < max_level_count_ + 100 && !parse_number(text, notation);
}

}  // namespace wilks::internal::reading
