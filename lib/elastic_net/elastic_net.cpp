#include "elastic_net.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "../../models/validation/folds.hpp"
#include "../model/fitting.hpp"
#include "../table/names.hpp"

namespace wilks {
namespace internal {
namespace {

/// A coefficient's own factor takes precedence over that of its term.
Expected<std::vector<double>> assign_penalty_factors(const Frame& frame, const std::map<std::string, double>& given) {
  if (given.empty()) return std::vector<double>{};
  std::vector<double> factors(frame.coefficient_names.size(), 1);
  std::map<std::string, double> unmatched = given;
  const auto assign = [&](const std::string& name, Index first, Index count) {
    const auto found = given.find(name);
    if (found == given.end()) return;
    std::ranges::fill(std::span(factors).subspan(first, count), found->second);
    unmatched.erase(name);
  };
  for (const TermLayout& term : frame.terms) assign(term.label, term.first_coefficient, term.coefficients);
  for (Index j = Index{frame.recipe.intercept}; j < factors.size(); ++j) assign(frame.coefficient_names[j], j, 1);
  if (unmatched.empty()) return factors;
  return Failure{std::format("the penalty factor for {} names no penalized term or coefficient of the model. Write the "
                             "name as the report does, such as {}.",
                             quote_for_message(unmatched.begin()->first), quote_for_message(frame.terms[0].label)),
                 Error::Code::bad_option};
}

/// The core makes the same test, but only after its workspace is allocated, and its message has no values.
Expected<void> check_fold_count(const Frame& frame, std::optional<Index> fold_count) {
  const double observations = count_copies(frame.data());
  if (!fold_count || (*fold_count != 1 && static_cast<double>(*fold_count) <= observations)) return {};
  return Failure{std::format("the fold count is {}. Use 0, or from 2 to the number of observations, which is {}.",
                             *fold_count, observations),
                 Error::Code::bad_option};
}

std::vector<Index> label_columns_by_term(const Frame& frame) {
  std::vector<Index> labels(frame.coefficient_names.size());
  for (const TermLayout& term : frame.terms)
    std::ranges::fill(std::span(labels).subspan(term.first_coefficient, term.coefficients), term.first_coefficient);
  return labels;
}

Result<ElasticNet> fit_model_path(const Model& model, const ElasticNetFitOptions& options, In<double> penalty_factors) {
  const Frame& frame = model.frame();
  const std::vector<Index> groups = options.groups_terms ? label_columns_by_term(frame) : std::vector<Index>{};
  ElasticNet fit{{}, model, options};
  fit.options.executor = nullptr;
  Memory memory;
  std::vector<ElasticNet::Coefficient> nonzero;
  const auto store_solution = [&](Index /*index*/, In<double> coefficients) {
    nonzero.clear();
    for (Index j = 0; j < coefficients.size(); ++j) {
      if (coefficients[j] != 0) nonzero.push_back({j, coefficients[j]});
    }
    fit.solutions.emplace_back(memory.copy<ElasticNet::Coefficient>(nonzero));
  };
  auto path =
      fit_elastic_net(frame.data(), {.family = options.family,
                                     .link = options.link,
                                     .category_count = options.is_multinomial ? frame.recipe.response.levels.size() : 0,
                                     .alpha = options.alpha,
                                     .penalty_factors = penalty_factors,
                                     .groups = groups,
                                     .lambdas = options.lambdas,
                                     .lambda_count = options.lambda_count,
                                     .lambda_min_ratio = options.lambda_min_ratio,
                                     .fold_count = options.fold_count,
                                     .seed = options.seed,
                                     .rule = options.rule,
                                     .max_iterations = options.max_iterations,
                                     .on_solution = store_solution,
                                     .executor = options.executor});
  if (!path) return path.error();
  static_cast<Owned<ElasticNetFit>&>(fit) = std::move(*path);
  fit.memory.retain(std::make_shared<Memory>(std::move(memory)));
  return fit;
}

/// The maximum-likelihood theta of a model whose linear predictor is `eta` plus an intercept, or `eta` alone.
Result<double> estimate_theta_at(Data<double> data, In<double> eta, bool has_intercept, const Link<double>& link) {
  const Term<double> intercept = intercept_term<double>();
  data.x.terms = {&intercept, Index{has_intercept}};
  data.offset = eta;
  const auto fit = fit_glm(data, GlmOptions<double>{.family = negative_binomial(), .link = link});
  if (!fit) return fit.error();
  return fit->options.family.parameter;
}

Result<double> estimate_selected_theta(const ElasticNet& fit) {
  const Data<double> data = fit.frame().data();
  const std::vector<Index> columns(std::from_range, std::views::iota(Index{0}, fit.coefficients.size()));
  std::vector<Prediction<double>> predictions(data.x.rows);
  const auto predicted = predict<double>(make_column_predictor(fit, columns), data,
                                         {.scale = Scale::link, .std_errors = false}, predictions);
  if (!predicted) return predicted.error();
  const std::vector<double> eta(std::from_range, predictions | std::views::transform(&Prediction<double>::fit));
  return estimate_theta_at(data, eta, fit.frame().recipe.intercept, fit.options.link);
}

/// Alternates between the path at a fixed theta, and theta at the selected solution. Cross-validation can alternate
/// between adjacent lambdas, so the number of rounds is limited.
Result<ElasticNet> fit_path_and_theta(const Model& model, ElasticNetFitOptions options, In<double> penalty_factors) {
  constexpr Index max_round_count = 12;
  const Data<double> data = model.frame().data();
  Result<double> theta = estimate_theta_at(data, data.offset, true, options.link);
  for (Index round = 1; theta; ++round) {
    options.family.parameter = *theta;
    auto fit = fit_model_path(model, options, penalty_factors);
    if (!fit) return fit;
    fit->estimates_theta = true;
    theta = estimate_selected_theta(*fit);
    const bool is_steady =
        theta && (*theta == options.family.parameter || abs(*theta / options.family.parameter - 1) < 1e-6);
    if (is_steady || round == max_round_count) return fit;
  }
  return theta.error();
}

}  // namespace
}  // namespace internal

FrameOptions ElasticNetFitOptions::make_frame_options() const {
  FrameOptions options{weights, frequencies, subset};
  options.allows_wide_design = true;
  options.categorical_response = is_multinomial;
  return options;
}

std::string ElasticNet::get_coefficient_name(Index index) const {
  if (!options.is_multinomial) return names()[index];
  return frame().recipe.response.levels[index / names().size()] + ':' + names()[index % names().size()];
}

Result<Owned<ElasticNetFit>> fit_elastic_net(const Data<double>& data, const ElasticNetOptions& options) {
  const auto fit_on_heap = [&]() -> Result<Owned<ElasticNetFit>> {
    Memory scratch_memory;
    Workspace workspace = scratch_memory.workspace(elastic_net_workspace_bytes(data.x, options));
    const auto fit = fit_elastic_net(data, options, workspace);
    if (!fit) return fit.error();
    Owned<ElasticNetFit> owned{*fit};
    owned.path = owned.memory.copy<PathPoint>(fit->path);
    for (std::span<double>* array : {&owned.coefficients, &owned.column_means, &owned.column_deviations})
      *array = owned.memory.copy<double>(*array);
    return owned;
  };
  return internal::catch_bad_alloc(fit_on_heap, internal::out_of_memory);
}

Expected<ElasticNet> elastic_net(std::string_view formula, SharedTable table, const ElasticNetFitOptions& options) {
  using namespace internal;
  return catch_bad_alloc([&]() -> Expected<ElasticNet> {
    const auto model = Model::bind(formula, std::move(table), options.make_frame_options());
    if (!model) return model.error();
    const Frame& frame = model->frame();
    if (const auto checked = check_response(*model, options.family); !checked && !options.is_multinomial)
      return checked.error();
    if (frame.terms.empty()) return Failure{"an elastic net needs at least one predictor."};
    if (const auto checked = check_fold_count(frame, options.fold_count); !checked) return checked.error();
    const auto factors = assign_penalty_factors(frame, options.penalty_factors);
    if (!factors) return factors.error();

    ElasticNetFitOptions resolved = options;
    if (!resolved.link) resolved.link = options.family.default_link();
    if (std::ranges::none_of(resolved.lambdas, is_nan<double>)) std::ranges::sort(resolved.lambdas, std::greater{});
    resolved.lambdas.erase(std::ranges::unique(resolved.lambdas).begin(), resolved.lambdas.end());
    const bool needs_theta = options.family.name() == "negative-binomial" && is_nan(options.family.parameter);
    auto fit =
        needs_theta ? fit_path_and_theta(*model, resolved, *factors) : fit_model_path(*model, resolved, *factors);
    if (!fit) return frame.format_error(fit.error());
    return std::move(*fit);
  });
}

}  // namespace wilks
