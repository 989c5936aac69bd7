#pragma once

#include "../evaluators/block_reader.hpp"

// The model eta = offset + X beta + D alpha, where D has an indicator column for each level of each absorbed factor.
// D is never formed. This directory works in double only.

namespace wilks {

/// A factor whose effects are estimated, but are not columns of the design.
struct AbsorbedFactor {
  std::span<const Code> codes{};  ///< Each row's level, below `level_count`.
  Index level_count = 0;
};

namespace internal {

/// Columns are processed in panels of this many, so that one level of a panel is one cache line.
inline constexpr Index panel_width = 8;

/// All that the memory of an absorbed fit depends on.
struct AbsorbedShape {
  AbsorbedShape(const Design<double>& design, std::span<const AbsorbedFactor> factors, const Executor* executor);

  Index row_count;
  Index column_count;
  Index width;  ///< The columns and the working response, rounded up to whole panels.
  Index factor_count;
  Index level_count = 0;      ///< Of all the factors.
  Index secondary_count = 0;  ///< Of all but the primary factor, which is the one with the most levels.
  Index chunk_count = 1;      ///< The parallel tasks of a pass. It does not depend on the number of threads.
  Shape response;             ///< For a reader of the response alone.
  Shape design_with_intercept;
};

/// A copy of the rows in the order of the primary factor. The rows of one primary level form a group.
///
/// Factors are indexed from the largest. All their levels share one range of indices, in which the smallest factor
/// comes first, so the secondary levels are a prefix of it.
struct GroupedRows {
  GroupedRows(const AbsorbedShape& sizes, const Data<double>& source, Workspace& workspace);

  /// In numbers. `values` is longer by as many, so that a prefetched address is always within it.
  static constexpr Index prefetch_distance = 512;

  /// The memory that `load` borrows.
  struct Loader {
    Loader(const AbsorbedShape& sizes, Index term_count, Workspace& workspace);

    std::span<Term<double>> terms;
    Scaling<double> scaling;
    std::span<double> zeros;
    BlockReader<double> reader;
  };

  /// Sorts and standardizes the rows. Fails if a code is out of range or a predictor is not finite.
  Result<void> load(const Data<double>& source, std::span<const AbsorbedFactor> factors, Executor* executor,
                    Workspace scratch);

  /// Activates every row of positive weight.
  void activate_all_rows();

  Code get_level(Index row, Index factor) const { return levels[row * shape.factor_count + factor]; }
  Index get_end_level(Index factor) const { return factor == 0 ? shape.level_count : first_levels[factor - 1]; }
  Index get_first_row(Index chunk) const { return group_starts[chunk_starts[chunk]]; }
  double* get_values(Index row) const { return &values[row * shape.width]; }
  double& get_working_response(Index row) const { return get_values(row)[shape.column_count]; }

  AbsorbedShape shape;
  std::span<Index> factor_order;  ///< Each factor's index in the caller's list.
  std::span<Index> first_levels;  ///< For each factor.
  std::span<Code> positions;      ///< For each of the caller's rows, its index here.
  std::span<Code> group_starts;   ///< For each group its first row, and then the row count.
  std::span<Index> chunk_starts;  ///< For each chunk its first group, and then the group count.
  std::span<Code> levels;
  std::span<double> values;  ///< Row-major: the standardized columns, the working response, and zeros.
  Scaling<double> scaling;
  std::span<bool> is_active;  ///< False for a row that has weight 0 or is separated.
  Data<double> data;          ///< The sorted response, weights and offset, with an empty design.

 private:
  Result<void> sort_rows(const Data<double>& source, std::span<const AbsorbedFactor> factors);
  bool scatter_columns(const Data<double>& with_intercept, Loader& loader) const;
  void scatter_levels(std::span<const AbsorbedFactor> factors) const;
  /// The destination to prefetch while the caller's `row` is written.
  Index get_later_position(Index row) const { return positions[std::min(row + 24, shape.row_count - 1)]; }

  std::span<double> arrays_[5];  ///< What `data` refers to.
};

}  // namespace internal
}  // namespace wilks
