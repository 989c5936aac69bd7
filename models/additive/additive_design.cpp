#include "additive_design.hpp"

#include <algorithm>

namespace wilks::internal::additive {
namespace {

/// The mean square of a smooth's multiplier over the rows of positive weight, or 1 if it has none or that is 0.
template <Scalar T>
Result<T> compute_mean_square(const Data<T>& data, In<T> by) {
  T sum = 0, count = 0;
  for (Index row = 0; row < by.size(); ++row) {
    if (data.weight(row) == 0) continue;
    sum += by[row] * by[row];
    count += 1;
    if (!is_finite(sum))
      return Error{Error::Code::bad_value, "a smooth's multiplier is NaN, or too large to square", row};
  }
  return sum > 0 ? sum / count : 1;
}

}  // namespace

template <Scalar T>
Result<void> AdditiveDesign<T>::build(const Data<T>& linear, std::span<const Smooth<T>> requested, Workspace& workspace,
                                      Executor* executor) {
  std::ranges::copy(linear.x.terms, terms.begin());
  for (Term<T>& term : terms.first(linear.x.terms.size()))
    term.is_eliminated = term.is_eliminated && eliminated_groups_.count == 0;
  std::ranges::fill(penalties.fixed_ridge, T(0));
  Index column = linear.x.columns(), result_index = 0;
  for (Index k = 0; k < requested.size(); ++k) {
    const auto locate_error = [&](const Error& error) {
      return Error{error.code, error.message, error.row, linear.x.columns() + k};
    };
    auto design = internal::smooths::make_smooth_design(linear, requested[k], workspace, executor);
    if (!design) return locate_error(design.error());
    const Result<T> mean_square = compute_mean_square<T>(linear, requested[k].by);
    if (!mean_square) return locate_error(mean_square.error());
    design->basis.first_coefficient = column;
    design->term.is_eliminated = eliminated_groups_.is_used_by(requested[k]);
    terms[linear.x.terms.size() + k] = design->term;
    for (Index group = 0; group < design->get_repeat_count(); ++group, column += design->penalties.rows) {
      smooths[result_index] = {.basis = design->basis,
                               .term = k,
                               .group = group,
                               .first_coefficient = column,
                               .coefficient_count = design->penalties.rows,
                               .lambda_count = design->penalties.columns,
                               .shape = requested[k].shape};
      add_penalties(requested[k], design->penalties, *mean_square, result_index++);
    }
  }
  penalties = {penalties.estimated.first(estimated_count_), penalties.fixed_ridge.first(column),
               penalties.ridge.first(column)};
  return {};
}

/// Until set_starting_lambdas, an estimated lambda is `mean_square`.
template <Scalar T>
void AdditiveDesign<T>::add_penalties(const Smooth<T>& smooth, InMatrix<T> weights, T mean_square, Index result_index) {
  FittedSmooth<T>& result = smooths[result_index];
  const auto get_given_lambda = [&](Index slot) {
    return slot < std::max<Index>(smooth.get_margin_count(), 1) ? smooth.get_margin(slot).lambda : std::nullopt;
  };
  const auto is_penalized = [&](Index j) {
    bool is_found = false;
    for (Index slot = 0; slot < weights.columns; ++slot)
      is_found |= weights(j, slot) > 0 && get_given_lambda(slot) != T(0);
    return is_found;
  };
  Index& skipped = result.unpenalized_count;
  while (skipped < weights.rows && !is_penalized(skipped)) ++skipped;
  for (Index slot = 0; slot < weights.columns; ++slot) {
    const In<T> range = weights.column(slot).subspan(skipped);
    const Index first = result.first_coefficient + skipped;
    if (range.empty() || find_max_magnitude<T>(range) == 0) continue;
    if (const std::optional<T> lambda = get_given_lambda(slot)) {
      result.lambdas[slot] = *lambda;
      add_multiple<T>(*lambda, range, penalties.fixed_ridge.subspan(first, range.size()));
    } else {
      penalties.estimated[estimated_count_++] = {first, range, mean_square, result_index, slot};
    }
  }
}

template <Scalar T>
SearchSize AdditiveDesign<T>::get_search_size() const {
  SearchSize size{penalties.estimated.size()};
  const Index linear_count = smooths.empty() ? 0 : terms.size() - smooths.back().term - 1;
  bool has_eliminated_penalty = false;
  for (Index previous_first = no_index; const DiagonalPenalty<T>& penalty : penalties.estimated) {
    if (terms[linear_count + smooths[penalty.smooth].term].is_eliminated) {
      has_eliminated_penalty = true;
      continue;
    }
    if (penalty.first != previous_first) size.model.dense_count += penalty.weights.size();
    size.max_range_count = std::max(size.max_range_count, penalty.weights.size());
    previous_first = penalty.first;
  }
  if (has_eliminated_penalty) size.model = get_bordered_size(Shape::of<T>({0, terms}));
  return size;
}

/// The search starts where each penalty halves the median one of its coefficients. Lambda is the precision of a prior,
/// which does not grow with the data, so only the first few hundred rows count toward that, or a few for a group's
/// random effect.
template <Scalar T>
void AdditiveDesign<T>::set_starting_lambdas(T information, T observation_count) const {
  for (DiagonalPenalty<T>& penalty : penalties.estimated) {
    const SmoothBasis<T>& basis = smooths[penalty.smooth].basis;
    const T fraction = smaller(1 / static_cast<T>(std::max<Index>(basis.group_count, 1)),
                               (basis.is_random() ? 10 : 500) / observation_count);
    T* const first = penalties.ridge.data();
    T* const last = std::ranges::remove_copy(penalty.weights, first, T(0)).out;
    T* const median = first + (last - first) / 2;
    std::nth_element(first, median, last);
    penalty.lambda *= information * fraction / *median;
  }
  penalties.update_ridge();
}

template <Scalar T>
void AdditiveDesign<T>::record_lambdas() const {
  for (const DiagonalPenalty<T>& penalty : penalties.estimated)
    smooths[penalty.smooth].lambdas[penalty.slot] = penalty.lambda;
  for (FittedSmooth<T>& smooth : smooths) smooth.lambda = smooth.lambdas[0];
}

template class AdditiveDesign<float>;
template class AdditiveDesign<double>;

}  // namespace wilks::internal::additive
