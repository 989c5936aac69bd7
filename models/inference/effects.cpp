#include "effects.hpp"

#include <algorithm>

#include "../design/row_entries.hpp"
#include "../distributions/student_t.hpp"
#include "../regression/leverage.hpp"
#include "../regression/prediction.hpp"
#include "wald.hpp"

namespace wilks {

using namespace internal;

using std::string_view_literals::operator""sv;  // A plain literal would be measured by strlen.

namespace {

template <Scalar T>
void set_symmetric_interval(Effect<T>& effect, T quantile) {
  effect.interval = {effect.estimate - quantile * effect.std_error, effect.estimate + quantile * effect.std_error};
}

/// `gradient` is by the standardized coefficients. `buffer` has an entry for each.
template <Scalar T>
Effect<T> make_effect(const Predictor<T>& model, T value, In<T> gradient, T level, Out<T> buffer) {
  Effect<T> effect{value};
  if (!has_covariance(model) || !is_finite(value)) return effect;
  effect.std_error = compute_std_error<T>(model, gradient, buffer);
  effect.test = wald_test(value, effect.std_error, model.df);
  set_symmetric_interval(effect, StudentT<T>{model.df}.upper_quantile((1 - level) / 2));
  return effect;
}

/// Returns `eta` if the data determine the row in `projection`, an infinity if it diverges, and otherwise NaN.
template <Scalar T>
T resolve_eta(const Predictor<T>& model, RowProjection<T>& projection, T eta) {
  if (model.free.rows == 0 || norm<T>(projection.null_space_component) <= projection.tolerance) return eta;
  for (const T limit : {infinity<T>, -infinity<T>}) {
    if (projection.cone.contains(model.escapes, projection.null_space_component, projection.tolerance)) return limit;
    for (T& entry : projection.null_space_component) entry = -entry;
  }
  return not_a_number<T>;
}

template <Scalar T>
T get_row_offset(const Data<T>& rows, Index row) {
  return rows.offset.empty() ? 0 : rows.offset[row];
}

template <Scalar T>
Result<void> check_effect_rows(const Predictor<T>& model, const Data<T>& rows, T level) {
  if (!(level > 0 && level < 1)) return bad_level;
  if (rows.x.columns() != model.beta.size())
    return make_error(Error::Code::bad_size, "the rows must have the same columns as the fit");
  return check_predictors(rows);
}

/// Sums the rows' differences in mu, and their gradients.
///
/// With s = mu'(eta), a row's gradient is s(upper) z(upper) - s(lower) z(lower). It is summed in the form
/// (s(upper) - s(lower)) z(lower) + s(upper) (z(upper) - z(lower)), which does not cancel for a small step.
template <Scalar T>
class DifferenceAccumulator {
 public:
  DifferenceAccumulator(const Predictor<T>& model, const Data<T>& lower, const Data<T>& upper, In<T> steps,
                        EffectArrays<T>& arrays)
      : model_(model), lower_(lower), upper_(upper), steps_(steps), arrays_(arrays) {
    std::ranges::copy(model.beta, arrays.coefficients.begin());
    model.scaling.restore(arrays.coefficients);
    for (const Out<T> array : {arrays.gradient, arrays.raw_gradient, arrays.row_change, arrays.identity_scaling.center})
      std::ranges::fill(array, T(0));
    std::ranges::fill(arrays.identity_scaling.scale, T(1));
  }

  Effect<T> compute_average(T level) {
    T row_total = 0;
    for (Index row = 0; row < lower_.x.rows && !is_nan(sum_); ++row) {
      const T frequency = get_frequency(lower_, row);
      if (frequency > 0) add_row(row, steps_.empty() ? frequency : frequency / steps_[row]);
      row_total += frequency;
    }
    if (!has_finite_row_ && !steps_.empty()) return {};
    if (!has_finite_row_ || has_limit_difference_) return {sum_ / row_total};
    model_.scaling.standardize_row(arrays_.raw_gradient);
    for (Index j = 0; j < arrays_.gradient.size(); ++j)
      arrays_.gradient[j] = (arrays_.gradient[j] + arrays_.raw_gradient[j]) / row_total;
    return make_effect<T>(model_, sum_ / row_total, arrays_.gradient, level, arrays_.projection.covariance_component);
  }

