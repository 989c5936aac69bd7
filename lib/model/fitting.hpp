#pragma once

#include "glm.hpp"

// Validation that all kinds of model share.

namespace wilks::internal {

/// Rejects a categorical or two-column response unless `family` models proportions.
Expected<void> check_response(const Model& model, const Family<double>& family);

/// Checks that `start` is empty, or has a value for each name.
Expected<void> check_start(const std::vector<std::string>& names, In<double> start);

/// Calls check_response and check_start.
Expected<void> check_options(const Model& model, const GlmOptions<double>& options);

/// Returns the names whose entry in `roles` is `role`.
std::vector<std::string> select_names_with_role(const std::vector<std::string>& names, std::span<const Role> roles,
                                                Role role);

/// Requires the gaussian family and identity link, calls `fit_as_glm`, and marks the result as a linear model.
Expected<Fit> fit_linear_model(const FitOptions& options, FunctionRef<Expected<Fit>()> fit_as_glm);

}  // namespace wilks::internal
