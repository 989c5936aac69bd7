#include "level_steps.hpp"

#include <algorithm>

namespace wilks::internal {

template <Scalar T>
void correct_level_steps(const BlockedObjective<T>& objective, Iterate<T>& iterate) {
  const GlmLikelihood<T>& likelihood = objective.likelihood;
  const NormalEquations<T>& equations = objective.equations;
  const BlockReader<T>& rows = objective.evaluator.sums.rows;
  if (!rows.get_shape().has_elimination() || objective.evaluator.get_penalty() || objective.has_jeffreys_penalty() ||
      !likelihood.is_canonical() || likelihood.get_link().traits().exponent != 0)
    return;

  const std::span<const Term<T>> terms = rows.get_data().x.terms;
  const auto factor =
      std::ranges::find_if(terms, [](const Term<T>& term) { return term.is_eliminated && !term.has_values(); });
  const bool has_intercept = terms[0].is_dense() && !terms[0].has_values() && !equations.is_excluded[0];
  if (factor == terms.end() || factor->dropped > (has_intercept ? 1U : 0U)) return;
  const Index first = Design<T>{0, {terms.begin(), factor}}.columns();
  const Index end = first + factor->columns();
  if (std::ranges::count(equations.is_excluded.subspan(first, end - first), true) > 0) return;

  const auto get_weight = [&](Index j) { return equations.column_norms[j] * equations.column_norms[j]; };
  const auto compute_correction = [](T score, T weight) {
    const T ratio = score / weight;
    return weight > 0 && ratio > T(-0.99) ? log1p(ratio) - ratio : 0;
  };
  // The reference level moves alone if the intercept moves with it, and the other levels move back.
  T reference_score = equations.score[0];
  T reference_weight = get_weight(0);
  for (Index j = first; j < end; ++j) {
    reference_score -= equations.score[j];
    reference_weight -= get_weight(j);
  }
  const T shift = factor->dropped > 0 ? compute_correction(reference_score, reference_weight) : 0;

  const Out<T> step = objective.scratch_vector;
  copy_vector<T>(iterate.step, step);
  step[0] += shift;
  for (Index j = first; j < end; ++j) step[j] += compute_correction(equations.score[j], get_weight(j)) - shift;
  const T decrement = dot<T>(iterate.negative_gradient, step);
  if (!(decrement > 0)) return;
  copy_vector<T>(step, iterate.step);
  iterate.evaluation.decrement = decrement;
}

template void correct_level_steps(const BlockedObjective<float>&, Iterate<float>&);
template void correct_level_steps(const BlockedObjective<double>&, Iterate<double>&);

}  // namespace wilks::internal
