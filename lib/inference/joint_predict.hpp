#pragma once

#include "effects.hpp"
#include "predict.hpp"

// The steps of prediction, adjusted means and marginal effects that are particular to a JointPredictor. Their rows have
// the columns of its recipe.

namespace wilks::internal {

/// Fills `result`, whose `options` are set, with an entry for each row of the frame's table. A row that
/// the data do not determine is NaN, and the result is then an error that names the first.
Result<void> predict_joint_rows(const JointPredictor& model, const Frame& frame, Executor* executor,
                                Predictions& result);

/// Fills the means of `rows`, and their differences unless `result.contrasts` is empty.
Result<void> compute_joint_means(const JointPredictor& model, const Data<double>& rows, AdjustedMeans& result);

/// average_mean_differences, for the mean or for each category's probability.
Result<std::vector<Effect<double>>> average_joint_differences(const JointPredictor& model, const Data<double>& lower,
                                                              const Data<double>& upper, In<double> steps,
                                                              double level);

}  // namespace wilks::internal
