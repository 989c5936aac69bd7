#pragma once

#include "../regression/prediction.hpp"
#include "../smooths/smooth_basis.hpp"

namespace wilks {

/// One smooth's part of eta at each row of `variables`, with its standard error and a band at this level. The band is
/// Bayesian: it covers as claimed on average over x, not at each x.
template <Scalar T>
Result<void> evaluate_smooth(const Predictor<T>& model, const SmoothBasis<T>& basis, const Smooth<T>& variables,
                             std::type_identity_t<T> level, std::span<Prediction<std::type_identity_t<T>>> curve,
                             Workspace scratch);

/// The same for a smooth of x alone.
template <Scalar T>
Result<void> smooth_curve(const Predictor<T>& model, const SmoothBasis<T>& basis, In<T> x,
                          std::type_identity_t<T> level, std::span<Prediction<std::type_identity_t<T>>> curve,
                          Workspace scratch) {
  return evaluate_smooth(model, basis, Smooth<T>{x}, level, curve, scratch);
}

namespace internal::additive {

template <Scalar T>
struct CurveScratch {
  std::span<T> entries, row, covariance_component;

  constexpr CurveScratch(Index columns, Workspace& workspace)
      : entries(workspace.allocate<T>(multiply_sizes(4, columns))),
        row(workspace.allocate<T>(columns)),
        covariance_component(workspace.allocate<T>(columns)) {}
};

}  // namespace internal::additive

/// For a model of this many coefficients.
template <Scalar T>
constexpr Index smooth_curve_workspace_bytes(Index columns) {
  return internal::get_required_bytes<internal::additive::CurveScratch<T>>(columns);
}

}  // namespace wilks
