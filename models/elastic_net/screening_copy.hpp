#pragma once

#include <cstdint>

#include "../../linalg/simd/pack.hpp"
#include "standardized_design.hpp"

namespace wilks::internal {

/// The centered columns, rounded to 16-bit integers. With many columns, checking the excluded ones is limited by memory
/// bandwidth, and this divides the traffic by 4. Each product has an error bound, so no column is discarded wrongly.
class ScreeningCopy {
 public:
  constexpr ScreeningCopy(Index row_count, Index column_count, Workspace& workspace)
      : integers_(workspace.allocate_matrix<std::int16_t>(row_count, column_count)),
        columns_(workspace.allocate<Column>(column_count)),
        buffer_(workspace.allocate<double>(column_count > 0 ? row_count : 0)) {}

  void load_design(const StandardizedDesign& design);

  /// A bound on the Euclidean norm of column j of Z, which may be another standardization of the loaded columns.
  double bound_column_norm(const StandardizedDesign& design, Index j) const {
    const StandardizedDesign::Column& column = design.get_columns()[j];
    const double shift_norm = abs(columns_[j].center - column.center) * sqrt(static_cast<double>(integers_.rows));
    return abs(column.scale) * (columns_[j].norm + shift_norm);
  }

  /// Sets estimates of the given entries of Z'u, and bounds on their errors. Z may again be another standardization, so
  /// one copy serves all the folds. `scratch` is as long as u.
  void estimate_products(const StandardizedDesign& design, In<double> u, std::span<const Index> indices,
                         std::span<std::int16_t> scratch, Out<double> products, Out<double> errors) const;

 private:
  /// x - center is within unit / 2 of unit times the integer.
  struct Column {
    double center;
    double unit;
    double norm;  ///< Of x - center.
  };

  MatrixView<std::int16_t> integers_;
  std::span<Column> columns_;
  std::span<double> buffer_;
};

}  // namespace wilks::internal
