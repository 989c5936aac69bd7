#pragma once

#include "refit.hpp"

namespace wilks::internal {

/// The path of the optimal coefficients as one of them is fixed at successive values.
///
/// Where the deviance is convex or nearly quadratic, one refit finds each point. Elsewhere a refit far from the
/// estimate can end at a poor local minimum, or on a plateau where the means have vanished. A second minimization
/// therefore starts from the base, a known point of the path, extrapolated along the path's tangent. The lower result
/// is used.
template <Scalar T>
class ProfilePath {
 public:
  constexpr ProfilePath(const Shape& shape, Workspace& workspace)
      : refit(shape, workspace),
        base_(workspace.allocate<T>(shape.columns)),
        slope_(workspace.allocate<T>(shape.columns)),
        start_(workspace.allocate<T>(shape.columns)),
        reached_(workspace.allocate<T>(shape.columns)),
        correction_(workspace.allocate<T>(shape.columns)) {}

  /// The fit must outlive this.
  Result<void> bind(const GlmFit<T>& fit, Index column);

  /// The increase in deviance, which is infinite where no coefficients are feasible. A minimization that did not
  /// converge gives only an upper bound, which is returned if it is below `sufficient_increase`. Otherwise the result
  /// is NaN.
  T compute_increase_at(T value, T sufficient_increase = 0, SearchScope search = SearchScope::global);

  /// Makes the base the point last reached, or the fit itself.
  void advance();
  void reset_to_fit();

  Refit<T> refit;
  T unit = 0;  ///< The scale of a step in the coefficient.

 private:
  void rescale_correction(T value);
  bool is_certainly_global(const RestrictedFit<T>& found, T value) const;
  RestrictedFit<T> minimize_from_base(T value);

  const GlmFit<T>* fit_ = nullptr;
  Index column_ = 0;
  std::span<T> base_, slope_, start_, reached_;
  std::span<T> correction_;    ///< See Refit::run_with_correction.
  T correction_distance_ = 0;  ///< From the estimate to the value for which that was found.
};

}  // namespace wilks::internal
