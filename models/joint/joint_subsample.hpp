#pragma once

#include "joint_objective.hpp"

// With many rows, starts are found and compared on a subsample, and then improved by passes that cost less than
// Newton's. None of this decides convergence.

namespace wilks::internal::joint {

/// The stride of the subsample's blocks: a power of two, which is 1 if a subsample would save little.
Index choose_sample_stride(Index row_count, Index coefficient_count);

/// Moves x from the minimum on the evaluator's subsample, where the iterate was evaluated, toward the minimum on all
/// the rows. It stops before any long step. Returns the number of passes that it completed, and leaves all the rows
/// selected. `mean_information` is square scratch.
Index refine_subsample_minimum(JointObjective& objective, Iterate<double>& iterate,
                               MatrixView<double> mean_information);

}  // namespace wilks::internal::joint
