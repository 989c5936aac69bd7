#pragma once

#include <algorithm>

#include "../../linalg/base/executor.hpp"
#include "../../linalg/base/workspace.hpp"
#include "../splines/basis.hpp"
#include "smooth.hpp"

namespace wilks {

/// Some cubic splines of one variable. Beyond the knots they repeat if they are cyclic, and are otherwise linear.
template <Scalar T>
struct MarginBasis {
  std::span<const T> knots{};
  MatrixView<const T> columns{};  ///< Each has the K + 2 B-spline coefficients of one spline.
  bool is_cyclic = false;
};

/// The columns of a smooth term as functions of its variables. It holds no rows, so it can be saved and rebuilt.
///
/// With m the product of the other margins' column counts, raw column b m + r is B-spline b of x times product r of
/// their columns, in which the earlier margin varies faster. So a row has 4 m adjacent entries. The term's columns are
/// the raw ones times `contrasts`, once for each group, and the unpenalized ones come first. A random effect has no
/// knots, and a column for each group.
template <Scalar T>
struct SmoothBasis {
  std::span<const T> knots{};       ///< K of them, in the units of x.
  MatrixView<const T> contrasts{};  ///< It has (K + 2) m rows.
  Index first_coefficient = 0;      ///< Its index in the model.
  bool is_cyclic = false;
  std::array<MarginBasis<T>, max_margin_count - 1> other_margins{};  ///< Those with no knots are absent.
  Index group_count = 0;

  constexpr bool is_random() const { return knots.empty(); }
  constexpr Index get_margin_count() const {
    return is_random() ? 0 : other_margins[0].knots.empty() ? 1 : other_margins[1].knots.empty() ? 2 : 3;
  }
  /// m
  constexpr Index get_inner_count() const {
    return std::max<Index>(other_margins[0].columns.columns, 1) * std::max<Index>(other_margins[1].columns.columns, 1);
  }
  constexpr Index columns() const {
    return is_random() ? group_count : contrasts.columns * std::max<Index>(group_count, 1);
  }
};

namespace internal::smooths {

/// The dimensions of a spline term, or upper bounds on them. All are 0 for a random effect.
struct SplineSize {
  Index knot_count = 0;    ///< Of the first margin.
  Index inner_count = 0;   ///< As in SmoothBasis.
  Index column_count = 0;  ///< Of one group.
  Index group_count = 0;   ///< At least 1.

  template <Scalar T>
  static constexpr SplineSize of(const SmoothBasis<T>& basis) {
    if (basis.is_random()) return {};
    return {basis.knots.size(), basis.get_inner_count(), basis.contrasts.columns,
            std::max<Index>(basis.group_count, 1)};
  }

  constexpr Index get_raw_count() const { return multiply_sizes(basis_size(knot_count), inner_count); }
};

/// Moves x by whole periods into the interval from `lower` to `upper`.
template <Scalar T>
T wrap_into_period(T x, T lower, T upper);

/// Writes the 4 m entries of one row, before `by` and the groups, to the 1 x 4 m `entries`. Returns the knot interval.
/// `intervals` is empty, or has those of the first margin.
template <Scalar T>
Index evaluate_spline_row(const SmoothBasis<T>& basis, const Smooth<T>& variables, Index row, MatrixView<T> entries,
                          std::span<const KnotInterval<std::type_identity_t<T>>> intervals = {});

/// Checks that `variables` has what `basis` reads, for this many rows.
template <Scalar T>
Result<void> check_variables(const SmoothBasis<T>& basis, const Smooth<T>& variables, Index row_count);

/// The arrays behind a smooth's Term.
template <Scalar T>
struct SmoothRows {
  MatrixView<T> values;
  std::span<Code> codes;
  std::span<KnotInterval<T>> intervals;
  std::span<T> group_contrasts;

  constexpr SmoothRows(Index row_count, const SplineSize& size, Workspace& workspace)
      : values(workspace.allocate_matrix<T>(row_count, multiply_sizes(4, size.inner_count))),
        codes(workspace.allocate<Code>(size.inner_count > 0 ? row_count : 0)),
        intervals(workspace.allocate<KnotInterval<T>>(size.knot_count)),
        group_contrasts(workspace.allocate<T>(
            size.group_count > 1 ? multiply_sizes(multiply_sizes(size.get_raw_count(), size.group_count),
                                                  multiply_sizes(size.column_count, size.group_count))
                                 : 0)) {}

  /// Sets the rows as if there were no `by` and no groups. It does not read the contrasts.
  void evaluate_splines(const SmoothBasis<T>& basis, const Smooth<T>& variables, Executor* executor) const;
  /// Applies those two. A random effect's term borrows them from `variables`.
  Term<T> finish_term(const SmoothBasis<T>& basis, const Smooth<T>& variables) const;
};

}  // namespace internal::smooths

/// The term of a smooth at new values of its variables, to follow the other terms in a Design that is to be predicted.
/// Of `variables` it reads only the arrays. Its rows stay at the front of the workspace.
template <Scalar T>
Result<Term<T>> make_smooth_term(const SmoothBasis<T>& basis, const Smooth<T>& variables, Workspace& workspace,
                                 Executor* executor = nullptr);

/// The same for a smooth of x alone.
template <Scalar T>
Result<Term<T>> smooth_term(const SmoothBasis<T>& basis, In<T> x, Workspace& workspace, Executor* executor = nullptr) {
  return make_smooth_term(basis, Smooth<T>{x}, workspace, executor);
}

template <Scalar T>
constexpr Index smooth_term_workspace_bytes(Index rows, const SmoothBasis<T>& basis) {
  using namespace internal::smooths;
  return internal::get_required_bytes<SmoothRows<T>>(rows, SplineSize::of(basis));
}

/// For a smooth of x alone.
template <Scalar T>
constexpr Index smooth_term_workspace_bytes(Index rows, Index knots) {
  using namespace internal::smooths;
  return internal::get_required_bytes<SmoothRows<T>>(rows, SplineSize{knots, 1, knots, 1});
}

}  // namespace wilks
