#pragma once

#include "additive_design.hpp"
#include "global_reml_search.hpp"
#include "shape_constraints.hpp"
#include "significance.hpp"

namespace wilks {

template <Scalar T>
using Smooths = std::span<const Smooth<std::type_identity_t<T>>>;

/// Fits a generalized additive model: eta is the linear terms of `data`, its offset, and each smooth.
///
/// Of the options it takes the family, the link, the executor and the limit on iterations. A negative binomial family
/// with no theta has it estimated. An error in smooth k's variable has the column data.x.columns() + k.
/// Random effects with 256 or more columns on one array of groups are eliminated level by level, instead of any
/// Term::is_eliminated, and `covariance` is then empty. The result stays at the front of the workspace, and the rest is
/// free again.
template <Scalar T>
Result<GamFit<T>> fit_gam(const Data<T>& data, Smooths<T> smooths, const GlmOptions<T>& options, Workspace& workspace);

namespace internal::additive {

/// The bytes that a fit takes once its design is built.
template <Scalar T>
constexpr Index solver_bytes(const Shape& shape, const SearchSize& size, const Extent<T>& extent) {
  return add_sizes(get_array_bytes<GlmFit<T>>(shape), get_array_bytes<GlobalRemlSearch<T>>(shape, size),
                   get_array_bytes<TestArrays<T>>(extent.max_test_count),
                   get_shape_scratch_bytes<T>(extent.constrained_count, shape.columns),
                   get_array_bytes<Estimate<T>>(Index{1}), multi_start_workspace_bytes<T>(Shape::dense(1)));
}

template <Scalar T>
constexpr Index get_workspace_bytes(const Extent<T>& extent, Index worker_count) {
  const Index fit_bytes = solver_bytes<T>(extent.shape.fast(extent.row_count, worker_count), extent.search, extent);
  return add_sizes(get_required_bytes<AdditiveDesign<T>>(extent), extent.smooth_bytes,
                   std::max(extent.scratch_bytes, fit_bytes));
}

}  // namespace internal::additive

/// Enough workspace for full speed. Of the data it reads only the sizes, and the addresses of groups. A spline takes
/// four numbers and a code a row, times the knot counts of any other margins.
template <Scalar T>
constexpr Index gam_workspace_bytes(const Design<T>& linear, Smooths<T> smooths, const Executor* executor = nullptr) {
  using namespace internal::additive;
  return get_workspace_bytes(Extent<T>(linear, smooths), internal::get_worker_count(executor));
}

}  // namespace wilks
