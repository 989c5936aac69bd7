#pragma once

// A Problem under a shape constraint is a convex quadratic program. A monotone curve has sign * d[j] >= 0 for every j,
// and a convex or concave one sign * e[j] >= 0. Write those as slacks s = Gx >= 0, with Lagrange multipliers z >= 0.
//
// The solver is Mehrotra's predictor-corrector interior-point method (Nocedal and Wright 2006, section 16.6). Newton's
// step toward s z = t is a least squares problem: the rows of the Problem with their residuals as responses, and row j
// of G with the weight z / s and the response t / z - (Gx - s). Each row of G involves one interval's unknowns, so a
// step costs O(knots). An active-set method would need a step for each constraint that changes.

#include "curve.hpp"
#include "factorization.hpp"

namespace wilks::internal::splines {

template <Scalar T>
class InteriorPoint {
 public:
  /// What belongs to constraint j, and to the data row and the penalty row of that number.
  struct RowState {
    T slack, multiplier;
    T target;  ///< t, the product of those two that the step aims at.
    T slack_step;
    T data_residual, penalty_residual;
  };

  /// `states` has an entry for each coefficient.
  InteriorPoint(const Problem<T>& problem, SplineShape shape, T lambda, Pivots<T> pivots, std::span<RowState> states)
      : problem_(problem),
        lambda_(lambda),
        sign_(get_shape_sign<T>(shape)),
        is_monotone_(is_monotone(shape)),
        pivots_(pivots),
        states_(states) {}

  /// Iterates from x = 0 until the duality gap is at the level of rounding, and returns whether it got there.
  ///
  /// After that, `factorize` gives the factor of the solution. In it the weight z / s holds each active constraint at
  /// 0, and is negligible for the others.
  bool minimize();

  /// Writes the pivots, and returns the triangle at the last knot.
  BandTriangle<T> factorize() const;

  Index get_constraint_count() const { return problem_.knots.size() + Index{is_monotone_}; }

  /// The row of constraint `index` on the unknowns of interval `index`, or of the last knot.
  BandRow<T> get_constraint_row(Index index) const;

 private:
  void reset_responses();
  T get_multiplier_step(const RowState& state) const;
  T compute_gap(T step_length) const;
  T find_max_step_length() const;
  void substitute(const BandTriangle<T>& last, T step_length);

  const Problem<T>& problem_;
  T lambda_, sign_;
  T infeasibility_ = 0;  // s - Gx, which is the same for every constraint.
  bool is_monotone_;
  Pivots<T> pivots_;
  std::span<RowState> states_;
};

}  // namespace wilks::internal::splines
