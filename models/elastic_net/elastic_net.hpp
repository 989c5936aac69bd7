#pragma once

#include <cstdint>
#include <optional>

#include "../../linalg/base/cancellation.hpp"
#include "../../linalg/base/executor.hpp"
#include "../design/design.hpp"
#include "../design/estimate.hpp"
#include "../families/family.hpp"

// The lasso, the elastic net and the group lasso, in double precision only. With n the sum of the weights, s_j the
// weighted standard deviation of column j with divisor n, and f_j its penalty factor, the fit minimizes
//
//     deviance / 2n + lambda sum_j f_j (alpha |s_j beta_j| + (1 - alpha) (s_j beta_j)^2 / 2).
//
// In a group of k columns, sqrt(k) times the Euclidean norm of the s_j beta_j replaces the sum of their magnitudes.

namespace wilks {

/// How cross-validation selects lambda.
enum class LambdaRule {
  minimum,             ///< The least held-out deviance.
  one_standard_error,  ///< The largest lambda whose held-out deviance is within one standard error of the least.
};

struct ElasticNetOptions {
  Family<double> family = gaussian();  ///< A negative binomial needs its theta.
  Link<double> link{};                 ///< The family's default if none is given.
  /// If not 0, the model is multinomial, and y is an index below this count. Each category has its own coefficients,
  /// so the penalty does not depend on a reference category. `family` and `link` are then not read.
  Index category_count = 0;

  double alpha = 1;                           ///< 1 is the lasso, and 0 is ridge regression.
  std::span<const double> penalty_factors{};  ///< One for each column, or empty for all 1. 0 leaves one unpenalized.
  /// A label for each column, or empty. Adjacent columns with equal labels enter and leave the model together.
  std::span<const Index> groups{};

  std::span<const double> lambdas{};  ///< In decreasing order. If it is empty, the next two fields define the path.
  Index lambda_count = 100;
  /// The last lambda over the first. By default 0.01 with fewer observations than columns, and otherwise 0.0001.
  std::optional<double> lambda_min_ratio{};

  /// With 0, the coefficients are those of the last lambda. By default 10, or 0 if one lambda is given.
  std::optional<Index> fold_count{};
  std::uint64_t seed = 1;
  LambdaRule rule = LambdaRule::minimum;

  /// The bound on a solution's last Newton decrement, relative to the objective. The selected solution is always
  /// refined to the rounding error.
  double tolerance = 1e-8;
  Index max_iterations = 200;  ///< For each lambda.

  /// Receives the index and the coefficients of each lambda, in order. The array is valid only during the call.
  StoredFunctionRef<void(Index, std::span<const double>)> on_solution{};
  ContinuationCallback should_continue{};  ///< Called for each lambda. With it, the folds are fitted sequentially.
  Executor* executor = nullptr;            ///< Runs folds and passes in parallel. The result does not depend on it.

  constexpr Index get_predictor_count() const { return category_count > 0 ? category_count : 1; }
  constexpr Index get_lambda_count() const { return lambdas.empty() ? lambda_count : lambdas.size(); }
};

/// The solution at one lambda.
struct PathPoint {
  double lambda = 0;
  Index nonzero_count = 0;  ///< Without the intercept.
  double deviance = 0;
  /// The mean deviance of a held-out row of weight 1, and its standard error over the folds. NaN without folds.
  double cv_deviance = not_a_number<double>;
  double cv_std_error = not_a_number<double>;
};

struct ElasticNetFit {
  /// `not_converged` applies to any lambda. `separated` means that unpenalized coefficients diverge; they are returned
  /// as finite values at which the objective has reached its limit.
  Status status = Status::converged;
  std::span<PathPoint> path{};
  Index selected_index = 0;                   ///< In `path`.
  Index minimum_index = no_index;             ///< The choice of LambdaRule::minimum, or no_index without folds.
  Index one_standard_error_index = no_index;  ///< Likewise for LambdaRule::one_standard_error.
  Index fold_count = 0;
  Index unconverged_fold_count = 0;

  /// At the selected lambda, in the units of the columns. An excluded coefficient is exactly 0. A multinomial fit has
  /// those of category 0, then those of category 1, and so on.
  std::span<double> coefficients{};
  std::span<double> column_means{};
  std::span<double> column_deviations{};  ///< s_j.

  double lambda = 0;
  double deviance = 0;
  double null_deviance = 0;  ///< Of the model that has only the unpenalized columns.
  double observations = 0;

  constexpr ElasticNetFit() = default;
  constexpr ElasticNetFit(Index column_count, const ElasticNetOptions& options, Workspace& workspace)
      : path(workspace.allocate<PathPoint>(options.get_lambda_count())),
        coefficients(workspace.allocate<double>(internal::multiply_sizes(column_count, options.get_predictor_count()))),
        column_means(workspace.allocate<double>(column_count)),
        column_deviations(workspace.allocate<double>(column_count)) {}
  ElasticNetFit(const OwningResult auto& sliced) = delete;
  void operator=(const OwningResult auto& sliced) = delete;
};

/// Fits the path, and selects a lambda. The result stays at the front of the workspace.
///
/// The first column that is a nonzero constant is the intercept, which is not penalized. Any other constant column has
/// the coefficient 0. The predictors must be finite even in rows of weight 0.
Result<ElasticNetFit> fit_elastic_net(const Data<double>& data, const ElasticNetOptions& options, Workspace& workspace);

/// Only the sizes of the design are read. The result is linear in the rows and in the coefficients, plus at most four
/// square matrices whose order is at most 2048 and the coefficient count, for each fold that is fitted at one time. A
/// wide design is also copied once, with 2 bytes for each entry.
Index elastic_net_workspace_bytes(const Design<double>& design, const ElasticNetOptions& options);

}  // namespace wilks
