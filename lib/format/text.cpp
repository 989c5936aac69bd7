#include "text.hpp"

#include <algorithm>
#include <format>

namespace wilks::internal {
namespace {

/// Returns the length in bytes of the control character at the start of the UTF-8 `text`, or 0 if there is none.
Index get_control_length(std::string_view text) {
  const auto within = [text](std::string_view first, std::string_view last) {
    const std::string_view start = text.substr(0, first.size());
    return first <= start && start <= last;
  };
  if (static_cast<unsigned char>(text[0]) < ' ' || text[0] == '\x7f') return 1;
  if (within("\xc2\x80", "\xc2\x9f")) return 2;
  const bool is_directional = within("\xe2\x80\xa8", "\xe2\x80\xae") || within("\xe2\x81\xa6", "\xe2\x81\xa9");
  return is_directional ? 3 : 0;
}

bool is_continuation_byte(char byte) { return (byte & 0xc0) == 0x80; }

/// Returns the length in bytes of the first character of `text`, or 0 if it is malformed UTF-8.
Index get_character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const Index length = first < 0x80 ? 1 : first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
  if (length == 0 || length > text.size()) return 0;
  return std::ranges::all_of(text.substr(1, length - 1), is_continuation_byte) ? length : 0;
}

std::string escape_controls(std::string_view text, bool keep_lines) {
  const auto is_plain = [&](char byte) { return (byte >= ' ' && byte <= '~') || (keep_lines && byte == '\n'); };
  std::string safe;
  while (!text.empty()) {
    const std::string_view plain{text.begin(), std::ranges::find_if_not(text, is_plain)};
    safe += plain;
    text.remove_prefix(plain.size());
    if (text.empty()) break;
    const Index length = get_character_length(text);
    const bool is_printable = length > 0 && get_control_length(text) == 0;
    const auto byte = static_cast<unsigned char>(text[0]);
    safe += is_printable ? std::string(text.substr(0, length)) : std::format("\\x{:02x}", byte);
    text.remove_prefix(is_printable ? length : 1);
  }
  return safe;
}

}  // namespace

std::string escape_controls_and_newlines(std::string_view text) { return escape_controls(text, false); }
std::string escape_controls_in_lines(std::string_view text) { return escape_controls(text, true); }

Index count_code_points(std::string_view text) {
  return text.size() - static_cast<Index>(std::ranges::count_if(text, is_continuation_byte));
}

void append_right_aligned(std::string& line, std::string_view cell, Index width) {
  line.append(width - std::min(width, count_code_points(cell)), ' ').append(cell);
}

std::string join_strings(const std::vector<std::string>& texts, std::string_view separator) {
  std::string joined;
  for (const std::string& text : texts) joined.append(&text == texts.data() ? "" : separator).append(text);
  return joined;
}

std::string wrap_paragraph(std::string_view text) {
  constexpr Index columns = 80;
  std::string lines = escape_controls_and_newlines(text);
  for (Index start = 0; lines.size() - start > columns;) {
    Index space = lines.rfind(' ', start + columns);
    if (space == lines.npos || space < start) space = lines.find(' ', start);
    if (space == lines.npos) break;
    lines[space] = '\n';
    start = space + 1;
  }
  return lines + '\n';
}

std::string format_table(std::vector<TextColumn> columns) {
  std::vector<std::string> lines(columns.empty() ? 0 : columns[0].cells.size() + 1);
  for (TextColumn& column : columns) {
    column.cells.insert(column.cells.begin(), column.heading);
    Index width = 0;
    for (std::string& cell : column.cells)
      width = std::max(width, count_code_points(cell = escape_controls_and_newlines(cell)));
    for (Index row = 0; row < lines.size(); ++row) {
      std::string& cell = column.cells[row];
      if (column.is_left_aligned) cell.append(width - count_code_points(cell), ' ');
      append_right_aligned(lines[row], cell, width + (&column == columns.data() ? 0 : 1));
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return join_strings(lines, "\n") + '\n';
}

}  // namespace wilks::internal
