#include "cells.hpp"

#include <array>
#include <bit>

#include "../../linalg/base/scalar.hpp"

namespace wilks::internal::reading {
namespace {

bool is_blank_byte(char byte) { return static_cast<unsigned char>(byte) <= ' '; }
bool is_visible_ascii(char byte) { return byte > ' ' && byte <= '~'; }
bool has_outer_quotes(std::string_view text) { return text.size() >= 2 && text.front() == '"' && text.back() == '"'; }

}  // namespace

std::string_view trim_padding(std::string_view text) {
  constexpr std::array<std::string_view, 5> wide_spaces{"\u00A0", "\u202F", "\u200B", "\u3000", "\uFEFF"};
  for (Index before = no_index; text.size() != before;) {
    before = text.size();
    while (!text.empty() && is_blank_byte(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank_byte(text.back())) text.remove_suffix(1);
    if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) break;
    for (const std::string_view space : wide_spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

bool is_quoted(std::string_view raw) { return has_outer_quotes(trim_padding(raw)); }

std::string_view strip_cell(std::string_view raw) {
  const std::string_view text = trim_padding(raw);
  return has_outer_quotes(text) ? trim_padding(text.substr(1, text.size() - 2)) : text;
}

std::string decode_cell(std::string_view raw, char separator) {
  const std::string_view text = strip_cell(raw);
  if (!text.contains('"') || !is_quoted(raw)) return std::string{text};
  std::string plain;
  for (Index i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '"' || (text[i] == '\\' && separator == ' ');
    if (is_escape && text.substr(i + 1).starts_with('"')) ++i;
    plain += text[i];
  }
  return plain;
}

bool is_missing(std::string_view cell) {
  return cell.size() <= 4 && is_one_of(cell, {"", "NA", "N/A", "n/a", "N/a", "<NA>", "NaN", "nan", "NAN", "-nan"});
}

bool is_utf8(std::string_view text) {
  constexpr std::array<unsigned, 5> min_code_point_by_length{0, 0, 0x80, 0x800, 0x10000};
  for (Index i = 0; i < text.size();) {
    const auto lead = static_cast<unsigned char>(text[i++]);
    const auto length = static_cast<Index>(std::countl_one(lead));
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    unsigned point = lead & (0x7FU >> length);
    for (Index k = 1; k < length; ++k, ++i) {
      if (i == text.size() || (text[i] & 0xC0) != 0x80) return false;
      point = point << 6 | static_cast<unsigned>(text[i] & 0x3F);
    }
    if (point < min_code_point_by_length[length] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
      return false;
  }
  return true;
}

bool consume_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.empty() || text.front() != prefix.front() || !text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

}  // namespace wilks::internal::reading
