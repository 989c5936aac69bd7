#pragma once

#include "../report/inference.hpp"
#include "../report/summary.hpp"
#include "input.hpp"
#include "output.hpp"
#include "plotting.hpp"
#include "prediction_options.hpp"
#include "relativity_options.hpp"
#include "saving.hpp"
#include "validation.hpp"

// The steps that all fitting commands share: read the table, fit, report, plot, save and print.

namespace wilks::internal::cli {

/// Adds the results of --rows.
template <class Fitted>
Expected<void> add_diagnostics(const CommandContext& context, const Fitted& fit, Report& report) {
  if (!context.has("--rows")) return {};
  return add_result(diagnostics(fit, context.executor), report);
}

inline Expected<void> add_diagnostics(const CommandContext& context, const JointGlm& fit, Report& report) {
  if (!context.has("--rows")) return {};
  return add_result(diagnostics(fit, context.executor, context.get_count("--seed", 1)), report);
}

/// Adds the results of --rows and --predict.
template <class Fitted>
Expected<void> add_row_results(const CommandContext& context, const Fitted& fit, Report& report) {
  if (auto added = add_diagnostics(context, fit, report); !added) return added;
  if (!context.has("--predict")) return {};
  const auto whole_model = make_prediction_model(fit);
  if (!whole_model) return whole_model.error();
  const SavedModel model = apply_random_effects_option(context, *whole_model);
  const auto rows = read_new_rows(context, context.get_string("--predict"), model.recipe());
  if (!rows) return rows.error();
  return add_result(predict(model, rows->predictors, parse_predict_options(context), get_unseen_levels(context)),
                    report);
}

/// Checks the options of write_outputs, and returns the columns that they read in addition to the model's.
inline Expected<UsedColumns> prepare_outputs(const CommandContext& context, bool has_seed = false) {
  if (const auto checked = check_relativity_options(context); !checked) return checked.error();
  auto columns = prepare_plot(context);
  if (!columns) return columns;
  if (const auto checked = prepare_validation(context, has_seed, *columns); !checked) return checked.error();
  return columns;
}

/// Adds any validation to `report`, and writes the plot of the validation or of the fit.
template <class Fitted, class Options>
Expected<void> validate_and_plot(const CommandContext& context, const Fitted& fit, const Options& options,
                                 Report& report) {
  if (!is_validation_requested(context)) return write_plot(context, fit, options);
  if (fit.status == Status::not_converged && std::is_base_of_v<GlmFit<double>, Fitted>) {
    report.add_warning("Validation is left out, since the fit did not converge.\n");
    return {};
  }
  const auto validation = run_validation(context, fit);
  if (!validation) return validation.error();
  add_validation(context, *validation, report, &fit.frame());
  return is_validation_plot_requested(context) ? write_plot(context, *validation) : write_plot(context, fit, options);
}

/// Adds relativities and validation, writes the plot and the model file, and prints the report only if all succeed.
template <class Fitted, class Options>
Expected<ExitStatus> write_outputs(const CommandContext& context, const Fitted& fit, const Options& options,
                                   Report report) {
  if constexpr (std::is_base_of_v<GlmFit<double>, Fitted>) {
    if (const auto added = add_relativities(context, fit, report); !added) return added.error();
  }
  if (const auto done = validate_and_plot(context, fit, options, report); !done) return done.error();
  if (const auto saved = save_if_requested(context, fit); !saved) return saved.error();
  return print_report(context, report, fit.status);
}

/// `fit_model` is gam, spline or net. `add_results` appends the optional results to the summary.
template <class Fitted, class Options>
Expected<ExitStatus> fit_and_report(const CommandContext& context, const Expected<Options>& options,
                                    Expected<Fitted> (*fit_model)(std::string_view, SharedTable, const Options&),
                                    Expected<void> (*add_results)(const CommandContext&, const Fitted&,
                                                                  Report&) = add_row_results) {
  if (!options) return options.error();
  if (const auto checked = check_prediction_options(context); !checked) return checked.error();
  const auto plot_columns = prepare_outputs(context, /*has_seed=*/std::is_same_v<Fitted, Net>);
  if (!plot_columns) return plot_columns.error();
  auto table = read_model_table(context, options->make_frame_options(), *plot_columns);
  if (!table) return table.error();
  const auto fit = fit_model(context.get_string("FORMULA"), std::move(*table), *options);
  if (!fit) return fit.error();
  Report report = summary(*fit);
  if (const auto added = add_results(context, *fit, report); !added) return added.error();
  return write_outputs(context, *fit, *options, std::move(report));
}

}  // namespace wilks::internal::cli
