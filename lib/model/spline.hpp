#pragma once

#include "arrays.hpp"
#include "model.hpp"

namespace wilks {

/// The core's SplineOptions, with expressions on the table's columns in place of arrays.
struct SplineFitOptions {
  /// Set at most one of these three. By default, lambda minimizes `criterion`.
  std::optional<double> spar{};
  std::optional<double> lambda{};
  std::optional<double> df{};
  SplineCriterion criterion = SplineCriterion::gcv;

  /// Set at most one of these three. With none, the knots are R's.
  Index knot_count = 0;
  bool all_knots = false;
  std::vector<double> knots{};

  SplineShape shape = SplineShape::unconstrained;
  std::optional<SplinePeriod<double>> limits{};  ///< The period of a cyclic spline. By default it is the range of x.

  std::string weights{};
  std::string frequencies{};
  std::string subset{};
  Executor* executor = nullptr;  ///< Borrowed for the call.

  FrameOptions make_frame_options() const {
    return {.weights = weights, .frequencies = frequencies, .subset = subset, .numeric_predictors = true};
  }
};

/// A fitted smoothing spline. It shares ownership of everything that it refers to, so it is cheap to copy.
struct Spline : Owned<SplineFit<double>>, Model {
  SplineOptions<double> options{};  ///< Without the executor.

  // These members match those of the other fits.
  Status status = Status::converged;  ///< Always, since any other outcome is an error.
  double deviance = residual_sum_of_squares;
  double df_residual = observations - df;

  /// Fits the same rows with the same shape and period, and other options.
  Result<Owned<SplineFit<double>>> refit(const SplineOptions<double>& other_options) const;

  /// Returns the predictor column of the fit's frame, or of a frame built from its recipe.
  static In<double> get_predictor_values(const Frame& frame) { return frame.design_terms.back().values.column(0); }
};

/// Fits a cubic smoothing spline to a formula of one numeric predictor: `y ~ x`.
Expected<Spline> spline(std::string_view formula, SharedTable table, const SplineFitOptions& options = {});

}  // namespace wilks
