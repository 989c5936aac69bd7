#pragma once

#include "../regression/fastest_shape.hpp"

namespace wilks::internal {

/// Decides whether every linear predictor of one model is also one of another's, on the same rows.
///
/// The inner model's columns all lie in the outer's span exactly when a generic combination of them does. So one
/// regression decides, however many columns there are, and bisection names the first that does not.
template <Scalar T>
class ColumnSpace {
 public:
  /// It works on one thread, so `outer` must have one worker.
  constexpr ColumnSpace(const Shape& inner, const Shape& outer, Workspace& workspace)
      : estimate_(outer, workspace),
        fitter_(outer, workspace),
        inner_block_(with_rows_of(inner, outer), workspace),
        inner_scaling_{workspace.allocate<T>(inner.columns), workspace.allocate<T>(inner.columns)},
        inner_beta_(workspace.allocate<T>(inner.columns)),
        inner_raw_beta_(workspace.allocate<T>(inner.raw_columns)) {}

  /// Returns an error unless `inner` is nested in `outer`.
  Result<void> check(const GlmFit<T>& inner, const GlmFit<T>& outer);

 private:
  static constexpr Shape with_rows_of(Shape shape, const Shape& other) {
    shape.block_rows = other.block_rows;
    return shape;
  }

  bool spans_columns(const GlmFit<T>& inner, Index count);
  bool spans_offset(const GlmFit<T>& inner, const GlmFit<T>& outer);
  bool spans(In<T> inner_offset);

  Data<T> data_{};
  GlmOptions<T> options_{.family = {}};
  Estimate<T> estimate_;
  WarmStartFitter<T> fitter_;
  DesignBlock<T> inner_block_;
  Scaling<T> inner_scaling_;
  std::span<T> inner_beta_;
  std::span<T> inner_raw_beta_;
};

}  // namespace wilks::internal
