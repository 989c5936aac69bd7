#include "cyclic_problem.hpp"

#include "../../linalg/compensated_sum.hpp"
#include "../../linalg/simd/elementary.hpp"

namespace wilks::internal::splines {
namespace {

/// Writes the multiplier of each row's error in the change of f, f' or f'' over the period, for `order` 0, 1 or 2, and
/// returns the estimate of that change. This is back substitution transposed, so it runs from left to right.
///
/// The change of f is the sum of slope_gap d, and that of f' the sum of curvature_gap e. Those do not cancel when
/// lambda is large, as the differences of the end values would.
template <Scalar T>
T expand_constraint(const Problem<T>& problem, Pivots<T> pivots, const BandTriangle<T>& last, Index order,
                    Out<T> multipliers) {
  const Index last_knot = problem.intervals();
  CompensatedSum<T> estimate;
  T on[3] = {0, 0, T(order == 2 ? -1 : 0)};  // The multipliers of (c, d, e) at the current knot.
  for (Index j = 0; j < last_knot; ++j) {
    const IntervalData<T>& interval_data = problem.interval_table[j];
    const Pivot<T> pivot = pivots.get(j);
    on[1] += (T(order == 0) - on[0]) * interval_data.slope_gap;
    const T on_e = multipliers[j] = on[2] + (T(order == 1) - on[1]) * interval_data.curvature_gap;
    estimate.add(on_e * pivot.response);
    on[0] -= on_e * pivot.on_c;
    on[1] -= on_e * pivot.on_d;
    on[2] = -on_e * pivot.on_e;
  }
  const IntervalData<T>* end = &problem.interval_table[last_knot];
  if (order == 0) on[1] += end[0].slope_gap + end[1].slope_gap;
  on[2] += order == 0 ? end[1].slope_gap * end[0].curvature_gap : order == 1 ? end[0].curvature_gap : 1;
  for (Index k = 0; k < 3; ++k) {
    multipliers[last_knot + k] = on[k];
    estimate.add(on[k] * last.rows[k].response);
    for (Index later = k + 1; later < 3; ++later) on[later] -= on[k] * last.rows[k].entries[later];
  }
  return estimate.total;
}

}  // namespace

template <Scalar T>
BandTriangle<T> factorize(const CyclicProblem<T>& problem, const T& lambda, Pivots<T> pivots) {
  BandTriangle<T> last = factorize<T>(static_cast<const Problem<T>&>(problem), lambda, pivots);
  const Index last_knot = problem.intervals(), size = problem.data.size();
  const auto get_weight = [&](Index j) {
    return j < last_knot ? pivots.get(j).weight : last.rows[j - last_knot].weight;
  };
  const MatrixView<T> directions = problem.arrays.directions;
  const auto compute_covariance = [&](Index a, Index b) {
    CompensatedSum<T> sum;
    for (Index j = 0; j < size; ++j) sum.add(directions(j, a) * get_weight(j) * directions(j, b));
    return sum.total;
  };

  for (Index k = 0; k < cyclic_constraint_count; ++k) {
    // The responses already satisfy the earlier constraints, so orthogonalization does not change this estimate.
    const T estimate = expand_constraint<T>(problem, pivots, last, k, directions.column(k));
    for (Index j = 0; j < size; ++j) directions(j, k) /= get_weight(j);
    for (Index step = 0; step < 2 * k; ++step) {  // The second pass removes the rounding error of the first.
      const T projection = compute_covariance(k, step % k);
      for (Index j = 0; j < size; ++j) directions(j, k) -= projection * directions(j, step % k);
    }
    const T std_error = sqrt(problem.arrays.variances[k] = compute_covariance(k, k)), score = estimate / std_error;
    last.residual_sum_of_squares += score * score;
    for (Index j = 0; j < size; ++j) {
      directions(j, k) /= std_error;
      (j < last_knot ? pivots.get_response(j) : last.rows[j - last_knot].response) -= score * directions(j, k);
    }
  }
  return last;
}

/// Under the prior, e[j] + penalty_link e[j+1] are the independent errors.
template <Scalar T>
T CyclicProblem<T>::compute_log_determinant_ratio(T lambda) const {
  T in_slope = 0, in_curvature = -1, slope_variance = 0, curvature_variance = 0, covariance = 0;
  for (Index j = 0; j < this->knots.size(); ++j) {
    const IntervalData<T>& interval_data = this->interval_table[j];
    in_slope += interval_data.curvature_gap;
    if (j == this->intervals()) in_curvature += 1;
    slope_variance += in_slope * in_slope / interval_data.penalty_weight;
    curvature_variance += in_curvature * in_curvature / interval_data.penalty_weight;
    covariance += in_slope * in_curvature / interval_data.penalty_weight;
    in_slope *= -interval_data.penalty_link;
    in_curvature *= -interval_data.penalty_link;
  }
  return log(arrays.variances[0]) + log(arrays.variances[1] * lambda / slope_variance) +
         log(arrays.variances[2] * lambda / (curvature_variance - covariance * covariance / slope_variance));
}

template <Scalar T>
CyclicSolution<T>::CyclicSolution(const CyclicProblem<T>& problem, const BandTriangle<T>& last)
    : Base(last), directions_(problem.arrays.directions), interval_(problem.intervals()) {
  BandTriangle<T> triangle = last;
  for (Index k = 0; k < cyclic_constraint_count; ++k) {
    for (Index row = 0; row < 3; ++row) triangle.rows[row].response = directions_(interval_ + row, k);
    changes_[k] = Unknowns<T>::solve_last_knot(triangle);
  }
}

template <Scalar T>
void CyclicSolution<T>::step_left(Pivot<T> pivot, const IntervalData<T>& interval_data) {
  Base::step_left(pivot, interval_data);
  --interval_;
  for (Index k = 0; k < cyclic_constraint_count; ++k) {
    pivot.response = directions_(interval_, k);
    changes_[k].step_left(pivot, interval_data);
    this->c.errors[4 + k] = changes_[k].c;
    this->d.errors[4 + k] = changes_[k].d;
    this->e.errors[4 + k] = changes_[k].e;
    this->next_e.errors[4 + k] = changes_[k].next_e;
  }
}

template BandTriangle<float> factorize(const CyclicProblem<float>&, const float&, Pivots<float>);
template BandTriangle<double> factorize(const CyclicProblem<double>&, const double&, Pivots<double>);
template struct CyclicProblem<float>;
template struct CyclicProblem<double>;
template class CyclicSolution<float>;
template class CyclicSolution<double>;

}  // namespace wilks::internal::splines
