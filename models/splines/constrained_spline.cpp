#include "constrained_spline.hpp"

#include "../../linalg/compensated_sum.hpp"
#include "driver.hpp"
#include "interior_point.hpp"
#include "solution.hpp"

namespace wilks {
namespace internal::splines {
namespace {

template <Scalar T>
struct ConstrainedVariant : PlainVariant<T> {
  using RowState = typename InteriorPoint<T>::RowState;
  static_assert(sizeof(RowState) == sizeof(T[6]));

  SplineShape shape;
  RowState* states = nullptr;

  void allocate_scratch(Index /*row_count*/, Index knot_count, Workspace& workspace) {
    states = workspace.allocate<RowState>(basis_size(knot_count)).data();
  }

  bool is_feasible(const SplineCurve<T>& curve) const {
    for (const T derivative : is_monotone(shape) ? curve.slopes : curve.curvatures) {
      if (get_shape_sign<T>(shape) * derivative < 0) return false;
    }
    return true;
  }

  /// Sets the df and the residual sum of squares from the solver's final factor, and sets the slack of each active
  /// constraint to 0. The leverage of a constraint's row tends to 1 if it is active, and otherwise to 0.
  WILKS_NOINLINE void evaluate_solution(const Problem<T>& problem, const InteriorPoint<T>& solver,
                                        const BandTriangle<T>& last, Pivots<T> pivots,
                                        LambdaEvaluation<T>& trial) const {
    Solution<T> solution(last);
    CompensatedSum<T> df, squares;
    for (Index j = solver.get_constraint_count(); j-- > 0;) {
      if (j < problem.intervals()) {
        solution.step_left(pivots.get(j), problem.interval_table[j]);
        for (const BandRow<T>& row : problem.data_of(j)) {
          const RandomVariable<T> fit = solution.times(row.entries);
          df.add(solution.leverage(fit, row.weight));
          squares.add(row.weight * (row.response - fit.value) * (row.response - fit.value));
        }
      }
      const BandRow<T> row = solver.get_constraint_row(j);
      if (solution.leverage(solution.times(row.entries), row.weight) > T(0.999)) states[j].slack = 0;
    }
    trial.df = df.total;
    trial.residual_squares = squares.total + problem.residual_sum_of_squares;
  }

  /// Makes the constraint hold without rounding error in the coefficients of the derivative, and of its integral.
  void remove_rounding_violations(Index constraint_count, const CurveArrays<T>& arrays) const {
    const T sign = get_shape_sign<T>(shape);
    T* const derivatives = (is_monotone(shape) ? arrays.slopes : arrays.curvatures).data();
    T* const integrals = (is_monotone(shape) ? arrays.coefficients : arrays.slopes).data();
    for (Index j = 0; j < constraint_count; ++j) {
      if (states[j].slack == 0 || sign * derivatives[j] < 0) derivatives[j] = 0;
      if (derivatives[j] == 0 || sign * integrals[j + 1] < sign * integrals[j]) integrals[j + 1] = integrals[j];
    }
  }

  /// Replaces the unconstrained curve and statistics, but not the covariance.
  WILKS_NOINLINE bool apply_constraint(const Problem<T>& problem, const SplineOptions<T>& options, T* pivots,
                                       const CurveArrays<T>& arrays, LambdaEvaluation<T>& trial) const {
    InteriorPoint<T> solver(problem, shape, trial.lambda, {pivots}, {states, problem.data.size()});
    if (!solver.minimize()) return false;
    const BandTriangle<T> last = solver.factorize();
    evaluate_solution(problem, solver, last, {pivots}, trial);
    write_curve<T>(problem, last, 0, options, pivots, arrays, nullptr);
    remove_rounding_violations(solver.get_constraint_count(), arrays);
    return true;
  }

  Result<void> write_fit(const Problem<T>& problem, LambdaEvaluation<T>& trial, const SplineOptions<T>& options,
                         T* pivots, const CurveArrays<T>& arrays, SplineFit<T>& fit) const {
    solve_and_write_curve(problem, trial.lambda, T(1), options, pivots, arrays, fit.curve);
    fit.curve.shape = shape;
    if (!is_feasible(fit.curve) && !apply_constraint(problem, options, pivots, arrays, trial)) {
      if (problem.is_cancelled()) return fit_cancelled;
      return make_error(Error::Code::not_determined,
                        "the shape constraint did not converge: use fewer knots or a larger lambda");
    }
    summarize_trial(problem.sample, trial, fit);
    const T variance = fit.sigma * fit.sigma / problem.sample.mean_weight;
    for (T& entry : arrays.covariance.first(fit.curve.covariance.size())) entry *= variance;
    for (auto& end : fit.curve.ends) end = {end.covariance * variance, end.slope_variance * variance};
    return {};
  }
};

}  // namespace
}  // namespace internal::splines

template <Scalar T>
Result<SplineFit<T>> fit_constrained_spline(In<T> x, In<T> y, SplineShape shape, const SplineOptions<T>& options,
                                            Workspace& workspace) {
  if (shape < SplineShape::increasing || shape > SplineShape::concave) {
    return internal::make_error(Error::Code::bad_option, "shape must be increasing, decreasing, convex or concave");
  }
  return internal::splines::fit_variant<T>(x, y, options, internal::splines::ConstrainedVariant<T>{{}, shape},
                                           workspace);
}

template Result<SplineFit<float>> fit_constrained_spline<float>(In<float>, In<float>, SplineShape,
                                                                const SplineOptions<float>&, Workspace&);
template Result<SplineFit<double>> fit_constrained_spline<double>(In<double>, In<double>, SplineShape,
                                                                  const SplineOptions<double>&, Workspace&);

}  // namespace wilks
