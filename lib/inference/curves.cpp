#include "curves.hpp"

#include <cmath>
#include <format>
#include <numeric>

#include "../../models/additive/smooth_curve.hpp"

namespace wilks {
namespace {

std::vector<double> make_uniform_grid(double first, double last, Index points) {
  std::vector<double> grid(points);
  for (Index i = 0; i < points; ++i) {
    grid[i] = std::lerp(first, last, static_cast<double>(i) / static_cast<double>(points - 1));
  }
  return grid;
}

/// Returns a curve with the points at which to evaluate a smooth.
TermCurve make_curve_points(const SmoothVariable& smooth, const SmoothBasis<double>& basis, Index points) {
  TermCurve curve;
  if (basis.is_random()) {
    curve.levels = smooth.groups->levels;
    curve.values.resize(curve.levels.size());
    return curve;
  }
  const Index margin_count = basis.get_margin_count();
  const Index size = curve.points_per_variable =
      std::min(points, std::array<Index, 3>{points, 100, 20}[margin_count - 1]);
  curve.values.resize(size * (margin_count > 1 ? size : 1) * (margin_count > 2 ? size : 1));
  for (Index m = 0, stride = 1; m < margin_count; ++m, stride *= size) {
    const In<double> knots = m == 0 ? basis.knots : basis.other_margins[m - 1].knots;
    const std::vector<double> grid = make_uniform_grid(knots.front(), knots.back(), size);
    std::vector<double>& x = m == 0 ? curve.x : curve.other_x.emplace_back();
    for (Index i = 0; i < curve.values.size(); ++i) x.push_back(grid[i / stride % size]);
  }
  return curve;
}

Expected<std::vector<TermCurve>> evaluate_smooths(const RegressionPredictor& model, const CurveOptions& options) {
  Memory memory;
  const Workspace scratch = memory.workspace(smooth_curve_workspace_bytes<double>(model.beta.size()));
  const std::vector<std::string> labels = internal::list_smooth_labels(model.recipe);
  std::vector<TermCurve> term_curves;
  for (Index k = 0; k < model.smooths.size(); ++k) {
    const SmoothBasis<double>& basis = model.smooths[k];
    for (Code group = 0; group == 0 || (group < basis.group_count && !basis.is_random()); ++group) {
      TermCurve curve = make_curve_points(model.recipe.smooths[k], basis, options.points);
      curve.term = labels[term_curves.size()];
      std::vector<Code> groups(basis.group_count > 0 ? curve.values.size() : 0, group);
      if (basis.is_random()) std::iota(groups.begin(), groups.end(), Code{0});
      Smooth<double> variables{.x = curve.x, .groups = groups};
      for (Index m = 0; m < curve.other_x.size(); ++m) variables.other_margins[m].x = curve.other_x[m];
      const auto outcome = evaluate_smooth<double>(model, basis, variables, options.level, curve.values, scratch);
      if (!outcome) return Failure{std::format("{}: {}.", curve.term, outcome.error().message), outcome.error().code};
      term_curves.push_back(std::move(curve));
    }
  }
  return term_curves;
}

}  // namespace

Expected<std::vector<TermCurve>> curves(const SavedModel& model, const CurveOptions& options) {
  constexpr Index max_point_count = 10'000'000;
  if (options.points < 2 || options.points > max_point_count)
    return Failure{std::format("the number of points must be from 2 to {}, not {}.", max_point_count, options.points),
                   Error::Code::bad_option};
  const auto* regression = std::get_if<RegressionPredictor>(&model.predictor);
  if (regression == nullptr) return std::vector<TermCurve>{};
  return internal::catch_bad_alloc([&] { return evaluate_smooths(*regression, options); });
}

Expected<std::vector<TermCurve>> curves(const Gam& fit, const CurveOptions& options) {
  const auto model = without_rows(fit);
  if (!model) return model.error();
  return curves(*model, options);
}

}  // namespace wilks
