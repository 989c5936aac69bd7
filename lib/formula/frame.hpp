#pragma once

#include <string>
#include <vector>

#include "../table/table.hpp"
#include "recipe.hpp"
#include "shared_array.hpp"

namespace wilks {

/// Each string is an expression on the table's columns, or empty for none.
struct FrameOptions {
  std::string weights{};
  std::string frequencies{};
  std::string subset{};
  std::string cluster{};
  std::vector<Formula> same_rows_as{};  ///< Rows that these formulas would drop as missing are dropped too.
  bool allow_smooths = false;           ///< Whether the caller fits s() terms. If not, they are a failure.
  bool numeric_predictors = false;      ///< Terms must be numeric, so ISO dates are converted.
  UnseenLevels unseen_levels = UnseenLevels::error;  ///< For the predictors of an existing recipe.
  bool categorical_response = false;                 ///< y is the index of a level, of which there may be many.
  bool penalizes_null_spaces = false;                ///< Of the smooths, so that a fit can remove them.
  bool allows_wide_design = false;  ///< Raises the limit on coefficients, for a fit that stores no covariance.
};

/// The variables of a smooth on the rows of a frame, as the core's Smooth takes them.
struct SmoothValues {
  std::vector<SharedArray<double>> x{};  ///< For each margin.
  SharedArray<double> by{};
  SharedArray<Code> groups{};
};

/// The model frame: the response, design and weights on the selected rows of a table.
///
/// A frame borrows columns from its table, which must outlive it and must not be modified or moved. The frame itself
/// may be moved or copied.
struct Frame {
  Recipe recipe{};
  std::vector<std::string> coefficient_names{};
  std::vector<TermLayout> terms{};  ///< Without the intercept and the smooths.

  const Table* table = nullptr;
  Index rows = 0;
  std::vector<Index> kept_rows{};  ///< Each row's index in the table. Empty when all were kept: use table_row().
  Index dropped_rows = 0;          ///< Rows within the subset that had a missing value.
  /// Rows of weight or frequency 0 whose infinity or unfitted level was replaced by a placeholder. Sorted.
  std::vector<Index> placeholder_rows{};

  SharedArray<double> y{}, weights{}, frequencies{}, trials{}, offset{};
  std::vector<SmoothValues> smooth_values{};  ///< Those of each of recipe.smooths. They are not in data().
  SharedArray<Code> cluster_codes{};
  Index clusters = 0;

  std::vector<Term<double>> design_terms{};           ///< The intercept is first, if there is one.
  std::vector<SharedArray<double>> number_storage{};  ///< What design_terms point to.
  std::vector<SharedArray<Code>> code_storage{};

  Data<double> data() const { return {{rows, design_terms}, y, weights, frequencies, trials, offset}; }
  Index table_row(Index row) const { return kept_rows.empty() ? row : kept_rows[row]; }

  /// Adds the location and term to a core error about data(): `crashes.csv, line 8, response y: ...`.
  Failure format_error(const Error& error) const;
};

/// Builds the frame to fit. Its recipe stores the levels and transform constants of `table`.
Expected<Frame> make_frame(const Formula& formula, const Table& table, const FrameOptions& options = {});
Expected<Frame> make_frame(std::string_view formula, const Table& table, const FrameOptions& options = {});

/// The same columns from another table, to predict. It has no response, and leaves out rows with missing values.
Expected<Frame> make_frame(const Recipe& recipe, const Table& table, UnseenLevels unseen_levels = UnseenLevels::error);

namespace internal {

/// The same columns and response from another table, such as a further batch of a file. It may have no rows.
Expected<Frame> make_frame_with_response(const Recipe& recipe, const Table& table, const FrameOptions& options = {});

/// The columns that make_frame() reads.
Expected<UsedColumns> find_used_columns(const Formula& formula, const FrameOptions& options = {});

/// The columns that it may convert from numbers to categories, for ReadOptions::grouping_columns.
std::vector<std::string> find_grouping_columns(const Formula& formula, const FrameOptions& options = {});

}  // namespace internal

}  // namespace wilks
