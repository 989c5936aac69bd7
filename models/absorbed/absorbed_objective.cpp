#include "absorbed_objective.hpp"

#include "../solvers/convergence.hpp"
#include "kernel_rows.hpp"

namespace wilks::internal {

AbsorbedObjective::AbsorbedObjective(const AbsorbedShape& shape, Workspace& workspace)
    : least_squares(shape, workspace),
      reader_(shape.response, workspace),
      padded_beta_(workspace.allocate<double>(shape.width)) {
  dispatch_to<AbsorbedObjective>();
}

void AbsorbedObjective::bind(const GroupedRows& rows, const GlmLikelihood<double>& likelihood, Executor* executor) {
  rows_ = &rows;
  likelihood_ = &likelihood;
  least_squares.bind(rows, executor);
  reader_.set_executor(executor);
  reader_.bind(rows.data, empty_estimate_);
}

void AbsorbedObjective::set_point(In<double> x) {
  std::ranges::fill(padded_beta_, 0.0);
  copy_vector<double>(x.first(rows_->shape.column_count), padded_beta_);
  alpha_ = x.subspan(rows_->shape.column_count);
}

void AbsorbedObjective::add_predictor(Index first_row, Out<double> eta) const {
  dispatch<double>([&]<class V>() WILKS_KERNEL {
    const KernelRows in(*rows_, {});
    const double* const beta = padded_beta_.data();
    const double* const alpha = alpha_.data();
    for (Index row = first_row; double& entry : eta) {
      entry += in.predict_row<V>(row, beta, alpha) + alpha[in.levels[row * in.factor_count]];
      ++row;
    }
  });
}

void AbsorbedObjective::compute_means(In<double> x) {
  set_point(x);
  reader_.visit({}, [&](Block<double>& block) {
    add_predictor(block.first_row, {block.eta, block.row_count});
    likelihood_->get_link().invert(Range::real, block.as_span(block.eta), block.mean);
    std::copy_n(block.mean.mu, block.row_count, &least_squares.fitted[block.first_row]);
  });
}

/// Stores W and u / W. A row far from its y can have a score but no weight, so W has a floor that keeps u / W finite.
PassStatistics<double> AbsorbedObjective::compute_working_weights(Block<double>& block, HessianKind hessian) const {
  const MeanDomain<double>& domain = likelihood_->get_domain();
  add_predictor(block.first_row, {block.eta, block.row_count});
  bool is_in_domain = true;
  for (Index i = 0; i < block.row_count; ++i) {
    if (!rows_->is_active[block.first_row + i]) {
      block.weight[i] = 0;
    } else if (domain.is_bounded()) {
      is_in_domain = is_in_domain && block.eta[i] > domain.get_min_eta() && block.eta[i] < domain.get_max_eta();
    }
  }
  if (!is_in_domain) return {.deviance = infinity<double>};

  const PassStatistics<double> statistics = likelihood_->compute_working_weights(block, hessian);
  const double floor = likelihood_->is_least_squares() ? 0 : 1e-10 / likelihood_->get_constant_model().eta_scale;
  const Index width = rows_->shape.width;
  double* const weights = &least_squares.projection.weights[block.first_row];
  double* const responses = &rows_->get_working_response(block.first_row);
  for (Index i = 0; i < block.row_count; ++i) {
    const double weight = weights[i] = larger(block.working_weight[i], floor * abs(block.score[i]));
    const double response = block.score[i] / weight;
    responses[i * width] = is_finite(response) ? response : 0;
  }
  return statistics;
}

void AbsorbedObjective::compute_evaluation(Iterate<double>& iterate, HessianKind hessian, double cutoff) {
  const auto compute_weights = [&](Block<double>& block) { return compute_working_weights(block, hessian); };
  set_point(iterate.x);
  statistics_ = reader_.sum({}, compute_weights);
  iterate.evaluation = {};
  const double deviance = larger(statistics_.deviance, 0.0);
  if (!is_finite(statistics_.deviance) || statistics_.deviance / 2 > cutoff) return;

  // Newton's method squares the length of each step, so one of 1e-2 is among the last.
  const bool is_quadratic = likelihood_->is_least_squares();
  const bool is_inexact = !is_quadratic && evaluation_count_ < max_inexact_evaluation_count &&
                          (evaluation_count_ == 0 || hessian_change_ > 2e-3);
  constexpr double full_accuracy = AbsorbedLeastSquares::full_accuracy;
  const double previous_decrease = evaluation_count_ == 0 ? 1 : smaller(hessian_change_ * hessian_change_, 1.0);
  const double inexact_tolerance = 1e-6 * previous_decrease * previous_decrease;
  ++evaluation_count_;
  if (!least_squares.factor(is_inexact ? 1e-4 : full_accuracy, is_inexact ? inexact_tolerance : full_accuracy)) return;
  const auto [decrement, max_change] = least_squares.solve(iterate.step, iterate.negative_gradient);
  if (!is_finite(decrement)) return;

  const ConstantModel<double>& constant = likelihood_->get_constant_model();
  const ResponseSummary<double>& response = likelihood_->get_response();
  hessian_change_ =
      is_quadratic ? 0 : max_change * larger(statistics_.max_log_weight_derivative, 1 / constant.eta_scale) / 2;

  // The rounding errors and the tolerance are those of GlmObjective::describe_pass.
  const Index column_count = rows_->shape.column_count;
  const double max_effect = find_max_magnitude<double>(iterate.x.subspan(column_count));
  double term_size = (constant.eta_scale + response.max_offset + max_effect) * sqrt(statistics_.working_weight_sum);
  for (Index j = 0; j < column_count; ++j)
    term_size += abs(iterate.x[j]) * sqrt(least_squares.projection.squared_norms[j]);
  const double fit_error = 4 * epsilon<double> * term_size;
  const double decrement_error = fit_error * fit_error + full_accuracy * deviance;
  const double mean_deviance = deviance / response.observation_count;
  const bool estimates_dispersion = likelihood_->get_family().traits().estimates_dispersion;
  iterate.evaluation = {
      .value = statistics_.deviance / 2,
      .value_error = 8 * epsilon<double> * deviance + decrement_error / 2 + fit_error * sqrt(deviance),
      .decrement = decrement,
      .decrement_error = decrement_error,
      .decrement_tolerance = relative_tolerance<double> * relative_tolerance<double> *
                             (estimates_dispersion ? mean_deviance : smaller(mean_deviance, 1.0)) *
                             smaller(response.observation_count / 10000, 1.0),
      .hessian = is_inexact ? HessianKind::approximate : hessian,
      .step_error = is_quadratic ? 1 : 1e-3,
      // The determinant is not known. A step that would change some W appreciably must not count as a stall.
      .log_determinant = hessian_change_ > 1e-4 ? not_a_number<double> : 0};
}

}  // namespace wilks::internal
