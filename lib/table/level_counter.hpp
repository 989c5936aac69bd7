#pragma once

#include "chunk.hpp"

namespace wilks::internal::reading {

/// Records the frequency and first line of each distinct text of a column.
class LevelCounter {
 public:
  /// Records at most about `max_level_count` texts.
  LevelCounter(const Layout& layout, Index max_level_count) : layout_(&layout), max_level_count_(max_level_count) {}

  /// Adds the new texts of a chunk that starts on `line`, and returns the code of each row. Those are yet to be
  /// counted.
  std::span<const Code> add_levels(const ChunkColumn& chunk_column, const Chunk& chunk, Index line, Notation notation);
  void count_codes(std::span<const Code> codes);
  /// Returns the same codes without adding a text, or nullopt if a text is not a known level.
  std::optional<std::span<const Code>> find_codes(const ChunkColumn& chunk_column) const;
  /// The seconds since 1970 of each of a chunk's rows, or none if some text is not ISO.
  std::optional<std::vector<double>> parse_instants(const ChunkColumn& chunk_column) const;
  void clear() { *this = {*layout_, max_level_count_}; }

  LevelSet levels;
  std::vector<Index> first_lines;
  std::vector<Index> counts;
  bool exceeds_limit = false;
  bool overflow_is_iso = true;  ///< Every text beyond the limit was an ISO date or time stamp.
  /// Under the default missing-value codes: whether a quoted NA is a level, and where the first unquoted NA is.
  bool keeps_quoted_na = true;
  Index unquoted_na_line = no_index;
  bool has_unquoted_level = false;

 private:
  Code add_level(const std::string& raw_cell, Index line, Notation notation);
  bool is_missing_cell(std::string_view text, std::string_view raw) const;
  bool can_add_level(const std::string& text, Notation notation);

  const Layout* layout_;
  Index max_level_count_;
};

}  // namespace wilks::internal::reading
