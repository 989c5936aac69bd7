#include "joint.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "../../linalg/qr.hpp"
#include "../../models/regression/covariance.hpp"
#include "../table/names.hpp"
#include "fitting.hpp"
#include "joint_formulas.hpp"
#include "joint_layout.hpp"
#include "joint_names.hpp"
#include "training_values.hpp"

namespace wilks {
namespace internal {
namespace {

using PredictorSource = JointGlm::Source;

Expected<void> check_joint_options(const JointFormulas& formulas, const JointFitOptions& options) {
  using enum JointDistribution;
  const JointDistribution distribution = options.distribution;
  const std::string_view name = get_distribution_name(distribution);
  const auto reject = [](std::string message) { return Failure{std::move(message), Error::Code::bad_option}; };
  if (formulas.zero && distribution != poisson && distribution != negative_binomial)
    return reject(std::format("zero-inflation and hurdle need the poisson or negative-binomial family, not {}.", name));
  if (formulas.dispersion && !JointFamily{distribution}.has_dispersion()) {
    return reject(std::format("the {} family has no dispersion to model.{}", name,
                              distribution == poisson ? " Use negative-binomial." : ""));
  }
  if (distribution == multinomial && options.link && options.link.name() != "logit")
    return reject(std::format("a multinomial model has only the logit link, not {}.", options.link.name()));
  if (!options.parameter) return {};
  const double parameter = *options.parameter;
  if (distribution == tweedie) {
    if (parameter > 1 && parameter < 2) return {};
    return reject(std::format("Tweedie's likelihood needs a power between 1 and 2, not {}.", parameter));
  }
  if (distribution != negative_binomial) return reject(std::format("the {} family takes no parameter.", name));
  if (formulas.dispersion) return reject("a dispersion formula estimates theta, so theta cannot also be given.");
  if (parameter > 0 && is_finite(parameter)) return {};
  return reject(std::format("theta must be a positive number, not {}.", parameter));
}

JointFamily make_joint_family(const JointModels& models, const JointFitOptions& options) {
  JointFamily family{options.distribution, options.link};
  if (!family.link && !family.is_categorical()) family.link = get_mean_family(options.distribution).default_link();
  if (family.distribution == JointDistribution::multinomial) family.link = {};
  if (models.zero) family.zeros = options.hurdle.empty() ? ZeroModel::inflated : ZeroModel::hurdle;
  family.category_count = models.main.frame().recipe.response.levels.size();
  return family;
}

std::vector<PredictorSource> list_predictor_sources(const JointModels& models, const JointFamily& family) {
  const std::vector<std::string>& levels = models.main.frame().recipe.response.levels;
  std::vector<PredictorSource> sources;
  if (family.distribution == JointDistribution::multinomial) {
    for (const std::string& level : levels | std::views::drop(1)) sources.push_back({level + ':', models.main});
    return sources;
  }
  sources.push_back({"", models.main, family.is_categorical()});
  for (Index k = 1; k < levels.size(); ++k) sources.push_back({levels[k - 1] + '|' + levels[k]});
  if (models.zero) sources.push_back({"zero:", models.zero});
  if (family.has_dispersion()) sources.push_back({"dispersion:", models.dispersion});
  if (family.get_power_index() != no_index) sources.push_back({"power:"});
  return sources;
}

/// A given theta or power is the last coefficient: -log(theta), or the logit of power - 1.
std::vector<double> make_fixed_coefficients(const JointFitOptions& options, Index coefficient_count) {
  if (!options.parameter) return {};
  std::vector<double> fixed(coefficient_count, not_a_number<double>);
  const double value = *options.parameter;
  fixed.back() =
      options.distribution == JointDistribution::tweedie ? std::log((value - 1) / (2 - value)) : -std::log(value);
  return fixed;
}

/// Gives the mean of a Tweedie model the covariance of the GLM at its power and dispersion. In that expected
/// information the mean is orthogonal to those two, so their part of the covariance factor becomes a separate block.
Result<void> apply_tweedie_glm(JointGlm& fit) {
  const Index count = fit.data.get_first_coefficient(1), size = fit.coefficients.size();
  const double power = 1 + 1 / (1 + std::exp(-fit.finite_coefficients[count + 1]));
  const auto glm_fit = fit_glm(fit.frame().data(), {.family = tweedie(power), .link = fit.get_family().link});
  if (!glm_fit) return glm_fit.error();
  const auto predictor = make_predictor(*glm_fit);
  if (!predictor) return predictor.error();
  if (predictor->root.rows != count) return {};
  fit.deviance = glm_fit->deviance;
  fit.null_deviance = glm_fit->null_deviance;

  Memory memory;
  const Workspace scratch = memory.workspace(fast_scratch_bytes<double>(size) + Workspace::alignment);
  const MatrixView<double> factor = fit.covariance_factor;
  const MatrixView<double> last_columns = clone_matrix(factor.block(0, count, size, 2), memory);
  set_diagonal_matrix(factor, 0);
  add_rows<double>(factor.block(count, count, 2, 2), last_columns, scratch);
  const double multiplier = std::sqrt(std::exp(fit.finite_coefficients[count]) / glm_fit->dispersion);
  for (Index j = 0; j < count; ++j) {
    std::vector<double> row(count);
    row[j] = 1;
    predictor->scaling.standardize_row(row);
    add_product<double>(predictor->root, row, factor.column(j).first(count), multiplier);
  }
  set_covariance_from_factor(factor, fit.covariance, fit.std_errors);
  return {};
}

Failure format_joint_error(const Frame& frame, const Error& error) {
  const Variable& response = frame.recipe.response;
  if (error.code != Error::Code::not_determined || error.column >= response.levels.size())
    return frame.format_error(error);
  return {std::format("response {}: the category {} has no rows. Remove it from the levels, or merge it with another.",
                      deparse(response.expression), quote_for_message(response.levels[error.column])),
          error.code};
}

}  // namespace

Expected<JointGlm> fit_joint_formulas(const JointFormulas& formulas, const SharedTable& table,
                                      const JointFitOptions& options) {
  if (const auto checked = check_joint_options(formulas, options); !checked) return checked.error();
  const auto models = bind_joint_formulas(formulas, table, options);
  if (!models) return models.error();
  const JointFamily family = make_joint_family(*models, options);
  std::vector<PredictorSource> sources = list_predictor_sources(*models, family);
  Frame frame = models->main.frame();
  auto layout = JointLayout::make(sources, family, options.executor);
  if (!layout) return layout.error();
  const std::vector<double> fixed = make_fixed_coefficients(options, layout->names.size());
  frame.coefficient_names = std::move(layout->names);
  const Model model = models->main.with_frame(formulas.main, std::move(frame));
  if (const auto checked = check_start(model.names(), options.start); !checked) return checked.error();

  const auto predictors = std::make_shared<const std::vector<LinearPredictor>>(std::move(layout->predictors));
  const Frame& rows = model.frame();
  auto result =
      fit_joint({*predictors, rows.y, rows.weights, rows.frequencies}, {.family = family,
                                                                        .start = options.start,
                                                                        .fixed = fixed,
                                                                        .penalties = layout->penalties,
                                                                        .searches_globally = true,
                                                                        .max_iterations = options.max_iterations,
                                                                        .executor = options.executor});
  if (!result) return format_joint_error(rows, result.error());
  JointGlm fit{std::move(*result),
               model,
               options,
               formulas,
               std::move(sources),
               std::move(layout->terms),
               std::move(layout->reported_indices)};
  fit.memory.retain(predictors);
  fit.memory.retain(std::make_shared<const Memory>(layout->memory));
  summarize_joint_smooths(fit);
  if (family.is_categorical()) {
    fit.deviance = -2 * fit.log_likelihood;
    fit.null_deviance = -2 * fit.null_log_likelihood;
  } else if (family.distribution == JointDistribution::tweedie && !formulas.dispersion && fit.lambdas.empty() &&
             fit.status == Status::converged) {
    if (const auto applied = apply_tweedie_glm(fit); !applied) return rows.format_error(applied.error());
  }
  fit.settings.start = {};
  fit.settings.executor = nullptr;
  return fit;
}

void set_covariance_from_factor(InMatrix<double> factor, MatrixView<double> covariance, Out<double> std_errors) {
  set_diagonal_matrix(covariance, 0);
  add_cross_product<double>(factor, {}, covariance,
                            Memory{}.workspace(fast_scratch_bytes<double>(factor.columns) + Workspace::alignment));
  mirror_upper(covariance);
  for (Index j = 0; j < std_errors.size(); ++j) {
    if (!is_nan(std_errors[j])) std_errors[j] = std::sqrt(covariance(j, j));
  }
  set_undefined_covariances_to_nan<double>(std_errors, covariance);
}

Fit make_coefficient_view(const JointGlm& fit, std::span<const Index> indices) {
  const Index count = indices.size();
  const JointFamily& family = fit.get_family();
  Frame frame = fit.frame();
  frame.coefficient_names.clear();
  for (const Index j : indices) frame.coefficient_names.push_back(fit.names()[j]);
  frame.recipe.intercept &= !family.is_categorical();
  Fit view{{}, fit.with_frame(fit.formula(), std::move(frame))};

  Memory& memory = view.memory = fit.memory;
  view.coefficients = memory.zeros<double>(count);
  view.std_errors = memory.zeros<double>(count);
  view.covariance = column_major(memory.zeros<double>(count * count).data(), count, count);
  view.estimate.roles = memory.zeros<Role>(count);
  view.estimate.scaling = {memory.zeros<double>(count), memory.copy<double>(std::vector(count, 1.0))};
  for (Index j = 0; j < count; ++j) {
    view.estimate.roles[j] = fit.roles[indices[j]];
    view.coefficients[j] = view.estimate.roles[j] == Role::fixed ? not_a_number<double> : fit.coefficients[indices[j]];
    view.std_errors[j] = fit.std_errors[indices[j]];
    for (Index i = 0; i < count; ++i) view.covariance(i, j) = fit.covariance(indices[i], indices[j]);
  }
  if (count == fit.coefficients.size()) view.sandwich_root = fit.covariance_factor;

  view.status = fit.status;
  view.rank = fit.rank;
  view.log_likelihood = fit.log_likelihood;
  view.penalty = fit.penalty;
  view.df_residual = infinity<double>;  // Wald statistics are referred to z.
  view.options.family = get_mean_family(family.distribution);
  view.options.link = logit_link();
  if (family.distribution != JointDistribution::multinomial) view.options.link = family.get_link();
  view.sandwich_name = fit.sandwich_name;
  view.cluster_count = fit.cluster_count;
  return view;
}

Fit make_coefficient_view(const JointGlm& fit) {
  return make_coefficient_view(fit, std::vector(std::from_range, std::views::iota(Index{0}, fit.coefficients.size())));
}

}  // namespace internal

Expected<JointGlm> glm_joint(std::string_view formula, SharedTable table, const JointFitOptions& options) {
  return internal::catch_bad_alloc([&]() -> Expected<JointGlm> {
    const auto formulas = internal::parse_joint_formulas(formula, options);
    if (!formulas) return formulas.error();
    return internal::fit_joint_formulas(*formulas, table, options);
  });
}

Expected<JointGlm> gam_joint(std::string_view formula, SharedTable table, JointFitOptions options) {
  options.allow_smooths = true;
  return glm_joint(formula, std::move(table), options);
}

}  // namespace wilks
