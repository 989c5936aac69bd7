#pragma once

#include <iosfwd>
#include <string>
#include <variant>
#include <vector>

#include "../../linalg/base/scalar.hpp"
#include "../formula/shared_array.hpp"

namespace wilks {

/// A list of records in columnar storage. Formatting is deferred until output.
struct Records {
  struct Column {
    std::string key;
    SharedArray<double> numbers{};
    std::vector<std::string> texts{};  ///< Used instead of `numbers` if not empty.
    /// If not empty, JSON has this column and its neighbors of the same `list_key` as one array with this key.
    std::string list_key{};
  };
  std::vector<Column> columns{};

  Records& add(std::string key, SharedArray<double> numbers);
  Records& add_strings(std::string key, std::vector<std::string> texts);
  Index rows() const { return columns.empty() ? 0 : columns[0].numbers.size() + columns[0].texts.size(); }
};

/// Results in two forms: paragraphs of text, and named fields for programs (see json.hpp).
struct Report {
  struct Field;
  using Fields = std::vector<Field>;  ///< An object, in JSON.
  using Value = std::variant<double, bool, std::string, std::vector<double>, std::vector<std::string>, Records, Fields,
                             std::vector<Fields>>;
  struct Field {
    std::string key;
    Value value;
  };

  std::vector<std::variant<std::string, Records>> paragraphs{};
  Fields fields{};
  /// The notes on dropped rows and the warnings, which the paragraphs also have, for output that omits the paragraphs.
  std::vector<std::string> warnings{};
  bool needs_text = true;  ///< If false, a section may omit its paragraphs.

  /// Adds a paragraph, whose lines each end in '\n'.
  void add_paragraph(std::string text);
  /// Adds a paragraph that is also one of `warnings`.
  void add_warning(std::string text);
  /// Sets a field. An existing field keeps its position.
  void set(std::string key, Value value);
  /// Adds a long table, as both a field and a paragraph under a title.
  void add_table(std::string key, const std::string& title, const Records& records);

  /// Returns the field with this key and type, or null.
  template <class Type>
  Type* find(std::string_view key) {
    for (Field& field : fields) {
      if (field.key == key) return std::get_if<Type>(&field.value);
    }
    return nullptr;
  }

  Report& operator+=(Report other);
};

/// Writes a text table with the keys as its header.
std::ostream& operator<<(std::ostream& out, const Records& records);

/// Writes the paragraphs, each after a blank line. Control characters other than line feed are escaped.
std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace wilks
