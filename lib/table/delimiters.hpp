#pragma once

#include <optional>
#include <string_view>

#include "cell_starts.hpp"

namespace wilks::internal::reading {

/// Appends the offset after each separator, carriage return and line feed in `text` from `begin` on, and returns the
/// number of the last two. Returns nullopt if any is preceded by an odd number of quotation marks, and so may be part
/// of a cell. `text` must lie in a Window.
std::optional<Index> find_delimiters(std::string_view text, Index begin, char separator, CellStarts& starts);

}  // namespace wilks::internal::reading
