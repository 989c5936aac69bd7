#include "scanner.hpp"

#include <algorithm>
#include <atomic>

namespace wilks::internal::reading {
namespace {

/// A chunk costs some time for each column, so that of a wide table is larger, to hold more than a few rows.
Index choose_chunk_bytes(const Layout& layout, Index requested_bytes) {
  const Index multiple = std::clamp<Index>(layout.names.size() / 400, 1, 16);
  return std::min(std::clamp<Index>(requested_bytes, 1, max_record_bytes) * multiple, max_record_bytes);
}

}  // namespace

Scanner::Scanner(const Input& input, const Layout& layout, const ReadOptions& options)
    : input_(input), executor_(options.executor), chunk_bytes_(choose_chunk_bytes(layout, options.chunk_bytes)) {
  // The large chunks of a wide table must not take more memory than its columns.
  const bool is_wide = chunk_bytes_ > options.chunk_bytes;
  const Index max_chunk_count = is_wide ? std::max<Index>(input.size / (4 * chunk_bytes_), 2) : no_index;
  while (chunks_.size() < std::min(get_worker_count(executor_), max_chunk_count))
    chunks_.emplace_back(input, layout, options.keep_empty_rows);
}

Expected<Position> Scanner::scan(Position start, Index limit, std::span<const ColumnPlan> plans, Consumer consume) {
  if (start.byte >= limit) return start;
  const auto get_boundary = [&](Index chunk_index) { return std::min(start.byte + chunk_index * chunk_bytes_, limit); };
  Position position = start;
  Failure failure;
  std::atomic<bool> failed{false};
  for (Chunk& chunk : chunks_) chunk.limit_raw_cells(0);

  const auto read_chunk = [&](Index chunk_index, Chunk& chunk) {
    constexpr Index max_raw_cell_count = Index{1} << 18;  // Of one column, in all the workers.
    chunk.limit_raw_cells(max_raw_cell_count / chunks_.size());
    if (!failed) chunk.read_speculatively(get_boundary(chunk_index), get_boundary(chunk_index + 1), plans);
  };
  const auto commit_chunk = [&](Index chunk_index, Chunk& chunk) {
    if (failed || position.byte >= get_boundary(chunk_index + 1)) return;
    if (chunk.begin != position.byte) chunk.read(position.byte, get_boundary(chunk_index + 1), plans);
    if (chunk.parse_error) {
      failure = input_.make_line_error(position.line + chunk.parse_error->line, chunk.parse_error->message);
      failed = true;
      return;
    }
    consume(chunk, position.line);
    position = {chunk.end, position.line + chunk.lines};
  };
  // With fewer chunks than workers, each round has a task for each chunk.
  const Index task_count = divide_rounding_up(limit - start.byte, chunk_bytes_);
  const bool has_rounds = chunks_.size() < get_worker_count(executor_);
  const Index round_size = has_rounds ? chunks_.size() : task_count;
  for (Index first = 0; first < task_count; first += round_size) {
    parallel_for(
        executor_, std::min(round_size, task_count - first),
        [&](Index task, Index worker) { read_chunk(first + task, chunks_[has_rounds ? task : worker]); },
        [&](Index task, Index worker) { commit_chunk(first + task, chunks_[has_rounds ? task : worker]); });
  }
  if (failed) return failure;
  return position;
}

}  // namespace wilks::internal::reading
