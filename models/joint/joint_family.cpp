// The distribution of one row, for predictions and residuals.

#include <algorithm>
#include <array>

#include "../distributions/incomplete_beta.hpp"
#include "../distributions/normal.hpp"
#include "multinomial_row.hpp"
#include "row_likelihood.hpp"

namespace wilks::internal::joint {

const RowLikelihood& get_row_likelihood(const JointFamily& family) {
  if (family.distribution == JointDistribution::multinomial) return multinomial_likelihood;
  if (family.distribution == JointDistribution::ordinal) return ordinal_likelihood;
  if (family.distribution == JointDistribution::tweedie) return tweedie_likelihood;
  return family.is_discrete() ? count_likelihood : continuous_likelihood;
}

namespace {

/// A block of one row with at most three predictors.
struct SingleRow {
  std::array<double, 3> score{};
  double log_density = not_a_number<double>;

  SingleRow(JointFamily family, In<double> predictors, double y) {
    std::array<double, 3> eta{};
    std::array<double, LikelihoodBlock::scratch_column_count + 3> scratch{};
    std::ranges::copy(predictors, eta.begin());
    family.link = family.get_link();
    get_row_likelihood(family).evaluate(
        family, {1, &y, column_major(eta.data(), 1, predictors.size()), &log_density,
                 column_major(score.data(), 1, predictors.size()), column_major(scratch.data(), 1, scratch.size())});
  }
};

Mean<double> invert_row_link(const JointFamily& family, double eta) {
  Mean<double> mean{};
  family.get_link().invert(Range::positive, {&eta, 1},
                           {&mean.mu, &mean.slope, &mean.bend, &mean.log_mu, &mean.log_slope, &mean.complement,
                            &mean.log_complement, &mean.log_complement_slope});
  return mean;
}

bool is_whole_number(double y) { return y >= 0 && (y > 0x1p52 || y == static_cast<double>(static_cast<long long>(y))); }

/// log P(y = 0), to which each logit adds to give another category's.
double compute_baseline_log_probability(In<double> eta) {
  return MultinomialRow<double>(0, eta.size(), [eta](Index k) { return eta[k]; }, [](Index, double) {}).log_density;
}

double compute_multinomial_density(In<double> eta, Index category, Out<double> score) {
  const double baseline = compute_baseline_log_probability(eta);
  for (Index k = 0; k < score.size(); ++k) score[k] = (k + 1 == category ? 1 : 0) - exp(baseline + eta[k]);
  return baseline + (category > 0 ? eta[category - 1] : 0);
}

/// Only the thresholds beside the category matter, so it is evaluated as one of three categories.
double compute_ordinal_density(const JointFamily& family, In<double> eta, Index category, Out<double> score) {
  const bool is_last = category + 1 == eta.size();
  const std::array<Index, 3> indices{0, is_last ? category : std::max<Index>(category, 1),
                                     is_last ? category : category + 1};
  const std::array<double, 3> reduced{eta[0], eta[indices[1]], eta[indices[2]]};
  const SingleRow row(family, reduced, category == 0 ? 0 : (is_last ? 2 : 1));
  std::ranges::fill(score, 0.0);
  for (Index k = 0; !score.empty() && k < indices.size(); ++k) score[indices[k]] += row.score[k];
  return row.log_density;
}

/// Calls visit(category, probability) for each category.
void for_each_category(const JointFamily& family, In<double> eta, const auto& visit) {
  const bool is_ordinal = family.distribution == JointDistribution::ordinal;
  const double baseline = is_ordinal ? 0 : compute_baseline_log_probability(eta);
  for (Index k = 0; k < family.category_count; ++k) {
    visit(k, exp(is_ordinal ? compute_ordinal_density(family, eta, k, {}) : baseline + (k > 0 ? eta[k - 1] : 0)));
  }
}

ResponseMoments compute_category_moments(const JointFamily& family, In<double> eta, Out<double> gradient) {
  ResponseMoments moments{0, 0};
  for_each_category(family, eta, [&](Index k, double probability) { moments.mean += double(k) * probability; });
  const bool is_ordinal = family.distribution == JointDistribution::ordinal;
  for_each_category(family, eta, [&](Index k, double probability) {
    const double deviation = double(k) - moments.mean;
    moments.variance += deviation * deviation * probability;
    if (k == 0 || gradient.empty()) return;
    if (is_ordinal) {
      gradient[k] = -invert_row_link(family, eta[k] - eta[0]).slope;
      gradient[0] = (k > 1 ? gradient[0] : 0) - gradient[k];
    } else {
      gradient[k - 1] = deviation * probability;
    }
  });
  return moments;
}

/// The log probability of 0 before inflation or truncation.
SingleRow evaluate_count_at_zero(JointFamily family, In<double> eta) {
  const std::array<double, 2> reduced{eta[0], eta.back()};
  family.zeros = ZeroModel::none;
  return {family, std::span(reduced).first(family.get_predictor_count()), 0};
}

/// The ratio of each positive count's probability to that under the count distribution alone. Also writes the
/// derivatives of its log.
double compute_count_multiplier(const JointFamily& family, In<double> eta, std::array<double, 3>& log_gradient) {
  if (family.zeros == ZeroModel::none) return 1;
  const Logistic<double> split(eta[1]);
  if (family.zeros == ZeroModel::inflated) {
    log_gradient[1] = -split.probability;
    return split.complement;
  }
  const SingleRow zero = evaluate_count_at_zero(family, eta);
  const double odds = 1 / expm1(-zero.log_density);
  log_gradient = {odds * zero.score[0], split.complement, odds * zero.score[1]};
  return split.probability / -expm1(zero.log_density);
}

double get_dispersion(const JointFamily& family, In<double> eta) {
  return family.has_dispersion() ? exp(eta[family.get_dispersion_index()]) : 0;
}

double compute_variance(const JointFamily& family, In<double> eta, const Mean<double>& mean) {
  const double dispersion = get_dispersion(family, eta);
  const double mu = mean.mu;
  switch (family.distribution) {
    case JointDistribution::gaussian:
      return dispersion;
    case JointDistribution::gamma:
      return dispersion * mu * mu;
    case JointDistribution::inverse_gaussian:
      return dispersion * mu * mu * mu;
    case JointDistribution::beta:
      return mu * (1 - mu) * dispersion / (1 + dispersion);
    case JointDistribution::tweedie:
      return dispersion * exp(make_compound_poisson(0, 0, eta[2]).power * mean.log_mu);
    default:
      return mu + dispersion * mu * mu;
  }
}

ResponseTails split_tail(const Tail<double>& tail) { return {tail.on(Side::lower), 0, tail.on(Side::upper)}; }

ResponseTails compute_count_tails(const JointFamily& family, In<double> eta, double y) {
  const double mu = invert_row_link(family, eta[0]).mu;
  const double theta = family.has_dispersion() ? 1 / get_dispersion(family, eta) : infinity<double>;
  // Its lower side is the probability that the count is at least `count`.
  const auto get_tail = [&](double count) { return GammaRatio<double>{count, theta}.tail(mu, count); };
  std::array<double, 3> unused{};
  const double multiplier = compute_count_multiplier(family, eta, unused);
  const double first_above = y > 0x1p52 ? y + 1 : static_cast<double>(static_cast<long long>(y) + 1);
  const double at = is_whole_number(y) ? exp(compute_log_density(family, eta, y)) : 0;
  const double above = multiplier * get_tail(first_above).on(Side::lower);
  if (y == 0) return {0, at, above};
  if (at + above < 0.5) return {1 - at - above, at, above};
  const double count_below = get_tail(is_whole_number(y) ? y : first_above).on(Side::upper);
  const double positive_below = larger(count_below - get_tail(1).on(Side::upper), 0.0);
  return {exp(compute_log_density(family, eta, 0)) + multiplier * positive_below, at, above};
}

ResponseTails compute_inverse_gaussian_tails(double y, double mu, double dispersion) {
  const Normal<double> normal;
  const double scale = 1 / sqrt(dispersion * y);
  const double reflected = exp(2 / (dispersion * mu) + normal.log_upper_tail(scale * (y / mu + 1)));
  const ResponseTails direct = split_tail(normal.tail(scale * (y / mu - 1)));
  return {direct.below + reflected, 0, larger(direct.above - reflected, 0.0)};
}

/// A Poisson mixture of gamma tails, summed over the event counts that matter to either tail.
ResponseTails compute_tweedie_tails(const CompoundPoisson& mixture, double y) {
  constexpr double max_term_count = 4000;
  const double rate = mixture.event_rate;
  if (y == 0) return {0, exp(-rate), -expm1(-rate)};
  const double scaled_y = y / mixture.event_scale;
  const double mode =
      exp((log(rate) + mixture.event_shape * log(scaled_y / mixture.event_shape)) * (mixture.power - 1));
  const double low = smaller(rate, mode) - 10 * sqrt(smaller(rate, mode));
  const double high = larger(rate, mode) + 10 * sqrt(larger(rate, mode)) + 20;
  if (!(high < 0x1p52)) return {not_a_number<double>, 0, not_a_number<double>};
  const auto first = static_cast<long long>(larger(low, 1.0));
  const double width = sqrt(static_cast<double>(first) / (1 + mixture.event_shape));
  const auto stride = static_cast<long long>(larger(larger(width / 2, (high - low) / max_term_count), 1.0));
  ResponseTails tails{exp(-rate), 0, 0};
  for (long long count = first; static_cast<double>(count) < high; count += stride) {
    const auto j = static_cast<double>(count);
    const double weight = static_cast<double>(stride) * exp(j * log(rate) - rate - log_gamma(j + 1));
    const ResponseTails term = split_tail(incomplete_gamma(j * mixture.event_shape, scaled_y));
    tails.below += weight * term.below;
    tails.above += weight * term.above;
  }
  return tails;
}

}  // namespace
}  // namespace wilks::internal::joint

