#pragma once

#include "sections.hpp"

// Fields that several kinds of model share. Arrays are read into the model's `memory`.

namespace wilks::internal::serialization {

/// Returns an array of rows. With `is_square`, trailing zeros to the right of the diagonal are omitted.
Node make_matrix_node(InMatrix<double> matrix, bool is_square = false);
MatrixView<double> read_matrix(const Field& field, Index columns, Memory& memory, bool is_square = false);

std::span<double> read_array(const Field& field, Index size, Memory& memory);
std::span<double> read_knots(const Field& field, Memory& memory);

/// The key `smooths`. Reading adds each smooth's columns to `columns`.
void add_smooth_bases(Node& section, const RegressionPredictor& model);
void read_smooth_bases(const Field& section, RegressionPredictor& model, Index& columns);

void add_link(Node& file, const Link<double>& link);
Link<double> read_link(const Field& file);
void add_family_and_link(Node& file, const Family<double>& family, const Link<double>& link);
void read_family_and_link(const Field& file, Family<double>& family, Link<double>& link);

}  // namespace wilks::internal::serialization
