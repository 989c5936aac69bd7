#include "input.hpp"

#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "../formula/terms.hpp"
#include "../model/model.hpp"
#include "../table/input.hpp"
#include "../table/names.hpp"
#include "encoding.hpp"
#include "progress.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace wilks::internal::cli {
namespace {

/// A heap that grows in large steps gets huge pages, which saves most page faults of a large table's columns.
void enlarge_heap_steps([[maybe_unused]] const std::string& path) {
#ifdef __GLIBC__
  constexpr int step_bytes = 32 << 20;
  std::error_code error;
  if (std::filesystem::file_size(path, error) >= step_bytes && !error) mallopt(M_TOP_PAD, step_bytes);
#endif
}

/// Returns the columns that may have a distinct value in each row, so that the reader can reject any other such column
/// early. Returns nullopt with a subset or groups, which may select only a few values of any column.
std::optional<std::vector<std::string>> find_identifier_candidates(const CommandContext& context,
                                                                   const Formula& formula, const FrameOptions& options,
                                                                   const UsedColumns& others) {
  if (!options.subset.empty() || context.has("--by") || options.numeric_predictors || options.allows_wide_design)
    return std::nullopt;
  std::vector<std::string> names = find_used_columns(formulas::remove_plain_variables(formula), options)->names;
  names.append_range(others.names);
  return names;
}

/// Parses a list such as 2,5-7.
Expected<std::vector<LineRange>> parse_line_ranges(const std::string& list) {
  const auto parse_line = [](const std::string& text, Index& line) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), line);
    return error == std::errc{} && end == text.data() + text.size();
  };
  std::vector<LineRange> ranges;
  for (const std::string& entry : split(list, ',')) {
    const std::vector<std::string> bounds = split(entry, '-');
    LineRange& range = ranges.emplace_back(0);
    if (bounds.size() > 2 || !parse_line(bounds.front(), range.first) || !parse_line(bounds.back(), range.last)) {
      return Failure{"--skip-lines needs line numbers and ranges, as in 2,5-7, not " + quote_for_message(list) + '.'};
    }
  }
  return ranges;
}

std::vector<std::string> get_text_columns(const CommandContext& context) {
  return context.has("--text-columns") ? split(context.get_string("--text-columns"), ',') : std::vector<std::string>{};
}

/// A table's file in the user's encoding. It can be read repeatedly, because the text of a pipe is retained.
class TableFile {
 public:
  TableFile(const CommandContext& context, std::string path) : context_(context), path_(std::move(path)) {}

  bool is_main_file() const { return path_ == context_.get_string("FILE"); }

  /// For FILE, a misspelled name in --text-columns is an error, since the column would be read as numbers.
  Expected<Table> read(const ReadOptions& options) {
    if (path_ != "-" || isatty(STDIN_FILENO) == 0) show_progress("Reading");  // Not while a user is typing.
    enlarge_heap_steps(path_);
    const bool needs_buffer = context_.has("--encoding") || reading::is_read_once(path_);
    auto table = needs_buffer ? read_from_buffer(options) : read_table(path_, options);
    if (!table || !is_main_file()) return table;
    if (const auto checked = table->require_names(get_text_columns(context_)); !checked) return checked.error();
    return table;
  }

 private:
  Expected<Table> read_from_buffer(ReadOptions options) {
    options.source = path_ == "-" ? "standard input" : path_;
    if (!buffer_) {
      auto text = reading::read_to_end(path_);
      if (text && context_.has("--encoding"))
        text = to_utf8(std::move(*text), context_.get_string("--encoding"), options.source);
      if (!text) return text.error();
      buffer_ = std::move(*text);
    }
    return parse_table(*buffer_, options);
  }

  const CommandContext& context_;
  std::string path_;
  std::optional<std::string> buffer_;
};

}  // namespace

std::vector<Option> make_formula_and_file_arguments() {
  using enum Option::Kind;
  return {{"FORMULA", text, "", "As in R, and in quotes: 'y ~ x + log(z) * group'"},
          {"FILE", text, "", "A table with a header, such as CSV. - is standard input"}};
}

Option make_model_argument() {
  return {"MODEL", Option::Kind::text, "", "A file that --save wrote. - is standard input"};
}

