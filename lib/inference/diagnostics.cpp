#include "diagnostics.hpp"

#include <algorithm>
#include <cmath>

#include "run_with_workspace.hpp"

namespace wilks {

using namespace internal;

namespace {

using DiagnosedRows = std::span<RowDiagnostics<double>>;

/// A zero-weight row is excluded from the fit, so its fitted value is a prediction, or NaN if that is not estimable.
void predict_zero_weight_rows(const GlmFit<double>& fit, DiagnosedRows rows) {
  const auto has_zero_weight = [](const RowDiagnostics<double>& row) { return is_nan(row.fitted); };
  if (std::ranges::none_of(rows, has_zero_weight)) return;
  const auto model = make_predictor(fit);
  if (!model) return;
  std::vector<Prediction<double>> predictions(rows.size());
  [[maybe_unused]] const auto prediction_result =
      predict(*model, fit.data, {.std_errors = false, .executor = fit.options.executor}, predictions);
  for (Index i = 0; i < rows.size(); ++i) {
    if (!has_zero_weight(rows[i])) continue;
    rows[i].fitted = predictions[i].fit;
    rows[i].residual_response = fit.data.y[i] - predictions[i].fit;
  }
}

Result<void> diagnose(const GlmFit<double>& fit, Executor* executor, DiagnosedRows rows) {
  const GlmFit<double> core_fit = internal::bind_executor(fit, executor);
  const auto outcome =
      diagnose_rows(core_fit, rows, Memory{}.workspace(diagnostics_workspace_bytes<double>(fast_shape(core_fit))));
  if (outcome) predict_zero_weight_rows(core_fit, rows);
  return outcome;
}

/// A spline stores no per-row results, so this refits it at the selected lambda.
Result<void> diagnose(const Spline& fit, Executor* executor, DiagnosedRows rows) {
  const Data<double> data = fit.frame().data();
  std::vector<double> fitted(rows.size()), leverages(rows.size());
  SplineOptions<double> options = fit.options;
  options.spar = options.df = std::nullopt;
  options.lambda = fit.lambda;
  options.fitted = fitted;
  options.leverages = leverages;
  options.executor = executor;
  if (const auto refit = fit.refit(options); !refit) return refit.error();

  for (Index i = 0; i < rows.size(); ++i) {
    RowDiagnostics<double>& row = rows[i];
    row.fitted = fitted[i];
    row.residual_response = row.residual_working = data.y[i] - fitted[i];
    if (data.weight(i) == 0) continue;
    row.leverage = leverages[i];
    row.residual_pearson = row.residual_response * (data.weights.empty() ? 1 : std::sqrt(data.weights[i]));
    row.residual_deviance = row.residual_pearson;
    const double standardized = row.residual_pearson / (fit.sigma * std::sqrt(1 - row.leverage));
    row.standardized_pearson = row.standardized_deviance = standardized;
    row.cooks_distance = standardized * standardized * row.leverage / ((1 - row.leverage) * fit.df);
  }
  return {};
}

/// A network's residuals are those of a GLM that has no coefficients and uses the network's eta as its offset.
Result<void> diagnose(const Net& fit, Executor* executor, DiagnosedRows rows) {
  const Network<double>& network = fit.network;
  Data<double> data = fit.frame().data();
  std::vector<double> eta(rows.size());
  if (const auto outcome = predict(network, data, Scale::link, eta); !outcome) return outcome;
  data.x.terms = {};
  data.offset = eta;
  const auto offset_fit = fit_glm(data, {.family = network.family, .link = network.link, .executor = executor});
  if (!offset_fit) return offset_fit.error();
  const auto outcome = diagnose(*offset_fit, executor, rows);
  for (Index i = 0; i < rows.size(); ++i) {
    rows[i].fitted = compute_mean_at(network.link, eta[i]).mu;  // Bitwise equal to a prediction.
    rows[i].leverage = rows[i].cooks_distance = not_a_number<double>;
  }
  return outcome;
}

template <class Fitted>
Expected<Diagnostics> diagnose_frame(const Fitted& fit, Executor* executor) {
  return internal::catch_bad_alloc([&]() -> Expected<Diagnostics> {
    const Frame& frame = fit.frame();
    Diagnostics result{.rows = std::vector<RowDiagnostics<double>>(frame.rows),
                       .has_influence = !std::is_same_v<Fitted, Net>};
    if (const auto outcome = diagnose(fit, executor, result.rows); !outcome) return frame.format_error(outcome.error());
    for (Index i = 0; i < frame.rows; ++i) result.table_rows.push_back(frame.table_row(i));
    for (const Index i : frame.placeholder_rows) {
      result.rows[i].fitted = result.rows[i].residual_response = result.rows[i].residual_working = not_a_number<double>;
    }
    return result;
  });
}

}  // namespace

Expected<Diagnostics> diagnostics(const Fit& fit, Executor* executor) { return diagnose_frame(fit, executor); }
Expected<Diagnostics> diagnostics(const Gam& fit, Executor* executor) { return diagnose_frame(fit, executor); }
Expected<Diagnostics> diagnostics(const Spline& fit, Executor* executor) { return diagnose_frame(fit, executor); }
Expected<Diagnostics> diagnostics(const Net& fit, Executor* executor) { return diagnose_frame(fit, executor); }

}  // namespace wilks
