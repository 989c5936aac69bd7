#pragma once

#include "../likelihoods/glm_objective.hpp"
#include "count_table.hpp"

namespace wilks::internal {

/// Advances a multiplicative congruential generator, and returns 1 / u^2 for a u that is uniform in (0, 2^32).
template <Scalar T>
T draw_heavy_tailed(std::uint32_t& state) {
  state *= 0x915F77F5;
  const T inverse = T(1 << 24) / static_cast<T>(state);
  return inverse * inverse;
}

/// Gives every row the constant model's mean, as far as the offset and the fixed coefficients allow.
template <Scalar T, class Evaluator>
void move_to_constant_model(GlmObjective<T, Evaluator>& objective) {
  objective.exclude_unestimated_columns();
  objective.invalidate_hessian();
  Estimate<T>& estimate = objective.get_estimate();
  const ResponseSummary<T>& response = objective.likelihood.get_response();
  const T intercept =
      objective.likelihood.get_constant_model().eta - response.weighted_offset_sum / response.weight_sum;
  for (Index j = 0; j < estimate.beta.size(); ++j) {
    const bool is_constant = j < estimate.scaling.constant_columns && estimate.roles[j] == Role::estimated;
    if (estimate.roles[j] != Role::fixed) estimate.beta[j] = is_constant ? intercept : 0;
  }
}

/// Moves to the constant model, sets the iterate's step to the weighted regression of g(y) - eta on Z, and returns the
/// sum of its weights. A y on a bound is first moved halfway to the constant model's mean. A nonzero `seed` multiplies
/// the weights by heavy-tailed random numbers, so that the regression interpolates a few random rows.
template <Scalar T, class Evaluator>
T regress_on_response(GlmObjective<T, Evaluator>& objective, Iterate<T>& iterate, Factorization factorization,
                      T qr_cutoff, std::uint32_t seed = 0) {
  const auto& likelihood = objective.likelihood;
  move_to_constant_model(objective);

  const Link<T>& link = likelihood.get_link();
  const MeanDomain<T>& domain = likelihood.get_domain();
  const ConstantModel<T>& constant = likelihood.get_constant_model();
  const T bound_etas[] = {link((domain.lower.mu + constant.mu) / 2), link((domain.upper.mu + constant.mu) / 2)};
  const auto transform = [&](T y) { return domain.contains(y) ? link(y) : bound_etas[y > constant.mu]; };
  const CountTable<T, Evaluator::Rows::supports_newton ? 24 : 0> etas(transform);
  const auto compute_weights = [&](auto& block) {
    T* const differences = block.scratch[0];
    for (Index i = 0; i < block.row_count; ++i) {
      T eta = etas.evaluate(transform, block.y[i]);
      if (!is_finite(eta)) eta = constant.eta;
      differences[i] = eta - block.eta[i];
      block.eta[i] = eta;
    }
    const PassStatistics<T> statistics = likelihood.compute_working_weights(block, HessianKind::none);
    for (Index i = 0; i < block.row_count; ++i) {
      if (block.weight[i] > 0) block.score[i] += block.working_weight[i] * differences[i];
      if (seed == 0) continue;
      const T multiplier = draw_heavy_tailed<T>(seed);
      block.score[i] *= multiplier;
      block.working_weight[i] *= multiplier;
    }
    return statistics;
  };
  const PassStatistics<T> statistics = objective.accumulate({iterate.x, compute_weights, factorization, qr_cutoff});
  objective.equations.solve(iterate.step);
  return statistics.working_weight_sum;
}

/// Takes the step to the regression, unless it is invalid or must be better and is not, and evaluates the iterate.
/// Returns the constant model's value.
template <Scalar T, class Evaluator>
T take_first_step(GlmObjective<T, Evaluator>& objective, Iterate<T>& iterate, HessianKind hessian,
                  bool must_be_better = true) {
  iterate.evaluation.value = infinity<T>;
  if (must_be_better) iterate.evaluate(objective, HessianKind::none);  // This leaves the step as it is.
  const T constant_value = iterate.evaluation.value;
  iterate.apply_step();
  if (!iterate.evaluate(objective, hessian, constant_value) || iterate.evaluation.value > constant_value) {
    move_to_constant_model(objective);
    iterate.evaluate(objective, hessian);
  }
  return constant_value;
}

}  // namespace wilks::internal
