#include "saved_coefficients.hpp"

#include "covariates.hpp"

namespace wilks::internal {

Expected<SavedCoefficients> restore_coefficients(const SavedModel& model) {
  if (const auto* joint = std::get_if<JointPredictor>(&model.predictor); joint && model.kind != "elastic-net")
    return SavedCoefficients{&joint->estimates, joint->names, joint->coefficients};
  const auto found = find_regression_predictor(model);
  if (!found) return found.error();
  const RegressionPredictor& predictor = **found;
  auto names = make_coefficient_names(predictor.recipe);
  if (!names) return names.error();
  std::vector<double> values(std::from_range, predictor.beta);
  predictor.scaling.restore(values);

  // A free direction is in units of its rounding error, and its last entry is that of the column that was left out.
  std::vector<double> direction(values.size());
  for (Index k = 0; k < predictor.free.rows; ++k) {
    for (Index j = 0; j < direction.size(); ++j) direction[j] = predictor.free(k, j);
    const auto last = std::ranges::find_last_if(direction, [](double entry) { return entry != 0; });
    if (!last.empty()) values[direction.size() - last.size()] = not_a_number<double>;
    if (!predictor.is_separated) continue;
    predictor.scaling.restore(direction);
    for (Index j = 0; j < direction.size(); ++j) {
      if (abs(direction[j]) > predictor.scaling.scale[j]) values[j] = not_a_number<double>;
    }
  }
  return SavedCoefficients{&predictor, std::move(*names), std::move(values)};
}

}  // namespace wilks::internal
