#include "significance.hpp"

#include <algorithm>
#include <numbers>

#include "../../linalg/cholesky.hpp"
#include "../../linalg/jacobi.hpp"
#include "../../linalg/triangular.hpp"
#include "../inference/wilks_test.hpp"
#include "../penalties/ridge.hpp"

namespace wilks::internal::additive {
namespace {

/// Writes the sandwich's part among some coefficients that are not eliminated, over the dispersion.
template <Scalar T>
void copy_sandwich_block(const GamFit<T>& fit, Index first, MatrixView<T> block, Workspace scratch) {
  const auto add_part = [&](T multiplier, InMatrix<T> left, InMatrix<T> right) {
    add_matrix_product<T>(multiplier / fit.dispersion, left.block(0, first, left.rows, block.columns).transposed(),
                          right.block(0, first, right.rows, block.columns), block, scratch);
  };
  set_diagonal_matrix(block, 0);
  if (!fit.factored_covariance) return add_part(1, fit.sandwich_root, fit.sandwich_root);
  for (const FactoredCovariance<T>* part = fit.factored_covariance; part != nullptr; part = part->next) {
    add_part(part->multiplier, part->is_sandwich ? part->cofactor : part->root, part->root);
    if (part->is_sandwich) add_part(part->multiplier, part->root, part->cofactor);
  }
}

/// With U'U the smooth's covariance and A its Z'WZ, the principal components of its values at the rows are the
/// eigenvectors of U A U', applied to U'^-1 beta. This leaves them in `information`, and that vector in `whitened`.
template <Scalar T>
void find_components(const GamFit<T>& fit, Index first, InMatrix<T> covariance, const TestArrays<T>& arrays) {
  const auto& [root, information, product, whitened, memory] = arrays;
  const Index count = whitened.size();
  const Workspace scratch{memory};
  if (covariance.columns > 0) {
    copy_matrix<T>(covariance, root);
  } else {
    copy_sandwich_block(fit, first, root, scratch);
  }
  const RidgePenalty<T> ridge(fit.options.ridge, fit.estimate.scaling.scale);
  cholesky<T>(root, {}, scratch);  // It skips the zeros of an aliased column.
  for (Index j = 0; j < count; ++j) {
    std::ranges::fill(root.column(j).subspan(j + 1), T(0));
    for (Index i = 0; i <= j; ++i) {
      information(i, j) = information(j, i) = compute_precision_entry(fit.estimate, first + i, first + j);
    }
    information(j, j) -= ridge.get_standardized(first + j);
    whitened[j] = fit.estimate.beta[first + j];
  }
  solve_upper_transposed<T>(root, whitened);
  set_diagonal_matrix(product, 0);
  add_matrix_product<T>(1, root, information, product, scratch);
  set_diagonal_matrix(information, 0);
  add_matrix_product<T>(1, product, root.transposed(), information, scratch);
  compute_jacobi_svd(information);
}

}  // namespace

/// For a rank of k + v, with v a fraction, the statistic sums the squares of k components, v of the next, and a product
/// of the last two that gives it the mean and variance of a chi-squared on k + v degrees of freedom. That product's
/// sign is arbitrary, so the p-values of the two signs are averaged.
template <Scalar T>
Test<T> test_smooth(const GamFit<T>& fit, const FittedSmooth<T>& smooth, InMatrix<T> covariance, Workspace scratch) {
  const Index first = smooth.first_coefficient;
  const T free_count = smooth.reference_df;
  const bool is_infinite =
      std::ranges::count(fit.estimate.roles.subspan(first, smooth.coefficient_count), Role::infinite) > 0;
  const TestArrays<T> arrays(smooth.coefficient_count, scratch);
  if (fit.status == Status::not_converged || fit.estimate.is_on_boundary || is_infinite || !(free_count > 0)) return {};
  if (fit.cluster_count > 0 && free_count > static_cast<T>(fit.cluster_count - 1)) return {.df = free_count};
  find_components(fit, first, covariance, arrays);
  const auto component = [&](Index k) {
    const T length = k < smooth.coefficient_count ? norm<T>(arrays.information.column(k)) : 0;
    return length > 0 ? dot<T>(arrays.information.column(k), arrays.whitened) / length / sqrt(fit.dispersion) : 0;
  };

  const T rank = std::max(free_count, T(1));
  const auto whole = static_cast<Index>(rank);
  const T fraction = rank - static_cast<T>(whole);
  T sum = fraction * component(whole) * component(whole);
  for (Index k = 0; k < whole; ++k) sum += component(k) * component(k);
  const T cross = sqrt(2 * fraction * (1 - fraction)) * abs(component(whole - 1) * component(whole));

  const T high = wilks_test(sum - cross, rank, T(1), wald_df(fit)).log10_p * std::numbers::ln10_v<T>;
  const T low = wilks_test(sum + cross, rank, T(1), wald_df(fit)).log10_p * std::numbers::ln10_v<T>;
  const T log_p = low < high ? high + log1p(expm1(low - high) / 2) : high;
  return test_from_log_p(is_finite(wald_df(fit)) ? sum / rank : sum, rank, log_p);
}

/// With M the smooth's part of the posterior covariance, the statistic is beta' M^-1 beta. If the smooth is 0 and the
/// other penalized coefficients follow their prior, that is a sum of chi-squareds weighted by the eigenvalues of
/// F = I - M S. It is scaled to the chi-squared that has the same mean and variance (Satterthwaite, 1946).
template <Scalar T>
Test<T> test_variance_component(const GamFit<T>& fit, const FittedSmooth<T>& smooth, const Posterior<T>& posterior,
                                Workspace scratch) {
  if (fit.status == Status::not_converged || fit.estimate.is_on_boundary) return {};
  const Index first = posterior.positions[smooth.first_coefficient], count = smooth.coefficient_count;
  const In<T> ridge = posterior.ridge.subspan(first, count);
  std::ranges::fill(posterior.vector, T(0));
  posterior.covariance.add_off_diagonal_squares(first, ridge, posterior.vector);
  T trace = 0, square_trace = 0;
  for (Index i = 0; i < count; ++i) {
    const T diagonal = 1 - posterior.covariance.get_diagonal()[first + i] * ridge[i];
    trace += diagonal;
    square_trace += diagonal * diagonal + ridge[i] * posterior.vector[first + i];
  }
  if (!(trace > 16 * epsilon<T> * static_cast<T>(count))) return {};  // The rows say nothing about it.
  const TestArrays<T> arrays(posterior.is_eliminated(smooth.first_coefficient) ? 0 : count, scratch);
  const T statistic =
      posterior.covariance.compute_wald_statistic(first, posterior.mean.subspan(first, count), arrays.root);
  const T df = trace * trace / square_trace, scaled = larger(statistic, T(0)) / fit.dispersion * df / trace;
  const T log_p = wilks_test(scaled, df, T(1), fit.get_dispersion_df()).log10_p * std::numbers::ln10_v<T>;
  return test_from_log_p(fit.estimates_dispersion() ? scaled / df : scaled, df, log_p);
}

template Test<float> test_smooth(const GamFit<float>&, const FittedSmooth<float>&, InMatrix<float>, Workspace);
template Test<double> test_smooth(const GamFit<double>&, const FittedSmooth<double>&, InMatrix<double>, Workspace);
template Test<float> test_variance_component(const GamFit<float>&, const FittedSmooth<float>&, const Posterior<float>&,
                                             Workspace);
template Test<double> test_variance_component(const GamFit<double>&, const FittedSmooth<double>&,
                                              const Posterior<double>&, Workspace);

}  // namespace wilks::internal::additive
