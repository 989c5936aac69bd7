#include "groups.hpp"

#include <format>
#include <iostream>

#include "../format/text.hpp"
#include "../json/json.hpp"
#include "fitting.hpp"
#include "output.hpp"
#include "progress.hpp"

namespace wilks::internal::cli {
namespace {

/// Puts a group's report or failure under its level.
GroupReport label_report(const std::string& column, const std::string& level, Expected<GroupReport> result) {
  if (!result) {
    Report failed;
    failed.add_warning("No fit: " + escape_controls_and_newlines(result.error().message) + '\n');
    failed.set("error", result.error().message);
    result = GroupReport{std::move(failed), Status::not_converged};
  }
  Report& report = result->report;
  report.paragraphs.emplace(report.paragraphs.begin(),
                            "== " + escape_controls_and_newlines(column + ": " + level) + " ==\n");
  report.fields.insert(report.fields.begin(), {"group", level});
  for (std::string& warning : report.warnings)
    warning.insert(0, escape_controls_and_newlines(column + " = " + level) + ": ");
  return std::move(*result);
}

/// Makes the reports in parallel, passes them to `consume` in the order of the levels, and returns the worst status.
Status visit_reports(const CommandContext& context, const RowGroups& groups, GroupReporter report_group,
                     FunctionRef<void(Report&)> consume) {
  const std::string column = context.get_string("--by");
  const Index group_count = groups.levels.size();
  // The file of --predict may be a pipe, which must be read in a fixed order.
  Executor* const executor = context.has("--predict") ? nullptr : context.executor;
  const Index batch_size = std::clamp<Index>(group_count / 1024, 1, 16);
  std::vector<std::vector<GroupReport>> batches(get_worker_count(executor));
  Status status = Status::converged;
  const auto make_batch = [&](Index batch, Index worker) {
    batches[worker].clear();
    for (Index group = batch * batch_size; group < std::min((batch + 1) * batch_size, group_count); ++group) {
      auto result =
          catch_bad_alloc([&] { return report_group(context, groups.extract_group(group), groups.fit_options); });
      batches[worker].push_back(label_report(column, groups.levels[group], std::move(result)));
    }
  };
  const auto consume_batch = [&](Index /*batch*/, Index worker) {
    for (GroupReport& group : batches[worker]) {
      status = std::max(status, group.status);
      consume(group.report);
    }
  };
  parallel_for(executor, divide_rounding_up(group_count, batch_size), make_batch, consume_batch);
  return status;
}

/// Retains the level and the table `name` of a group, if it has that.
Report::Fields select_table(Report::Fields fields, const std::string& name) {
  const auto table = std::ranges::find(fields, name, &Report::Field::key);
  if (table == fields.end() || table == fields.begin()) return fields;
  return {std::move(fields.front()), std::move(*table)};
}

}  // namespace

Expected<ExitStatus> run_by_group(const CommandContext& context, const FitOptions& options,
                                  GroupReporter report_group) {
  const std::string column = context.get_string("--by");
  const auto table = read_model_table(context, options.make_frame_options(), {.names = {column}});
  if (!table) return table.error();
  const auto groups = RowGroups::split(column, context.get_string("FORMULA"), *table, options);
  if (!groups) return groups.error();

  Report all;
  all.set("by", column);
  all.set("ungrouped_rows", static_cast<double>(groups->ungrouped_row_count));
  Status status = Status::converged;
  const auto visit = [&](FunctionRef<void(Report&)> consume) {
    status = visit_reports(context, *groups, report_group, consume);
  };
  if (context.has("--json")) {
    write_json_with_list(std::cout, all, "groups", [&](FunctionRef<void(const Report::Fields&)> write_item) {
      visit([&](const Report& report) {
        end_progress();
        write_item(report.fields);
      });
    });
    return get_exit_status(status);
  }

  std::vector<Report::Fields> records;
  visit([&](Report& report) {
    if (context.has("--csv")) {
      records.push_back(select_table(std::move(report.fields), context.get_string("--csv")));
      all.warnings.append_range(report.warnings);
    } else {
      end_progress();
      std::cout << report;
    }
  });
  all.set("groups", std::move(records));
  if (groups->ungrouped_row_count > 0) {
    all.add_warning(std::format("Rows in no group, since {} is missing: {}\n", escape_controls_and_newlines(column),
                                groups->ungrouped_row_count));
  }
  return print_report(context, all, status);
}

}  // namespace wilks::internal::cli
