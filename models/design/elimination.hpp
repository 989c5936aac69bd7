#pragma once

#include "../../linalg/arrow_factor.hpp"
#include "design_block.hpp"

// Each row has one level of a factor, so the factor and its products with numbers make a block-diagonal part of Z'WZ,
// with a block for each level. The other terms are the border of an arrowhead matrix. See Term::is_eliminated.

namespace wilks {

/// Below this many columns, the dense route is about as fast.
inline constexpr Index min_eliminated_column_count = 256;

/// Sets Term::is_eliminated for the factor that has the most columns with its products, if those are at least
/// `min_column_count`. The products must share the factor's array of codes. Returns whether there is such a factor.
template <Scalar T>
bool eliminate_largest_factor(std::span<Term<T>> terms, Index min_column_count = min_eliminated_column_count);

namespace internal {

/// Checks that the eliminated terms, if there are any, have the form that Term::is_eliminated requires.
template <Scalar T>
Result<void> check_eliminated_terms(const Data<T>& data);

/// Sets the factor's columns and positions. A block has the eliminated terms in order, and so has the border the rest.
template <Scalar T>
void assign_positions(const Design<T>& design, ArrowFactor<T>& factor);

/// As tabulate, for a design with eliminated terms. `border_sums` is the upper triangle for the raw columns of the
/// other terms. `level_sums` is laid out as ArrowFactor::block_rows, with those raw columns for its border. Its
/// column stride must be a multiple of max_tabulation_width.
template <Scalar T>
void tabulate_levels(const DesignBlock<T>& block, In<T> weights, MatrixView<T> border_sums, MatrixView<T> level_sums,
                     Workspace scratch);

}  // namespace internal
}  // namespace wilks
