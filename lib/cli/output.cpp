#include "output.hpp"

#include <filesystem>
#include <format>
#include <iostream>

#include "../format/text.hpp"
#include "../json/json.hpp"
#include "../json/model_file.hpp"
#include "../output/output_file.hpp"
#include "../report/csv.hpp"
#include "../report/report_tables.hpp"
#include "../report/sections.hpp"
#include "progress.hpp"

namespace wilks::internal::cli {
namespace {

Expected<void> check_output_path(const CommandContext& context, const std::string& option) {
  const std::string path = context.get_string(option);
  if (path == "-") return Failure{std::format("{} needs a file name, not -. Standard output is /dev/stdout.", option)};
  for (const char* name : {"FILE", "MODEL", "--predict", "--validate"}) {
    const std::string input_path = context.get_string(name);
    if (auto checked = check_distinct_from_input(path, input_path == "-" ? "/dev/stdin" : input_path); !checked)
      return checked;
  }
  // Replacing the file would discard what the stream has written to it.
  for (const char* stream : {"/dev/stdout", "/dev/stderr"}) {
    if (!output::find_descriptor(path) && output::is_same_file(stream, path)) {
      return Failure{std::format("Cannot write {}: {} is redirected to it. Choose another name.", path, stream)};
    }
  }
  std::error_code ignored;
  const std::filesystem::path directory = std::filesystem::absolute(path, ignored).parent_path();
  if (std::filesystem::is_directory(directory, ignored)) return {};
  return Failure{std::format("Cannot write {}: the directory {} does not exist.", path, directory.string())};
}

/// Names the option that computes the table of --csv, if it is not given.
std::string format_table_option_hint(const CommandContext& context) {
  constexpr std::pair<std::string_view, const char*> options_by_table[] = {{"add1", "--add1"},
                                                                           {"anova", "--anova"},
                                                                           {"covariance", "--covariance"},
                                                                           {"doses", "--dose"},
                                                                           {"drop1", "--drop1"},
                                                                           {"estimates", "--estimate"},
                                                                           {"marginal_effects", "--marginal-effects"},
                                                                           {"means", "--means"},
                                                                           {"pairwise", "--means"},
                                                                           {"proportional_odds", "--proportional-odds"},
                                                                           {"ratios", "--ratios"},
                                                                           {"relativities", "--relativities"},
                                                                           {"steps", "--step"}};
  for (const auto& [table, option] : options_by_table) {
    if (table == context.get_string("--csv") && !context.has(option)) return std::format(" This one needs {}.", option);
  }
  return "";
}

}  // namespace

Expected<void> check_output_paths(const CommandContext& context) {
  if (context.has("--json") && context.has("--csv")) return Failure{"give only one of --json and --csv."};
  for (const char* option : {"--save", "--plot", "--output"}) {
    if (!context.has(option)) continue;
    if (auto checked = check_output_path(context, option); !checked) return checked;
  }
  if (context.has("--save") && context.has("--plot") &&
      output::is_same_file(context.get_string("--save"), context.get_string("--plot"))) {
    return Failure{std::format("--save and --plot name the same file, {}. Choose another name for one.",
                               context.get_string("--plot"))};
  }
  return {};
}

OptionGroup make_output_options() {
  using enum Option::Kind;
  return {"Running",
          {{"--json", flag, "", "Print JSON in place of text"},
           {"--csv", text, "TABLE", "Print only this table, as CSV. It has its name in JSON: coefficients"},
           {"--threads", count, "N", "All cores by default. Results do not depend on it"}}};
}

Expected<ExitStatus> print_report(const CommandContext& context, const Report& report, Status status) {
  end_progress();
  if (context.has("--csv")) {
    const auto table = find_table(report, context.get_string("--csv"));
    if (!table)
      return Failure{"--csv: " + table.error().message + format_table_option_hint(context), table.error().code};
    write_csv(std::cout, *table, context.executor);
    for (const std::string& warning : report.warnings) std::cerr << "wilks: " << escape_controls_in_lines(warning);
    if (status != Status::converged) std::cerr << "wilks: the status is " << get_status_name(status) << ".\n";
  } else if (context.has("--json")) {
    write_json(std::cout, report);
  } else {
    std::cout << report << '\n';
  }
  return get_exit_status(status);
}

ExitStatus get_exit_status(Status status) {
  return status == Status::converged || status == Status::boundary ? ExitStatus::success : ExitStatus::no_estimate;
}

}  // namespace wilks::internal::cli
