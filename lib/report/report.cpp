#include "report.hpp"

#include <algorithm>
#include <ostream>

#include "../format/numbers.hpp"
#include "../format/text.hpp"

namespace wilks {

/// Each number is formatted independently with 7 digits, so rows can be streamed.
std::ostream& operator<<(std::ostream& out, const Records& records) {
  constexpr Index number_width = 13;
  std::vector<Index> widths;
  std::string line;
  for (const Records::Column& column : records.columns) {
    Index width = std::max(column.key.size(), column.texts.empty() ? number_width : 0);
    for (const std::string& text : column.texts)
      width = std::max(width, internal::count_code_points(internal::escape_controls_and_newlines(text)));
    internal::append_right_aligned(line, column.key, widths.emplace_back(width + (widths.empty() ? 0 : 1)));
  }
  out << line << '\n';
  for (Index row = 0; row < records.rows() && out; ++row) {
    line.clear();
    for (Index j = 0; j < widths.size(); ++j) {
      const Records::Column& column = records.columns[j];
      const std::string cell = column.texts.empty() ? internal::format_general(column.numbers[row])
                                                    : internal::escape_controls_and_newlines(column.texts[row]);
      if (j > 0 && cell.size() >= widths[j]) line += ' ';
      internal::append_right_aligned(line, cell, widths[j]);
    }
    out << line << '\n';
  }
  return out;
}

Records& Records::add(std::string key, SharedArray<double> numbers) {
  columns.push_back({std::move(key), std::move(numbers)});
  return *this;
}

Records& Records::add_strings(std::string key, std::vector<std::string> texts) {
  columns.push_back({std::move(key), {}, std::move(texts)});
  return *this;
}

void Report::add_paragraph(std::string text) { paragraphs.emplace_back(std::move(text)); }

void Report::add_warning(std::string text) {
  warnings.push_back(text);
  add_paragraph(std::move(text));
}

void Report::set(std::string key, Value value) {
  constexpr Index typical_field_count = 32;
  fields.reserve(typical_field_count);
  if (const auto old = std::ranges::find(fields, key, &Field::key); old != fields.end()) {
    old->value = std::move(value);
  } else {
    fields.emplace_back(std::move(key), std::move(value));
  }
}

void Report::add_table(std::string key, const std::string& title, const Records& records) {
  set(std::move(key), records);
  add_paragraph(title + ":\n");
  paragraphs.emplace_back(records);
}

Report& Report::operator+=(Report other) {
  for (auto& paragraph : other.paragraphs) paragraphs.push_back(std::move(paragraph));
  warnings.append_range(other.warnings);
  for (Field& field : other.fields) set(std::move(field.key), std::move(field.value));
  return *this;
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  for (const auto& paragraph : report.paragraphs) {
    if (const auto* text = std::get_if<std::string>(&paragraph)) {
      out << '\n' << internal::escape_controls_in_lines(*text);
    } else {
      out << std::get<Records>(paragraph);
    }
  }
  return out;
}

}  // namespace wilks
