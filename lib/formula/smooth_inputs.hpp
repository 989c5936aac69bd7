#pragma once

#include "evaluator.hpp"
#include "frame.hpp"
#include "row_selection.hpp"

namespace wilks::internal::formulas {

/// Evaluates a smooth's variables on all the rows of a table, in the order of list_expressions, and appends them.
Expected<void> evaluate_smooth_inputs(SmoothVariable& smooth, const Evaluator& evaluator, std::vector<Input>& inputs);

/// Gathers those `inputs` on the selected rows. In training it also records the levels of the smooth's groups.
Expected<SmoothValues> gather_smooth_values(SmoothVariable& smooth, std::span<const Input> inputs, RowSelection& rows,
                                            bool is_training);

/// Gives the last smooth the array of groups of an earlier one that has the same entries. Random effects must share
/// that array to be eliminated together.
void share_equal_groups(std::span<SmoothValues> smooths);

}  // namespace wilks::internal::formulas
