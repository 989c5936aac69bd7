#include "row_groups.hpp"

#include <algorithm>
#include <numeric>

#include "../formula/batch_summary.hpp"
#include "../formula/row_numbers.hpp"
#include "../formula/terms.hpp"
#include "../table/row_extraction.hpp"

namespace wilks::internal {

Expected<RowGroups> RowGroups::split(const std::string& name, std::string_view text, const Table& table,
                                     const FitOptions& options) {
  if (options.trace)
    return Failure{"options.trace is not supported for fits by group, which run concurrently.",
                   Error::Code::bad_option};
  const auto column = table.find(name);
  if (!column) return column.error();
  const auto formula = parse_formula(text);
  if (!formula) return formula.error();
  if (const auto expanded = formulas::expand_formula(*formula, {table, true}); !expanded) return expanded.error();
  const auto used = find_used_columns(*formula, options.make_frame_options());
  if (!used) return used.error();
  if (!table.totals.empty()) {
    if (const auto survey = formulas::summarize_batch(*formula, table, options.make_frame_options()); !survey)
      return survey.error();
  }
  const auto factor = formulas::make_checked_factor(formulas::borrow_values(**column));
  if (!factor) return factor.error();

  RowGroups groups;
  groups.levels = factor->levels;
  groups.fit_options = options;
  groups.fit_options.executor = nullptr;
  groups.table_ = &table;
  if (used->all && !std::ranges::binary_search(used->names, (*column)->name))
    groups.omitted_column_ = static_cast<Index>(*column - table.columns.data());

  // Row numbers refer to the whole table, so they are applied before it is split.
  const auto marks = formulas::lists_row_numbers(options.subset)
                         ? formulas::mark_listed_rows(std::exchange(groups.fit_options.subset, ""), table)
                         : std::vector<double>{};
  if (!marks) return marks.error();
  const auto is_selected = [&](Index row) { return marks->empty() || (*marks)[row] != 0; };

  // A stable counting sort.
  std::vector<Index>& starts = groups.group_starts_;
  starts.resize(groups.levels.size() + 1);
  for (Index row = 0; row < table.rows(); ++row) {
    if (is_selected(row))
      ++(factor->codes[row] == missing_code ? groups.ungrouped_row_count : starts[factor->codes[row]]);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  groups.rows_.resize(starts.back());
  for (Index row = table.rows(); row-- > 0;) {
    if (is_selected(row) && factor->codes[row] != missing_code) groups.rows_[--starts[factor->codes[row]]] = row;
  }
  return groups;
}

Table RowGroups::extract_group(Index group) const {
  const Index first = group_starts_[group];
  Table extracted = extract_rows(*table_, std::span{rows_}.subspan(first, group_starts_[group + 1] - first));
  if (omitted_column_ != no_index)
    extracted.columns.erase(extracted.columns.begin() + static_cast<std::ptrdiff_t>(omitted_column_));
  return extracted;
}

}  // namespace wilks::internal
