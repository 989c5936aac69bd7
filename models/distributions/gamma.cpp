#include "gamma.hpp"

namespace wilks {
namespace {

constexpr int asymptotic_from = 12;

/// The Bernoulli numbers B2, B4, ..., B14.
template <Scalar T>
constexpr std::array<T, 7> bernoulli{T(1) / 6, T(-1) / 30, T(1) / 42, T(-1) / 30, T(5) / 66, T(-691) / 2730, T(7) / 6};

/// B2 / 2, B4 / 4, ...
template <Scalar T>
constexpr auto digamma_series = [] {
  auto series = bernoulli<T>;
  for (Index k = 0; k < series.size(); ++k) series[k] /= T(2 * k + 2);
  return series;
}();

}  // namespace

template <Scalar T>
T log_gamma(T x) {
  if (x == 1 || x == 2) return 0;
  if (x == 0 || x == infinity<T>) return infinity<T>;
  return (x - T(0.5)) * (log(x) - 1) + (log_root_two_pi<T> - T(0.5)) + stirling_error(x);
}

template <Scalar T>
T digamma(T x) {
  if (x < 0) return not_a_number<T>;
  T passed = 0;
  for (; x < asymptotic_from; x += 1) passed += 1 / x;
  const T inverse_square = 1 / (x * x);
  return log(x) - passed - (T(0.5) / x + inverse_square * polynomial(inverse_square, digamma_series<T>));
}

template <Scalar T>
T trigamma(T x) {
  if (x < 0) return not_a_number<T>;
  T passed = 0;
  for (; x < asymptotic_from; x += 1) passed += 1 / (x * x);
  const T inverse_square = 1 / (x * x);
  return passed + (1 + T(0.5) / x + inverse_square * polynomial(inverse_square, bernoulli<T>)) / x;
}

template float log_gamma(float);
template double log_gamma(double);
template float digamma(float);
template double digamma(double);
template float trigamma(float);
template double trigamma(double);

}  // namespace wilks
