#include <format>
#include <ranges>

#include "../format/numbers.hpp"
#include "../inference/joint.hpp"
#include "../model/joint_names.hpp"
#include "plot_input.hpp"

namespace wilks::internal::plotting {
namespace {

/// For a categorical response, the fitted value is the expected index of the category.
Expected<Residuals> extract_quantile_residuals(const JointGlm& fit, Executor* executor) {
  const auto rows = diagnostics(fit, executor);
  if (!rows) return rows.error();
  Residuals residuals{.label = "Quantile residual"};
  residuals.deviance = extract_column(rows->rows, &JointDiagnostics::Row::residual_quantile);
  residuals.standardized_deviance = residuals.deviance;
  std::vector<double> eta(fit.data.predictors.size());
  for (Index row = 0; row < fit.frame().rows; ++row) {
    compute_linear_predictors(fit.data.predictors, fit.finite_coefficients, row, eta);
    residuals.fitted.push_back(compute_moments(fit.get_family(), eta).mean);
  }
  return residuals;
}

/// The input of a categorical model, as that of a binary model for one category.
PlotInput select_category(PlotInput input, Index category) {
  Frame frame = input.model.frame();
  std::vector<std::string>& levels = frame.recipe.response.levels;
  input.predict = [predict_all = input.predict, category, count = levels.size()](const Table& table) {
    return predict_all(table).transform([=](const Estimates& all) {
      return Estimates(std::from_range, all | std::views::drop(category) | std::views::stride(count));
    });
  };
  frame.y = extract_column(frame.y, [=](double y) { return y == static_cast<double>(category) ? 1.0 : 0.0; });
  levels = {"", levels[category]};
  Expression& response = frame.recipe.response.expression;
  if (response.is_call("ordered") || response.is_call("factor")) response = Expression(response.arguments[0]);
  input.model = input.model.with_frame(input.model.formula(), std::move(frame));
  return input;
}

}  // namespace

Expected<PlotInput> make_plot_input(const JointGlm& fit, const PlotOptions& options) {
  if (fit.status == Status::not_converged) return Failure{"the fit did not converge, so there is nothing to plot."};
  auto model = make_prediction_model(fit);
  if (!model) return model.error();
  const auto columns = bind_joint_columns(fit, model->recipe());
  if (!columns) return columns.error();
  const JointFamily& family = fit.get_family();
  const std::string name(get_distribution_name(family.distribution)), link(get_link_name(family));
  constexpr const char* zero_notes[] = {"", ", with zero inflation", ", with a hurdle"};
  const auto predict_rows = [saved = std::move(*model), &options](const Table& table) {
    return predict(saved, table, make_band_options(options)).transform(std::mem_fn(&Predictions::rows));
  };
  return PlotInput{
      .model = *columns,
      .description = std::format("{}: {} family, {} link{}.", fit.lambdas.empty() ? "GLM" : "Additive model", name,
                                 link, zero_notes[static_cast<Index>(family.zeros)]),
      .legend_properties = {link, name, deparse(fit.formula())},
      .predict = predict_rows,
      .residuals = [&] { return extract_quantile_residuals(fit, options.executor); },
      .link = get_link_name(family),
      .status = fit.status,
      .joint = &fit};
}

Expected<Figure> make_categories_figure(const std::vector<PlotInput>& inputs, const PlotOptions& options) {
  const std::vector<std::string>& levels = inputs[0].joint->get_levels();
  if (!std::ranges::all_of(inputs, [&](const PlotInput& input) { return input.joint->get_levels() == levels; }))
    return Failure{"fits on one plot must have the same categories.", Error::Code::bad_option};
  PlotOptions category_options = options;
  if (options.points == Points::automatic) category_options.points = Points::means;
  Figure figure;
  for (Index category = 0; category < levels.size(); ++category) {
    std::vector<PlotInput> binary_inputs;
    binary_inputs.reserve(inputs.size());
    for (const PlotInput& input : inputs) binary_inputs.push_back(select_category(input, category));
    const auto part = make_curves_figure(binary_inputs, category_options);
    if (!part) return part.error();
    if (figure.panels.size() + part->panels.size() > max_panel_count) {
      figure.notes.push_back(std::format("Only {} of {} categories are shown.", category, levels.size()));
      break;
    }
    figure.notes = part->notes;
    figure.panels.append_range(part->panels);
  }
  return figure;
}

}  // namespace wilks::internal::plotting
