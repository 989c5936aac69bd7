// Splines, and the members of Translator that handle poly(), ns(), bs() and cut().

#include "bases.hpp"

#include <cmath>
#include <format>

#include "../formula/bands.hpp"
#include "../formula/basis_functions.hpp"
#include "translator.hpp"

namespace wilks::internal::exporting {
namespace {

/// `noun` names the sorted `points` in the message.
void check_distinguishable(CodeWriter& writer, In<double> points, const char* noun) {
  for (Index k = 1; k < points.size(); ++k) {
    if (points[k - 1] != points[k] && writer.round_to_target(points[k - 1]) == writer.round_to_target(points[k]))
      writer.fail({std::format("a float cannot distinguish two adjacent {}. Export without --float.", noun)});
  }
}

}  // namespace

std::string declare_knots(CodeWriter& writer, In<double> knots) {
  check_resolution(writer, knots.front(), 4 / (knots.back() - knots.front()));
  check_distinguishable(writer, knots, "knots");
  return writer.declare_array("knots", knots);
}

void check_resolution(CodeWriter& writer, double center, double scale) {
  constexpr double max_relative_error = 0.01;
  const bool is_float = writer.get_epsilon() > epsilon<double>;
  if (!is_float || std::abs(center * scale) * writer.get_epsilon() <= max_relative_error) return;
  writer.fail(
      {std::format("a float cannot resolve a predictor near {:.3g} whose spread is about {:.3g}. Export without "
                   "--float, or subtract an origin from the column before fitting.",
                   center, 1 / scale)});
}

std::string format_spline_call(CodeWriter& writer, const std::string& x, In<double> knots, In<double> coefficients,
                               double first_slope, double last_slope) {
  return writer.format_call("evaluate_spline", {x, declare_knots(writer, knots), std::to_string(knots.size()),
                                                writer.declare_array("splines", coefficients),
                                                writer.format_literal(first_slope), writer.format_literal(last_slope)});
}

std::vector<std::string> Translator::translate_poly(Expression& call) {
  const formulas::PolynomialBasis basis = unwrap(formulas::read_polynomial_basis(constants_, call));
  std::vector<std::string> columns(basis.exponents.size());
  for (Index variable = 0, size = basis.get_recurrence_size(); variable < basis.variables.size(); ++variable) {
    const std::string x = translate_number(*basis.variables[variable]);
    const std::string recurrence =
        basis.is_raw ? ""
                     : writer_.declare_array("recurrence", std::span(call.constants).subspan(variable * size, size));
    for (Index j = 0; j < columns.size(); ++j) {
      if (basis.exponents[j][variable] == 0) continue;
      const std::string degree = std::to_string(basis.exponents[j][variable]);
      if (!columns[j].empty()) columns[j] += " * ";
      columns[j] += basis.is_raw ? writer_.expand("pow@({}, {})", {x, degree})
                                 : writer_.format_call("poly", {x, recurrence, degree});
    }
  }
  return columns;
}

std::vector<std::string> Translator::translate_spline(Expression& call) {
  const formulas::SplineBasis basis = unwrap(formulas::read_spline_basis(constants_, call));
  if (basis.x == nullptr) return {};
  const std::string x = translate_number(*basis.x);
  const std::vector<double>& knots = basis.knots;
  const Index count = knots.size();
  if (!basis.is_natural) {
    const std::string array = declare_knots(writer_, knots);
    return formulas::generate_vector(basis.count_columns(), [&](Index j) {
      return writer_.format_call("b_spline", {x, array, std::to_string(count), std::to_string(basis.degree),
                                              std::to_string(basis.has_intercept ? j : j + 1)});
    });
  }
  const std::vector<double> coefficients = basis.make_natural_coefficients();
  return formulas::generate_vector(basis.count_columns(), [&](Index j) {
    const auto c = std::span(coefficients).subspan(j * (count + 2), count + 2);
    return format_spline_call(writer_, x, knots, c, 3 * (c[1] - c[0]) / (knots[1] - knots[0]),
                              3 * (c[count + 1] - c[count]) / (knots[count - 1] - knots[count - 2]));
  });
}

std::string Translator::emit_basis_columns(Expression& expression, Index width) {
  if (expression.is_call("I") && expression.arguments.size() == 1)
    return emit_basis_columns(expression.arguments[0], width);
  std::vector<std::string> columns;
  if (expression.is_call("poly") || expression.is_call("polym")) columns = translate_poly(expression);
  if (expression.is_call("ns") || expression.is_call("bs")) columns = translate_spline(expression);
  if (columns.size() != width) return reject(expression, "the column count differs from that in the fit.").code;
  std::string name = writer_.generate_name("basis");
  writer_.write_line("% {}[{}];", {name, std::to_string(width)});
  for (Index j = 0; j < width; ++j) writer_.write_line("{}[{}] = {};", {name, std::to_string(j), columns[j]});
  return name;
}

Operand Translator::translate_cut(Expression& call) {
  const formulas::Bands bands = unwrap(formulas::read_bands(constants_, call));
  if (bands.x == nullptr) return {};
  check_distinguishable(writer_, bands.breaks, "breaks");
  const std::string x = translate_number(*bands.x), breaks = writer_.declare_array("breaks", bands.breaks);
  Operand number = emit_real(
      "{}", {writer_.format_call("find_band", {x, breaks, std::to_string(bands.breaks.size()),
                                               bands.is_right_closed ? "1" : "0", bands.includes_end ? "1" : "0"})});
  if (bands.labels.empty()) return number;
  const auto numbers = formulas::generate_vector(bands.labels.size(), [](Index i) { return std::to_string(i + 1); });
  Operand factor = relabel(number, numbers, bands.labels);
  if (bands.is_ordered) factor.type = Operand::Type::ordered;
  return factor;
}

}  // namespace wilks::internal::exporting