 private:
  struct MeanChange {
    T mu, slope;  ///< upper - lower.
    T upper_slope;
  };

  void add_row(Index row, T weight) {
    const bool is_deficient = model_.free.rows > 0;
    const T eta = is_identity_ && !is_deficient ? 0 : compute_eta(lower_, row);
    if (const T upper_eta = is_deficient ? compute_eta(upper_, row) : eta; !is_finite(eta) || !is_finite(upper_eta)) {
      if (eta == upper_eta) return;
      has_limit_difference_ = true;
      sum_ += steps_.empty() ? weight * (compute_limit_mu(upper_eta) - compute_limit_mu(eta)) : not_a_number<T>;
      return;
    }
    has_finite_row_ = true;
    const std::span<const Index> changed_columns = load_row_change(row);
    if (is_deficient && !steps_.empty() && !is_direction_determined(changed_columns)) sum_ = not_a_number<T>;
    T eta_change = get_row_offset(upper_, row) - get_row_offset(lower_, row);
    for (const Index j : changed_columns) eta_change += arrays_.row_change[j] * arrays_.coefficients[j];
    const MeanChange change = compute_mean_change(eta, eta_change);
    sum_ += weight * change.mu;
    for (const Index j : changed_columns) {
      arrays_.raw_gradient[j] += weight * change.upper_slope * arrays_.row_change[j];
      arrays_.row_change[j] = 0;
    }
    if (change.slope == 0) return;
    for_each_entry(
        lower_.x, model_.scaling, row,
        [sums = arrays_.gradient.data(), scale = weight * change.slope](Index j, T z) { sums[j] += scale * z; });
  }

  T compute_eta(const Data<T>& rows, Index row) {
    arrays_.projection.load(model_, rows.x, row, false);
    return resolve_eta(model_, arrays_.projection, arrays_.projection.product + get_row_offset(rows, row));
  }

  /// A small step along a free direction is within the tolerance of its row, so this tests row_change at unit length.
  bool is_direction_determined(std::span<const Index> changed_columns) {
    // A difference has more rounding error than a row. Predictor::free is in units of the root of epsilon.
    const T difference_tolerance = epsilon_to<T>(3, 8) / epsilon_to<T>(1, 2);
    const Out<T> component = arrays_.projection.null_space_component;
    std::ranges::fill(component, T(0));
    T length = 0;
    for (const Index j : changed_columns) {
      const T z = arrays_.row_change[j] * model_.scaling.scale[j];
      length = larger(length, abs(z));
      add_multiple<T>(z, model_.free.column(j), component);
    }
    return norm<T>(component) <= difference_tolerance * length;
  }

  T compute_limit_mu(T eta) const {
    if (eta == domain_.lower.eta) return domain_.lower.mu;
    return eta == domain_.upper.eta ? domain_.upper.mu : is_nan(eta) ? eta : compute_mean_at(model_.link, eta).mu;
  }

  /// For a derivative it expands about the midpoint, since a difference of two means would cancel.
  MeanChange compute_mean_change(T eta, T eta_change) const {
    if (is_identity_) return {eta_change, 0, 1};
    if (steps_.empty()) {
      const Mean<T> low = compute_mean_at(model_.link, eta), high = compute_mean_at(model_.link, eta + eta_change);
      return {high.mu - low.mu, high.slope - low.slope, high.slope};
    }
    const Mean<T> middle = compute_mean_at(model_.link, eta + eta_change / 2);
    const T slope_change = middle.slope == 0 ? 0 : middle.slope * middle.bend * eta_change;
    return {middle.slope * eta_change, slope_change, middle.slope + slope_change / 2};
  }

