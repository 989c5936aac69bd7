#include "barrier_separation.hpp"

#include <algorithm>

#include "separation.hpp"

namespace wilks::internal {
namespace {

template <Scalar T>
class BarrierSearch {
 public:
  enum class Outcome { not_separated, separated, undecided };

  BarrierSearch(GlmObjective<T, BlockedEvaluator<T>>& objective, Workspace& scratch)
      : objective_(objective),
        point_(scratch.allocate<T>(objective.scratch_vector.size())),
        step_(scratch.allocate<T>(point_.size())) {}

  /// If the rows are separated, it writes a direction in the units of Separation.
  Outcome find_direction(Index max_step_count, Out<T> direction) {
    std::ranges::fill(point_, T(0));
    for (Index count = 0; count < max_step_count; ++count) {
      const T decrement = compute_step();
      if (decrement < T(0.5)) return Outcome::not_separated;
      if (!is_finite(decrement)) break;
      const StepSummary summary = summarize_step();
      if (summary.max_violation <= 8 * epsilon_to<T>(3, 4) * larger(summary.max_change, find_max_magnitude<T>(step_))) {
        const T unit = larger(epsilon_to<T>(1, 3) * summary.max_change, 64 * estimate_product_error<T>(step_));
        if (!(summary.max_change > unit)) break;
        for (Index j = 0; j < step_.size(); ++j) direction[j] = step_[j] / unit;
        return Outcome::separated;
      }
      add_multiple<T>(choose_step_length(summary, decrement), step_, point_);
    }
    return Outcome::undecided;
  }

 private:
  static constexpr Index length_count = 16;

  struct StepSummary {
    T max_change = 0;                 ///< Of a row's eta, toward its y.
    T max_violation = 0;              ///< The largest change in any other direction.
    T descent_rates[length_count]{};  ///< Minus the derivative along the step, at the lengths 1, 1/2, 1/4, ...
  };

  /// Minus the derivative of a row's term by z'd.
  static T compute_score(T sign, T product) {
    return sign * product > 0 ? sign / (1 + sign * product) : sign - product;
  }

  /// Calls visit(row, sign, multiplier) for each row of positive weight. The multiplier scales an outlying row down.
  template <class Visit>
  void for_each_row(Block<T>& block, const Visit& visit) const {
    T* const sizes = block.scratch[0];
    block.find_row_sizes(max_row_size, sizes);
    for (Index i = 0; i < block.row_count; ++i) {
      if (block.weight[i] > 0)
        visit(i, objective_.likelihood.get_domain().get_divergence_sign(block.y[i]), max_row_size / sizes[i]);
    }
  }

  /// Returns the decrement, or NaN if there is no factor.
  T compute_step() {
    const auto compute_weights = [this](Block<T>& block) {
      T* const products = block.scratch[1];
      block.multiply(point_, products);
      for (T* const array : {block.score, block.working_weight}) std::ranges::fill(block.as_span(array), T(0));
      for_each_row(block, [&](Index i, T sign, T multiplier) {
        const T score = block.score[i] = multiplier * compute_score(sign, multiplier * products[i]);
        block.working_weight[i] = sign * products[i] > 0 ? score * score : multiplier * multiplier;
      });
      return PassStatistics<T>{};
    };
    objective_.accumulate({objective_.get_estimate().beta, compute_weights});
    return objective_.equations.is_factored ? objective_.equations.solve(step_) : not_a_number<T>;
  }

  StepSummary summarize_step() {
    StepSummary summary;
    objective_.get_rows().visit_while(objective_.get_estimate().beta, [&](Block<T>& block) {
      T *const products = block.scratch[1], *const changes = block.score;
      block.multiply(point_, products);
      block.multiply(step_, changes);
      for_each_row(block, [&](Index i, T sign, T multiplier) {
        const T change = multiplier * changes[i];
        summary.max_change = larger(summary.max_change, sign * change);
        summary.max_violation = larger(summary.max_violation, sign == 0 ? abs(change) : -sign * change);
        T length = 1;
        for (T& rate : summary.descent_rates) {
          rate += change * compute_score(sign, multiplier * products[i] + length * change);
          length /= 2;
        }
      });
      return true;
    });
    return summary;
  }

  /// By convexity, the mean of the rates at a length and at half of it is a lower bound on the mean rate of descent.
  static T choose_step_length(const StepSummary& summary, T decrement) {
    T length = 1;
    for (Index k = 0; k + 1 < length_count; ++k, length /= 2) {
      if (summary.descent_rates[k] + summary.descent_rates[k + 1] >= decrement / 8) break;
    }
    return length;
  }

  GlmObjective<T, BlockedEvaluator<T>>& objective_;
  std::span<T> point_;
  std::span<T> step_;
};

}  // namespace

template <Scalar T>
bool find_estimable_part_by_barrier(GlmObjective<T, BlockedEvaluator<T>>& objective, Index max_pass_count,
                                    Workspace scratch) {
  using Outcome = typename BarrierSearch<T>::Outcome;
  Separation<T>& separation = objective.get_estimate().separation;
  BarrierSearch<T> search(objective, scratch);
  while (find_aliased_columns(objective)) {
    if (!can_separate(objective)) return true;
    if (scratch.has_overflowed()) break;
    exclude_penalized_columns(objective);
    const Outcome outcome = search.find_direction(max_pass_count, objective.scratch_vector);
    if (outcome == Outcome::not_separated) return true;
    if (outcome == Outcome::undecided || separation.count == separation.directions.columns) break;
    copy_vector<T>(objective.scratch_vector, separation.directions.column(separation.count++));
  }
  return false;
}

template bool find_estimable_part_by_barrier(GlmObjective<float, BlockedEvaluator<float>>&, Index, Workspace);
template bool find_estimable_part_by_barrier(GlmObjective<double, BlockedEvaluator<double>>&, Index, Workspace);

}  // namespace wilks::internal
