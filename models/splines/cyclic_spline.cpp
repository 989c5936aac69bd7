#include "cyclic_spline.hpp"

#include "cyclic_problem.hpp"
#include "driver.hpp"

namespace wilks {
namespace internal::splines {
namespace {

template <Scalar T>
struct CyclicVariant : PlainVariant<T> {
  using ProblemType = CyclicProblem<T>;
  static constexpr Index added_knot_count = 2;

  SplinePeriod<T> period;
  CyclicArrays<T> arrays{};

  void allocate_scratch(Index row_count, Index knot_count, Workspace& workspace) {
    arrays = {row_count, knot_count, workspace};
  }

  /// Returns the x in [lower, upper) with the same phase. A value that is not finite stays so, for sort_sample to
  /// reject.
  T wrap_value(T x) const {
    if (period.lower <= x && x < period.upper) return x;
    const T wrapped = wrap_into_period(x, period.lower, period.upper);
    return wrapped < period.lower || wrapped >= period.upper ? period.lower : wrapped;
  }

  WILKS_NOINLINE Result<void> set_up_problem(CyclicProblem<T>& problem, In<T> x, In<T> y,
                                             const SplineOptions<T>& options, Out<T> knots,
                                             const ScratchArrays<T>& scratch) const {
    const T length = period.upper - period.lower;
    if (!(length > 0 && is_finite(length))) {
      return make_error(Error::Code::bad_option, "the limits of the period must be finite, with the lower one first");
    }
    for (Index row = 0; row < x.size(); ++row) arrays.wrapped_x[row] = wrap_value(x[row]);
    const Result<Index> count =
        sort_and_choose_knots<T>(problem, arrays.wrapped_x, y, options, knots.subspan(1), scratch);
    if (!count) return count.error();
    if (problem.sample.range < epsilon_to<T>(1, 3) * length) {
      return make_error(
          Error::Code::bad_value,
          "x covers too little of the period for this precision: check that the limits are in the units of x");
    }

    // The limits replace an end knot that is within the pooling tolerance.
    Index end = *count + 1;
    if (period.upper - knots[end - 1] >= problem.sample.tolerance) ++end;
    if (knots[1] - period.lower < problem.sample.tolerance) {
      for (Index j = 1; j < *count; ++j) knots[j] = knots[j + 1];
      --end;
    }
    knots[0] = period.lower;
    knots[end - 1] = period.upper;
    if (end < 3)
      return make_error(Error::Code::bad_option, "a cyclic spline needs at least one knot inside the period");
    problem.sample.range = length;
    problem.arrays = arrays;
    reduce_on_knots<T>(problem, knots.first(end), scratch, options.executor);
    return {};
  }

  static Result<void> write_fit(const CyclicProblem<T>& problem, const LambdaEvaluation<T>& trial,
                                const SplineOptions<T>& options, T* pivots, const CurveArrays<T>& curve_arrays,
                                SplineFit<T>& fit) {
    fit.curve.shape = SplineShape::cyclic;
    return PlainVariant<T>::write_fit(problem, trial, options, pivots, curve_arrays, fit);
  }
};

}  // namespace
}  // namespace internal::splines

template <Scalar T>
Result<SplineFit<T>> fit_cyclic_spline(In<T> x, In<T> y, SplinePeriod<T> period, const SplineOptions<T>& options,
                                       Workspace& workspace) {
  return internal::splines::fit_variant<T>(x, y, options, internal::splines::CyclicVariant<T>{{}, period}, workspace);
}

template Result<SplineFit<float>> fit_cyclic_spline<float>(In<float>, In<float>, SplinePeriod<float>,
                                                           const SplineOptions<float>&, Workspace&);
template Result<SplineFit<double>> fit_cyclic_spline<double>(In<double>, In<double>, SplinePeriod<double>,
                                                             const SplineOptions<double>&, Workspace&);

}  // namespace wilks
