#pragma once

#include "../../linalg/base/result.hpp"
#include "../links/link.hpp"

// Distributions whose parameters depend on several linear predictors. They are in double precision only.

namespace wilks {

enum class JointDistribution {
  multinomial,        ///< y is a category's index. Predictor k is log(P(y = k + 1) / P(y = 0)).
  ordinal,            ///< P(y <= j) = F(eta[j + 1] - eta[0]): predictor 0 has the terms, and the rest are thresholds.
  poisson,            ///< It has no dispersion.
  negative_binomial,  ///< The dispersion is 1 / theta.
  gaussian,           ///< The dispersion is the variance.
  gamma,              ///< The dispersion is 1 / shape.
  inverse_gaussian,   ///< The variance is the dispersion times mu^3.
  beta,               ///< The dispersion is 1 / precision, so the variance is mu (1 - mu) / (1 + precision).
  tweedie,            ///< The variance is the dispersion times mu^power, with the power between 1 and 2.
};

/// A second source of zeros, for the Poisson and the negative binomial.
enum class ZeroModel {
  none,
  inflated,  ///< The zero predictor is the logit of a structural zero.
  hurdle,    ///< It is the logit of y > 0, and the count is truncated at 0.
};

/// The distribution of one row, given its linear predictors.
///
/// Unless the response is categorical, the predictors are those of this list that the family has, in this order: the
/// link of the mean, the zero predictor, the log of the dispersion, and the logit of power - 1.
struct JointFamily {
  JointDistribution distribution = JointDistribution::multinomial;
  /// Of the mean, or F^-1 for an ordinal response. The default is the logit for an ordinal or beta response, the
  /// identity for a Gaussian one, and otherwise the log. A multinomial response has none.
  Link<double> link{};
  ZeroModel zeros = ZeroModel::none;
  Index category_count = 0;  ///< Of a multinomial or ordinal response.

  constexpr bool is_categorical() const { return distribution <= JointDistribution::ordinal; }
  constexpr bool is_discrete() const { return distribution <= JointDistribution::negative_binomial; }
  constexpr bool has_dispersion() const { return distribution >= JointDistribution::negative_binomial; }
  /// Whether a prior weight divides the dispersion. Otherwise it multiplies the row's log density.
  constexpr bool has_precision_weights() const { return !is_discrete() && distribution != JointDistribution::beta; }

  // Each index is no_index if the family has no such predictor.
  constexpr Index get_zero_index() const { return zeros == ZeroModel::none ? no_index : 1; }
  constexpr Index get_dispersion_index() const {
    if (!has_dispersion()) return no_index;
    return zeros == ZeroModel::none ? 1 : 2;
  }
  constexpr Index get_power_index() const { return distribution == JointDistribution::tweedie ? 2 : no_index; }

  constexpr Index get_predictor_count() const {
    if (distribution == JointDistribution::multinomial) return category_count - 1;
    if (distribution == JointDistribution::ordinal) return category_count;
    if (distribution == JointDistribution::tweedie) return 3;
    return (has_dispersion() ? Index{2} : Index{1}) + (zeros == ZeroModel::none ? Index{0} : Index{1});
  }

  /// `link`, or the default.
  Link<double> get_link() const;
};

/// Whether y is a possible response. A count need be whole only if the family has a ZeroModel.
bool is_in_support(const JointFamily& family, double y);

// In the functions below `eta` has one row's linear predictors, which must be finite. To apply a precision weight w,
// subtract log(w) from the dispersion's predictor. A result is NaN where eta is outside the family's domain.

struct ResponseMoments {
  double mean;  ///< Of y itself, structural zeros included. For a categorical response it is that of the index.
  double variance;
};

/// Also writes the derivatives of the mean with respect to eta, unless `mean_gradient` is empty.
ResponseMoments compute_moments(const JointFamily& family, In<double> eta, Out<double> mean_gradient = {});

/// The log of the probability or the density of y. Also writes its derivatives with respect to eta, unless `score` is
/// empty. The derivatives of a probability are therefore that probability times `score`.
double compute_log_density(const JointFamily& family, In<double> eta, double y, Out<double> score = {});

/// The probability of each category, or of the counts 0, 1, ..., probabilities.size() - 1.
void compute_probabilities(const JointFamily& family, In<double> eta, Out<double> probabilities);

/// P(Y < y), P(Y = y) and P(Y > y). Each keeps its relative accuracy when it is small.
struct ResponseTails {
  double below;
  double at;
  double above;
};
ResponseTails compute_tails(const JointFamily& family, In<double> eta, double y);

/// The randomized quantile residual of Dunn and Smyth (1996): the normal quantile of P(Y < y) + uniform * P(Y = y).
/// It is standard normal if the model is true and `uniform` is uniform on (0, 1).
double compute_quantile_residual(const JointFamily& family, In<double> eta, double y, double uniform);

}  // namespace wilks
