#include "held_out.hpp"

#include <format>

#include "../inference/predict.hpp"
#include "../table/row_extraction.hpp"
#include "scoring.hpp"

namespace wilks {
namespace internal {
namespace {

/// A version 1 model file has its response only as text, in its formula.
Expected<Variable> find_saved_response(const SavedModel& model) {
  const Variable& response = model.recipe().response;
  if (response.expression.kind != Expression::Kind::number) return response;
  return parse_formula(model.formula).transform([](const Formula& formula) { return Variable{formula.response}; });
}

FrameOptions make_held_out_frame_options(const SavedModel& model, const ValidationOptions& options) {
  return {options.weights.value_or(model.weights), options.frequencies.value_or(model.frequencies),
          options.subset.value_or("")};
}

ScoringOptions make_held_out_scoring_options(const SavedModel& model, const ValidationOptions& options) {
  ScoringOptions scoring{.band_count = options.bands, .score_by = options.score_by, .executor = options.executor};
  if (const auto* regression = std::get_if<RegressionPredictor>(&model.predictor)) {
    scoring.family = regression->family;
    scoring.link = regression->link;
  } else if (const auto* net = std::get_if<NetPredictor>(&model.predictor)) {
    scoring.family = net->network.family;
    scoring.link = net->network.link;
  }
  return scoring;
}

/// Predicts the rows of positive weight. Those that lack a predictor are added to frame.dropped_rows.
Expected<HeldOutPredictions> predict_held_out_rows(SavedModel model, Frame& frame, const ValidationOptions& options) {
  std::visit([](auto& predictor) { predictor.recipe.offsets.clear(); }, model.predictor);
  const Data<double> data = frame.data();
  std::vector<Index> rows, table_rows;
  for (Index row = 0; row < frame.rows; ++row) {
    if (data.weight(row) == 0) continue;
    rows.push_back(row);
    table_rows.push_back(frame.table_row(row));
  }
  HeldOutPredictions held_out;
  if (rows.empty()) return held_out;
  const PredictOptions<double> link_scale{.scale = Scale::link, .std_errors = false, .executor = options.executor};
  const auto predictions =
      rows.size() == frame.table->rows()
          ? predict(model, *frame.table, link_scale, options.unseen_levels)
          : predict(model, extract_rows(*frame.table, table_rows), link_scale, options.unseen_levels);
  if (!predictions) return predictions.error();
  for (Index i = 0; i < rows.size(); ++i) {
    if (is_nan(predictions->rows[i].fit)) continue;
    held_out.rows.push_back(rows[i]);
    held_out.eta.push_back(predictions->rows[i].fit);
    held_out.frequencies.push_back(data.frequencies.empty() ? 1 : data.frequencies[rows[i]]);
  }
  frame.dropped_rows += rows.size() - held_out.rows.size();
  return held_out;
}

Expected<Validation> score_held_out_table(const SavedModel& model, const Table& table,
                                          const ValidationOptions& options) {
  if (std::holds_alternative<JointPredictor>(model.predictor))
    return Failure{"validation does not apply to a model with several linear predictors.", Error::Code::bad_option};
  const auto response = find_saved_response(model);
  if (!response) return response.error();
  const FrameOptions frame_options = make_held_out_frame_options(model, options);
  auto frame =
      make_frame_with_response({.response = *response, .offsets = model.recipe().offsets}, table, frame_options);
  if (!frame) return frame.error();
  const auto predictions = predict_held_out_rows(model, *frame, options);
  if (!predictions) return predictions.error();
  const std::string source = table.source.empty() ? "the held-out table" : table.source;
  if (predictions->rows.empty()) {
    return Failure{std::format("{} has no complete row of positive weight to score{}.", source,
                               frame_options.subset.empty() ? "" : " in the subset " + frame_options.subset)};
  }
  auto validation = score_frame(*frame, *predictions, make_held_out_scoring_options(model, options));
  if (!validation) return validation;
  validation->formula = model.formula;
  validation->source = source;
  return validation;
}

}  // namespace

Expected<UsedColumns> find_held_out_columns(const SavedModel& model, const ValidationOptions& options) {
  const auto response = find_saved_response(model);
  if (!response) return response.error();
  auto used = find_used_columns({.response = response->expression}, make_held_out_frame_options(model, options));
  if (used) used->names.append_range(find_predictor_columns(model.recipe()).names);
  return used;
}

}  // namespace internal

Expected<Validation> validate(const SavedModel& model, const Table& table, const ValidationOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::score_held_out_table(model, table, options); });
}

}  // namespace wilks
