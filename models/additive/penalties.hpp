#pragma once

#include <algorithm>

#include "bordered_inverse.hpp"

namespace wilks::internal::additive {

/// lambda times the sum of weights[i] beta[first + i]^2. Two penalties have the same range of coefficients, and are
/// then adjacent in any list, or else their ranges do not overlap.
template <Scalar T>
struct DiagonalPenalty {
  Index first = 0;
  std::span<const T> weights{};
  T lambda = 0;
  Index smooth = 0;  ///< Its index in GamFit::smooths,
  Index slot = 0;    ///< and in that smooth's lambdas.
};

/// The penalties of a model. Their sum is diagonal, so the solver takes it as a ridge.
template <Scalar T>
struct Penalties {
  std::span<DiagonalPenalty<T>> estimated{};
  std::span<T> fixed_ridge{};  ///< The sum of those whose lambda is given.
  std::span<T> ridge{};

  /// Call after a change of the lambdas.
  void update_ridge() const {
    std::ranges::copy(fixed_ridge, ridge.begin());
    for (const DiagonalPenalty<T>& penalty : estimated)
      add_multiple<T>(penalty.lambda, penalty.weights, ridge.subspan(penalty.first, penalty.weights.size()));
  }
};

/// The sizes of a search for the lambdas.
struct SearchSize {
  Index penalty_count = 0;
  BorderedSize model{};       ///< Of the coefficients that its LocalReml has.
  Index max_range_count = 0;  ///< The most coefficients that a penalty has, unless they are eliminated.
};

}  // namespace wilks::internal::additive
