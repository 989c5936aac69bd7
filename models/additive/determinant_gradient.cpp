#include "determinant_gradient.hpp"

#include <algorithm>

#include "../../linalg/simd/dispatch.hpp"
#include "../evaluators/row_variances.hpp"

namespace wilks::internal::additive {
namespace {

/// Sets each row's score to dW/deta. That needs a third derivative of the link, so it is taken by a central difference,
/// which stays inside the domain.
template <Scalar T>
void compute_weight_derivatives(const GlmLikelihood<T>& likelihood, HessianKind hessian, Block<T>& block) {
  constexpr T fraction = epsilon_to<T>(1, 3);
  const T min_eta = likelihood.get_domain().get_min_eta();
  const T max_eta = likelihood.get_domain().get_max_eta();
  const T eta_scale = likelihood.get_constant_model().eta_scale;
  T* const step = block.scratch[0];
  T* const above = block.scratch[1];
  const auto for_each_row = [size = block.get_padded_size()](const auto& body) {
    dispatch<T>([&]<class V>() WILKS_KERNEL {
      for (Index i = 0; i < size; i += lanes<V>) body.template operator()<V>(i);
    });
  };

  for_each_row([=, eta = block.eta]<class V>(Index i) WILKS_KERNEL {
    const V center = load<V>(eta + i);
    store(step + i, V(fraction) * smaller(V(eta_scale), smaller(center - V(min_eta), V(max_eta) - center)));
    store(eta + i, center + load<V>(step + i));
  });
  likelihood.compute_working_weights(block, hessian);
  for_each_row([=, eta = block.eta, w = block.working_weight]<class V>(Index i) WILKS_KERNEL {
    store(above + i, load<V>(w + i));
    store(eta + i, load<V>(eta + i) - V(2) * load<V>(step + i));
  });
  likelihood.compute_working_weights(block, hessian);
  for_each_row([=, w = block.working_weight, score = block.score]<class V>(Index i) WILKS_KERNEL {
    const V gradient = (load<V>(above + i) - load<V>(w + i)) / (V(2) * load<V>(step + i));
    store(score + i, select(abs(gradient) < V(infinity<T>), gradient, V(0)));
  });
}

}  // namespace

template <Scalar T>
void compute_determinant_gradient(WarmStartFitter<T>& fitter, InMatrix<T> inverse, Out<T> gradient) {
  std::ranges::fill(gradient, T(0));
  const GlmLikelihood<T>& likelihood = fitter.objective.likelihood;
  if (likelihood.is_least_squares()) return;
  const NormalEquations<T>& equations = fitter.objective.equations;
  BlockSums<T>& sums = fitter.objective.evaluator.sums;
  const RowVariances<T> row_variances(sums.rows, equations.get_factor_view(), equations.condition,
                                      sums.release_gram_matrix(), inverse);
  const auto compute_scores = [&](Block<T>& block) {
    compute_weight_derivatives(likelihood, fitter.iterate.evaluation.hessian, block);
    T* const variances = block.scratch[0];
    row_variances.compute(block, variances);
    for (Index i = 0; i < block.row_count; ++i) block.score[i] *= block.weight[i] > 0 ? variances[i] : 0;
    return PassStatistics<T>{};
  };
  sums.sum_score(fitter.iterate.x, compute_scores, gradient);
}

template void compute_determinant_gradient(WarmStartFitter<float>&, InMatrix<float>, Out<float>);
template void compute_determinant_gradient(WarmStartFitter<double>&, InMatrix<double>, Out<double>);

}  // namespace wilks::internal::additive
