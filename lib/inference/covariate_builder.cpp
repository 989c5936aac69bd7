// Finds the numbers, factors and components of eta in a model's formula.

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "../format/text.hpp"
#include "../formula/date_functions.hpp"
#include "../formula/functions.hpp"
#include "../table/names.hpp"
#include "covariates.hpp"

namespace wilks::internal {
namespace {

bool is_step_function(const Expression& node) {
  constexpr std::string_view functions[] = {"floor", "ceiling",    "trunc",      "round", "sign",
                                            "is.na", "as.integer", "as.logical", "cut"};
  constexpr std::string_view operators[] = {"<", "<=", ">", ">=", "==", "!=", "&", "|", "||", "%in%", "%/%"};
  using Kind = Expression::Kind;
  if (node.is_call("as.vector")) return false;
  if (node.kind == Kind::call) return std::ranges::contains(functions, node.text) || formulas::is_factor_call(node);
  if (node.kind == Kind::unary) return node.text == "!";
  return node.kind == Kind::chain && std::ranges::contains(operators, node.arguments.back().prefix);
}

/// Rewrites `a %% b` as `a - b * (a %/% b)`, which separates its steps from its slope.
void expand_remainder(Expression& chain) {
  Expression quotient = chain, divisor = chain.arguments.back(), dividend = chain;
  dividend.arguments.pop_back();
  if (dividend.arguments.size() == 1) dividend = Expression(dividend.arguments[0]);
  quotient.arguments.back().prefix = "%/%";
  quotient.prefix = "*";
  dividend.prefix = divisor.prefix = "";
  Expression product{.kind = Expression::Kind::chain, .arguments = {divisor, quotient}, .prefix = "-"};
  chain.arguments = {dividend, product};
}

/// Calls visit(node) for each name in which `node` is differentiable.
void visit_differentiable_names(Expression& node, FunctionRef<void(Expression&)> visit) {
  if (node.kind == Expression::Kind::name) return visit(node);
  if (is_step_function(node)) return;
  if (node.kind == Expression::Kind::chain && node.arguments.back().prefix == "%%") expand_remainder(node);
  for (Expression& argument : node.arguments) visit_differentiable_names(argument, visit);
}

/// The column of `column` or of a call such as `factor(column)`, or null.
const Expression* find_factor_column(const Expression& node) {
  if (node.kind == Expression::Kind::name) return &node;
  const bool keeps_values = formulas::is_factor_call(node) && !node.is_call("interaction");
  return keeps_values && !node.arguments.empty() ? find_factor_column(node.arguments[0]) : nullptr;
}

std::vector<Index> unite_sorted(const std::vector<Index>& a, const std::vector<Index>& b) {
  std::vector<Index> united;
  std::ranges::set_union(a, b, std::back_inserter(united));
  return united;
}

}  // namespace

/// Builds Covariates in the order of its steps.
class CovariateBuilder {
 public:
  CovariateBuilder(const ModelRows& rows, const std::vector<std::string>& factor_names)
      : source_(rows), factor_names_(factor_names) {
    result_.recipe_ = without_random_effects(rows.model).recipe();
    for (const SmoothVariable& smooth : recipe_.smooths) {  // A `by` factor is a factor, even if it is in no term.
      if (!smooth.groups || smooth.is_excluded) continue;
      const auto get_label = [](const Variable& variable) { return deparse(variable.expression); };
      if (!std::ranges::contains(recipe_.variables, get_label(*smooth.groups), get_label))
        recipe_.variables.push_back(*smooth.groups);
    }
    result_.bases_ = rows.get_predictor().smooths;
  }

  Expected<Covariates> build() && {
    for (const auto step :
         {&CovariateBuilder::select_rows, &CovariateBuilder::convert_dates, &CovariateBuilder::resolve_factor_names,
          &CovariateBuilder::separate_numbers, &CovariateBuilder::list_components, &CovariateBuilder::list_factors,
          &CovariateBuilder::group_factors}) {
      if (auto done = (this->*step)(); !done) return done.error();
    }
    return std::move(result_);
  }

