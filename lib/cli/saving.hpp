#pragma once

#include "../json/model_file.hpp"
#include "../model/joint.hpp"
#include "command.hpp"
#include "progress.hpp"

namespace wilks::internal::cli {

/// --save
OptionGroup make_save_options();

/// Warns on standard error that the model was not saved.
void warn_not_saved(const CommandContext& context);

template <class Fitted>
Expected<void> save_if_requested(const CommandContext& context, const Fitted& fit) {
  if (!context.has("--save")) return {};
  if constexpr (std::is_base_of_v<GlmFit<double>, Fitted> || std::is_same_v<Fitted, JointGlm>) {
    if (fit.status == Status::not_converged) {
      warn_not_saved(context);
      return {};
    }
  }
  show_progress("Saving");
  return save(fit, context.get_string("--save"));
}

}  // namespace wilks::internal::cli
