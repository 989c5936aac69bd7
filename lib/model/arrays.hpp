#pragma once

#include "../../models/additive/gam.hpp"
#include "../../models/neural/network_fit.hpp"
#include "../../models/regression/prediction.hpp"
#include "../../models/splines/constrained_spline.hpp"
#include "../../models/splines/cyclic_spline.hpp"
#include "memory.hpp"

// Overloads of the core's fits and predictions that allocate the fastest workspace on the heap.

namespace wilks {

/// A result of the core, with shared ownership of the memory behind its spans. It does not own the fitted data, and
/// does not retain the executor.
template <class CoreResult>
struct Owned : CoreResult {
  using BorrowedResult = CoreResult;  ///< Satisfies OwningResult, so that slicing is a compile error.

  Memory memory{};
};

/// Estimates theta if the family is negative binomial and theta is unspecified. Calls eliminate_largest_factor
/// on its copy of the terms.
template <Scalar T>
Result<Owned<GlmFit<T>>> fit_glm(const Data<T>& data, const GlmOptions<T>& options = {});

/// Fits a dense model matrix in any layout. A first column of ones is the intercept.
template <Scalar T = double>
Result<Owned<GlmFit<T>>> fit_glm(InMatrix<T> x, In<T> y, const GlmOptions<T>& options = {}) {
  const Term<T> term{.values = x};
  return fit_glm(Data<T>{.x = {x.rows, {&term, x.columns > 0 ? 1u : 0u}}, .y = y}, options);
}

template <Scalar T>
Result<Owned<GamFit<T>>> fit_gam(const Data<T>& data, Smooths<T> smooths, const GlmOptions<T>& options = {});

template <Scalar T = double>
Result<Owned<SplineFit<T>>> fit_spline(In<T> x, In<T> y, const SplineOptions<T>& options = {});

template <Scalar T = double>
Result<Owned<SplineFit<T>>> fit_constrained_spline(In<T> x, In<T> y, SplineShape shape,
                                                   const SplineOptions<T>& options = {});

template <Scalar T = double>
Result<Owned<SplineFit<T>>> fit_cyclic_spline(In<T> x, In<T> y, SplinePeriod<T> period,
                                              const SplineOptions<T>& options = {});

template <Scalar T>
Result<Owned<NetworkFit<T>>> fit_network(const Data<T>& data, const NetworkOptions<T>& options = {});

template <Scalar T>
Result<Owned<Predictor<T>>> make_predictor(const GlmFit<T>& fit);

template <Scalar T>
Result<void> predict(const Predictor<T>& model, const Data<T>& rows, const PredictOptions<T>& options,
                     std::span<Prediction<std::type_identity_t<T>>> predictions);

template <Scalar T>
Result<void> predict(const Network<T>& network, const Data<T>& rows, Scale scale, Out<T> predictions);

}  // namespace wilks
