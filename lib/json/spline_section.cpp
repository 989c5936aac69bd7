#include "common_fields.hpp"

namespace wilks::internal::serialization {

void add_sections(Node& file, const SplinePredictor& model) {
  const SplineCurve<double>& curve = model.curve;
  Node section;
  section.set("knots", make_array_node(curve.knots)).set("coefficients", make_array_node(curve.coefficients));
  section.set("slopes", make_array_node(curve.slopes)).set("curvatures", make_array_node(curve.curvatures));
  section.set("covariance", make_array_node(curve.covariance));
  section.set("end_covariances", make_array_node(std::array{curve.ends[0].covariance, curve.ends[1].covariance}));
  section.set("end_slope_variances",
              make_array_node(std::array{curve.ends[0].slope_variance, curve.ends[1].slope_variance}));
  section.set("sigma", make_number_node(model.sigma)).set("df", make_number_node(model.df_residual));
  if (curve.shape != SplineShape::unconstrained)
    section.set("shape", make_string_node(std::string(splines::get_shape_name(curve.shape))));
  file.set("spline", std::move(section));
}

SplinePredictor read_spline(const Field& file, Recipe recipe, Index columns) {
  file["design"].require(columns == 2 && recipe.intercept && recipe.variables.size() == 1 &&
                             !recipe.variables[0].is_factor() && recipe.offsets.empty() && recipe.smooths.empty(),
                         "must be an intercept and one column of numbers");
  const Field section = file["spline"];
  SplinePredictor model{{}, section["sigma"].read_number(), section["df"].read_number(), std::move(recipe)};
  SplineCurve<double>& curve = model.curve;
  curve.knots = read_knots(section["knots"], model.memory);
  const Index knots = curve.knots.size();
  curve.coefficients = read_array(section["coefficients"], basis_size(knots), model.memory);
  curve.slopes = read_array(section["slopes"], knots + 1, model.memory);
  curve.curvatures = read_array(section["curvatures"], knots, model.memory);
  curve.covariance = read_array(section["covariance"], 4 * basis_size(knots), model.memory);
  const auto covariances = section["end_covariances"].read_numbers(2, 2);
  const auto variances = section["end_slope_variances"].read_numbers(2, 2);
  if (file.is_valid()) curve.ends = {{{covariances[0], variances[0]}, {covariances[1], variances[1]}}};
  if (section.has("shape")) {
    const auto shape = splines::find_shape(section["shape"].read_string());
    section["shape"].require(shape.has_value(), "must be increasing, decreasing, convex, concave or cyclic");
    curve.shape = shape.value_or(SplineShape::unconstrained);
  }
  return model;
}

}  // namespace wilks::internal::serialization
