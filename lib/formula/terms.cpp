#include "terms.hpp"

#include <algorithm>
#include <ranges>

#include "call_arguments.hpp"
#include "smooth_calls.hpp"
#include "term_algebra.hpp"

namespace wilks::internal::formulas {
namespace {

bool is_special_term(const Expression& variable) { return variable.is_call("offset") || is_smooth_call(variable); }

/// Adds an offset() or a smooth to the recipe.
Expected<void> add_special_term(Recipe& recipe, Expression& call, const Evaluator& evaluator) {
  if (is_smooth_call(call)) {
    const auto smooth = read_smooth_call(call, evaluator);
    if (!smooth) return smooth.error();
    recipe.smooths.push_back(*smooth);
  } else {
    const auto arguments = bind_arguments(call, {"object"});
    if (!arguments) return arguments.error();
    recipe.offsets.push_back(*(*arguments)[0]);
  }
  return {};
}

/// Classifies each variable as a predictor, an offset, a smooth or removed. Returns the index of each in
/// Recipe::variables, or no_index.
Expected<std::vector<Index>> classify_variables(Products& products, const Evaluator& evaluator,
                                                ExpandedFormula& expanded) {
  Recipe& recipe = expanded.recipe;
  const Product used = collect_variables(products.terms);
  std::vector<Index> indices(products.variables.size(), no_index);
  for (Index variable_index = 0; variable_index < indices.size(); ++variable_index) {
    Expression& variable = products.variables[variable_index];
    if (!std::ranges::binary_search(used, variable_index)) {
      if (variable.is_call("offset"))
        return make_expression_error(variable, "to subtract an offset, write + offset(-x).");
      if (variable_index != Products::response && !is_special_term(variable)) expanded.removed.push_back(variable);
    } else if (is_special_term(variable)) {
      if (auto added = add_special_term(recipe, variable, evaluator); !added) return added.error();
    } else {
      indices[variable_index] = recipe.variables.size();
      recipe.variables.push_back({variable});
    }
  }
  return indices;
}

Expected<void> add_term(Recipe& recipe, const Product& term, const Products& products,
                        const std::vector<Index>& indices) {
  const auto special = std::ranges::find(term, no_index, [&](Index variable_index) { return indices[variable_index]; });
  if (special == term.end()) {
    recipe.terms.push_back(
        std::ranges::to<std::vector>(term | std::views::transform([&](Index i) { return TermPart{indices[i]}; })));
  } else if (term.size() > 1) {
    return make_expression_error(products.variables[*special], "this cannot be part of an interaction.");
  }
  return {};
}

/// Whether this is a column, or a factor with a level for each of a column's values.
bool is_plain_variable(const Expression& node) {
  if (node.kind != Expression::Kind::call) return node.kind == Expression::Kind::name;
  const bool keeps_levels =
      node.arguments.size() == 1 && (node.text.ends_with("factor") || node.text.ends_with("ordered"));
  const bool is_relevel = node.text == "relevel" && node.arguments.size() == 2 && node.arguments[0].prefix.empty();
  return (keeps_levels || is_relevel) && is_plain_variable(node.arguments[0]);
}

void collect_indirect(const Expression& node, std::vector<Expression>& indirect) {
  using Kind = Expression::Kind;
  const bool joins_terms = node.kind == Kind::chain && node.arguments[1].prefix.find_first_of("+-*/:^") == 0;
  if (node.prefix == "-") return indirect.push_back(node);
  if (is_plain_variable(node)) return;
  if (!joins_terms && node.kind != Kind::brackets) return indirect.push_back(node);
  for (const Expression& operand : node.arguments) collect_indirect(operand, indirect);
}

}  // namespace

Expected<ExpandedFormula> expand_formula(Formula formula, const Evaluator& evaluator) {
  for (Expression* side : {&formula.response, &formula.right}) {
    if (auto resolved = evaluator.resolve_names(*side); !resolved) return resolved.error();
  }
  auto products = expand_terms(formula, evaluator.table());
  if (!products) return products.error();
  std::erase(products->terms, Product{Products::response});
  std::ranges::stable_sort(products->terms, {}, &Product::size);

  ExpandedFormula expanded{{.response = {formula.response}, .intercept = products->intercept}};
  const auto indices = classify_variables(*products, evaluator, expanded);
  if (!indices) return indices.error();
  for (const Product& term : products->terms) {
    if (const auto added = add_term(expanded.recipe, term, *products, *indices); !added) return added.error();
  }
  return expanded;
}

Formula remove_plain_variables(const Formula& formula) {
  Formula rest{formula.response, {.kind = Expression::Kind::call}};
  collect_indirect(formula.right, rest.right.arguments);
  return rest;
}

}  // namespace wilks::internal::formulas
