#include <algorithm>
#include <map>
#include <set>

#include "../format/numbers.hpp"
#include "../formula/limits.hpp"
#include "sections.hpp"

namespace wilks::internal::serialization {
namespace {

/// The keys that list an expression's columns of ISO dates, by the unit in which they are numbers.
constexpr std::pair<const char*, TimeUnit> time_unit_keys[] = {{"as_days", TimeUnit::days},
                                                               {"as_seconds", TimeUnit::seconds}};

/// The values of the key "contrasts". Polynomial contrasts have the key "ordered".
constexpr std::pair<const char*, Contrasts::Kind> contrast_names[] = {{"sum", Contrasts::Kind::sum},
                                                                      {"helmert", Contrasts::Kind::helmert}};

/// Writes numbers with round-trip precision, and expands pi, T and F so that a name in the file is always a column.
void make_literal_exact(Expression& part) {
  const bool is_constant = part.kind == Expression::Kind::constant;
  if (is_constant && (part.text == "T" || part.text == "F")) part.text = part.text == "T" ? "TRUE" : "FALSE";
  const bool is_short_number = part.kind == Expression::Kind::number && part.text.empty();
  if (!is_short_number && !(is_constant && part.text == "pi")) return;
  part.kind = Expression::Kind::constant;
  part.package.clear();
  part.text = format_round_trip(part.number);
}

Node make_expression_node(Expression expression) {
  Node learned = make_array_node();
  std::map<std::string, TimeUnit> time_units;
  double calls = 0;
  visit_nodes(expression, [&](Expression& part) {
    make_literal_exact(part);
    if (part.time_unit != TimeUnit::none) time_units[part.text] = part.time_unit;
    if (part.kind != Expression::Kind::call) return;
    Node entry;
    entry.set("call", make_number_node(calls++));
    if (!part.constants.empty()) entry.set("constants", make_array_node(part.constants));
    if (!part.levels.empty()) entry.set("levels", make_array_node(part.levels));
    if (entry.items.size() > 1) learned.add(std::move(entry));
  });
  Node node;
  node.set("expression", make_string_node(deparse(expression)));
  if (learned.size > 0) node.set("learned", std::move(learned));
  for (const auto& [key, unit] : time_unit_keys) {
    std::vector<std::string> names;
    for (const auto& [name, column_unit] : time_units) {
      if (column_unit == unit) names.push_back(name);
    }
    if (!names.empty()) node.set(key, make_array_node(names));
  }
  return node;
}

Node make_variable_node(const Variable& variable) {
  Node node = make_expression_node(variable.expression);
  if (variable.width > 1) node.set("width", make_number_node(static_cast<double>(variable.width)));
  if (variable.is_factor()) node.set("levels", make_array_node(variable.levels));
  const auto [kind, base, column_count] = variable.contrasts;
  if (kind == Contrasts::Kind::polynomial) node.set("ordered", make_boolean_node(true));
  for (const auto& [name, named_kind] : contrast_names) {
    if (named_kind == kind) node.set("contrasts", make_string_node(name));
  }
  if (base > 0) node.set("base", make_number_node(static_cast<double>(base)));
  if (column_count > 0) node.set("contrast_count", make_number_node(static_cast<double>(column_count)));
  if (!variable.column_suffixes.empty()) node.set("column_suffixes", make_array_node(variable.column_suffixes));
  return node;
}

Node make_term_node(const std::vector<TermPart>& term) {
  std::vector<double> variables, with_all_levels;
  for (const TermPart& part : term) {
    variables.push_back(static_cast<double>(part.variable));
    if (part.all_levels) with_all_levels.push_back(variables.back());
  }
  Node node;
  node.set("variables", make_array_node(variables));
  if (!with_all_levels.empty()) node.set("all_levels", make_array_node(with_all_levels));
  return node;
}

void read_time_units(const Field& field, Expression& expression) {
  for (const auto& [key, unit] : time_unit_keys) {
    if (!field.has(key)) continue;
    const std::set<std::string> names(std::from_range, field[key].read_strings());
    visit_nodes(expression, [&](Expression& part) {
      if (part.kind == Expression::Kind::name && names.contains(part.text)) part.time_unit = unit;
    });
  }
}

/// `remaining_node_count` limits the total size of all expressions to that of the longest allowed formula.
Expression read_expression(const Field& field, Index& remaining_node_count) {
  const Field source = field["expression"];
  if (!field.is_valid()) return {};
  auto expression = Expression::parse(source.read_string());
  const std::string& parse_error = expression.error().message;
  if (!source.require(bool(expression), "is invalid: " + parse_error.substr(0, parse_error.find(".\n")))) return {};
  std::vector<Expression*> calls;
  visit_nodes(*expression, [&](Expression& part) {
    source.require(remaining_node_count-- > 0, "exceeds the limit on a formula's length");
    if (part.kind == Expression::Kind::call) calls.push_back(&part);
  });
  for (const Field& entry : field.read_optional_elements("learned")) {
    if (!entry.require(!calls.empty(), "refers to a call, but the expression has none")) break;
    Expression& call = *calls[entry["call"].read_integer(0, calls.size() - 1)];
    if (entry.has("levels")) call.levels = entry["levels"].read_strings();
    if (!entry.has("constants")) continue;
    const auto constants = entry["constants"].read_numbers();
    call.constants.assign(constants.begin(), constants.end());
  }
  read_time_units(field, *expression);
  return std::move(*expression);
}

Contrasts read_contrasts(const Field& field) {
  Contrasts contrasts;
  if (field.has("ordered") && field["ordered"].read_boolean()) contrasts.kind = Contrasts::Kind::polynomial;
  if (field.has("contrasts")) {
    const auto* const entry = std::ranges::find(contrast_names, field["contrasts"].read_string(),
                                                [](const auto& named) { return named.first; });
    if (field["contrasts"].require(entry != std::end(contrast_names), "must be \"sum\" or \"helmert\""))
      contrasts.kind = entry->second;
  }
  if (field.has("base")) contrasts.base = field["base"].read_integer(0, formulas::max_contrast_level_count);
  if (field.has("contrast_count"))
    contrasts.column_count = field["contrast_count"].read_integer(1, formulas::max_contrast_level_count);
  return contrasts;
}

Variable read_variable(const Field& field, Index& remaining_node_count) {
  Variable variable{read_expression(field, remaining_node_count)};
  if (field.has("levels")) variable.levels = field["levels"].read_strings();
  if (field.has("width"))
    variable.width = field["width"].read_integer(1, variable.is_factor() ? 1 : formulas::max_variable_width);
  variable.contrasts = read_contrasts(field);
  if (field.has("column_suffixes")) variable.column_suffixes = field["column_suffixes"].read_strings();
  return variable;
}

std::vector<TermPart> read_term(const Field& field, Index variables) {
  std::vector<Index> full_rank_indices =
      field.has("all_levels") ? field["all_levels"].read_indices(variables) : std::vector<Index>{};
  std::sort(full_rank_indices.begin(), full_rank_indices.end());
  std::vector<TermPart> term;
  for (const Index index : field["variables"].read_indices(variables)) {
    term.push_back({index, std::ranges::binary_search(full_rank_indices, index)});
  }
  return term;
}

/// The node of a spline is that of its first variable, with further keys.
Node make_smooth_node(const SmoothVariable& smooth) {
  Node node = smooth.is_random() ? Node{} : make_expression_node(smooth.margins[0].expression);
  Node others = make_array_node();
  for (Index m = 1; m < smooth.margins.size(); ++m) others.add(make_expression_node(smooth.margins[m].expression));
  if (others.size > 0) node.set("other_margins", std::move(others));
  if (smooth.multiplier) node.set("multiplier", make_expression_node(*smooth.multiplier));
  if (smooth.groups) node.set("groups", make_variable_node(*smooth.groups));
  if (smooth.omits_first_level) node.set("omits_first_level", make_boolean_node(true));
  if (smooth.is_excluded) node.set("excluded", make_boolean_node(true));
  if (smooth.margins.size() != 1 || smooth.name != "s(" + deparse(smooth.margins[0].expression) + ')')
    node.set("name", make_string_node(smooth.name));
  return node;
}

SmoothVariable read_smooth(const Field& field, Index& remaining_node_count) {
  SmoothVariable smooth;
  if (field.has("groups")) {
    smooth.groups = read_variable(field["groups"], remaining_node_count);
    smooth.omits_first_level = field.has("omits_first_level") && field["omits_first_level"].read_boolean();
    field["groups"].require(smooth.groups->levels.size() > (smooth.omits_first_level ? 1 : 0), "has too few levels");
  }
  if (field.has("multiplier")) smooth.multiplier = read_expression(field["multiplier"], remaining_node_count);
  if (smooth.groups && !field.has("expression")) {
    smooth.kind = SmoothKind::random;
    smooth.omits_first_level = false;
    smooth.is_excluded = field.has("excluded") && field["excluded"].read_boolean();
    smooth.name = field["name"].read_string();
    return smooth;
  }
  smooth.margins.push_back({read_expression(field, remaining_node_count)});
  for (const Field& element : field.read_optional_elements("other_margins"))
    smooth.margins.push_back({read_expression(element, remaining_node_count)});
  field.require(smooth.margins.size() <= max_margin_count, "has more than three variables");
  smooth.name = field.has("name") ? field["name"].read_string() : "s(" + deparse(smooth.margins[0].expression) + ')';
  return smooth;
}

}  // namespace

Node make_recipe_node(const Recipe& recipe) {
  Node section;
  const auto set_list = [&](const char* key, const auto& items, const auto& make_node) {
    Node list = make_array_node();
    for (const auto& item : items) list.add(make_node(item));
    if (list.size > 0) section.set(key, std::move(list));
  };
  if (recipe.response.expression.kind != Expression::Kind::number)  // A version 1 file has none.
    section.set("response", make_variable_node(recipe.response));
  section.set("intercept", make_boolean_node(recipe.intercept));
  set_list("text_columns", recipe.text_columns, make_string_node);
  set_list("variables", recipe.variables, make_variable_node);
  set_list("terms", recipe.terms, make_term_node);
  set_list("offsets", recipe.offsets, make_expression_node);
  set_list("smooths", recipe.smooths, make_smooth_node);
  return section;
}

Recipe read_recipe(const Field& section) {
  Recipe recipe{.intercept = section["intercept"].read_boolean()};
  Index remaining_node_count = formulas::max_formula_bytes + formulas::max_term_count;
  if (section.has("response")) recipe.response = read_variable(section["response"], remaining_node_count);
  if (section.has("text_columns")) recipe.text_columns = section["text_columns"].read_strings();
  for (const Field& element : section.read_optional_elements("variables"))
    recipe.variables.push_back(read_variable(element, remaining_node_count));
  for (const Field& element : section.read_optional_elements("terms"))
    recipe.terms.push_back(read_term(element, recipe.variables.size()));
  for (const Field& element : section.read_optional_elements("offsets"))
    recipe.offsets.push_back(read_expression(element, remaining_node_count));
  for (const Field& element : section.read_optional_elements("smooths"))
    recipe.smooths.push_back(read_smooth(element, remaining_node_count));
  return recipe;
}

}  // namespace wilks::internal::serialization
