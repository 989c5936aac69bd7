#pragma once

#include "../../linalg/base/function_ref.hpp"
#include "../../linalg/products.hpp"
#include "../../linalg/triangular.hpp"
#include "../design/estimate.hpp"
#include "../families/family.hpp"

// One step of iteratively reweighted least squares solves Z'WZ d = Z'u, where Z is the standardized model matrix, and
// each row has a score u and a working weight W. An evaluator forms and factors that system in one pass over the rows.
//
// There are two, RowWiseEvaluator and BlockedEvaluator. The rest of the solver is a template on either, so firmware
// links no code for what it does not use. Each has these members:
//
//     accumulate(request, equations)      Makes a pass, fills in the NormalEquations, and returns the PassStatistics.
//     exclude_dependent_columns(norms, equations)   Removes from the factor each column that earlier ones explain.
//     estimate_eta_change(step)           About the largest |z'step| over the rows.
//     get_penalty()                       A QuadraticPenalty to add to the system, or null.
//     get_rows()                          Its reader, which loads the rows in blocks with eta = offset + Z beta:
//       sum(beta, work)                     Adds up work(block). The result has +=, and its default value is neutral.
//       visit_while(beta, work)             Calls work(block) in order, until it returns false.
//
// With an empty beta a reader loads the response alone: eta is the offset, and separated rows keep their weights.

namespace wilks::internal {

/// The arrays of a block of consecutive rows. Each is padded to a multiple of max_lane_count, with rows of weight 0.
///
/// A reader's Block adds `row_count`, and three operations on its rows of Z: multiply, copy_row and find_row_sizes.
template <Scalar T>
struct RowArrays {
  static constexpr Index array_count = 19;

  /// Takes that many arrays of `capacity` entries from `memory`.
  void assign(T* memory, Index capacity) {
    const auto at = [=](Index index) { return memory + index * capacity; };
    y = at(0), weight = at(1), eta = at(2);
    mean = {at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10)};
    fit = {at(11), at(12), at(13), at(14)};
    score = at(15), working_weight = at(16), scratch[0] = at(17), scratch[1] = at(18);
  }

  const Data<T>* batch = nullptr;  ///< All the rows, or the batch of a RowSource that holds this block.
  Index batch_offset = 0;          ///< The number of rows before that batch.
  Index first_row = 0;             ///< In the batch.

  // Set by the reader.
  T* y;
  T* weight;  ///< Prior weight times frequency times trials, or 0 if separated. A row of weight 0 may hold anything.
  T* eta;

  // Set by GlmLikelihood::evaluate_rows, for a weight of 1.
  Mean<T*> mean;
  RowFit<T*> fit;

  // Set by the function that a pass is given. Both must be 0 in rows of weight 0.
  T* score;           ///< u
  T* working_weight;  ///< W

  T* scratch[2];
};

/// Sets to 0 the weight of each row whose eta changes along a direction of separation. `product_errors` is empty, or
/// has estimate_product_error for each direction.
template <Scalar T>
void drop_separated_rows(const Separation<T>& separation, auto& block, In<T> product_errors = {}) {
  const auto [sizes, changes] = block.scratch;
  if (separation.count > 0) block.find_row_sizes(1, sizes);
  for (Index k = 0; k < separation.count; ++k) {
    const T unit_error =
        4 * (product_errors.empty() ? estimate_product_error<T>(separation.directions.column(k)) : product_errors[k]);
    block.multiply(separation.directions.column(k), changes);
    for (Index i = 0; i < block.row_count; ++i) {
      if (abs(changes[i]) > larger(unit_error * sizes[i], T(1))) block.weight[i] = 0;
    }
  }
}

/// The scalars that a pass reduces the rows to.
template <Scalar T>
struct PassStatistics {
  T deviance = 0;
  T pearson = 0;             ///< The sum of the squared Pearson residuals.
  T working_weight_sum = 0;  ///< The sum of W.
  /// The least squared Pearson residual among rows whose y is on a bound of the mean's range.
  T min_bound_pearson = infinity<T>;
  T max_log_weight_derivative = 0;  ///< The largest |d log W / d eta| among rows whose W is not negligible.
  T penalty = 0;                    ///< On the scale of the deviance.

  PassStatistics& operator+=(const PassStatistics& other) {
    deviance += other.deviance;
    pearson += other.pearson;
    working_weight_sum += other.working_weight_sum;
    min_bound_pearson = smaller(min_bound_pearson, other.min_bound_pearson);
    max_log_weight_derivative = larger(max_log_weight_derivative, other.max_log_weight_derivative);
    return *this;
  }
};

