#pragma once

#include "predict.hpp"

namespace wilks {

/// For each value of the response in `table`, finds the predictor at which an increasing or decreasing spline has that
/// value. Both are as the formula writes them, so `y ~ log(x)` gives log(x). A row is NaN if the curve never reaches
/// it.
///
/// The standard error is by the delta method. The limits are where the curve's band crosses that value, and are
/// infinite where it does not. Use IntervalKind::prediction if each value is one noisy measurement.
Expected<Predictions> predict_inverse(const SavedModel& model, const Table& table,
                                      const PredictOptions<double>& options = {});
Expected<Predictions> predict_inverse(const Spline& fit, const Table& table,
                                      const PredictOptions<double>& options = {});

namespace internal {

/// The recipe whose one predictor is the response of `model`. Fails unless that is a monotone spline.
Expected<Recipe> make_inverse_recipe(const SavedModel& model);

}  // namespace internal
}  // namespace wilks
