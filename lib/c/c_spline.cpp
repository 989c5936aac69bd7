#include "../../models/splines/constrained_spline.hpp"
#include "../../models/splines/cyclic_spline.hpp"
#include "../../models/storage/stored_spline.hpp"
#include "bridge.hpp"

namespace wilks::internal::c {
namespace {

template <Scalar T, class COptions>
SplineOptions<T> spline_options_from(const COptions* given, Index rows) {
  if (given == nullptr) return {};
  SplineOptions<T> options{.weights = array(given->weights, rows),
                           .frequencies = array(given->frequencies, rows),
                           .knot_count = given->knots == nullptr ? given->knot_count : 0,
                           .all_knots = given->all_knots != 0,
                           .knots = array(given->knots, given->knot_count),
                           .fitted = array(given->fitted, rows),
                           .leverages = array(given->leverages, rows)};
  if (given->smoothing == WILKS_BY_LEAVE_ONE_OUT) options.criterion = SplineCriterion::leave_one_out;
  if (given->smoothing == WILKS_BY_REML) options.criterion = SplineCriterion::reml;
  if (given->smoothing == WILKS_GIVEN_DF) options.df = given->amount;
  if (given->smoothing == WILKS_GIVEN_SPAR) options.spar = given->amount;
  if (given->smoothing == WILKS_GIVEN_LAMBDA) options.lambda = given->amount;
  return options;
}

template <class COptions>
Result<void> check_spline_options(const COptions& given) {
  const auto reject = [](const char* message) { return make_error(Error::Code::bad_option, message); };
  if (has_unknown_fields(given.reserved)) return unknown_fields;
  if (given.smoothing > WILKS_GIVEN_LAMBDA) return reject("options.smoothing is not a value of wilks_smoothing");
  if (given.amount != 0 && given.smoothing < WILKS_GIVEN_DF) {
    return reject(
        "options.amount requires options.smoothing to be WILKS_GIVEN_DF, WILKS_GIVEN_SPAR or WILKS_GIVEN_LAMBDA");
  }
  if (given.knots != nullptr && given.knot_count == 0) return reject("options.knots requires options.knot_count");
  return {};
}

/// Copies `fit` to `address`, and makes that the state of a wilks_spline.
template <Scalar T, class CSpline>
void export_spline(const SplineFit<T>& fit, void* address, CSpline& out) {
  out = {fit.df,
         fit.spar,
         fit.lambda,
         fit.criterion,
         fit.residual_sum_of_squares,
         fit.sigma,
         new (address) SplineFit<T>(fit),
         {}};
}

template <Scalar T, class COptions>
Index spline_bytes(Index rows, const COptions* options,
                   Index (*get_workspace_bytes)(Index, const SplineOptions<T>&) = spline_workspace_bytes<T>) {
  return add_sizes(bytes_of<SplineFit<T>>(), get_workspace_bytes(rows, spline_options_from<T>(options, rows)));
}

/// `fit_rows` has the signature of fit_spline.
template <Scalar T, class COptions, class CSpline, class FitRows>
wilks_status run_spline_fit(const T* x, const T* y, Index rows, const COptions* options, void* memory, Index bytes,
                            CSpline* out, wilks_error* error, const FitRows& fit_rows) {
  if (out != nullptr) *out = {};
  if (x == nullptr || y == nullptr || out == nullptr) return fail(null_argument, error);
  if (const auto checked = check_spline_options(options != nullptr ? *options : COptions{}); !checked)
    return fail(checked.error(), error);
  Workspace workspace = workspace_in(memory, bytes);
  void* const address = workspace.allocate<SplineFit<T>>(1).data();
  if (workspace.has_overflowed()) return fail(workspace_too_small, error);
  const Continuation continuation =
      options != nullptr ? Continuation{options->should_continue, options->context} : Continuation{};
  SplineOptions<T> converted = spline_options_from<T>(options, rows);
  converted.should_continue = continuation.get_callback();
  const auto fit = fit_rows(In<T>{x, rows}, In<T>{y, rows}, converted, workspace);
  if (!fit) return fail(fit.error(), error);
  export_spline(*fit, address, *out);
  return succeed(error);
}

template <Scalar T, class COptions, class CSpline>
wilks_status smooth(const T* x, const T* y, Index rows, const COptions* options, void* memory, Index bytes,
                    CSpline* out, wilks_error* error) {
  return run_spline_fit(x, y, rows, options, memory, bytes, out, error,
                        [](auto&&... arguments) { return fit_spline<T>(arguments...); });
}

template <Scalar T, class COptions, class CSpline>
wilks_status smooth_with_shape(const T* x, const T* y, Index rows, wilks_shape shape, const COptions* options,
                               void* memory, Index bytes, CSpline* out, wilks_error* error) {
  static_assert(WILKS_CONCAVE == static_cast<int>(SplineShape::concave));
  const auto converted = shape <= WILKS_CONCAVE ? static_cast<SplineShape>(shape) : SplineShape::unconstrained;
  return run_spline_fit(x, y, rows, options, memory, bytes, out, error,
                        [&](In<T> x_values, In<T> y_values, auto&... others) {
                          return fit_constrained_spline<T>(x_values, y_values, converted, others...);
                        });
}

template <Scalar T, class COptions, class CSpline>
wilks_status smooth_with_period(const T* x, const T* y, Index rows, SplinePeriod<T> period, const COptions* options,
                                void* memory, Index bytes, CSpline* out, wilks_error* error) {
  return run_spline_fit(x, y, rows, options, memory, bytes, out, error,
                        [&](In<T> x_values, In<T> y_values, auto&... others) {
                          return fit_cyclic_spline<T>(x_values, y_values, period, others...);
                        });
}

template <Scalar T, class CSpline>
wilks_status evaluate_spline(const CSpline* handle, wilks_quantity quantity, const T* x, Index count, T* results,
                             wilks_error* error) {
  using Quantity = typename SplineCurve<T>::Quantity;
  static_assert(WILKS_INVERSE == static_cast<int>(Quantity::inverse));
  const auto* fit = get_state<SplineFit<T>>(handle);
  if (fit == nullptr || x == nullptr || results == nullptr) return fail(null_argument, error);
  if (quantity > WILKS_INVERSE) return report(WILKS_BAD_OPTION, "quantity is not a value of wilks_quantity", error);
  if (quantity == WILKS_INVERSE && !is_monotone(fit->curve.shape)) {
    return report(WILKS_BAD_OPTION,
                  "WILKS_INVERSE requires a spline that was fitted with WILKS_INCREASING or WILKS_DECREASING", error);
  }
  fit->curve.evaluate(static_cast<Quantity>(quantity), {x, count}, {results, count});
  return succeed(error);
}

template <Scalar T, class CSpline>
wilks_status get_spline_coefficients(const CSpline* handle, Index* knot_count, const T** knots, const T** coefficients,
                                     wilks_error* error) {
  const auto* fit = get_state<SplineFit<T>>(handle);
  if (fit == nullptr) return fail(null_argument, error);
  if (knot_count != nullptr) *knot_count = fit->curve.knots.size();
  if (knots != nullptr) *knots = fit->curve.knots.data();
  if (coefficients != nullptr) *coefficients = fit->curve.coefficients.data();
  return succeed(error);
}

template <Scalar T, class CSpline>
wilks_status write_spline(const CSpline* handle, void* stored, Index capacity, Index* length, wilks_error* error) {
  const auto* fit = get_state<SplineFit<T>>(handle);
  if (fit == nullptr) return report_length(null_argument, length, error);
  return report_length(store_spline(*fit, view_output(stored, capacity)), length, error);
}

template <Scalar T, class CSpline>
wilks_status read_spline(const void* stored, Index stored_bytes, void* memory, Index bytes, CSpline* out,
                         wilks_error* error) {
  if (out == nullptr) return fail(null_argument, error);
  *out = {};
  const auto fit = restore_spline<T>(view_input(stored, stored_bytes));
  if (!fit) return fail(fit.error(), error);
  Workspace workspace = workspace_in(memory, bytes);
  void* const address = workspace.allocate<SplineFit<T>>(1).data();
  if (address == nullptr) return fail(workspace_too_small, error);
  export_spline(*fit, address, *out);
  return succeed(error);
}

}  // namespace
}  // namespace wilks::internal::c

