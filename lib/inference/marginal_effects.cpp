#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "../format/text.hpp"
#include "covariates.hpp"
#include "joint.hpp"
#include "joint_predict.hpp"

namespace wilks {
namespace internal {
namespace {

/// One marginal effect: a derivative by a column, or the change from one cell of a factor group to another.
struct EffectRequest {
  std::string variable, level;
  std::vector<Index> columns;
  Index lower_row = no_index, upper_row = no_index;  ///< Rows that have the two cells. no_index for a derivative.
};

/// Requests each cell's difference from the reference cell. If one factor determines the cell, it alone is named.
void add_group_requests(const Covariates& covariates, const FactorGroup& group, std::vector<EffectRequest>& requests) {
  std::vector<const CovariateFactor*> factors;
  factors.reserve(group.factors.size());
  for (const Index k : group.factors) factors.push_back(&covariates.factors[k]);
  const auto determines_cell = [&](const CovariateFactor* factor) {
    const auto get_code = [&](Index row) { return factor->codes[row]; };
    return std::set(std::from_range, group.cell_rows | std::views::transform(get_code)).size() ==
           group.cell_rows.size();
  };
  if (const auto found = std::ranges::find_if(factors, determines_cell); found != factors.end()) factors = {*found};

  std::vector<Index> rows = group.cell_rows;
  std::ranges::stable_sort(rows, {}, [&](Index row) {
    return std::pair(factors[0]->codes[row] != factors[0]->reference_level, factors[0]->codes[row]);
  });
  for (const Index row : rows | std::views::drop(1)) {
    std::vector<std::string> names, levels;
    for (const CovariateFactor* factor : factors) {
      names.push_back(factor->name);
      levels.push_back(factor->levels[factor->codes[row]]);
    }
    requests.push_back({join_strings(names, ":"), join_strings(levels, ":"), group.columns, rows[0], row});
  }
}

/// In the order in which `formula` first names the columns, and for those of a dot in the table's order.
std::vector<EffectRequest> list_effect_requests(const Covariates& covariates, const ModelRows& rows) {
  std::vector<std::string> names;
  if (const auto formula = Formula::parse(rows.model.formula)) {
    visit_nodes(formula->right, [&](const Expression& node) {
      if (node.kind == Expression::Kind::name) names.push_back(node.text);
    });
  }
  for (const Column& column : rows.frame.table->columns) names.push_back(column.name);
  std::map<std::string_view, Index> positions;
  for (const std::string& name : names) positions.emplace(name, positions.size());

  std::vector<EffectRequest> requests;
  requests.reserve(covariates.numbers.size());
  for (const auto& [name, column] : covariates.numbers) requests.push_back({name, "", {column}});
  for (const FactorGroup& group : covariates.groups) add_group_requests(covariates, group, requests);
  std::ranges::stable_sort(requests, {}, [&](const EffectRequest& request) {
    const bool is_derivative = request.lower_row == no_index;
    const auto found =
        positions.find(is_derivative ? request.variable : covariates.table.columns[request.columns[0]].name);
    return found == positions.end() ? no_index : found->second;
  });
  return requests;
}

/// Evaluates only the components of eta that read the columns of one request, and shares the rest with `observed`.
class EffectEvaluator {
 public:
  EffectEvaluator(const Covariates& covariates, const EvaluatedComponents& observed, const EffectRequest& request)
      : covariates_(covariates), observed_(observed), request_(request) {
    for (Index k = 0; k < covariates.components.size(); ++k) {
      const std::vector<Index>& columns = covariates.components[k].columns;
      if (std::ranges::find_first_of(columns, request.columns) == columns.end()) continue;
      components_.push_back(k);
      other_columns_.insert_range(columns);
    }
    for (const Index column : request.columns) other_columns_.erase(column);
  }

  /// There is no effect if a term has no value at the changed rows, as the square root of a number below 0 has none.
  /// There is one for each category of a categorical response.
  Result<std::vector<Effect<double>>> compute_effects(const ModelRows& rows, double level) const {
    std::vector<double> steps;
    const auto [lower_columns, upper_columns] =
        request_.lower_row == no_index ? make_shifted_columns(steps)
                                       : std::pair(repeat_cell(request_.lower_row), repeat_cell(request_.upper_row));
    const auto lower = evaluate_with(lower_columns), upper = evaluate_with(upper_columns);
    if (!lower || !upper) return std::vector<Effect<double>>{};
    const auto make_data = [&](const EvaluatedComponents& side) {
      return Data<double>{
          .x = {covariates_.table.rows(), side.terms}, .frequencies = covariates_.frequencies, .offset = side.offset};
    };
    if (const JointPredictor* joint = rows.find_joint())
      return average_joint_differences(*joint, make_data(*lower), make_data(*upper), steps, level);
    const Predictor<double>& model = rows.get_predictor();
    Memory memory;
    const auto effect = average_mean_differences<double>(
        model, make_data(*lower), make_data(*upper), steps, level,
        memory.workspace(effect_workspace_bytes<double>(model.beta.size(), model.free.rows)));
    return effect.transform([](const Effect<double>& value) { return std::vector{value}; });
  }

 private:
  using Columns = std::vector<Column>;

  Columns repeat_cell(Index row) const {
    const std::vector<Index> rows(covariates_.table.rows(), row);
    Columns columns;
    for (const Index j : request_.columns) columns.push_back(gather_column(covariates_.table.columns[j], rows));
    return columns;
  }

