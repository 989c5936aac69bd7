#include "common_fields.hpp"

#include <algorithm>

#include "../../models/families/catalog.hpp"

namespace wilks::internal::serialization {
namespace {

/// A user-defined family or link is written with an empty name, which the reader rejects.
template <class Item, Index count>
Node make_name_node(const std::array<Item, count>& catalog, const Item& item) {
  return make_string_node(std::ranges::contains(catalog, item.kind, &Item::kind) ? std::string(item.name()) : "");
}

template <class Item, Index count>
Item read_named(const Field& field, const std::array<Item, count>& catalog) {
  const auto found = std::ranges::find(catalog, field.read_string(), &Item::name);
  return field.require(found != catalog.end(), "is not a built-in name") ? *found : catalog[0];
}

}  // namespace

Node make_matrix_node(InMatrix<double> matrix, bool is_square) {
  Node rows = make_array_node();
  for (Index i = 0; i < matrix.rows; ++i) {
    std::vector<double> row(matrix.columns);
    for (Index j = 0; j < row.size(); ++j) row[j] = matrix(i, j);
    while (is_square && row.size() > i + 1 && row.back() == 0) row.pop_back();
    rows.add(make_array_node(row));
  }
  return rows;
}

/// All row lengths are validated before allocation, so a small file cannot request a large matrix.
MatrixView<double> read_matrix(const Field& field, Index columns, Memory& memory, bool is_square) {
  std::vector<std::span<const double>> rows;
  for (const Field& row : field.read_elements())
    rows.push_back(row.read_numbers(is_square ? rows.size() + 1 : columns, columns));
  if (!field.require(!is_square || rows.size() == columns, "must have a row for each coefficient")) return {};
  const auto matrix = column_major(memory.zeros<double>(rows.size() * columns).data(), rows.size(), columns);
  for (Index i = 0; i < rows.size(); ++i) {
    for (Index j = 0; j < rows[i].size(); ++j) matrix(i, j) = rows[i][j];
  }
  return matrix;
}

std::span<double> read_array(const Field& field, Index size, Memory& memory) {
  return memory.copy(field.read_numbers(size, size));
}

std::span<double> read_knots(const Field& field, Memory& memory) {
  const auto knots = field.read_numbers(2);
  field.require(std::ranges::all_of(knots, is_finite<double>) &&
                    std::ranges::adjacent_find(knots, std::ranges::greater_equal{}) == knots.end(),
                "must be finite and increasing");
  return memory.copy(knots);
}

void add_link(Node& file, const Link<double>& link) { file.set("link", make_name_node(all_links<double>(), link)); }

Link<double> read_link(const Field& file) { return read_named(file["link"], all_links<double>()); }

void add_family_and_link(Node& file, const Family<double>& family, const Link<double>& link) {
  file.set("family", make_name_node(all_families<double>(), family));
  if (family.parameter != 0) file.set("family_parameter", make_number_node(family.parameter));
  add_link(file, link);
}

void read_family_and_link(const Field& file, Family<double>& family, Link<double>& link) {
  family = read_named(file["family"], all_families<double>());
  if (file.has("family_parameter")) family.parameter = file["family_parameter"].read_number();
  link = read_link(file);
}

}  // namespace wilks::internal::serialization
