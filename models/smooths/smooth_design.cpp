#include "smooth_design.hpp"

#include <algorithm>

namespace wilks::internal::smooths {
namespace {

template <Scalar T>
class SplineBuilder {
 public:
  SplineBuilder(const Data<T>& data, const Smooth<T>& smooth, SmoothArrays<T>& arrays, Workspace scratch,
                Executor* executor)
      : data_(data), smooth_(smooth), arrays_(arrays), scratch_(scratch), executor_(executor) {}

  Result<SmoothDesign<T>> build() {
    const Index margin_count = smooth_.get_margin_count();
    SmoothBasis<T> basis{.is_cyclic = smooth_.is_cyclic, .group_count = smooth_.group_count};
    for (Index m = 0; m < margin_count; ++m) {
      if (const Result<void> built = build_margin(m); !built) return built.error();
      if (m > 0)
        basis.other_margins[m - 1] = {arrays_.knots[m], arrays_.margins[m].columns, smooth_.get_margin(m).is_cyclic};
    }
    basis.knots = arrays_.knots[0];
    if (const Result<void> checked = check_variables(basis, smooth_, data_.x.rows); !checked) return checked.error();

    TensorProduct<T>& product = arrays_.product;
    product.build(std::span(arrays_.margins).first(margin_count));
    if (margin_count > 1) {  // Otherwise build_margin has left the rows.
      arrays_.rows.evaluate_splines(basis, smooth_, executor_);
      if (smooth_.kind == SmoothKind::spline && smooth_.by.empty())
        product.center(compute_raw_means(basis), arrays_.column_scratch);
    }
    if (smooth_.penalizes_null_space && product.null_count > 0 && !is_constant_) {
      ++product.penalties.columns;
      for (Index j = 0; j < product.penalties.rows; ++j)
        product.penalties(j, margin_count) = j < product.null_count ? 1 : 0;
    }
    basis.contrasts = product.contrasts;
    return SmoothDesign<T>{basis, arrays_.rows.finish_term(basis, smooth_), product.penalties};
  }

 private:
  /// The mean of each raw column over the rows of positive weight, each as often as its frequency. The rows must be
  /// those of `basis`. Its constant function is the sum of the raw columns times the first product of the other
  /// margins.
  In<T> compute_raw_means(const SmoothBasis<T>& basis) const {
    const SplineSize size = SplineSize::of(basis);
    const std::span<T> means = arrays_.raw_means.first(size.get_raw_count());
    std::ranges::fill(means, T(0));
    for (Index i = 0; i < data_.x.rows; ++i) {
      if (data_.weight(i) == 0) continue;
      const T frequency = data_.frequencies.empty() ? 1 : data_.frequencies[i];
      T* const sums = &means[arrays_.rows.codes[i]];
      for (Index k = 0; k < 4 * size.inner_count; ++k) sums[k] += frequency * arrays_.rows.values(i, k);
    }
    T total = 0;
    for (Index i = 0; i < means.size(); i += size.inner_count) total += means[i];
    for (T& mean : means) mean /= total;
    return means;
  }

  Result<void> build_margin(Index index) {
    const SmoothMargin<T> margin = smooth_.get_margin(index);
    const bool is_alone = smooth_.get_margin_count() == 1;
    std::span<T>& knots = arrays_.knots[index];
    const Result<Index> found = choose_quantile_knots(data_, margin, knots, scratch_, executor_);
    if (!found) return found.error();
    knots = knots.first(std::max<Index>(*found, 2));
    if (*found == 1) knots[1] = knots[0] + larger(abs(knots[0]), T(1));

    MarginOptions<T> options{.is_cyclic = margin.is_cyclic,
                             .is_centered = smooth_.kind == SmoothKind::interaction || (is_alone && smooth_.by.empty()),
                             .uses_knot_metric = !is_alone || smooth_.penalizes_null_space};
    if (is_alone || options.is_centered) {
      const SmoothBasis<T> basis{.knots = knots, .is_cyclic = margin.is_cyclic};
      arrays_.rows.evaluate_splines(basis, {margin.x}, executor_);
      options.basis_means = compute_raw_means(basis);
    }
    DiagonalMargin<T>& result = arrays_.margins[index];
    is_constant_ = *found < (margin.is_cyclic ? 3 : 2);
    if (is_constant_ && !(is_alone && options.is_centered)) {
      return make_error(Error::Code::bad_value,
                        "each variable of this smooth needs two distinct values, or three if it is cyclic");
    }
    if (is_constant_) {  // It gets one column of zeros, which a fit finds to be aliased.
      result.columns = column_major(result.columns.data, basis_size(knots.size()), 1);
      result.penalties = result.penalties.first(1);
      set_diagonal_matrix(result.columns, 0);
      result.penalties[0] = 0;
      return {};
    }
    result.build(knots, options, scratch_);
    if (std::ranges::all_of(result.penalties, is_finite<T>)) return {};
    return make_error(Error::Code::bad_value,
                      "a smooth's variable is too unevenly spread for the precision: transform it");
  }

