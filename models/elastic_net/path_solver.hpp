#pragma once

#include <array>

#include "../solvers/newton.hpp"
#include "loss.hpp"
#include "penalized_quadratic.hpp"
#include "working_set.hpp"

namespace wilks::internal {

/// Follows the solution as lambda decreases. At each lambda it
///
/// 1. adds to the working set the groups that the sequential strong rule does not discard;
/// 2. predicts the solution from the quadratic model of the previous lambda, with no pass over the rows;
/// 3. corrects it by `minimize`, with the proximal Newton step as the step rule;
/// 4. checks the optimality conditions of all the other groups, and returns to 3 with those that may violate them.
///
/// The Hessian of the working set is stored where that is faster than products with the design. It is reused across
/// iterations and lambdas, until the extra iterations have cost as much as forming it again.
///
/// Where a pass is limited by reading the columns, it also evaluates predictions for the next few lambdas. If one of
/// those meets the tolerance, step 3 accepts it with no pass of its own.
class PathSolver : public Objective<double> {
 public:
  constexpr PathSolver(const ElasticNetDimensions& dimensions, Workspace& workspace) noexcept
      : loss_(dimensions, workspace),
        working_set_(dimensions, workspace),
        quadratic_solver_(dimensions.get_coefficient_count(), dimensions.get_gram_capacity(), workspace),
        iterate_(dimensions.get_coefficient_count(), workspace),
        gram_(workspace.allocate_aligned_square<double>(dimensions.get_gram_capacity())),
        x_(allocate_vector(dimensions, workspace)),
        gradient_(allocate_vector(dimensions, workspace)),
        gradient_errors_(allocate_vector(dimensions, workspace)),
        saved_x_(allocate_vector(dimensions, workspace)),
        direction_(allocate_vector(dimensions, workspace)),
        product_(allocate_vector(dimensions, workspace)),
        model_x_(allocate_vector(dimensions, workspace)),
        model_gradient_(allocate_vector(dimensions, workspace)),
        diagonal_(allocate_vector(dimensions, workspace)) {
    for (Index k = 0; k < current_index + dimensions.get_point_count(); ++k)
      points_[k] = {.x = allocate_vector(dimensions, workspace), .gradient = allocate_vector(dimensions, workspace)};
    dispatch_to<PathSolver>();
  }

  void set_screening_copy(const ScreeningCopy* copy) { loss_.set_screening_copy(copy); }
  /// Fits the unpenalized columns. The arguments are those of ElasticNetLoss::bind.
  Result<void> start(const Data<double>& data, const ElasticNetOptions& options, Index fold, Index fold_count);
  /// Solves for the first lambda of `path`, to ElasticNetOptions::tolerance. It must be at most the previous one, and
  /// the next call must be for the rest of `path`.
  void advance(std::span<const PathPoint> path);
  /// Continues at the same lambda to the rounding error.
  void refine();

  /// The least lambda that excludes every penalized column. For a ridge it is that of alpha = 0.001.
  double get_max_lambda() const { return max_lambda_; }
  Status get_status() const { return status_; }
  double get_deviance() const { return 2 * loss_.get_training_weight() * larger(loss_value_, 0.0); }
  const ElasticNetLoss& get_loss() const { return loss_; }
  Index count_nonzero_coefficients() const;
  void write_coefficients(Out<double> coefficients) const;

  void compute_evaluation(Iterate<double>& iterate, HessianKind hessian, double cutoff);
  static double compute_hessian_change(In<double> /*step*/) { return infinity<double>; }

 private:
  using Point = ElasticNetLoss::Point;
  /// In points_. It is also the number of solutions from which the next is extrapolated.
  static constexpr Index current_index = 3;

  static constexpr std::span<double> allocate_vector(const ElasticNetDimensions& dimensions, Workspace& workspace) {
    return workspace.allocate<double>(dimensions.get_coefficient_count());
  }

  bool is_null_model_optimal(double lambda) const { return options_->alpha > 0 && lambda >= max_lambda_; }
  bool should_store_hessian(Index size) const;
  bool keeps_every_group() const;
  bool is_hessian_stale();
  void update_hessian();
  void multiply_by_hessian(In<double> direction, Out<double> product);

  void add_penalty(Iterate<double>& iterate);
  void gather_model(In<double> x, In<double> gradient);
  void minimize_model(double lambda);
  void compute_proximal_step();
  void apply_step();

  bool admit_groups(double level, double margin);
  void correct_solution(double tolerance);
  void solve_to_rounding_error();

  // These are in path_prediction.cpp.
  void scatter_model(Point& point) const;
  void extrapolate_model_gradient(Index index);
  void predict_point(Index index, double lambda);
  void evaluate_with_later_points();
  void predict_solution(double lambda);

  ElasticNetLoss loss_;
  WorkingSet working_set_;
  PenalizedQuadraticSolver quadratic_solver_;
  Iterate<double> iterate_;
  MatrixView<double> gram_;

  // These have an entry for each coefficient.
  std::span<double> x_;
  std::span<double> gradient_;         ///< Of the loss.
  std::span<double> gradient_errors_;  ///< See estimate_other_gradient. They are 0 in the working set.
  std::span<double> saved_x_;
  std::span<double> direction_;  ///< All 0 between calls.
  std::span<double> product_;
  // These are in the order of the working set.
  std::span<double> model_x_;
  std::span<double> model_gradient_;
  std::span<double> diagonal_;

  /// The solutions at the previous lambdas, the current point, and the predictions for the next lambdas.
  std::array<Point, current_index + ElasticNetDimensions::max_point_count> points_{};
  std::span<const PathPoint> later_path_{};  ///< The lambdas that a pass may evaluate in advance.

  const ElasticNetOptions* options_ = nullptr;
  Status status_ = Status::converged;
  double max_lambda_ = 0;
  double lambda_ = 0;
  double screening_level_ = 0;
  double loss_value_ = 0;
  double initial_loss_ = 0;
  double eta_error_ = 0;  ///< A bound on the rounding error of eta in an ordinary row.
  bool is_fitting_null_model_ = false;
  bool is_precise_ = false;
  bool is_gradient_complete_ = false;

  bool is_hessian_stored_ = false;
  Index hessian_size_ = 0;            ///< The leading coefficients of the working set that diagonal_ and gram_ have.
  Index evaluation_count_ = 0;        ///< Since the Hessian's weights were updated.
  Index extra_evaluation_count_ = 0;  ///< Those of them after the first of each lambda.
};

}  // namespace wilks::internal
