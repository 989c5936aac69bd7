#include "gam.hpp"

#include <algorithm>
#include <format>

#include "../../models/design/elimination.hpp"
#include "../formula/limits.hpp"
#include "fitting.hpp"
#include "smoothed_design.hpp"

namespace wilks {
namespace {

Expected<void> check_smooth_sizes(const Frame& frame) {
  using namespace internal::formulas;
  constexpr Index max_by_level_count = 200;
  for (const SmoothVariable& variable : frame.recipe.smooths) {
    Index count = 1;
    for (const SmoothArgument& margin : variable.margins) {
      if (margin.basis_size > max_smooth_knots) {
        return Failure{std::format("{}: k is at most {}. For one predictor with more knots, use spline.", variable.name,
                                   max_smooth_knots)};
      }
      count *= margin.basis_size;
    }
    if (count > max_tensor_columns) {
      return Failure{
          std::format("{}: the product of k is {}, and the limit is {}.", variable.name, count, max_tensor_columns)};
    }
    const Index level_count = variable.groups ? variable.groups->levels.size() : 0;
    if (!variable.is_random() && level_count > max_by_level_count) {
      return Failure{
          std::format("{}: by has {} levels, and the limit is {}. Use random effects, or --by for a fit to each group.",
                      variable.name, level_count, max_by_level_count)};
    }
  }
  std::vector terms = frame.design_terms;
  eliminate_largest_factor<double>(terms);
  const Shape shape = internal::additive::Extent<double>({frame.rows, terms}, internal::make_smooths(frame)).shape;
  const Index eliminated_count = shape.eliminated_columns;
  const Index limit = std::min(max_coefficient_count, max_border_entry_count / std::max<Index>(eliminated_count, 1));
  if (shape.get_border_size() <= limit && shape.columns <= max_wide_coefficient_count) return {};
  if (eliminated_count == 0) return Failure{std::format("the model has more than {} coefficients.", limit)};
  return Failure{std::format(
      "the model has {} coefficients for its largest factor and {} others. The limits are {} others and {} in all.",
      eliminated_count, shape.get_border_size(), limit, max_wide_coefficient_count)};
}

/// Names the smooth with this index, if there is one.
Failure format_smooth_error(const Frame& frame, Index smooth, const Error& error) {
  if (smooth >= frame.recipe.smooths.size()) return frame.format_error(error);
  return {std::format("{}: {}.", frame.recipe.smooths[smooth].label(), error.message), error.code};
}

}  // namespace

Expected<Gam> gam(const Model& model, const GlmOptions<double>& options) {
  if (const auto checked = internal::check_response(model, options.family); !checked) return checked.error();
  const Frame& frame = model.frame();
  if (const auto checked = check_smooth_sizes(frame); !checked) return checked.error();
  auto fit = fit_gam(frame.data(), internal::make_smooths(frame), options);
  // The core reports an error in smooth k with Error::column = k + the number of linear columns.
  if (!fit) return format_smooth_error(frame, fit.error().column - model.names().size(), fit.error());
  return Gam{std::move(*fit), model};
}

Expected<Gam> gam(std::string_view formula, SharedTable table, const FitOptions& options) {
  return internal::catch_bad_alloc([&]() -> Expected<Gam> {
    FrameOptions frame_options = options.make_frame_options();
    frame_options.allow_smooths = frame_options.allows_wide_design = true;
    frame_options.penalizes_null_spaces = options.select;
    const auto model = Model::bind(formula, std::move(table), frame_options);
    if (!model) return model.error();
    return gam(*model, options.make_solver_options());
  });
}

std::vector<Smooth<double>> internal::make_smooths(const Frame& frame) {
  std::vector<Smooth<double>> smooths;
  smooths.reserve(frame.recipe.smooths.size());
  for (const SmoothVariable& variable : frame.recipe.smooths) {
    const SmoothValues& values = frame.smooth_values[smooths.size()];
    const auto get_lambda = [&](Index m) {
      return variable.lambdas.empty() ? std::nullopt : std::optional(variable.lambdas[m]);
    };
    Smooth<double> smooth{.lambda = get_lambda(0),
                          .kind = variable.kind,
                          .by = values.by,
                          .groups = values.groups,
                          .group_count = variable.get_group_count(),
                          .penalizes_null_space = variable.penalizes_null_space,
                          .shape = variable.shape};
    for (Index m = 0; const SmoothArgument& margin : variable.margins) {
      smooth.set_margin(m, {values.x[m], margin.basis_size, get_lambda(m), margin.is_cyclic, margin.limits});
      ++m;
    }
    smooths.push_back(smooth);
  }
  return smooths;
}

Expected<internal::SmoothedDesign> internal::SmoothedDesign::make(const Frame& frame, Executor* executor) {
  if (const auto checked = check_smooth_sizes(frame); !checked) return checked.error();
  SmoothedDesign design{frame.design_terms};
  for (const Smooth<double>& smooth : make_smooths(frame)) {
    if (smooth.shape != SplineShape::unconstrained) {
      return Failure{frame.recipe.smooths[design.smooths.size()].label() +
                         ": a model with several linear predictors takes no shape.",
                     Error::Code::bad_option};
    }
    Workspace workspace = design.memory.workspace(smooths::smooth_design_workspace_bytes(smooth, frame.rows));
    const auto columns = smooths::make_smooth_design(frame.data(), smooth, workspace, executor);
    if (!columns) return format_smooth_error(frame, design.smooths.size(), columns.error());
    design.smooths.push_back(*columns);
    design.terms.push_back(columns->term);
  }
  return design;
}

Failure internal::format_gam_error(const Gam& fit, const Error& error) {
  const auto has_column = [&](const FittedSmooth<double>& smooth) {
    return error.column - smooth.basis.first_coefficient < smooth.basis.columns();
  };
  const auto smooth = std::ranges::find_if(fit.smooths, has_column);
  return format_smooth_error(fit.frame(), smooth == fit.smooths.end() ? no_index : smooth->term, error);
}

Fit internal::make_penalized_glm(const Gam& fit) {
  Fit glm_fit{{static_cast<const GlmFit<double>&>(fit), fit.memory}, fit};
  glm_fit.coefficients = fit.coefficients.first(fit.names().size());
  glm_fit.std_errors = fit.std_errors.first(fit.names().size());
  glm_fit.sandwich_name = fit.sandwich_name;
  return glm_fit;
}

}  // namespace wilks
