#include "theta_derivatives.hpp"

#include <algorithm>

#include "../../linalg/simd/dispatch.hpp"
#include "../families/negative_binomial_row.hpp"

namespace wilks::internal {
namespace {

/// The part of the log density that depends only on y, which is looked up for small counts.
template <Scalar T>
class CountTerm {
 public:
  CountTerm(T theta, const ResponseSummary<T>& response)
      : theta_(theta),
        size_(static_cast<Index>(std::min({response.max_y + 1, response.row_count, static_cast<T>(table_.size())}))) {
    for (Index y = 0; y < size_; ++y) table_[y] = compute_count_term(static_cast<T>(y), theta);
  }

  ThetaDerivatives<T> sum_over(const Block<T>& block) const {
    ParameterDerivatives<T> sum{0, 0, 0};
    const auto limit = static_cast<T>(size_);
    for (Index i = 0; i < block.row_count; ++i) {
      const T weight = block.weight[i];
      if (weight == 0) continue;
      const T y = block.y[i];
      const int count = y < limit ? static_cast<int>(y) : 0;
      const auto row = static_cast<T>(count) == y ? table_[static_cast<Index>(count)] : compute_count_term(y, theta_);
      sum = {sum.value + weight * row.value, sum.score + weight * row.score,
             sum.information + weight * row.information};
    }
    return {sum.value, -theta_ * sum.score, theta_ * (theta_ * sum.information - sum.score), abs(sum.value)};
  }

 private:
  std::array<ParameterDerivatives<T>, has_simd ? 256 : 1> table_;
  T theta_;
  Index size_;
};

/// It leaves each row's score for log(mu) in block.score, and its information with d in block.working_weight.
template <Scalar T>
ThetaDerivatives<T> sum_mean_terms(const Block<T>& block, T theta) {
  return dispatch<T>([&block, theta]<class V>() WILKS_KERNEL {
    V value(0), score(0), information(0), size(0), square(0);
    for (Index i = 0; i < block.get_padded_size(); i += lanes<V>) {
      const V weight = load<V>(block.weight + i);
      const auto apply_weight = [&](const V& term) WILKS_KERNEL { return select(weight > V(0), weight * term, V(0)); };
      const V mu = load<V>(block.mean.mu + i);
      const NegativeBinomialRow<V> row(load<V>(block.y + i), mu, load<V>(block.mean.log_mu + i), V(theta),
                                       {V(0), V(0), V(0)});
      value += apply_weight(row.value);
      score += apply_weight(row.by_d);
      information -= apply_weight(row.by_d_d);
      size += apply_weight(abs(row.value));
      square += apply_weight(mu * mu);
      store(block.score + i, apply_weight(row.by_m));
      store(block.working_weight + i, apply_weight(-row.by_m_d));
    }
    return ThetaDerivatives<T>{sum_of_lanes(value), sum_of_lanes(score), sum_of_lanes(information), sum_of_lanes(size),
                               sum_of_lanes(square)};
  });
}

template <Scalar T>
ThetaDerivatives<T> sum_theta_block(const GlmLikelihood<T>& likelihood, const CountTerm<T>& count_term, T theta,
                                    Block<T>& block) {
  if (likelihood.get_domain().is_bounded()) {
    likelihood.evaluate_rows(block);
  } else {
    likelihood.get_link().invert(Range::positive, block.as_span(block.eta), block.mean);
  }
  return count_term.sum_over(block) += sum_mean_terms(block, theta);
}

}  // namespace

template <Scalar T>
ThetaDerivatives<T> compute_theta_derivatives(BlockedObjective<T>& objective, T theta) {
  const CountTerm<T> count_term(theta, objective.likelihood.get_response());
  return objective.get_rows().sum(objective.get_estimate().beta, [&](Block<T>& block) {
    return sum_theta_block(objective.likelihood, count_term, theta, block);
  });
}

template <Scalar T>
ThetaDerivatives<T> compute_coupled_theta_derivatives(BlockedObjective<T>& objective, T theta,
                                                      const ThetaCoupling& coupling) {
  const CountTerm<T> count_term(theta, objective.likelihood.get_response());
  const Index size = coupling.raw_sums.size() / 2;
  const auto get_sums = [size](Block<T>& block) { return Workspace{block.kernel_scratch}.allocate<T>(2 * size); };
  const auto add_block = [&](Block<T>& block) {
    const ThetaDerivatives<T> derivatives = sum_theta_block(objective.likelihood, count_term, theta, block);
    block.z.add_transposed_product(block.as_span(block.score), get_sums(block).first(size));
    block.z.add_transposed_product(block.as_span(block.working_weight), get_sums(block).last(size));
    return derivatives;
  };
  std::ranges::fill(coupling.raw_sums, T(0));
  BlockReader<T>& rows = objective.get_rows();
  const ThetaDerivatives<T> derivatives = rows.sum(
      objective.get_estimate().beta, add_block, [&](Block<T>& block) { std::ranges::fill(get_sums(block), T(0)); },
      [&](Block<T>& block) { add_multiple<T>(1, get_sums(block), coupling.raw_sums); });
  rows.get_raw_columns().from_raw(coupling.raw_sums.first(size), coupling.score);
  rows.get_raw_columns().from_raw(coupling.raw_sums.last(size), coupling.information);
  return derivatives;
}

template ThetaDerivatives<float> compute_theta_derivatives(BlockedObjective<float>&, float);
template ThetaDerivatives<double> compute_theta_derivatives(BlockedObjective<double>&, double);
template ThetaDerivatives<double> compute_coupled_theta_derivatives(BlockedObjective<double>&, double,
                                                                    const ThetaCoupling&);

}  // namespace wilks::internal
