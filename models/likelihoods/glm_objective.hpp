#pragma once

#include <algorithm>

#include "../solvers/convergence.hpp"
#include "glm_likelihood.hpp"

namespace wilks::internal {

/// Half the deviance, as a function of the standardized coefficients. Its negative gradient is the score, and the
/// Hessian that it forms is the expected information, so minimizing it is Fisher scoring.
///
/// It joins the statistics to the optimizer: the likelihood gives each row's u and W, the evaluator sums them, and this
/// adds the tolerance and the rounding errors.
template <Scalar T, class Evaluator>
class GlmObjective : public Objective<T> {
 public:
  using Rows = Evaluator::Rows;
  using Block = Rows::Block;

  /// `size` is what the evaluator is constructed from.
  constexpr GlmObjective(const auto& size, Index column_count, Workspace& workspace)
      : evaluator(size, workspace),
        equations(column_count, workspace),
        scratch_vector(workspace.allocate<T>(column_count)) {
    this->template dispatch_to<GlmObjective>();
  }

  /// Checks the response. The arguments must outlive this; the family's parameter may change.
  Result<void> bind(const Data<T>& data, const Family<T>& family, const Link<T>& link, Estimate<T>& estimate) {
    estimate_ = &estimate;
    equations.augmented_factor = estimate.augmented_factor;
    equations.arrow = estimate.arrow;
    invalidate_hessian();
    get_rows().bind(data, estimate);
    return likelihood.bind(get_rows(), family, link);
  }

  void compute_evaluation(Iterate<T>& iterate, HessianKind hessian, T /*cutoff*/) {
    const auto compute_weights = [&](Block& block) {
      return likelihood.compute_working_weights(block, HessianKind::gauss_newton);
    };
    const bool has_hessian = hessian != HessianKind::none;
    last_statistics =
        accumulate({iterate.x, compute_weights, has_hessian ? Factorization::exact : Factorization::none});
    describe_pass(has_hessian ? HessianKind::gauss_newton : hessian, iterate);
    if (has_hessian) iterate.evaluation.decrement = equations.solve(iterate.step);
  }

  /// Replaces `vector` with H^-1 vector, for the last H that was formed.
  void solve(Out<T> vector) const { equations.get_factor_view().solve_cross_product(vector); }

  /// The relative change of sqrt(W) is half the change of eta times d log W / d eta.
  T compute_hessian_change(In<T> step) const {
    const T sensitivity =
        larger(last_statistics.max_log_weight_derivative, 1 / likelihood.get_constant_model().eta_scale);
    return evaluator.estimate_eta_change(step) * sensitivity / 2;
  }

  /// A pass with any weights.
  PassStatistics<T> accumulate(const PassRequest<T, Block>& request) {
    if (request.factorization != Factorization::none) invalidate_hessian();
    return evaluator.accumulate(request, equations);
  }

  /// Call when the rows, the family or the penalty change. The factor is then only a preconditioner.
  void invalidate_hessian() { factored_hessian = HessianKind::none; }

  /// Excludes from the equations each coefficient whose role is not `estimated`.
  void exclude_unestimated_columns() {
    for (Index j = 0; j < equations.score.size(); ++j)
      equations.is_excluded[j] = estimate_->roles[j] != Role::estimated;
  }

  /// Of the last evaluation.
  const PassStatistics<T>& get_statistics() const { return last_statistics; }

  /// A rough dispersion from the deviance, and at most 1 where the family fixes it at 1.
  T estimate_dispersion() const {
    const T mean_deviance = last_statistics.deviance / likelihood.get_response().observation_count;
    return likelihood.get_family().traits().estimates_dispersion ? mean_deviance : smaller(mean_deviance, T(1));
  }

  /// Whether some mean is at a bound of a bounded domain. A row that is converging onto one has a residual that
  /// vanishes, or a weight that grows so fast that it stalls the iteration.
  bool is_near_boundary() const {
    const T eta_scale = likelihood.get_constant_model().eta_scale;
    return likelihood.get_domain().is_bounded() &&
           (last_statistics.min_bound_pearson < relative_tolerance<T> * estimate_dispersion() ||
            last_statistics.max_log_weight_derivative * eta_scale > 1 / relative_tolerance<T>);
  }

  /// With Jeffreys' penalty the optimum is always finite, and fixed columns remain in the information.
  bool has_jeffreys_penalty() const { return Rows::supports_newton && is_jeffreys_penalized; }

  Rows& get_rows() { return evaluator.get_rows(); }
  Estimate<T>& get_estimate() const { return *estimate_; }

  Evaluator evaluator;
  GlmLikelihood<T, Rows> likelihood;
  NormalEquations<T> equations;
  std::span<T> scratch_vector;

 protected:
  /// Sets the iterate's gradient and evaluation from the last pass, all but the decrement.
  ///
  /// The decrement over the dispersion is the squared distance to the optimum in standard errors. With few rows the
  /// standard errors change quickly with beta, so the estimate must come closer.
  ///
  /// Rounding changes each eta by about epsilon times the terms that it adds up; `fit_error` is the norm of those
  /// changes in the metric of W. The rounding error of the score adds to that, magnified by the condition number.
  void describe_pass(HessianKind hessian, Iterate<T>& iterate) const {
    const ResponseSummary<T>& response = likelihood.get_response();
    const ConstantModel<T>& constant = likelihood.get_constant_model();
    const T min_pivot =
        epsilon_to<T>(2, 1) * sqrt(constant.information) * sqrt(response.weight_sum / response.observation_count);
    T term_size = (constant.eta_scale + response.max_offset) * sqrt(abs(last_statistics.working_weight_sum));
    T log_determinant = 0;
    for (Index j = 0; j < iterate.x.size(); ++j) {
      iterate.negative_gradient[j] = equations.score[j];
      term_size += abs(iterate.x[j]) * equations.column_norms[j];
      if (hessian == HessianKind::none || equations.is_excluded[j]) continue;
      const T pivot = abs(equations.get_factor_view().get_pivot(j));
      log_determinant += pivot > min_pivot ? 2 * log(pivot) : not_a_number<T>;
    }
    const T deviance = last_statistics.deviance;
    const T fit_error = 4 * epsilon<T> * term_size;
    const T condition = smaller(equations.condition, 1 / epsilon_to<T>(3, 2));
    const T decrement_error = fit_error * fit_error + 16 * epsilon<T> * epsilon<T> * condition * deviance;
    const bool is_valid = hessian == HessianKind::none || equations.is_factored;
    iterate.evaluation = {.value = is_valid ? (deviance + last_statistics.penalty) / 2 : infinity<T>,
                          .value_error = 8 * epsilon<T> * (deviance + abs(last_statistics.penalty)) +
                                         decrement_error / 2 + fit_error * sqrt(deviance),
                          .decrement_error = decrement_error,
                          .decrement_tolerance = relative_tolerance<T> * relative_tolerance<T> * estimate_dispersion() *
                                                 smaller(response.observation_count / 10000, T(1)),
                          .hessian = hessian,
                          .log_determinant = log_determinant};
  }

  PassStatistics<T> last_statistics;
  HessianKind factored_hessian = HessianKind::none;  ///< What the factor holds, if that may be used again.
  bool is_jeffreys_penalized = false;

 private:
  Estimate<T>* estimate_ = nullptr;
};

}  // namespace wilks::internal
