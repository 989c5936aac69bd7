#include "reference_grid.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "../../models/design/row_entries.hpp"
#include "../format/text.hpp"
#include "../table/names.hpp"

namespace wilks::internal {

ReferenceGrid::ReferenceGrid(const Covariates& covariates, const RegressionPredictor& model)
    : covariates_(covariates),
      column_count_(model.beta.size()),
      has_intercept_(model.recipe.intercept),
      variables_(covariates.factors.size()) {
  for (Index j = 0; j < covariates.table.columns.size(); ++j)
    column_means_.push_back(covariates.compute_moments(j).first);
  for (const FactorGroup& group : covariates.groups) {
    for (const Index k : group.factors) {
      variables_[k] = {axes_.size(), covariates.factors[k].levels};
      for (const Index row : group.cell_rows) variables_[k].codes.push_back(covariates.factors[k].codes[row]);
    }
    Axis& axis = axes_.emplace_back();
    for (const Index j : group.columns) axis.emplace(j, gather_column(covariates.table.columns[j], group.cell_rows));
  }
}

Expected<Index> ReferenceGrid::apply_setting(const VariableSetting& setting) {
  const formulas::Evaluator evaluator(covariates_.table, true, covariates_.frequencies);
  const auto columns = find_columns(setting.name);
  const Column* const source = columns ? &covariates_.table.columns[columns->front()] : nullptr;
  const auto factor = std::ranges::find_if(covariates_.factors, [&](const CovariateFactor& candidate) {
    return candidate.label == setting.name || (source != nullptr && candidate.name == source->name);
  });
  std::optional<Failure> level_failure;
  if (factor != covariates_.factors.end()) {
    const auto codes = setting.find_level_codes(evaluator, factor->levels);
    if (codes) return restrict_factor(static_cast<Index>(factor - covariates_.factors.begin()), *codes);
    level_failure = codes.error();  // The values may still be those of the column, if the factor relabels them.
  }
  if (source == nullptr) return level_failure ? *level_failure : columns.error();
  if (source->is_text()) {
    const auto codes = setting.find_level_codes(evaluator, source->levels);
    if (!codes) return level_failure.value_or(codes.error());
    return set_column_values(*columns, {.name = source->name, .codes = *codes, .levels = source->levels});
  }
  const auto numbers = setting.evaluate_numbers(evaluator);
  if (!numbers) return level_failure.value_or(numbers.error());
  const auto is_observed = [&](double number) { return std::ranges::contains(source->numbers, number); };
  if (level_failure && !std::ranges::all_of(*numbers, is_observed)) return *level_failure;
  return set_column_values(*columns, number_column(source->name, *numbers));
}

Expected<std::vector<Index>> ReferenceGrid::find_columns(const std::string& name) const {
  std::vector<std::string> names;
  names.reserve(covariates_.table.columns.size());
  for (const Column& column : covariates_.table.columns) names.push_back(quote_formula_name(column.name));
  std::vector<Index> columns = find_name_indices(name, names);
  if (columns.empty()) {
    const Index nearest = find_nearest_name(name, names);
    return Failure{std::format("the model has no variable {}. {}", quote_for_message(name),
                               nearest == no_index ? "Name a column that the formula's right side reads."
                                                   : "Did you mean " + quote_for_message(names[nearest]) + '?')};
  }
  columns.erase(columns.begin() + 1, columns.end());
  const std::string& column_name = covariates_.table.columns[columns[0]].name;
  if (covariates_.date_columns.contains(column_name))
    return Failure{std::format("{} is a date, which cannot be set. Use predictions.", name)};
  for (Index j = 0; j < names.size(); ++j) {
    if (covariates_.table.columns[j].name == column_name + std::string(numeric_copy_suffix)) columns.push_back(j);
  }
  return columns;
}

Expected<Index> ReferenceGrid::set_column_values(const std::vector<Index>& columns, const Column& values) {
  const auto found = std::ranges::find_if(axes_, [&](const Axis& axis) { return axis.contains(columns[0]); });
  const auto axis_index = static_cast<Index>(found - axes_.begin());
  Axis& axis = found == axes_.end() ? axes_.emplace_back() : *found;
  for (const Index j : axis | std::views::keys) {
    if (std::ranges::contains(columns, j)) continue;
    return Failure{std::format("{} cannot be set alone, since a factor reads it together with {}. Set that factor.",
                               values.name, covariates_.table.columns[j].name)};
  }
  for (const Index j : columns) {
    axis[j] = values;
    axis[j].name = covariates_.table.columns[j].name;
  }
  for (GridVariable& variable : variables_) {
    if (variable.axis == axis_index) variable = {};
  }
  GridVariable& variable = variables_.emplace_back(axis_index);
  for (Index cell = 0; cell < values.rows(); ++cell) {
    variable.codes.push_back(static_cast<Code>(cell));
    variable.levels.push_back(values.is_text() ? values.levels[values.codes[cell]]
                                               : formulas::format_r_number(values.numbers[cell]));
  }
  return variables_.size() - 1;
}

Expected<Index> ReferenceGrid::restrict_factor(Index factor, const std::vector<Code>& kept_codes) {
  const Index axis = variables_[factor].axis;
  std::vector<Index> cells;
  for (Index cell = 0; cell < variables_[factor].codes.size(); ++cell) {
    if (std::ranges::contains(kept_codes, variables_[factor].codes[cell])) cells.push_back(cell);
  }
  if (cells.empty()) {
    return Failure{std::format("the level of {} conflicts with another setting of its columns. Remove one of them.",
                               covariates_.factors[factor].label)};
  }
  for (Column& column : axes_[axis] | std::views::values) column = gather_column(column, cells);
  for (GridVariable& variable : variables_) {
    if (variable.axis != axis) continue;
    variable.codes = formulas::generate_vector(cells.size(), [&](Index i) { return variable.codes[cells[i]]; });
  }
  return factor;
}

Expected<MeanRows> ReferenceGrid::average(const std::vector<Index>& variables) const {
  constexpr Index max_level_count = 1000;
  std::vector<Index> named_axes;
  for (const Index k : variables) {
    if (variables_[k].axis == no_index)
      return Failure{"a factor cannot vary while its column is set to a value. Remove that setting."};
    if (!std::ranges::contains(named_axes, variables_[k].axis)) named_axes.push_back(variables_[k].axis);
  }
  if (count_cells(named_axes) > max_level_count)
    return Failure{std::format("there are more than {} levels. Use predictions.", max_level_count)};
  MeanRows rows;
  const std::vector<Index> cell_levels = list_levels(variables, named_axes, rows.labels);
  rows.entries.resize(rows.labels.size() * column_count_);
  rows.offsets.resize(rows.labels.size());
  for (Index level = 0; has_intercept_ && level < rows.labels.size(); ++level) rows.entries[level * column_count_] = 1;

  std::map<std::vector<Index>, std::vector<Index>> components_by_axes;
  for (Index k = 0; k < covariates_.components.size(); ++k) {
    std::vector<Index> axes = named_axes;
    for (Index axis = 0; axis < axes_.size(); ++axis) {
      const bool is_read =
          std::ranges::any_of(covariates_.components[k].columns, [&](Index j) { return axes_[axis].contains(j); });
      if (is_read && !std::ranges::contains(named_axes, axis)) axes.push_back(axis);
    }
    components_by_axes[axes].push_back(k);
  }
  for (const auto& [axes, components] : components_by_axes) {
    if (const auto added = add_components(axes, components, cell_levels, rows); !added) return added.error();
  }
  return rows;
}

Index ReferenceGrid::count_cells(std::span<const Index> axes) const {
  Index count = 1;
  for (const Index k : axes) count = multiply_sizes(count, axes_[k].empty() ? 1 : axes_[k].begin()->second.rows());
  return count;
}

/// For each row of the product of `axes`, in which the first varies fastest, its cell of axes[position].
std::vector<Index> ReferenceGrid::list_axis_cells(const std::vector<Index>& axes, Index position) const {
  const Index stride = count_cells(std::span(axes).first(position)), cell_count = count_cells({&axes[position], 1});
  return formulas::generate_vector(count_cells(axes), [&](Index i) { return i / stride % cell_count; });
}

/// The levels are the combinations of `variables` that occur. Returns the level of each cell of the product of `axes`.
std::vector<Index> ReferenceGrid::list_levels(const std::vector<Index>& variables, const std::vector<Index>& axes,
                                              std::vector<std::string>& labels) const {
  std::vector<std::vector<Code>> keys(count_cells(axes));
  std::vector<std::vector<std::string>> cell_labels(keys.size());
  for (const Index k : variables) {
    const GridVariable& variable = variables_[k];
    const auto position = static_cast<Index>(std::ranges::find(axes, variable.axis) - axes.begin());
    for (Index row = 0; const Index cell : list_axis_cells(axes, position)) {
      keys[row].insert(keys[row].begin(), variable.codes[cell]);
      cell_labels[row++].push_back(variable.levels[variable.codes[cell]]);
    }
  }
  std::map<std::vector<Code>, std::vector<Index>> cells_by_key;
  for (Index cell = 0; cell < keys.size(); ++cell) cells_by_key[keys[cell]].push_back(cell);
  std::vector<Index> cell_levels(keys.size());
  for (const std::vector<Index>& cells : cells_by_key | std::views::values) {
    for (const Index cell : cells) cell_levels[cell] = labels.size();
    labels.push_back(join_strings(cell_labels[cells[0]], ":"));
  }
  return cell_levels;
}

/// The product of `axes`, with the other columns of `components` at their means.
Table ReferenceGrid::make_table(const std::vector<Index>& axes, const std::vector<Index>& components) const {
  std::map<Index, Column> columns;
  for (Index position = 0; position < axes.size(); ++position) {
    const std::vector<Index> cells = list_axis_cells(axes, position);
    for (const auto& [j, column] : axes_[axes[position]]) columns.emplace(j, gather_column(column, cells));
  }
  for (const Index k : components) {
    for (const Index j : covariates_.components[k].columns) {
      if (columns.contains(j)) continue;
      const Column& source = covariates_.table.columns[j];
      const std::vector<double> means(count_cells(axes), column_means_[j]);
      columns.emplace(j, Column{.name = source.name, .numbers = means, .time_unit = source.time_unit});
    }
  }
  return {{std::from_range, columns | std::views::values | std::views::as_rvalue}};
}

Expected<void> ReferenceGrid::add_components(const std::vector<Index>& axes, const std::vector<Index>& components,
                                             const std::vector<Index>& cell_levels, MeanRows& rows) const {
  constexpr Index max_grid_size = 10'000'000;
  const Index grid_size = count_cells(axes);
  if (grid_size > max_grid_size)
    return Failure{std::format("a term has more than {} combinations of levels to average over.", max_grid_size)};
  const auto evaluated = covariates_.evaluate(components, make_table(axes, components));
  if (!evaluated) return evaluated.error().add_prefix("with the numeric predictors at their means or set values, ");

  std::vector<Index> level_row_counts(rows.labels.size());
  for (const Index level : cell_levels) level_row_counts[level] += grid_size / cell_levels.size();
  std::vector<double> zeros(column_count_), ones(column_count_, 1);
  for (Index row = 0; row < grid_size; ++row) {
    const Index level = cell_levels[row % cell_levels.size()];
    const double weight = 1 / static_cast<double>(level_row_counts[level]);
    if (!evaluated->offset.empty()) rows.offsets[level] += weight * evaluated->offset[row];
    for (const Index k : components) {
      const EtaComponent& component = covariates_.components[k];
      const auto terms = std::span(evaluated->terms).subspan(component.first_design_term, component.design_term_count);
      for_each_entry<double>({grid_size, terms}, {zeros, ones}, row, [&](Index j, double x) {
        rows.entries[level * column_count_ + component.first_coefficient + j] += weight * x;
      });
    }
  }
  return {};
}

}  // namespace wilks::internal
