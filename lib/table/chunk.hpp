#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chunk_column.hpp"
#include "layout.hpp"
#include "total_labels.hpp"

namespace wilks::internal::reading {

/// The converted rows that start in one byte range of the input. Each worker reuses one chunk and its buffers.
class Chunk {
 public:
  /// An error message and its line, relative to the start of the chunk.
  struct ParseError {
    Index line;
    std::string message;
  };

  /// A row with a label such as Total.
  struct LabelledRow {
    Index row;
    SummaryKind kind;
    std::string_view raw_label;
  };

  Chunk(const Input& input, const Layout& layout, bool keep_empty_rows)
      : input_(input), layout_(layout), keep_empty_rows_(keep_empty_rows) {}

  /// Reads the records that start in the byte range [`first`, `limit`). A record must start at `first`.
  void read(Index first, Index limit, std::span<const ColumnPlan> plans);

  /// Reads from the first line that starts at or after `first`. That is speculative: the line could be inside quotes.
  void read_speculatively(Index first, Index limit, std::span<const ColumnPlan> plans);

  /// Clears the raw cells of each column that has more than `max_count` distinct ones.
  void limit_raw_cells(Index max_count);

  Index rows() const { return row_lines.size(); }

  Index begin = no_index;  ///< no_index if the speculative read failed.
  Index end = 0;
  Index lines = 0;
  std::vector<Offset> row_lines;  ///< From 0 at the start of the chunk.
  std::vector<ChunkColumn> columns;
  std::vector<LabelledRow> labelled_rows;
  std::optional<ParseError> parse_error;

 private:
  bool split(Index limit);
  bool split_regular_rows(Index limit);
  void accept_record(Index first_start, Index line);
  RawCells get_row(Index row) const;
  void find_labels(std::span<const ColumnPlan> plans);
  void convert(std::span<const ColumnPlan> plans);

  const Input& input_;
  const Layout& layout_;
  bool keep_empty_rows_;
  Window window_;
  CellStarts starts_;  ///< As in RawCells, row after row.
  Index stride_ = 0;   ///< The entries of `starts_` from one row to the next.
};

}  // namespace wilks::internal::reading
