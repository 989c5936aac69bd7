#include "numbers.hpp"

#include <charconv>
#include <cmath>
#include <string>

#include "cells.hpp"

namespace wilks::internal::reading {
namespace {

Index count_leading_digits(std::string_view text) {
  return static_cast<Index>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

/// Parses an unsigned number in C notation.
std::optional<double> parse_magnitude(std::string_view text) {
  if (text.empty() || text.front() == '-') return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || is_nan(value)) return std::nullopt;
  if (error != std::errc::result_out_of_range) return value;
  const Index exponent = text.find_first_of("eE");
  const bool is_tiny = exponent == std::string_view::npos ? text.front() < '1' : text[exponent + 1] == '-';
  return is_tiny ? 0 : infinity<double>;
}

/// Removes the marks between groups of three digits (or, as in India, of two before the last three). Text with any
/// other grouping is returned unchanged, and then fails to parse.
std::string remove_thousands_marks(std::string_view text, char decimal) {
  Index group = count_leading_digits(text);
  if (group == 0 || group > 3 || text.front() == '0') return std::string{text};
  std::string digits{text.substr(0, group)};
  std::string_view rest = text.substr(group);
  while (consume_prefix(rest, {decimal == ',' ? "." : ",", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"})) {
    group = count_leading_digits(rest);
    if (group != 3 && (group != 2 || !rest.substr(2).starts_with(',') || decimal == ',')) return std::string{text};
    digits += rest.substr(0, group);
    rest.remove_prefix(group);
  }
  return digits.append(rest);
}

std::optional<double> parse_unsigned(std::string_view text, Notation notation) {
  if (notation.decimal == '.') {
    const std::optional<double> plain = parse_magnitude(text);
    return plain || !notation.grouped ? plain : parse_magnitude(remove_thousands_marks(text, '.'));
  }
  if (notation.decimal == no_decimal_mark) return text.contains('.') ? std::nullopt : parse_magnitude(text);
  std::string normalized = notation.grouped ? remove_thousands_marks(text, notation.decimal) : std::string{text};
  if (normalized.contains('.') || normalized.ends_with(',')) return std::nullopt;
  std::ranges::replace(normalized, ',', '.');
  return parse_magnitude(normalized);
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, Notation notation) {
  bool is_negative = false;
  if (!cell.empty() && !is_digit(cell.front())) {
    is_negative = consume_prefix(cell, {"-", "\u2212", "\u2013"});
    if (!is_negative) consume_prefix(cell, {"+"});
    // Most words end here. Inf is the only one that is a number.
    if (!cell.empty() && cell.front() > '9' && cell.front() != 'i' && cell.front() != 'I') return std::nullopt;
  }
  const std::optional<double> magnitude = parse_unsigned(cell, notation);
  return magnitude && is_negative ? -*magnitude : magnitude;
}

std::optional<double> parse_any_number(std::string_view cell) {
  const std::optional<double> value = parse_number(cell, {'.', true});
  return value ? value : parse_number(cell, {',', true});
}

std::int16_t compute_rounding_error(std::string_view text, double value) {
  const double magnitude = std::abs(value);
  if (!(magnitude >= min_inexact_integer && magnitude < 0x1p64)) return 0;
  consume_prefix(text, {"-", "+"});
  const Index digit_count = count_leading_digits(text);
  if (text.find_first_not_of(".,0", digit_count) != std::string_view::npos) return 0;
  std::uint64_t exact = 0;
  std::from_chars(text.data(), text.data() + digit_count, exact);
  const auto error = static_cast<std::int16_t>(exact - static_cast<std::uint64_t>(magnitude));  // At most 1024.
  return value < 0 ? static_cast<std::int16_t>(-error) : error;
}

}  // namespace wilks::internal::reading
