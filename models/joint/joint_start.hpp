#pragma once

#include "joint_objective.hpp"

// A start is the least-squares fit of each predictor to a constant target, which the moments of y give.

namespace wilks::internal::joint {

/// Minus half the sum of the squared predictors, over those that the row's likelihood depends on. An ordinal row has
/// the differences of the thresholds from predictor 0. Its information has the rank that the model matrices allow.
extern const RowLikelihood least_squares_likelihood;

/// Whether the log-likelihood is concave, so that one start is enough.
bool is_concave(const JointFamily& family);

/// Counts have three sets of targets, which attribute their variance to different causes. Other responses have one.
Index count_target_sets(const JointFamily& family);
void write_targets(const JointFamily& family, const JointResponse& response, Index target_set, Out<double> targets);

/// The predictor whose slopes most often have several optima, or no_index.
Index find_multimodal_predictor(const JointFamily& family);

/// Moves the free thresholds of an ordinal model so that they increase, as a fixed one may prevent.
void order_thresholds(const JointObjective& objective, std::span<double> beta);

}  // namespace wilks::internal::joint