 private:
  std::vector<Expression*> list_expressions(bool includes_factors) {
    std::vector<Expression*> expressions;
    for (Variable& variable : recipe_.variables) {
      if (includes_factors || !variable.is_factor()) expressions.push_back(&variable.expression);
    }
    for (SmoothVariable& smooth : recipe_.smooths) {
      expressions.append_range(smooth.list_expressions());
      if (smooth.groups && !smooth.is_excluded) expressions.pop_back();
    }
    for (Expression& offset : recipe_.offsets) expressions.push_back(&offset);
    return expressions;
  }

  void add_column(Column column) {
    if (column_indices_.emplace(column.name, table_.columns.size()).second) table_.columns.push_back(std::move(column));
  }

  /// The sorted indices of the columns that `expression` reads.
  std::vector<Index> find_columns(const Expression& expression) const {
    std::vector<Index> columns;
    for (const std::string& name : UsedColumns{}.add(expression).names) {
      if (const auto found = column_indices_.find(name); found != column_indices_.end())
        columns.push_back(found->second);
    }
    std::ranges::sort(columns);
    return columns;
  }

  Expected<void> select_rows() {
    const Frame& frame = source_.frame;
    const Data<double> data = frame.data();
    std::vector<Index> rows;
    for (Index row = 0; row < frame.rows; ++row) {
      if (data.weight(row) == 0) continue;
      rows.push_back(frame.table_row(row));
      if (!frame.frequencies.empty()) result_.frequencies.push_back(frame.frequencies[row]);
    }
    if (rows.empty()) return Failure{"the table has no complete row to average over."};
    const formulas::Evaluator evaluator(*frame.table, false);
    for (const std::string& name : find_predictor_columns(recipe_).names) {
      const auto found = evaluator.find(name);
      if (!found) continue;  // A keyword, since the frame has all the columns.
      Column column = gather_column(**found, rows);
      column.name = name;
      add_column(std::move(column));
    }
    return {};
  }

  /// Replaces each conversion of dates by a numeric column, which has a mean and can be shifted.
  Expected<void> convert_dates() {
    std::optional<Failure> failure;
    for (Expression* expression : list_expressions(false)) {
      visit_nodes(*expression, [&](Expression& node) {
        const bool is_date = formulas::is_date_call(node) || node.time_unit != TimeUnit::none;
        if (!is_date || find_columns(node).empty()) return;
        const auto dates = formulas::Evaluator(table_, false).evaluate_numbers(node);
        if (!dates) return void(failure = dates.error());
        const std::string name = formulas::is_date_call(node) ? deparse(node) : node.text + " (as a date)";
        for (const Index j : find_columns(node)) result_.date_columns.insert(table_.columns[j].name);
        display_names_[name] = table_.columns[find_columns(node)[0]].name;
        add_column({.name = name, .numbers = {std::from_range, dates->numbers}, .time_unit = dates->time_unit});
        node = {.kind = Expression::Kind::name, .text = name, .prefix = node.prefix};
      });
    }
    if (failure) return *failure;
    return {};
  }

  /// Replaces each name by the label of its variable, or by that of a column that has no factor of its own.
  Expected<void> resolve_factor_names() {
    std::vector<std::string> candidates;
    for (const Variable& variable : recipe_.variables) {
      if (variable.is_factor()) candidates.push_back(deparse(variable.expression));
    }
    const std::vector<std::string> used_names = find_predictor_columns(recipe_).names;  // Without converted dates.
    for (const Column& column : table_.columns)
      candidates.push_back(std::ranges::binary_search(used_names, column.name) ? quote_formula_name(column.name) : "");
    for (std::string& name : factor_names_) {
      const std::vector<Index> matches = find_name_indices(name, candidates);
      if (matches.empty()) return make_unknown_factor_failure(name, candidates);
      name = candidates[matches[0]];
      const Index column = matches[0] + table_.columns.size() - candidates.size();
      if (column >= table_.columns.size()) continue;
      const auto reads_column = [&](const Variable& variable) {
        return variable.is_factor() && find_columns(variable.expression) == std::vector{column};
      };
      const std::string& column_name = table_.columns[column].name;
      if (std::ranges::count_if(recipe_.variables, reads_column) == 1 && !is_differentiable_in(column_name)) {
        name = deparse(std::ranges::find_if(recipe_.variables, reads_column)->expression);
      } else {
        categorical_columns_.insert(column_name);
        promoted_columns_.insert(column);
      }
    }
    return {};
  }

