#include "score.hpp"

#include <algorithm>

#include "../../linalg/compensated_sum.hpp"
#include "../../linalg/simd/dispatch.hpp"
#include "../../linalg/simd/elementary.hpp"
#include "../../linalg/simd/twin.hpp"
#include "cyclic_problem.hpp"

namespace wilks::internal::splines {
namespace {

template <Numbers V>
WILKS_INLINE V usable_freedom(const V& freedom) {
  using T = ElementOf<V>;
  return select(freedom > V(min_residual_freedom<T>), freedom, V(not_a_number<T>));
}

/// Without a row, the residual at its x would be larger by the factor 1 / (1 - leverage).
template <Numbers V, Scalar T, class SolutionType>
WILKS_INLINE V left_out_squares(const Problem<T>& problem, Index interval, const SolutionType& solution) {
  const Sample<T>& sample = problem.sample;
  const KnotInterval<T> basis(problem.knots, interval);
  V sum(0);
  for (const SortItem<T>& item : problem.rows_of(interval)) {
    sample.prefetch_after(item);
    const auto [x, row] = item;
    const auto fit = solution.times(problem.in_differences(interval, basis.cubic(x)).data());
    const V leverage = solution.leverage(fit, smaller(sample.weight(row), sample.total_weight(row)));
    const V error = (V(sample.response(row)) - fit.value) / usable_freedom(V(1) - leverage);
    sum += V(sample.total_weight(row)) * error * error;
  }
  return sum;
}

/// det X'WX for the straight line, X = (1, x), from the reduced rows. On the line f(x) = x, an interval's unknowns are
/// c = the sum of the slope gaps before it, d = 1 and e = 0.
template <Scalar T>
T line_determinant(const Problem<T>& problem) {
  T total = 0, mean = 0, squares = 0, c = 0;
  for (Index j = 0; j < problem.data.size(); ++j) {
    const BandRow<T>& row = problem.data[j];
    const T one = row.entries[0];
    const T deviation = one * (c - mean) + row.entries[1];
    const T before = std::exchange(total, total + row.weight * one * one);
    const T step = deviation * (row.weight / total);
    squares += before * step * deviation;
    mean += step * one;
    if (j + 1 < problem.intervals()) c += problem.interval_table[j].slope_gap;
  }
  return total * squares;
}

/// With H the hat matrix, and det+ the product of the nonzero eigenvalues, the score is
///
///     y'W (I - H) y / (n - 2) / det+(I - H)^(1 / (n - 2)),
///     det+(I - H) = det+(lambda S) det(X'WX) / det(B'WB + lambda S).
///
/// On the divided differences both S and B'WB + lambda S are already factorized. For a cyclic spline X is a column of
/// ones, and n - 1 replaces n - 2.
template <Numbers V, class ProblemType>
WILKS_INLINE V reml_score(const ProblemType& problem, const V& lambda, Pivots<V> pivots, const BandTriangle<V>& last) {
  using T = ElementOf<V>;
  CompensatedSum<V> log_ratio;
  if constexpr (ProblemType::is_cyclic) {
    log_ratio.add(log(last.rows[0].weight * last.rows[1].weight / problem.sample.count));
    log_ratio.add(problem.compute_log_determinant_ratio(lambda));
  } else {
    log_ratio.add(log(last.rows[0].weight * last.rows[1].weight / V(line_determinant(problem))));
  }
  for (Index j = 0; j < problem.knots.size(); ++j) {
    const V weight = j < problem.intervals() ? pivots.get(j).weight : last.rows[2].weight;
    log_ratio.add(log(weight / (lambda * V(problem.interval_table[j].penalty_weight))));
  }
  const V freedom(usable_freedom(problem.sample.count - ProblemType::min_df));
  const V mean_square = (last.residual_sum_of_squares + V(problem.residual_sum_of_squares)) / freedom;
  return larger(mean_square, V(min_mean_square<T>)) * exp(log_ratio.total / freedom);
}

/// The reduced rows have the same residual sum of squares, apart from a constant, and the same sum of leverages as the
/// rows that they stand for.
template <Numbers V, Scalar T, class ProblemType>
WILKS_INLINE void score_lanes(const ProblemType& problem, SplineCriterion criterion, Pivots<V> pivots,
                              std::span<LambdaEvaluation<T>> trials) {
  T numbers[lanes<V>];
  for (Index lane = 0; lane < lanes<V>; ++lane) numbers[lane] = trials[std::min(lane, trials.size() - 1)].lambda;
  const V lambda = load<V>(numbers);

  const BandTriangle<V> last = factorize(problem, lambda, pivots);
  auto solution = start_solution(problem, last);
  CompensatedSum<V> df, squares, left_out;
  for (Index j = problem.intervals(); j-- > 0;) {
    solution.step_left(pivots.get(j), problem.interval_table[j]);
    for (const BandRow<T>& row : problem.data_of(j)) {
      const auto fit = solution.times(row.entries);
      const V residual = V(row.response) - fit.value;
      df.add(solution.leverage(fit, row.weight));
      squares.add(V(row.weight) * residual * residual);
    }
    if (criterion == SplineCriterion::leave_one_out) left_out.add(left_out_squares<V>(problem, j, solution));
  }
  squares.add(V(problem.residual_sum_of_squares));

  const V n(problem.sample.count);
  const V freedom = usable_freedom(V(1) - df.total / n);
  V score = larger(squares.total / n, V(min_mean_square<T>)) / (freedom * freedom);
  if (criterion == SplineCriterion::leave_one_out) score = larger(left_out.total / n, V(min_mean_square<T>) / freedom);
  if (criterion == SplineCriterion::reml) score = reml_score(problem, lambda, pivots, last);

  const auto report = [&](T LambdaEvaluation<T>::* field, const V& values) WILKS_KERNEL {
    store(numbers, values);
    for (Index lane = 0; lane < std::min(lanes<V>, trials.size()); ++lane) trials[lane].*field = numbers[lane];
  };
  report(&LambdaEvaluation<T>::df, df.total);
  report(&LambdaEvaluation<T>::residual_squares, squares.total);
  report(&LambdaEvaluation<T>::score, score);
}

}  // namespace

template <Scalar T>
void evaluate_lambdas(const Problem<T>& problem, SplineCriterion criterion, Out<T> pivots,
                      std::span<LambdaEvaluation<T>> trials) {
  if (problem.is_cancelled()) {
    for (LambdaEvaluation<T>& trial : trials) trial.df = trial.score = not_a_number<T>;
    return;
  }
  const auto kernel = [&]<class V>() WILKS_KERNEL {
    using Batch = std::conditional_t<(lanes<V> < lambda_batch_size), Paired<V>, V>;
    for (Index first = 0; first < trials.size(); first += lanes<Batch>) {
      score_lanes(problem, criterion, Pivots<Batch>{pivots.data()}, trials.subspan(first));
    }
  };
  if (has_simd && trials.size() == 1) return run_with<T>(kernel);
  dispatch<T>(kernel);
}

template <Scalar T>
void evaluate_lambdas(const CyclicProblem<T>& problem, SplineCriterion criterion, Out<T> pivots,
                      std::span<LambdaEvaluation<T>> trials) {
  const bool is_cancelled = problem.is_cancelled();
  for (Index k = 0; k < trials.size(); ++k) {
    trials[k].df = trials[k].score = not_a_number<T>;
    if (!is_cancelled) score_lanes(problem, criterion, Pivots<T>{pivots.data()}, trials.subspan(k, 1));
  }
}

template void evaluate_lambdas<float>(const CyclicProblem<float>&, SplineCriterion, Out<float>,
                                      std::span<LambdaEvaluation<float>>);
template void evaluate_lambdas<double>(const CyclicProblem<double>&, SplineCriterion, Out<double>,
                                       std::span<LambdaEvaluation<double>>);
template void evaluate_lambdas<float>(const Problem<float>&, SplineCriterion, Out<float>,
                                      std::span<LambdaEvaluation<float>>);
template void evaluate_lambdas<double>(const Problem<double>&, SplineCriterion, Out<double>,
                                       std::span<LambdaEvaluation<double>>);

}  // namespace wilks::internal::splines
