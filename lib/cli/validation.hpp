#pragma once

#include "../report/validation.hpp"
#include "command.hpp"
#include "progress.hpp"

namespace wilks::internal::cli {

/// --validate, --cross-validate and their options. A command that has its own --seed passes `has_seed`.
OptionGroup make_validation_options(bool has_seed = false);

/// Checks the validation options, and adds the columns of FILE that they read to `columns`.
Expected<void> prepare_validation(const CommandContext& context, bool has_seed, UsedColumns& columns);

bool is_validation_requested(const CommandContext& context);

/// Scores `model`, which was fitted to the rows in `subset`, on the file of --validate.
Expected<Validation> score_held_out_file(const CommandContext& context, const SavedModel& model,
                                         const std::string& subset);

CrossValidationOptions parse_cross_validation_options(const CommandContext& context);

template <class Fitted>
Expected<Validation> run_validation(const CommandContext& context, const Fitted& fit) {
  show_progress("Validating");
  if (!context.has("--validate")) return cross_validate(fit, parse_cross_validation_options(context));
  const auto model = make_prediction_model(fit);
  if (!model) return model.error();
  return score_held_out_file(context, *model, formulas::transfer_subset(fit.frame_options().subset));
}

/// Adds the scores to `report`, and with --rows each held-out prediction. It warns if the scored rows include some of
/// `fitted`, the frame of the fit.
void add_validation(const CommandContext& context, const Validation& validation, Report& report,
                    const Frame* fitted = nullptr);

}  // namespace wilks::internal::cli