/// The penalty beta' S beta on the deviance, given by the rows of a matrix B with S = B'B. A row has adjacent nonzero
/// entries, so S may be diagonal, banded, or a sum of blocks that overlap.
/// A call visits each row.
template <Scalar T>
using QuadraticPenalty = StoredFunctionRef<void(FunctionRef<void(Index first_column, In<T> entries)> visit)>;

enum class Factorization {
  none,            ///< Only the score is summed, and the previous factor is kept.
  approximate,     ///< The score and Z'WZ may be summed in single precision.
  exact,           ///< By Cholesky, or by QR where that is too inaccurate. QR requires W >= 0.
  rank_revealing,  ///< As exact, but columns that are exactly dependent may be excluded.
};

template <Scalar T, class Block>
struct PassRequest {
  In<T> beta;
  FunctionRef<PassStatistics<T>(Block&)> compute_weights;  ///< Sets the block's u and W.
  Factorization factorization = Factorization::exact;
  /// If Cholesky fails, the pass is repeated by QR only where the penalized deviance is at most this.
  T qr_cutoff = infinity<T>;
};

/// The system of a step, in factored form.
template <Scalar T>
struct NormalEquations {
  constexpr NormalEquations(Index column_count, Workspace& workspace)
      : is_excluded(workspace.allocate<bool>(column_count)),
        score(workspace.allocate<T>(column_count)),
        column_norms(workspace.allocate<T>(column_count)) {}

  /// Whether the matrix is too ill-conditioned for Cholesky, so that the next factorization will be by QR.
  bool needs_qr() const { return condition > max_cholesky_condition; }

  MatrixView<T> get_factor() const { return augmented_factor.block(0, 0, score.size(), score.size()); }
  FactorView<T> get_factor_view() const { return {get_factor(), arrow}; }
  Out<T> get_last_column() const {
    return arrow ? arrow->right_side : augmented_factor.column(score.size()).first(score.size());
  }

  /// Returns R'^-1 score, whose squared norm is the decrement. QR gives it directly, free of the rounding error of the
  /// score, which would dominate the rows of small weight.
  In<T> whiten_score() {
    if (!has_whitened_score) {
      copy_vector<T>(score, get_last_column());
      get_factor_view().solve_transposed(get_last_column());
    }
    has_whitened_score = true;
    return get_last_column();
  }

  /// Sets `step` to the solution, and returns its decrement.
  T solve(Out<T> step) {
    copy_vector<T>(whiten_score(), step);
    const T decrement = dot<T>(step, step);
    get_factor_view().solve(step);
    return decrement;
  }

  /// The norm that a column of sqrt(W) Z would have if it were not centered, which sets its rounding error.
  T get_uncentered_norm(Index column, const Scaling<T>& scaling, T working_weight_sum) const {
    return column_norms[column] + abs(scaling.center[column] * scaling.scale[column]) * sqrt(working_weight_sum);
  }

  /// Sets the fields below from a factor that QR has just made. The condition number is a lower bound: the largest
  /// squared ratio of a column's norm to its pivot.
  void describe_qr_factor() {
    is_factored = true;
    condition = 1;
    for (Index j = 0; j < score.size(); ++j) {
      column_norms[j] = get_factor_view().compute_column_norm(j);
      if (is_excluded[j]) continue;
      const T ratio = column_norms[j] / get_factor_view().get_pivot(j);
      is_factored = is_factored && is_finite(ratio);
      condition = larger(ratio * ratio, condition);
    }
  }

  // Set by the caller.
  std::span<bool> is_excluded;       ///< An excluded column has a row of zeros in R, and a step of 0.
  MatrixView<T> augmented_factor{};  ///< R, with R'R = Z'WZ + S, and one more column for the whitened score.
  [[no_unique_address]] WideOnly<ArrowFactor<T>*> arrow{};  ///< R instead, if terms are eliminated.

  // Set by the evaluator.
  std::span<T> score;         ///< Z'u - S beta
  std::span<T> column_norms;  ///< Of R.
  T condition = 1;            ///< An estimate of the condition number of R'R, scaled to a unit diagonal.
  T max_cholesky_condition = infinity<T>;
  T sum_error = 0;           ///< The relative error of the sums if they were in single precision, and otherwise 0.
  bool is_factored = false;  ///< Whether R is accurate, and has every column that is not excluded.
  bool has_whitened_score = false;
};

}  // namespace wilks::internal
