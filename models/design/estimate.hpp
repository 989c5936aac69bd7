#pragma once

#include "../../linalg/base/workspace.hpp"
#include "../../linalg/factor_view.hpp"
#include "scaling.hpp"
#include "shape.hpp"

namespace wilks {

/// How a fit ended.
enum class Status {
  converged,
  boundary,       ///< The optimum puts some mean on a bound of its range, so Wald inference does not apply.
  separated,      ///< The likelihood has no finite maximum. The results are those of its limit.
  not_converged,  ///< The results are those of the last iterate.
};

/// The status of one coefficient.
enum class Role : unsigned char {
  estimated,
  fixed,     ///< Set by GlmOptions::fixed.
  aliased,   ///< Its column is a linear combination of those before it.
  infinite,  ///< The rows that remain after separation do not determine it.
};

namespace internal {

inline constexpr Index max_direction_count = 16;

/// Directions in which the coefficients of a separated fit diverge, each faster than the next.
///
/// They are scaled so that a row z is separated when |z'direction| exceeds 1. Its mean is then its y, and the fit
/// continues without it.
template <Scalar T>
struct Separation {
  MatrixView<T> directions{};
  Index count = 0;
};

/// A bound on the rounding error of z'direction, for a computed direction and a row z of ordinary size.
template <Scalar T>
T estimate_product_error(In<T> direction) {
  T size = 0;
  for (const T entry : direction) size += abs(entry);
  return epsilon_to<T>(3, 4) / 4 * size;
}

/// The solver's result, in standardized units. Intervals, leverages and predictions start from here.
template <Scalar T>
struct Estimate {
  Scaling<T> scaling{};
  std::span<T> beta{};
  std::span<Role> roles{};
  /// R, where R'R is the expected information at a dispersion of 1, plus any penalty's matrix. A column that was not
  /// estimated has a row of zeros. There is one more row and column, for the solver's right-hand side.
  MatrixView<T> augmented_factor{};
  [[no_unique_address]] WideOnly<ArrowFactor<T>*> arrow{};  ///< R instead, if terms are eliminated.
  Separation<T> separation{};
  bool is_on_boundary = false;

  constexpr Estimate() = default;
  constexpr Estimate(Index column_count, Workspace& workspace) : Estimate(column_count, column_count + 1, workspace) {}
  constexpr Estimate(const Shape& shape, Workspace& workspace)
      : Estimate(shape.columns, shape.has_elimination() ? 0 : shape.columns + 1, workspace) {
    if (shape.has_elimination()) arrow = store_object(ArrowFactor<T>(shape.get_arrow_size(), workspace), workspace);
  }
  constexpr Estimate(Index column_count, Index augmented_size, Workspace& workspace)
      : scaling{workspace.allocate<T>(column_count), workspace.allocate<T>(column_count)},
        beta(workspace.allocate<T>(column_count)),
        roles(workspace.allocate<Role>(column_count)),
        augmented_factor(workspace.allocate_matrix<T>(augmented_size, augmented_size)),
        separation{workspace.allocate_matrix<T>(column_count, std::min(column_count, max_direction_count))} {}

  /// Clears the roles and the separation. `fixed` is as in GlmOptions.
  void reset(In<T> fixed = {}) {
    for (Index j = 0; j < beta.size(); ++j) {
      const bool is_fixed = !fixed.empty() && !is_nan(fixed[j]);
      roles[j] = is_fixed ? Role::fixed : Role::estimated;
      beta[j] = is_fixed ? fixed[j] / scaling.scale[j] : 0;
    }
    separation.count = 0;
    is_on_boundary = false;
  }

  /// R where it is dense.
  MatrixView<T> factor() const { return augmented_factor.block(0, 0, beta.size(), beta.size()); }
  FactorView<T> get_factor_view() const { return {factor(), arrow}; }

  /// A refit holds each coefficient that is not `estimated`. An infinite one that has a pivot in R still fits the rows
  /// that are not separated, so this gives it that role again.
  void release_placeholders() {
    for (Index j = 0; j < roles.size(); ++j) {
      if (roles[j] == Role::infinite && get_factor_view().get_pivot(j) != 0) roles[j] = Role::estimated;
    }
  }
};

}  // namespace internal
}  // namespace wilks
