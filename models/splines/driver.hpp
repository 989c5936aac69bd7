#pragma once

// The steps that the plain, constrained and cyclic splines share. Each is a Variant of compute_spline_fit, so a program
// links only those that it calls.

#include <algorithm>

#include "../../linalg/simd/elementary.hpp"
#include "factorization.hpp"
#include "smoothing_spline.hpp"

namespace wilks::internal::splines {

template <Scalar T>
inline constexpr T log_256 = T(5.545177444479562);

inline Error make_frequency_error() {
  return make_error(
      Error::Code::bad_value,
      "the frequencies sum to less than the curve's degrees of freedom: give counts of rows, or pass them as weights");
}

template <Scalar T>
Result<void> check_spline_options(Index rows, Index responses, const SplineOptions<T>& options) {
  if (responses != rows) return make_error(Error::Code::bad_size, "x and y differ in length");
  if (rows >= ~std::uint32_t{0}) return make_error(Error::Code::bad_size, "a spline takes fewer than 2^32 - 1 rows");
  for (const Index size :
       {options.weights.size(), options.frequencies.size(), options.fitted.size(), options.leverages.size()}) {
    if (size == 0 || size == rows) continue;
    return make_error(Error::Code::bad_size,
                      "weights, frequencies, fitted and leverages must be empty or as long as x");
  }
  const auto bad_option = [](const char* message) { return make_error(Error::Code::bad_option, message); };
  if (options.spar.has_value() + options.lambda.has_value() + options.df.has_value() > 1) {
    return bad_option("give only one of spar, lambda and df");
  }
  if ((options.knot_count > 0) + options.all_knots + !options.knots.empty() > 1) {
    return bad_option("give only one of a number of knots, all knots and your own knots");
  }
  if (options.spar && is_nan(*options.spar)) return bad_option("spar is not a number");
  if (options.lambda && !(*options.lambda >= 0)) return bad_option("lambda must be a number that is not negative");
  return {};
}

template <Scalar T, class SearchType>
Result<typename SearchType::Selection> choose_lambda(const SearchType& search, T trace_ratio,
                                                     const SplineOptions<T>& options) {
  if (options.searches()) return search.best();
  if (options.df) return search.with_df(*options.df);
  const T lambda = options.lambda ? *options.lambda : trace_ratio * exp(log_256<T> * (3 * *options.spar - 1));
  return typename SearchType::Selection{lambda, SplineLimit::none};
}

/// The statistics of a fit, in the units of the data.
template <Scalar T>
void summarize_trial(const Sample<T>& sample, const LambdaEvaluation<T>& trial, SplineFit<T>& fit) {
  const T squares = trial.residual_squares * sample.mean_weight;
  const T freedom = sample.count - trial.df;
  fit.df = trial.df;
  fit.criterion = trial.score * sample.spread * sample.spread;
  fit.residual_sum_of_squares = squares * sample.spread * sample.spread;
  fit.sigma =
      freedom > min_residual_freedom<T> * sample.count ? sample.spread * sqrt(squares / freedom) : not_a_number<T>;
  fit.observations = sample.count;
  fit.distinct = sample.distinct;
}

/// A zero-weight row has no leverage, and the curve's value at its x.
template <Scalar T>
void write_zero_weight_rows(In<T> x, const Sample<T>& sample, const SplineCurve<T>& curve,
                            const SplineOptions<T>& options) {
  for (Index row = 0; row < x.size(); ++row) {
    if (sample.weight(row) > 0 && sample.copies(row) > 0) continue;
    if (!options.fitted.empty()) options.fitted[row] = curve.value(x[row]);
    if (!options.leverages.empty()) options.leverages[row] = 0;
  }
}

/// An almost unpenalized curve can have huge coefficients, which cancel at the rows. Returns whether the rounding error
/// of that cancellation is small beside the spread of y.
template <Scalar T>
bool is_accurate(const Sample<T>& sample, const SplineCurve<T>& curve) {
  return std::ranges::all_of(curve.coefficients, [&](T coefficient) {
    return abs(coefficient - sample.center) * epsilon<T> <= epsilon_to<T>(1, 3) * sample.spread;
  });
}

/// Fills in the sample and the knots, and returns the knot count.
template <Scalar T>
Result<Index> sort_and_choose_knots(Problem<T>& problem, In<T> x, In<T> y, const SplineOptions<T>& options,
                                    Out<T> knots, const ScratchArrays<T>& scratch) {
  const Result<Sample<T>> sample = sort_sample<T>(x, y, options, scratch.sorted, scratch.sort_buffer);
  if (!sample) return sample.error();
  problem.sample = *sample;
  return choose_knots<T>(problem.sample, options, knots);
}

template <Scalar T>
void reduce_on_knots(Problem<T>& problem, In<T> knots, const ScratchArrays<T>& scratch, Executor* executor) {
  problem.knots = knots;
  problem.interval_table = scratch.interval_table.first(basis_size(knots.size()));
  problem.data = scratch.data.first(basis_size(knots.size()));
  reduce(problem, scratch.triangles, executor);
}

/// Factorizes the problem at `lambda`, and writes its curve. Its stack frame stays apart from that of the search.
template <Scalar T, class ProblemType>
WILKS_NOINLINE void solve_and_write_curve(const ProblemType& problem, T lambda, T variance,
                                          const SplineOptions<T>& options, T* pivots, const CurveArrays<T>& arrays,
                                          SplineCurve<T>& curve) {
  const Index size = problem.data.size();
  curve.knots = problem.knots;
  curve.coefficients = arrays.coefficients.first(size);
  curve.slopes = arrays.slopes.first(size - 1);
  curve.curvatures = arrays.curvatures.first(size - 2);
  curve.covariance = arrays.covariance.first(band_width * size);
  write_curve(problem, factorize(problem, lambda, Pivots<T>{pivots}), variance, options, pivots, arrays, &curve);
}

/// The plain spline. Other variants replace some of its members.
template <Scalar T>
struct PlainVariant {
  using ProblemType = Problem<T>;
  static constexpr Index added_knot_count = 0;

