#pragma once

#include "../../linalg/simd/pack.hpp"

namespace wilks::internal {

/// Adjacent coefficients b whose penalty is lambda (norm_weight |b| + ridge_weight |b|^2 / 2), with the Euclidean norm.
/// A group of one coefficient has the elastic net penalty. Each function's arrays have an entry for every coefficient.
struct PenaltyGroup {
  Index first = 0;
  Index size = 1;
  double norm_weight = 0;
  double ridge_weight = 0;

  Index get_end() const { return first + size; }
  bool is_penalized() const { return norm_weight > 0 || ridge_weight > 0; }

  double compute_dot(In<double> a, In<double> b) const {
    double sum = 0;
    for (Index j = first; j < get_end(); ++j) sum += a[j] * b[j];
    return sum;
  }
  double compute_norm(In<double> x) const { return size == 1 ? abs(x[first]) : sqrt(compute_dot(x, x)); }

  /// The penalty at lambda = 1.
  double compute_penalty(In<double> x) const {
    const double length = compute_norm(x);
    return (norm_weight + ridge_weight * length / 2) * length;
  }

  /// compute_penalty(to) - compute_penalty(from), with no cancellation where the two points are close.
  double compute_penalty_change(In<double> from, In<double> to) const {
    double square_change = 0;
    for (Index j = first; j < get_end(); ++j) square_change += (to[j] - from[j]) * (to[j] + from[j]);
    if (square_change == 0) return 0;
    return square_change * (norm_weight / (compute_norm(from) + compute_norm(to)) + ridge_weight / 2);
  }

  /// The penalty's gradient at lambda = 1 is this multiple of the coefficients. Where they are 0 it is ridge_weight.
  double compute_gradient_multiplier(In<double> x) const {
    const double length = compute_norm(x);
    return ridge_weight + (length > 0 ? norm_weight / length : 0);
  }
};

}  // namespace wilks::internal
