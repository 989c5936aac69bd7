#include <algorithm>
#include <cmath>
#include <ranges>

#include "../formula/limits.hpp"
#include "common_fields.hpp"

namespace wilks::internal::serialization {
namespace {

Node make_margin_node(const MarginBasis<double>& margin) {
  Node node;
  node.set("knots", make_array_node(margin.knots)).set("basis", make_matrix_node(margin.columns));
  if (margin.is_cyclic) node.set("cyclic", make_boolean_node(true));
  return node;
}

Node make_basis_node(const SmoothBasis<double>& basis) {
  if (basis.is_random()) return Node{};
  Node node = make_margin_node({basis.knots, basis.contrasts, basis.is_cyclic}), others = make_array_node();
  for (Index m = 1; m < basis.get_margin_count(); ++m) others.add(make_margin_node(basis.other_margins[m - 1]));
  if (others.size > 0) node.set("other_margins", std::move(others));
  return node;
}

/// `inner_count` is as in SmoothBasis.
MarginBasis<double> read_margin(const Field& field, Index inner_count, Memory& memory) {
  const auto knots = read_knots(field["knots"], memory);
  const std::vector<Field> rows = field["basis"].read_elements();
  if (!field["basis"].require(rows.size() == basis_size(knots.size()) * inner_count,
                              "must have two more rows than there are knots, for each column of the other margins"))
    return {};
  const Index min_count = std::max(knots.size(), Index{3}) - 2;
  const Index column_count = rows[0].read_numbers(min_count * inner_count, knots.size() * inner_count).size();
  return {knots, read_matrix(field["basis"], column_count, memory),
          field.has("cyclic") && field["cyclic"].read_boolean()};
}

/// Version 1 stores the images of separated rows as `escapes`, and has no `separated` key.
void read_null_space(const Field& section, bool is_version_1, RegressionPredictor& model) {
  const std::string basis_key = is_version_1 ? "free" : "null_space_basis";
  const std::string ray_key = is_version_1 ? "escapes" : "limit_rays";
  model.is_separated = section.has("separated") && section["separated"].read_boolean();
  if (!section.has(basis_key)) return;
  model.free = read_matrix(section[basis_key], model.beta.size(), model.memory);
  section[basis_key].require(model.free.rows <= model.beta.size(), "has more rows than there are coefficients");
  const std::vector<Field> rows = section.read_optional_elements(ray_key);
  if (rows.empty()) return;
  const Index ray_count = rows[0].read_numbers(1, get_max_ray_count(model.free.rows)).size();
  model.escapes = read_matrix(section[ray_key], ray_count, model.memory);
  section[ray_key].require(rows.size() == model.free.rows, "must have a row for each row of " + basis_key);
  model.is_separated = true;
}

}  // namespace

void read_smooth_bases(const Field& section, RegressionPredictor& model, Index& columns) {
  const std::vector<Field> fields = section.read_optional_elements("smooths");
  section.require(fields.size() == model.recipe.smooths.size(), "must have a basis for each smooth");
  for (Index k = 0; section.is_valid() && k < fields.size(); ++k) {
    const SmoothVariable& smooth = model.recipe.smooths[k];
    SmoothBasis<double> basis{.first_coefficient = columns, .group_count = smooth.get_group_count()};
    if (!smooth.is_random()) {
      const std::vector<Field> others = fields[k].read_optional_elements("other_margins");
      if (!fields[k].require(others.size() + 1 == smooth.margins.size(), "must have a margin for each variable"))
        return;
      for (Index m = 0; m < others.size(); ++m) basis.other_margins[m] = read_margin(others[m], 1, model.memory);
      const auto [knots, contrasts, is_cyclic] = read_margin(fields[k], basis.get_inner_count(), model.memory);
      basis.knots = knots;
      basis.contrasts = contrasts;
      basis.is_cyclic = is_cyclic;
    }
    fields[k].require(basis.is_random() || basis.columns() <= formulas::max_coefficient_count, "has too many columns");
    columns += model.smooths.emplace_back(basis).columns();
  }
  section.require(columns <= formulas::max_wide_coefficient_count, "has too many coefficients");
}

void add_smooth_bases(Node& section, const RegressionPredictor& model) {
  Node smooths = make_array_node();
  for (const SmoothBasis<double>& basis : model.smooths) smooths.add(make_basis_node(basis));
  if (smooths.size > 0) section.set("smooths", std::move(smooths));
}

namespace {

Node make_covariance_node(const FactoredCovariance<double>& part) {
  const auto to_number = [](Index column) {
    return column == no_index ? not_a_number<double> : static_cast<double>(column);
  };
  const std::vector columns(std::from_range, part.columns | std::views::transform(to_number));
  Node node;
  node.set("multiplier", make_number_node(part.multiplier)).set("level_columns", make_array_node(columns));
  node.set("level_roots", make_matrix_node(part.block_roots)).set("root", make_matrix_node(part.root));
  if (part.is_sandwich) node.set("cofactor", make_matrix_node(part.cofactor));
  if (part.has_cross_terms) node.set("has_cross_terms", make_boolean_node(true));
  return node;
}

const FactoredCovariance<double>* read_covariance_part(const Field& field, const FactoredCovariance<double>* next,
                                                       Index column_count, Memory& memory) {
  const std::span<const double> columns = field["level_columns"].read_numbers(1);
  if (!field.is_valid()) return nullptr;
  FactoredCovariance<double> part{
      .multiplier = field["multiplier"].read_number(),
      .root = read_matrix(field["root"], column_count, memory),
      .is_sandwich = field.has("cofactor"),
      .columns = memory.zeros<Index>(columns.size()),
      .positions = memory.zeros<Index>(column_count),
      .block_roots = read_matrix(field["level_roots"], columns.size(), memory),
      .has_cross_terms = field.has("has_cross_terms") && field["has_cross_terms"].read_boolean(),
      .next = next};
  if (part.is_sandwich) part.cofactor = read_matrix(field["cofactor"], column_count, memory);
  const Index block_size = part.block_roots.rows;
  field["multiplier"].require(part.multiplier >= 0, "must not be negative");
  field.require(!part.is_sandwich || part.cofactor.rows == part.root.rows, "must have a cofactor as large as its root");
  field["level_roots"].require(
      block_size >= 1 && block_size <= ArrowSize::max_block_size && columns.size() % block_size == 0,
      "must have from 1 to 16 rows, one for each entry that a level has in level_columns");
  std::ranges::fill(part.positions, no_index);
  for (Index position = 0; position < columns.size(); ++position) {
    const double column = columns[position];
    part.columns[position] = no_index;
    if (is_nan(column)) continue;
    const bool is_index = column >= 0 && column < static_cast<double>(column_count) && column == std::floor(column);
    if (!is_index || part.positions[static_cast<Index>(column)] != no_index) {
      field["level_columns"].require(false, "must have distinct indices of coefficients, or nulls");
      break;
    }
    part.columns[position] = static_cast<Index>(column);
    part.positions[part.columns[position]] = position;
  }
  if (next != nullptr)
    field.require(std::ranges::equal(part.columns, next->columns) && block_size == next->block_roots.rows,
                  "must have the level_columns of the other part");
  return memory.copy<FactoredCovariance<double>>({&part, 1}).data();
}

/// There are two parts with clusters in two dimensions.
void read_factored_covariance(const Field& section, RegressionPredictor& model) {
  const std::vector<Field> parts = section.read_optional_elements("factored_covariance");
  if (!section.require(parts.size() <= 2, "must have at most two parts in factored_covariance")) return;
  for (const Field& part : parts | std::views::reverse)
    model.factored_covariance = read_covariance_part(part, model.factored_covariance, model.beta.size(), model.memory);
}

}  // namespace

void add_sections(Node& file, const RegressionPredictor& model) {
  add_family_and_link(file, model.family, model.link);
  Node section;
  add_smooth_bases(section, model);
  section.set("constant_columns", make_number_node(static_cast<double>(model.scaling.constant_columns)));
  section.set("center", make_array_node(model.scaling.center)).set("scale", make_array_node(model.scaling.scale));
  section.set("coefficients", make_array_node(model.beta));
  section.set("dispersion", make_number_node(model.dispersion)).set("df", make_number_node(model.df));
  if (model.root.rows > 0) section.set("error_root", make_matrix_node(model.root, true));
  Node parts = make_array_node();
  for (const FactoredCovariance<double>* part = model.factored_covariance; part != nullptr; part = part->next)
    parts.add(make_covariance_node(*part));
  if (parts.size > 0) section.set("factored_covariance", std::move(parts));
  if (model.free.rows > 0) section.set("null_space_basis", make_matrix_node(model.free));
  if (model.is_separated) section.set("separated", make_boolean_node(true));
  if (model.escapes.columns > 0) section.set("limit_rays", make_matrix_node(model.escapes));
  file.set("regression", std::move(section));
}

RegressionPredictor read_regression(const Field& file, Recipe recipe, Index columns) {
  RegressionPredictor model{{}, std::move(recipe)};
  read_family_and_link(file, model.family, model.link);
  const Field section = file["regression"];
  read_smooth_bases(section, model, columns);
  model.scaling = {read_array(section["center"], columns, model.memory),
                   read_array(section["scale"], columns, model.memory),
                   section["constant_columns"].read_integer(0, columns)};
  model.beta = read_array(section["coefficients"], columns, model.memory);
  model.dispersion = section["dispersion"].read_number();
  model.df = section["df"].read_number();
  if (section.has("error_root")) model.root = read_matrix(section["error_root"], columns, model.memory, true);
  read_factored_covariance(section, model);
  const bool is_version_1 = file["version"].read_number() == 1;
  read_null_space(section, is_version_1, model);
  model.has_training_values = is_version_1;
  return model;
}

}  // namespace wilks::internal::serialization
