#include "../../models/elastic_net/loss.hpp"
#include "bridge.hpp"

namespace wilks::internal::c {
namespace {

/// All but the family, the link and the callback.
ElasticNetOptions convert_path_options(const wilks_elastic_net_options& given, Index column_count) {
  ElasticNetOptions options{.family = {},
                            .category_count = given.category_count,
                            .alpha = 1 - given.ridge_fraction,
                            .penalty_factors = array(given.penalty_factors, column_count),
                            .groups = array(given.groups, column_count),
                            .lambdas = array(given.lambdas, given.lambda_count),
                            .fold_count = given.fold_count,
                            .seed = given.seed};
  if (given.lambda_count > 0) options.lambda_count = given.lambda_count;
  if (given.lambda_min_ratio != 0) options.lambda_min_ratio = given.lambda_min_ratio;
  if (given.one_standard_error != 0) options.rule = LambdaRule::one_standard_error;
  if (given.max_iterations > 0) options.max_iterations = given.max_iterations;
  return options;
}

Result<ElasticNetFit> fit_c_path(const wilks_data& given_data, const wilks_elastic_net_options& given,
                                 Workspace& workspace) {
  const auto reject = [](const char* message) { return make_error(Error::Code::bad_option, message); };
  if (has_unknown_fields(given.reserved)) return unknown_fields;
  if (given.lambdas != nullptr && given.lambda_count == 0)
    return reject("options.lambdas requires options.lambda_count");
  if (given.one_standard_error != 0 && given.fold_count == 0)
    return reject("options.one_standard_error requires options.fold_count");
  if (!(given.ridge_fraction >= 0 && given.ridge_fraction <= 1))
    return reject("options.ridge_fraction must be in [0, 1]");
  const auto data = data_from<double>(given_data, workspace);
  if (!data) return data.error();
  ElasticNetOptions options = convert_path_options(given, data->x.columns());
  if (given.category_count == 0) {
    if (const Result<void> checked = check_glm_options(given); !checked) return checked.error();
    options.family = given.family->make();
    if (is_nan(options.family.parameter)) options.family.parameter = given.parameter;
    if (given.link != nullptr) options.link = given.link->make();
  }
  const Continuation continuation{given.should_continue, given.context};
  options.should_continue = continuation.get_callback();
  return fit_elastic_net(*data, options, workspace);
}

}  // namespace
}  // namespace wilks::internal::c

size_t wilks_elastic_net_bytes(const wilks_data* data, const wilks_elastic_net_options* options) {
  using namespace wilks::internal;
  if (data == nullptr || options == nullptr) return 0;
  DesignDimensions dimensions{.row_count = data->rows};
  for (size_t k = 0; k < c::term_count(*data); ++k) dimensions.add_term(c::term_at<double>(*data, k));
  const wilks::ElasticNetOptions converted = c::convert_path_options(*options, 0);
  return add_sizes(c::bytes_of<wilks::Term<double>>(dimensions.term_count),
                   c::bytes_of<wilks_path_point>(converted.get_lambda_count()),
                   get_elastic_net_bytes(dimensions, converted));
}

wilks_status wilks_fit_elastic_net(const wilks_data* data, const wilks_elastic_net_options* options, void* memory,
                                   size_t bytes, wilks_elastic_net* fit, wilks_error* error) {
  using namespace wilks::internal::c;
  if (fit != nullptr) *fit = {};
  if (data == nullptr || options == nullptr || fit == nullptr) return fail(null_argument, error);
  wilks::Workspace workspace = workspace_in(memory, bytes);
  const auto result = fit_c_path(*data, *options, workspace);
  if (!result) return fail(result.error(), error);
  const std::span<wilks_path_point> path = workspace.allocate<wilks_path_point>(result->path.size());
  if (workspace.has_overflowed()) return fail(wilks::workspace_too_small, error);
  for (size_t k = 0; k < path.size(); ++k) {
    const wilks::PathPoint& point = result->path[k];
    path[k] = {point.lambda, point.nonzero_count, point.deviance, point.cv_deviance, point.cv_std_error};
  }
  *fit = {result->coefficients.size(),
          result->coefficients.data(),
          path.size(),
          result->selected_index,
          path.data(),
          result->null_deviance,
          {}};
  if (result->status == wilks::Status::boundary)
    return report(WILKS_BOUNDARY, "a mean is on a bound of its range", error);
  if (result->status == wilks::Status::separated)
    return report(WILKS_SEPARATED, "unpenalized coefficients diverge", error);
  if (result->status == wilks::Status::not_converged)
    return report(WILKS_NOT_CONVERGED, "the fit did not converge at some lambda", error);
  return succeed(error);
}
