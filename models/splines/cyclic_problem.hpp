#pragma once

// A cyclic spline is a spline whose value, slope and curvature are equal at the two end knots: three linear constraints
// g = 0. Its posterior is that of the unconstrained Problem conditioned on them, which still costs O(knots).
//
// Row j of the factor has an independent error of variance 1 / weight[j], and each g is its estimate plus a combination
// of those errors. Gram-Schmidt makes the three combinations independent, with variance 1. Conditioning on each then
// moves the estimate along one direction, and subtracts the outer product of that direction from the covariance.

#include "cyclic_spline.hpp"
#include "solution.hpp"

namespace wilks::internal::splines {

inline constexpr Index cyclic_constraint_count = 3;

template <Scalar T>
struct CyclicProblem : Problem<T> {
  static constexpr bool is_cyclic = true;
  static constexpr T min_df = 1;

  CyclicArrays<T> arrays;  ///< `factorize` overwrites the directions and variances.

  T get_max_df() const { return T(std::min(this->sample.distinct, this->intervals())); }

  /// The constraints' term in the REML score: the log determinant of their posterior covariance, less that of the prior
  /// covariance of the two that involve only f''. `factorize` must have been called with this `lambda`.
  T compute_log_determinant_ratio(T lambda) const;
};

/// Factorizes the unconstrained problem, and changes the factor's responses and residual to those of the cyclic spline.
template <Scalar T>
BandTriangle<T> factorize(const CyclicProblem<T>& problem, const T& lambda, Pivots<T> pivots);

/// A Solution whose variables have three further errors, their changes along the three directions.
template <Scalar T>
class CyclicSolution : public Solution<T, 4 + cyclic_constraint_count> {
  using Base = Solution<T, 4 + cyclic_constraint_count>;

 public:
  using typename Base::Variable;

  CyclicSolution(const CyclicProblem<T>& problem, const BandTriangle<T>& last);

  void step_left(Pivot<T> pivot, const IntervalData<T>& interval_data);

  T covariance(const Variable& a, const Variable& b) const {
    return Base::covariance(a, b) - a.errors[4] * b.errors[4] - a.errors[5] * b.errors[5] - a.errors[6] * b.errors[6];
  }
  T leverage(const Variable& fit, T weight) const { return std::clamp<T>(weight * covariance(fit, fit), 0, 1); }

 private:
  MatrixView<const T> directions_;
  Index interval_;
  Unknowns<T> changes_[cyclic_constraint_count];
};

template <Scalar T>
CyclicSolution<T> start_solution(const CyclicProblem<T>& problem, const BandTriangle<T>& last) {
  return {problem, last};
}

}  // namespace wilks::internal::splines
