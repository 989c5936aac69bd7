#pragma once

#include "inputs.hpp"
#include "terms.hpp"

namespace wilks::internal::formulas {

enum class Purpose {
  fitting,     ///< The levels and transform constants are computed from the table.
  next_batch,  ///< The recipe is fixed, and the table has the response.
  predicting,  ///< The recipe is fixed, and the response is not read.
};

/// The variables on all rows of a table, and the selected rows.
struct Selection {
  ModelInputs model;
  std::optional<Input> cluster;
  RowSelection rows;
  SharedArray<double> weights{}, frequencies{};  ///< Of the rows that were kept.
  bool allows_wide_design = false;
};

/// Applies the subset, drops rows with missing values, and marks the zero-weight rows.
Expected<Selection> select_rows(ExpandedFormula& formula, const Table& table, const FrameOptions& options,
                                Purpose purpose);

}  // namespace wilks::internal::formulas
