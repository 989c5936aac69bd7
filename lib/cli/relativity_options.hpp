#pragma once

#include "../report/validation.hpp"
#include "output.hpp"
#include "prediction_options.hpp"

namespace wilks::internal::cli {

inline OptionGroup make_relativity_options() {
  using enum Option::Kind;
  return {"Relativities",
          {{"--relativities", flag, "", "A multiplier for every level, with its exposure and interval"},
           {"--base-level", choice, "reference|largest", "The level whose relativity is 1. reference by default"}}};
}

inline Expected<void> check_relativity_options(const CommandContext& context) {
  if (context.has("--base-level") && !context.has("--relativities"))
    return Failure{"--base-level needs --relativities."};
  if (context.has("--relativities") && context.has("--by")) return Failure{"--by cannot be used with --relativities."};
  return {};
}

inline BaseLevel get_base_level(const CommandContext& context) {
  return context.get_string("--base-level") == "largest" ? BaseLevel::largest : BaseLevel::reference;
}

template <class Regression>
Expected<void> add_relativities(const CommandContext& context, const Regression& fit, Report& report) {
  if (!context.has("--relativities") || fit.status == Status::not_converged) return {};
  return add_result(compute_relativities(fit, {get_base_level(context), get_level(context)}), report);
}

}  // namespace wilks::internal::cli
