#pragma once

#include "../solvers/active_set.hpp"
#include "joint_objective.hpp"

namespace wilks::internal::joint {

/// Decides which directions a limit leaves undetermined, where that is a linear feasibility problem: for categories,
/// and for the binary part of a hurdle.
///
/// A row's likelihood there increases with some differences of its predictors, its margins. The data are separated if
/// a direction decreases no margin and increases one. As for a GLM (estimability/separation.hpp), projections on the
/// cone of such directions find every margin that diverges. The null space of the other margins is undetermined.
class ExactSeparation {
 public:
  ExactSeparation(const JointData& data, const JointFamily& family, Workspace& workspace);

  /// Whether it applies to this coefficient. It applies to none of a penalized model.
  static bool covers(const JointObjective& objective, Index column);

  /// Finds the undetermined directions among the covered coefficients that are not held. It overwrites the objective's
  /// information and factor. Returns false if a projection did not converge.
  bool decide(const JointObjective& objective);

  // After that:

  /// One coefficient is flat for each such direction.
  bool is_flat(Index column) const { return is_flat_[column]; }
  /// Writes the standardized direction of a flat coefficient.
  void write_null_vector(Index column, Out<double> vector) const;

 private:
  struct Entry {
    Index column;
    double value;
  };
  using Margin = std::span<const Entry>;

  Margin make_margin(Index row, Index added_predictor, Index subtracted_predictor) const;
  /// Visits each margin that none of the directions so far increases, until `visit` returns false.
  void visit_finite_margins(FunctionRef<bool(Margin)> visit) const;
  Index factor_finite_margins();

  const JointObjective* objective_ = nullptr;
  ActiveSetSolver<double> solver_;
  MatrixView<double> factor_;
  MatrixView<double> directions_{};
  std::span<double> target_;
  std::span<Entry> entries_;
  std::span<bool> is_flat_;
};

}  // namespace wilks::internal::joint
