// The rows of a joint model, one at a time.

#include <algorithm>

#include "joint_response.hpp"
#include "predictor_block.hpp"

namespace wilks {

void write_model_row(const Design<double>& x, Index row, Out<double> values) {
  std::ranges::fill(values, 0.0);
  Index first = 0;
  for (const Term<double>& term : x.terms) {
    internal::joint::for_each_term_entry(term, row, [&](Index j, double value) { values[first + j] = value; });
    first += term.columns();
  }
}

void compute_linear_predictors(std::span<const LinearPredictor> predictors, In<double> coefficients, Index row,
                               Out<double> eta) {
  Index first = 0;
  for (Index k = 0; k < predictors.size(); ++k) {
    double sum = 0;
    for (const Term<double>& term : predictors[k].x.terms) {
      internal::joint::for_each_term_entry(term, row, [&](Index j, double x) { sum += x * coefficients[first + j]; });
      first += term.columns();
    }
    eta[k] = sum + (predictors[k].offset.empty() ? 0 : predictors[k].offset[row]);
  }
}

Result<void> compute_row_scores(const JointFit& fit, MatrixView<double> scores, Workspace scratch) {
  const JointData& data = fit.data;
  const JointFamily& family = fit.options.family;
  const Index predictor_count = data.predictors.size();
  if (scores.rows != data.y.size() || scores.columns != predictor_count) {
    return internal::make_error(Error::Code::bad_size,
                                "scores must have a row for each row and a column for each predictor");
  }
  const std::span<double> eta = scratch.allocate<double>(predictor_count);
  const std::span<double> score = scratch.allocate<double>(predictor_count);
  if (scratch.has_overflowed()) return workspace_too_small;
  for (Index row = 0; row < scores.rows; ++row) {
    double weight = data.weights.empty() ? 1 : data.weights[row];
    std::ranges::fill(score, 0.0);
    if (internal::joint::get_copy_weight(data, family, row) > 0) {
      compute_linear_predictors(data.predictors, fit.finite_coefficients, row, eta);
      if (family.has_precision_weights()) eta[family.get_dispersion_index()] -= log(std::exchange(weight, 1));
      compute_log_density(family, eta, data.y[row], score);
    }
    for (Index k = 0; k < predictor_count; ++k) scores(row, k) = weight * score[k];
  }
  return {};
}

}  // namespace wilks
