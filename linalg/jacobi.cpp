#include "jacobi.hpp"

#include <algorithm>
#include <array>

#include "products.hpp"
#include "simd/pack.hpp"

namespace wilks::internal {
namespace {

/// Rotates two columns to be orthogonal, with the larger norm in x. Returns false if they were already orthogonal.
template <Scalar T>
bool apply_jacobi_rotation(std::span<T> x, std::span<T> y, Index row_count) {
  const T xx = dot<T>(x.first(row_count), x.first(row_count));
  const T yy = dot<T>(y.first(row_count), y.first(row_count));
  const T xy = dot<T>(x.first(row_count), y.first(row_count));
  const bool needs_rotation = abs(xy) > 8 * epsilon<T> * sqrt(xx) * sqrt(yy) && abs(xy) > smallest_normal<T>;
  if (needs_rotation) {
    const T half_gap = (xx - yy) / 2;
    const T radius = norm<T>(std::array{half_gap, xy});
    const T tangent = xy / (half_gap < 0 ? half_gap - radius : half_gap + radius);
    const T cosine = 1 / sqrt(1 + tangent * tangent);
    for (Index i = 0; i < x.size(); ++i) {
      const T rotated = cosine * (x[i] + tangent * y[i]);
      y[i] = cosine * (y[i] - tangent * x[i]);
      x[i] = rotated;
    }
  }
  if (xx < yy) std::ranges::swap_ranges(x, y);
  return needs_rotation;
}

}  // namespace

template <Scalar T>
void compute_jacobi_svd(MatrixView<T> a, Index row_count) {
  row_count = std::min(row_count, a.rows);
  constexpr int max_sweep_count = 40;  // Convergence is quadratic, and takes about 6.
  bool has_rotated = true;
  for (int sweep = 0; has_rotated && sweep < max_sweep_count; ++sweep) {
    has_rotated = false;
    for (Index i = 0; i < a.columns; ++i) {
      for (Index j = i + 1; j < a.columns; ++j)
        has_rotated |= apply_jacobi_rotation(a.column(i), a.column(j), row_count);
    }
  }
}

template void compute_jacobi_svd(MatrixView<float>, Index);
template void compute_jacobi_svd(MatrixView<double>, Index);

}  // namespace wilks::internal
