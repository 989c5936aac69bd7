#pragma once

#include <optional>

#include "../../linalg/base/cancellation.hpp"
#include "../../linalg/base/executor.hpp"
#include "../design/estimate.hpp"
#include "joint_family.hpp"

namespace wilks {

/// eta = offset + X beta. With no terms it is the offset alone.
struct LinearPredictor {
  Design<double> x{};
  std::span<const double> offset{};  ///< Empty for 0.
};

/// What a model with several linear predictors is fitted to. Its coefficients are those of each predictor in turn.
///
/// Predictors whose x.terms are the same span share their work, as those of a multinomial model should. An intercept
/// should be a leading intercept_term. Predictor 0 of an ordinal model has none, and each threshold has one.
struct JointData {
  std::span<const LinearPredictor> predictors{};  ///< JointFamily::get_predictor_count() of them.
  std::span<const double> y{};
  std::span<const double> weights{};      ///< See JointFamily::has_precision_weights. A row of weight 0 is ignored.
  std::span<const double> frequencies{};  ///< Each row stands for this many copies of itself.

  /// The index of a predictor's first coefficient. For predictors.size() it is the number of coefficients.
  constexpr Index get_first_coefficient(Index predictor) const {
    Index count = 0;
    for (Index k = 0; k < predictor; ++k) count += predictors[k].x.columns();
    return count;
  }
  constexpr Index get_coefficient_count() const { return get_first_coefficient(predictors.size()); }
};

/// Adds lambda b'Sb to -2 log-likelihood, for adjacent coefficients b. Penalties may overlap.
struct JointPenalty {
  Index first_coefficient = 0;
  MatrixView<const double> matrix{};  ///< S: symmetric and positive semidefinite, with both triangles.
  /// If it is not given, it maximizes the Laplace approximation to the marginal likelihood (REML).
  std::optional<double> lambda{};
};

struct JointOptions {
  JointFamily family{};

  // Each of these is empty, or has an entry for each coefficient.
  /// Such as the `finite_coefficients` of a similar fit, whose entries for `fixed` coefficients are ignored. A valid
  /// start that converges replaces the search from several starts, unless `searches_globally` is set.
  std::span<const double> start{};
  std::span<const double> fixed{};  ///< A finite value to hold the coefficient at, or NaN to estimate it.
  std::span<const double> ridge{};  ///< Adds ridge[j] * beta[j]^2 to -2 log-likelihood.

  std::span<const JointPenalty> penalties{};
  bool searches_globally = false;  ///< Tries the default starts as well as `start`.
  bool fits_null_model = true;     ///< A refit for a test or a profile does not need it.
  Index max_iterations = 200;
  Executor* executor = nullptr;
  ContinuationCallback should_continue{};  ///< Called in every pass over the rows.
};

/// The rows of positive weight in which one linear predictor diverges, where the optimum is a limit.
struct PredictorLimit {
  Index negative_row_count = 0;  ///< Toward -infinity: no inflation, say, or an infinite theta.
  Index positive_row_count = 0;
};

/// A fitted model with several linear predictors. Look at `status` first:
///
/// - `boundary`: the likelihood is greatest in a limit that is a simpler distribution, in some or all of the rows. The
///   zero inflation vanishes, theta is infinite or 0, or Tweedie's power is 1 or 2. See `limits`.
/// - `separated`: it is greatest in any other limit, where some outcome has probability 0.
///
/// In both cases the coefficients that diverge or are left undetermined are Role::infinite, and the other results are
/// those of the limit. The arrays live in the workspace, and `data` and `options` refer to the caller's arrays.
struct JointFit {
  Status status = Status::not_converged;
  Index iterations = 0;

  std::span<double> coefficients{};  ///< NaN where aliased or infinite.
  std::span<Role> roles{};
  std::span<double> std_errors{};  ///< NaN unless the role is `estimated`, and if the fit did not converge.
  /// The inverse of the observed information plus the penalty's matrix. It is NaN where a standard error is, but 0 for
  /// a fixed coefficient.
  MatrixView<double> covariance{};

  /// What predictions and warm starts use: 0 where aliased, and where infinite a value so far toward the limit that the
  /// log-likelihood is within about 1e-9 of it.
  std::span<double> finite_coefficients{};
  /// S, square and finite, with S'S the covariance. The standard error of an estimable a'beta is |S a|.
  MatrixView<double> covariance_factor{};
  /// Each column is a direction in which the data do not determine the coefficients. a'beta is estimable if a is
  /// orthogonal to them all. The first `aliased_count` are due to aliasing, and the rest to a limit.
  MatrixView<double> null_space{};
  Index aliased_count = 0;
  /// A direction toward the limit, or zeros. The sign of an entry is that of an infinite coefficient.
  std::span<double> divergence{};
  std::span<PredictorLimit> limits{};  ///< One for each predictor.

  double observations = 0;  ///< Rows of positive weight, each as often as its frequency.
  Index rank = 0;           ///< Coefficients that are neither aliased nor fixed.
  double log_likelihood = 0;
  double penalty = 0;  ///< On the scale of -2 log-likelihood.
  double edf = 0;      ///< Effective degrees of freedom: the rank, unless there is a penalty.
  double aic = 0;      ///< It counts `corrected_edf`, as does the BIC.
  double bic = 0;
  /// Of the model in which each predictor has only its offset and its intercept, if it has one. A predictor whose
  /// coefficients are all fixed keeps them. NaN if it was not requested or did not converge.
  double null_log_likelihood = not_a_number<double>;
  Index null_rank = 0;
  /// The penalized log-likelihood of the second highest local maximum that was found, or NaN.
  double rival_log_likelihood = not_a_number<double>;

  std::span<double> lambdas{};          ///< One for each of options.penalties.
  std::span<double> coefficient_edf{};  ///< Each coefficient's part of `edf`. A smooth's edf is the sum over its own.
  double corrected_edf = 0;             ///< `edf` plus an allowance for the lambdas that were estimated.

  JointData data{};
  JointOptions options{};  ///< With the link filled in, and without the start and the callback.
};

/// Maximizes the likelihood by Newton's method, from several starts if it is not concave. The result stays at the front
/// of the workspace, and the rest is free again. It has the same bits on any number of threads.
///
/// An Error has the row of a response that is out of range. For a category with no rows, its `column` is the category
/// and its code is `not_determined`. For a value of x that is not finite, its `column` is the coefficient.
Result<JointFit> fit_joint(const JointData& data, const JointOptions& options, Workspace& workspace);

/// The workspace of fit_joint. It reads only sizes, and does not grow with the rows.
Index joint_workspace_bytes(const JointData& data, const JointOptions& options);

/// Writes one row of a model matrix, with its contrasts applied, to the x.columns() entries of `values`.
void write_model_row(const Design<double>& x, Index row, Out<double> values);

/// Writes one row's linear predictors, for coefficients such as JointFit::finite_coefficients.
void compute_linear_predictors(std::span<const LinearPredictor> predictors, In<double> coefficients, Index row,
                               Out<double> eta);

/// Writes the derivatives of each row's log-likelihood with respect to its linear predictors: a row for each row of the
/// data, and a column for each predictor. They include the prior weight, but not the frequency. Those with respect to a
/// predictor's coefficients are its column times the rows of its model matrix. It needs joint_workspace_bytes.
Result<void> compute_row_scores(const JointFit& fit, MatrixView<double> scores, Workspace scratch);

}  // namespace wilks
