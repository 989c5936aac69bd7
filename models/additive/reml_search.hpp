#pragma once

#include "determinant_gradient.hpp"
#include "local_reml.hpp"
#include "penalized_fit.hpp"

namespace wilks::internal::additive {

/// Chooses the smoothing parameters by restricted maximum likelihood.
///
/// The penalty beta'S beta is a normal prior on the penalized coefficients. With every coefficient integrated out by
/// Laplace's method, minus twice the log-likelihood is, apart from terms in the dispersion alone,
///
///     (deviance + beta'S beta) / dispersion + log |Z'WZ + S| - log |S|,
///
/// at the penalized optimum and with the observed W (Wood, 2011). Each round minimizes a LocalReml within a trust
/// region, and then refits. So the rows are passed over a few times a round, and a few rounds are enough.
template <Scalar T>
class RemlSearch : public PenalizedFit<T> {
 public:
  using PenalizedFit<T>::fitter;
  using PenalizedFit<T>::refit;

  constexpr RemlSearch(const Shape& shape, const SearchSize& size, Workspace& workspace)
      : PenalizedFit<T>(shape, workspace),
        posterior(shape, workspace),
        local_model(size.penalty_count, size.model, workspace),
        determinant_gradient_(workspace.allocate<T>(get_bordered_size(shape).get_total_count())),
        saved_beta_(workspace.allocate<T>(shape.columns)),
        gradient_(workspace.allocate<T>(size.penalty_count)),
        hessian_(workspace.allocate_matrix<T>(size.penalty_count, size.penalty_count)) {}

  /// Their ridge is the array that the fit's options refer to.
  void bind(const Penalties<T>& model_penalties) {
    penalties = model_penalties;
    local_model.penalties = penalties.estimated;
  }

  /// Moves the lambdas to a local minimum. False if none was reached.
  bool find_local_minimum();

  /// The Hessian of the criterion by the log lambdas, at the minimum that has been reached.
  MatrixView<T> compute_hessian();

  /// Refits, after a change of the family's parameter. False if no optimum was reached.
  bool refit_for_family();

  /// The criterion with the saturated likelihood in it, which is comparable between values of that parameter.
  T compute_family_criterion();

  /// Whether there are so few rows that refits are cheap, and that the LocalReml is only a coarse approximation.
  bool is_small_sample() const { return fitter.objective.likelihood.get_response().observation_count < 2000; }

  /// How the dispersion enters the criterion at the minimum that has been reached, and its estimate there.
  const DevianceScale<T>& get_scale() const { return local_model.scale; }
  T get_dispersion() const { return local_model.scale.dispersion(local_model.deviance); }

  Posterior<T> posterior;  ///< Scratch, between calls.

 protected:
  static constexpr T tolerance = epsilon_to<T>(2, 5);

  /// The parts of the criterion at a fit.
  struct RemlTerms {
    T deviance;
    T determinants;
  };

  T compute_decrease(const RemlTerms& from, const DevianceScale<T>& scale) const;
  T estimate_criterion_error() const;
  RemlTerms compute_reml_terms() const;
  bool prepare_model(LocalReml<T>& model);
  void move_coefficients();
  void scale_lambdas(T direction);

  Penalties<T> penalties{};
  LocalReml<T> local_model;

 private:
  T try_step(T predicted_decrease);
  bool reject_step();
  bool refit_at_change(Index k, T change);
  T get_max_step() const;
  bool build_local_model(Index stride);
  T residual_df();

  std::span<T> determinant_gradient_, saved_beta_, gradient_;
  MatrixView<T> hessian_;
};

}  // namespace wilks::internal::additive