  const Data<T>& data_;
  const Smooth<T>& smooth_;
  SmoothArrays<T>& arrays_;
  Workspace scratch_;
  Executor* executor_;
  bool is_constant_ = false;
};

template <Scalar T>
Result<SmoothDesign<T>> build_random_effect(const Smooth<T>& smooth, const SmoothArrays<T>& arrays, Index row_count) {
  const SmoothBasis<T> basis{.group_count = smooth.group_count};
  if (const Result<void> checked = check_variables(basis, smooth, row_count); !checked) return checked.error();
  const MatrixView<T> penalties = arrays.product.penalties.block(0, 0, smooth.group_count, 1);
  std::ranges::fill(penalties.column(0), T(1));
  return SmoothDesign<T>{basis, arrays.rows.finish_term(basis, smooth), penalties};
}

}  // namespace

template <Scalar T>
Result<void> check_smooth(const Smooth<T>& smooth, Index row_count) {
  using Code = Error::Code;
  const SmoothExtent extent(smooth, row_count);
  if (smooth.shape != SplineShape::unconstrained &&
      (smooth.get_margin_count() != 1 || smooth.is_cyclic || smooth.shape > SplineShape::concave)) {
    return make_error(
        Code::bad_option,
        "shape must be increasing, decreasing, convex or concave, for a spline of one variable that is not cyclic");
  }
  if (extent.is_random() && smooth.group_count == 0)
    return make_error(Code::bad_size, "a random effect needs groups and a positive group_count");
  for (Index m = 0; m < std::max<Index>(smooth.get_margin_count(), 1); ++m) {
    const auto [x, knot_count, lambda, is_cyclic, limits] = smooth.get_margin(m);
    if (lambda && !(*lambda >= 0 && is_finite(*lambda)))
      return make_error(Code::bad_option, "lambda is negative or not finite");
    if (extent.is_random()) return {};
    if (x.size() != row_count) return make_error(Code::bad_size, "a smooth needs one x for each row");
    if (knot_count < 2 || extent.knot_counts[m] > max_smooth_knots)
      return make_error(Code::bad_option, "a smooth takes from 2 to 500 knots");
    const bool has_limits = !is_nan(limits[0]) || !is_nan(limits[1]);
    if (has_limits && !(is_cyclic && limits[0] < limits[1] && is_finite(limits[1] - limits[0])))
      return make_error(Code::bad_option, "limits needs a cyclic smooth, and two finite numbers in increasing order");
  }
  if (extent.spline.knot_count * extent.spline.inner_count <= max_tensor_columns) return {};
  return make_error(Code::bad_option, "the product of a tensor product's knot counts is at most 1000");
}

template <Scalar T>
Result<SmoothDesign<T>> make_smooth_design(const Data<T>& data, const Smooth<T>& smooth, Workspace& workspace,
                                           Executor* executor) {
  if (const Result<void> checked = check_smooth(smooth, data.x.rows); !checked) return checked.error();
  const SmoothExtent extent(smooth, data.x.rows);
  Workspace rest = workspace;
  SmoothArrays<T> arrays(extent, rest);
  if (rest.has_overflowed() || rest.remaining() < get_smooth_scratch_bytes<T>(extent)) return workspace_too_small;
  const Result<SmoothDesign<T>> design = extent.is_random()
                                             ? build_random_effect(smooth, arrays, data.x.rows)
                                             : SplineBuilder<T>(data, smooth, arrays, rest, executor).build();
  if (design) workspace = rest;
  return design;
}

template Result<void> check_smooth(const Smooth<float>&, Index);
template Result<void> check_smooth(const Smooth<double>&, Index);
template Result<SmoothDesign<float>> make_smooth_design(const Data<float>&, const Smooth<float>&, Workspace&,
                                                        Executor*);
template Result<SmoothDesign<double>> make_smooth_design(const Data<double>&, const Smooth<double>&, Workspace&,
                                                         Executor*);

}  // namespace wilks::internal::smooths
