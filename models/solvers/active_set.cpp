#include "active_set.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../../linalg/triangular.hpp"

namespace wilks::internal {

template <Scalar T>
QpStatus ActiveSetSolver<T>::solve(FactorView<T> r, In<T> target, LinearConstraints<T> constraints,
                                   Index constraint_count, T min_norm) {
  r_ = r;
  min_norm_ = min_norm;
  remaining_iterations_ = 1000 * (step_.size() + 10) + constraint_count / 4;  // Only cycling exceeds this.
  status_ = QpStatus::feasible;
  projection_.set_target(target);
  update_step();
  for (Index pass_count = 0; has_moved_ && is_feasible(); ++pass_count) {
    if (pass_count == max_pass_count_) return QpStatus::iteration_limit;
    has_moved_ = false;
    constraints(*this);
  }
  return status_;
}

template <Scalar T>
T ActiveSetSolver<T>::get_norm() const {
  return norm<T>(projection_.point());
}

template <Scalar T>
bool ActiveSetSolver<T>::add_constraint(T bound) {
  using Change = typename Projection<T>::Change;
  if (supports_elimination && projection_.is_full()) {
    status_ = QpStatus::iteration_limit;
    return true;
  }
  r_.solve_transposed(normal_);
  const Change change = projection_.add_constraint(normal_, bound);
  if (change == Change::moved) update_step();
  if (change == Change::infeasible) status_ = QpStatus::infeasible;
  return change != Change::implied;
}

/// The distance from the target grows with every constraint, whichever process adds it, so the method still terminates.
template <Scalar T>
void ActiveSetSolver<T>::synchronize(Peers& peers) {
  const Index owner = find_first_rank(&peers, has_moved_ || !is_feasible());
  if (owner == no_index) return;
  projection_.for_each_part([&](auto part) { broadcast_from(&peers, owner, part); });
  broadcast_from(&peers, owner, std::span(&status_, 1));
  broadcast_from(&peers, owner, std::span(&remaining_iterations_, 1));
  if (is_feasible()) update_step();
}

template <Scalar T>
void ActiveSetSolver<T>::update_step() {
  if (get_norm() < min_norm_) status_ = QpStatus::infeasible;
  if (--remaining_iterations_ == 0) status_ = QpStatus::iteration_limit;
  copy_vector<T>(projection_.point(), step_);
  r_.solve(step_);
  has_moved_ = true;
}

template class ActiveSetSolver<float>;
template class ActiveSetSolver<double>;

}  // namespace wilks::internal
