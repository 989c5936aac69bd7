#pragma once

#include "../format/text.hpp"
#include "../report/inference.hpp"
#include "output.hpp"
#include "prediction_options.hpp"

namespace wilks::internal::cli {

/// --means, --dose, --at, --marginal-effects, --estimate, --hypothesis and --covariance
OptionGroup make_effect_options();

Expected<void> check_effect_options(const CommandContext& context);

/// Adds the results of those options. `model` is a Fit, a Gam or a JointGlm, or a SavedModel followed by its table.
template <class AnyModel, class... Rows>
Expected<void> add_effects(const CommandContext& context, Report& report, const AnyModel& model, const Rows&... rows) {
  const EffectOptions options{get_level(context), context.executor, context.get_strings("--at")};
  Expected<void> done;
  const auto should_add = [&](const char* option) { return done && context.has(option); };
  const auto add = [&](const auto& result) { done = add_result(result, report); };
  if (should_add("--hypothesis")) add(wald_test(model, context.get_string("--hypothesis")));
  if (should_add("--means")) add(compute_means(model, rows..., context.get_string("--means"), options));
  if constexpr (!std::is_same_v<AnyModel, JointGlm>) {
    if (should_add("--dose")) add(find_doses(model, rows..., context.get_string("--dose"), options));
  }
  if (should_add("--marginal-effects")) add(compute_marginal_effects(model, rows..., options));
  if (should_add("--estimate"))
    add(estimate_expressions(model, join_strings(context.get_strings("--estimate"), ";"), options));
  if (should_add("--covariance")) add(vcov(model));
  return done;
}

}  // namespace wilks::internal::cli
