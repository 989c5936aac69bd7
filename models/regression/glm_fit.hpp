#pragma once

#include "../../linalg/factored_covariance.hpp"
#include "../design/estimate.hpp"
#include "options.hpp"

namespace wilks {

/// A second local minimum of the deviance.
template <Scalar T>
struct RivalOptimum {
  T deviance = not_a_number<T>;  ///< Including any penalty.
  std::span<T> coefficients{};   ///< Empty if there is no rival.

  constexpr RivalOptimum() = default;
  constexpr RivalOptimum(Index column_count, Workspace& workspace)
      : coefficients(workspace.allocate<T>(column_count)) {}
};

/// A fitted generalized linear model. Look at `status` first.
///
/// Its arrays live in the workspace that it was fitted in, and `data` refers to the caller's arrays.
template <Scalar T>
struct GlmFit {
  Status status = Status::not_converged;
  Index iterations = 0;

  std::span<T> coefficients{};  ///< NaN where aliased or infinite: see estimate.roles.
  std::span<T> std_errors{};    ///< NaN there too, and wherever the fit is on a boundary or did not converge.
  MatrixView<T> covariance{};   ///< Empty if terms are eliminated: see copy_covariance.

  T observations = 0;  ///< Rows of positive weight, each as often as its frequency.
  Index rank = 0;      ///< Coefficients that are neither aliased nor fixed.
  bool has_intercept = false;
  T df_residual = 0;
  T df_null = 0;

  T deviance = 0;
  T null_deviance = 0;  ///< Of the offset and the intercept, if there is one. NaN if that puts a mean out of range.
  T pearson = 0;        ///< The sum of the squared Pearson residuals.
  T penalty = 0;        ///< Firth's and the ridge's, on the scale of the deviance.
  T dispersion = 1;
  T log_likelihood = 0;  ///< NaN for a family that has none, as are the next two.
  T aic = 0;
  T bic = 0;

  bool estimates_theta = false;  ///< Set by fit_negative_binomial. Theta itself is options.family.parameter.
  T theta_std_error = not_a_number<T>;
  T null_log_likelihood = not_a_number<T>;  ///< Also set by it: that of the null model, at that model's own theta.
  RivalOptimum<T> rival{};
  MatrixView<T> sandwich_root{};  ///< Set by use_sandwich: G, where G'G is the covariance in standardized units.
  Index cluster_count = 0;        ///< Set by use_sandwich: the clusters that have rows, or 0 without clusters.

  // What was fitted, and the optimum as the solver holds it. Inference starts from these.
  Data<T> data{};
  GlmOptions<T> options{.family = {}};  ///< With the link filled in, and without the start and the trace.
  internal::Estimate<T> estimate{};
  /// If terms are eliminated, the covariance in use, in standardized units. It replaces `covariance` and
  /// `sandwich_root`.
  [[no_unique_address]] internal::WideOnly<internal::FactoredCovariance<T>*> factored_covariance{};

  constexpr GlmFit() = default;
  constexpr GlmFit(Index column_count, Workspace& workspace) : GlmFit(column_count, {}, {.family = {}}, workspace) {}
  constexpr GlmFit(Index column_count, const Data<T>& fitted_data, const GlmOptions<T>& fit_options,
                   Workspace& workspace) noexcept
      : coefficients(workspace.allocate<T>(column_count)),
        std_errors(workspace.allocate<T>(column_count)),
        covariance(workspace.allocate_matrix<T>(column_count, column_count)),
        data(fitted_data),
        options(fit_options),
        estimate(column_count, workspace) {}
  constexpr GlmFit(const Shape& shape, Workspace& workspace)
      : coefficients(workspace.allocate<T>(shape.columns)),
        std_errors(workspace.allocate<T>(shape.columns)),
        estimate(shape, workspace) {
    if (shape.has_elimination()) {
      factored_covariance = internal::FactoredCovariance<T>::create(shape.get_arrow_size(), workspace);
    } else {
      covariance = workspace.allocate_matrix<T>(shape.columns, shape.columns);
    }
  }
  GlmFit(const OwningResult auto& sliced) = delete;
  void operator=(const OwningResult auto& sliced) = delete;

  /// Whether tests use t and F, not z and chi-squared.
  bool estimates_dispersion() const { return options.family.traits().estimates_dispersion; }

  /// The degrees of freedom of the dispersion's estimate. They are infinite for a known dispersion.
  T get_dispersion_df() const { return estimates_dispersion() ? df_residual : infinity<T>; }
};

/// The degrees of freedom of a fit's Wald statistics: G - 1 with G clusters, and otherwise those of the dispersion.
template <Scalar T>
T wald_df(const GlmFit<T>& fit) {
  return fit.cluster_count > 0 ? static_cast<T>(fit.cluster_count - 1) : fit.get_dispersion_df();
}

namespace internal {

inline constexpr Error fit_did_not_converge{Error::Code::not_determined, "the fit did not converge"};

/// Gives a plain matrix to a solver as one term, which stays in the workspace with the fit. If the term does not fit
/// there, the solver finds that the workspace has overflowed.
template <Scalar T, class FitData>
auto fit_plain_matrix(InMatrix<T> x, In<T> y, Workspace& workspace, const FitData& fit_data) {
  Workspace rest = workspace;
  const std::span<Term<T>> terms = rest.allocate<Term<T>>(x.columns > 0 ? 1 : 0);
  for (Term<T>& term : terms) term = {.values = x};
  auto fit = fit_data({.x = {x.rows, terms}, .y = y}, rest);
  if (fit) workspace = rest;
  return fit;
}

}  // namespace internal
}  // namespace wilks
