#include <cmath>

#include "../../models/distributions/random.hpp"
#include "joint.hpp"

namespace wilks {
namespace internal {
namespace {

/// In (0, 1).
double draw_row_uniform(std::uint64_t seed, Index table_row) {
  constexpr Index step_count = Index{1} << 30;
  return (static_cast<double>(Random(seed, table_row).below(step_count)) + 0.5) / step_count;
}

JointDiagnostics::Row diagnose_joint_row(const JointGlm& fit, Index row, double uniform, Out<double> eta) {
  const JointFamily& family = fit.get_family();
  const double y = fit.data.y[row];
  compute_linear_predictors(fit.data.predictors, fit.finite_coefficients, row, eta);
  const double weight = fit.data.weights.empty() ? 1 : fit.data.weights[row];
  const bool has_weight = fit.frame().data().weight(row) > 0;
  if (has_weight && family.has_precision_weights()) eta[family.get_dispersion_index()] -= std::log(weight);

  JointDiagnostics::Row result;
  if (has_weight) {
    result.log_density = compute_log_density(family, eta, y);
    result.residual_quantile = compute_quantile_residual(family, eta, y, uniform);
  }
  if (family.is_categorical()) {
    result.fitted = std::exp(result.log_density);
    return result;
  }
  const ResponseMoments moments = compute_moments(family, eta);
  result.fitted = moments.mean;
  result.residual_response = y - moments.mean;
  if (has_weight) {
    result.residual_pearson =
        result.residual_response * std::sqrt((family.has_precision_weights() ? 1 : weight) / moments.variance);
  }
  return result;
}

}  // namespace
}  // namespace internal

Expected<JointDiagnostics> diagnostics(const JointGlm& fit, Executor* executor, std::uint64_t seed) {
  using namespace internal;
  const Frame& frame = fit.frame();
  if (fit.status == Status::not_converged) return frame.format_error(fit_did_not_converge);
  return catch_bad_alloc([&]() -> Expected<JointDiagnostics> {
    constexpr Index task_rows = 1024;
    JointDiagnostics result{fit.get_family().is_categorical(), std::vector<Index>(frame.rows),
                            std::vector<JointDiagnostics::Row>(frame.rows)};
    const Index predictor_count = fit.data.predictors.size(), stride = predictor_count + 16;  // No shared cache line.
    std::vector<double> etas(get_worker_count(executor) * stride);
    parallel_for(executor, divide_rounding_up(frame.rows, task_rows), [&](Index task, Index worker) {
      for (Index row = task * task_rows; row < std::min(frame.rows, (task + 1) * task_rows); ++row) {
        result.table_rows[row] = frame.table_row(row);
        result.rows[row] = diagnose_joint_row(fit, row, draw_row_uniform(seed, frame.table_row(row)),
                                              std::span(etas).subspan(worker * stride, predictor_count));
      }
    });
    for (const Index row : frame.placeholder_rows) result.rows[row] = {};
    return result;
  });
}

}  // namespace wilks
