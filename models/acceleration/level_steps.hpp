#pragma once

#include "../likelihoods/blocked_objective.hpp"

namespace wilks::internal {

/// Corrects a Newton step for the levels of an eliminated factor, where the log link is canonical.
///
/// A level alone has the Newton step r = sum(y) / sum(mu) - 1, and its optimum is at log(1 + r). Among thousands of
/// levels some have a large r, and would need several more iterations than the other coefficients.
template <Scalar T>
void correct_level_steps(const BlockedObjective<T>& objective, Iterate<T>& iterate);

}  // namespace wilks::internal
