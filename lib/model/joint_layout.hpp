#pragma once

#include "joint.hpp"

namespace wilks::internal {

/// The linear predictors of a joint model, with the names, terms and penalties of their coefficients.
class JointLayout {
 public:
  /// Also sets the `design` and `smooths` of each source.
  static Expected<JointLayout> make(std::span<JointGlm::Source> sources, const JointFamily& family, Executor* executor);

  std::vector<LinearPredictor> predictors;
  std::vector<std::string> names;
  std::vector<JointTerm> terms;
  std::vector<Index> reported_indices;
  std::vector<JointPenalty> penalties;
  Memory memory;  ///< Owns the penalties' matrices.

 private:
  void add_constant(const JointGlm::Source& source, Index row_count);
  void add_linear_terms(const JointGlm::Source& source);
  void add_smooth(JointGlm::Source& source, Index index, const Smooth<double>& variables);
  void add_term(const JointGlm::Source& source, JointTerm term, Index first, Index count);

  bool is_categorical_ = false;
  Index next_term_ = 0;
};

/// Sets the fit's `ridge`, and the lambdas and degrees of freedom of each smooth.
void summarize_joint_smooths(JointGlm& fit);

}  // namespace wilks::internal
