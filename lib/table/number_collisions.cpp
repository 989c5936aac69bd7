#include "number_collisions.hpp"

#include <format>
#include <map>

#include "names.hpp"

namespace wilks::internal::reading {
namespace {

/// Maps each number of a column to its first text, to detect a different text with the same value.
class CollisionDetector {
 public:
  CollisionDetector(Column& column, Notation notation) : column_(column), notation_(notation) {}

  void add_cells(const ChunkColumn& chunk_column, const Chunk& chunk, Index first_line, const Input& input) {
    chunk_column.translate([&](Index row) {
      if (!column_.ambiguity)
        add_cell(strip_cell(chunk_column.get_raw_cell(row)), first_line + chunk.row_lines[row], input);
      return missing_code;
    });
  }

 private:
  using Key = std::pair<double, std::int16_t>;

  void add_cell(std::string_view cell, Index line, const Input& input) {
    constexpr Index max_indexed_count = 1'000'000;
    const auto value = parse_number(cell, notation_);
    if (!value) return;
    const Key key{*value, compute_rounding_error(cell, *value)};
    const auto found = first_texts_.find(key);
    if (found == first_texts_.end()) {
      if (first_texts_.size() < max_indexed_count) first_texts_.emplace(key, cell);
    } else if (found->second != cell) {
      column_.ambiguity = input.make_line_error(
          line, std::format(", column {}: {} and {} are read as one number, but may be two categories. Pass "
                            "--text-columns {} to keep them apart, or write as.numeric({}) to merge them.",
                            quote_for_message(column_.name), quote_for_message(found->second), quote_for_message(cell),
                            quote_for_message(column_.name), quote_formula_name(column_.name)));
    }
  }

  Column& column_;
  Notation notation_;
  std::map<Key, std::string> first_texts_;
};

}  // namespace

Expected<void> check_number_collisions(Scanner& scanner, const Input& input, const Layout& layout,
                                       std::span<const ColumnReader> readers, Table& table) {
  std::vector<ColumnPlan> plans;
  std::vector<CollisionDetector> detectors;
  for (Index j = 0; j < readers.size(); ++j) {
    if (!readers[j].may_have_collisions()) continue;
    plans.push_back({.index = readers[j].plan().index, .as_text = true});
    detectors.emplace_back(table.columns[j], readers[j].plan().notation);
  }
  if (plans.empty()) return {};
  const auto end = scanner.scan(layout.data, layout.data_end, plans, [&](const Chunk& chunk, Index line) {
    for (Index k = 0; k < plans.size(); ++k) detectors[k].add_cells(chunk.columns[k], chunk, line, input);
  });
  if (!end) return end.error();
  return {};
}

}  // namespace wilks::internal::reading