size_t wilks_spline_bytes(size_t rows, const wilks_spline_options* options) {
  return wilks::internal::c::spline_bytes<double>(rows, options);
}
size_t wilks_spline_bytes_f(size_t rows, const wilks_spline_options_f* options) {
  return wilks::internal::c::spline_bytes<float>(rows, options);
}

wilks_status wilks_fit_spline(const double* x, const double* y, size_t rows, const wilks_spline_options* options,
                              void* memory, size_t bytes, wilks_spline* spline, wilks_error* error) {
  return wilks::internal::c::smooth<double>(x, y, rows, options, memory, bytes, spline, error);
}
wilks_status wilks_fit_spline_f(const float* x, const float* y, size_t rows, const wilks_spline_options_f* options,
                                void* memory, size_t bytes, wilks_spline_f* spline, wilks_error* error) {
  return wilks::internal::c::smooth<float>(x, y, rows, options, memory, bytes, spline, error);
}

size_t wilks_constrained_spline_bytes(size_t rows, const wilks_spline_options* options) {
  return wilks::internal::c::spline_bytes<double>(rows, options, wilks::constrained_spline_workspace_bytes<double>);
}
size_t wilks_constrained_spline_bytes_f(size_t rows, const wilks_spline_options_f* options) {
  return wilks::internal::c::spline_bytes<float>(rows, options, wilks::constrained_spline_workspace_bytes<float>);
}

