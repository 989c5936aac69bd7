#include "recipe.hpp"

#include <algorithm>
#include <format>

#include "limits.hpp"

namespace wilks {

std::vector<Expression*> SmoothVariable::list_expressions() {
  if (is_excluded) return {};
  std::vector<Expression*> expressions;
  expressions.reserve(margins.size() + 2);
  for (SmoothArgument& margin : margins) expressions.push_back(&margin.expression);
  if (multiplier) expressions.push_back(&*multiplier);
  if (groups) expressions.push_back(&groups->expression);
  return expressions;
}

std::vector<const Expression*> SmoothVariable::list_expressions() const {
  return {std::from_range, const_cast<SmoothVariable*>(this)->list_expressions()};
}

}  // namespace wilks

namespace wilks::internal {
namespace formulas {
namespace {

/// What follows a variable's own name in the name of its column.
std::string format_column_suffix(const Variable& variable, bool all_levels, Index column) {
  using enum Contrasts::Kind;
  if (variable.is_factor() && all_levels) return variable.levels[column];
  if (!variable.column_suffixes.empty()) return variable.column_suffixes[column];
  if (!variable.is_factor()) return variable.width > 1 ? std::to_string(column + 1) : "";
  if (variable.contrasts.kind == treatment) return variable.levels[column + (column >= variable.contrasts.base)];
  if (variable.contrasts.kind != polynomial) return std::to_string(column + 1);
  return column < 3 ? std::string{'.', "LQC"[column]} : std::format("^{}", column + 1);
}

Expected<void> check_contrasts(const Variable& factor) {
  const Contrasts& contrasts = factor.contrasts;
  const std::string label = deparse(factor.expression);
  const Index level_count = factor.levels.size();
  if (contrasts.kind == Contrasts::Kind::polynomial && level_count > max_ordered_level_count) {
    return Failure{std::format("{} has {} levels, and the limit for an ordered factor is {}. Use factor() or poly().",
                               label, level_count, max_ordered_level_count)};
  }
  if (!contrasts.is_default() && level_count > max_contrast_level_count) {
    return Failure{std::format("{} has {} levels, and the limit for these contrasts is {}. Use factor() or relevel().",
                               label, level_count, max_contrast_level_count)};
  }
  if (contrasts.base < level_count && contrasts.column_count < level_count) return {};
  return Failure{
      std::format("{0} has {1} levels in the rows that are used, so base is at most {1} and how.many at most {2}.",
                  label, level_count, level_count - 1)};
}

Expected<void> check_variable(const Variable& variable) {
  if (variable.width == 0 || variable.width > max_variable_width)
    return Failure{std::format("Variable::width must be from 1 to {}.", max_variable_width)};
  if (variable.levels.size() == 1) {
    return Failure{
        std::format("{} has only one level, \"{}\", in the rows that are used. A factor needs two or more: remove it "
                    "from the formula.",
                    deparse(variable.expression), variable.levels[0])};
  }
  if (variable.is_factor()) {
    if (auto checked = check_contrasts(variable); !checked) return checked;
  }
  const Index suffix_count = variable.column_suffixes.size(), column_count = count_variable_columns(variable, false);
  if (suffix_count == 0 || suffix_count == column_count) return {};
  return Failure{
      std::format("{} names {} columns, but has {}.", deparse(variable.expression), suffix_count, column_count)};
}

Failure make_term_limit_error(const Recipe& recipe, const std::vector<TermPart>& term, Index limit) {
  const Variable& largest =
      *std::ranges::max_element(recipe.variables, {}, [](const Variable& variable) { return variable.levels.size(); });
  return make_coefficient_limit_error(format_term_label(recipe, term), largest.expression, largest.levels.size(),
                                      limit);
}

/// Returns the column count of a term, saturated just above the limit.
Expected<Index> count_columns(const Recipe& recipe, const std::vector<TermPart>& term) {
  if (term.empty()) return Failure{"a term has no variables."};
  Index count = 1;
  for (const TermPart& part : term) {
    if (part.variable >= recipe.variables.size()) return Failure{"a term names a variable that does not exist."};
    count *= count_variable_columns(recipe.variables[part.variable], part.all_levels);
    count = std::min(count, max_wide_coefficient_count + 1);
  }
  return count;
}

}  // namespace

std::string format_term_label(const Recipe& recipe, const std::vector<TermPart>& term) {
  std::string label;
  for (const TermPart& part : term) {
    if (!label.empty()) label += ':';
    label += deparse(recipe.variables[part.variable].expression);
  }
  return label;
}

Failure make_coefficient_limit_error(const std::string& term, const Expression& factor, Index levels, Index limit) {
  const std::string message = std::format("{} takes the model past the limit of {} coefficients.", term, limit);
  if (levels == 0) return {message};
  return {std::format("{} {} has {} levels; if it identifies rows, remove it from the formula.", message,
                      deparse(factor), levels)};
}

Index count_variable_columns(const Variable& variable, bool all_levels) {
  if (!variable.is_factor()) return variable.width;
  if (all_levels) return variable.levels.size();
  return variable.contrasts.column_count > 0 ? variable.contrasts.column_count : variable.levels.size() - 1;
}

}  // namespace formulas

UsedColumns find_predictor_columns(const Recipe& recipe) {
  Expression all{.kind = Expression::Kind::call, .arguments = recipe.offsets};
  for (const Variable& variable : recipe.variables) all.arguments.push_back(variable.expression);
  for (const SmoothVariable& smooth : recipe.smooths) {
    for (const Expression* expression : smooth.list_expressions()) all.arguments.push_back(*expression);
  }
  return UsedColumns{}.add(all);
}

std::vector<std::string> list_smooth_labels(const Recipe& recipe) {
  std::vector<std::string> labels;
  for (const SmoothVariable& smooth : recipe.smooths) {
    if (!smooth.groups || smooth.is_random()) {
      labels.push_back(smooth.name);
      continue;
    }
    for (const std::string& level : std::span(smooth.groups->levels).last(smooth.get_group_count()))
      labels.push_back(smooth.name + level);
  }
  return labels;
}

Expected<std::vector<std::string>> make_coefficient_names(const Recipe& recipe, bool allows_wide_design) {
  const Index limit = formulas::get_coefficient_limit(allows_wide_design);
  std::vector<std::string> labels, names;
  for (const Variable& variable : recipe.variables) {
    if (auto checked = formulas::check_variable(variable); !checked) return checked.error();
    labels.push_back(deparse(variable.expression));
  }
  if (recipe.intercept) names.emplace_back("(Intercept)");
  Index bytes = 0;
  for (const auto& term : recipe.terms) {
    const auto count = formulas::count_columns(recipe, term);
    if (!count) return count.error();
    if (names.size() + *count > limit) return formulas::make_term_limit_error(recipe, term, limit);
    for (Index column = 0; column < *count; ++column) {
      std::string& name = names.emplace_back();
      Index rest = column;  // In mixed radix, with one digit for each part.
      for (const auto& [variable, all_levels] : term) {
        const Index radix = formulas::count_variable_columns(recipe.variables[variable], all_levels);
        if (!name.empty()) name += ':';
        name += labels[variable] + formulas::format_column_suffix(recipe.variables[variable], all_levels, rest % radix);
        rest /= radix;
      }
      bytes += name.size();
      if (bytes > formulas::max_name_bytes) {
        return Failure{
            std::format("the coefficients' names pass the limit of {} bytes in all.", formulas::max_name_bytes)};
      }
    }
  }
  return names;
}

}  // namespace wilks::internal
