#pragma once

#include "../../linalg/base/cancellation.hpp"
#include "../design/estimate.hpp"
#include "../solvers/objective.hpp"

namespace wilks {

/// The coefficients are those of log(P(y = k) / P(y = 0)) for k = 1, 2, ..., each with an entry for each column of x.
template <Scalar T>
struct MultinomialOptions {
  Index category_count = 0;
  // Each of these is empty, or has an entry for each coefficient.
  std::span<const T> ridge{};  ///< Adds ridge[j] * beta[j]^2 to -2 log-likelihood.
  std::span<const T> start{};  ///< It may be the coefficients of an earlier fit of the same size in the same memory.
  Index max_iterations = 50;
  ContinuationCallback should_continue{};  ///< Called for each row of each pass.
};

/// Its arrays live in the workspace.
template <Scalar T>
struct MultinomialFit {
  Status status = Status::not_converged;  ///< That or `converged`.
  Index iterations = 0;
  std::span<T> coefficients;
  std::span<T> std_errors;  ///< NaN if the fit did not converge. With a ridge they are the Bayesian ones.
  T log_likelihood = 0;

  constexpr MultinomialFit(Index coefficient_count, Workspace& workspace)
      : coefficients(workspace.allocate<T>(coefficient_count)), std_errors(workspace.allocate<T>(coefficient_count)) {}
};

/// Fits a multinomial logit in little flash and memory, by Newton's method on one row at a time. y is a category's
/// index, and a first column of ones is the intercept.
///
/// Where no ridge covers them, aliased columns are an error, and separated rows give Status::not_converged. fit_joint
/// handles both.
template <Scalar T>
Result<MultinomialFit<T>> fit_compact_multinomial(InMatrix<T> x, In<T> y, const MultinomialOptions<T>& options,
                                                  Workspace& workspace);

/// Writes the probability of each category for one row of x.
template <Scalar T>
void compute_category_probabilities(In<T> coefficients, In<T> row, Out<T> probabilities);

namespace internal {

template <Scalar T>
struct CompactMultinomialArrays {
  Iterate<T> iterate;
  Scaling<T> scaling;
  std::span<T> row;
  std::span<T> probabilities;
  MatrixView<T> factor;
  std::span<T> diagonal;  ///< Of the Hessian.

  constexpr CompactMultinomialArrays(Index column_count, Index predictor_count, Workspace& workspace)
      : iterate(column_count * predictor_count, workspace),
        scaling{workspace.allocate<T>(column_count), workspace.allocate<T>(column_count)},
        row(workspace.allocate<T>(column_count)),
        probabilities(workspace.allocate<T>(predictor_count)),
        factor(workspace.allocate_matrix<T>(column_count * predictor_count, column_count * predictor_count)),
        diagonal(workspace.allocate<T>(column_count * predictor_count)) {}
};

}  // namespace internal

/// The workspace for this many columns, the intercept among them, and any number of rows.
template <Scalar T>
constexpr Index compact_multinomial_workspace_bytes(Index column_count, Index category_count) {
  return internal::add_sizes(
      internal::get_required_bytes<MultinomialFit<T>>(internal::multiply_sizes(column_count, category_count - 1)),
      internal::get_array_bytes<internal::CompactMultinomialArrays<T>>(column_count, category_count - 1));
}

}  // namespace wilks
