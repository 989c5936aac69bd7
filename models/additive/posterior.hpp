#pragma once

#include "../regression/warm_start_fitter.hpp"
#include "bordered_inverse.hpp"

namespace wilks::internal::additive {

constexpr BorderedSize get_bordered_size(const Shape& shape) {
  return {shape.eliminated_levels, shape.eliminated_terms, shape.get_border_size()};
}

/// The normal approximation to the posterior of the standardized coefficients at one fit, for a dispersion of 1.
///
/// Its arrays are in the order of a BorderedMatrix, in which the coefficients of each term are still adjacent.
template <Scalar T>
struct Posterior {
  constexpr Posterior(const Shape& shape, Workspace& workspace)
      : precision(shape.has_elimination() ? get_bordered_size(shape) : BorderedSize{}, workspace),
        covariance(get_bordered_size(shape), shape.has_elimination(), workspace),
        positions(workspace.allocate<Index>(shape.columns)) {
    for (std::span<T>* const array : {&mean, &ridge, &sandwich_diagonal, &vector, &product})
      *array = workspace.allocate<T>(get_bordered_size(shape).get_total_count());
  }

  /// Reads the fitter's last factor and its coefficients, to which it adds `step` unless that is empty.
  void update(WarmStartFitter<T>& fitter, In<T> step);

  /// Returns V times `values`, which are in the model's order. The result is `product`.
  In<T> multiply(In<T> values) const;

  bool is_eliminated(Index coefficient) const {
    return positions[coefficient] < covariance.get_size().get_eliminated_count();
  }

  BorderedMatrix<T> precision;    ///< Z'WZ + S, if levels are eliminated. An excluded column is that of the identity.
  BorderedInverse<T> covariance;  ///< V, its inverse.
  std::span<Index> positions;     ///< Of each of the model's coefficients.
  std::span<T> mean, ridge;
  std::span<T> sandwich_diagonal;  ///< That of V S V, once compute_gam_statistics has set it.
  std::span<T> vector, product;    ///< Scratch.
};

/// Entry (i, j) of Z'WZ + S, for two coefficients that are not eliminated.
template <Scalar T>
T compute_precision_entry(const Estimate<T>& estimate, Index i, Index j);

/// log |Z'WZ + S| from the fitter's last factor, without the columns that were excluded.
template <Scalar T>
T compute_log_determinant(const WarmStartFitter<T>& fitter);

}  // namespace wilks::internal::additive
