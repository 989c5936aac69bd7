#include "conversions.hpp"
#include "predictor_state.hpp"

namespace wilks::internal::c {
namespace {

template <Scalar T, class CGlm>
Index predictor_bytes(const CGlm* handle) {
  const auto* fit = get_state<GlmFit<T>>(handle);
  if (fit == nullptr) return 0;
  const Index free = count_free_directions(*fit);
  return add_sizes(bytes_of<PredictorState<T>>(), predictor_workspace_bytes<T>(fast_shape(*fit), free),
                   bytes_of<Term<T>>(fit->data.x.terms.size() + 1),
                   prediction_workspace_bytes<T>(fit->coefficients.size(), free));
}

template <Scalar T, class CGlm, class CPredictor>
wilks_status start_predictor(const CGlm* handle, void* memory, Index bytes, CPredictor** out, wilks_error* error) {
  const auto* fit = get_state<GlmFit<T>>(handle);
  if (out != nullptr) *out = nullptr;
  if (fit == nullptr || out == nullptr) return fail(null_argument, error);
  Workspace workspace = workspace_in(memory, bytes);
  void* const address = workspace.allocate<PredictorState<T>>(1).data();
  if (workspace.has_overflowed()) return fail(workspace_too_small, error);
  const Result<Predictor<T>> model = make_predictor(*fit, workspace);
  if (!model) return fail(model.error(), error);
  *out = reinterpret_cast<CPredictor*>(new (address) PredictorState<T>{*model, workspace});
  return succeed(error);
}

template <Scalar T, class CPredictor, class CData, class COptions, class CPrediction>
wilks_status predict_rows(CPredictor* handle, const CData* given, const COptions* options, CPrediction* out,
                          wilks_error* error) {
  static_assert(sizeof(CPrediction) == sizeof(Prediction<T>));
  if (handle == nullptr || given == nullptr || out == nullptr) return fail(null_argument, error);
  const auto& state = *reinterpret_cast<const PredictorState<T>*>(handle);
  Workspace scratch = state.scratch;
  const Result<Data<T>> rows = data_from<T>(*given, scratch);
  if (!rows) return fail(rows.error(), error);
  const std::span predictions(reinterpret_cast<Prediction<T>*>(out), given->rows);
  const auto converted = predict_options_from<T>(options != nullptr ? *options : COptions{});
  if (!converted) return fail(converted.error(), error);
  return report(predict(state.model, *rows, *converted, predictions, scratch), error);
}

}  // namespace
}  // namespace wilks::internal::c

size_t wilks_predictor_bytes(const wilks_glm* fit) { return wilks::internal::c::predictor_bytes<double>(fit); }
size_t wilks_predictor_bytes_f(const wilks_glm_f* fit) { return wilks::internal::c::predictor_bytes<float>(fit); }

wilks_status wilks_make_predictor(const wilks_glm* fit, void* memory, size_t bytes, wilks_predictor** predictor,
                                  wilks_error* error) {
  return wilks::internal::c::start_predictor<double>(fit, memory, bytes, predictor, error);
}
wilks_status wilks_make_predictor_f(const wilks_glm_f* fit, void* memory, size_t bytes, wilks_predictor_f** predictor,
                                    wilks_error* error) {
  return wilks::internal::c::start_predictor<float>(fit, memory, bytes, predictor, error);
}

wilks_status wilks_predict(wilks_predictor* predictor, const wilks_data* rows, const wilks_predict_options* options,
                           wilks_prediction* predictions, wilks_error* error) {
  return wilks::internal::c::predict_rows<double>(predictor, rows, options, predictions, error);
}
wilks_status wilks_predict_f(wilks_predictor_f* predictor, const wilks_data_f* rows,
                             const wilks_predict_options_f* options, wilks_prediction_f* predictions,
                             wilks_error* error) {
  return wilks::internal::c::predict_rows<float>(predictor, rows, options, predictions, error);
}
