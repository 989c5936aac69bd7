#include "../../models/regression/compact_glm.hpp"
#include "../../models/regression/negative_binomial.hpp"
#include "conversions.hpp"

namespace wilks::internal::c {
namespace {

template <Scalar T>
using GlmSolver = Result<const GlmFit<T>*> (*)(const Data<T>&, const GlmOptions<T>&, Workspace&);

/// Makes a GlmSolver of one that returns its fit by value.
template <Scalar T, Result<GlmFit<T>> (*solver)(const Data<T>&, const GlmOptions<T>&, Workspace&)>
Result<const GlmFit<T>*> store_fit(const Data<T>& data, const GlmOptions<T>& options, Workspace& workspace) {
  void* const address = workspace.allocate<GlmFit<T>>(1).data();
  const Result<GlmFit<T>> fit = solver(data, options, workspace);
  if (!fit) return fit.error();
  return new (address) GlmFit<T>(*fit);
}

template <Scalar T>
Result<const GlmFit<T>*> fit_compact_in_workspace(const Data<T>& data, const GlmOptions<T>& options,
                                                  Workspace& workspace) {
  GlmFit<T>* const fit = workspace.create<GlmFit<T>>(data.x.columns(), data, options);
  if (fit == nullptr) return workspace_too_small;
  const Result<void> fitted = run_row_wise_fit(*fit, workspace, link_row_wise_components<T>);
  if (!fitted) return fitted.error();
  return fit;
}

template <Scalar T, class CData>
Shape get_shape(const CData& data) {
  Shape shape;
  for (Index k = 0; k < term_count(data); ++k) {
    const Term<T> term = term_at<T>(data, k);
    const Shape term_shape = Shape::of<T>({data.rows, {&term, 1}});
    shape = {add_sizes(shape.columns, term_shape.columns), shape.dense_columns + term_shape.dense_columns,
             add_sizes(shape.raw_columns, term_shape.raw_columns), shape.row_width + term_shape.row_width};
  }
  return shape;
}

template <Scalar T, class CData>
Index glm_bytes(const CData* data) {
  if (data == nullptr) return 0;
  const Shape shape = get_shape<T>(*data).fast(data->rows, 1);
  return add_sizes(bytes_of<Term<T>>(term_count(*data)), bytes_of<GlmFit<T>>(), glm_workspace_bytes<T>(shape));
}

template <Scalar T, class CData>
Index compact_glm_bytes(const CData* data) {
  if (data == nullptr) return 0;
  return add_sizes(bytes_of<Term<T>>(term_count(*data)), bytes_of<GlmFit<T>>(),
                   compact_glm_workspace_bytes<T>(get_shape<T>(*data).columns));
}

template <Scalar T, GlmSolver<T> solver, class CData, class COptions, class CGlm>
wilks_status fit_by(const CData* given, const COptions* options, void* memory, Index bytes, CGlm* out,
                    wilks_error* error) {
  if (out != nullptr) *out = {};
  if (given == nullptr || given->y == nullptr || options == nullptr || out == nullptr)
    return fail(null_argument, error);
  if (const Result<void> checked = check_glm_options(*options); !checked) return fail(checked.error(), error);
  Workspace workspace = workspace_in(memory, bytes);
  const Result<Data<T>> data = data_from<T>(*given, workspace);
  if (!data) return fail(data.error(), error);
  const Continuation continuation{options->should_continue, options->context};
  GlmOptions<T> converted = glm_options_from<T>(*options, data->x.columns());
  converted.should_continue = continuation.get_callback();
  const auto fit = solver(*data, converted, workspace);
  return fit ? export_fit(**fit, *out, error) : fail(fit.error(), error);
}

template <Scalar T>
wilks_status fit_general(auto... arguments) {
  return fit_by<T, store_fit<T, fit_glm<T>>>(arguments...);
}

template <Scalar T>
wilks_status fit_with_theta(auto... arguments) {
  return fit_by<T, store_fit<T, fit_negative_binomial<T>>>(arguments...);
}

template <Scalar T>
wilks_status fit_compactly(auto... arguments) {
  return fit_by<T, fit_compact_in_workspace<T>>(arguments...);
}

}  // namespace
}  // namespace wilks::internal::c

size_t wilks_glm_bytes(const wilks_data* data) { return wilks::internal::c::glm_bytes<double>(data); }
size_t wilks_glm_bytes_f(const wilks_data_f* data) { return wilks::internal::c::glm_bytes<float>(data); }

wilks_status wilks_fit_glm(const wilks_data* data, const wilks_glm_options* options, void* memory, size_t bytes,
                           wilks_glm* fit, wilks_error* error) {
  return wilks::internal::c::fit_general<double>(data, options, memory, bytes, fit, error);
}
wilks_status wilks_fit_glm_f(const wilks_data_f* data, const wilks_glm_options_f* options, void* memory, size_t bytes,
                             wilks_glm_f* fit, wilks_error* error) {
  return wilks::internal::c::fit_general<float>(data, options, memory, bytes, fit, error);
}

wilks_status wilks_fit_negative_binomial(const wilks_data* data, const wilks_glm_options* options, void* memory,
                                         size_t bytes, wilks_glm* fit, wilks_error* error) {
  return wilks::internal::c::fit_with_theta<double>(data, options, memory, bytes, fit, error);
}
wilks_status wilks_fit_negative_binomial_f(const wilks_data_f* data, const wilks_glm_options_f* options, void* memory,
                                           size_t bytes, wilks_glm_f* fit, wilks_error* error) {
  return wilks::internal::c::fit_with_theta<float>(data, options, memory, bytes, fit, error);
}

size_t wilks_compact_glm_bytes(const wilks_data* data) { return wilks::internal::c::compact_glm_bytes<double>(data); }
size_t wilks_compact_glm_bytes_f(const wilks_data_f* data) {
  return wilks::internal::c::compact_glm_bytes<float>(data);
}

wilks_status wilks_fit_compact_glm(const wilks_data* data, const wilks_glm_options* options, void* memory, size_t bytes,
                                   wilks_glm* fit, wilks_error* error) {
  return wilks::internal::c::fit_compactly<double>(data, options, memory, bytes, fit, error);
}
wilks_status wilks_fit_compact_glm_f(const wilks_data_f* data, const wilks_glm_options_f* options, void* memory,
                                     size_t bytes, wilks_glm_f* fit, wilks_error* error) {
  return wilks::internal::c::fit_compactly<float>(data, options, memory, bytes, fit, error);
}
