#include "spline.hpp"

#include "fitting.hpp"

namespace wilks {
namespace {

Expected<void> require_one_predictor(const Model& model) {
  const Recipe& recipe = model.frame().recipe;
  if (recipe.terms.size() != 1 || recipe.terms[0].size() != 1 || !recipe.intercept || !recipe.offsets.empty()) {
    return Failure{"a spline has one predictor and nothing else, as in y ~ x. For more terms, use gam."};
  }
  const Variable& x = recipe.variables[recipe.terms[0][0].variable];
  if (!x.is_factor() && x.width == 1) return internal::check_response(model, gaussian());
  return Failure{"term " + deparse(x.expression) + ": a spline's predictor must be one column of numbers."};
}

Result<Owned<SplineFit<double>>> fit_spline_to_frame(const Frame& frame, SplineShape shape, SplinePeriod<double> period,
                                                     const SplineOptions<double>& options) {
  const In<double> x = Spline::get_predictor_values(frame);
  if (shape == SplineShape::unconstrained) return fit_spline(x, frame.y, options);
  if (shape == SplineShape::cyclic) return fit_cyclic_spline(x, frame.y, period, options);
  return fit_constrained_spline(x, frame.y, shape, options);
}

/// The range of x in the rows of positive weight. If it is empty, any period leads to the fit's error on distinct
/// values.
SplinePeriod<double> find_default_period(const Frame& frame) {
  const Data<double> data = frame.data();
  SplinePeriod<double> period{infinity<double>, -infinity<double>};
  for (Index row = 0; const double x : Spline::get_predictor_values(frame)) {
    if (data.weight(row++) > 0) period = {std::min(period.lower, x), std::max(period.upper, x)};
  }
  return period.lower < period.upper ? period : SplinePeriod<double>{0, 1};
}

Expected<Spline> fit_spline_model(const Model& model, const SplineFitOptions& selected) {
  const Frame& frame = model.frame();
  SplineOptions<double> options{.weights = frame.weights,
                                .frequencies = frame.frequencies,
                                .spar = selected.spar,
                                .lambda = selected.lambda,
                                .df = selected.df,
                                .criterion = selected.criterion,
                                .knot_count = selected.knot_count,
                                .all_knots = selected.all_knots,
                                .knots = selected.knots,
                                .executor = selected.executor};
  const bool is_cyclic = selected.shape == SplineShape::cyclic;
  if (selected.limits && !is_cyclic) {
    return Failure{"limits are the two ends of a period, and need the shape cyclic.", Error::Code::bad_option};
  }
  const auto period = selected.limits.value_or(is_cyclic ? find_default_period(frame) : SplinePeriod<double>{});
  auto fit = fit_spline_to_frame(frame, selected.shape, period, options);
  if (!fit) return frame.format_error(fit.error());
  options.knots = fit->memory.copy(options.knots);
  options.executor = nullptr;
  return Spline{std::move(*fit), model, options};
}

}  // namespace

Result<Owned<SplineFit<double>>> Spline::refit(const SplineOptions<double>& other_options) const {
  return fit_spline_to_frame(frame(), curve.shape, {curve.knots.front(), curve.knots.back()}, other_options);
}

Expected<Spline> spline(std::string_view formula, SharedTable table, const SplineFitOptions& options) {
  return internal::catch_bad_alloc([&]() -> Expected<Spline> {
    const auto model = Model::bind(formula, std::move(table), options.make_frame_options());
    if (!model) return model.error();
    if (const auto checked = require_one_predictor(*model); !checked) return checked.error();
    return fit_spline_model(*model, options);
  });
}

}  // namespace wilks
