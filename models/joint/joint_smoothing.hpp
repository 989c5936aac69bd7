#pragma once

#include "joint_solver.hpp"

namespace wilks::internal::joint {

/// Minus the log of the Laplace approximation to the marginal likelihood (Wood, Pya and Säfken 2016), as a function of
/// rho, the logs of the lambdas that are not given:
///
///     V(rho) = f(beta) + log|H| / 2 - log|S|+ / 2,
///
/// where beta minimizes f, and H is its Hessian there. The gradient is exact, apart from a finite difference of H along
/// d beta / d rho. The Hessian of V omits the terms from that change of H.
class SmoothingSearch : public Objective<double> {
 public:
  SmoothingSearch(const JointData& data, const JointOptions& options, Workspace& workspace);

  bool is_needed() const { return !searched_.empty(); }

  /// The solver must be at its minimum for `lambdas`. Replaces them with the best that were found, leaves the solver
  /// near the minimum for those, and returns whether the search converged.
  bool select_lambdas(JointSolver& solver, std::span<double> lambdas);

  /// The degrees of freedom that the uncertainty of those lambdas adds: tr(J Cov(rho) J' (H - S)), with J = d beta / d
  /// rho.
  double get_edf_correction() const { return edf_correction_; }

  /// The Newton iterations of all its fits.
  Index get_iteration_count() const { return iteration_count_; }

  void compute_evaluation(Iterate<double>& iterate, HessianKind hessian, double cutoff);
  static double compute_hessian_change(In<double> step);

 private:
  struct SearchedPenalty {
    Index index;
    Index first;                 ///< Its first coefficient.
    MatrixView<double> matrix;   ///< lambda S, in standardized units.
    MatrixView<double> product;  ///< `inverse_` times that.
  };

  bool fit_at(In<double> rho);
  void add_log_determinant_derivatives(double sign, Out<double> gradient);
  void add_coefficient_derivatives(Out<double> gradient);
  void add_information_change(Out<double> gradient);
  double compute_edf_correction();

  JointSolver* solver_ = nullptr;
  std::span<double> lambdas_;
  std::span<SearchedPenalty> searched_;
  Iterate<double> rho_;
  std::span<double> beta_;  ///< At the last valid point.
  std::span<bool> is_unpenalized_;
  MatrixView<double> inverse_, penalty_factor_, beta_slopes_, hessian_, hessian_factor_;
  double edf_correction_ = 0;
  Index iteration_count_ = 0;
};

}  // namespace wilks::internal::joint
