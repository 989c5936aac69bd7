#include "gam.hpp"

#include <utility>

#include "../families/builtin.hpp"
#include "../regression/fastest_shape.hpp"
#include "../regression/null_model.hpp"
#include "gam_statistics.hpp"
#include "theta.hpp"

namespace wilks {

using namespace internal;

using std::string_view_literals::operator""sv;  // A plain literal would be measured by strlen.

namespace internal::additive {
namespace {

template <Scalar T>
Result<void> check_gam(const Data<T>& data, Smooths<T> requested, const GlmOptions<T>& options) {
  if (!data.is_in_memory()) return rows_not_in_memory;
  if (options.trace || options.should_continue) {
    return make_error(Error::Code::bad_option,
                      "an additive model supports neither options.trace nor options.should_continue");
  }
  if (options.firth || !options.start.empty() || !options.fixed.empty() || !options.ridge.empty()) {
    return make_error(Error::Code::bad_option,
                      "an additive model takes no Firth penalty, start, fixed values or ridge");
  }
  for (const Smooth<T>& smooth : requested) {
    if (Result<void> checked = smooths::check_smooth(smooth, data.x.rows); !checked) {
      const Index column = data.x.columns() + static_cast<Index>(&smooth - requested.data());
      return Error{checked.error().code, checked.error().message, no_index, column};
    }
  }
  return check_glm(data, options);
}

/// A `search_family` has the same deviance as the fit's family, and replaces it while the lambdas are chosen. Returns
/// whether the null deviance still needs a fit of its own, which can then reuse this one's scratch.
template <Scalar T>
Result<bool> fit_additive_model(GamFit<T>& fit, const AdditiveDesign<T>& design, const Shape& shape,
                                const SearchSize& size, const std::optional<Family<T>>& search_family,
                                Workspace scratch) {
  const Family<T> family = std::exchange(fit.options.family, search_family.value_or(fit.options.family));
  GlobalRemlSearch<T> search(shape, size, scratch);
  GlmLikelihood<T>& likelihood = search.fitter.objective.likelihood;
  if (const auto bound = search.fitter.bind(fit.data, fit.options, fit.estimate); !bound) return bound.error();
  const ResponseSummary<T>& response = likelihood.get_response();
  design.set_starting_lambdas(likelihood.get_constant_model().information * response.weight_sum,
                              response.observation_count);
  search.bind(design.penalties);
  if (const auto started = search.start(fit.data, fit.options, fit.estimate); !started) return started.error();

  const std::optional<T> theta_error = fit.estimates_theta ? choose_theta(search, fit.options.family) : std::nullopt;
  const bool is_chosen = fit.estimates_theta ? theta_error.has_value() : search.choose_lambdas();
  const auto uncertainty = is_chosen ? LambdaUncertainty<T>{design.penalties.estimated, search.compute_hessian(),
                                                            search.get_scale().df, search.get_dispersion()}
                                     : LambdaUncertainty<T>{};
  if (search_family) fit.options.family = family;
  const auto status = search.finish();
  if (!status) return status.error();
  fit.status = is_chosen ? *status : Status::not_converged;
  fit.iterations = search.iterations;
  fit.theta_std_error = theta_error.value_or(not_a_number<T>);
  design.record_lambdas();
  if (const auto applied = apply_shape_constraints(fit, search.fitter, scratch); !applied) return applied.error();
  if (const auto set = compute_gam_statistics(fit, search.fitter, uncertainty, search.posterior, scratch); !set)
    return set.error();
  if (needs_null_fit<T>(fit, likelihood)) return true;
  fit.null_deviance = compute_null_deviance<T>(search.fitter.get_rows(), likelihood, fit.has_intercept);
  return false;
}

template <Scalar T>
Result<GamFit<T>> build_and_fit_gam(const Data<T>& data, Smooths<T> smooths, const GlmOptions<T>& options,
                                    const std::optional<Family<T>>& search_family, Workspace& workspace) {
  GlmOptions<T> fit_options = with_link(options);
  const bool estimates_theta =
      fit_options.family.name() == "negative-binomial"sv && is_nan(fit_options.family.parameter);
  if (estimates_theta) fit_options.family.parameter = 1;
  if (const auto checked = check_gam(data, smooths, fit_options); !checked) return checked.error();

  Workspace rest = workspace;
  const Extent<T> extent(data.x, smooths);
  AdditiveDesign<T> design(extent, rest);
  if (rest.has_overflowed()) return workspace_too_small;
  if (const auto built = design.build(data, smooths, rest, fit_options.executor); !built) return built.error();
  design.penalties.update_ridge();
  const SearchSize size = design.get_search_size();

  const Design<T> x{data.x.rows, design.terms};
  const auto bytes = [&](const Shape& shape) {
    return add_sizes(solver_bytes<T>(shape, size, extent), Workspace::alignment - 1);
  };
  const Shape shape = fastest_shape(x, fit_options.executor, rest, bytes);
  if (solver_bytes<T>(shape, size, extent) > rest.remaining()) return workspace_too_small;

  GamFit<T> fit{GlmFit<T>(shape, rest), design.smooths};
  fit.data = data;
  fit.data.x = x;
  fit.has_intercept = has_intercept(fit.data);
  fit.options = fit_options;
  fit.options.ridge = design.penalties.ridge;
  fit.estimates_theta = estimates_theta;
  const Result<bool> needs_null_model = fit_additive_model(fit, design, shape, size, search_family, rest);
  if (!needs_null_model) return needs_null_model.error();
  if (*needs_null_model) fit.null_deviance = fit_null_deviance<T>(fit, shape, rest);
  workspace = rest;
  return fit;
}

}  // namespace
}  // namespace internal::additive

/// Where the curves can separate binary rows, the deviance and the estimated dispersion vanish together with lambda,
/// and the quasibinomial criterion decreases without limit. The lambdas are then chosen at a dispersion of 1, which is
/// the only one that a binary response can have.
template <Scalar T>
Result<GamFit<T>> fit_gam(const Data<T>& data, Smooths<T> smooths, const GlmOptions<T>& options, Workspace& workspace) {
  const Workspace initial = workspace;
  Result<GamFit<T>> fit = additive::build_and_fit_gam<T>(data, smooths, options, {}, workspace);
  if (!fit || fit->status != Status::not_converged || options.family.name() != "quasibinomial"sv) return fit;
  for (Index row = 0; row < data.x.rows; ++row) {
    if (data.weight(row) > 0 && data.y[row] != 0 && data.y[row] != 1) return fit;
  }
  workspace = initial;
  return additive::build_and_fit_gam<T>(data, smooths, options, Family<T>(binomial()), workspace);
}

template Result<GamFit<float>> fit_gam(const Data<float>&, Smooths<float>, const GlmOptions<float>&, Workspace&);
template Result<GamFit<double>> fit_gam(const Data<double>&, Smooths<double>, const GlmOptions<double>&, Workspace&);

}  // namespace wilks