  bool is_differentiable_in(const std::string& name) {
    bool is_found = false;
    for (Expression* expression : list_expressions(false))
      visit_differentiable_names(*expression, [&](const Expression& node) { is_found |= node.text == name; });
    return is_found;
  }

  static Failure make_unknown_factor_failure(const std::string& name, const std::vector<std::string>& candidates) {
    const Index nearest = find_nearest_name(name, candidates);
    return {std::format("the model has no factor {}. {}", quote_for_message(name),
                        nearest == no_index ? "Name one of the formula's factors."
                                            : "Did you mean " + quote_for_message(candidates[nearest]) + '?')};
  }

  Expected<void> separate_numbers() {
    for (const Variable& variable : recipe_.variables) {
      const Expression* const column = variable.is_factor() ? find_factor_column(variable.expression) : nullptr;
      if (column != nullptr) categorical_columns_.insert(column->text);
    }
    const std::vector<Expression*> expressions = list_expressions(false);
    for (Index k = 0; k < expressions.size(); ++k) {
      visit_differentiable_names(*expressions[k], [&](Expression& node) {
        const auto found = column_indices_.find(node.text);
        if (found == column_indices_.end() || categorical_columns_.contains(node.text)) return;
        const Column& column = table_.columns[found->second];
        if (column.is_text()) return;
        const std::string name = display_names_.emplace(node.text, node.text).first->second;
        node.text += numeric_copy_suffix;
        if (column_indices_.contains(node.text)) return;
        if (k + recipe_.offsets.size() < expressions.size()) result_.numbers.push_back({name, table_.columns.size()});
        add_column({.name = node.text, .numbers = column.numbers, .time_unit = column.time_unit});
      });
    }
    return {};
  }

  Expected<void> list_components() {
    using Kind = EtaComponent::Kind;
    const Frame& frame = source_.frame;
    for (Index k = 0; k < recipe_.terms.size(); ++k) {
      std::vector<Index> columns;
      for (const TermPart& part : recipe_.terms[k])
        columns = unite_sorted(columns, find_columns(recipe_.variables[part.variable].expression));
      const TermLayout& layout = frame.terms[k];
      result_.components.push_back(
          {Kind::term, k, columns, layout.first_coefficient, layout.first_design_term, layout.design_terms});
    }
    result_.design_term_count_ = frame.design_terms.size();
    for (Index k = 0; k < recipe_.smooths.size(); ++k) {
      const Index design_term = result_.design_term_count_++;
      if (recipe_.smooths[k].is_excluded) continue;
      std::vector<Index> columns;
      for (const Expression* expression : recipe_.smooths[k].list_expressions())
        columns = unite_sorted(columns, find_columns(*expression));
      result_.components.push_back({Kind::smooth, k, columns, result_.bases_[k].first_coefficient, design_term, 1});
    }
    if (!recipe_.offsets.empty())
      result_.components.push_back({Kind::offset, 0, find_columns({.arguments = recipe_.offsets})});
    return {};
  }

