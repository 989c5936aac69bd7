#include "predict.hpp"

#include <algorithm>
#include <cmath>

#include "../../models/distributions/student_t.hpp"
#include "joint_predict.hpp"
#include "smooth_terms.hpp"

namespace wilks {

using namespace internal;

namespace {

using PredictedRows = std::span<Prediction<double>>;

/// Appends one term for each smooth to the frame's terms, and predicts.
Result<void> predict_frame(const RegressionPredictor& model, const Frame& frame, const PredictOptions<double>& options,
                           PredictedRows rows) {
  Memory memory;
  const auto terms = make_terms_with_smooths(frame, model.smooths, memory, options.executor);
  if (!terms) return terms.error();
  Data<double> data = frame.data();
  data.x.terms = *terms;
  const Result<void> outcome = predict(model, data, options, rows);
  if (outcome || outcome.error().code != Error::Code::not_determined || !model.is_separated ||
      model.has_training_values)
    return outcome;
  return Error{outcome.error().code,
               "the saved model does not determine this prediction: the fit is separated, and a model file has no "
               "training rows from which to find this limit. Use --predict when fitting, or fit with --firth",
               outcome.error().row};
}

Result<void> predict_frame(const SplinePredictor& model, const Frame& frame, const PredictOptions<double>& options,
                           PredictedRows rows) {
  if (!(options.level > 0 && options.level < 1)) return bad_level;
  const bool has_interval = options.interval != IntervalKind::none;
  const double quantile = StudentT<double>{model.df_residual}.upper_quantile((1 - options.level) / 2);
  const double noise = options.interval == IntervalKind::prediction ? model.sigma : 0;
  const In<double> x = Spline::get_predictor_values(frame);
  for (Index i = 0; i < frame.rows; ++i) {
    Prediction<double>& row = rows[i];
    row.fit = model.curve.value(x[i]);
    if (options.std_errors || has_interval) row.std_error = model.curve.std_error(x[i]);
    if (!has_interval) continue;
    const double margin = quantile * std::hypot(row.std_error, noise);
    row.lower = row.fit - margin;
    row.upper = row.fit + margin;
  }
  return {};
}

Result<void> predict_frame(const NetPredictor& model, const Frame& frame, const PredictOptions<double>& options,
                           PredictedRows rows) {
  std::vector<double> fits(frame.rows);
  const auto outcome = predict(model.network, frame.data(), options.scale, fits);
  for (Index i = 0; i < frame.rows; ++i) rows[i].fit = fits[i];
  return outcome;
}

template <class AnyPredictor>
Result<void> predict_table_rows(const AnyPredictor& model, const Frame& frame, const PredictOptions<double>& options,
                                Predictions& result) {
  const Result<void> outcome = predict_frame(model, frame, options, {result.rows.data(), frame.rows});
  // The frame excludes incomplete rows, so move each prediction to its row index in the table.
  for (Index i = frame.rows; i-- > 0;) std::swap(result.rows[i], result.rows[frame.table_row(i)]);
  return outcome;
}

Result<void> predict_table_rows(const JointPredictor& model, const Frame& frame, const PredictOptions<double>& options,
                                Predictions& result) {
  return predict_joint_rows(model, frame, options.executor, result);
}

Expected<Predictions> predict_table(const SavedModel& model, const Table& table, const PredictOptions<double>& options,
                                    UnseenLevels unseen_levels) {
  const auto frame = make_frame(model.recipe(), table, unseen_levels);
  if (!frame) return frame.error();
  Predictions result{options, std::vector<Prediction<double>>(table.rows())};
  result.options.executor = nullptr;
  const auto outcome = std::visit(
      [&](const auto& predictor) { return predict_table_rows(predictor, *frame, options, result); }, model.predictor);
  // An unseen combination of levels is not estimable. The core leaves such rows NaN, and predicts the others.
  if (!outcome && (unseen_levels == UnseenLevels::error || outcome.error().code != Error::Code::not_determined))
    return frame->format_error(outcome.error());
  return result;
}

}  // namespace

Expected<Predictions> predict(const SavedModel& model, const Table& table, const PredictOptions<double>& options,
                              UnseenLevels unseen_levels) {
  PredictOptions<double> supported_options = options;
  if (const bool is_network = std::holds_alternative<NetPredictor>(model.predictor);
      is_network || model.kind == "elastic-net") {
    supported_options.std_errors = false;
    if (supported_options.resolve_interval().interval != IntervalKind::none ||
        options.level != PredictOptions<double>{}.level) {
      return Failure{std::string(is_network ? "a network" : "an elastic net") +
                         "'s predictions have no intervals, so interval and level do not apply.",
                     Error::Code::bad_option};
    }
  }
  return internal::catch_bad_alloc(
      [&] { return predict_table(model, table, supported_options.resolve_interval(), unseen_levels); });
}

}  // namespace wilks
