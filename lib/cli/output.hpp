#pragma once

#include "../../models/design/estimate.hpp"
#include "../report/report.hpp"
#include "command.hpp"

namespace wilks::internal::cli {

/// --json, --csv and --threads
OptionGroup make_output_options();

/// Rejects, before any long computation, an output file that has no directory or that is also an input or another
/// output. It also rejects --json with --csv.
Expected<void> check_output_paths(const CommandContext& context);

/// Appends a result to `report`, or propagates its failure.
template <class Value>
Expected<void> add_result(const Expected<Value>& result, Report& report) {
  if (!result) return result.error();
  report += report_of(*result);
  return {};
}

/// Writes the report to standard output as text, JSON or one table of CSV, and returns the exit status for the fit's
/// `status`.
Expected<ExitStatus> print_report(const CommandContext& context, const Report& report,
                                  Status status = Status::converged);

ExitStatus get_exit_status(Status status);

}  // namespace wilks::internal::cli
