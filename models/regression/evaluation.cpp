#include "evaluation.hpp"

#include <algorithm>

#include "../likelihoods/log_likelihood.hpp"

namespace wilks {

using namespace internal;

template <Scalar T>
Result<GlmEvaluation<T>> evaluate_glm(const Data<T>& data, const GlmOptions<T>& options, In<T> beta,
                                      std::type_identity_t<T> dispersion, Workspace& workspace) {
  const Shape shape = Shape::of(data.x).without_elimination().fast(data.x.rows, get_worker_count(options.executor));
  const GlmOptions<T> plain =
      with_link<T>({.family = options.family, .link = options.link, .executor = options.executor});
  if (const auto checked = check_glm(data, plain); !checked) return checked.error();
  if (beta.size() != shape.columns) return make_error(Error::Code::bad_size, "beta needs one entry for each column");
  if (!plain.family.traits().estimates_dispersion) dispersion = 1;
  if (!(dispersion > 0)) return make_error(Error::Code::bad_option, "the dispersion must be positive");

  Workspace result_memory = workspace;
  GlmEvaluation<T> result(shape, result_memory);
  Workspace scratch = result_memory;
  const Estimate<T> unscaled(shape.columns, scratch);
  BlockSums<T> sums(shape, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  std::ranges::fill(unscaled.scaling.center, T(0));
  std::ranges::fill(unscaled.scaling.scale, T(1));
  sums.rows.set_executor(plain.executor);
  sums.rows.bind(data, unscaled);
  GlmLikelihood<T> likelihood;
  if (const auto bound = likelihood.bind(sums.rows, plain.family, plain.link); !bound) return bound.error();

  const auto form_information = [&](HessianKind hessian, MatrixView<T> matrix) {
    const auto compute_weights = [&](Block<T>& block) { return likelihood.compute_working_weights(block, hessian); };
    result.deviance = sums.sum_gram_matrix(beta, compute_weights, result.score).deviance;
    if (is_nan(result.deviance)) dispersion = not_a_number<T>;
    sums.copy_gram_matrix(matrix);
    for (Index j = 0; j < matrix.columns; ++j) {
      for (Index i = 0; i <= j; ++i) matrix(j, i) = matrix(i, j) /= dispersion;
    }
  };
  form_information(HessianKind::gauss_newton, result.expected_information);
  form_information(HessianKind::exact, result.observed_information);
  for (T& slope : result.score) slope /= dispersion;
  result.log_likelihood = compute_log_likelihood(sums.rows, plain.family, result.deviance, dispersion);
  workspace = result_memory;
  return result;
}

template Result<GlmEvaluation<float>> evaluate_glm(const Data<float>&, const GlmOptions<float>&, In<float>, float,
                                                   Workspace&);
template Result<GlmEvaluation<double>> evaluate_glm(const Data<double>&, const GlmOptions<double>&, In<double>, double,
                                                    Workspace&);

}  // namespace wilks
