#pragma once

#include "../inference/joint.hpp"
#include "command.hpp"

namespace wilks::internal::cli {

/// --zero-inflation, --hurdle, --dispersion and the tests of such models
OptionGroup make_joint_options();

/// Whether the family or a second formula needs several linear predictors. Fails if not, and an option needs them.
Expected<bool> is_joint_model_requested(const CommandContext& context);

/// --against, --against-zero and --against-dispersion
JointChange parse_joint_change(const CommandContext& context);

/// Runs glm or gam for such a model.
Expected<ExitStatus> run_joint_regression(const CommandContext& context, bool is_additive);

}  // namespace wilks::internal::cli
