#pragma once

#include "exact_separation.hpp"
#include "zero_cuts.hpp"

namespace wilks::internal::joint {

/// Finds the aliased columns, and the highest maximum or limit of the likelihood.
///
/// Where the supremum is a limit, Newton's method approaches it linearly: the decrement tends to 0 while the steps do
/// not, and the information in the diverging directions decays geometrically. At a finite maximum the information
/// converges instead. So once the decrement is negligible, the pivots that are still changing mark the directions that
/// the limit leaves undetermined. They are held, and Newton's method must then converge in all the others.
/// Where ExactSeparation applies, it confirms or corrects them.
class JointSolver {
 public:
  JointObjective objective;
  Iterate<double> iterate;
  std::span<bool> is_aliased;
  std::span<bool> is_flat;  ///< One coefficient for each undetermined direction of a limit.
  /// The objective at the second lowest minimum that `search` found, or NaN.
  double rival_value = not_a_number<double>;

  JointSolver(const JointData& data, const JointOptions& options, Workspace& workspace);

  /// Marks the aliased columns, writes their null vectors to the first columns of `null_space`, and returns their
  /// number. Also sets the lambdas: the given ones, and otherwise those that balance a penalty with the data.
  Index find_aliased_columns(MatrixView<double> null_space, Out<double> lambdas);

  /// Minimizes from `start`, which is in the caller's units, or from the default starts. Returns whether it converged.
  /// The iterate is then evaluated at the best point, unless no start was valid.
  bool search(In<double> start, bool searches_globally);

  /// Newton's method from the iterate's x, in the coefficients that are not held. Returns whether it converged to a
  /// finite minimum in them. It does not change `is_flat`.
  bool refit();

  /// Writes the standardized direction of a coefficient that `is_flat`.
  void write_flat_vector(Index column, Out<double> vector) const;

 private:
  enum class Outcome : unsigned char { converged, diverging, failed };

  struct Candidate {
    bool is_converged = false;
    double value = infinity<double>;
    Index iteration_count = 0;
  };

  void hold_permanent_columns();
  void evaluate_least_squares();
  void balance_penalties(Out<double> lambdas);
  bool move_to_start(Index start_index);
  void minimize_approximately(double sufficient_decrement);
  void minimize_predictors(Index first_coefficient, Index end_coefficient);
  void limit_step() const;
  Outcome minimize_to_convergence(bool detects_limits = true);
  bool minimize_to_limit();
  void try_candidate();
  void search_from_default_starts(Index block_stride);
  double fit_base_model(Index k);
  void search_from_zero_cuts();
  void restore_best();
  void decide_separation();

  ExactSeparation separation_;
  bool is_separation_exact_ = false;
  ZeroCutSearch cuts_;
  std::span<double> targets_;
  std::span<double> pivots_;            ///< Squared, at the last iterate.
  std::span<double> reference_pivots_;  ///< Those of the least-squares information.
  std::span<bool> is_unsteady_;
  std::span<double> best_x_;
  std::span<bool> best_is_flat_;
  Candidate best_;
  bool is_at_best_ = false;
  Index sample_stride_ = 1;
  MatrixView<double> mean_information_;  ///< For refine_subsample_minimum.
};

}  // namespace wilks::internal::joint
