#pragma once

#include <optional>
#include <utility>

#include "deviance_scale.hpp"
#include "penalties.hpp"
#include "posterior.hpp"

namespace wilks::internal::additive {

/// The REML criterion near one fit, as a function of t, the change in each log lambda. It needs no rows.
///
/// The log-likelihood is approximated as quadratic. The coefficients that its penalties do not reach are integrated
/// out, unless that would fill in the levels of an eliminated factor. The rest are scaled so that their current penalty
/// is the identity, of which penalty k has the diagonal part F_k. Let b be their estimate, K their posterior precision,
/// g the covariance times the gradient of log |Z'WZ + S|, and L = I + sum (exp t_k - 1) F_k. Then they move to
/// x = (K - I + L)^-1 K b, and the criterion changes by
///
///     scale.compute_increase(b'(L - I) x) + log |K - I + L| - log |K| - log |L| + g' K (x - b).
///
/// The last term is the change of log |Z'WZ + S| with W, to first order. With it, the gradient at t = 0 is exact.
template <Scalar T>
class LocalReml {
 public:
  constexpr LocalReml(Index penalty_count, const BorderedSize& size, Workspace& workspace)
      : change(workspace.allocate<T>(penalty_count)),
        information_(size, workspace),
        inverse_(size, true, workspace),
        positions_(workspace.allocate<Index>(size.get_total_count())),
        starts_(workspace.allocate<Index>(penalty_count)),
        initial_lambdas_(workspace.allocate<T>(penalty_count)),
        hessian_(workspace.allocate_matrix<T>(penalty_count, penalty_count)) {
    for (std::span<T>* const array : {&units_, &estimate_, &determinant_gradient_, &shifted_estimate_,
                                      &precision_times_estimate_, &precision_times_gradient_, &solved_gradient_,
                                      &fixed_fractions_, &inverse_ridge_, &ridge_, &part_, &vector_, &product_, &sums_})
      *array = workspace.allocate<T>(size.get_total_count());
    for (std::span<T>* const array :
         {&gradient_, &penalty_values_, &ranks_, &shrinkage_, &initial_shrinkage_, &step_, &trial_})
      *array = workspace.allocate<T>(penalty_count);
  }

  /// The range of t in which K - I + L keeps enough digits to locate a minimum approximately.
  static T get_min_change() { return log(epsilon_to<T>(4, 5)); }
  static T get_max_change() { return -log(epsilon<T>); }

  /// Sets up the model, as every other method requires. `ridge` is in the units of the penalties, and
  /// `determinant_gradient` is g in the posterior's order. False if the covariance is not positive definite.
  bool prepare(const Posterior<T>& posterior, In<T> ridge, In<T> determinant_gradient, Workspace scratch);

  /// The change in the criterion from 0 to t, or NaN where rounding hides it.
  T evaluate(In<T> t);

  /// Sets `change` to a local minimum within `radius` of 0. Returns the decrease in the criterion.
  T minimize(T radius);
  /// The same from the present `change`, over the whole range of t.
  T minimize_from_change();

  /// Writes the change in the penalty's gradient at the last minimum, in the posterior's order.
  void write_gradient_change(Out<T> gradient_change) const;

  /// The largest change in the degrees of freedom that any penalty removes, at the last minimum.
  T get_max_edf_change() const;

  /// The least and greatest t at which penalty k on some coefficient equals its information.
  std::pair<T, T> get_transition_range(Index k) const;

  struct Derivatives {
    std::span<const T> gradient;
    InMatrix<T> hessian;
  };
  /// At t = 0. They are valid until the next call or minimization.
  Derivatives compute_derivatives();

  // The caller sets these before prepare.
  std::span<const DiagonalPenalty<T>> penalties{};
  DevianceScale<T> scale{};
  T deviance = 0;  ///< With the penalty.

  std::span<T> change;

 private:
  void select_coefficients(const Posterior<T>& posterior, In<T> ridge);
  bool load_precision(const Posterior<T>& posterior);
  /// Returns the nonzero range of exp(t) F_k, which is valid until the next call.
  In<T> compute_part(Index k, T t) const;
  T minimize_newton();
  void differentiate();
  void set_hessian_column(Index k, T precision);
  void choose_step();
  std::optional<T> search_line(T best);
  bool is_at_bound(Index k) const;

  BorderedMatrix<T> information_;  ///< K - I.
  BorderedInverse<T> inverse_;     ///< G = (K - I + L)^-1.
  std::span<Index> positions_;     ///< Of each coefficient in the posterior.
  std::span<Index> starts_;        ///< Of each penalty among the coefficients.
  std::span<T> initial_lambdas_;
  MatrixView<T> hessian_;
  std::span<T> units_, estimate_, determinant_gradient_, shifted_estimate_;             ///< The scale, b, g and x.
  std::span<T> precision_times_estimate_, precision_times_gradient_, solved_gradient_;  ///< K b, K g and G K g.
  std::span<T> fixed_fractions_, ridge_;                                                ///< I - sum F_k, and L.
  std::span<T> inverse_ridge_;  ///< One over the current ridge in the units of the penalties, or 0 where it is 0.
  std::span<T> part_, vector_, product_, sums_;  ///< Scratch.
  std::span<T> gradient_, penalty_values_, ranks_, shrinkage_, initial_shrinkage_, step_, trial_;
  T lower_bound_ = 0, upper_bound_ = 0;  ///< Of each t.
  T deviance_change_ = 0;
  T initial_log_determinant_ = 0;  ///< log |K|.
  Workspace scratch_{};
};

}  // namespace wilks::internal::additive
