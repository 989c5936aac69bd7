#include "write_curve.hpp"

#include "cyclic_problem.hpp"

namespace wilks::internal::splines {
namespace {

/// Undoes the divided differences. Each interval writes what starts with it, and the last also what remains.
template <Scalar T, class SolutionType>
void write_interval(const Problem<T>& problem, Index j, const SolutionType& solution, T variance,
                    const CurveArrays<T>& arrays, SplineCurve<T>* curve) {
  using Variable = typename SolutionType::Variable;
  const IntervalData<T>* interval_data = &problem.interval_table[j];
  const Variable* e[2] = {&solution.e, &solution.next_e};
  Variable d[3] = {solution.d}, c[4] = {solution.c};
  for (Index k = 0; k < 3; ++k) {
    c[k + 1] = c[k];
    c[k + 1].add(interval_data[k].slope_gap, d[k]);
    if (k == 2) break;
    d[k + 1] = d[k];
    d[k + 1].add(interval_data[k].curvature_gap, *e[k]);
  }

  const T spread = problem.sample.spread, range = problem.sample.range;
  const auto covariance = [&](const Variable& a, const Variable& b) { return variance * solution.covariance(a, b); };
  const bool is_last = j + 1 == problem.intervals();
  for (Index a = 0; a < (is_last ? band_width : 1); ++a) {
    arrays.coefficients[j + a] = problem.sample.center + spread * c[a].value;
    if (a < 3) arrays.slopes[j + a] = spread * d[a].value / range;
    if (a < 2) arrays.curvatures[j + a] = spread * e[a]->value / range / range;
    for (Index k = 0; k < band_width && curve != nullptr; ++k) {
      arrays.covariance[band_width * (j + a) + k] = a + k < band_width ? covariance(c[a], c[a + k]) : 0;
    }
  }
  if (curve == nullptr) return;
  if (j == 0) curve->ends[0] = {covariance(c[0], d[0]) / range, covariance(d[0], d[0]) / range / range};
  if (is_last) curve->ends[1] = {covariance(c[3], d[2]) / range, covariance(d[2], d[2]) / range / range};
}

template <Scalar T, class SolutionType>
void write_rows(const Problem<T>& problem, Index j, const SolutionType& solution, const SplineOptions<T>& options) {
  const Sample<T>& sample = problem.sample;
  const KnotInterval<T> basis(problem.knots, j);
  for (const auto& [x, row] : problem.rows_of(j)) {
    const auto fit = solution.times(problem.in_differences(j, basis.cubic(x)).data());
    if (!options.fitted.empty()) options.fitted[row] = sample.center + sample.spread * fit.value;
    if (!options.leverages.empty())
      options.leverages[row] = solution.leverage(fit, sample.total_weight(row)) / sample.copies(row);
  }
}

}  // namespace

template <Scalar T, class ProblemType>
void write_curve(const ProblemType& problem, const BandTriangle<T>& last, T variance, const SplineOptions<T>& options,
                 T* pivots, const CurveArrays<T>& arrays, SplineCurve<T>* curve) {
  const Pivots<T> factor{pivots};
  auto solution = start_solution(problem, last);
  for (Index j = problem.intervals(); j-- > 0;) {
    solution.step_left(factor.get(j), problem.interval_table[j]);
    write_interval(problem, j, solution, variance, arrays, curve);
    if (options.has_row_outputs()) write_rows(problem, j, solution, options);
  }
}

template void write_curve(const Problem<float>&, const BandTriangle<float>&, float, const SplineOptions<float>&, float*,
                          const CurveArrays<float>&, SplineCurve<float>*);
template void write_curve(const Problem<double>&, const BandTriangle<double>&, double, const SplineOptions<double>&,
                          double*, const CurveArrays<double>&, SplineCurve<double>*);
template void write_curve(const CyclicProblem<float>&, const BandTriangle<float>&, float, const SplineOptions<float>&,
                          float*, const CurveArrays<float>&, SplineCurve<float>*);
template void write_curve(const CyclicProblem<double>&, const BandTriangle<double>&, double,
                          const SplineOptions<double>&, double*, const CurveArrays<double>&, SplineCurve<double>*);

}  // namespace wilks::internal::splines