  /// `variable` has no levels if they are to be those of the rows.
  Expected<void> add_factor(const formulas::Evaluator& evaluator, Variable variable) {
    const auto values = evaluator.evaluate_factor(variable.expression);
    if (!values) return values.error();
    const Expression* const column = find_factor_column(variable.expression);
    const std::string label = deparse(variable.expression);
    CovariateFactor factor{label,
                           column ? column->text : label,
                           find_columns(variable.expression),
                           variable.is_factor() ? variable.levels : formulas::to_strings(values->levels),
                           {std::from_range, values->codes},
                           variable.contrasts.base};
    remap_codes(factor.codes, formulas::match_levels(values->levels, factor.levels));
    // A column can have missing values on complete rows, inside is.na() or ifelse().
    if (std::ranges::contains(factor.codes, missing_code)) {
      std::ranges::replace(factor.codes, missing_code, static_cast<Code>(factor.levels.size()));
      factor.levels.emplace_back("NA");
    }
    if (variable.is_factor() && !source_.is_training_frame) {
      std::vector<bool> is_present(factor.levels.size());
      for (const Code code : factor.codes) is_present[code] = true;
      if (const auto absent = std::ranges::find(is_present, false); absent != is_present.end()) {
        return Failure{
            std::format("{} has the level {} in no complete row of the table. Give a table with every level.", label,
                        quote_for_message(factor.levels[static_cast<Index>(absent - is_present.begin())]))};
      }
    }
    result_.factors.push_back(std::move(factor));
    return {};
  }

  Expected<void> list_factors() {
    constexpr Index max_numeric_level_count = 20;
    const formulas::Evaluator evaluator(table_, false);
    for (const Variable& variable : recipe_.variables) {
      if (!variable.is_factor()) continue;
      if (auto added = add_factor(evaluator, variable); !added) return added;
    }
    for (const Expression* expression : list_expressions(false)) {
      for (const Index column : find_columns(*expression)) {
        if (table_.columns[column].is_text()) promoted_columns_.insert(column);
      }
    }
    for (const Index column : promoted_columns_) {
      const Expression name{Expression::Kind::name, table_.columns[column].name};
      if (std::ranges::contains(result_.factors, deparse(name), &CovariateFactor::label)) continue;
      if (auto added = add_factor(evaluator, {name}); !added) return added;
      const std::vector<std::string>& levels = result_.factors.back().levels;
      const Index level_count = levels.size();
      if (table_.columns[column].is_text() || level_count <= max_numeric_level_count) continue;
      return Failure{
          std::format("{} is a number with {} distinct values, and the limit is {}. Choose values, as in "
                      "--means '{} = c({}, {})', or use marginal effects.",
                      deparse(name), level_count, max_numeric_level_count, deparse(name), levels[level_count / 4],
                      levels[3 * level_count / 4])};
    }
    for (const std::string& name : factor_names_) {
      const auto found = std::ranges::find(result_.factors, name, &CovariateFactor::label);
      result_.named_factors.push_back(static_cast<Index>(found - result_.factors.begin()));
    }
    return {};
  }

  Expected<void> group_factors() {
    std::vector<FactorGroup>& groups = result_.groups;
    for (Index k = 0; k < result_.factors.size(); ++k) {
      FactorGroup merged{{k}, result_.factors[k].columns, {}};
      std::erase_if(groups, [&](const FactorGroup& group) {
        if (std::ranges::find_first_of(group.columns, result_.factors[k].columns) == group.columns.end()) return false;
        merged = {unite_sorted(merged.factors, group.factors), unite_sorted(merged.columns, group.columns), {}};
        return true;
      });
      groups.push_back(std::move(merged));
    }
    for (FactorGroup& group : groups) {
      std::map<std::vector<Code>, Index> first_rows;
      std::vector<Code> cell(group.factors.size());
      for (Index row = 0; row < table_.rows(); ++row) {
        for (Index k = 0; k < cell.size(); ++k) cell[k] = result_.factors[group.factors[k]].codes[row];
        first_rows.try_emplace(cell, row);
      }
      group.cell_rows.assign_range(first_rows | std::views::values);
    }
    return {};
  }

  const ModelRows& source_;
  std::vector<std::string> factor_names_;
  Covariates result_;
  Recipe& recipe_ = result_.recipe_;
  Table& table_ = result_.table;
  std::map<std::string, Index> column_indices_;
  std::map<std::string, std::string> display_names_;
  std::set<std::string> categorical_columns_;  ///< They are never varied as numbers.
  std::set<Index> promoted_columns_;           ///< Each needs a factor of its own.
};

Expected<Covariates> Covariates::make(const ModelRows& rows, const std::vector<std::string>& factor_names) {
  return CovariateBuilder(rows, factor_names).build();
}

}  // namespace wilks::internal
