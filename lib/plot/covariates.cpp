#include "covariates.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "../format/numbers.hpp"
#include "../formula/date_functions.hpp"
#include "../table/dates.hpp"
#include "../table/names.hpp"

namespace wilks::internal::plotting {
namespace {

using formulas::generate_vector;

double get_cell_value(const Column& column, Index row) {
  return column.is_text() ? column.codes[row] : column.numbers[row];
}

/// Returns the factor with the most levels among those that read the column `name`, or null.
const Variable* find_factor_using(const Recipe& recipe, const std::string& name) {
  const Variable* factor = nullptr;
  const auto inspect = [&](const Variable& variable) {
    if (variable.levels.size() <= (factor ? factor->levels.size() : 0)) return;
    if (std::ranges::contains(UsedColumns{}.add(variable.expression).names, name)) factor = &variable;
  };
  std::ranges::for_each(recipe.variables, inspect);
  for (const SmoothVariable& smooth : recipe.smooths) {
    if (smooth.groups && !smooth.is_random()) inspect(*smooth.groups);
  }
  return factor;
}

/// Returns nothing if a numeric column has more distinct values than its factor has levels, as with cut().
std::vector<double> find_distinct_values(const Column& column, const FittedRows& rows, const Variable* factor) {
  std::set<double> cells;
  for (const Index row : rows.table_indices) {
    const double cell = get_cell_value(column, row);
    if (is_nan(cell) || (column.is_text() && cell == missing_code)) continue;
    cells.insert(cell);
    if (!column.is_text() && (factor ? cells.size() > factor->levels.size() : cell != 0 && cell != 1)) return {};
  }
  return {cells.begin(), cells.end()};
}

/// Returns the subexpression that reads the column `name` as dates, if there is one.
std::optional<Expression> find_date_expression(const Recipe& recipe, const std::string& name) {
  std::optional<Expression> found;
  const auto inspect = [&](const Expression& part) {
    const bool is_date = formulas::is_date_call(part) || part.time_unit != TimeUnit::none;
    if (is_date && !found && UsedColumns{}.add(part).names == std::vector{name}) found = part;
  };
  for (const SmoothVariable& smooth : recipe.smooths) {
    for (const Expression* expression : smooth.list_expressions()) visit_nodes(*expression, inspect);
  }
  for (const Variable& variable : recipe.variables) visit_nodes(variable.expression, inspect);
  return found;
}

/// Converts dates to numbers, so that a curve can interpolate them, and identifiers that a double would round to text.
/// Returns null if no conversion is needed.
std::shared_ptr<const Column> convert_column(const Column& column, const Model& model, bool is_factor) {
  if (is_factor && column.rounding_errors.empty()) return nullptr;
  Column converted{.name = column.name};
  if (is_factor) {
    const formulas::Values factor = formulas::to_factor(formulas::borrow_values(column));
    converted.codes.assign_range(factor.codes);
    converted.levels.assign_range(factor.levels);
  } else {
    auto expression = find_date_expression(model.frame().recipe, column.name);
    if (!expression) return nullptr;
    const auto dates = formulas::Evaluator(model.table(), false).evaluate_numbers(*expression);
    if (!dates) return nullptr;
    converted.numbers.assign_range(dates->numbers);
    converted.time_unit = dates->time_unit;
  }
  return std::make_shared<const Column>(std::move(converted));
}

Covariate describe_column(const Column& source, const FittedRows& rows, const Model& model) {
  const Variable* factor = find_factor_using(model.frame().recipe, source.name);
  const auto converted = convert_column(source, model, factor != nullptr);
  const Column& column = converted ? *converted : source;
  Covariate covariate{
      .column = &column, .category_values = find_distinct_values(column, rows, factor), .converted_column = converted};
  const auto get_category_name = [&](double cell) {
    return column.is_text() ? column.levels[static_cast<Index>(cell)] : formulas::format_r_number(cell);
  };
  if (factor && column.is_text()) {
    std::map<std::string, Index> indices;
    for (const std::string& level : factor->levels) indices.emplace(level, indices.size());
    std::ranges::stable_sort(covariate.category_values, {},
                             [&](double cell) { return indices[get_category_name(cell)]; });
  }
  for (const double cell : covariate.category_values) covariate.categories.push_back(get_category_name(cell));
  return covariate;
}

struct WeightedValue {
  double value, frequencies;
};

/// Computes the weighted lower median by selection, in linear time.
double compute_lower_median(std::span<WeightedValue> items) {
  const auto sum_frequencies = [](std::span<const WeightedValue> some) {
    return std::ranges::fold_left(some, 0.0, [](double sum, WeightedValue item) { return sum + item.frequencies; });
  };
  for (double remaining_count = sum_frequencies(items) / 2; items.size() > 1;) {
    const Index half = items.size() / 2;
    std::nth_element(items.data(), &items[half], items.data() + items.size(),
                     [](WeightedValue a, WeightedValue b) { return a.value < b.value; });
    const double below = sum_frequencies(items.first(half));
    items = below >= remaining_count ? items.first(half) : items.subspan(half);
    if (below < remaining_count) remaining_count -= below;
  }
  return items[0].value;
}

std::vector<double> count_categories(const Covariate& covariate, const FittedRows& rows) {
  const std::vector<double> indices = covariate.get_values(rows);
  std::vector<double> counts(covariate.categories.size());
  for (Index i = 0; i < indices.size(); ++i) {
    if (!is_nan(indices[i])) counts[static_cast<Index>(indices[i])] += rows.frequencies[i];
  }
  return counts;
}

}  // namespace

FittedRows::FittedRows(const Frame& frame) {
  const Data<double> data = frame.data();
  for (Index row = 0; row < frame.rows; ++row) {
    if (data.weight(row) == 0) continue;
    frame_indices.push_back(row);
    table_indices.push_back(frame.table_row(row));
    frequencies.push_back(frame.frequencies.empty() ? 1 : frame.frequencies[row]);
    weights.push_back(data.weight(row));
  }
}

bool Covariate::is_read_by(const Expression& expression) const {
  return !find_name_indices(name(), UsedColumns{}.add(expression).names).empty();
}

std::vector<double> Covariate::get_values(const FittedRows& rows) const {
  std::map<double, double> indices;
  for (const double cell : category_values) indices.emplace(cell, static_cast<double>(indices.size()));
  return generate_vector(rows.size(), [&](Index i) {
    const double cell = get_cell_value(*column, rows.table_indices[i]);
    if (indices.empty() || is_nan(cell)) return cell;
    const auto found = indices.find(cell);
    return found == indices.end() ? not_a_number<double> : found->second;
  });
}

double Covariate::compute_typical_value(const FittedRows& rows) const {
  if (has_categories()) {
    const std::vector<double> counts = count_categories(*this, rows);
    return static_cast<double>(std::ranges::max_element(counts) - counts.begin());
  }
  const std::vector<double> all = get_values(rows);
  std::vector<WeightedValue> weighted_values;
  for (Index i = 0; i < all.size(); ++i) {
    if (!is_nan(all[i])) weighted_values.push_back({all[i], rows.frequencies[i]});
  }
  return weighted_values.empty() ? not_a_number<double> : compute_lower_median(weighted_values);
}

Covariate Covariate::select_most_frequent(Index count, const FittedRows& rows) const {
  const std::vector<double> counts = count_categories(*this, rows);
  std::vector<Index> retained = generate_vector(counts.size(), [](Index index) { return index; });
  std::ranges::stable_sort(retained, std::greater{}, [&](Index index) { return counts[index]; });
  retained.resize(std::min(count, retained.size()));
  std::ranges::sort(retained);
  return {column, generate_vector(retained.size(), [&](Index k) { return categories[retained[k]]; }),
          generate_vector(retained.size(), [&](Index k) { return category_values[retained[k]]; }), is_exposure,
          converted_column};
}

std::string Covariate::get_axis_label() const {
  if (column->time_unit == TimeUnit::none) return name();
  return name() + (column->time_unit == TimeUnit::days ? " (days since 1970)" : " (seconds since 1970)");
}

std::string Covariate::format_value(double value) const {
  if (column->time_unit != TimeUnit::none && !has_categories()) {
    return reading::format_instant(value * formulas::get_seconds_per_unit(column->time_unit));
  }
  return has_categories() ? categories[static_cast<Index>(value)] : format_number(value, 4);
}

Column Covariate::make_column(const std::vector<double>& values) const {
  Column result{.name = name(), .levels = column->levels, .time_unit = column->time_unit};
  for (const double value : values) {
    const double cell = has_categories() && !is_nan(value) ? category_values[static_cast<Index>(value)] : value;
    if (column->is_text()) {
      result.codes.push_back(is_nan(cell) ? missing_code : static_cast<Code>(cell));
    } else {
      result.numbers.push_back(cell);
    }
  }
  return result;
}

std::vector<Covariate> find_covariates(const Model& model, const FittedRows& rows, const Expression& per) {
  const Recipe& recipe = model.frame().recipe;
  std::vector<Covariate> covariates;
  std::set<const Column*> seen;
  const auto add = [&](const Expression& expression, bool is_exposure) {
    UsedColumns used;
    for (const std::string& name : used.add(expression).names) {
      const auto column = model.table().find(name);
      if (!column || !seen.insert(*column).second) continue;
      covariates.emplace_back(describe_column(**column, rows, model)).is_exposure = is_exposure;
    }
  };
  for (const SmoothVariable& smooth : recipe.smooths) {
    if (smooth.is_random()) continue;  // Curves are those of a typical group.
    for (const Expression* expression : smooth.list_expressions()) add(*expression, false);
  }
  for (const Variable& variable : recipe.variables) add(variable.expression, false);
  for (const Expression& offset : recipe.offsets) add(offset, true);
  add(per, true);
  return covariates;
}

Expected<std::vector<double>> evaluate_expression(Expression expression, const Table& table) {
  const formulas::Evaluator evaluator(table, true);
  if (const auto resolved = evaluator.resolve_names(expression); !resolved) return resolved.error();
  const auto values = evaluator.evaluate_numbers(expression);
  if (!values) return values.error();
  return generate_vector(table.rows(), [&](Index row) { return values->number(row); });
}

}  // namespace wilks::internal::plotting
