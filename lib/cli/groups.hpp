#pragma once

#include "../model/row_groups.hpp"
#include "../report/report.hpp"
#include "command.hpp"

namespace wilks::internal::cli {

/// The result of --by for one group.
struct GroupReport {
  Report report;
  Status status;
};

/// Fits and reports one group's table. It is called concurrently.
using GroupReporter = Expected<GroupReport> (*)(const CommandContext&, Table&&, const FitOptions&);

/// Runs --by. Reports are printed as they are made, so memory does not grow with their number.
Expected<ExitStatus> run_by_group(const CommandContext& context, const FitOptions& options, GroupReporter report_group);

}  // namespace wilks::internal::cli
