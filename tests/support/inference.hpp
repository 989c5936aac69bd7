#pragma once

#include "models/inference/analysis_of_deviance.hpp"
#include "models/inference/nested.hpp"
#include "models/inference/profile.hpp"
#include "models/inference/sandwich.hpp"
#include "models/inference/wald.hpp"
#include "models/regression/prediction.hpp"
#include "simulation.hpp"

// The core's inference, each routine in exactly the memory that it asks for.

namespace wilks::test {

/// Memory that reads as NaN until it is set.
struct Scratch {
  std::vector<std::byte> bytes;
  Workspace workspace;

  explicit Scratch(Index size) {
    assign_nan_bytes(bytes, size);
    workspace = Workspace{bytes};
  }
};

template <class Value>
Value checked(const Result<Value>& result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<Value>) return *result;
}

template <class T>
Interval<T> profile_of(const GlmFit<T>& fit, Index column) {
  return checked(
      profile_interval(fit, column, T(0.95), Scratch(profile_workspace_bytes<T>(fast_shape(fit))).workspace));
}

/// Of each term but the first, which is the intercept.
template <class T>
std::vector<DevianceRow<T>> analysis_of(const GlmFit<T>& fit, bool in_sequence,
                                        TestKind kind = TestKind::likelihood_ratio) {
  std::vector<ColumnRange> ranges;
  Index first = 1;
  for (const Term<T>& term : fit.data.x.terms.subspan(1)) {
    ranges.push_back({first, term.columns()});
    first += term.columns();
  }
  std::vector<DevianceRow<T>> rows(ranges.size());
  const auto analyze = in_sequence ? analyze_in_sequence<T> : analyze_each_dropped<T>;
  checked(analyze(fit, ranges, kind, rows, Scratch(refit_workspace_bytes<T>(fast_shape(fit))).workspace));
  return rows;
}

template <class T>
Result<Test<T>> comparison_of(const GlmFit<T>& smaller, const GlmFit<T>& larger) {
  return wilks_test(smaller, larger,
                    Scratch(nested_workspace_bytes<T>(fast_shape(smaller), fast_shape(larger))).workspace);
}

template <class T>
std::vector<RowDiagnostics<T>> diagnostics_of(const GlmFit<T>& fit) {
  std::vector<RowDiagnostics<T>> rows(fit.data.x.rows);
  checked(diagnose_rows(fit, rows, Scratch(diagnostics_workspace_bytes<T>(fast_shape(fit))).workspace));
  return rows;
}

/// It changes the fit's errors.
template <class T>
std::vector<T> sandwich_errors(GlmFit<T> fit, const SandwichOptions& options) {
  Scratch scratch(sandwich_workspace_bytes<T>(fast_shape(fit), options.cluster_count));
  checked(use_sandwich(fit, options, scratch.workspace));
  return {fit.std_errors.begin(), fit.std_errors.end()};
}

/// NaN for the rows that are rejected.
template <class T>
std::vector<Prediction<T>> predictions_of(const GlmFit<T>& fit, const Data<T>& rows,
                                          const PredictOptions<T>& options = {}) {
  Scratch kept(predictor_workspace_bytes<T>(fast_shape(fit), count_free_directions(fit)));
  const Predictor<T> model = checked(make_predictor(fit, kept.workspace));
  std::vector<Prediction<T>> predictions(rows.x.rows);
  const Scratch scratch(prediction_workspace_bytes<T>(model.beta.size(), model.free.rows));
  const auto done = predict(model, rows, options, predictions, scratch.workspace);
  const auto rejected = std::ranges::find_if(predictions, is_nan<T>, &Prediction<T>::fit);
  EXPECT_EQ(done ? predictions.size() : done.error().row, static_cast<Index>(rejected - predictions.begin()));
  return predictions;
}

}  // namespace wilks::test
