#pragma once

#include "joint_fit.hpp"

namespace wilks::internal::joint {

/// The first predictor whose model matrix is that of predictor k.
Index find_shared_design(const JointData& data, Index k);

/// The rows of one predictor, as the routines for a GLM take them.
inline Data<double> make_predictor_data(const JointData& data, Index k) {
  const LinearPredictor& predictor = data.predictors[k];
  return {.x = predictor.x,
          .y = data.y,
          .weights = data.weights,
          .frequencies = data.frequencies,
          .offset = predictor.offset};
}

inline bool is_fixed(const JointOptions& options, Index j) {
  return !options.fixed.empty() && !is_nan(options.fixed[j]);
}

/// Where each predictor's coefficients are, and the units in which the solver works: column j becomes
/// z = (x - center[j]) * scale[j]. A predictor's intercept absorbs its shift, as do an ordinal model's thresholds.
struct JointLayout {
  struct Predictor {
    Index first;  ///< Its first coefficient.
    Index count;
    Index shared_design;
    bool has_intercept;
    bool is_intercept_only;  ///< Its model matrix is one intercept_term.

    constexpr auto select(auto coefficients) const { return coefficients.subspan(first, count); }
  };

  std::span<Predictor> predictors;
  std::span<double> center;
  std::span<double> scale;
  bool has_thresholds = false;

  JointLayout(const JointData& data, Workspace& workspace)
      : predictors(workspace.allocate<Predictor>(data.predictors.size())),
        center(workspace.allocate<double>(data.get_coefficient_count())),
        scale(workspace.allocate<double>(data.get_coefficient_count())) {}

  void choose(const JointData& data, const JointOptions& options);

  /// Coefficients, from the caller's units to these and back.
  void standardize(std::span<double> beta) const;
  void restore(std::span<double> beta) const;

 private:
  bool can_center(const JointOptions& options, Index design) const;
  void shift_intercepts(double sign, std::span<double> beta) const;
};

}  // namespace wilks::internal::joint
