#include "glm.hpp"

#include <format>

#include "../formula/limits.hpp"
#include "fitting.hpp"

namespace wilks {
namespace {

/// A factor past the dense limit that has a level for nearly every row is an identifier, and not a predictor.
Expected<void> check_level_counts(const Frame& frame) {
  using internal::formulas::max_coefficient_count;
  for (const Variable& variable : frame.recipe.variables) {
    const Index level_count = variable.levels.size();
    if (level_count <= max_coefficient_count || level_count < frame.rows - frame.rows / 10) continue;
    return internal::formulas::make_coefficient_limit_error(deparse(variable.expression), variable.expression,
                                                            level_count, max_coefficient_count);
  }
  return {};
}

/// The standard errors need the whole diagonal of the inverse, and so a dense factor for the terms that remain.
Expected<void> check_border_size(const Frame& frame) {
  using internal::formulas::max_border_entry_count;
  using internal::formulas::max_coefficient_count;
  std::vector terms = frame.design_terms;
  eliminate_largest_factor<double>(terms);
  const Shape shape = Shape::of<double>({frame.rows, terms});
  const Index eliminated_count = shape.eliminated_columns;
  const Index limit = std::min(max_coefficient_count, max_border_entry_count / std::max<Index>(eliminated_count, 1));
  if (shape.get_border_size() <= limit) return {};
  if (eliminated_count == 0)
    return Failure{std::format("the model has {} coefficients, and the limit is {}.", shape.columns, limit)};
  return Failure{std::format(
      "the model has {} coefficients besides the {} of its largest factor, and the limit is {}. Absorb the large "
      "factors after a bar, as in y ~ x | a + b.",
      shape.get_border_size(), eliminated_count, limit)};
}

}  // namespace

std::vector<std::string> internal::select_names_with_role(const std::vector<std::string>& names,
                                                          std::span<const Role> roles, Role role) {
  std::vector<std::string> selected;
  for (Index j = 0; j < names.size(); ++j) {
    if (roles[j] == role) selected.push_back(names[j]);
  }
  return selected;
}

std::vector<std::string> Fit::get_names_with_role(Role role) const {
  return internal::select_names_with_role(names(), estimate.roles, role);
}

Expected<Fit> glm(const Model& model, const GlmOptions<double>& options) {
  if (const auto checked = internal::check_options(model, options); !checked) return checked.error();
  if (const auto checked = check_level_counts(model.frame()); !checked) return checked.error();
  if (const auto checked = check_border_size(model.frame()); !checked) return checked.error();
  auto fit = fit_glm(model.frame().data(), options);
  if (!fit) return model.frame().format_error(fit.error());
  return Fit{std::move(*fit), model};
}

Expected<Fit> glm(std::string_view formula, SharedTable table, const FitOptions& options) {
  return internal::catch_bad_alloc([&]() -> Expected<Fit> {
    FrameOptions frame_options = options.make_frame_options();
    frame_options.allows_wide_design = true;
    const auto model = Model::bind(formula, std::move(table), frame_options);
    if (!model) return model.error();
    return glm(*model, options.make_solver_options());
  });
}

Expected<Fit> lm(std::string_view formula, SharedTable table, const FitOptions& options) {
  return internal::fit_linear_model(options, [&] { return glm(formula, std::move(table), options); });
}

}  // namespace wilks