OptionGroup make_file_options() {
  using enum Option::Kind;
  return {"Reading",
          {{"--separator", text, "CHAR", "One character, tab or space. Found from the file by default"},
           {"--decimal", choice, ".|,", "The decimal mark. Found from the file by default"},
           {"--encoding", text, "NAME", "As iconv names it, such as windows-1252. UTF-8 by default"},
           {"--text-columns", text, "A,B,...", "Read these columns as text"},
           {"--na", repeated_text, "TEXT", "A missing-value code, in place of NA, NaN and n/a. Repeatable"},
           {"--skip-lines", text, "2,5-7", "Ignore these lines of FILE, counted from 1"},
           {"--keep-totals", flag, "", "Treat a row that looks like a total as data"}}};
}

Expected<ReadOptions> parse_read_options(const CommandContext& context, const UsedColumns& used) {
  std::string separator = context.get_string("--separator");
  if (separator == "tab" || separator == "\\t") separator = '\t';
  if (separator == "space") separator = ' ';
  if (separator.size() > 1) return Failure{"--separator needs one ASCII character, or the word tab or space."};
  ReadOptions options{
      .executor = context.executor, .separator = separator[0], .decimal = context.get_string("--decimal")[0]};
  if (!used.all) options.columns = used.names;
  options.text_columns = get_text_columns(context);
  if (context.has("--na")) options.missing_codes = context.get_strings("--na");
  options.keep_totals = context.has("--keep-totals");
  if (context.has("--skip-lines")) {
    auto ranges = parse_line_ranges(context.get_string("--skip-lines"));
    if (!ranges) return ranges.error();
    options.skip_lines = std::move(*ranges);
  }
  return options;
}

Expected<Table> read_model_table(const CommandContext& context, const FrameOptions& options,
                                 const UsedColumns& others) {
  const auto formula = parse_formula(context.get_string("FORMULA"));
  if (!formula) return formula.error();
  auto used = find_used_columns(*formula, options);
  if (!used) return used.error();
  used->names.insert(used->names.end(), others.names.begin(), others.names.end());
  used->all |= others.all;
  auto reading = parse_read_options(context, *used);
  if (!reading) return reading.error();
  reading->identifier_columns = find_identifier_candidates(context, *formula, options, others);
  if (!others.all) {
    reading->grouping_columns = find_grouping_columns(*formula, options);
    reading->grouping_columns->append_range(others.names);
  }
  auto table = TableFile(context, context.get_string("FILE")).read(*reading);
  show_progress("Fitting");
  return table;
}

Expected<NewRows> read_new_rows(const CommandContext& context, const std::string& path, const Recipe& recipe,
                                const std::vector<std::string>& kept_columns) {
  auto reading = parse_read_options(context, find_predictor_columns(recipe));
  if (!reading) return reading.error();
  reading->keep_empty_rows = true;
  reading->keep_totals = true;
  reading->grouping_columns.emplace();
  reading->text_columns.append_range(recipe.text_columns);
  TableFile file(context, path);
  if (!file.is_main_file()) reading->skip_lines.clear();
  auto predictors = file.read(*reading);
  if (!predictors) return predictors.error();
  NewRows rows{std::move(*predictors)};
  if (!kept_columns.empty()) {
    // A second pass, because a kept column may also be a predictor, which needs numbers and missing-value codes.
    reading->columns = reading->text_columns = kept_columns;
    reading->missing_codes.emplace();
    auto kept = file.read(*reading);
    if (!kept) return kept.error();
    if (const auto checked = kept->require_names(kept_columns); !checked) return checked.error();
    if (kept->rows() != rows.predictors.rows()) return Failure{path + " changed while it was being read."};
    rows.kept = std::move(*kept);
  }
  show_progress("Predicting");
  return rows;
}

Expected<Table> read_held_out_table(const CommandContext& context, const std::string& path, const Recipe& recipe,
                                    const UsedColumns& columns) {
  auto reading = parse_read_options(context, columns);
  if (!reading) return reading.error();
  reading->text_columns.append_range(recipe.text_columns);
  TableFile file(context, path);
  if (!file.is_main_file()) reading->skip_lines.clear();
  return file.read(*reading);
}

}  // namespace wilks::internal::cli
