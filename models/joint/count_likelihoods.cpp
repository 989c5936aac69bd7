// Poisson and negative binomial counts, alone, inflated at zero or behind a hurdle.

#include <algorithm>

#include "row_likelihood.hpp"

namespace wilks::internal::joint {
namespace {

/// Columns of the scratch.
enum CountColumn : unsigned char { count_value = 14, count_score, count_information, count_theta };

/// Beyond this the density is the Poisson's to working precision, and theta^3 would soon overflow. Below its
/// negative, a count is as certain to be 0.
constexpr double max_log_theta = 200;
/// Likewise a truncated count is then certain to be 1, and 1 / mu^2 would soon overflow.
constexpr double min_truncated_log_mean = -300;

/// Sets theta, and the terms that do not depend on the mean.
void write_count_terms(const JointFamily& family, const LikelihoodBlock& block) {
  if (!family.has_dispersion()) {
    for (Index i = 0; i < block.row_count; ++i) {
      const double y = block.y[i];
      const auto compute_term = [y] { return ParameterDerivatives<double>{-log_gamma(y + 1), 0, 0}; };
      block.scratch(i, count_value) = block.get_cached_term(y, infinity<double>, compute_term).value;
    }
    return;
  }
  const std::span<const double> log_dispersions = block.eta.column(family.get_dispersion_index());
  double theta = 0;
  for (Index i = 0; i < block.row_count; ++i) {
    const double y = block.y[i];
    if (i == 0 || log_dispersions[i] != log_dispersions[i - 1])
      theta = exp(std::clamp(-log_dispersions[i], -max_log_theta, max_log_theta));
    const auto term = block.get_cached_term(y, theta, [y, theta] { return compute_count_term(y, theta); });
    block.scratch(i, count_value) = term.value;
    block.scratch(i, count_score) = term.score;
    block.scratch(i, count_information) = term.information;
    block.scratch(i, count_theta) = theta;
  }
}

/// The log density of a count, in the log of its mean and, if Count is 2, of its dispersion.
template <Index Count, class V>
WILKS_INLINE LogDensity<V, Count> compute_count_density(const V& y, const V& mu, const V& log_mu, const V& theta,
                                                        const ParameterDerivatives<V>& count_term) {
  if constexpr (Count == 1) {
    return {count_term.value + select(y == V(0), V(0), y * log_mu) - mu, {y - mu}, {{-mu}}};
  } else {
    const NegativeBinomialRow<V> row(y, mu, log_mu, theta, count_term);
    return {row.value, {row.by_m, row.by_d}, {{row.by_m_m, row.by_m_d}, {V(0), row.by_d_d}}};
  }
}

/// The index of a count's parameter in a model that has a zero predictor.
constexpr Index skip_zero_predictor(Index parameter) { return 2 * parameter; }

/// The mixture of a count and a structural zero. Its derivatives are those of the two components, weighted by their
/// posterior probabilities, and its Hessian also has the posterior covariance of their gradients.
template <class V, Index Count>
WILKS_INLINE LogDensity<V, Count + 1> inflate_zeros(const V& y, const LogDensity<V, Count>& count, const V& logit) {
  const Logistic<V> prior(logit);
  const Logistic<V> posterior(logit - count.value);
  const V structural = select(y == V(0), posterior.probability, V(0));
  const V sampled = select(y == V(0), posterior.complement, V(1));
  const V variance = structural * sampled;
  LogDensity<V, Count + 1> result;
  result.value = select(y == V(0), larger(count.value, logit) + posterior.log_normalizer, count.value) -
                 larger(logit, V(0)) - prior.log_normalizer;
  result.gradient[1] = structural * prior.complement - sampled * prior.probability;
  result.hessian[1][1] = variance - prior.probability * prior.complement;
  WILKS_UNROLL for (Index b = 0; b < Count; ++b) {
    const Index k = skip_zero_predictor(b);
    result.gradient[k] = sampled * count.gradient[b];
    result.hessian[b][b + 1] = -variance * count.gradient[b];
    WILKS_UNROLL for (Index a = 0; a <= b; ++a) {
      result.hessian[skip_zero_predictor(a)][k] =
          sampled * count.hessian[a][b] + variance * count.gradient[a] * count.gradient[b];
    }
  }
  return result;
}

/// A Bernoulli variable for y > 0, times the count's density over 1 - P(0).
template <class V, Index Count>
WILKS_INLINE LogDensity<V, Count + 1> apply_hurdle(const V& y, const LogDensity<V, Count>& count,
                                                   const LogDensity<V, Count>& zero, const V& logit) {
  const auto if_positive = [&](const V& value) WILKS_KERNEL { return select(y == V(0), V(0), value); };
  const Logistic<V> hurdle(logit);
  const V positive_probability = -expm1(zero.value);
  const V odds = exp(zero.value) / positive_probability;
  LogDensity<V, Count + 1> result;
  result.value = if_positive(count.value - log(positive_probability)) - hurdle.log_normalizer +
                 smaller(select(y == V(0), -logit, logit), V(0));
  result.gradient[1] = select(y == V(0), -hurdle.probability, hurdle.complement);
  result.hessian[1][1] = -hurdle.probability * hurdle.complement;
  WILKS_UNROLL for (Index b = 0; b < Count; ++b) {
    const Index k = skip_zero_predictor(b);
    result.gradient[k] = if_positive(count.gradient[b] + odds * zero.gradient[b]);
    result.hessian[b][b + 1] = V(0);
    WILKS_UNROLL for (Index a = 0; a <= b; ++a) {
      result.hessian[skip_zero_predictor(a)][k] = if_positive(
          count.hessian[a][b] + odds * zero.hessian[a][b] + odds * zero.gradient[a] * (V(1) + odds) * zero.gradient[b]);
    }
  }
  return result;
}

template <Index Count, ZeroModel zeros, class V>
WILKS_INLINE double evaluate_counts_as(const LikelihoodBlock& block, const Mean<double*>& means) {
  V term_size(0);
  for (Index i = 0; i < block.row_count; i += lanes<V>) {
    const auto get_dispersion_column = [&](Index column) WILKS_KERNEL {
      return Count == 2 ? load<V>(&block.scratch(i, column)) : V(0);
    };
    const V y = load<V>(block.y + i);
    const V theta = get_dispersion_column(count_theta);
    const ParameterDerivatives<V> term{load<V>(&block.scratch(i, count_value)), get_dispersion_column(count_score),
                                       get_dispersion_column(count_information)};
    V log_mu = load<V>(means.log_mu + i);
    V mu = load<V>(means.mu + i) + V(0) * log_mu;  // NaN unless the mean is positive, even where y is 0.
    if constexpr (zeros == ZeroModel::hurdle) {
      log_mu = larger(log_mu, V(min_truncated_log_mean));
      mu = exp(log_mu);
    }
    const LogDensity<V, Count> count = compute_count_density<Count>(y, mu, log_mu, theta, term);
    term_size += abs(term.value);
    if constexpr (zeros == ZeroModel::none) {
      store_log_mean_density(block, i, count, means);
    } else if constexpr (zeros == ZeroModel::inflated) {
      store_log_mean_density(block, i, inflate_zeros(y, count, load<V>(&block.eta(i, 1))), means);
    } else {
      const LogDensity<V, Count> zero = compute_count_density<Count>(V(0), mu, log_mu, theta, {V(0), V(0), V(0)});
      store_log_mean_density(block, i, apply_hurdle(y, count, zero, load<V>(&block.eta(i, 1))), means);
    }
  }
  return sum_of_lanes(term_size);
}

/// Only zero inflation, which has the most exponentials in a row, is compiled for vectors.
template <Index Count>
double evaluate_zero_model(ZeroModel zeros, const LikelihoodBlock& block, const Mean<double*>& means) {
  if (zeros == ZeroModel::hurdle) return evaluate_counts_as<Count, ZeroModel::hurdle, double>(block, means);
  if (zeros == ZeroModel::none) return evaluate_counts_as<Count, ZeroModel::none, double>(block, means);
  return block.run_kernel([block, means]<class V>()
                              WILKS_KERNEL { return evaluate_counts_as<Count, ZeroModel::inflated, V>(block, means); });
}

double evaluate_counts(const JointFamily& family, const LikelihoodBlock& block) {
  const Mean<double*> means = block.invert_link(family.link, Range::positive, block.eta.data, 0);
  write_count_terms(family, block);
  return family.has_dispersion() ? evaluate_zero_model<2>(family.zeros, block, means)
                                 : evaluate_zero_model<1>(family.zeros, block, means);
}

const double* get_count_information(const JointFamily& family, const LikelihoodBlock& block, Index j, Index k) {
  const bool is_orthogonal = family.zeros == ZeroModel::hurdle && k == j + 1;
  return is_orthogonal ? nullptr : get_stored_information(family, block, j, k);
}

}  // namespace

const RowLikelihood count_likelihood{evaluate_counts, get_count_information};

}  // namespace wilks::internal::joint
