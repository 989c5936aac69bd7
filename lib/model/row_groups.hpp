#pragma once

#include "glm.hpp"

namespace wilks::internal {

/// The rows of a table, partitioned by the values of one column.
class RowGroups {
 public:
  /// Splits by the column `name`. It validates the formula `text`, so that an error is reported once and not for every
  /// group. `table` must outlive the result.
  static Expected<RowGroups> split(const std::string& name, std::string_view text, const Table& table,
                                   const FitOptions& options);

  /// Returns a copy of the group's rows. A dot in the formula does not stand for its grouping column.
  Table extract_group(Index group) const;

  SharedArray<std::string> levels{};
  Index ungrouped_row_count = 0;
  FitOptions fit_options{};  ///< For the fit of one group. It has no executor.

 private:
  const Table* table_ = nullptr;
  Index omitted_column_ = no_index;
  std::vector<Index> rows_;          ///< Group after group.
  std::vector<Index> group_starts_;  ///< In `rows_`, and then its size.
};

}  // namespace wilks::internal
