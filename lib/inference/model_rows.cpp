// Pairs a model with the rows over which its effects are averaged.

#include <format>

#include "../formula/evaluator.hpp"
#include "covariates.hpp"

namespace wilks::internal {
namespace {

template <class Fitted>
Expected<ModelRows> make_training_rows(const Fitted& fit) {
  if (!fit.data.is_in_memory()) return fit.frame().format_error(rows_not_in_memory);
  auto model = make_prediction_model(fit);
  if (!model) return model.error();
  return ModelRows{std::move(*model), fit.frame(), true};
}

/// Evaluates a saved model's weights or frequencies on the rows of `frame`, with 0 for a missing value. The result is
/// empty if the model has none, or if the table lacks a column that they read.
Expected<std::vector<double>> evaluate_saved_weights(const std::string& text, const Frame& frame) {
  if (text.empty()) return std::vector<double>{};
  auto expression = Expression::parse(text);
  if (!expression) return expression.error();
  const formulas::Evaluator evaluator(*frame.table, true);
  if (!evaluator.resolve_names(*expression)) return std::vector<double>{};
  const auto values = evaluator.evaluate_numbers(*expression);
  if (!values) return values.error();
  std::vector<double> weights(frame.rows);
  for (Index row = 0; row < frame.rows; ++row) {
    const double weight = values->number(frame.table_row(row));
    if (is_nan(weight)) continue;
    if (weight < 0 || !is_finite(weight)) {
      return Failure{std::format("{}: {} is {}, but must be finite and not negative. Correct the row.",
                                 frame.table->format_location(frame.table_row(row)), text, weight)};
    }
    weights[row] = weight;
  }
  return weights;
}

}  // namespace

Expected<const RegressionPredictor*> find_regression_predictor(const SavedModel& model) {
  if (const auto* predictor = std::get_if<RegressionPredictor>(&model.predictor)) return predictor;
  if (const auto* predictor = std::get_if<JointPredictor>(&model.predictor); predictor && model.kind != "elastic-net")
    return predictor;
  return Failure{std::format("effects need a model from lm, glm or gam, and this one is from {}.", model.kind),
                 Error::Code::bad_option};
}

Expected<ModelRows> ModelRows::make(const Fit& fit) { return make_training_rows(fit); }
Expected<ModelRows> ModelRows::make(const Gam& fit) { return make_training_rows(fit); }

Expected<ModelRows> ModelRows::make(const JointGlm& fit) {
  auto model = make_prediction_model(fit);
  if (!model) return model.error();
  const auto columns = bind_joint_columns(fit, model->recipe());
  if (!columns) return columns.error();
  return ModelRows{std::move(*model), columns->frame(), true};
}

Expected<ModelRows> ModelRows::make(const SavedModel& model, const Table& table) {
  if (const auto predictor = find_regression_predictor(model); !predictor) return predictor.error();
  auto frame = make_frame(model.recipe(), table);
  if (!frame) return frame.error();
  auto weights = evaluate_saved_weights(model.weights, *frame);
  if (!weights) return weights.error();
  frame->weights = std::move(*weights);
  auto frequencies = evaluate_saved_weights(model.frequencies, *frame);
  if (!frequencies) return frequencies.error();
  frame->frequencies = std::move(*frequencies);
  for (Index row = 0; !table.totals.empty() && row < frame->rows; ++row) {
    if (table.find_total(frame->table_row(row)) == nullptr || frame->data().weight(row) == 0) continue;
    return Failure{
        table.format_location(frame->table_row(row)) +
        ": the row looks like a total of other rows. Leave it out with --skip-lines, or pass --keep-totals."};
  }
  return ModelRows{model, std::move(*frame)};
}

}  // namespace wilks::internal
