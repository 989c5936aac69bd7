#pragma once

#include "../../linalg/products.hpp"

namespace wilks::internal {

/// f(origin + d) = value + gradient'd + d' hessian d / 2.
struct QuadraticFunction {
  double value = 0;
  std::span<double> origin;
  std::span<double> gradient;
  MatrixView<double> hessian;
  std::span<double> displacement;  ///< The d of the last evaluation.

  constexpr QuadraticFunction(Index size, Workspace& workspace)
      : origin(workspace.allocate<double>(size)),
        gradient(workspace.allocate<double>(size)),
        hessian(workspace.allocate_aligned_square<double>(size)),
        displacement(workspace.allocate<double>(size)) {}

  /// Returns f(x), and sets its gradient there.
  double evaluate(In<double> x, Out<double> gradient_at_x) {
    for (Index j = 0; j < origin.size(); ++j) displacement[j] = x[j] - origin[j];
    copy_vector<double>(gradient, gradient_at_x);
    add_product<double>(hessian, displacement, gradient_at_x);
    return value + (dot<double>(displacement, gradient) + dot<double>(displacement, gradient_at_x)) / 2;
  }
};

}  // namespace wilks::internal
