#pragma once

#include "cone.hpp"
#include "fastest_shape.hpp"

namespace wilks {

namespace internal {

/// The maximum number of columns of Predictor::escapes, for `free_count` rows of Predictor::free.
constexpr Index get_max_ray_count(Index free_count) { return 2 * free_count + 256; }

}  // namespace internal

/// All that prediction needs of a fit. The same numbers here give the same bits back.
///
/// `scaling.center` and `escapes` are derived from individual training rows. A SavedModel replaces both.
template <Scalar T>
struct Predictor {
  Family<T> family{};
  Link<T> link{};
  T dispersion = 1;
  T df = infinity<T>;  ///< Of the t in an interval; infinite for z.

  // For a row z of the standardized model matrix:
  internal::Scaling<T> scaling{};
  std::span<T> beta{};  ///< eta is the offset plus z'beta,
  /// and its standard error is |root z|. With a ridge that is the Bayesian one. Empty if the fit has no errors.
  MatrixView<T> root{};
  /// Each row is a direction that the data leave free, in units of its rounding. z is determined if `free` z is within
  /// 1 + |z| of 0.
  MatrixView<T> free{};
  /// Each column is `free` z for a separated row, oriented toward +infinity. So eta is +infinity throughout their cone.
  MatrixView<T> escapes{};
  /// If the fit eliminated terms, its covariance, in place of `root`.
  [[no_unique_address]] internal::WideOnly<const internal::FactoredCovariance<T>*> factored_covariance{};

  constexpr Predictor() = default;
  constexpr Predictor(Index columns, Index free_count, Workspace& workspace)
      : Predictor(columns, columns, free_count, workspace) {}
  constexpr Predictor(Index columns, Index root_size, Index free_count, Workspace& workspace)
      : scaling{workspace.allocate<T>(columns), workspace.allocate<T>(columns)},
        beta(workspace.allocate<T>(columns)),
        root(workspace.allocate_matrix<T>(root_size, root_size)),
        free(workspace.allocate_matrix<T>(free_count, columns)),
        escapes(workspace.allocate_matrix<T>(free_count, internal::get_max_ray_count(free_count))) {}
  Predictor(const OwningResult auto& sliced) = delete;
  void operator=(const OwningResult auto& sliced) = delete;
};

namespace internal {

template <Scalar T>
bool has_covariance(const Predictor<T>& model) {
  return model.factored_covariance || model.root.rows == model.beta.size();
}

/// The standard error of a linear combination of RowProjection::covariance_component over rows.
template <Scalar T>
T compute_component_error(const Predictor<T>& model, In<T> component) {
  return model.factored_covariance ? sqrt(model.factored_covariance->compute_variance(component)) : norm<T>(component);
}

/// The standard error of z'beta, for a standardized z. `scratch` has an entry for each coefficient.
template <Scalar T>
T compute_std_error(const Predictor<T>& model, In<T> z, Out<T> scratch) {
  if (model.factored_covariance) return compute_component_error<T>(model, z);
  std::ranges::fill(scratch, T(0));
  add_product<T>(model.root, z, scratch);
  return norm<T>(scratch);
}

/// Scales `direction`, a null vector in the units of `scaling`, by the reciprocal of its rounding-error bound, as a row
/// of Predictor::free requires. The bound has a term for the factorization and one for cancellation in centering.
template <Scalar T>
void normalize_free_direction(const Scaling<T>& scaling, Out<T> direction);

}  // namespace internal

/// Copies what prediction needs to the front of the workspace, with the covariance that the fit has in use. A
/// factored covariance is not copied, so the fit's memory must then outlive the result.
template <Scalar T>
Result<Predictor<T>> make_predictor(const GlmFit<T>& fit, Workspace& workspace);

namespace internal {

/// The products of one row with a Predictor's arrays. Each worker has its own.
template <Scalar T>
struct RowProjection {
  std::span<T> covariance_component;  ///< Predictor::root times z, or z itself for a factored covariance.
  std::span<T> null_space_component;
  ConeTest<T> cone;
  T product = 0;    ///< z'beta.
  T tolerance = 0;  ///< Of null_space_component.

  constexpr RowProjection(Index columns, Index free, Workspace& workspace)
      : covariance_component(workspace.allocate<T>(columns)),
        null_space_component(workspace.allocate<T>(free)),
        cone(free, workspace) {}

  /// Plain sums in a fixed order, so the bits depend on nothing but the row.
  void load(const Predictor<T>& model, const Design<T>& design, Index row, bool with_root);
};

}  // namespace internal

/// How many directions a fit leaves free: none, unless it is separated or has aliased columns.
template <Scalar T>
Index count_free_directions(const GlmFit<T>& fit);

template <Scalar T>
constexpr Index predictor_workspace_bytes(const Shape& shape, Index free = 0) {
  return internal::add_sizes(
      internal::get_required_bytes<Predictor<T>>(shape.columns, shape.has_elimination() ? 0 : shape.columns, free),
      internal::get_array_bytes<internal::RowProjection<T>>(shape.columns, free),
      free > 0          ? internal::get_array_bytes<internal::BlockReader<T>>(shape)
      : shape.is_fast() ? fast_scratch_bytes<T>(shape.columns)
                        : 0);
}

}  // namespace wilks
