#include "json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

namespace wilks {
namespace {

/// A streaming writer, because a document tree of a million records would cost far more than their fit.
class JsonWriter {
 public:
  explicit JsonWriter(std::ostream& out) : out_(out) {}

  void write_document(const Report::Fields& fields) {
    write(fields);
    out_ << text_ << '\n';
  }

  void write_document(const Report::Fields& fields, const std::string& key, internal::ListProducer produce) {
    open_list('{');
    for (const Report::Field& field : fields) {
      start_item();
      write(field);
    }
    start_item();
    write_key(key);
    open_list('[');
    produce([&](const Report::Fields& item) {
      start_item();
      write(item);
    });
    close_list(']');
    close_list('}');
    out_ << text_ << '\n';
  }

 private:
  void write(bool boolean) { text_ += boolean ? "true" : "false"; }

  void write(const std::string& text) { append_string(text, text_); }

  static void append_string(const std::string& text, std::string& output) {
    const auto needs_escape = [](char byte) { return byte < ' ' || byte > '~' || byte == '"' || byte == '\\'; };
    if (std::ranges::any_of(text, needs_escape)) {
      output += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    } else {
      output.append(1, '"').append(text).push_back('"');
    }
  }

  void write_key(const std::string& key) {
    write(key);
    text_ += ": ";
  }

  void write(double number) {
    char digits[32];
    if (!is_finite(number)) {
      text_ += "null";
    } else if (std::abs(number) < 1e15 && number == std::floor(number)) {  // A count is 100000, never 1e+05.
      text_.append(digits, std::to_chars(digits, std::end(digits), static_cast<long long>(number)).ptr);
    } else {
      text_.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
    }
  }

  template <class Item>
  void write(const std::vector<Item>& items) {
    write_lines("[]", items.size(), [&](Index i) { write(items[i]); });
  }

  void write(const Report::Field& field) {
    write_key(field.key);
    std::visit([this](const auto& value) { write(value); }, field.value);
  }

  void write(const Report::Fields& fields) {
    write_lines("{}", fields.size(), [&](Index i) { write(fields[i]); });
  }

  void write(const Records& records) {
    const std::vector<Records::Column>& columns = records.columns;
    const std::vector<std::string> separators = make_separators(columns);
    write_lines("[]", records.rows(), [&](Index row) {
      for (Index j = 0; j < columns.size(); ++j) {
        text_ += separators[j];
        columns[j].texts.empty() ? write(columns[j].numbers[row]) : write(columns[j].texts[row]);
      }
      text_ += separators.back();
    });
  }

  /// The keys and punctuation before each value of a record, and after the last.
  static std::vector<std::string> make_separators(const std::vector<Records::Column>& columns) {
    std::vector<std::string> separators(columns.size() + 1);
    for (Index j = 0; j < columns.size(); ++j) {
      const Records::Column& column = columns[j];
      const auto shares_list = [&](Index other) {
        return other < columns.size() && columns[other].list_key == column.list_key;
      };
      const bool is_in_list = !column.list_key.empty();
      separators[j] += j == 0 ? "{" : ", ";
      if (!is_in_list || !shares_list(j - 1)) {
        append_string(is_in_list ? column.list_key : column.key, separators[j]);
        separators[j] += is_in_list ? ": [" : ": ";
      }
      if (is_in_list && !shares_list(j + 1)) separators[j + 1] += ']';
    }
    separators.back() += '}';
    return separators;
  }

  /// Writes `count` items between `brackets`, one on each line.
  template <class WriteItem>
  void write_lines(std::string_view brackets, Index count, const WriteItem& write_item) {
    open_list(brackets[0]);
    for (Index i = 0; i < count && out_; ++i) {
      start_item();
      write_item(i);
    }
    close_list(brackets[1]);
  }

  void open_list(char bracket) {
    text_ += bracket;
    indent_ += 2;
    is_list_empty_ = true;
  }

  void start_item() {
    constexpr Index buffer_bytes = 1 << 16;
    if (text_.size() >= buffer_bytes) {
      out_ << text_;
      text_.clear();
    }
    text_.append(is_list_empty_ ? "\n" : ",\n").append(indent_, ' ');
    is_list_empty_ = false;
  }

  void close_list(char bracket) {
    indent_ -= 2;
    if (!is_list_empty_) text_.append("\n").append(indent_, ' ');
    text_ += bracket;
    is_list_empty_ = false;
  }

  std::ostream& out_;
  std::string text_;
  Index indent_ = 0;
  bool is_list_empty_ = true;
};

}  // namespace

void write_json(std::ostream& out, const Report& report) { JsonWriter(out).write_document(report.fields); }

void internal::write_json_with_list(std::ostream& out, const Report& report, const std::string& key,
                                    ListProducer produce) {
  JsonWriter(out).write_document(report.fields, key, produce);
}

std::string to_json(const Report& report) {
  std::ostringstream out;
  write_json(out, report);
  return std::move(out).str();
}

}  // namespace wilks
