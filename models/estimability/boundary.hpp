#pragma once

#include "../likelihoods/blocked_objective.hpp"
#include "../solvers/newton.hpp"

// For links that reach a bound of the mean at a finite eta: identity Poisson, log binomial, inverse gamma.

namespace wilks::internal {

/// How many constraints can be active at once. With elimination, their memory is limited.
constexpr Index get_constraint_capacity(const Shape& shape) {
  return shape.has_elimination() ? std::min(shape.columns, 64 + (Index{1} << 23) / (shape.columns + 1)) : shape.columns;
}

/// Moves the iterate to a point where every mean is in range, and evaluates it. Returns false if there is none.
template <Scalar T>
bool find_feasible_start(BlockedObjective<T>& objective, Iterate<T>& iterate, HessianKind hessian, Workspace scratch);

/// Newton's method with each step constrained to the domain. On convergence it takes the last step itself, and sets
/// the estimate's `is_on_boundary`.
///
/// Fisher scoring cannot find an optimum on a boundary. A row's expected information diverges as its mean nears the
/// bound, so the row stays there whether or not the optimum does.
template <Scalar T>
Termination minimize_in_domain(BlockedObjective<T>& objective, MinimizerOptions<T> options, Iterate<T>& iterate,
                               Workspace scratch);

}  // namespace wilks::internal
