#pragma once

#include "joint_fit.hpp"

namespace wilks::internal::joint {

/// The weight that multiplies a row's log density.
inline double get_copy_weight(const JointData& data, const JointFamily& family, Index row) {
  const double weight = data.weights.empty() ? 1 : data.weights[row];
  return (weight > 0 && family.has_precision_weights() ? 1 : weight) *
         (data.frequencies.empty() ? 1 : data.frequencies[row]);
}

/// What one pass over the response gives. Its sums and moments are weighted by get_copy_weight.
struct JointResponse {
  /// The total weight of each category or small count. It is empty if the response has any other value.
  std::span<double> histogram;
  double weight = 0;
  double observation_count = 0;
  /// The mean weight of a row, but at most 1. Tolerances on the log-likelihood are in this unit.
  double unit_weight = 1;
  double first_y = 0;
  double mean = 0;
  double variance = 0;
  double zero_fraction = 0;

  static constexpr Index get_bin_count(const JointFamily& family) {
    if (family.is_categorical()) return family.category_count;
    return family.is_discrete() ? 1024 : 0;
  }

  JointResponse(const JointFamily& family, Workspace& workspace)
      : histogram(workspace.allocate<double>(get_bin_count(family))) {}

  /// Also validates the response.
  Result<void> summarize(const JointData& data, const JointFamily& family);
};

/// Checks the sizes, weights, offsets, codes and options.
Result<void> check_joint_input(const JointData& data, const JointOptions& options);

/// Finds a value of x that is not finite. It is called only after a fit has failed.
Result<void> check_finite_predictors(const JointData& data, const JointFamily& family);

}  // namespace wilks::internal::joint
