#include "../../models/additive/gam.hpp"
#include "../../models/additive/smooth_curve.hpp"
#include "conversions.hpp"
#include "predictor_state.hpp"

namespace wilks::internal::c {
namespace {

template <Scalar T, class CSmooth>
Smooth<T> convert_smooth(const CSmooth& given, Index row_count) {
  static_assert(WILKS_RANDOM_EFFECT == static_cast<int>(SmoothKind::random));
  Smooth<T> smooth{.kind = static_cast<SmoothKind>(given.kind),
                   .by = array(given.by, row_count),
                   .groups = array(given.groups.codes, row_count),
                   .group_count = given.groups.levels,
                   .penalizes_null_space = given.penalize_null_space != 0,
                   .shape = given.shape <= WILKS_CONCAVE ? static_cast<SplineShape>(given.shape) : SplineShape::cyclic};
  const Index default_knot_count = given.margins[1].x != nullptr ? SmoothMargin<T>{}.knots : smooth.knots;
  for (Index m = 0; const auto& margin : given.margins) {
    SmoothMargin<T> converted{.x = array(margin.x, row_count),
                              .knots = margin.knot_count > 0 ? margin.knot_count : default_knot_count,
                              .is_cyclic = margin.cyclic != 0};
    if (margin.lambda != nullptr) converted.lambda = *margin.lambda;
    if (margin.lower != 0 || margin.upper != 0) converted.limits = {margin.lower, margin.upper};
    smooth.set_margin(m++, converted);
  }
  return smooth;
}

template <class CSmooth>
Result<void> check_smooth_fields(const CSmooth& given) {
  if (has_unknown_fields(given.reserved)) return unknown_fields;
  if (given.kind <= WILKS_RANDOM_EFFECT && (given.margins[1].x != nullptr || given.margins[2].x == nullptr)) return {};
  return make_error(Error::Code::bad_option,
                    "a smooth's kind is not a value of its enumeration, or it has a third margin and no second");
}

template <Scalar T, class CResult, class CData, class CSmooth>
Index get_gam_bytes(const CData* data, const CSmooth* given, Index count) {
  if (data == nullptr || (given == nullptr && count > 0)) return 0;
  additive::Extent<T> extent(data->rows);
  for (Index k = 0; k < term_count(*data); ++k) extent.add_linear_term(term_at<T>(*data, k));
  extent.add_smooths(count, [&](Index k) { return convert_smooth<T>(given[k], data->rows); });
  return add_sizes(bytes_of<Term<T>>(term_count(*data)), bytes_of<Smooth<T>>(count), bytes_of<GamFit<T>>(),
                   bytes_of<CResult>(extent.result_count), additive::get_workspace_bytes(extent, 1));
}

template <Scalar T, class CResult, class CData, class CSmooth, class COptions, class CGam>
wilks_status fit_additive(const CData* given, const CSmooth* given_smooths, Index count, const COptions* options,
                          void* memory, Index bytes, CGam* out, wilks_error* error) {
  if (out != nullptr) *out = {};
  if (given == nullptr || given->y == nullptr || options == nullptr || out == nullptr ||
      (given_smooths == nullptr && count > 0))
    return fail(null_argument, error);
  if (const Result<void> checked = check_glm_options(*options); !checked) return fail(checked.error(), error);
  Workspace workspace = workspace_in(memory, bytes);
  const Result<Data<T>> data = data_from<T>(*given, workspace);
  if (!data) return fail(data.error(), error);
  const std::span<Smooth<T>> requested = workspace.allocate<Smooth<T>>(count);
  void* const address = workspace.allocate<GamFit<T>>(1).data();
  if (workspace.has_overflowed()) return fail(workspace_too_small, error);
  for (Index k = 0; k < count; ++k) {
    if (const Result<void> checked = check_smooth_fields(given_smooths[k]); !checked)
      return fail(checked.error(), error);
    requested[k] = convert_smooth<T>(given_smooths[k], given->rows);
  }
  const Continuation continuation{options->should_continue, options->context};
  GlmOptions<T> converted = glm_options_from<T>(*options, data->x.columns());
  converted.should_continue = continuation.get_callback();
  if (options->parameter == 0) converted.family = options->family->make();
  const Result<GamFit<T>> result = fit_gam<T>(*data, requested, converted, workspace);
  if (!result) return fail(result.error(), error);

  const GamFit<T>& fit = *new (address) GamFit<T>(*result);
  const std::span<CResult> results = workspace.allocate<CResult>(fit.smooths.size());
  if (workspace.has_overflowed()) return fail(workspace_too_small, error);
  for (Index k = 0; const FittedSmooth<T>& smooth : fit.smooths) {
    const auto& [first, second, third, fourth] = smooth.lambdas;
    results[k++] = {smooth.term,
                    smooth.group,
                    smooth.first_coefficient,
                    smooth.coefficient_count,
                    smooth.edf,
                    {first, second, third, fourth},
                    {smooth.test.statistic, smooth.test.df, smooth.test.p_value, smooth.test.log10_p},
                    smooth.std_dev,
                    smooth.log_std_dev_error,
                    {}};
  }
  *out = {{}, results.size(), results.data(), fit.edf, fit.corrected_edf, &fit, {}};
  return export_fit<T>(fit, out->glm, error);
}

template <Scalar T, class CGam>
Index get_gam_prediction_bytes(const CGam* handle, Index row_count) {
  const auto* const fit = get_state<GamFit<T>>(handle);
  if (fit == nullptr) return 0;
  const Index column_count = fit->coefficients.size();
  Index bytes = add_sizes(multiply_sizes(2, bytes_of<Term<T>>(fit->data.x.terms.size() + 1)),
                          prediction_workspace_bytes<T>(column_count, count_free_directions<T>(*fit)),
                          smooth_curve_workspace_bytes<T>(column_count));
  for (const FittedSmooth<T>& smooth : fit->smooths) {
    if (smooth.group == 0) bytes = add_sizes(bytes, smooth_term_workspace_bytes(row_count, smooth.basis));
  }
  return bytes;
}

template <Scalar T, class CGam, class CPredictor, class CData, class CSmooth, class COptions, class CPrediction>
wilks_status predict_additive(const CGam* handle, const CPredictor* predictor, const CData* given,
                              const CSmooth* given_smooths, const COptions* options, void* memory, Index bytes,
                              CPrediction* out, wilks_error* error) {
  const auto* const fit = get_state<GamFit<T>>(handle);
  if (fit == nullptr || predictor == nullptr || given == nullptr || out == nullptr ||
      (given_smooths == nullptr && !fit->smooths.empty()))
    return fail(null_argument, error);
  const auto converted = predict_options_from<T>(options != nullptr ? *options : COptions{});
  if (!converted) return fail(converted.error(), error);
  Workspace scratch = workspace_in(memory, bytes);
  Result<Data<T>> rows = data_from<T>(*given, scratch);
  if (!rows) return fail(rows.error(), error);
  const Index linear_count = rows->x.terms.size();
  const std::span<Term<T>> terms =
      scratch.allocate<Term<T>>(linear_count + (fit->smooths.empty() ? 0 : fit->smooths.back().term + 1));
  if (scratch.has_overflowed()) return fail(workspace_too_small, error);
  std::ranges::copy(rows->x.terms, terms.begin());
  for (const FittedSmooth<T>& smooth : fit->smooths) {
    if (smooth.group > 0) continue;
    const Result<Term<T>> term =
        make_smooth_term(smooth.basis, convert_smooth<T>(given_smooths[smooth.term], given->rows), scratch);
    if (!term) return fail(term.error(), error);
    terms[linear_count + smooth.term] = *term;
  }
  rows->x.terms = terms;
  const Predictor<T>& model = reinterpret_cast<const PredictorState<T>*>(predictor)->model;
  return report(
      predict(model, *rows, *converted, std::span(reinterpret_cast<Prediction<T>*>(out), given->rows), scratch), error);
}

template <Scalar T, class CGam, class CPredictor, class CSmooth, class CPrediction>
wilks_status evaluate_additive_term(const CGam* handle, const CPredictor* predictor, Index term, const CSmooth* given,
                                    Index row_count, T level, void* memory, Index bytes, CPrediction* out,
                                    wilks_error* error) {
  const auto* const fit = get_state<GamFit<T>>(handle);
  if (fit == nullptr || predictor == nullptr || given == nullptr || out == nullptr) return fail(null_argument, error);
  const auto smooth = std::ranges::find(fit->smooths, term, &FittedSmooth<T>::term);
  if (smooth == fit->smooths.end())
    return fail(make_error(Error::Code::bad_size, "term is not below the number of smooths that were fitted"), error);
  const Predictor<T>& model = reinterpret_cast<const PredictorState<T>*>(predictor)->model;
  return report(
      evaluate_smooth(model, smooth->basis, convert_smooth<T>(*given, row_count), level,
                      std::span(reinterpret_cast<Prediction<T>*>(out), row_count), workspace_in(memory, bytes)),
      error);
}

}  // namespace
}  // namespace wilks::internal::c

