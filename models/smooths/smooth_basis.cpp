#include "smooth_basis.hpp"

#include "../../linalg/products.hpp"

namespace wilks {

using namespace internal;

namespace internal::smooths {

template <Scalar T>
T wrap_into_period(T x, T lower, T upper) {
  if (lower <= x && x <= upper) return x;
  const T periods = (x - lower) / (upper - lower);
  if (!(abs(periods) < 1 / epsilon<T>)) return not_a_number<T>;  // No digit of the phase is left.
  return std::clamp(splines::wrap_into_period(x, lower, upper), lower, upper);
}

template <Scalar T>
Index evaluate_spline_row(const SmoothBasis<T>& basis, const Smooth<T>& variables, Index row, MatrixView<T> entries,
                          std::span<const KnotInterval<std::type_identity_t<T>>> intervals) {
  const auto get_x = [row](In<T> x, In<T> knots, bool is_cyclic) {
    return is_cyclic ? wrap_into_period(x[row], knots.front(), knots.back()) : x[row];
  };
  // The Kronecker product grows in place, so each margin's factors are applied from the last to the first.
  Index count = 1;
  entries(0, 0) = 1;
  const auto apply_factor = [&](Index j, T factor) {
    for (Index r = 0; r < count; ++r) entries(0, j * count + r) = factor * entries(0, r);
  };
  for (Index m = 0; m < basis.other_margins.size() && !basis.other_margins[m].knots.empty(); ++m) {
    const auto& [knots, columns, is_cyclic] = basis.other_margins[m];
    const BasisRow<T> splines = basis_row<T>(knots, get_x(variables.other_margins[m].x, knots, is_cyclic));
    for (Index j = columns.columns; j-- > 0;) {
      T value = 0;
      for (Index k = 0; k < 4; ++k) value += splines.values[k] * columns(splines.first + k, j);
      apply_factor(j, value);
    }
    count *= columns.columns;
  }
  const T x = get_x(variables.x, basis.knots, basis.is_cyclic);
  const Index interval = find_interval<T>(basis.knots, x);
  const bool is_tabulated = !intervals.empty() && basis.knots.front() <= x && x <= basis.knots.back();
  const std::array<T, 4> splines = is_tabulated ? intervals[interval].cubic(x) : basis_row<T>(basis.knots, x).values;
  for (Index k = 4; k-- > 0;) apply_factor(k, splines[k]);
  return interval;
}

template <Scalar T>
Result<void> check_variables(const SmoothBasis<T>& basis, const Smooth<T>& variables, Index row_count) {
  bool has_all_rows = (variables.by.empty() || variables.by.size() == row_count) &&
                      variables.groups.size() == (basis.group_count > 0 ? row_count : 0);
  for (Index m = 0; m < basis.get_margin_count(); ++m) has_all_rows &= variables.get_margin(m).x.size() == row_count;
  if (!has_all_rows) return make_error(Error::Code::bad_size, "each variable of a smooth needs one value for each row");
  for (Index row = 0; row < variables.groups.size(); ++row) {
    const Code group = variables.groups[row];
    if (group >= basis.group_count && (group != no_group || basis.is_random()))
      return Error{Error::Code::bad_value, "an entry of Smooth::groups is not below group_count", row};
  }
  return {};
}

template <Scalar T>
void SmoothRows<T>::evaluate_splines(const SmoothBasis<T>& basis, const Smooth<T>& variables,
                                     Executor* executor) const {
  constexpr Index task_rows = 4096;
  const Index inner_count = basis.get_inner_count();
  for (Index j = 0; j + 1 < basis.knots.size(); ++j) intervals[j] = KnotInterval<T>(basis.knots, j);
  parallel_for(executor, divide_rounding_up(codes.size(), task_rows), [&](Index task, Index /*worker*/) {
    for (Index i = task * task_rows; i < std::min(codes.size(), (task + 1) * task_rows); ++i) {
      const Index interval =
          evaluate_spline_row(basis, variables, i, values.block(i, 0, 1, 4 * inner_count), intervals);
      codes[i] = static_cast<Code>(interval * inner_count);
    }
  });
}

template <Scalar T>
Term<T> SmoothRows<T>::finish_term(const SmoothBasis<T>& basis, const Smooth<T>& variables) const {
  const In<T> by = variables.by;
  if (basis.is_random())
    return {column_major(by.data(), by.size(), by.empty() ? 0 : 1), variables.groups, basis.group_count};

  const MatrixView<T> entries = values.block(0, 0, values.rows, 4 * basis.get_inner_count());
  const InMatrix<T> one = basis.contrasts;
  for (Index k = 0; k < entries.columns; ++k) {
    for (Index i = 0; i < by.size(); ++i) entries(i, k) *= by[i];
  }
  for (Index i = 0; i < variables.groups.size(); ++i) {
    const Code group = variables.groups[i];
    if (group != no_group) codes[i] += static_cast<Code>(group * one.rows);
    for (Index k = 0; group == no_group && k < entries.columns; ++k) entries(i, k) = 0;
  }
  if (basis.group_count <= 1) return {entries, codes, one.rows, 0, one};

  const MatrixView<T> all = column_major(group_contrasts.data(), basis.group_count * one.rows, basis.columns());
  std::fill_n(all.data, all.rows * all.columns, T(0));
  for (Index group = 0; group < basis.group_count; ++group)
    copy_matrix<T>(one, all.block(group * one.rows, group * one.columns, one.rows, one.columns));
  return {entries, codes, all.rows, 0, all};
}

}  // namespace internal::smooths

template <Scalar T>
Result<Term<T>> make_smooth_term(const SmoothBasis<T>& basis, const Smooth<T>& variables, Workspace& workspace,
                                 Executor* executor) {
  const auto size = smooths::SplineSize::of(basis);
  if (basis.is_random() ? basis.group_count == 0 : size.knot_count < 2 || basis.contrasts.rows != size.get_raw_count())
    return make_error(Error::Code::bad_size, "a smooth's knots and contrasts do not match");
  const Index row_count = basis.is_random() ? variables.groups.size() : variables.x.size();
  if (const Result<void> checked = smooths::check_variables(basis, variables, row_count); !checked)
    return checked.error();
  Workspace rest = workspace;
  const smooths::SmoothRows<T> rows(row_count, size, rest);
  if (rest.has_overflowed()) return workspace_too_small;
  workspace = rest;
  rows.evaluate_splines(basis, variables, executor);
  return rows.finish_term(basis, variables);
}

template float smooths::wrap_into_period(float, float, float);
template double smooths::wrap_into_period(double, double, double);
template Index smooths::evaluate_spline_row(const SmoothBasis<float>&, const Smooth<float>&, Index, MatrixView<float>,
                                            std::span<const KnotInterval<float>>);
template Index smooths::evaluate_spline_row(const SmoothBasis<double>&, const Smooth<double>&, Index,
                                            MatrixView<double>, std::span<const KnotInterval<double>>);
template Result<void> smooths::check_variables(const SmoothBasis<float>&, const Smooth<float>&, Index);
template Result<void> smooths::check_variables(const SmoothBasis<double>&, const Smooth<double>&, Index);
template struct smooths::SmoothRows<float>;
template struct smooths::SmoothRows<double>;
template Result<Term<float>> make_smooth_term(const SmoothBasis<float>&, const Smooth<float>&, Workspace&, Executor*);
template Result<Term<double>> make_smooth_term(const SmoothBasis<double>&, const Smooth<double>&, Workspace&,
                                               Executor*);

}  // namespace wilks
