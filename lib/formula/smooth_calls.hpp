#pragma once

#include "evaluator.hpp"

namespace wilks::internal::formulas {

/// Whether this is s(), te() or ti().
bool is_smooth_call(const Expression& node);

/// Reads such a call. The levels of its groups are left for the frame to find.
Expected<SmoothVariable> read_smooth_call(Expression& call, const Evaluator& evaluator);

/// Whether this is a chain such as `1 | g` or `x || g`.
bool is_bar_chain(const Expression& node);

/// Returns the calls of s() that such a chain stands for: `s(g, bs = "re")` and `s(g, bs = "re", by = x)`.
Expected<std::vector<Expression>> expand_random_effects(const Expression& chain);

/// If `node` is a smooth or a bar chain, adds those of its parts that may become groups to `parts`.
void collect_group_expressions(const Expression& node, std::vector<Expression>& parts);

}  // namespace wilks::internal::formulas
