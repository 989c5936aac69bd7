#pragma once

#include "frame.hpp"
#include "selection.hpp"

namespace wilks::internal::formulas {

/// Gathers each variable on the selected rows, and builds the design.
Expected<Frame> build_frame(Recipe recipe, const Table& table, Selection selection, Purpose purpose,
                            bool has_categories);

}  // namespace wilks::internal::formulas