namespace wilks {

Link<double> JointFamily::get_link() const {
  if (link) return link;
  if (is_categorical() || distribution == JointDistribution::beta) return logit_link();
  if (distribution == JointDistribution::gaussian) return identity_link();
  return log_link();
}

ResponseMoments compute_moments(const JointFamily& family, In<double> eta, Out<double> mean_gradient) {
  using namespace internal::joint;
  if (family.is_categorical()) return compute_category_moments(family, eta, mean_gradient);
  const Mean<double> mean = invert_row_link(family, eta[0]);
  std::array<double, 3> log_gradient{};
  const double multiplier = compute_count_multiplier(family, eta, log_gradient);
  for (Index k = 0; k < mean_gradient.size(); ++k) {
    mean_gradient[k] = multiplier * (mean.mu * log_gradient[k] + (k == 0 ? mean.slope : 0));
  }
  const double variance = compute_variance(family, eta, mean) + (1 - multiplier) * mean.mu * mean.mu;
  return {multiplier * mean.mu, multiplier * variance};
}

double compute_log_density(const JointFamily& family, In<double> eta, double y, Out<double> score) {
  using namespace internal::joint;
  if (!is_in_support(family, y)) {
    std::ranges::fill(score, 0.0);
    return is_nan(y) ? y : -infinity<double>;
  }
  if (family.distribution == JointDistribution::multinomial) return compute_multinomial_density(eta, Index(y), score);
  if (family.distribution == JointDistribution::ordinal) return compute_ordinal_density(family, eta, Index(y), score);
  const SingleRow row(family, eta, y);
  std::copy_n(row.score.begin(), score.size(), score.begin());
  return row.log_density;
}

bool is_in_support(const JointFamily& family, double y) {
  if (family.is_categorical()) return y >= 0 && y < double(family.category_count) && y == static_cast<int>(y);
  if (!is_finite(y)) return false;
  if (family.zeros != ZeroModel::none) return internal::joint::is_whole_number(y);
  if (family.is_discrete() || family.distribution == JointDistribution::tweedie) return y >= 0;
  if (family.distribution == JointDistribution::beta) return y > 0 && y < 1;
  return family.distribution == JointDistribution::gaussian || y > 0;
}

void compute_probabilities(const JointFamily& family, In<double> eta, Out<double> probabilities) {
  if (family.is_categorical()) {
    internal::joint::for_each_category(family, eta, [&](Index k, double value) { probabilities[k] = value; });
    return;
  }
  for (Index k = 0; k < probabilities.size(); ++k) probabilities[k] = exp(compute_log_density(family, eta, double(k)));
}

ResponseTails compute_tails(const JointFamily& family, In<double> eta, double y) {
  using namespace internal::joint;
  if (is_nan(y)) return {y, y, y};
  if (family.is_categorical()) {
    ResponseTails tails{0, 0, 0};
    for_each_category(family, eta, [&](Index k, double probability) {
      (double(k) == y ? tails.at : (double(k) < y ? tails.below : tails.above)) += probability;
    });
    return tails;
  }
  if (!is_in_support(family, y) && !(family.is_discrete() && y > 0 && is_finite(y))) {
    return y > 0 ? ResponseTails{1, 0, 0} : ResponseTails{0, 0, 1};
  }
  if (family.is_discrete()) return compute_count_tails(family, eta, y);
  const Mean<double> mean = invert_row_link(family, eta[0]);
  const double dispersion = get_dispersion(family, eta);
  switch (family.distribution) {
    case JointDistribution::gaussian:
      return split_tail(Normal<double>{}.tail((y - mean.mu) / sqrt(dispersion)));
    case JointDistribution::gamma:
      return split_tail(incomplete_gamma(1 / dispersion, y / (mean.mu * dispersion)));
    case JointDistribution::beta:
      return split_tail(incomplete_beta(mean.mu / dispersion, (1 - mean.mu) / dispersion, y));
    case JointDistribution::inverse_gaussian:
      return compute_inverse_gaussian_tails(y, mean.mu, dispersion);
    default:
      return compute_tweedie_tails(make_compound_poisson(mean.log_mu, eta[1], eta[2]), y);
  }
}

double compute_quantile_residual(const JointFamily& family, In<double> eta, double y, double uniform) {
  const ResponseTails tails = compute_tails(family, eta, y);
  const double lower = tails.below + uniform * tails.at;
  const double upper = tails.above + (1 - uniform) * tails.at;
  return lower < upper ? Normal<double>{}.quantile(lower) : Normal<double>{}.upper_quantile(upper);
}

}  // namespace wilks