wilks_status wilks_fit_constrained_spline(const double* x, const double* y, size_t rows, wilks_shape shape,
                                          const wilks_spline_options* options, void* memory, size_t bytes,
                                          wilks_spline* spline, wilks_error* error) {
  return wilks::internal::c::smooth_with_shape<double>(x, y, rows, shape, options, memory, bytes, spline, error);
}
wilks_status wilks_fit_constrained_spline_f(const float* x, const float* y, size_t rows, wilks_shape shape,
                                            const wilks_spline_options_f* options, void* memory, size_t bytes,
                                            wilks_spline_f* spline, wilks_error* error) {
  return wilks::internal::c::smooth_with_shape<float>(x, y, rows, shape, options, memory, bytes, spline, error);
}

size_t wilks_cyclic_spline_bytes(size_t rows, const wilks_spline_options* options) {
  return wilks::internal::c::spline_bytes<double>(rows, options, wilks::cyclic_spline_workspace_bytes<double>);
}
size_t wilks_cyclic_spline_bytes_f(size_t rows, const wilks_spline_options_f* options) {
  return wilks::internal::c::spline_bytes<float>(rows, options, wilks::cyclic_spline_workspace_bytes<float>);
}

wilks_status wilks_fit_cyclic_spline(const double* x, const double* y, size_t rows, double lower, double upper,
                                     const wilks_spline_options* options, void* memory, size_t bytes,
                                     wilks_spline* spline, wilks_error* error) {
  return wilks::internal::c::smooth_with_period<double>(x, y, rows, {lower, upper}, options, memory, bytes, spline,
                                                        error);
}
wilks_status wilks_fit_cyclic_spline_f(const float* x, const float* y, size_t rows, float lower, float upper,
                                       const wilks_spline_options_f* options, void* memory, size_t bytes,
                                       wilks_spline_f* spline, wilks_error* error) {
  return wilks::internal::c::smooth_with_period<float>(x, y, rows, {lower, upper}, options, memory, bytes, spline,
                                                       error);
}

wilks_status wilks_evaluate_spline(const wilks_spline* spline, wilks_quantity quantity, const double* x, size_t count,
                                   double* results, wilks_error* error) {
  return wilks::internal::c::evaluate_spline<double>(spline, quantity, x, count, results, error);
}
wilks_status wilks_evaluate_spline_f(const wilks_spline_f* spline, wilks_quantity quantity, const float* x,
                                     size_t count, float* results, wilks_error* error) {
  return wilks::internal::c::evaluate_spline<float>(spline, quantity, x, count, results, error);
}

wilks_status wilks_get_spline_coefficients(const wilks_spline* spline, size_t* knot_count, const double** knots,
                                           const double** coefficients, wilks_error* error) {
  return wilks::internal::c::get_spline_coefficients<double>(spline, knot_count, knots, coefficients, error);
}
wilks_status wilks_get_spline_coefficients_f(const wilks_spline_f* spline, size_t* knot_count, const float** knots,
                                             const float** coefficients, wilks_error* error) {
  return wilks::internal::c::get_spline_coefficients<float>(spline, knot_count, knots, coefficients, error);
}

wilks_status wilks_store_spline(const wilks_spline* spline, void* stored, size_t capacity, size_t* length,
                                wilks_error* error) {
  return wilks::internal::c::write_spline<double>(spline, stored, capacity, length, error);
}
wilks_status wilks_store_spline_f(const wilks_spline_f* spline, void* stored, size_t capacity, size_t* length,
                                  wilks_error* error) {
  return wilks::internal::c::write_spline<float>(spline, stored, capacity, length, error);
}

wilks_status wilks_restore_spline(const void* stored, size_t stored_bytes, void* memory, size_t bytes,
                                  wilks_spline* spline, wilks_error* error) {
  return wilks::internal::c::read_spline<double>(stored, stored_bytes, memory, bytes, spline, error);
}
wilks_status wilks_restore_spline_f(const void* stored, size_t stored_bytes, void* memory, size_t bytes,
                                    wilks_spline_f* spline, wilks_error* error) {
  return wilks::internal::c::read_spline<float>(stored, stored_bytes, memory, bytes, spline, error);
}
