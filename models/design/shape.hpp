#pragma once

#include <algorithm>

#include "../../linalg/arrow_factor.hpp"
#include "../../linalg/base/sizes.hpp"
#include "../../linalg/simd/pack.hpp"
#include "design.hpp"

namespace wilks {

/// All that the memory of a fit depends on. The number of rows is not part of it.
struct Shape {
  static constexpr Index min_block_rows = has_simd ? max_lane_count : 8;
  static constexpr Index max_block_rows = 304;

  Index columns = 0;        ///< Coefficients.
  Index dense_columns = 0;  ///< Those of terms without codes.
  Index raw_columns = 0;    ///< Before levels are dropped or contrasts applied.
  Index row_width = 0;      ///< The numbers that one row holds.
  Index block_rows = min_block_rows;
  Index workers = 1;
  // Of the terms with Term::is_eliminated.
  [[no_unique_address]] internal::WideOnly<Index, 0> eliminated_terms{};
  [[no_unique_address]] internal::WideOnly<Index, 1> eliminated_levels{};
  [[no_unique_address]] internal::WideOnly<Index, 2> eliminated_columns{};

  static constexpr Shape dense(Index columns) { return {columns, columns, columns, columns}; }

  /// The shape with the minimum memory.
  template <Scalar T>
  static constexpr Shape of(const Design<T>& design) {
    Shape shape;
    for (const Term<T>& term : design.terms) {
      shape.columns = internal::add_sizes(shape.columns, term.columns());
      shape.dense_columns += term.is_dense() ? term.width() : 0;
      shape.raw_columns = internal::add_sizes(shape.raw_columns, term.raw_columns());
      shape.row_width += term.width();
      if (!term.is_eliminated) continue;
      shape.eliminated_terms = shape.eliminated_terms + 1;
      shape.eliminated_levels = term.levels;
      shape.eliminated_columns = internal::add_sizes(Index{shape.eliminated_columns}, term.columns());
    }
    return shape;
  }

  constexpr Shape with_dense_column() const {
    Shape shape = *this;
    ++shape.columns, ++shape.dense_columns, ++shape.raw_columns, ++shape.row_width;
    return shape;
  }

  constexpr Shape without_elimination() const {
    return {columns, dense_columns, raw_columns, row_width, block_rows, workers};
  }

  constexpr bool has_elimination() const { return eliminated_terms > 0; }
  /// The coefficients and the raw columns of the terms that are not eliminated.
  constexpr Index get_border_size() const { return columns - eliminated_columns; }
  constexpr Index get_raw_border_size() const { return raw_columns - eliminated_terms * eliminated_levels; }
  constexpr internal::ArrowSize get_arrow_size() const {
    return {eliminated_levels, eliminated_terms, get_border_size(), columns};
  }

  /// The same design with long blocks and several workers. A block is an odd multiple of 16 rows where it can be, so
  /// that its columns fall in different sets of the cache.
  constexpr Shape fast(Index rows, Index threads) const {
    Shape shape = *this;
    shape.block_rows = std::clamp<Index>(round_up(rows, min_block_rows), min_block_rows, max_block_rows);
    shape.workers = threads;
    return shape;
  }

  constexpr bool is_fast() const { return block_rows > min_block_rows; }

  /// A block of dense columns has one more for u, so that Z'u comes with Z'WZ.
  constexpr Index score_columns() const { return is_fast() && dense_columns == row_width ? 1 : 0; }
};

/// Data with a source or peers are assumed to have many rows.
template <Scalar T>
constexpr Shape fast_shape(const Data<T>& data, Index workers) {
  return Shape::of(data.x).fast(data.is_in_memory() ? data.x.rows : Shape::max_block_rows, workers);
}

}  // namespace wilks
