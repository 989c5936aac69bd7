#pragma once

#include "joint_solver.hpp"

namespace wilks::internal::joint {

/// Fills in a fit from the solver's minimum: all but the null model. The first `aliased_count` columns of its square
/// `null_space` must hold the standardized null vectors of the aliased columns.
void compute_joint_statistics(JointSolver& solver, bool is_converged, double edf_correction, JointFit& fit);

}  // namespace wilks::internal::joint
