#pragma once

#include "../../linalg/base/matrix.hpp"
#include "../../linalg/simd/dispatch.hpp"
#include "../families/negative_binomial_row.hpp"
#include "joint_family.hpp"

// The one interface between a joint model and its solver: log densities and their derivatives, for a block of rows.

namespace wilks::internal::joint {

/// The part of a log density that depends only on a count and one parameter, and so is cached between rows.
struct CachedTerm {
  double parameter = not_a_number<double>;
  ParameterDerivatives<double> term{};
};

/// Each matrix is column-major. There is one row, or a multiple of max_lane_count.
struct LikelihoodBlock {
  /// The columns of `scratch`, besides one for each predictor.
  static constexpr Index scratch_column_count = 24;

  Index row_count = 0;
  const double* y = nullptr;
  MatrixView<double> eta{};
  double* log_density = nullptr;
  MatrixView<double> score{};  ///< The derivatives of the log density with respect to eta.
  MatrixView<double> scratch{};
  std::span<CachedTerm> cache{};  ///< Indexed by the count. It may be empty.

  double* get_scratch(Index column) const { return scratch.column(column).data(); }

  /// Evaluates the inverse link into eight columns of the scratch.
  Mean<double*> invert_link(const Link<double>& link, Range range, const double* values, Index first_column) const {
    const auto at = [&](Index k) { return get_scratch(first_column + k); };
    const Mean<double*> means{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
    link.invert(range, {values, row_count}, means);
    return means;
  }

  /// Returns compute_term(), which must depend only on `count` and `parameter`.
  ParameterDerivatives<double> get_cached_term(double count, double parameter, const auto& compute_term) const {
    const int index = count < static_cast<double>(cache.size()) ? static_cast<int>(count) : -1;
    if (index != count) return compute_term();
    CachedTerm& entry = cache[static_cast<Index>(index)];
    if (entry.parameter != parameter) entry = {parameter, compute_term()};
    return entry.term;
  }

  /// Runs a kernel on the widest vectors that the rows fill.
  auto run_kernel(const auto& kernel) const {
    return row_count == 1 ? run_with<double>(kernel) : dispatch<double>(kernel);
  }
};

struct RowLikelihood {
  /// Sets the log densities and the scores. Returns the sum over the rows of the magnitudes of any terms that cancel in
  /// a log density, which bounds its rounding error. The family's link is filled in.
  double (*evaluate)(const JointFamily& family, const LikelihoodBlock& block);
  /// After that, returns minus the second derivatives with respect to predictors j <= k, or null if they are all 0.
  /// The array is valid until the next call.
  const double* (*compute_information)(const JointFamily& family, const LikelihoodBlock& block, Index j, Index k);
};

extern const RowLikelihood multinomial_likelihood;
extern const RowLikelihood ordinal_likelihood;
extern const RowLikelihood count_likelihood;
extern const RowLikelihood continuous_likelihood;
extern const RowLikelihood tweedie_likelihood;

const RowLikelihood& get_row_likelihood(const JointFamily& family);

// A family with a mean has at most three predictors. It keeps its inverse link in the first eight columns of the
// scratch, and the upper triangle of its information in the next six.

inline const double* get_stored_information(const JointFamily& /*family*/, const LikelihoodBlock& block, Index j,
                                            Index k) {
  return block.get_scratch(8 + k * (k + 1) / 2 + j);
}

/// A log density, with its gradient and the upper triangle of its Hessian in Count parameters.
template <class V, Index Count>
struct LogDensity {
  V value;
  V gradient[Count];
  V hessian[Count][Count];
};

/// Stores the results for the rows from `row`. Parameter 0 is a function of predictor 0, whose first derivative is
/// `slope` and whose second is `slope * bend`. Each other parameter is its predictor.
template <class V, Index Count>
WILKS_INLINE void store_log_density(const LikelihoodBlock& block, Index row, const LogDensity<V, Count>& density,
                                    const V& slope, const V& bend) {
  store(block.log_density + row, density.value);
  store(&block.score(row, 0), density.gradient[0] * slope);
  store(block.get_scratch(8) + row, -slope * (density.hessian[0][0] * slope + density.gradient[0] * bend));
  WILKS_UNROLL for (Index k = 1; k < Count; ++k) {
    store(&block.score(row, k), density.gradient[k]);
    WILKS_UNROLL for (Index j = 0; j <= k; ++j) {
      store(block.get_scratch(8 + k * (k + 1) / 2 + j) + row, density.hessian[j][k] * (j == 0 ? -slope : V(-1)));
    }
  }
}

/// The same where parameter 0 is the log of the mean.
template <class V, Index Count>
WILKS_INLINE void store_log_mean_density(const LikelihoodBlock& block, Index row, const LogDensity<V, Count>& density,
                                         const Mean<double*>& means) {
  const V slope = load<V>(means.log_slope + row);
  store_log_density(block, row, density, slope, load<V>(means.bend + row) - slope);
}

/// The probabilities at a logit. Each keeps its relative accuracy.
template <Numbers V>
struct Logistic {
  V probability;
  V complement;
  V log_normalizer;  ///< log(1 + exp(-|logit|)).

  WILKS_INLINE explicit Logistic(const V& logit) {
    const V odds = exp(-abs(logit));
    const V common = V(1) / (V(1) + odds);
    probability = select(logit < V(0), odds * common, common);
    complement = select(logit < V(0), common, odds * common);
    log_normalizer = log1p_fraction(odds);
  }
};

/// log P(y = 0) for a Tweedie response is -event_rate, and otherwise y is a sum of that many gamma variables on
/// average.
struct CompoundPoisson {
  double power;
  double event_rate;
  double event_shape;
  double event_scale;
};
CompoundPoisson make_compound_poisson(double log_mean, double log_dispersion, double power_logit);

}  // namespace wilks::internal::joint
