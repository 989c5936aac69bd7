#include "smooth_curve.hpp"

#include <algorithm>

#include "../distributions/student_t.hpp"
#include "../inference/test.hpp"

namespace wilks {

using namespace internal;

namespace internal::additive {
namespace {

/// Writes the entries of one row that can be nonzero to `output`. Returns the first one's coefficient.
template <Scalar T>
Index write_smooth_row(const SmoothBasis<T>& basis, const Smooth<T>& variables, Index row, std::span<T> entries,
                       std::span<T> output) {
  const Code group = basis.group_count > 0 ? variables.groups[row] : 0;
  const T multiplier = variables.by.empty() ? 1 : variables.by[row];
  std::ranges::fill(output, T(0));
  if (group == no_group) return basis.first_coefficient;
  if (basis.is_random()) {
    output[0] = multiplier;
  } else {
    const Index inner_count = basis.get_inner_count();
    entries = entries.first(4 * inner_count);
    const Index interval =
        smooths::evaluate_spline_row(basis, variables, row, column_major(entries.data(), 1, entries.size()));
    const InMatrix<T> contrasts = basis.contrasts.block(interval * inner_count, 0, entries.size(), output.size());
    add_product<T>(contrasts.transposed(), entries, output, multiplier);
  }
  return basis.first_coefficient + group * output.size();
}

/// The standard error of the sum of `weights` times the coefficients from `first` on.
template <Scalar T>
T compute_range_error(const Predictor<T>& model, Index first, In<T> weights, Out<T> scratch) {
  if (model.factored_covariance) {
    return sqrt(model.factored_covariance->compute_row_variance([&](FunctionRef<void(Index, T)> visit) {
      for (Index j = 0; j < weights.size(); ++j) visit(first + j, weights[j]);
    }));
  }
  std::ranges::fill(scratch, T(0));
  add_product<T>(model.root.block(0, first, model.root.rows, weights.size()), weights, scratch);
  return norm<T>(scratch);
}

}  // namespace
}  // namespace internal::additive

template <Scalar T>
Result<void> evaluate_smooth(const Predictor<T>& model, const SmoothBasis<T>& basis, const Smooth<T>& variables,
                             std::type_identity_t<T> level, std::span<Prediction<std::type_identity_t<T>>> curve,
                             Workspace scratch) {
  if (const Result<void> checked = smooths::check_variables(basis, variables, curve.size()); !checked) return checked;
  if (basis.first_coefficient + basis.columns() > model.beta.size())
    return make_error(Error::Code::bad_size, "the columns of basis exceed those of model");
  if (!(level > 0 && level < 1)) return bad_level;
  const additive::CurveScratch<T> arrays(model.beta.size(), scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  const std::span<T> row = arrays.row.first(basis.is_random() ? 1 : basis.contrasts.columns);
  const T quantile = StudentT<T>{model.df}.upper_quantile((1 - level) / 2);

  for (Index i = 0; i < curve.size(); ++i) {
    const Index first = additive::write_smooth_row(basis, variables, i, arrays.entries, row);
    for (T& entry : row) entry *= model.scaling.scale[first];
    const T value = dot<T>(row, model.beta.subspan(first, row.size()));
    if (!is_finite(value)) return Error{Error::Code::bad_value, "a predictor is NaN or infinite", i};
    curve[i] = {value};
    if (!has_covariance(model)) continue;
    const T error = additive::compute_range_error<T>(model, first, row, arrays.covariance_component);
    curve[i] = {value, error, value - quantile * error, value + quantile * error};
  }
  return {};
}

template Result<void> evaluate_smooth(const Predictor<float>&, const SmoothBasis<float>&, const Smooth<float>&, float,
                                      std::span<Prediction<float>>, Workspace);
template Result<void> evaluate_smooth(const Predictor<double>&, const SmoothBasis<double>&, const Smooth<double>&,
                                      double, std::span<Prediction<double>>, Workspace);

}  // namespace wilks
