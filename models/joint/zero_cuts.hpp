#pragma once

#include <array>

#include "../distributions/random.hpp"
#include "joint_objective.hpp"

namespace wilks::internal::joint {

/// Finds starts near the limits that Newton's method seldom reaches from an ordinary one.
///
/// A cut is a half-space of a predictor's columns in which every count is 0. As the zero inflation or the dispersion
/// tends to infinity inside it and vanishes outside, those zeros become certain. That gains at least minus their
/// log-likelihood over the base model, in which it vanishes everywhere. The best cut is NP-hard to find, so this makes
/// a local search over directions, with a fixed seed.
class ZeroCutSearch {
 public:
  ZeroCutSearch(const JointData& data, Workspace& workspace);

  /// The predictor whose cuts are limits of the likelihood, or no_index. It has a free intercept and a free slope.
  static Index find_predictor(const JointObjective& objective);

  /// `base` has the standardized coefficients of the base model. The objective must hold its permanent columns.
  void bind(const JointObjective& objective, In<double> base);

  /// Searches for a cut other than those before, and returns its gain. It is 0 if none was found.
  double find_next_cut();

  /// Writes standardized coefficients in which the predictor crosses 0 steeply in the gap of that cut.
  void write_start(Out<double> beta) const;

  static constexpr Index max_cut_count = 8;

 private:
  struct Cut {
    double gain = 0;
    double max_positive = -infinity<double>;  ///< The greatest projection of a positive count.
    double min_zero = infinity<double>;       ///< The least projection of a zero beyond that.
  };

  Cut measure_cut(In<double> direction) const;

  const JointObjective* objective_ = nullptr;
  Index predictor_ = 0;
  // In the caller's units.
  std::span<double> base_, direction_, trial_;
  Cut cut_;
  std::array<double, max_cut_count> earlier_gains_{};
  Index cut_count_ = 0;
  Random random_{1, 0};
};

}  // namespace wilks::internal::joint