  /// Whether a term has no value at 0 or just below it, as a logarithm, a root or a reciprocal has none.
  bool is_singular_at_zero(double spread) const {
    const std::vector<Index> rows(2, 0);
    Table table{{gather_column(covariates_.table.columns[request_.columns[0]], rows)}};
    table.columns[0].numbers = {0, -1e-9 * spread};
    for (const Index j : other_columns_) table.columns.push_back(gather_column(covariates_.table.columns[j], rows));
    return !covariates_.evaluate(components_, std::move(table));
  }

  /// The two sides of a central difference. A relative step of 1e-5 balances its truncation and rounding errors.
  std::pair<Columns, Columns> make_shifted_columns(std::vector<double>& steps) const {
    constexpr double relative_step = 1e-5;
    const Column& column = covariates_.table.columns[request_.columns[0]];
    const double deviation = covariates_.compute_moments(request_.columns[0]).second;
    const double spread = deviation > 0 ? deviation : 1;
    const bool is_singular = is_singular_at_zero(spread);
    Column lower = column, upper = column;
    for (Index row = 0; row < column.rows(); ++row) {
      const double size = std::abs(column.numbers[row]);
      const double scale = std::clamp(size, is_singular && size > 0 ? 0 : spread / 100, spread);
      const double half_step = std::max(relative_step * scale, 4 * epsilon<double> * size);
      lower.numbers[row] -= half_step;
      upper.numbers[row] += half_step;
      steps.push_back(is_finite(size) ? upper.numbers[row] - lower.numbers[row] : 1);
    }
    return {{std::move(lower)}, {std::move(upper)}};
  }

  Expected<EvaluatedComponents> evaluate_with(Columns columns) const {
    for (const Index j : other_columns_) columns.push_back(covariates_.table.columns[j]);
    auto result = covariates_.evaluate(components_, {std::move(columns)});
    if (!result) return result;
    const std::vector<Term<double>> changed_terms = std::exchange(result->terms, observed_.terms);
    for (const Index k : components_) {
      const EtaComponent& component = covariates_.components[k];
      for (Index i = 0; i < component.design_term_count; ++i)
        result->terms[component.first_design_term + i] = changed_terms[component.first_design_term + i];
    }
    if (result->offset.empty()) result->offset = observed_.offset;
    return result;
  }

  const Covariates& covariates_;
  const EvaluatedComponents& observed_;
  const EffectRequest& request_;
  std::vector<Index> components_;
  std::set<Index> other_columns_;  ///< The components read these too.
};

Expected<MarginalEffects> average_marginal_effects(const Expected<ModelRows>& rows, const EffectOptions& options) {
  if (!rows) return rows.error();
  const auto covariates = Covariates::make(*rows);
  if (!covariates) return covariates.error().add_prefix("marginal effects: ");
  const std::vector<EffectRequest> requests = list_effect_requests(*covariates, *rows);
  if (requests.empty()) return Failure{"marginal effects: the model has no factor, and no number that has a slope."};
  const std::vector<Index> all_components(std::from_range, std::views::iota(Index{0}, covariates->components.size()));
  const auto observed = covariates->evaluate(all_components, covariates->table);
  if (!observed) return observed.error();

  std::vector<Result<std::vector<Effect<double>>>> effects(requests.size(), out_of_memory);
  parallel_for(options.executor, requests.size(), [&](Index k, Index /*worker*/) {
    const auto compute = [&] {
      return EffectEvaluator(*covariates, *observed, requests[k]).compute_effects(*rows, options.level);
    };
    effects[k] = catch_bad_alloc(compute, out_of_memory);
  });
  MarginalEffects result{options.level};
  for (const auto& [request, effect] : std::views::zip(requests, effects)) {
    if (!effect) return Failure{std::string(effect.error().message) + '.', effect.error().code};
    result.variables.push_back(request.variable);
    result.levels.push_back(request.level);
  }
  if (rows->find_joint()) result.categories = rows->model.recipe().response.levels;
  for (Index k = 0; k < std::max<Index>(result.categories.size(), 1); ++k) {
    for (const auto& effect : effects) result.effects.push_back(effect->empty() ? Effect<double>{} : (*effect)[k]);
  }
  return result;
}

template <class... Source>
Expected<MarginalEffects> compute_marginal_effects_of(const EffectOptions& options, const Source&... source) {
  return catch_bad_alloc([&] { return average_marginal_effects(ModelRows::make(source...), options); });
}

}  // namespace
}  // namespace internal

Expected<MarginalEffects> compute_marginal_effects(const Fit& fit, const EffectOptions& options) {
  return internal::compute_marginal_effects_of(options, fit);
}

Expected<MarginalEffects> compute_marginal_effects(const Gam& fit, const EffectOptions& options) {
  return internal::compute_marginal_effects_of(options, fit);
}

Expected<MarginalEffects> compute_marginal_effects(const JointGlm& fit, const EffectOptions& options) {
  return internal::compute_marginal_effects_of(options, fit);
}

Expected<MarginalEffects> compute_marginal_effects(const SavedModel& model, const Table& table,
                                                   const EffectOptions& options) {
  return internal::compute_marginal_effects_of(options, model, table);
}

}  // namespace wilks