size_t wilks_gam_bytes(const wilks_data* data, const wilks_smooth* smooths, size_t smooth_count) {
  return wilks::internal::c::get_gam_bytes<double, wilks_fitted_smooth>(data, smooths, smooth_count);
}
size_t wilks_gam_bytes_f(const wilks_data_f* data, const wilks_smooth_f* smooths, size_t smooth_count) {
  return wilks::internal::c::get_gam_bytes<float, wilks_fitted_smooth_f>(data, smooths, smooth_count);
}

wilks_status wilks_fit_gam(const wilks_data* data, const wilks_smooth* smooths, size_t smooth_count,
                           const wilks_glm_options* options, void* memory, size_t bytes, wilks_gam* fit,
                           wilks_error* error) {
  return wilks::internal::c::fit_additive<double, wilks_fitted_smooth>(data, smooths, smooth_count, options, memory,
                                                                       bytes, fit, error);
}
wilks_status wilks_fit_gam_f(const wilks_data_f* data, const wilks_smooth_f* smooths, size_t smooth_count,
                             const wilks_glm_options_f* options, void* memory, size_t bytes, wilks_gam_f* fit,
                             wilks_error* error) {
  return wilks::internal::c::fit_additive<float, wilks_fitted_smooth_f>(data, smooths, smooth_count, options, memory,
                                                                        bytes, fit, error);
}

