#include <algorithm>
#include <format>

#include "../format/numbers.hpp"
#include "sections.hpp"

namespace wilks {
namespace internal {
namespace {

std::string get_criterion_name(const Spline& spline) {
  constexpr const char* names[] = {"GCV", "leave-one-out CV", "REML"};
  return names[static_cast<Index>(spline.options.criterion)];
}

void add_search_limit(const Spline& spline, Report& report) {
  constexpr const char* names[] = {"none", "straight_line", "roughest"};
  report.set("limit", std::string(names[static_cast<Index>(spline.limit)]));
  if (spline.limit == SplineLimit::straight_line) {
    report.add_paragraph(std::format("The search ended at its limit: a {}.\n",
                                     spline.curve.shape == SplineShape::cyclic ? "constant" : "straight line"));
  }
  if (spline.limit == SplineLimit::roughest) {
    report.add_paragraph("The search ended at its limit: the roughest curve that these knots allow.\n");
  }
}

void add_spline_shape(const SplineCurve<double>& curve, Report& report) {
  if (curve.shape == SplineShape::unconstrained) return;
  report.set("shape", std::string(splines::get_shape_name(curve.shape)));
  if (curve.shape == SplineShape::cyclic) {
    report.set("limits", std::vector{curve.knots.front(), curve.knots.back()});
    report.add_paragraph(std::format("Shape: cyclic, where {} and {} are the same point of the cycle\n",
                                     format_number(curve.knots.front()), format_number(curve.knots.back())));
    return;
  }
  const In<double> derivatives = is_monotone(curve.shape) ? curve.slopes : curve.curvatures;
  const auto active_count = std::ranges::count(derivatives, 0.0);
  report.set("active_constraints", static_cast<double>(active_count));
  report.add_paragraph(
      std::format("Shape: {}, with {} of {} constraints active\nThe smoothing parameter and the score are those of the "
                  "unconstrained fit.\n",
                  splines::get_shape_name(curve.shape), active_count, derivatives.size()));
}

void add_smoothness(const Spline& spline, Report& report) {
  const Index knots = spline.curve.knots.size();
  report.set("spar", spline.spar);
  report.set("lambda", spline.lambda);
  report.set("df", spline.df);
  report.set("criterion", spline.criterion);
  report.set("criterion_name", get_criterion_name(spline));
  report.set("knots", static_cast<double>(knots));
  report.set("distinct_x", static_cast<double>(spline.distinct));

  std::string text = "Smoothing parameter: spar = " + format_number(spline.spar);
  text += ", lambda = " + format_number(spline.lambda);
  text += spline.options.searches() ? " (chosen by " + get_criterion_name(spline) + ")\n" : "\n";
  text += "Equivalent degrees of freedom (Df): " + format_number(spline.df) + '\n';
  text += std::format("Knots: {}, for {} distinct values of x\n", knots, spline.distinct);
  report.add_paragraph(
      std::format("{}Score ({}): {}\n", text, get_criterion_name(spline), format_number(spline.criterion)));
}

void add_spline_residuals(const Spline& spline, Report& report) {
  report.set("observations", spline.observations);
  report.set("dropped_rows", static_cast<double>(spline.frame().dropped_rows));
  report.set("df_residual", spline.df_residual);
  report.set("deviance", spline.deviance);
  report.set("dispersion", spline.sigma * spline.sigma);
  report.set("sigma", spline.sigma);
  report.add_paragraph(std::format(
      "Residual sum of squares: {}\n{}", format_number(spline.deviance),
      format_residual_error(spline.sigma, round_to_decimals(std::array{spline.df_residual}, 2)[0], spline.frame())));
}

}  // namespace
}  // namespace internal

Report summary(const Spline& fit) {
  using namespace internal;
  Report report;
  report.set("status", get_status_name(fit.status));
  add_call("spline", fit, {}, report);
  add_spline_shape(fit.curve, report);
  add_smoothness(fit, report);
  add_search_limit(fit, report);
  add_spline_residuals(fit, report);
  return report;
}

}  // namespace wilks
