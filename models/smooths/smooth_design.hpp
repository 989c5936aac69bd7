#pragma once

#include "quantile_knots.hpp"
#include "smooth_basis.hpp"
#include "tensor_product.hpp"

namespace wilks::internal::smooths {

/// One for each margin, and one for the null space.
inline constexpr Index max_penalty_count = max_margin_count + 1;

/// A smooth's columns on the rows of some data, and its penalties, for any model that has a linear predictor.
template <Scalar T>
struct SmoothDesign {
  SmoothBasis<T> basis{};  ///< The caller sets its first_coefficient.
  Term<T> term{};
  /// Penalty k is lambda_k times the sum of penalties(j, k) beta[j]^2. Column k is that of margin k, and any further
  /// one is that of the null space. There is a row for each coefficient of a random effect, or of one group of a
  /// spline.
  MatrixView<const T> penalties{};

  /// How many times `penalties` is repeated along the coefficients, each time with its own lambdas.
  constexpr Index get_repeat_count() const { return basis.columns() / penalties.rows; }
};

/// Chooses the knots and the basis from the rows of `data` that have positive weight. Of `data` it reads only the row
/// count, the weights and the frequencies. The result stays at the front of the workspace.
template <Scalar T>
Result<SmoothDesign<T>> make_smooth_design(const Data<T>& data, const Smooth<T>& smooth, Workspace& workspace,
                                           Executor* executor = nullptr);

/// Checks the sizes and the options, as make_smooth_design does.
template <Scalar T>
Result<void> check_smooth(const Smooth<T>& smooth, Index row_count);

/// Upper bounds on the sizes of a SmoothDesign. A variable with few distinct values needs less.
struct SmoothExtent {
  Index row_count = 0;
  std::array<Index, max_margin_count> knot_counts{};
  SplineSize spline{};
  Index coefficient_count = 0;  ///< The rows of SmoothDesign::penalties.
  Index penalty_count = 1;      ///< Its columns.

  template <Scalar T>
  constexpr SmoothExtent(const Smooth<T>& smooth, Index rows) : row_count(rows), coefficient_count(smooth.group_count) {
    const Index margin_count = smooth.get_margin_count();
    if (margin_count == 0) return;
    Index inner_count = 1;
    for (Index m = 0; m < margin_count; ++m) {
      const SmoothMargin<T> margin = smooth.get_margin(m);
      const Index value_count = add_sizes(rows, margin.is_cyclic ? Index{2} : 0);  // With the limits.
      knot_counts[m] = std::clamp<Index>(std::min(margin.knots, value_count), 2, max_smooth_knots + 1);
      if (m > 0) inner_count *= knot_counts[m];
    }
    coefficient_count = knot_counts[0] * inner_count - (smooth.by.empty() ? 1 : 0);
    spline = {knot_counts[0], inner_count, coefficient_count, std::max<Index>(smooth.group_count, 1)};
    penalty_count = margin_count + (smooth.penalizes_null_space ? 1 : 0);
  }

  constexpr bool is_random() const { return spline.knot_count == 0; }
  constexpr Index get_repeat_count() const { return std::max<Index>(spline.group_count, 1); }
  constexpr Index get_max_knot_count() const { return std::max({knot_counts[0], knot_counts[1], knot_counts[2]}); }
};

/// What a SmoothDesign refers to.
template <Scalar T>
struct SmoothArrays {
  SmoothRows<T> rows;
  std::array<std::span<T>, max_margin_count> knots{};
  std::array<DiagonalMargin<T>, max_margin_count> margins{};
  TensorProduct<T> product;  ///< With capacity for the column that centering removes.
  std::span<T> raw_means, column_scratch;

  constexpr SmoothArrays(const SmoothExtent& extent, Workspace& workspace)
      : rows(extent.row_count,
             {extent.get_max_knot_count(), extent.spline.inner_count, extent.spline.column_count,
              extent.spline.group_count},
             workspace),
        product{workspace.allocate_matrix<T>(extent.spline.get_raw_count(), extent.spline.column_count + 1),
                workspace.allocate_matrix<T>(extent.coefficient_count + 1, extent.penalty_count)},
        raw_means(workspace.allocate<T>(extent.spline.get_raw_count())),
        column_scratch(workspace.allocate<T>(extent.spline.column_count + 1)) {
    for (Index m = 0; m < max_margin_count; ++m) {
      knots[m] = workspace.allocate<T>(extent.knot_counts[m]);
      margins[m] = DiagonalMargin<T>(extent.knot_counts[m], workspace);
    }
  }
};

/// The scratch that make_smooth_design uses beyond its SmoothArrays.
template <Scalar T>
constexpr Index get_smooth_scratch_bytes(const SmoothExtent& extent) {
  if (extent.is_random()) return 0;
  return std::max(get_array_bytes<KnotScratch<T>>(extent.row_count),
                  get_margin_scratch_bytes<T>(extent.get_max_knot_count()));
}

template <Scalar T>
constexpr Index smooth_design_workspace_bytes(const Smooth<T>& smooth, Index row_count) {
  const SmoothExtent extent(smooth, row_count);
  return add_sizes(get_required_bytes<SmoothArrays<T>>(extent), get_smooth_scratch_bytes<T>(extent));
}

}  // namespace wilks::internal::smooths
