#pragma once

#include "../model/saved_model.hpp"
#include "field.hpp"

// The writer and reader of each section of a model file.

namespace wilks::internal::serialization {

// recipe_section.cpp: the map from a table to the model matrix.
Node make_recipe_node(const Recipe& recipe);
Recipe read_recipe(const Field& section);

// One source file for each kind of model: the map from the model matrix to a prediction. `columns` excludes smooths.
void add_sections(Node& file, const RegressionPredictor& model);
void add_sections(Node& file, const SplinePredictor& model);
void add_sections(Node& file, const NetPredictor& model);
void add_sections(Node& file, const JointPredictor& model);
JointPredictor read_joint(const Field& file, Recipe recipe, Index columns);
RegressionPredictor read_regression(const Field& file, Recipe recipe, Index columns);
SplinePredictor read_spline(const Field& file, Recipe recipe, Index columns);
NetPredictor read_network(const Field& file, Recipe recipe, Index columns);

}  // namespace wilks::internal::serialization
