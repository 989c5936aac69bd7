#pragma once

#include <algorithm>

#include "../../models/regression/prediction.hpp"
#include "../model/saved_model.hpp"
#include "command.hpp"

namespace wilks::internal::cli {

inline Option make_unseen_levels_option() {
  return {"--unseen-levels", Option::Kind::choice, "error|missing",
          "A new row with a level that the fit lacks fails (the default) or is left empty"};
}

inline UnseenLevels get_unseen_levels(const CommandContext& context) {
  return context.get_string("--unseen-levels") == "missing" ? UnseenLevels::missing : UnseenLevels::error;
}

inline Option make_random_effects_option() {
  return {"--no-random-effects", Option::Kind::flag, "", "Predict for a typical group, whose random effects are 0"};
}

inline SavedModel apply_random_effects_option(const CommandContext& context, const SavedModel& model) {
  return context.has("--no-random-effects") ? without_random_effects(model) : model;
}

inline std::vector<Option> make_interval_options() {
  using enum Option::Kind;
  return {{"--interval", choice, "confidence|prediction", "Limits for the mean (the default) or for a new observation"},
          {"--level", number, "P", "The coverage of intervals, 0.95 by default"}};
}

/// --rows, --predict, --interval and --level
inline OptionGroup make_prediction_options() {
  using enum Option::Kind;
  OptionGroup group{"Each row",
                    {{"--rows", flag, "", "Fitted values, residuals and influence"},
                     {"--predict", text, "FILE", "Predict for the rows of another table"}}};
  for (const Option& option : make_interval_options()) group.options.push_back(option);
  group.options.push_back(make_unseen_levels_option());
  return group;
}

inline Option make_inverse_option() {
  return {"--inverse", Option::Kind::flag, "", "Predict x from the response, for an increasing or decreasing spline"};
}

inline Option make_scale_option() {
  return {"--scale", Option::Kind::choice, "response|link", "Of the predictions. response by default"};
}

inline double get_level(const CommandContext& context) {
  return context.get_number("--level").value_or(PredictOptions<double>{}.level);
}

inline PredictOptions<double> parse_predict_options(const CommandContext& context) {
  return {.scale = context.get_string("--scale") == "link" ? Scale::link : Scale::response,
          .interval = !context.has("--interval")                         ? IntervalKind::automatic
                      : context.get_string("--interval") == "prediction" ? IntervalKind::prediction
                                                                         : IntervalKind::confidence,
          .level = get_level(context),
          .executor = context.executor};
}

inline Expected<void> check_prediction_options(const CommandContext& context) {
  const double level = get_level(context);
  if (!(level > 0 && level < 1)) return Failure{"--level must lie between 0 and 1, as 0.95 does."};
  const auto is_given = [&](const char* name) { return context.has(name); };
  if (context.has("--level") &&
      std::ranges::none_of(std::array{"--predict", "--confint", "--ratios", "--relativities", "--curves", "--plot",
                                      "--means", "--dose", "--marginal-effects", "--estimate"},
                           is_given)) {
    return Failure{"--level needs an option that gives intervals, such as --predict, --confint or --plot."};
  }
  for (const char* name : {"--interval", "--inverse", "--scale", "--no-random-effects"}) {
    if (context.has(name) && !context.has("--predict")) return Failure{std::string(name) + " needs --predict FILE."};
  }
  return {};
}

}  // namespace wilks::internal::cli
