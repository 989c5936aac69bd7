#pragma once

#include <cstdint>

#include "../../linalg/base/matrix.hpp"
#include "../../linalg/base/result.hpp"
#include "../../linalg/base/wide_only.hpp"

namespace wilks {

/// The level of a factor in one row, from 0.
using Code = std::uint32_t;

/// Adjacent columns of a model matrix, in the caller's memory and in the form that the caller has them.
///
/// Row i holds width() numbers, in the term's raw columns codes[i], codes[i] + 1, ..., and zeros in the rest:
///
///     term                  values    codes
///     the intercept         none      none
///     k numeric columns     n x k     none
///     a factor              none      its level
///     a factor times x      n x 1     its level
///     a cubic spline        n x 4     the knot interval
///
/// The coefficients belong to the raw columns that are not `dropped`, or to the raw columns times `contrasts`. Either
/// is applied to the sums over the rows, never to the rows.
template <Scalar T>
struct Term {
  MatrixView<const T> values{};     ///< With no columns, each row holds a single 1.
  std::span<const Code> codes{};    ///< If empty, the term is dense and the fields below do not apply.
  Index levels = 0;                 ///< How many raw columns the codes reach.
  Index dropped = 0;                ///< Leading raw columns with no coefficient: 1 for treatment contrasts.
  MatrixView<const T> contrasts{};  ///< levels x coefficients, instead of `dropped`.
  /// Whether a fit eliminates this term's columns level by level, at a cost that is linear in `levels`. See
  /// eliminate_largest_factor.
  [[no_unique_address]] internal::WideOnly<bool> is_eliminated{};

  constexpr bool is_dense() const { return levels == 0; }
  constexpr bool has_values() const { return values.columns > 0; }
  constexpr bool has_contrasts() const { return contrasts.rows > 0; }
  constexpr Index width() const { return has_values() ? values.columns : 1; }
  constexpr Index raw_columns() const { return is_dense() ? width() : levels; }
  constexpr Index columns() const { return has_contrasts() ? contrasts.columns : raw_columns() - dropped; }
};

template <Scalar T>
constexpr Term<T> intercept_term() {
  return {};
}

template <Scalar T>
constexpr Term<T> numeric_term(In<T> column) {
  return {.values = column_major(column.data(), column.size(), 1)};
}

/// A factor with treatment contrasts: level 0 is the reference.
template <Scalar T>
constexpr Term<T> factor_term(std::span<const Code> codes, Index levels) {
  return {.codes = codes, .levels = levels, .dropped = 1};
}

/// The model matrix X, as its terms side by side.
template <Scalar T>
struct Design {
  Index rows = 0;
  std::span<const Term<T>> terms{};

  constexpr Index columns() const {
    Index count = 0;
    for (const Term<T>& term : terms) count += term.columns();
    return count;
  }
};

template <Scalar T>
class RowSource;
class Peers;

/// What a model is fitted to. Each array has an entry for each row of x, or is empty for its default.
template <Scalar T>
struct Data {
  Design<T> x{};
  std::span<const T> y{};            ///< For a binomial family, the proportion of successes.
  std::span<const T> weights{};      ///< Prior weights: precisions, or trials. A row of weight 0 is ignored.
  std::span<const T> frequencies{};  ///< Each row stands for this many copies of itself.
  std::span<const T> trials{};       ///< Successes plus failures, where the response came as those two columns.
  std::span<const T> offset{};

  /// If there is a source, it has all the rows, and the arrays above are a sample batch, from which the fit takes its
  /// scaling and its starting values. With a source or peers, an intercept must be an intercept_term.
  RowSource<T>* source = nullptr;
  Peers* peers = nullptr;  ///< Other processes that hold the rest of the rows.

  /// Whether the arrays hold all the rows.
  constexpr bool is_in_memory() const { return source == nullptr && peers == nullptr; }

  /// The product of a row's three kinds of weight.
  constexpr T weight(Index row) const {
    const auto at = [row](std::span<const T> array) { return array.empty() ? T(1) : array[row]; };
    return at(weights) * at(frequencies) * at(trials);
  }
};

namespace internal {

inline constexpr Error rows_not_in_memory{Error::Code::bad_option, "this needs all the rows in memory at once"};

/// Checks the lengths, the codes, the weights and the offset. The family validates y, and the fit detects a predictor
/// that is not finite.
template <Scalar T>
Result<void> check_data(const Data<T>& data);

/// The two parts of check_data. Dense terms need only the first.
template <Scalar T>
Result<void> check_arrays(const Data<T>& data);
template <Scalar T>
Result<void> check_codes(const Design<T>& design);

/// The same as check_data for rows that need no y, and may be none.
template <Scalar T>
Result<void> check_predictors(const Data<T>& data);

}  // namespace internal

}  // namespace wilks
