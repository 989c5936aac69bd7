#include "arrays.hpp"

#include "../../models/regression/negative_binomial.hpp"
#include "covariance_copy.hpp"
#include "joint.hpp"

namespace wilks {

using namespace internal;

namespace {

/// Returns the result of `routine(memory)`, together with the memory that it allocated.
template <class CoreResult, class Routine>
Result<Owned<CoreResult>> run_with_owned_memory(const Routine& routine) {
  const auto job = [&]() -> Result<Owned<CoreResult>> {
    Memory memory;
    Result<CoreResult> result = routine(memory);
    if (!result) return result.error();
    if constexpr (requires { result->options; }) result->options.executor = nullptr;
    return Owned<CoreResult>{*result, std::move(memory)};
  };
  return internal::catch_bad_alloc(job, internal::out_of_memory);
}

template <class Routine>
Result<void> run_with_scratch(Index bytes, const Routine& routine) {
  return internal::catch_bad_alloc([&] { return routine(Memory{}.workspace(bytes)); }, internal::out_of_memory);
}

}  // namespace

template <Scalar T>
Result<Owned<GlmFit<T>>> fit_glm(const Data<T>& data, const GlmOptions<T>& options) {
  return run_with_owned_memory<GlmFit<T>>([&](Memory& memory) {
    Data<T> rows = data;
    GlmOptions<T> retained_options = options;
    const std::span<Term<T>> terms = memory.copy(data.x.terms);
    if (data.is_in_memory()) eliminate_largest_factor(terms);
    rows.x.terms = terms;
    retained_options.fixed = memory.copy(options.fixed);
    retained_options.ridge = memory.copy(options.ridge);
    Workspace workspace = memory.workspace(glm_workspace_bytes(rows, options.executor));
    const bool estimates_theta = options.family.name() == "negative-binomial" && is_nan(options.family.parameter);
    return estimates_theta ? fit_negative_binomial(rows, retained_options, workspace)
                           : fit_glm(rows, retained_options, workspace);
  });
}

template <Scalar T>
Result<Owned<GamFit<T>>> fit_gam(const Data<T>& data, Smooths<T> smooths, const GlmOptions<T>& options) {
  return run_with_owned_memory<GamFit<T>>([&](Memory& memory) {
    std::vector<Term<T>> terms(data.x.terms.begin(), data.x.terms.end());
    eliminate_largest_factor<T>(terms);
    Data<T> rows = data;
    rows.x.terms = terms;
    Workspace workspace = memory.workspace(gam_workspace_bytes(rows.x, smooths, options.executor));
    return fit_gam(rows, smooths, options, workspace);
  });
}

Result<Owned<JointFit>> fit_joint(const JointData& data, const JointOptions& options) {
  return run_with_owned_memory<JointFit>([&](Memory& memory) {
    JointOptions retained_options = options;
    retained_options.fixed = memory.copy(options.fixed);
    retained_options.ridge = memory.copy(options.ridge);
    retained_options.penalties = memory.copy(options.penalties);
    Workspace workspace = memory.workspace(joint_workspace_bytes(data, options));
    return fit_joint(data, retained_options, workspace);
  });
}

template <Scalar T>
Result<Owned<SplineFit<T>>> fit_spline(In<T> x, In<T> y, const SplineOptions<T>& options) {
  return run_with_owned_memory<SplineFit<T>>([&](Memory& memory) {
    Workspace workspace = memory.workspace(spline_workspace_bytes(x.size(), options));
    return fit_spline(x, y, options, workspace);
  });
}

template <Scalar T>
Result<Owned<SplineFit<T>>> fit_constrained_spline(In<T> x, In<T> y, SplineShape shape,
                                                   const SplineOptions<T>& options) {
  return run_with_owned_memory<SplineFit<T>>([&](Memory& memory) {
    Workspace workspace = memory.workspace(constrained_spline_workspace_bytes(x.size(), options));
    return fit_constrained_spline(x, y, shape, options, workspace);
  });
}

template <Scalar T>
Result<Owned<SplineFit<T>>> fit_cyclic_spline(In<T> x, In<T> y, SplinePeriod<T> period,
                                              const SplineOptions<T>& options) {
  return run_with_owned_memory<SplineFit<T>>([&](Memory& memory) {
    Workspace workspace = memory.workspace(cyclic_spline_workspace_bytes(x.size(), options));
    return fit_cyclic_spline(x, y, period, options, workspace);
  });
}

/// Only the network is copied to the result, because the training workspace is far larger.
template <Scalar T>
Result<Owned<NetworkFit<T>>> fit_network(const Data<T>& data, const NetworkOptions<T>& options) {
  if (const auto checked = check_network(data, options); !checked) return checked.error();
  return run_with_owned_memory<NetworkFit<T>>([&](Memory& memory) {
    Memory scratch;
    Workspace workspace = scratch.workspace(network_workspace_bytes(data.x, options));
    auto fit = fit_network(data, options, workspace);
    if (!fit) return fit;
    for (auto* array : {&fit->network.center, &fit->network.scale, &fit->network.weights}) *array = memory.copy(*array);
    return fit;
  });
}

template <Scalar T>
Result<Owned<Predictor<T>>> make_predictor(const GlmFit<T>& fit) {
  return run_with_owned_memory<Predictor<T>>([&](Memory& memory) {
    Workspace workspace = memory.workspace(predictor_workspace_bytes<T>(fast_shape(fit), count_free_directions(fit)));
    auto predictor = make_predictor(fit, workspace);
    if (predictor) predictor->factored_covariance = clone_covariance<T>(predictor->factored_covariance, memory);
    return predictor;
  });
}

template <Scalar T>
Result<void> predict(const Predictor<T>& model, const Data<T>& rows, const PredictOptions<T>& options,
                     std::span<Prediction<std::type_identity_t<T>>> predictions) {
  return run_with_scratch(
      prediction_workspace_bytes<T>(model.beta.size(), model.free.rows, get_worker_count(options.executor)),
      [&](Workspace scratch) { return predict(model, rows, options, predictions, scratch); });
}

template <Scalar T>
Result<void> predict(const Network<T>& network, const Data<T>& rows, Scale scale, Out<T> predictions) {
  return run_with_scratch(network_prediction_workspace_bytes<T>(network.architecture),
                          [&](Workspace scratch) { return predict(network, rows, scale, predictions, scratch); });
}

template Result<Owned<GlmFit<float>>> fit_glm(const Data<float>&, const GlmOptions<float>&);
template Result<Owned<GamFit<float>>> fit_gam(const Data<float>&, Smooths<float>, const GlmOptions<float>&);
template Result<Owned<SplineFit<float>>> fit_spline(In<float>, In<float>, const SplineOptions<float>&);
template Result<Owned<SplineFit<float>>> fit_constrained_spline(In<float>, In<float>, SplineShape,
                                                                const SplineOptions<float>&);
template Result<Owned<SplineFit<float>>> fit_cyclic_spline(In<float>, In<float>, SplinePeriod<float>,
                                                           const SplineOptions<float>&);
template Result<Owned<NetworkFit<float>>> fit_network(const Data<float>&, const NetworkOptions<float>&);
template Result<Owned<Predictor<float>>> make_predictor(const GlmFit<float>&);
template Result<void> predict(const Predictor<float>&, const Data<float>&, const PredictOptions<float>&,
                              std::span<Prediction<float>>);
template Result<void> predict(const Network<float>&, const Data<float>&, Scale, Out<float>);

template Result<Owned<GlmFit<double>>> fit_glm(const Data<double>&, const GlmOptions<double>&);
template Result<Owned<GamFit<double>>> fit_gam(const Data<double>&, Smooths<double>, const GlmOptions<double>&);
template Result<Owned<SplineFit<double>>> fit_spline(In<double>, In<double>, const SplineOptions<double>&);
template Result<Owned<SplineFit<double>>> fit_constrained_spline(In<double>, In<double>, SplineShape,
                                                                 const SplineOptions<double>&);
template Result<Owned<SplineFit<double>>> fit_cyclic_spline(In<double>, In<double>, SplinePeriod<double>,
                                                            const SplineOptions<double>&);
template Result<Owned<NetworkFit<double>>> fit_network(const Data<double>&, const NetworkOptions<double>&);
template Result<Owned<Predictor<double>>> make_predictor(const GlmFit<double>&);
template Result<void> predict(const Predictor<double>&, const Data<double>&, const PredictOptions<double>&,
                              std::span<Prediction<double>>);
template Result<void> predict(const Network<double>&, const Data<double>&, Scale, Out<double>);

}  // namespace wilks
