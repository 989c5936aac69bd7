#pragma once

#include "score.hpp"

namespace wilks {

/// Whether a search for the smoothness ended at one end of its range.
enum class SplineLimit {
  none,
  straight_line,  ///< For a cyclic spline, a constant.
  roughest,       ///< Interpolation, or as near to it as the knots or the precision allow.
};

namespace internal::splines {

/// Finds lambda for a problem. Nothing here depends on the units of x, y or the weights.
template <Scalar T, class ProblemType>
class Search {
 public:
  struct Selection {
    T lambda;
    SplineLimit limit;
  };

  /// `pivots` and `trials`, which holds two batches, are scratch.
  Search(const ProblemType& problem, SplineCriterion criterion, Out<T> pivots, std::span<LambdaEvaluation<T>> trials);

  /// A lambda that is safe to compute with and gives the fit at `lambda`. It differs only where the fit has reached
  /// one of its two limits.
  T get_equivalent_lambda(T lambda) const;

  /// Whether a lambda is below the range of `best`. There the penalty no longer bounds the condition number.
  bool is_below_search_range(T lambda) const { return lambda < min_lambda_; }

  /// The lambda at the global minimum of the criterion.
  Result<Selection> best() const;

  Result<Selection> with_df(T df) const;

 private:
  /// Three trials in decreasing order of lambda, with the lowest score in the middle. At a limit, two are the same.
  struct Bracket {
    LambdaEvaluation<T> higher_lambda, lowest, lower_lambda;
  };

  T within_range(T lambda) const { return smaller(larger(lambda, min_lambda_), max_lambda_); }
  T compute_df(T lambda) const;
  T find_unpenalized_limit() const;
  void refine_bracket(const Bracket& start, Bracket& best) const;
  Result<Selection> select_result(const Bracket& best, const LambdaEvaluation<T>& end) const;
  SplineLimit limit_at(const LambdaEvaluation<T>& trial) const;

  const ProblemType& problem_;
  SplineCriterion criterion_;
  Out<T> pivots_;
  std::span<LambdaEvaluation<T>> trials_;
  T min_lambda_, max_lambda_;
};

}  // namespace internal::splines
}  // namespace wilks
