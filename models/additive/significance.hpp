#pragma once

#include "gam_fit.hpp"
#include "posterior.hpp"

namespace wilks::internal::additive {

template <Scalar T>
struct TestArrays {
  MatrixView<T> root, information, product;
  std::span<T> whitened;
  std::span<std::byte> scratch;

  constexpr TestArrays(Index columns, Workspace& workspace)
      : root(workspace.allocate_matrix<T>(columns, columns)),
        information(workspace.allocate_matrix<T>(columns, columns)),
        product(workspace.allocate_matrix<T>(columns, columns)),
        whitened(workspace.allocate<T>(columns)),
        scratch(workspace.allocate<std::byte>(scratch_bytes<T>(columns))) {}
};

/// Wood's (2013) test that a smooth is 0: a Wald test of its values at the rows, in only the `reference_df` directions
/// that the penalty leaves free. `covariance` is the smooth's part of (Z'WZ + S)^-1 for the standardized
/// coefficients. If it is empty, the test uses the fit's sandwich.
template <Scalar T>
Test<T> test_smooth(const GamFit<T>& fit, const FittedSmooth<T>& smooth, InMatrix<T> covariance, Workspace scratch);

/// The test for a smooth whose every coefficient is penalized, so that it is 0 when a variance is. It stays valid as
/// lambda grows without limit, where the other has no direction left.
template <Scalar T>
Test<T> test_variance_component(const GamFit<T>& fit, const FittedSmooth<T>& smooth, const Posterior<T>& posterior,
                                Workspace scratch);

}  // namespace wilks::internal::additive
