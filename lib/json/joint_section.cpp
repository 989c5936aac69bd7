#include <algorithm>
#include <cmath>

#include "../format/numbers.hpp"
#include "../formula/limits.hpp"
#include "../model/joint_names.hpp"
#include "../model/training_values.hpp"
#include "common_fields.hpp"

namespace wilks::internal::serialization {
namespace {

template <class Choice, Index count>
Choice read_choice(const Field& field, const std::array<std::string_view, count>& names) {
  const auto* const found = std::ranges::find(names, field.read_string());
  return static_cast<Choice>(field.require(found != names.end(), "is not a known name") ? found - names.begin() : 0);
}

JointFamily read_joint_family(const Field& file, const Variable& response) {
  JointFamily family{read_choice<JointDistribution>(file["family"], distribution_names)};
  if (family.distribution != JointDistribution::multinomial) family.link = read_link(file);
  family.zeros = read_choice<ZeroModel>(file["joint"]["zeros"], zero_model_names);
  family.category_count = response.levels.size();
  file["family"].require(family.is_categorical()
                             ? family.category_count >= 2 && family.category_count <= formulas::max_category_count
                             : family.category_count == 0,
                         "does not match the levels of the response");
  file["family"].require(family.zeros == ZeroModel::none || (family.is_discrete() && !family.is_categorical()),
                         "has no model of the zeros");
  return family;
}

/// Reads the predictor and the column of each coefficient and offset.
void read_column_uses(const Field& section, JointPredictor& model) {
  const auto predictors = section["predictors"].read_numbers(model.names.size(), 2 * formulas::max_coefficient_count);
  const auto columns = section["columns"].read_numbers(predictors.size(), predictors.size());
  const auto is_index = [](double number, Index end) {
    return number >= 0 && number < static_cast<double>(end) && number == std::floor(number);
  };
  for (const auto [predictor, column] : std::views::zip(predictors, columns)) {
    const bool is_valid =
        is_index(predictor, model.joint_family.get_predictor_count()) && is_index(column, model.beta.size());
    if (!section.require(is_valid, "has a predictor or a column that is out of range")) return;
    model.column_uses.push_back({static_cast<Index>(predictor), static_cast<Index>(column)});
  }
}

}  // namespace

void add_sections(Node& file, const JointPredictor& model) {
  using ColumnUse = JointPredictor::ColumnUse;
  const JointFamily& family = model.joint_family;
  file.set("family", make_string_node(std::string(get_distribution_name(family.distribution))));
  if (family.distribution != JointDistribution::multinomial) add_link(file, family.get_link());
  Node section, terms = make_array_node();
  section.set("zeros", make_string_node(std::string(zero_model_names[static_cast<Index>(family.zeros)])));
  add_smooth_bases(section, model);
  section.set("names", make_array_node(model.names)).set("coefficients", make_array_node(model.coefficients));
  section.set("finite_coefficients", make_array_node(model.estimates.beta));
  section.set("predictors", make_array_node(extract_column(model.column_uses, &ColumnUse::predictor)));
  section.set("columns", make_array_node(extract_column(model.column_uses, &ColumnUse::column)));
  for (const JointTerm& term : model.terms) {
    terms.add(Node{}
                  .set("label", make_string_node(term.label))
                  .set("coefficients", make_array_node(extract_column(term.coefficients, std::identity{}))));
  }
  if (terms.size > 0) section.set("terms", std::move(terms));
  section.set("df", make_number_node(model.estimates.df));
  if (model.estimates.root.rows == model.estimates.beta.size())
    section.set("error_root", make_matrix_node(model.estimates.root, true));
  if (model.null_space_basis.rows > 0) {
    section.set("null_space_basis", make_matrix_node(model.null_space_basis));
    section.set("aliased_count", make_number_node(static_cast<double>(model.aliased_count)));
  }
  if (model.is_separated) section.set("separated", make_boolean_node(true));
  file.set("joint", std::move(section));
}

JointPredictor read_joint(const Field& file, Recipe recipe, Index columns) {
  JointPredictor model;
  model.recipe = std::move(recipe);
  model.joint_family = read_joint_family(file, model.recipe.response);
  const Field section = file["joint"];
  read_smooth_bases(section, model, columns);
  model.names = section["names"].read_strings();
  const Index count = model.names.size();
  if (!section["names"].require(count <= formulas::max_coefficient_count, "has too many entries")) return model;
  set_identity_scaling(model, columns);
  read_column_uses(section, model);
  model.coefficients.assign_range(section["coefficients"].read_numbers(count, count));
  for (const Field& term : section.read_optional_elements("terms"))
    model.terms.push_back({term["label"].read_string(), term["coefficients"].read_indices(count)});

  RegressionPredictor& estimates = model.estimates;
  set_identity_scaling(estimates, count);
  estimates.beta = read_array(section["finite_coefficients"], count, estimates.memory);
  estimates.df = section["df"].read_number();
  if (file["kind"].read_string() != "elastic-net")
    estimates.root = read_matrix(section["error_root"], count, estimates.memory, true);
  if (section.has("null_space_basis")) {
    model.null_space_basis = read_matrix(section["null_space_basis"], count, model.memory);
    section["null_space_basis"].require(model.null_space_basis.rows <= count,
                                        "has more rows than there are coefficients");
    model.aliased_count = section["aliased_count"].read_integer(0, model.null_space_basis.rows);
  }
  model.is_separated = section.has("separated") && section["separated"].read_boolean();
  return model;
}

}  // namespace wilks::internal::serialization