size_t wilks_gam_prediction_bytes(const wilks_gam* fit, size_t rows) {
  return wilks::internal::c::get_gam_prediction_bytes<double>(fit, rows);
}
size_t wilks_gam_prediction_bytes_f(const wilks_gam_f* fit, size_t rows) {
  return wilks::internal::c::get_gam_prediction_bytes<float>(fit, rows);
}

wilks_status wilks_predict_gam(const wilks_gam* fit, const wilks_predictor* predictor, const wilks_data* rows,
                               const wilks_smooth* smooths, const wilks_predict_options* options, void* scratch,
                               size_t bytes, wilks_prediction* predictions, wilks_error* error) {
  return wilks::internal::c::predict_additive<double>(fit, predictor, rows, smooths, options, scratch, bytes,
                                                      predictions, error);
}
wilks_status wilks_predict_gam_f(const wilks_gam_f* fit, const wilks_predictor_f* predictor, const wilks_data_f* rows,
                                 const wilks_smooth_f* smooths, const wilks_predict_options_f* options, void* scratch,
                                 size_t bytes, wilks_prediction_f* predictions, wilks_error* error) {
  return wilks::internal::c::predict_additive<float>(fit, predictor, rows, smooths, options, scratch, bytes,
                                                     predictions, error);
}

wilks_status wilks_evaluate_smooth(const wilks_gam* fit, const wilks_predictor* predictor, size_t term,
                                   const wilks_smooth* smooth, size_t rows, double level, void* scratch, size_t bytes,
                                   wilks_prediction* values, wilks_error* error) {
  return wilks::internal::c::evaluate_additive_term<double>(fit, predictor, term, smooth, rows, level, scratch, bytes,
                                                            values, error);
}
wilks_status wilks_evaluate_smooth_f(const wilks_gam_f* fit, const wilks_predictor_f* predictor, size_t term,
                                     const wilks_smooth_f* smooth, size_t rows, float level, void* scratch,
                                     size_t bytes, wilks_prediction_f* values, wilks_error* error) {
  return wilks::internal::c::evaluate_additive_term<float>(fit, predictor, term, smooth, rows, level, scratch, bytes,
                                                           values, error);
}
