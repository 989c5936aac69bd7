#include "search.hpp"

#include "../../linalg/simd/elementary.hpp"
#include "cyclic_problem.hpp"

namespace wilks::internal::splines {
namespace {

/// A fit whose df is this near to 2, or to the most it can be, is at that limit.
template <Scalar T>
constexpr T df_margin = sizeof(T) == 4 ? T(5e-3) : T(1e-3);

/// A component of the fit is shrunk by 1 / (1 + lambda mu), which takes a factor of 81 in lambda to decrease from 0.9
/// to 0.1. The grid step is much smaller than that.
template <Scalar T>
constexpr T decay_step = T(0.125);

/// Below this lambda, products of the factor's weights underflow.
template <Scalar T>
T get_underflow_lambda() {
  return sqrt(smallest_normal<T>) * epsilon<T>;
}

/// The point that is `fraction` of the way from one lambda to another, on a logarithmic scale.
template <Scalar T>
T lambda_between(T from, T to, T fraction) {
  return from * exp(fraction * (log(to) - log(from)));
}

/// Where the parabola through three trials, evenly spaced in log lambda, is lowest.
template <Scalar T>
T find_parabola_minimum(const LambdaEvaluation<T>& before, const LambdaEvaluation<T>& lowest,
                        const LambdaEvaluation<T>& after) {
  const T decrease = before.score - lowest.score, increase = after.score - lowest.score;
  if (!(decrease + increase > 0)) return lowest.lambda;
  return lambda_between(lowest.lambda, after.lambda, (decrease - increase) / (decrease + increase) / 2);
}

/// The lambda at which the finest oscillation that the knots allow starts to be smoothed away, or less. Three knots
/// with gaps g <= h make one whose penalty is of the order of 1 / (g^2 (g + h)).
template <Scalar T>
T finest_lambda(const Problem<T>& problem) {
  T finest = 1;
  for (Index j = 1; j < problem.intervals(); ++j) {
    const T* knot = &problem.knots[j];
    const T gap = smaller(knot[0] - knot[-1], knot[1] - knot[0]) / problem.sample.range;
    finest = smaller(finest, gap * gap * problem.interval_table[j].curvature_gap);
  }
  return problem.sample.min_total_weight * finest / 50;
}

}  // namespace

template <Scalar T, class ProblemType>
Search<T, ProblemType>::Search(const ProblemType& problem, SplineCriterion criterion, Out<T> pivots,
                               std::span<LambdaEvaluation<T>> trials)
    : problem_(problem),
      criterion_(criterion),
      pivots_(pivots),
      trials_(trials),
      min_lambda_(larger(finest_lambda(problem) * sqrt(epsilon<T>) / 100, get_underflow_lambda<T>())),
      max_lambda_(problem.sample.count / epsilon<T>) {}

template <Scalar T, class ProblemType>
T Search<T, ProblemType>::compute_df(T lambda) const {
  LambdaEvaluation<T> trial{lambda};
  evaluate_lambdas<T>(problem_, SplineCriterion::gcv, pivots_, {&trial, 1});
  return trial.df;
}

/// A positive lambda at which the fit has reached its limit at 0: rank - df, the total shrinkage, is negligible.
/// That is min_lambda_ unless the basis is ill-conditioned at the data, as it is with nearly as many knots as x.
template <Scalar T, class ProblemType>
T Search<T, ProblemType>::find_unpenalized_limit() const {
  if constexpr (ProblemType::is_cyclic) return min_lambda_;  // Conditioning loses accuracy below it.
  const T limit_df = static_cast<T>(problem_.get_rank()) * (1 - sqrt(epsilon<T>) / 10);
  T lambda = min_lambda_;
  while (lambda > get_underflow_lambda<T>() && compute_df(lambda) < limit_df) lambda /= 100;
  return lambda;
}

/// At full rank the data determine every coefficient, so any lambda is safe, even 0.
template <Scalar T, class ProblemType>
T Search<T, ProblemType>::get_equivalent_lambda(T lambda) const {
  if (!is_below_search_range(lambda)) return smaller(lambda, max_lambda_);
  const bool has_full_rank = !ProblemType::is_cyclic && problem_.get_rank() == problem_.data.size();
  return has_full_rank ? lambda : larger(lambda, find_unpenalized_limit());
}

template <Scalar T, class ProblemType>
SplineLimit Search<T, ProblemType>::limit_at(const LambdaEvaluation<T>& trial) const {
  const T max_df = problem_.get_max_df() * T{1 - 4 * min_residual_freedom<T>} - df_margin<T>;
  if (trial.df > max_df || trial.lambda <= min_lambda_) return SplineLimit::roughest;
  return trial.df < ProblemType::min_df + df_margin<T> ? SplineLimit::straight_line : SplineLimit::none;
}

/// Narrows a bracket by a factor of 5 twice, unless its minimum is certainly above the best so far.
template <Scalar T, class ProblemType>
void Search<T, ProblemType>::refine_bracket(const Bracket& start, Bracket& best) const {
  constexpr Index side = lambda_batch_size / 2;
  const std::span<LambdaEvaluation<T>> batch = trials_.last(lambda_batch_size);
  Bracket bracket = start;
  for (int round = 0; round < 2; ++round) {
    // A parabola through three evenly spaced points falls below the middle one by an eighth of this at most.
    const T depth = larger(bracket.higher_lambda.score, bracket.lower_lambda.score) - bracket.lowest.score;
    if (bracket.lowest.score - depth > best.lowest.score) return;

    for (Index k = 0; k < lambda_batch_size; ++k) {
      const T end = k < side ? bracket.higher_lambda.lambda : bracket.lower_lambda.lambda;
      batch[k].lambda = lambda_between(bracket.lowest.lambda, end, T(k < side ? side - k : k + 1 - side) / (side + 1));
    }
    evaluate_lambdas<T>(problem_, criterion_, pivots_, batch);

    // All eleven trials in order: the bracket's three are numbers 0, 5 and 10.
    const auto trial = [&](Index k) -> const LambdaEvaluation<T>& {
      if (k % (side + 1) != 0) return batch[k <= side ? k - 1 : k - 2];
      return k == 0 ? bracket.higher_lambda : k == side + 1 ? bracket.lowest : bracket.lower_lambda;
    };
    Index lowest = side + 1;
    for (Index k = 1; k <= lambda_batch_size + 1; ++k) {
      if (trial(k).score < trial(lowest).score) lowest = k;
    }
    bracket = {trial(lowest - 1), trial(lowest), trial(lowest + 1)};
  }
  if (bracket.lowest.score < best.lowest.score) best = bracket;
}

/// A grid search from the straight line to interpolation, which refines each bracketed local minimum.
template <Scalar T, class ProblemType>
auto Search<T, ProblemType>::best() const -> Result<Selection> {
  T lambda = problem_.sample.count / (40 * df_margin<T>);  // df - 2 is at most n / (48 lambda).
  const std::span<LambdaEvaluation<T>> batch = trials_.first(lambda_batch_size);
  Bracket best, last_three;
  best.lowest.score = infinity<T>;
  const auto step_to = [&](const LambdaEvaluation<T>& next) {
    last_three.higher_lambda = last_three.lowest;
    last_three.lowest = last_three.lower_lambda;
    last_three.lower_lambda = next;
    const T middle = last_three.lowest.score;
    if (middle <= last_three.higher_lambda.score && middle <= next.score) refine_bracket(last_three, best);
  };

  for (Index steps = 0;; ++steps) {
    if (steps % lambda_batch_size == 0) {
      for (LambdaEvaluation<T>& trial : batch)
        trial.lambda = within_range(std::exchange(lambda, lambda * decay_step<T>));
      evaluate_lambdas<T>(problem_, criterion_, pivots_, batch);
    }
    const LambdaEvaluation<T>& trial = batch[steps % lambda_batch_size];
    if (is_nan(trial.score)) break;
    const SplineLimit limit = limit_at(trial);
    if (steps == 0 || limit == SplineLimit::straight_line) {
      last_three.lowest = last_three.lower_lambda = trial;
    } else {
      step_to(trial);
    }
    if (limit == SplineLimit::roughest) break;
  }
  const LambdaEvaluation<T>& end = last_three.lower_lambda;
  if (end.lambda > 0) step_to(end);
  return select_result(best, end);
}

/// Interpolates the minimum of the best bracket, unless it lies at a limit or at `end`, the last grid point.
template <Scalar T, class ProblemType>
auto Search<T, ProblemType>::select_result(const Bracket& best, const LambdaEvaluation<T>& end) const
    -> Result<Selection> {
  if (best.lowest.lambda == 0) {
    return make_error(Error::Code::not_determined,
                      "the criterion is undefined, since even a straight line has leverages of 1");
  }
  const SplineLimit limit = limit_at(best.lowest);
  if (limit != SplineLimit::none) return Selection{best.lowest.lambda, limit};
  const bool is_exact = best.lowest.residual_squares < 4 * min_mean_square<T> * problem_.sample.count;
  const bool is_in_last_step = best.lowest.lambda * decay_step<T> <= end.lambda;
  if (is_exact || is_in_last_step) return Selection{best.lowest.lambda, SplineLimit::roughest};
  return Selection{find_parabola_minimum(best.higher_lambda, best.lowest, best.lower_lambda), SplineLimit::none};
}

/// df decreases as lambda increases. Bisection on log lambda narrows the bracket to where df is smooth, and then false
/// position continues, with the Illinois rule: the value at an end that is retained twice is halved.
template <Scalar T, class ProblemType>
auto Search<T, ProblemType>::with_df(T df) const -> Result<Selection> {
  const Error out_of_range =
      make_error(Error::Code::bad_option,
                 ProblemType::is_cyclic
                     ? "df must be from 1 to the number of distinct values of x, and less than the knot count"
                     : "df must be from 2 to the number of distinct values of x, and within what the knots allow");
  if (!(df >= ProblemType::min_df && df <= problem_.get_max_df())) return out_of_range;
  const auto excess_at = [&](T lambda) { return compute_df(lambda) - df; };

  T ends[2] = {min_lambda_, max_lambda_};
  T excess[2] = {excess_at(ends[0]), excess_at(ends[1])};
  if (excess[0] < 0) {
    ends[0] = find_unpenalized_limit();
    excess[0] = excess_at(ends[0]);
  }
  if (excess[0] < -df_margin<T> * df) return out_of_range;
  if (excess[0] <= 0 || df == problem_.get_max_df()) return Selection{ends[0], SplineLimit::roughest};
  if (excess[1] >= 0 || df == ProblemType::min_df) return Selection{ends[1], SplineLimit::straight_line};

  Index moved = 0;
  for (int iteration = 0; iteration < 60 && ends[1] > ends[0] * (1 + 256 * epsilon<T>); ++iteration) {
    const bool is_wide = ends[1] > 8 * ends[0];
    const T lambda = lambda_between(ends[0], ends[1], is_wide ? T(0.5) : excess[0] / (excess[0] - excess[1]));
    const T here = excess_at(lambda);
    const Index side = here > 0 ? 0 : 1;
    if (side == moved && !is_wide) excess[1 - side] /= 2;
    moved = side;
    ends[side] = lambda;
    excess[side] = here;
    if (abs(here) <= 16 * epsilon<T> * df) break;
  }
  return Selection{ends[moved], SplineLimit::none};
}

template class Search<float, Problem<float>>;
template class Search<double, Problem<double>>;
template class Search<float, CyclicProblem<float>>;
template class Search<double, CyclicProblem<double>>;

}  // namespace wilks::internal::splines
