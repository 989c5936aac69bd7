#pragma once

#include "../model/saved_model.hpp"

namespace wilks {

struct Predictions {
  PredictOptions<double> options{};        ///< They determine which members of `rows` are set.
  std::vector<Prediction<double>> rows{};  ///< One for each row of the table: NaN where a predictor is missing.
  bool is_inverse = false;                 ///< Whether they are values of the predictor, from predict_inverse.

  // The rest are for a joint model.

  /// If not empty, `rows` has this many adjacent entries for each row of the table: the categories' probabilities, or
  /// on the link's scale their logits against the first.
  std::vector<std::string> categories{};
  /// Another quantity of each row, such as its `dispersion`.
  struct Parameter {
    std::string name;
    std::vector<double> values;
  };
  std::vector<Parameter> parameters{};
};

/// Predicts each row of `table`, by default with 95% confidence limits. Factor levels, poly() constants and offsets are
/// those of the fit. A prediction interval is for a row of weight 1. Fails, naming the row, if a prediction is not
/// estimable. With UnseenLevels::missing such a row is NaN, as is one with a level that the fit did not have.
///
/// The standard errors of a spline or an additive model are Bayesian, conditional on the smoothing parameters. A
/// network has none, and rejects an interval.
Expected<Predictions> predict(const SavedModel& model, const Table& table, const PredictOptions<double>& options = {},
                              UnseenLevels unseen_levels = UnseenLevels::error);

/// Predicts from a Fit, Gam, JointGlm, Spline or Net. Estimable rows are bitwise equal to those of its saved model.
template <std::derived_from<Model> Fitted>
Expected<Predictions> predict(const Fitted& fit, const Table& table, const PredictOptions<double>& options = {},
                              UnseenLevels unseen_levels = UnseenLevels::error) {
  const auto model = make_prediction_model(fit);
  if (!model) return model.error();
  return predict(*model, table, options, unseen_levels);
}

}  // namespace wilks
