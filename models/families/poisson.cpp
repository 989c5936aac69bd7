#include "builtin.hpp"

namespace wilks {
namespace families {

template <class T>
struct Poisson {
  static constexpr auto traits =
      FamilyTraits{.name = "poisson", .range = Range::positive, .canonical_link = "log", .stabilizing_link = "sqrt"};
  static Link<T> default_link() { return log_link(); }
  bool is_convex(const LinkTraits& link) const { return is_power_variance_convex<T>(1, link); }

  Support support() const { return Support::non_negative; }
  T theta(T mu) const { return log(mu); }
  T cumulant(T natural) const { return exp(natural); }
  T variance(T mu) const { return mu; }

  template <class V>
  WILKS_INLINE RowFit<V> fit(const V& y, const Mean<V>& mean) const {
    const V residual = y - mean.mu;
    return {V(2) * divergence(y, residual, mean.mu, mean.log_mu), residual * mean.log_slope,
            mean.slope * mean.log_slope, mean.log_slope};
  }

  template <class V>
  WILKS_INLINE V saturated(const V& y, const V& /*precision*/) const {
    return compute_saturated_poisson_log_pmf(y);
  }
};

template <class T>
struct QuasiPoisson : Poisson<T> {
  using Base = Poisson<T>;
  static constexpr auto traits = quasi("quasipoisson", Poisson<T>::traits);
};

/// A Poisson count whose mean is itself gamma, of shape `size` (the theta of the reports). Each formula is the
/// Poisson's with a correction that vanishes as the size grows.
template <class T>
struct NegativeBinomial {
  static constexpr auto traits = FamilyTraits{.name = "negative-binomial", .range = Range::positive};
  static Link<T> default_link() { return log_link(); }
  bool is_convex(const LinkTraits& link) const { return link.exponent == 0; }
  T size;

  Support support() const { return size > 0 ? Support::non_negative : Support::none; }
  T theta(T mu) const { return -log1p(size / mu); }
  T cumulant(T natural) const { return -size * log(-expm1(natural)); }
  T variance(T mu) const { return mu + mu * mu / size; }

  template <class V>
  WILKS_INLINE RowFit<V> fit(const V& y, const Mean<V>& mean) const {
    if (size == infinity<T>) return Poisson<T>{}.fit(y, mean);
    const V total = mean.mu + V(size);
    const V share = V(size) / total;  // Of the variance, that which is Poisson.
    const V y_total = y + V(size);
    const V residual = y - mean.mu;
    // The deviance is 2 (y log(y / mu) - (y + size) log((y + size) / (mu + size))). Regrouped, it does not cancel.
    const V half_deviance =
        times_log_ratio(y, y / y_total, residual * share / y_total, mean.mu / total, mean.log_mu - log(total)) -
        V(size) * log_ratio(y_total, residual, total, log(total));
    return {V(2) * half_deviance, residual * mean.log_slope * share, mean.slope * mean.log_slope * share,
            mean.log_slope * (V(2) - share)};
  }

  template <class V>
  WILKS_INLINE V saturated(const V& y, const V& /*precision*/) const {
    if (size == infinity<T>) return compute_saturated_poisson_log_pmf(y);
    return compute_saturated_poisson_log_pmf(y) - V(0.5) * log1p(y / V(size)) +
           call_out_of_line<StirlingError>(y + V(size)) - V(stirling_error(size));
  }
};

}  // namespace families

WILKS_INSTANTIATE_FAMILY(Poisson);
WILKS_INSTANTIATE_FAMILY(QuasiPoisson);
WILKS_INSTANTIATE_FAMILY(NegativeBinomial);

}  // namespace wilks