  void allocate_scratch(Index /*row_count*/, Index /*knot_count*/, Workspace& /*workspace*/) {}

  /// Out of line, so that its stack is free again before the search.
  WILKS_NOINLINE static Result<void> set_up_problem(Problem<T>& problem, In<T> x, In<T> y,
                                                    const SplineOptions<T>& options, Out<T> knots,
                                                    const ScratchArrays<T>& scratch) {
    const Result<Index> count = sort_and_choose_knots<T>(problem, x, y, options, knots, scratch);
    if (!count) return count.error();
    reduce_on_knots<T>(problem, knots.first(*count), scratch, options.executor);
    return {};
  }

  /// Writes `fit.curve` and the statistics for the selected lambda.
  template <class AnyProblem>
  static Result<void> write_fit(const AnyProblem& problem, const LambdaEvaluation<T>& trial,
                                const SplineOptions<T>& options, T* pivots, const CurveArrays<T>& arrays,
                                SplineFit<T>& fit) {
    summarize_trial(problem.sample, trial, fit);
    const T variance = fit.sigma * fit.sigma / problem.sample.mean_weight;
    solve_and_write_curve(problem, trial.lambda, variance, options, pivots, arrays, fit.curve);
    return {};
  }
};

template <Scalar T, class Variant>
Result<void> compute_spline_fit(In<T> x, In<T> y, const SplineOptions<T>& options, Variant variant,
                                Workspace& workspace, SplineFit<T>& fit) {
  if (const auto checked = check_spline_options(x.size(), y.size(), options); !checked) return checked.error();
  Workspace borrowed = workspace;
  const Index knot_capacity = add_sizes(max_knot_count(x.size(), options), Variant::added_knot_count);
  const CurveArrays<T> arrays(knot_capacity, borrowed);
  const Index result_bytes = borrowed.used() - workspace.used();
  const ScratchArrays<T> scratch(x.size(), knot_capacity, options, borrowed);
  variant.allocate_scratch(x.size(), knot_capacity, borrowed);
  if (borrowed.has_overflowed()) return workspace_too_small;

  const CancellationLatch latch(options.should_continue);
  typename Variant::ProblemType problem;
  problem.should_continue = latch.get_callback();
  if (const auto done = variant.set_up_problem(problem, x, y, options, arrays.knots, scratch); !done)
    return done.error();

  if (problem.sample.count < 2) return make_frequency_error();

  const Search<T, typename Variant::ProblemType> search(problem, options.criterion, scratch.pivots, scratch.trials);
  const auto found = choose_lambda(search, problem.trace_ratio, options);
  if (!found) return latch.check().error_or(found.error());
  LambdaEvaluation<T> trial{search.get_equivalent_lambda(found->lambda)};
  evaluate_lambdas<T>(problem, options.criterion, scratch.pivots, {&trial, 1});
  if (const Result<void> completed = latch.check(); !completed) return completed.error();
  if (!is_finite(trial.df) || !is_finite(trial.residual_squares)) {
    return make_error(Error::Code::not_determined, "the weights or the gaps in x are too uneven for this precision");
  }
  if (!options.frequencies.empty() && trial.df > problem.sample.count * (1 + sqrt(epsilon<T>))) {
    return make_frequency_error();
  }

  fit.lambda = found->lambda;
  fit.spar = options.spar ? *options.spar : ((log(fit.lambda) - log(problem.trace_ratio)) / log_256<T> + 1) / 3;
  fit.limit = found->limit;
  if (const auto done = variant.write_fit(problem, trial, options, scratch.pivots.data(), arrays, fit); !done)
    return done.error();
  if (search.is_below_search_range(trial.lambda) && !is_accurate(problem.sample, fit.curve)) {
    return Error{
        Error::Code::not_determined,
        "the knots are too ill-conditioned for so small a lambda: use fewer knots, all knots or a larger lambda"};
  }
  if (options.has_row_outputs()) write_zero_weight_rows<T>(x, problem.sample, fit.curve, options);
  workspace.allocate<std::byte>(result_bytes);
  return {};
}

/// The fit is written in the caller's result, which saves a copy of it on the stack.
template <Scalar T, class Variant>
WILKS_ALWAYS_INLINE Result<SplineFit<T>> fit_variant(In<T> x, In<T> y, const SplineOptions<T>& options, Variant variant,
                                                     Workspace& workspace) {
  Result<SplineFit<T>> fit(std::in_place);
  if (const Result<void> done = compute_spline_fit<T>(x, y, options, variant, workspace, *fit); !done)
    fit = done.error();
  return fit;
}

}  // namespace wilks::internal::splines
