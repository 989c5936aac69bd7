#pragma once

#include "../../linalg/simd/elementary.hpp"

namespace wilks::internal {

/// The multinomial likelihood of one row, or of a pack of rows, with baseline-category logits.
///
/// `get_eta(k)` is log(P(y = k + 1) / P(y = 0)), for k below `predictor_count`. It calls `set_probability(k, p)` with
/// each unnormalized probability, which the caller multiplies by `normalizer`. Then the score of predictor k is
/// [y = k + 1] - p_k, and the information of predictors j and k is p_j ([j = k] - p_k).
template <Numbers V>
struct MultinomialRow {
  V log_density;
  V normalizer;

  WILKS_INLINE MultinomialRow(const V& y, Index predictor_count, const auto& get_eta, const auto& set_probability) {
    V max_eta(0);
    V observed_eta(0);
    for (Index k = 0; k < predictor_count; ++k) {
      const V eta = get_eta(k);
      max_eta = larger(max_eta, eta);
      observed_eta = select(y == V(static_cast<ElementOf<V>>(k + 1)), eta, observed_eta);
    }
    V sum = exp(-max_eta);
    for (Index k = 0; k < predictor_count; ++k) {
      const V probability = exp(get_eta(k) - max_eta);
      set_probability(k, probability);
      sum = sum + probability;
    }
    log_density = observed_eta - max_eta - log(sum);
    normalizer = V(1) / sum;
  }
};

}  // namespace wilks::internal
