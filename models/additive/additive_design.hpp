#pragma once

#include "../design/elimination.hpp"
#include "gam_fit.hpp"
#include "penalties.hpp"
#include "posterior.hpp"

namespace wilks::internal::additive {

/// Upper bounds on the sizes that determine a model's memory. A variable with few distinct values needs less.
template <Scalar T>
struct Extent {
  struct Groups {
    const Code* codes = nullptr;
    Index count = 0;

    constexpr bool is_used_by(const Smooth<T>& smooth) const {
      return smooth.kind == SmoothKind::random && smooth.groups.data() == codes && smooth.group_count == count;
    }
  };

  Index row_count = 0;
  Groups eliminated_groups{};  ///< Of the random effects that are eliminated, if any are.
  Shape shape{};
  Index term_count = 0;
  Index result_count = 0;  ///< Of GamFit::smooths.
  SearchSize search{};
  Index max_test_count = 0;     ///< The most coefficients in the test of one smooth.
  Index smooth_bytes = 0;       ///< Of the smooths' arrays,
  Index scratch_bytes = 0;      ///< and to build them.
  Index constrained_count = 0;  ///< The coefficients of the smooths that have a shape.

  constexpr explicit Extent(Index rows) : row_count(rows) {}
  constexpr Extent(const Design<T>& linear, std::span<const Smooth<T>> requested) : row_count(linear.rows) {
    for (const Term<T>& term : linear.terms) add_linear_term(term);
    add_smooths(requested.size(), [requested](Index k) { return requested[k]; });
  }

  constexpr void add_linear_term(const Term<T>& term) {
    add_term(term.columns(), term.raw_columns(), term.width());
    shape.dense_columns += term.is_dense() ? term.width() : 0;
    if (term.is_eliminated)
      set_elimination(shape.eliminated_terms + 1, term.levels, shape.eliminated_columns + term.columns());
  }

  /// Call once, after the linear terms. The random effects that share an array of groups are eliminated instead of any
  /// linear terms, if they have the most columns.
  constexpr void add_smooths(Index count, const auto& get_smooth) {
    for (Index k = 0; supports_elimination && k < count; ++k) {
      const Smooth<T> smooth = get_smooth(k);
      if (smooth.kind != SmoothKind::random) continue;
      const Groups groups{smooth.groups.data(), smooth.group_count};
      Index width = 0;
      for (Index other = 0; other < count; ++other) width += groups.is_used_by(get_smooth(other)) ? 1U : 0U;
      const Index column_count = multiply_sizes(width, groups.count);
      if (width > ArrowSize::max_block_size || column_count < min_eliminated_column_count ||
          column_count <= shape.eliminated_columns)
        continue;
      eliminated_groups = groups;
      set_elimination(width, groups.count, column_count);
    }
    for (Index k = 0; k < count; ++k) add_smooth(get_smooth(k));
    if (eliminated_groups.count > 0) search.model = get_bordered_size(shape);
  }

 private:
  constexpr void set_elimination(Index width, Index level_count, Index column_count) {
    shape.eliminated_terms = width;
    shape.eliminated_levels = level_count;
    shape.eliminated_columns = column_count;
  }

  constexpr void add_smooth(const Smooth<T>& smooth) {
    const smooths::SmoothExtent size(smooth, row_count);
    const Index repeat_count = size.get_repeat_count();
    const Index column_count = multiply_sizes(size.coefficient_count, repeat_count);
    if (size.is_random()) add_term(column_count, column_count, 1);
    if (!size.is_random())
      add_term(column_count, multiply_sizes(size.spline.get_raw_count(), repeat_count), 4 * size.spline.inner_count);
    result_count = add_sizes(result_count, repeat_count);
    if (smooth.shape != SplineShape::unconstrained) constrained_count = add_sizes(constrained_count, column_count);
    search.penalty_count = add_sizes(search.penalty_count, multiply_sizes(size.penalty_count, repeat_count));
    search.model.dense_count = add_sizes(search.model.dense_count, column_count);
    if (!eliminated_groups.is_used_by(smooth))
      max_test_count = search.max_range_count = std::max(max_test_count, size.coefficient_count);
    smooth_bytes = add_sizes(smooth_bytes, get_array_bytes<smooths::SmoothArrays<T>>(size));
    scratch_bytes = std::max(scratch_bytes, smooths::get_smooth_scratch_bytes<T>(size));
  }

  constexpr void add_term(Index column_count, Index raw_count, Index width) {
    ++term_count;
    shape.columns = add_sizes(shape.columns, column_count);
    shape.raw_columns = add_sizes(shape.raw_columns, raw_count);
    shape.row_width += width;
  }
};

/// The linear terms followed by the smooths, and their penalties.
template <Scalar T>
class AdditiveDesign {
 public:
  constexpr AdditiveDesign(const Extent<T>& extent, Workspace& workspace)
      : terms(workspace.allocate<Term<T>>(extent.term_count)),
        smooths(workspace.allocate<FittedSmooth<T>>(extent.result_count)),
        penalties{workspace.allocate<DiagonalPenalty<T>>(extent.search.penalty_count),
                  workspace.allocate<T>(extent.shape.columns), workspace.allocate<T>(extent.shape.columns)},
        eliminated_groups_(extent.eliminated_groups) {}

  /// Allocates each smooth's arrays, and trims those below.
  Result<void> build(const Data<T>& linear, std::span<const Smooth<T>> requested, Workspace& workspace,
                     Executor* executor);

  SearchSize get_search_size() const;

  /// `information` is that of all the rows about a constant eta.
  void set_starting_lambdas(T information, T observation_count) const;

  /// Copies the estimated lambdas to the smooths.
  void record_lambdas() const;

  std::span<Term<T>> terms;
  std::span<FittedSmooth<T>> smooths;
  Penalties<T> penalties;

 private:
  void add_penalties(const Smooth<T>& smooth, InMatrix<T> weights, T mean_square, Index result_index);

  Extent<T>::Groups eliminated_groups_;
  Index estimated_count_ = 0;
};

}  // namespace wilks::internal::additive
