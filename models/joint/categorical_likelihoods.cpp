#include "multinomial_row.hpp"
#include "row_likelihood.hpp"

namespace wilks::internal::joint {
namespace {

// The multinomial keeps the probability of category k + 1 in column k + 1 of the scratch.

double evaluate_multinomial(const JointFamily& /*family*/, const LikelihoodBlock& block) {
  block.run_kernel([block]<class V>() WILKS_KERNEL {
    for (Index i = 0; i < block.row_count; i += lanes<V>) {
      const V y = load<V>(block.y + i);
      const MultinomialRow<V> row(
          y, block.eta.columns, [&](Index k) WILKS_KERNEL { return load<V>(&block.eta(i, k)); },
          [&](Index k, const V& probability) WILKS_KERNEL { store(&block.scratch(i, k + 1), probability); });
      store(block.log_density + i, row.log_density);
      for (Index k = 0; k < block.eta.columns; ++k) {
        const V probability = load<V>(&block.scratch(i, k + 1)) * row.normalizer;
        store(&block.scratch(i, k + 1), probability);
        store(&block.score(i, k), select(y == V(static_cast<double>(k + 1)), V(1), V(0)) - probability);
      }
    }
  });
  return 0;
}

const double* compute_multinomial_information(const JointFamily& /*family*/, const LikelihoodBlock& block, Index j,
                                              Index k) {
  block.run_kernel([block, j, k]<class V>() WILKS_KERNEL {
    const V diagonal(j == k ? 1 : 0);
    for (Index i = 0; i < block.row_count; i += lanes<V>) {
      store(&block.scratch(i, 0), load<V>(&block.scratch(i, j + 1)) * (diagonal - load<V>(&block.scratch(i, k + 1))));
    }
  });
  return block.get_scratch(0);
}

// An ordinal row has the probability F(upper) - F(lower), where each bound is a threshold less predictor 0. These are
// its columns of the scratch, after the two inverse links. The first two hold the bounds, and then their scores.
enum OrdinalColumn : unsigned char {
  upper_bound = 16,
  lower_bound,
  upper_information,
  lower_information,
  cross_information,
  upper_coupling,  ///< The information between a threshold and predictor 0.
  lower_coupling,
  shift_information,  ///< That of predictor 0.
  requested_information = 0
};

/// Stores the information of the bounds, given that of each when the other moves with it.
template <class V>
WILKS_INLINE void store_interval_information(const LikelihoodBlock& block, Index i, const V& upper, const V& lower,
                                             const V& cross) {
  store(&block.scratch(i, upper_information), upper - cross);
  store(&block.scratch(i, lower_information), lower - cross);
  store(&block.scratch(i, cross_information), cross);
  store(&block.scratch(i, upper_coupling), -upper);
  store(&block.scratch(i, lower_coupling), -lower);
  store(&block.scratch(i, shift_information), upper + lower);
}

/// The probability is a difference of the two smaller tails, on the log scale so that neither underflows.
template <class V>
WILKS_INLINE void evaluate_interval(const LikelihoodBlock& block, Index i, const Mean<double*>& upper,
                                    const Mean<double*>& lower) {
  const auto at = [i](const double* column) WILKS_KERNEL { return load<V>(column + i); };
  const V y = at(block.y);
  const V last(static_cast<double>(block.eta.columns - 1));
  const V side = select(y == V(0), V(0), select(y == last, V(1), at(lower.mu)));
  const auto pick = [&](const V& in_lower_tails, const V& in_upper_tails)
                        WILKS_KERNEL { return select(side < V(0.5), in_lower_tails, in_upper_tails); };
  const V log_outer = pick(at(upper.log_mu), at(lower.log_complement));
  const V log_inner = pick(at(lower.log_mu), at(upper.log_complement));
  const V ratio = select(y * (last - y) == V(0), V(0), exp(log_inner - log_outer));
  const V multiplier = V(1) / (V(1) - ratio);
  store(block.log_density + i, log_outer + log(V(1) - ratio));

  // The densities at the bounds, over the probability.
  const V outer = pick(at(upper.log_slope), -at(lower.log_complement_slope)) * multiplier;
  const V inner_hazard = pick(at(lower.log_slope), -at(upper.log_complement_slope));
  const V inner = select(ratio == V(0), V(0), inner_hazard * ratio * multiplier);
  const V a = pick(outer, inner);
  const V b = pick(inner, outer);
  store(&block.score(i, 0), b - a);
  store(&block.scratch(i, upper_bound), a);
  store(&block.scratch(i, lower_bound), -b);
  store_interval_information(block, i, select(a == V(0), V(0), a * (a - b - at(upper.bend))),
                             select(b == V(0), V(0), b * (b - a + at(lower.bend))), -a * b);
}

/// Under the logit link the probability is F(upper) F(-lower) (1 - exp(lower - upper)), which needs no difference of
/// tails. A bound that the category lacks has odds of 0. Each loop is short, so that its iterations overlap.
template <class V>
WILKS_INLINE void evaluate_logit_intervals(const LikelihoodBlock block) {
  enum LogitColumn : unsigned char { upper_odds_column = 1, lower_odds_column, ratio_column, product_column };
  const V last(static_cast<double>(block.eta.columns - 1));
  for (Index i = 0; i < block.row_count; i += lanes<V>) {
    const V y = load<V>(block.y + i);
    const V upper = load<V>(&block.scratch(i, upper_bound));
    const V lower = load<V>(&block.scratch(i, lower_bound));
    store(&block.scratch(i, upper_odds_column), select(y == last, V(0), exp(-abs(upper))));
    store(&block.scratch(i, lower_odds_column), select(y == V(0), V(0), exp(-abs(lower))));
    store(&block.scratch(i, ratio_column), select(y * (last - y) == V(0), V(0), exp(lower - upper)));
  }
  for (Index i = 0; i < block.row_count; i += lanes<V>) {
    const auto at = [&](Index column) WILKS_KERNEL { return load<V>(&block.scratch(i, column)); };
    const V upper_odds = at(upper_odds_column);
    const V lower_odds = at(lower_odds_column);
    const V gap = V(1) - at(ratio_column);
    const V normalizer = (V(1) + upper_odds) * (V(1) + lower_odds);
    const V reciprocal = V(1) / (normalizer * gap);
    const V upper_common = reciprocal * gap * (V(1) + lower_odds);
    const V lower_common = reciprocal * gap * (V(1) + upper_odds);
    store(&block.scratch(i, product_column), gap * upper_common * lower_common);
    store(block.log_density + i, smaller(at(upper_bound), V(0)) - larger(at(lower_bound), V(0)));

    const V above = select(at(upper_bound) < V(0), V(1), upper_odds) * upper_common;  // 1 - F(upper)
    const V below = select(at(lower_bound) > V(0), V(1), lower_odds) * lower_common;  // F(lower)
    const V gap_score = at(ratio_column) * normalizer * reciprocal;
    store(&block.score(i, 0), below - above);
    store(&block.scratch(i, upper_bound), above + gap_score);
    store(&block.scratch(i, lower_bound), -below - gap_score);
    store_interval_information(block, i, upper_odds * upper_common * upper_common,
                               lower_odds * lower_common * lower_common, -gap_score * (V(1) + gap_score));
  }
  for (Index i = 0; i < block.row_count; i += lanes<V>)
    store(block.log_density + i, load<V>(block.log_density + i) + log(load<V>(&block.scratch(i, product_column))));
}

/// Predictor k is the upper threshold of category k - 1, and the lower threshold of category k. This writes the entries
/// of `as_upper` and `as_lower` in the rows of those categories, and 0 in the others. `as_lower` may be null.
const double* select_threshold_rows(const LikelihoodBlock& block, Index k, const double* as_upper,
                                    const double* as_lower, double* result) {
  block.run_kernel([=, &block]<class V>() WILKS_KERNEL {
    const double* const categories = block.y;
    const double* const upper = as_upper;
    const double* const lower = as_lower != nullptr ? as_lower : as_upper;
    double* const output = result;
    const V upper_category(static_cast<double>(k - 1));
    const V lower_category(as_lower != nullptr ? static_cast<double>(k) : -1);
    for (Index i = 0, row_count = block.row_count; i < row_count; i += lanes<V>) {
      const V y = load<V>(categories + i);
      store(output + i,
            select(y == upper_category, load<V>(upper + i), select(y == lower_category, load<V>(lower + i), V(0))));
    }
  });
  return result;
}

/// A bound that the category lacks is 0.
template <class V>
WILKS_INLINE void write_interval_bounds(const LikelihoodBlock block) {
  for (Index i = 0; i < block.row_count; i += lanes<V>) {
    const V y = load<V>(block.y + i);
    const V shift = load<V>(&block.eta(i, 0));
    V upper = shift;
    V lower = shift;
    V category(0);
    for (Index k = 1; k < block.eta.columns; ++k) {
      upper = select(y == category, load<V>(&block.eta(i, k)), upper);
      category += V(1);
      lower = select(y == category, load<V>(&block.eta(i, k)), lower);
    }
    store(&block.scratch(i, upper_bound), upper - shift);
    store(&block.scratch(i, lower_bound), lower - shift);
  }
}

double evaluate_ordinal(const JointFamily& family, const LikelihoodBlock& block) {
  using std::string_view_literals::operator""sv;
  block.run_kernel([&block]<class V>() WILKS_KERNEL { write_interval_bounds<V>(block); });
  if (family.link.name() == "logit"sv) {
    block.run_kernel([&block]<class V>() WILKS_KERNEL { evaluate_logit_intervals<V>(block); });
  } else {
    const Mean<double*> upper = block.invert_link(family.link, Range::unit, block.get_scratch(upper_bound), 0);
    const Mean<double*> lower = block.invert_link(family.link, Range::unit, block.get_scratch(lower_bound), 8);
    block.run_kernel([block, upper, lower]<class V>() WILKS_KERNEL {
      for (Index i = 0; i < block.row_count; i += lanes<V>) evaluate_interval<V>(block, i, upper, lower);
    });
  }
  for (Index k = 1; k < block.eta.columns; ++k)
    select_threshold_rows(block, k, block.get_scratch(upper_bound), block.get_scratch(lower_bound), &block.score(0, k));
  return 0;
}

const double* compute_ordinal_information(const JointFamily& /*family*/, const LikelihoodBlock& block, Index j,
                                          Index k) {
  if (j > 0 && k > j + 1) return nullptr;
  if (k == 0) return block.get_scratch(shift_information);
  const auto select_rows = [&](OrdinalColumn as_upper, const double* as_lower) {
    return select_threshold_rows(block, k, block.get_scratch(as_upper), as_lower,
                                 block.get_scratch(requested_information));
  };
  if (j == 0) return select_rows(upper_coupling, block.get_scratch(lower_coupling));
  return j == k ? select_rows(upper_information, block.get_scratch(lower_information))
                : select_rows(cross_information, nullptr);
}

}  // namespace

const RowLikelihood multinomial_likelihood{evaluate_multinomial, compute_multinomial_information};
const RowLikelihood ordinal_likelihood{evaluate_ordinal, compute_ordinal_information};

}  // namespace wilks::internal::joint
