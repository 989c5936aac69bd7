#pragma once

#include "base/matrix.hpp"
#include "base/workspace.hpp"

namespace wilks::internal {

/// The Euclidean projection of a target onto a polyhedron, whose constraints a'z >= b are added one at a time.
///
/// This is Goldfarb and Idnani's dual active-set method. It stores only the active constraints, at most one for each
/// dimension, so its memory does not depend on the constraint count. A released constraint may be violated again: add
/// each violated constraint until none remains. The distance from the target increases with each, so that terminates.
template <Scalar T>
class Projection {
 public:
  enum class Change { moved, implied, infeasible };

  constexpr Projection(Index dimensions, Workspace& workspace) : Projection(dimensions, dimensions, workspace) {}

  /// With a `capacity` below `dimensions`, the caller must add no constraint while that many are active.
  constexpr Projection(Index dimensions, Index capacity, Workspace& workspace)
      : point_(workspace.allocate<T>(dimensions)),
        basis_(workspace.allocate_matrix<T>(dimensions, capacity)),
        triangle_(workspace.allocate_matrix<T>(dimensions, capacity)),
        bounds_(workspace.allocate<T>(dimensions)),
        multipliers_(workspace.allocate<T>(dimensions)),
        parallel_(workspace.allocate<T>(dimensions)),
        orthogonal_(workspace.allocate<T>(dimensions)),
        coefficients_(workspace.allocate<T>(dimensions)) {}

  /// Sets the target, and clears the constraints.
  void set_target(In<T> target);

  /// Moves the point onto a constraint that it violates. If the active constraints imply this one, the violation was
  /// rounding error. `normal` is overwritten.
  Change add_constraint(Out<T> normal, T bound);

  std::span<const T> point() const { return point_; }
  bool is_full() const { return constraint_count_ == basis_.columns && basis_.columns < basis_.rows; }
  Index constraint_count() const { return constraint_count_; }
  /// An orthonormal basis of the active normals has a vector for each `index` below constraint_count().
  In<T> get_basis_vector(Index index) const { return basis_.column(index); }

  /// Visits the arrays of the state, so that it can be copied to another process.
  template <class Visit>
  void for_each_part(const Visit& visit) {
    visit(std::span(&constraint_count_, 1));
    const Index entries = point_.size() * constraint_count_;
    for (const std::span<T> part : {point_, bounds_, multipliers_, {basis_.data, entries}, {triangle_.data, entries}})
      visit(part);
  }

 private:
  T split(In<T> normal);
  void append(T remainder, T bound, T multiplier);
  void release(Index constraint);
  void project_onto_active_set();

  std::span<T> point_;
  MatrixView<T> basis_;  // The active unit normals are basis * triangle, with an orthonormal basis.
  MatrixView<T> triangle_;
  std::span<T> bounds_;
  std::span<T> multipliers_;  // point = target + normals * multipliers, none of them negative.
  std::span<T> parallel_;     // A new normal is basis * parallel + orthogonal = normals * coefficients + orthogonal.
  std::span<T> orthogonal_;
  std::span<T> coefficients_;
  Index constraint_count_ = 0;
};

}  // namespace wilks::internal
