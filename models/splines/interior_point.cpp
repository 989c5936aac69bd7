#include "interior_point.hpp"

#include "solution.hpp"

namespace wilks::internal::splines {

template <Scalar T>
BandRow<T> InteriorPoint<T>::get_constraint_row(Index index) const {
  const RowState& state = states_[index];
  BandRow<T> row{state.multiplier / state.slack, {}, state.target / state.multiplier + infeasibility_};
  row.entries[is_monotone_ ? 1 : 2] = sign_;
  if (index == problem_.knots.size()) row.entries[2] = sign_ * problem_.interval_table[index - 1].curvature_gap;
  return row;
}

template <Scalar T>
BandTriangle<T> InteriorPoint<T>::factorize() const {
  BandTriangle<T> triangle;
  for (Index j = 0;; ++j) {
    const IntervalData<T>& interval_data = problem_.interval_table[j];
    triangle.add(
        {lambda_ * interval_data.penalty_weight, {0, 0, 1, interval_data.penalty_link}, states_[j].penalty_residual},
        2);
    triangle.add(get_constraint_row(j), 1);
    if (j == problem_.intervals()) break;
    Index index = j;
    for (BandRow<T> row : problem_.data_of(j)) {
      row.response = states_[index++].data_residual;
      triangle.add(row);
    }
    pivots_.set(j, step_right(triangle, interval_data));
  }
  if (is_monotone_) triangle.add(get_constraint_row(problem_.knots.size()), 1);
  return triangle;
}

/// Finds the step from its factor, and with it the steps of the slacks. Moves the residuals by `step_length` times it.
template <Scalar T>
void InteriorPoint<T>::substitute(const BandTriangle<T>& last, T step_length) {
  auto step = Unknowns<T>::solve_last_knot(last);
  Index j = problem_.intervals();
  if (is_monotone_)
    states_[j + 1].slack_step = sign_ * (step.d + problem_.interval_table[j].curvature_gap * step.e) - infeasibility_;
  while (true) {
    states_[j].slack_step = sign_ * (is_monotone_ ? step.d : step.e) - infeasibility_;
    states_[j].penalty_residual -= step_length * (step.e + problem_.interval_table[j].penalty_link * step.next_e);
    if (j-- == 0) return;
    step.step_left(pivots_.get(j), problem_.interval_table[j]);
    Index index = j;
    for (const BandRow<T>& row : problem_.data_of(j))
      states_[index++].data_residual -= step_length * step.multiply_row(row.entries);
  }
}

/// Sets the responses for a step from x = 0 toward s z = 0.
template <Scalar T>
void InteriorPoint<T>::reset_responses() {
  for (Index j = 0; j < states_.size(); ++j) {
    states_[j].data_residual = problem_.data[j].response;
    states_[j].penalty_residual = states_[j].target = 0;
  }
}

template <Scalar T>
T InteriorPoint<T>::get_multiplier_step(const RowState& state) const {
  return (state.target - state.multiplier * state.slack_step) / state.slack - state.multiplier;
}

/// The sum of s z after a step of this length.
template <Scalar T>
T InteriorPoint<T>::compute_gap(T step_length) const {
  T gap = 0;
  for (const RowState& state : states_.first(get_constraint_count())) {
    gap +=
        (state.slack + step_length * state.slack_step) * (state.multiplier + step_length * get_multiplier_step(state));
  }
  return gap;
}

/// The longest step, up to 1, that keeps every slack and multiplier positive.
template <Scalar T>
T InteriorPoint<T>::find_max_step_length() const {
  constexpr T boundary_fraction = T(0.995);
  T max_decrease = boundary_fraction;
  for (const RowState& state : states_.first(get_constraint_count())) {
    max_decrease =
        larger(max_decrease, larger(-state.slack_step / state.slack, -get_multiplier_step(state) / state.multiplier));
  }
  return boundary_fraction / max_decrease;
}

/// The gap bounds the weighted sum of squared errors of the fitted values, so n epsilon^2 is the level of rounding.
///
/// The slacks start at 1, the scale of x and y. Those of the unconstrained fit can be huge when lambda is small, and
/// steps of that size would leave their rounding error in the residuals.
template <Scalar T>
bool InteriorPoint<T>::minimize() {
  constexpr int max_iteration_count = 200;
  const std::span<RowState> constraints = states_.first(get_constraint_count());
  const T count = problem_.sample.count;
  reset_responses();
  for (RowState& state : constraints) {
    state.slack = infeasibility_ = 1;
    state.multiplier = count;
  }
  T gap = count * T(constraints.size());
  bool is_converged = false;
  for (int iteration = 0; iteration < max_iteration_count && !is_converged; ++iteration) {
    if (problem_.is_cancelled()) return false;
    substitute(factorize(), 0);  // The predictor, whose targets are 0.
    T step_length = find_max_step_length();
    const T ratio = compute_gap(step_length) / gap;
    const T mean_target = ratio * ratio * ratio * gap / T(constraints.size());
    for (RowState& state : constraints)
      state.target = mean_target - step_length * state.slack_step * get_multiplier_step(state);

    const BandTriangle<T> last = factorize();
    substitute(last, 0);
    step_length = find_max_step_length();
    substitute(last, step_length);
    const T previous_gap = std::exchange(gap, compute_gap(step_length));
    for (RowState& state : constraints) {
      state.multiplier += step_length * get_multiplier_step(state);
      state.slack += step_length * state.slack_step;
      state.target = 0;
    }
    infeasibility_ *= 1 - step_length;
    const bool is_stalled = gap > previous_gap / 2 && gap < count * epsilon_to<T>(3, 2) / 16;
    is_converged = is_stalled || gap < count * epsilon<T> * epsilon<T>;
  }
  reset_responses();
  infeasibility_ = 0;
  return is_converged;
}

template class InteriorPoint<float>;
template class InteriorPoint<double>;

}  // namespace wilks::internal::splines
