#include "zero_cuts.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "joint_start.hpp"

namespace wilks::internal::joint {
namespace {

/// The rows that the search for one cut may project, over all its trials.
constexpr Index max_projected_row_count = 100000;

bool can_diverge(const JointObjective& objective, Index j) {
  return !objective.is_held[j] && (objective.penalty.columns == 0 || objective.penalty(j, j) == 0);
}

Index count_diverging_slopes(const JointObjective& objective, const JointLayout::Predictor& predictor) {
  Index count = 0;
  for (Index j = 1; j < predictor.count; ++j) count += can_diverge(objective, predictor.first + j) ? 1 : 0;
  return count;
}

}  // namespace

ZeroCutSearch::ZeroCutSearch(const JointData& data, Workspace& workspace)
    : base_(workspace.allocate<double>(data.get_coefficient_count())),
      direction_(workspace.allocate<double>(data.get_coefficient_count())),
      trial_(workspace.allocate<double>(data.get_coefficient_count())) {}

Index ZeroCutSearch::find_predictor(const JointObjective& objective) {
  const JointFamily& family = objective.get_options().family;
  const Index k = find_multimodal_predictor(family);
  if (k == no_index || family.is_categorical() || !family.is_discrete() || family.zeros == ZeroModel::hurdle)
    return no_index;
  const JointLayout::Predictor& predictor = objective.layout.predictors[k];
  const bool has_cuts = objective.response.zero_fraction > 0 && predictor.has_intercept &&
                        can_diverge(objective, predictor.first) && count_diverging_slopes(objective, predictor) > 0;
  return has_cuts ? k : no_index;
}

void ZeroCutSearch::bind(const JointObjective& objective, In<double> base) {
  objective_ = &objective;
  predictor_ = find_predictor(objective);
  copy_vector<double>(base, base_);
  objective.layout.restore(base_);
  earlier_gains_ = {};
  cut_count_ = 0;
  random_ = {1, 0};
}

ZeroCutSearch::Cut ZeroCutSearch::measure_cut(In<double> direction) const {
  const JointData& data = objective_->get_data();
  const JointFamily& family = objective_->get_options().family;
  const LinearPredictor terms{data.predictors[predictor_].x};
  const auto project = [&, slopes = objective_->layout.predictors[predictor_].select(direction)](Index row) {
    double projection = 0;
    compute_linear_predictors({&terms, 1}, slopes, row, {&projection, 1});
    return projection;
  };
  Cut cut;
  for (Index row = 0; row < data.y.size(); ++row) {
    if (data.y[row] > 0 && get_copy_weight(data, family, row) > 0)
      cut.max_positive = larger(cut.max_positive, project(row));
  }
  std::array<double, 3> storage{};
  const std::span<double> eta = std::span(storage).first(data.predictors.size());
  for (Index row = 0; row < data.y.size(); ++row) {
    const double weight = data.y[row] == 0 ? get_copy_weight(data, family, row) : 0;
    const double projection = weight > 0 ? project(row) : cut.max_positive;
    if (projection <= cut.max_positive) continue;
    cut.min_zero = smaller(cut.min_zero, projection);
    compute_linear_predictors(data.predictors, base_, row, eta);
    cut.gain -= weight * compute_log_density(family, eta, 0);
  }
  return cut;
}

/// The first trials are independent directions, and the others perturb the best so far.
double ZeroCutSearch::find_next_cut() {
  const JointLayout& layout = objective_->layout;
  const JointLayout::Predictor& predictor = layout.predictors[predictor_];
  const Index slope_count = count_diverging_slopes(*objective_, predictor);
  const Index affordable_count = std::max<Index>(max_projected_row_count / objective_->get_data().y.size(), 4);
  const Index trial_count = slope_count == 1 ? 2 : std::min(30 * slope_count * slope_count, affordable_count);
  cut_ = {};
  std::ranges::fill(direction_, 0.0);
  std::ranges::fill(trial_, 0.0);
  for (Index index = 0; index < trial_count; ++index) {
    const bool is_local = 3 * index > trial_count && cut_.gain > 0 && slope_count > 1;
    const double radius = !is_local ? 1 : (index % 2 == 0 ? 0.4 : 0.12);
    for (Index j = predictor.first + 1; j < predictor.first + predictor.count; ++j) {
      if (!can_diverge(*objective_, j)) continue;
      const double change =
          slope_count == 1 ? 1 - 2 * static_cast<double>(index) : radius * random_.symmetric<double>();
      trial_[j] = (is_local ? direction_[j] : 0) + change * layout.scale[j];
    }
    const Cut cut = measure_cut(trial_);
    if (!(cut.gain >= cut_.gain) || std::ranges::count(std::span(earlier_gains_).first(cut_count_), cut.gain) > 0)
      continue;
    cut_ = cut;
    copy_vector<double>(trial_, direction_);
  }
  return earlier_gains_[cut_count_++] = cut_.gain;
}

void ZeroCutSearch::write_start(Out<double> beta) const {
  const JointLayout::Predictor& predictor = objective_->layout.predictors[predictor_];
  const double multiplier = 3 / (cut_.min_zero - cut_.max_positive);
  copy_vector<double>(base_, beta);
  add_multiple<double>(multiplier, direction_, beta);
  beta[predictor.first] = -multiplier * (cut_.min_zero + cut_.max_positive) / 2;
  objective_->layout.standardize(beta);
}

}  // namespace wilks::internal::joint
