#include "inverse_prediction.hpp"

#include <cmath>

#include "../../models/distributions/student_t.hpp"
#include "../../models/solvers/root_finding.hpp"

namespace wilks {
namespace {

Prediction<double> invert_spline_value(const SplinePredictor& model, double y, const PredictOptions<double>& options,
                                       double quantile) {
  const SplineCurve<double>& curve = model.curve;
  Prediction<double> row;
  const double x = row.fit = curve.inverse(y);
  if (!std::isfinite(x)) return row;
  const double noise = options.interval == IntervalKind::prediction ? model.sigma : 0;
  const double slope = std::abs(curve.slope(x)), range = curve.knots.back() - curve.knots.front();
  if (options.std_errors) row.std_error = curve.std_error(x) / slope;
  if (options.interval == IntervalKind::none) return row;

  const double step = std::min(quantile * std::hypot(curve.std_error(x), noise) / slope, range / 16);
  const auto find_limit = [&](double direction) {
    if (!(step > 0)) return x + step;  // The band has no width, or is NaN.
    const auto compute_excess = [&](double distance) {
      const double at = x + direction * distance;
      return std::abs(curve.value(at) - y) / std::hypot(curve.std_error(at), noise) - quantile;
    };
    const double max_distance = 1000 * (range + std::abs(x - curve.knots.front()));
    return x + direction * internal::RootSearch<double>{compute_excess, step, max_distance}.solve({0, -quantile}, step);
  };
  row.lower = find_limit(-1);
  row.upper = find_limit(1);
  return row;
}

}  // namespace

Expected<Recipe> internal::make_inverse_recipe(const SavedModel& model) {
  const auto* const predictor = std::get_if<SplinePredictor>(&model.predictor);
  if (predictor == nullptr || !is_monotone(predictor->curve.shape)) {
    return Failure{
        "an inverse needs a spline whose shape is increasing or decreasing. Fit one with wilks spline --shape.",
        Error::Code::bad_option};
  }
  Recipe recipe = predictor->recipe;
  recipe.variables[0] = recipe.response;
  return recipe;
}

Expected<Predictions> predict_inverse(const SavedModel& model, const Table& table,
                                      const PredictOptions<double>& options) {
  return internal::catch_bad_alloc([&]() -> Expected<Predictions> {
    const auto recipe = internal::make_inverse_recipe(model);
    if (!recipe) return recipe.error();
    const auto frame = make_frame(*recipe, table, UnseenLevels::error);
    if (!frame) return frame.error();
    if (!(options.level > 0 && options.level < 1)) return frame->format_error(internal::bad_level);

    const auto& predictor = std::get<SplinePredictor>(model.predictor);
    Predictions result{options.resolve_interval(), std::vector<Prediction<double>>(table.rows()), /*is_inverse=*/true};
    result.options.executor = nullptr;
    const double quantile = StudentT<double>{predictor.df_residual}.upper_quantile((1 - options.level) / 2);
    const In<double> y = Spline::get_predictor_values(*frame);
    for (Index i = 0; i < frame->rows; ++i)
      result.rows[frame->table_row(i)] = invert_spline_value(predictor, y[i], result.options, quantile);
    return result;
  });
}

Expected<Predictions> predict_inverse(const Spline& fit, const Table& table, const PredictOptions<double>& options) {
  const auto model = make_prediction_model(fit);
  if (!model) return model.error();
  return predict_inverse(*model, table, options);
}

}  // namespace wilks
