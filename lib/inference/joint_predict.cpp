#include "joint_predict.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "../../linalg/products.hpp"
#include "../../models/distributions/distribution.hpp"
#include "../../models/distributions/student_t.hpp"
#include "../model/joint_names.hpp"
#include "confint.hpp"
#include "joint_row.hpp"
#include "smooth_terms.hpp"

namespace wilks::internal {
namespace {

double compute_interval_quantile(const JointPredictor& model, double level) {
  return StudentT<double>{model.estimates.df}.upper_quantile((1 - level) / 2);
}

struct ParameterSelector {
  const char* name;
  std::function<double(JointRow&)> select;
};

std::vector<ParameterSelector> list_predicted_parameters(const JointFamily& family, Scale scale) {
  std::vector<ParameterSelector> selectors;
  const auto add = [&](const char* name, Index predictor, const Link<double>& link) {
    if (predictor == no_index) return;
    selectors.push_back({name, [=](JointRow& row) { return row.select_inverse_link(predictor, link); }});
  };
  if (scale == Scale::link) {
    add("zero_logit", family.get_zero_index(), identity_link());
    add("log_dispersion", family.get_dispersion_index(), identity_link());
    return selectors;
  }
  if (family.zeros != ZeroModel::none) add("count_mean", 0, family.get_link());
  if (family.zeros == ZeroModel::inflated) add("structural_zero", family.get_zero_index(), logit_link());
  if (family.zeros != ZeroModel::none || family.distribution == JointDistribution::tweedie)
    selectors.push_back({"zero_probability", [](JointRow& row) { return row.select_probability(0); }});
  add("dispersion", family.get_dispersion_index(), log_link());
  return selectors;
}

/// A multinomial model's first category is the reference, whose logit is 0.
Prediction<double> predict_joint_eta(JointRow& row, bool is_multinomial, Index outcome, double quantile) {
  if (is_multinomial && outcome == 0) return {0, 0, 0, 0};
  const double eta = row.select_eta(is_multinomial ? outcome - 1 : 0);
  if (!row.is_determined()) return {};
  const double error = row.compute_std_error();
  return {eta, error, eta - quantile * error, eta + quantile * error};
}

/// Appends the differences between all pairs of `values`, whose gradients are the rows of `gradients`. They are those
/// of the linear functions that have these values and gradients at the coefficients.
Result<void> append_linearized_pairs(const JointPredictor& model, In<double> values, InMatrix<double> gradients,
                                     AdjustedMeans& result) {
  std::vector<double> offsets(values.size());
  for (Index i = 0; i < values.size(); ++i) offsets[i] = is_nan(values[i]) ? 0 : values[i];
  add_product<double>(gradients, model.estimates.beta, offsets, -1);
  const Term<double> term{.values = gradients};
  std::vector<Effect<double>> pairs(count_pairs(values.size()));
  Memory memory;
  const auto compared = compare_row_pairs<double>(
      model.estimates, {.x = {values.size(), {&term, 1}}, .offset = offsets}, result.level, pairs,
      memory.workspace(row_pairs_workspace_bytes<double>(gradients.columns, 0, values.size())));
  for (Index later = 0, pair = 0; later < values.size(); ++later) {
    for (Index earlier = 0; earlier < later; ++earlier, ++pair)
      result.pairs.push_back(is_nan(values[later] - values[earlier]) ? Effect<double>{} : pairs[pair]);
  }
  return compared;
}

}  // namespace

Result<void> predict_joint_rows(const JointPredictor& model, const Frame& frame, Executor* executor,
                                Predictions& result) {
  constexpr Index task_rows = 512;
  const PredictOptions<double>& options = result.options;
  if (!(options.level > 0 && options.level < 1)) return bad_level;
  if (options.interval == IntervalKind::prediction)
    return make_error(Error::Code::bad_option,
                      "prediction intervals are for linear models: ask for a confidence interval");
  Memory memory;
  const auto terms = make_terms_with_smooths(frame, model.smooths, memory, executor);
  if (!terms) return terms.error();
  Data<double> data = frame.data();
  data.x.terms = *terms;

  const JointFamily& family = model.joint_family;
  const bool is_multinomial = family.distribution == JointDistribution::multinomial;
  const bool is_link = options.scale == Scale::link, has_interval = options.interval != IntervalKind::none;
  if (is_multinomial || (family.is_categorical() && !is_link)) result.categories = model.recipe.response.levels;
  const Index width = std::max<Index>(result.categories.size(), 1);
  result.rows.assign(frame.table->rows() * width, {});
  const std::vector<ParameterSelector> selectors = list_predicted_parameters(family, options.scale);
  for (const ParameterSelector& selector : selectors)
    result.parameters.push_back({selector.name, std::vector(frame.table->rows(), not_a_number<double>)});

  const double quantile = has_interval ? compute_interval_quantile(model, options.level) : not_a_number<double>;
  std::vector<JointRow> workers(get_worker_count(executor), {model, options.std_errors || has_interval});
  parallel_for(executor, divide_rounding_up(frame.rows, task_rows), [&](Index task, Index worker) {
    JointRow& row = workers[worker];
    for (Index i = task * task_rows; i < std::min(frame.rows, (task + 1) * task_rows); ++i) {
      row.load(data, i);
      for (Index k = 0; k < width; ++k) {
        result.rows[frame.table_row(i) * width + k] =
            is_link ? predict_joint_eta(row, is_multinomial, k, quantile) : row.predict_outcome(k, quantile);
      }
      for (Index k = 0; k < selectors.size(); ++k) {
        const double value = selectors[k].select(row);
        if (row.is_determined()) result.parameters[k].values[frame.table_row(i)] = value;
      }
    }
  });
  for (Index i = 0; i < frame.rows; ++i) {
    const auto outcomes = std::span(result.rows).subspan(frame.table_row(i) * width, width);
    if (std::ranges::none_of(outcomes, is_nan<double>, &Prediction<double>::fit)) continue;
    return Error{Error::Code::not_determined,
                 "the data do not determine this prediction: it depends on a coefficient that is aliased or infinite, "
                 "or is outside the range of the link",
                 i};
  }
  return {};
}

Result<void> compute_joint_means(const JointPredictor& model, const Data<double>& rows, AdjustedMeans& result) {
  if (!(result.level > 0 && result.level < 1)) return bad_level;
  const JointFamily& family = model.joint_family;
  result.categories = model.recipe.response.levels;
  result.compares_responses = family.is_categorical() || family.zeros != ZeroModel::none;
  if (!result.compares_responses)
    result.ratio_kind = get_ratio_kind(get_mean_family(family.distribution), family.get_link());
  const double quantile = compute_interval_quantile(model, result.level);
  const Index count = model.estimates.beta.size();
  JointRow row(model, true);
  for (Index outcome = 0; outcome < row.get_outcome_count(); ++outcome) {
    std::vector<double> values, gradients(rows.x.rows * count);
    for (Index i = 0; i < rows.x.rows; ++i) {
      row.load(rows, i);
      result.means.push_back(row.predict_outcome(outcome, quantile));
      const double value = result.compares_responses ? row.select_outcome(outcome) : row.select_eta(0);
      values.push_back(row.is_determined() ? value : not_a_number<double>);
      if (!is_nan(values.back())) row.add_gradient(1, std::span(gradients).subspan(i * count, count));
    }
    if (result.contrasts.empty()) continue;
    const auto compared =
        append_linearized_pairs(model, values, row_major(gradients.data(), rows.x.rows, count), result);
    if (!compared) return compared;
  }
  return {};
}

Result<std::vector<Effect<double>>> average_joint_differences(const JointPredictor& model, const Data<double>& lower,
                                                              const Data<double>& upper, In<double> steps,
                                                              double level) {
  JointRow row(model, false);
  const Index count = model.estimates.beta.size();
  double total = 0;
  for (Index i = 0; i < lower.x.rows; ++i) total += lower.weight(i);
  std::vector<double> values(row.get_outcome_count());
  std::vector<std::vector<double>> gradients(values.size(), std::vector<double>(count));
  for (Index i = 0; i < lower.x.rows; ++i) {
    const double weight = lower.weight(i) / total / (steps.empty() ? 1 : steps[i]);
    for (const auto& [side, multiple] : {std::pair{&lower, -weight}, {&upper, weight}}) {
      row.load(*side, i);
      for (Index k = 0; k < values.size(); ++k) {
        values[k] += multiple * row.select_outcome(k);
        if (!row.is_determined()) values[k] = not_a_number<double>;
        row.add_gradient(multiple, gradients[k]);
      }
    }
  }
  Memory memory;
  const Workspace scratch = memory.workspace(effect_workspace_bytes<double>(count));
  std::vector<Effect<double>> effects;
  for (Index k = 0; k < values.size(); ++k) {
    const auto effect = apply_delta_method<double>(model.estimates, values[k], gradients[k], level, scratch);
    if (!effect) return effect.error();
    effects.push_back(*effect);
  }
  return effects;
}

}  // namespace wilks::internal
