#pragma once

#include "../distributions/gamma.hpp"

// The negative binomial log density as a function of theta:
//
//     count_term(y, theta) + y log(mu) + (theta + y) log(1 + t),    t = (y - mu) / (theta + mu).
//
// The terms of its textbook derivatives cancel to the order of 1 / theta^2, so they are regrouped into two parts of
// that order. One depends only on y, and the other on t.

namespace wilks::internal {

/// A function of one parameter.
template <class V>
struct ParameterDerivatives {
  V value;
  V score;        ///< The first derivative.
  V information;  ///< Minus the second.
};

/// -stirling_error(x). Its derivative is log x - 1 / (2 x) - digamma(x), about 1 / (12 x^2).
template <Scalar T>
ParameterDerivatives<T> compute_stirling_remainder(T x) {
  const T r = 1 / x;
  if (x < 20) return {-stirling_error(x), log(x) - r / 2 - digamma(x), trigamma(x) - r - r * r / 2};
  constexpr std::array<T, 5> series{T(1) / 12, T(-1) / 120, T(1) / 252, T(-1) / 240, T(1) / 132};
  constexpr std::array<T, 5> slopes{T(1) / 6, T(-1) / 30, T(1) / 42, T(-1) / 30, T(5) / 66};
  return {-stirling_error(x), r * r * polynomial(r * r, series), r * r * r * polynomial(r * r, slopes)};
}

/// log(1 + t) - t, given log(1 + t).
template <Numbers V>
WILKS_INLINE V compute_log_excess(const V& t, const V& log_ratio) {
  using T = ElementOf<V>;
  constexpr std::array<T, 6> series{T(-1) / 2, T(1) / 3, T(-1) / 4, T(1) / 5, T(-1) / 6, T(1) / 7};
  return select(abs(t) < V(epsilon_to<T>(1, 7)), t * t * polynomial(t, series), log_ratio - t);
}

/// The part that does not depend on mu.
template <Scalar T>
ParameterDerivatives<T> compute_count_term(T y, T theta) {
  if (y == 0) return {0, 0, 0};
  const T half_gap = y / (2 * theta * (theta + y));
  const ParameterDerivatives<T> at_theta = compute_stirling_remainder(theta);
  const ParameterDerivatives<T> at_sum = compute_stirling_remainder(theta + y);
  return {at_theta.value - at_sum.value - log1p(y / theta) / 2 - y - log_gamma(y + 1),
          half_gap + (at_theta.score - at_sum.score),
          half_gap * (1 / theta + 1 / (theta + y)) + (at_theta.information - at_sum.information)};
}

/// The log density of y, with its derivatives with respect to m = log(mu) and d = -log(theta).
template <Numbers V>
struct NegativeBinomialRow {
  V value;
  V by_m, by_d;
  V by_m_m, by_m_d, by_d_d;

  WILKS_INLINE NegativeBinomialRow(const V& y, const V& mu, const V& log_mu, const V& theta,
                                   const ParameterDerivatives<V>& count_term) {
    const V reciprocal = V(1) / (theta + mu);
    const V t = (y - mu) * reciprocal;
    const V log_ratio = log_quotient(theta + y, theta + mu, y - mu);
    value = count_term.value + select(y == V(0), V(0), y * log_mu) + (theta + y) * log_ratio;
    by_m = theta * t;
    by_d = -theta * (count_term.score + compute_log_excess(t, log_ratio));
    by_m_m = -(mu * reciprocal) * (theta * reciprocal) * (theta + y);
    by_m_d = -by_m * (mu * reciprocal);
    by_d_d = by_m * by_m / (theta + y) - theta * theta * count_term.information - by_d;
  }
};

}  // namespace wilks::internal
