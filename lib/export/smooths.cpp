#include "smooths.hpp"

#include <format>

#include "bases.hpp"
#include "columns.hpp"

namespace wilks::internal::exporting {
namespace {

/// One variable of a spline in the generated code.
class MarginCode {
 public:
  MarginCode(CodeWriter& writer, Translator& translator, const Expression& expression, In<double> knots, bool is_cyclic)
      : writer_(writer),
        x_(write_finite(writer, translator, expression)),
        knots_(declare_knots(writer, knots)),
        knot_count_(knots.size()) {
    if (!is_cyclic) return;
    x_ = writer.declare_constant("const %", "{}",
                                 {writer.format_call("wrap_into_period", {x_, writer.format_literal(knots.front()),
                                                                          writer.format_literal(knots.back())})});
  }

  /// Returns a C expression for spline `index` of those whose B-spline coefficients are in `array`, one after another.
  std::string format_value(const std::string& array, const std::string& index) const {
    const std::string first =
        index == "0" ? array : std::format("{} + (long)({}) * {}", array, index, basis_size(knot_count_));
    return writer_.format_call("evaluate_smooth", {x_, knots_, std::to_string(knot_count_), first});
  }

 private:
  CodeWriter& writer_;
  std::string x_, knots_;
  Index knot_count_;
};

/// For each group and each product of the other margins' columns, the B-spline coefficients of the first margin in the
/// sum of the smooth's columns with `weights`. For a random effect, its weights.
std::vector<double> combine_basis_columns(const SmoothBasis<double>& basis, In<double> weights) {
  weights = weights.subspan(basis.first_coefficient, basis.columns());
  if (basis.is_random()) return {std::from_range, weights};
  const InMatrix<double> contrasts = basis.contrasts;
  const Index inner_count = basis.get_inner_count();
  std::vector<double> coefficients;
  for (; !weights.empty(); weights = weights.subspan(contrasts.columns)) {
    for (Index inner = 0; inner < inner_count; ++inner) {
      for (Index row = inner; row < contrasts.rows; row += inner_count) {
        double& sum = coefficients.emplace_back();
        for (Index j = 0; j < contrasts.columns; ++j) sum += contrasts(row, j) * weights[j];
      }
    }
  }
  return coefficients;
}

/// Emits the index of the row's group, which is -1 if the smooth is 0 there. Returns its identifier.
std::string write_group_index(CodeWriter& writer, Translator& translator, const SmoothVariable& smooth) {
  Variable groups = *smooth.groups;
  writer.write_line("// {}", {make_string_literal(deparse(groups.expression))});
  const std::string level = translator.emit_factor_index(groups.expression, groups.levels);
  writer.write_line(smooth.is_random() ? "if (isnan({})) return (%)NAN;" : "if (!({} >= 0)) return (%)NAN;", {level});
  if (smooth.is_random())
    return writer.declare_constant("const int", "{} < 0 ? {} : (int){}",
                                   {level, std::to_string(groups.levels.size()), level});
  return writer.declare_constant("const int", smooth.omits_first_level ? "(int){} - 1" : "(int){}", {level});
}

/// Emits an array of the products of the other margins' columns, and returns its identifier.
std::string write_inner_products(CodeWriter& writer, Translator& translator, const SmoothVariable& smooth,
                                 const SmoothBasis<double>& basis) {
  const std::string products = writer.generate_name("products");
  writer.write_line("% {}[{}] = {1};", {products, std::to_string(basis.get_inner_count())});
  for (Index m = 1, count = 1; m < smooth.margins.size(); ++m) {
    const auto& [knots, columns, is_cyclic] = basis.other_margins[m - 1];
    const MarginCode margin(writer, translator, smooth.margins[m].expression, knots, is_cyclic);
    const std::string splines =
        writer.declare_array("splines", In<double>(columns.data, columns.rows * columns.columns));
    writer.write_line("for (int j = {}; j-- > 0;) {", {std::to_string(columns.columns)});
    writer.write_line("  const % factor = {};", {margin.format_value(splines, "j")});
    writer.write_line("  for (int r = 0; r < {}; ++r) {}[j * {} + r] = factor * {}[r];",
                      {std::to_string(count), products, std::to_string(count), products});
    writer.write_line("}");
    count *= columns.columns;
  }
  return products;
}

}  // namespace

void write_smooth(CodeWriter& writer, Translator& translator, const SmoothVariable& smooth,
                  const SmoothBasis<double>& basis, const std::vector<std::vector<double>>& weights) {
  if (smooth.is_excluded) return;
  const std::string group = smooth.groups ? write_group_index(writer, translator, smooth) : "0";
  std::string prefix = smooth.omits_first_level ? std::format("if ({} >= 0) ", group) : "";
  std::string factors = smooth.multiplier ? write_finite(writer, translator, *smooth.multiplier) + " * " : "";
  std::string index = group;
  std::optional<MarginCode> margin;
  if (!basis.is_random())
    margin.emplace(writer, translator, smooth.margins[0].expression, basis.knots, basis.is_cyclic);
  if (smooth.margins.size() > 1) {
    factors += write_inner_products(writer, translator, smooth, basis) + "[r] * ";
    prefix += std::format("for (int r = 0; r < {}; ++r) ", basis.get_inner_count());
    index = std::format("{} * {} + r", group, basis.get_inner_count());
  }
  for (Index k = 0; k < weights.size(); ++k) {
    const std::vector<double> coefficients = combine_basis_columns(basis, weights[k]);
    const double size = find_max_magnitude<double>(coefficients);
    if (size == 0 && k > 0) continue;
    const std::string array = writer.declare_array(margin ? "splines" : "effects", coefficients);
    writer.write_line("{}sums.sum[{}] += {}{};",
                      {prefix, std::to_string(k), factors,
                       margin ? margin->format_value(array, index) : std::format("{}[{}]", array, index)});
    if (k > 0)
      writer.write_line("{}sums.size[{}] += fabs@({}{});",
                        {prefix, std::to_string(k), factors, writer.format_literal(size)});
  }
}

}  // namespace wilks::internal::exporting
