#pragma once

#include "../likelihoods/glm_likelihood.hpp"
#include "absorbed_least_squares.hpp"

namespace wilks::internal {

/// Half the deviance of the active rows, as a function of the standardized beta followed by alpha.
///
/// A Newton step is a regression of the working response u / W. While steps are long it is solved inexactly, and
/// reported as HessianKind::approximate, so that only a step of full accuracy can end the iteration.
class AbsorbedObjective : public Objective<double> {
 public:
  AbsorbedObjective(const AbsorbedShape& shape, Workspace& workspace);

  /// The arguments must outlive this. `likelihood` must be bound to the same response.
  void bind(const GroupedRows& rows, const GlmLikelihood<double>& likelihood, Executor* executor);

  /// Makes the next evaluations inexact again, or all of full accuracy.
  void restart() { evaluation_count_ = 0; }
  void require_full_accuracy() { evaluation_count_ = max_inexact_evaluation_count; }

  void compute_evaluation(Iterate<double>& iterate, HessianKind hessian, double cutoff);
  double compute_hessian_change(In<double> /*step*/) const { return hessian_change_; }

  /// Sets least_squares.fitted to mu at x.
  void compute_means(In<double> x);

  /// Selects the x for add_predictor, which adds X beta + D alpha for the rows from `first_row` on.
  void set_point(In<double> x);
  void add_predictor(Index first_row, Out<double> eta) const;

  /// Records the deviance of an exact solution of least squares, in place of an evaluation.
  void set_residual_sum(double sum) { statistics_ = {.deviance = sum, .pearson = sum}; }

  /// Of the last evaluation.
  const PassStatistics<double>& get_statistics() const { return statistics_; }

  AbsorbedLeastSquares least_squares;

 private:
  static constexpr Index max_inexact_evaluation_count = 10;

  PassStatistics<double> compute_working_weights(Block<double>& block, HessianKind hessian) const;

  BlockReader<double> reader_;
  std::span<double> padded_beta_;
  std::span<const double> alpha_;
  Estimate<double> empty_estimate_;
  const GroupedRows* rows_ = nullptr;
  const GlmLikelihood<double>* likelihood_ = nullptr;
  PassStatistics<double> statistics_;
  double hessian_change_ = 0;  ///< Of the last step.
  Index evaluation_count_ = 0;
};

}  // namespace wilks::internal
