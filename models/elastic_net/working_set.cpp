#include "working_set.hpp"

namespace wilks::internal {

void WorkingSet::append_group(const PenaltyGroup& group) {
  groups_[group_count_++] = {size_, group.size, group.norm_weight, group.ridge_weight};
  for (Index j = group.first; j < group.get_end(); ++j) {
    coefficients_[size_++] = j;
    has_coefficient_[j] = has_column_[j % has_column_.size()] = true;
  }
}

void WorkingSet::initialize(const StandardizedDesign& design, const ElasticNetOptions& options) {
  const auto columns = design.get_columns();
  const Index intercept = design.get_intercept_column();
  all_group_count_ = group_count_ = size_ = 0;
  min_entry_slope_ = infinity<double>;
  std::ranges::fill(has_coefficient_, false);
  std::ranges::fill(has_column_, false);
  for (Index first = 0, end = 0; first < columns.size(); first = end) {
    const auto is_in_group = [&](Index j) {
      return !options.groups.empty() && options.groups[j] == options.groups[first] && j != intercept &&
             first != intercept;
    };
    double varying_count = 0;
    for (; end == first || (end < columns.size() && is_in_group(end)); ++end)
      varying_count += columns[end].scale != 0 ? 1 : 0;
    const double factor = first == intercept ? 0 : options.penalty_factors.empty() ? 1 : options.penalty_factors[first];
    for (Index k = 0; varying_count > 0 && k < options.get_predictor_count(); ++k) {
      const PenaltyGroup group{k * columns.size() + first, end - first, factor * options.alpha * sqrt(varying_count),
                               factor * (1 - options.alpha)};
      all_groups_[all_group_count_++] = group;
      if (group.is_penalized()) {
        min_entry_slope_ = smaller(min_entry_slope_, group.norm_weight / static_cast<double>(group.size));
      } else {
        append_group(group);
      }
    }
  }
}

double WorkingSet::compute_max_lambda(In<double> gradient) const {
  double max_lambda = 0;
  for (const PenaltyGroup& group : all_groups_.first(all_group_count_)) {
    const double weight = group.norm_weight > 0 ? group.norm_weight : group.ridge_weight / 1000;
    if (weight > 0) max_lambda = larger(max_lambda, group.compute_norm(gradient) / weight);
  }
  return max_lambda;
}

bool WorkingSet::admit_groups(In<double> gradient, In<double> errors, FunctionRef<void(Index)> make_exact, double level,
                              double margin) {
  Index candidate_count = 0;
  double upper_level = level;
  for (Index g = 0; g < all_group_count_; ++g) {
    const PenaltyGroup& group = all_groups_[g];
    const auto compute_bound = [&] {
      double bound = group.compute_norm(gradient);
      for (Index j = group.first; j < group.get_end(); ++j) bound += errors[j] + margin;
      return bound;
    };
    if (has_coefficient_[group.first] || compute_bound() < level * group.norm_weight) continue;
    for (Index j = group.first; j < group.get_end(); ++j) make_exact(j);
    const double critical_lambda = group.norm_weight > 0 ? compute_bound() / group.norm_weight : infinity<double>;
    candidates_[candidate_count++] = {g, critical_lambda};
    if (is_finite(critical_lambda)) upper_level = larger(upper_level, critical_lambda);
  }
  const std::span<const Candidate> candidates = candidates_.first(candidate_count);
  const auto exceeds_limit = [&](double threshold) {
    const auto is_above = [threshold](const Candidate& candidate) { return candidate.critical_lambda >= threshold; };
    return static_cast<Index>(std::ranges::count_if(candidates, is_above)) > 64 + group_count_;
  };
  for (Index bisection = exceeds_limit(level) ? 16 : 0; bisection > 0; --bisection) {
    const double middle = (level + upper_level) / 2;
    (exceeds_limit(middle) ? level : upper_level) = middle;
  }
  const Index previous_size = size_;
  for (const Candidate& candidate : candidates) {
    if (candidate.critical_lambda >= level) append_group(all_groups_[candidate.group]);
  }
  return size_ > previous_size;
}

void WorkingSet::admit_every_group() {
  for (const PenaltyGroup& group : all_groups_.first(all_group_count_)) {
    if (!has_coefficient_[group.first]) append_group(group);
  }
}

/// The groups that remain are appended again in order, so none overwrites an entry that is still to be read.
void WorkingSet::remove_groups(In<double> x, In<double> previous_x, In<double> gradient, double level) {
  const std::span<const PenaltyGroup> previous_groups = get_groups();
  group_count_ = size_ = 0;
  std::ranges::fill(has_coefficient_, false);
  std::ranges::fill(has_column_, false);
  for (const PenaltyGroup& entry : previous_groups) {
    const PenaltyGroup group = locate_group(entry);
    const bool is_zero = group.compute_norm(x) == 0 && group.compute_norm(previous_x) == 0;
    if (!is_zero || group.compute_norm(gradient) >= level * group.norm_weight) append_group(group);
  }
}

}  // namespace wilks::internal
