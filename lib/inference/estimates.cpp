#include "basis_columns.hpp"
#include "coefficient_expression.hpp"
#include "effects.hpp"
#include "joint.hpp"
#include "saved_coefficients.hpp"

namespace wilks {
namespace internal {
namespace {

/// `names` may omit the last coefficients, which are those of smooths.
Expected<Estimates> apply_delta_method_to_text(const Predictor<double>& model, const Recipe& recipe,
                                               const std::vector<std::string>& names, In<double> coefficients,
                                               std::string_view text, double level) {
  UsedColumns basis_columns = find_basis_columns(recipe);
  for (const SmoothVariable& smooth : recipe.smooths) {
    for (const SmoothArgument& margin : smooth.margins) basis_columns.add(margin.expression);
  }
  const auto expressions = differentiate_expressions(text, names, coefficients, basis_columns.names);
  if (!expressions) return expressions.error().add_prefix("estimate: ");
  Memory memory;
  const Workspace scratch = memory.workspace(effect_workspace_bytes<double>(model.beta.size(), model.free.rows));
  Estimates result{level};
  for (const auto& [expression, value, gradient] : *expressions) {
    const auto effect = apply_delta_method<double>(model, value, gradient, level, scratch);
    if (!effect) return Failure{std::string(effect.error().message) + '.', effect.error().code};
    result.expressions.push_back(expression);
    result.effects.push_back(*effect);
  }
  return result;
}

Expected<Estimates> estimate_from_fit(const GlmFit<double>& fit, const Model& model, std::string_view text,
                                      double level) {
  return catch_bad_alloc([&]() -> Expected<Estimates> {
    const auto predictor = make_predictor(fit);
    if (!predictor) return model.frame().format_error(predictor.error());
    return apply_delta_method_to_text(*predictor, model.frame().recipe, model.names(), fit.coefficients, text, level);
  });
}

}  // namespace
}  // namespace internal

Expected<Estimates> estimate_expressions(const Fit& fit, std::string_view expressions, const EffectOptions& options) {
  return internal::estimate_from_fit(fit, fit, expressions, options.level);
}

Expected<Estimates> estimate_expressions(const Gam& fit, std::string_view expressions, const EffectOptions& options) {
  return internal::estimate_from_fit(fit, fit, expressions, options.level);
}

Expected<Estimates> estimate_expressions(const JointGlm& fit, std::string_view expressions,
                                         const EffectOptions& options) {
  return without_rows(fit).and_then(
      [&](const SavedModel& model) { return estimate_expressions(model, expressions, options); });
}

Expected<Estimates> estimate_expressions(const SavedModel& model, std::string_view expressions,
                                         const EffectOptions& options) {
  return internal::catch_bad_alloc([&]() -> Expected<Estimates> {
    const auto saved = internal::restore_coefficients(model);
    if (!saved) return saved.error();
    return internal::apply_delta_method_to_text(*saved->predictor, model.recipe(), saved->names, saved->values,
                                                expressions, options.level);
  });
}

}  // namespace wilks
