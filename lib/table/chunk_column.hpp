#pragma once

#include <algorithm>
#include <vector>

#include "../../linalg/base/function_ref.hpp"
#include "level_set.hpp"
#include "missing_codes.hpp"
#include "number_formats.hpp"
#include "numbers.hpp"
#include "short_decimals.hpp"

namespace wilks::internal::reading {

/// How to read one column.
struct ColumnPlan {
  Index index = 0;  ///< Among the cells of a row.
  bool as_text = false;
  Notation notation{};
  bool tracks_formats = false;
};

/// One column of a chunk, converted according to its plan.
///
/// A worker retains its distinct raw cells from chunk to chunk, so a consumer interprets each of them once.
class ChunkColumn {
 public:
  /// Prepares for a chunk of `rows` rows.
  void reset(const ColumnPlan& plan, Index rows);
  void clear_raw_cells();

  /// The cells are those of the rows from `first` on. There are at most `tile_row_count` of them.
  void convert_numbers(const RawCells& cells, Index first, const ColumnPlan& plan, const MissingCodes& missing_codes);
  void convert_texts(const RawCells& cells, Index first);
  static constexpr Index tile_row_count = std::min(LevelSet::max_batch_size, max_decimal_count);

  Index get_text_count() const { return codes_.size(); }
  Index get_distinct_count() const { return raw_cells_.texts().size(); }
  const std::string& get_raw_cell(Index row) const { return raw_cells_.texts()[codes_[row]]; }

  /// Returns a code for each row: compute(row), or what that returned for an earlier row with the same raw cell.
  std::span<const Code> translate(FunctionRef<Code(Index row)> compute) const;

  /// False if no cell can be a label such as Total.
  bool may_have_label() const { return has_text || has_label_; }

  std::vector<double> numbers;
  std::vector<std::int16_t> rounding_errors;  ///< As in Column.
  Sums sums;
  NumberFormats formats;
  bool has_text = false;  ///< A cell was not a number, so `numbers` is incomplete.

 private:
  ShortDecimalParser parser_;
  std::vector<Code> codes_;
  mutable LevelSet raw_cells_;              ///< The value of each is its translation.
  mutable std::vector<Code> translations_;  ///< For each row, or LevelSet::no_value.
  bool has_label_ = false;
};

}  // namespace wilks::internal::reading
