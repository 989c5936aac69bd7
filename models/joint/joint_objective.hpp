#pragma once

#include "../solvers/objective.hpp"
#include "joint_evaluator.hpp"
#include "joint_response.hpp"

namespace wilks::internal::joint {

/// f = -log-likelihood + beta'S beta / 2, in standardized coefficients.
class JointObjective : public Objective<double> {
 public:
  JointLayout layout;
  JointResponse response;
  JointEvaluator evaluator;
  MatrixView<double> penalty;      ///< S. It is empty if the options have no penalty.
  MatrixView<double> information;  ///< The Hessian of f at the last point, with both triangles.
  MatrixView<double> factor;       ///< Its modified Cholesky factor, without the held columns.
  std::span<bool> is_held;         ///< The coefficients that a step does not change.
  /// A change of predictor 0 that moves its mean by about one standard deviation of y, or 1 for a link without units.
  double mean_unit = 1;

  /// The arguments must outlive it.
  JointObjective(const JointData& data, const JointOptions& options, Workspace& workspace);

  /// Validates and summarizes the response, and chooses the units.
  Result<void> bind();

  /// Sets S to the ridge times `ridge_multiplier`, plus each of the options' penalties times its lambda.
  void set_penalty(In<double> lambdas, double ridge_multiplier = 1) const;
  /// Adds a multiple of one penalty, in standardized units, to a matrix of its own size.
  void add_penalty(const JointPenalty& term, double multiplier, MatrixView<double> block) const;
  /// beta'S beta.
  double compute_penalty(In<double> beta) const;

  /// The weight of all the rows over that of the rows in the last pass, by which its sums were multiplied.
  double get_sample_multiplier() const { return sample_multiplier_; }
  /// The unit of a coefficient's predictor.
  double get_unit(Index j) const { return j < layout.predictors[0].count ? mean_unit : 1; }
  const JointData& get_data() const { return *data_; }
  const JointOptions& get_options() const { return *options_; }
  Workspace get_scratch() const { return Workspace(scratch_); }

  /// Writes the direction in which a held coefficient increases by 1 and the Hessian has no part along any free one.
  void write_null_vector(Index column, Out<double> vector) const;

  /// Without a Hessian, the step is that of the last factor.
  void compute_evaluation(Iterate<double>& iterate, HessianKind hessian, double cutoff);
  double compute_hessian_change(In<double> step) const;

 private:
  const JointData* data_;
  const JointOptions* options_;
  std::span<std::byte> scratch_;
  double sample_multiplier_ = 1;
};

}  // namespace wilks::internal::joint
