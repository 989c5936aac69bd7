#pragma once

#include "covariance_copy.hpp"
#include "saved_model.hpp"

// A Predictor reveals training data in two places: each center is a cell of its column, and each column of `escapes` is
// the image of a separated row. These functions replace both, and write to the predictor's arrays in place.

namespace wilks::internal {

/// A copy whose arrays are in `memory`.
SmoothBasis<double> clone_basis(SmoothBasis<double> basis, Memory& memory);

/// Truncates each center to a multiple of 8 units of its scale, and adjusts the constant columns so that predictions
/// change only by rounding. The result is usually 0. A large offset such as a Unix time keeps its leading bits.
void coarsen_centers(Predictor<double>& model);

/// Replaces `escapes` by rays that do not depend on any numeric cell, and removes the dependence of the null-space
/// basis on the original centers. Call coarsen_centers first.
///
/// The candidate rays are a unit change in each column and, if `frame` is not null, a change of level in each term that
/// consists of factors. A candidate is kept if the original cone contains it. The new cone is therefore a subset of the
/// original: a limit may be rejected as not estimable, but is never wrong.
void remove_separated_rows(RegressionPredictor& model, const Frame* frame);

/// Makes `model` a linear model of this many columns that are not standardized, with coefficients of 0.
void set_identity_scaling(RegressionPredictor& model, Index column_count);

}  // namespace wilks::internal
