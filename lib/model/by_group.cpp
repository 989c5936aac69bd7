#include "by_group.hpp"

#include "row_groups.hpp"

namespace wilks {

using namespace internal;

namespace {

template <class Fitted>
using FitFunction = Expected<Fitted> (*)(std::string_view, SharedTable, const FitOptions&);

template <class Fitted>
Expected<GroupResults<Fitted>> fit_each_group(FitFunction<Fitted> fit_table, const std::string& name,
                                              std::string_view text, const Table& table, const FitOptions& options) {
  const auto groups = RowGroups::split(name, text, table, options);
  if (!groups) return groups.error();
  GroupResults<Fitted> fits{.ungrouped_rows = groups->ungrouped_row_count};
  for (const std::string& level : groups->levels) fits.groups.push_back({level, Failure{}});
  parallel_for(options.executor, fits.groups.size(), [&](Index group, Index /*worker*/) {
    fits.groups[group].fit = fit_table(text, groups->extract_group(group), groups->fit_options);
  });
  return fits;
}

}  // namespace

Expected<GroupFits> glm_by(const std::string& column, std::string_view formula, const Table& table,
                           const FitOptions& options) {
  return internal::catch_bad_alloc([&] { return fit_each_group<Fit>(glm, column, formula, table, options); });
}

Expected<GroupFits> lm_by(const std::string& column, std::string_view formula, const Table& table,
                          const FitOptions& options) {
  return internal::catch_bad_alloc([&] { return fit_each_group<Fit>(lm, column, formula, table, options); });
}

Expected<GroupResults<Gam>> gam_by(const std::string& column, std::string_view formula, const Table& table,
                                   const FitOptions& options) {
  return internal::catch_bad_alloc([&] { return fit_each_group<Gam>(gam, column, formula, table, options); });
}

}  // namespace wilks
