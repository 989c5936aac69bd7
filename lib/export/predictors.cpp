#include "predictors.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "bases.hpp"
#include "columns.hpp"
#include "smooths.hpp"

namespace wilks::internal::exporting {
namespace {

using formulas::generate_vector;

/// Converts weights of the standardized columns to weights of the centered columns.
template <class Weight>
std::vector<double> unscale_weights(const RegressionPredictor& model, const Weight& weight) {
  return generate_vector(model.beta.size(), [&](Index j) { return weight(j) * model.scaling.scale[j]; });
}

void define_sums(CodeWriter& writer, const RegressionPredictor& model, Index sum_count, bool is_aliased) {
  const std::string count = std::to_string(sum_count);
  writer.define("// The sums are eta, then any that show whether columns that were aliased in the fit are still so.");
  writer.define("typedef struct {\n  const % *center, *weights;\n  % ones, sum[{}], size[{}];\n} $_sums;\n",
                {count, count});
  writer.define("static inline void $_add($_sums *sums, int column, % x) {");
  writer.define("  if (column < {}) sums->ones += x;", {std::to_string(model.scaling.constant_columns)});
  writer.define("  const % center = sums->ones * sums->center[column];");
  writer.define("  for (int k = 0; k < {}; ++k) {", {count});
  writer.define("    const % weight = sums->weights[(long)column * {} + k];", {count});
  writer.define("    sums->sum[k] += (x - center) * weight;");
  if (is_aliased) writer.define("    sums->size[k] += (fabs@(x) + fabs@(center)) * fabs@(weight);");
  writer.define("  }\n}\n");
}

}  // namespace

std::string write_eta(CodeWriter& writer, Translator& translator, const RegressionPredictor& model) {
  std::vector<std::vector<double>> sums{unscale_weights(model, [&](Index j) { return model.beta[j]; })};
  for (Index k = 0; k < model.free.rows; ++k)
    sums.push_back(unscale_weights(model, [&](Index j) { return model.free(k, j); }));
  write_sums(writer, translator, model, sums, 1);
  return "sums.sum[0]";
}

void write_sums(CodeWriter& writer, Translator& translator, const RegressionPredictor& model,
                const std::vector<std::vector<double>>& sums, Index eta_count) {
  if (model.is_separated) {
    writer.fail({std::format("the fit is separated, so some coefficients are infinite. Fit it with {}fewer terms.",
                             eta_count == 1 ? "--firth, or with " : "")});
  }
  const Index linear = model.smooths.empty() ? model.beta.size() : model.smooths[0].first_coefficient;
  const auto weights =
      generate_vector(linear * sums.size(), [&](Index i) { return sums[i % sums.size()][i / sums.size()]; });

  for (Index j = 0; j < linear; ++j) check_resolution(writer, model.scaling.center[j], model.scaling.scale[j]);
  define_sums(writer, model, sums.size(), sums.size() > eta_count);
  writer.write_line(
      "$_sums sums = {{}, {}, 0, {0}, {0}};",
      {writer.declare_array("center", model.scaling.center.first(linear)), writer.declare_array("weights", weights)});
  write_columns(writer, translator, model.recipe, "$_add(&sums, {}, {});");
  for (Index k = 0; k < model.smooths.size(); ++k)
    write_smooth(writer, translator, model.recipe.smooths[k], model.smooths[k], sums);
  if (sums.size() > eta_count) {  // The row must be estimable, within the fit's tolerance and the rounding error.
    writer.write_line("for (int k = {}; k < {}; ++k) {", {std::to_string(eta_count), std::to_string(sums.size())});
    writer.write_line("  if (fabs@(sums.sum[k]) > 2 + {} * sums.size[k]) return (%)NAN;",
                      {writer.format_literal(16 * writer.get_epsilon())});
    writer.write_line("}");
  }
}

std::string write_eta(CodeWriter& writer, Translator& translator, const SplinePredictor& model) {
  const SplineCurve<double>& curve = model.curve;
  std::string x = write_finite(writer, translator, model.recipe.variables[0].expression);
  if (curve.shape == SplineShape::cyclic) {
    x = writer.format_call("wrap_into_period",
                           {x, writer.format_literal(curve.knots.front()), writer.format_literal(curve.knots.back())});
  }
  return format_spline_call(writer, x, curve.knots, curve.coefficients, curve.slopes.front(), curve.slopes.back());
}

std::string format_inverse_function(const ExportOptions& options, const SavedModel& model) {
  const auto* const predictor = std::get_if<SplinePredictor>(&model.predictor);
  if (predictor == nullptr || !is_monotone(predictor->curve.shape)) return {};
  const SplineCurve<double>& curve = predictor->curve;
  CodeWriter writer(options);
  const std::string value =
      format_spline_call(writer, "x", curve.knots, curve.coefficients, curve.slopes.front(), curve.slopes.back());
  const std::string_view precedes = curve.shape == SplineShape::increasing ? "<" : ">";
  const auto format_extrapolation = [&](std::string_view knot, std::string_view end_value, double slope) {
    return slope == 0 ? writer.expand("(%)NAN")
                      : std::format("{} + (y - {}) / ({})", knot, end_value, writer.format_literal(slope));
  };
  writer.write_line("const % first = {}, last = {};", {writer.format_literal(curve.coefficients.front()),
                                                       writer.format_literal(curve.coefficients.back())});
  writer.write_line("% low = {}, high = {};",
                    {writer.format_literal(curve.knots.front()), writer.format_literal(curve.knots.back())});
  return writer.expand(
      R"(// The predictor, as the formula writes it, at which the curve equals y. NAN if the curve never reaches y.
static inline % $_invert(% y) {
{}  if (isnan(y)) return y;
  if (y {} first) return {};
  if (last {} y) return {};
  for (int k = 0; k < 80; ++k) {
    const % x = low + (high - low) / 2;
    if (x == low || x == high) break;
    if ({} {} y) low = x; else high = x;
  }
  return high;
}

)",
      {writer.get_body(), precedes, format_extrapolation("low", "first", curve.slopes.front()), precedes,
       format_extrapolation("high", "last", curve.slopes.back()), value, precedes});
}

