#include "sample.hpp"

#include "cells.hpp"
#include "numbers.hpp"

namespace wilks::internal::reading {

Index Record::get_extent() const {
  Index count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

Sample read_sample(const Window& window, Position start, char separator) {
  Sample sample;
  Splitter splitter{window, start.byte - window.begin(), separator};
  const auto get_position = [&] {
    return Position{window.begin() + splitter.position(), start.line + splitter.get_line_count()};
  };
  CellStarts starts;
  bool follows_blank = false;
  for (Index cells = 0; !splitter.at_end() && sample.records.size() < 1000;) {
    const Index count = sample.records.size();
    if (cells > (count < 10 ? 3 * max_column_count : count < 50 ? 50'000 : 5000)) break;
    const Position first = get_position();
    starts.truncate(0);
    sample.last_line = first.line;
    sample.ending = splitter.next(starts);
    if (sample.ending != SplitStatus::done) break;

    const RawCells raw{window.text().data(), starts.data(), std::min(starts.size() - 1, max_column_count + 1)};
    Record record{
        .start = first, .end = get_position(), .starts_quoted = is_quoted(raw[0]), .follows_blank = follows_blank};
    for (Index index = 0; index < raw.count; ++index) record.cells.push_back(decode_cell(raw[index], separator));
    if (record.get_extent() == 0 && raw[0].starts_with(skipped_byte)) continue;
    follows_blank = record.get_extent() == 0;
    if (follows_blank) continue;
    cells += raw.count;
    sample.records.push_back(std::move(record));
  }
  return sample;
}

bool is_word(std::string_view cell) {
  return !is_missing(cell) && !is_one_of(cell, {"-", "--", ".", "?", "NULL", "null"}) && !parse_any_number(cell);
}

}  // namespace wilks::internal::reading