  /// Sets row_change, and returns the distinct columns in which it may be nonzero.
  std::span<const Index> load_row_change(Index row) {
    Index count = 0;
    for (Index k = 0, first = 0; k < lower_.x.terms.size(); first += lower_.x.terms[k++].columns()) {
      const Term<T>&low = lower_.x.terms[k], &high = upper_.x.terms[k];
      if (low.values.data == high.values.data && low.codes.data() == high.codes.data()) continue;
      for (const Term<T>* term : {&low, &high}) {
        for_each_entry<T>({lower_.x.rows, {term, 1}}, arrays_.identity_scaling, row, [&](Index j, T x) {
          if (x == 0) return;
          if (arrays_.row_change[first + j] == 0) arrays_.changed_columns[count++] = first + j;
          arrays_.row_change[first + j] += term == &low ? -x : x;
        });
      }
    }
    return arrays_.changed_columns.first(count);
  }

  const Predictor<T>& model_;
  const Data<T>&lower_, &upper_;
  In<T> steps_;
  EffectArrays<T>& arrays_;
  MeanDomain<T> domain_{model_.family, model_.link};
  bool is_identity_ = model_.link.name() == "identity"sv;
  T sum_ = 0;
  bool has_finite_row_ = false;
  bool has_limit_difference_ = false;
};

template <Scalar T>
Effect<T> compare_row_pair(const Predictor<T>& model, PairArrays<T>& arrays, Index minuend, Index subtrahend) {
  const auto subtract = [=](MatrixView<T> components, Out<T> difference) {
    for (Index i = 0; i < difference.size(); ++i) difference[i] = components(i, minuend) - components(i, subtrahend);
  };
  RowProjection<T>& projection = arrays.projection;
  subtract(arrays.null_space_components, projection.null_space_component);
  projection.tolerance = larger(arrays.tolerances[minuend], arrays.tolerances[subtrahend]);
  Effect<T> effect{resolve_eta(model, projection, arrays.etas[minuend] - arrays.etas[subtrahend])};
  if (!has_covariance(model) || !is_finite(effect.estimate)) return effect;
  subtract(arrays.covariance_components, projection.covariance_component);
  effect.std_error = compute_component_error<T>(model, projection.covariance_component);
  effect.test = wald_test(effect.estimate, effect.std_error, model.df);
  return effect;
}

/// Multiplies the kth smallest of m p-values by m - k + 1, and keeps their order. Returns m.
template <Scalar T>
Index apply_holm_adjustment(std::span<Effect<T>> effects, PairArrays<T>& arrays) {
  Index count = 0;
  for (Index k = 0; k < effects.size(); ++k) {
    const T log10_p = effects[k].test.log10_p;
    if (!is_nan(log10_p)) arrays.order[count++] = {larger(log10_p, T(-1e30)), static_cast<std::uint32_t>(k)};
  }
  sort_by_key(arrays.order.first(count), arrays.sort_buffer.first(get_sort_scratch_count(count)));
  T log_p = -infinity<T>;
  for (Index k = 0; k < count; ++k) {
    Test<T>& test = effects[arrays.order[k].index].test;
    log_p = larger(log_p, test.log10_p * std::numbers::ln10_v<T> + log(static_cast<T>(count - k)));
    test = test_from_log_p(test.statistic, test.df, smaller(log_p, T(0)));
  }
  return count;
}

}  // namespace

template <Scalar T>
Result<Effect<T>> apply_delta_method(const Predictor<T>& model, std::type_identity_t<T> value, In<T> gradient,
                                     std::type_identity_t<T> level, Workspace scratch) {
  if (!(level > 0 && level < 1)) return bad_level;
  if (gradient.size() != model.beta.size())
    return make_error(Error::Code::bad_size, "gradient must have an entry for each coefficient");
  const EffectArrays<T> arrays(gradient.size(), model.free.rows, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  if (!std::ranges::all_of(gradient, is_finite<T>)) return Effect<T>{value};
  std::ranges::copy(gradient, arrays.gradient.begin());
  model.scaling.standardize_row(arrays.gradient);
  return make_effect<T>(model, value, arrays.gradient, level, arrays.projection.covariance_component);
}

template <Scalar T>
Result<Effect<T>> average_mean_differences(const Predictor<T>& model, const Data<T>& lower, const Data<T>& upper,
                                           In<T> steps, std::type_identity_t<T> level, Workspace scratch) {
  for (const Data<T>* rows : {&lower, &upper}) {
    if (const auto checked = check_effect_rows(model, *rows, level); !checked) return checked.error();
  }
  if (upper.x.rows != lower.x.rows || (!steps.empty() && steps.size() != lower.x.rows) ||
      !std::ranges::equal(lower.x.terms, upper.x.terms, {}, &Term<T>::columns, &Term<T>::columns)) {
    return make_error(Error::Code::bad_size, "lower, upper and steps must have the same rows and terms");
  }
  EffectArrays<T> arrays(model.beta.size(), model.free.rows, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  return DifferenceAccumulator<T>(model, lower, upper, steps, arrays).compute_average(level);
}

template <Scalar T>
Result<void> compare_row_pairs(const Predictor<T>& model, const Data<T>& rows, std::type_identity_t<T> level,
                               std::span<Effect<std::type_identity_t<T>>> pairs, Workspace scratch) {
  if (const auto checked = check_effect_rows(model, rows, level); !checked) return checked;
  if (pairs.size() != count_pairs(rows.x.rows))
    return make_error(Error::Code::bad_size, "pairs must have an entry for each pair of rows");
  PairArrays<T> arrays(model.beta.size(), model.free.rows, rows.x.rows, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  RowProjection<T>& projection = arrays.projection;
  for (Index row = 0, pair = 0; row < rows.x.rows; ++row) {
    projection.load(model, rows.x, row, has_covariance(model));
    arrays.etas[row] = projection.product + get_row_offset(rows, row);
    arrays.tolerances[row] = projection.tolerance;
    for (Index i = 0; has_covariance(model) && i < model.beta.size(); ++i)
      arrays.covariance_components(i, row) = projection.covariance_component[i];
    for (Index i = 0; i < model.free.rows; ++i)
      arrays.null_space_components(i, row) = projection.null_space_component[i];
    for (Index earlier = 0; earlier < row; ++earlier) pairs[pair++] = compare_row_pair(model, arrays, row, earlier);
  }
  const auto test_count = static_cast<T>(std::max<Index>(apply_holm_adjustment(pairs, arrays), 1));
  const T quantile = StudentT<T>{model.df}.upper_quantile((1 - level) / (2 * test_count));
  for (Effect<T>& pair : pairs) set_symmetric_interval(pair, quantile);
  return {};
}

template Result<Effect<float>> apply_delta_method(const Predictor<float>&, float, In<float>, float, Workspace);
template Result<Effect<double>> apply_delta_method(const Predictor<double>&, double, In<double>, double, Workspace);
template Result<Effect<float>> average_mean_differences(const Predictor<float>&, const Data<float>&, const Data<float>&,
                                                        In<float>, float, Workspace);
template Result<Effect<double>> average_mean_differences(const Predictor<double>&, const Data<double>&,
                                                         const Data<double>&, In<double>, double, Workspace);
template Result<void> compare_row_pairs(const Predictor<float>&, const Data<float>&, float, std::span<Effect<float>>,
                                        Workspace);
template Result<void> compare_row_pairs(const Predictor<double>&, const Data<double>&, double,
                                        std::span<Effect<double>>, Workspace);

}  // namespace wilks
