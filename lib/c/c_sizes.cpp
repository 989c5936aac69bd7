// The macros of sizes.h restate sizes that differ between targets, so every build checks them.

#include "../../models/regression/compact_glm.hpp"
#include "../../models/regression/prediction.hpp"
#include "../../models/splines/constrained_spline.hpp"
#include "../../models/splines/cyclic_spline.hpp"
#include "../../models/storage/stored_online.hpp"
#include "bridge.hpp"
#include "predictor_state.hpp"

namespace wilks::internal::c {
namespace {

template <Scalar T>
constexpr bool are_size_macros_sufficient(Index p) {
  const Shape shape = Shape::dense(p);
  const Index term_bytes = bytes_of<Term<T>>(2);
  const Index fit_bytes = term_bytes + bytes_of<GlmFit<T>>();
  const Index convex_bytes = Workspace::alignment - 1 + glm_array_bytes<T>(shape) + maximize_scratch_bytes<T>(shape);
  const Index predictor_bytes = predictor_workspace_bytes<T>(shape) + prediction_workspace_bytes<T>(p, 0);
  return WILKS_COMPACT_GLM_BYTES(T, p) >= fit_bytes + compact_glm_workspace_bytes<T>(p) &&
         WILKS_GLM_BYTES(T, p) >= fit_bytes + convex_bytes &&
         WILKS_NONCONVEX_GLM_BYTES(T, p) >= fit_bytes + glm_workspace_bytes<T>(shape) &&
         WILKS_PREDICTOR_BYTES(T, p) >= term_bytes + bytes_of<PredictorState<T>>() + predictor_bytes &&
         WILKS_RUNNING_BYTES(T, p) >= bytes_of<RunningLeastSquares<T>>() + running_least_squares_bytes<T>(p) &&
         WILKS_ONLINE_BYTES(T, p) >= bytes_of<OnlineGlm<T>>() + online_glm_bytes<T>(p) &&
         WILKS_STORED_ONLINE_BYTES(T, p) == stored_online_bytes<T>(p) &&
         WILKS_SPLINE_BYTES(T, 500, p + 3) >=
             bytes_of<SplineFit<T>>() + spline_workspace_bytes<T>(500, {.knot_count = p + 3}) &&
         WILKS_CONSTRAINED_SPLINE_BYTES(T, 500, p + 3) >=
             bytes_of<SplineFit<T>>() + constrained_spline_workspace_bytes<T>(500, {.knot_count = p + 3}) &&
         WILKS_CYCLIC_SPLINE_BYTES(T, 500, p + 3) >=
             bytes_of<SplineFit<T>>() + cyclic_spline_workspace_bytes<T>(500, {.knot_count = p + 3});
}

constexpr bool are_size_macros_sufficient_in_both_types(Index p) {
  return are_size_macros_sufficient<float>(p) && are_size_macros_sufficient<double>(p);
}

static_assert(are_size_macros_sufficient_in_both_types(1) && are_size_macros_sufficient_in_both_types(17) &&
              are_size_macros_sufficient_in_both_types(129));

}  // namespace
}  // namespace wilks::internal::c