std::string write_eta(CodeWriter& writer, Translator& translator, const NetPredictor& model) {
  constexpr std::array<std::string_view, 3> activations{"tanh@(sum)", "1 / (1 + exp@(-sum))", "sum < 0 ? 0 : sum"};
  const Network<double>& network = model.network;
  const Architecture& architecture = network.architecture;
  for (Index j = 0; j < architecture.inputs; ++j) check_resolution(writer, network.center[j], network.scale[j]);
  const std::string inputs = std::to_string(architecture.inputs);
  writer.write_line("% x[{}] = {0};", {std::to_string(network.columns())});
  write_columns(writer, translator, model.recipe, "x[{}] = {};");
  writer.write_line("// The network. Each unit has a bias, and then a weight for each value of the layer before.");
  writer.write_line("% *const inputs = x + {};", {std::to_string(network.first_column)});
  writer.write_line(
      "for (int j = 0; j < {}; ++j) inputs[j] = (inputs[j] - {}[j]) * {}[j];",
      {inputs, writer.declare_array("center", network.center), writer.declare_array("scale", network.scale)});
  std::string values = "inputs";
  for (Index number = 0; number <= architecture.depth(); ++number) {
    const Architecture::Layer layer = architecture.layer(number);
    const bool is_hidden = number < architecture.depth();
    const auto weights =
        writer.declare_array("weights", network.weights.subspan(layer.first_weight, layer.sources * layer.units));
    const std::string units = writer.generate_name("layer"), count = std::to_string(layer.units);
    writer.write_line("% {}[{}];", {units, count});
    writer.write_line("for (int j = 0; j < {}; ++j) {", {count});
    writer.write_line("  const % *const unit = {} + (long)j * {};", {weights, std::to_string(layer.sources)});
    writer.write_line("  const % sum = {};",
                      {writer.format_call("dot", {"unit[0]", "unit + 1", values, std::to_string(layer.sources - 1)})});
    writer.write_line(
        "  {}[j] = {};",
        {units, writer.expand(is_hidden ? activations[static_cast<Index>(architecture.activation)] : "sum")});
    writer.write_line("}");
    values = units;
  }
  if (architecture.skip_weights() == 0) return values + "[0]";
  return writer.format_call(
      "dot",
      {values + "[0]", writer.declare_array("skip", network.weights.last(architecture.inputs)), "inputs", inputs});
}

}  // namespace wilks::internal::exporting
