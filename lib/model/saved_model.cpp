#include "saved_model.hpp"

#include "training_values.hpp"

namespace wilks {
namespace {

SavedModel make_model(const char* kind, const Model& model, decltype(SavedModel::predictor) predictor) {
  const FrameOptions& options = model.frame_options();
  return {kind, deparse(model.formula()), std::move(predictor), options.weights, options.frequencies};
}

Expected<SavedModel> make_regression_model(const char* kind, const Model& model, const GlmFit<double>& fit,
                                           std::span<const FittedSmooth<double>> smooths) {
  auto numbers = make_predictor(fit);
  if (!numbers) return model.frame().format_error(numbers.error());
  RegressionPredictor predictor{std::move(*numbers), model.frame().recipe};
  predictor.is_separated = fit.status == Status::separated;
  internal::coarsen_centers(predictor);
  for (const FittedSmooth<double>& smooth : smooths) {
    if (smooth.group == 0) predictor.smooths.push_back(internal::clone_basis(smooth.basis, predictor.memory));
  }
  return make_model(kind, model, std::move(predictor));
}

template <class Regression>
Expected<SavedModel> make_saved_regression(const Regression& fit) {
  return internal::catch_bad_alloc([&] {
    auto model = make_prediction_model(fit);
    if (model) internal::remove_separated_rows(std::get<RegressionPredictor>(model->predictor), &fit.frame());
    return model;
  });
}

// Copies of a predictor share their arrays, so each of these clones an array before it modifies it.

void remove_training_values(RegressionPredictor& model) {
  if (!model.has_training_values) return;
  model.scaling.center = model.memory.copy<double>(model.scaling.center);
  model.beta = model.memory.copy<double>(model.beta);
  model.root = internal::clone_matrix(model.root, model.memory);
  model.factored_covariance = internal::clone_covariance<double>(model.factored_covariance, model.memory);
  model.free = internal::clone_matrix(model.free, model.memory);
  internal::coarsen_centers(model);
  internal::remove_separated_rows(model, nullptr);
}

/// A center is a column's mean, which is a cell if the column is constant. Its scale is then 0, so it is unused.
void remove_training_values(NetPredictor& model) {
  const std::span<double> center = model.memory.copy(model.network.center);
  for (Index j = 0; j < center.size(); ++j) {
    if (model.network.scale[j] == 0) center[j] = 0;
  }
  model.network.center = center;
}

void remove_training_values(SplinePredictor& /*model*/) {}

}  // namespace

const Recipe& SavedModel::recipe() const {
  return std::visit([](const auto& alternative) -> const Recipe& { return alternative.recipe; }, predictor);
}

Expected<SavedModel> make_prediction_model(const Fit& fit) {
  return internal::catch_bad_alloc(
      [&] { return make_regression_model(fit.is_linear_model ? "lm" : "glm", fit, fit, {}); });
}

Expected<SavedModel> make_prediction_model(const Gam& fit) {
  return internal::catch_bad_alloc([&] { return make_regression_model("gam", fit, fit, fit.smooths); });
}

Expected<SavedModel> without_rows(const SavedModel& model) {
  return internal::catch_bad_alloc([&]() -> Expected<SavedModel> {
    SavedModel copy = model;
    std::visit([](auto& predictor) { remove_training_values(predictor); }, copy.predictor);
    return copy;
  });
}

SavedModel without_random_effects(SavedModel model) {
  Recipe& recipe = std::visit([](auto& predictor) -> Recipe& { return predictor.recipe; }, model.predictor);
  for (SmoothVariable& smooth : recipe.smooths) smooth.is_excluded = smooth.is_random();
  return model;
}

Expected<SavedModel> without_rows(const Fit& fit) { return make_saved_regression(fit); }
Expected<SavedModel> without_rows(const Gam& fit) { return make_saved_regression(fit); }

Expected<SavedModel> without_rows(const Spline& fit) {
  return make_model("spline", fit,
                    SplinePredictor{fit.curve, fit.sigma, fit.df_residual, fit.frame().recipe, fit.memory});
}

Expected<SavedModel> without_rows(const Net& fit) {
  return without_rows(make_model("net", fit, NetPredictor{fit.network, fit.frame().recipe, fit.memory}));
}

}  // namespace wilks
