// A shape is a set of linear constraints g'b >= 0 on the coefficients b of one smooth. Newton's method minimizes the
// penalized deviance, and each step solves its quadratic model under those constraints.
//
// The other coefficients are eliminated from that quadratic program. Let d be the unconstrained step, and R'R the block
// of H^-1 that belongs to b. A further change R'u of b costs |u|^2 / 2 if the others follow it optimally, so u is the
// projection of 0 on a polyhedron, whose dimension is only that of b.

#include "shape_constraints.hpp"

#include <algorithm>

#include "../../linalg/cholesky.hpp"
#include "../../linalg/triangular.hpp"
#include "../solvers/newton.hpp"

namespace wilks::internal::additive {
namespace {

template <Scalar T>
bool has_shape(const FittedSmooth<T>& smooth) {
  return smooth.shape != SplineShape::unconstrained;
}

/// Calls visit(first, weights) for each constraint, which is on the B-spline coefficients from `first`. A natural
/// spline has f'' = 0 at the end knots, so the first and last constraint of either kind would be redundant.
template <Scalar T, class Visit>
void for_each_shape_constraint(const FittedSmooth<T>& smooth, const Visit& visit) {
  const In<T> knots = smooth.basis.knots;
  if (is_monotone(smooth.shape)) {
    constexpr T difference[] = {-1, 1};
    for (Index j = 1; j < knots.size(); ++j) visit(j, In<T>(difference));
    return;
  }
  for (Index j = 1; j + 1 < knots.size(); ++j) {
    const std::array<T, 4> curvatures = KnotInterval<T>(knots, j).curvatures(knots[j], knots.back() - knots.front());
    visit(j, In<T>(curvatures));
  }
}

template <Scalar T>
class ShapeSolver {
 public:
  ShapeSolver(GamFit<T>& fit, WarmStartFitter<T>& fitter, Index constrained_count, Workspace& scratch)
      : fit_(fit),
        objective_(fitter.objective),
        iterate_(fitter.iterate),
        arrays_(constrained_count, fit.coefficients.size(), scratch) {}

  void list_columns() {
    Index count = 0;
    for (const FittedSmooth<T>& smooth : fit_.smooths) {
      for (Index j = 0; has_shape(smooth) && j < smooth.coefficient_count; ++j)
        arrays_.columns[count++] = smooth.first_coefficient + j;
    }
  }

  bool is_feasible() {
    bool is_violated = false;
    std::ranges::fill(arrays_.change, T(0));
    for_each_violation([&](T /*slack*/) { is_violated = true; });
    return !is_violated;
  }

  /// Returns whether it converged.
  bool solve() {
    objective_.exclude_unestimated_columns();
    objective_.invalidate_hessian();
    if (!iterate_.evaluate(objective_, HessianKind::exact) || !find_feasible_point()) return false;
    const auto constrain = [this](Iterate<T>& /*iterate*/) { return constrain_step(); };
    iterate_.iteration_count = 0;
    const MinimizerOptions<T> options{.max_iterations = fit_.options.max_iterations,
                                      .typical_size = objective_.likelihood.get_constant_model().eta_scale,
                                      .constrain_step = constrain};
    const Termination termination = minimize(objective_, options, iterate_);
    fit_.iterations += iterate_.iteration_count + 1;
    if (termination != Termination::converged) return false;
    record_constraint_df();
    iterate_.apply_step();
    return true;
  }

 private:
  /// For each constraint that x + change violates by more than rounding, writes g to `normal` and calls visit(slack).
  template <class Visit>
  void for_each_violation(const Visit& visit) {
    Index offset = 0;
    for (const FittedSmooth<T>& smooth : fit_.smooths) {
      if (!has_shape(smooth)) continue;
      for_each_shape_constraint(smooth, [&](Index first, In<T> weights) {
        std::ranges::fill(arrays_.normal, T(0));
        T slack = 0, size = 0;
        for (Index j = 0; j < smooth.coefficient_count; ++j) {
          const Index column = smooth.first_coefficient + j;
          const T scale = splines::get_shape_sign<T>(smooth.shape) * fit_.estimate.scaling.scale[column];
          const T x = iterate_.x[column], change = arrays_.change[offset + j];
          T& entry = arrays_.normal[offset + j];
          for (Index k = 0; k < weights.size(); ++k) entry += scale * weights[k] * smooth.basis.contrasts(first + k, j);
          slack += entry * (x + change);
          size += abs(entry) * (abs(x) + abs(change));
        }
        if (slack < -4 * epsilon<T> * size) visit(slack);
      });
      offset += smooth.coefficient_count;
    }
  }

  /// Sets `solution` to H^-1 right_side.
  void solve_right_side() {
    copy_vector<T>(arrays_.right_side, arrays_.solution);
    objective_.solve(arrays_.solution);
  }

  void factor_covariance_block() {
    const Index count = arrays_.columns.size();
    for (Index j = 0; j < count; ++j) {
      std::ranges::fill(arrays_.right_side, T(0));
      arrays_.right_side[arrays_.columns[j]] = 1;
      solve_right_side();
      for (Index i = 0; i < count; ++i) arrays_.root(i, j) = arrays_.solution[arrays_.columns[i]];
    }
    cholesky<T>(arrays_.root, {}, Workspace{arrays_.cholesky_scratch});  // An aliased coefficient gets a row of zeros.
  }

  /// Sets `change` to d + R'u.
  void update_change() {
    for (Index j = 0; j < arrays_.columns.size(); ++j) {
      arrays_.change[j] = iterate_.step[arrays_.columns[j]] +
                          dot<T>(arrays_.root.column(j).first(j + 1), arrays_.projection.point().first(j + 1));
    }
  }

  /// Finds u, and returns whether that succeeded.
  bool project_step() {
    using Change = typename Projection<T>::Change;
    const Out<T> normal = arrays_.normal;
    std::ranges::fill(normal, T(0));
    arrays_.projection.set_target(normal);
    update_change();
    bool has_moved = true, is_infeasible = false;
    for (Index pass = 0; has_moved && !is_infeasible; ++pass) {
      if (pass > 100 + 10 * normal.size()) return false;
      has_moved = false;
      for_each_violation([&](T slack) {
        for (Index i = 0; i < normal.size(); ++i) {  // Replaces g with R g.
          normal[i] *= arrays_.root(i, i);
          for (Index j = i + 1; j < normal.size(); ++j) normal[i] += arrays_.root(i, j) * normal[j];
        }
        const In<T> point = arrays_.projection.point();
        if (-slack <= 16 * epsilon<T> * norm<T>(normal) * norm<T>(point)) return;  // The rounding error of R'u.
        const Change change = arrays_.projection.add_constraint(normal, dot<T>(normal, point) - slack);
        has_moved |= change == Change::moved;
        is_infeasible |= change == Change::infeasible;
        update_change();
      });
    }
    return !is_infeasible;
  }

  /// Adds R^-1 u to the constrained entries of `right_side`. H^-1 times that is the change of the whole model.
  void add_multipliers(In<T> u) {
    copy_vector<T>(u, arrays_.normal);
    solve_upper<T>(arrays_.root, arrays_.normal);
    for (Index j = 0; j < u.size(); ++j) arrays_.right_side[arrays_.columns[j]] += arrays_.normal[j];
  }

  /// Replaces the iterate's Newton step and its decrement with the constrained ones.
  bool constrain_step() {
    factor_covariance_block();
    if (!project_step()) return false;
    copy_vector<T>(iterate_.negative_gradient, arrays_.right_side);
    add_multipliers(arrays_.projection.point());
    solve_right_side();
    copy_vector<T>(arrays_.solution, iterate_.step);
    for (Index j = 0; j < arrays_.columns.size(); ++j) iterate_.step[arrays_.columns[j]] = arrays_.change[j];

    // The gradient does not vanish at the optimum, so it magnifies the rounding error of the step.
    Evaluation<T>& evaluation = iterate_.evaluation;
    evaluation.decrement_error +=
        16 * (epsilon<T> * evaluation.decrement + sqrt(evaluation.decrement) * sqrt(evaluation.decrement_error));
    evaluation.decrement = larger(dot<T>(arrays_.right_side, arrays_.solution), T(0));
    return true;
  }

  /// A whole constrained step ends at a feasible point. It is halved while it leaves the domain of the mean.
  bool find_feasible_point() {
    for (int attempt = 0; attempt < 50 && constrain_step(); ++attempt) {
      copy_vector<T>(iterate_.x, iterate_.previous_x);
      copy_vector<T>(iterate_.step, iterate_.displacement);
      T length = 1;
      for (; length > epsilon<T>; length /= 2) {
        copy_vector<T>(iterate_.previous_x, iterate_.x);
        add_multiple<T>(length, iterate_.displacement, iterate_.x);
        if (iterate_.evaluate(objective_, HessianKind::exact)) break;
      }
      if (length == 1 || !iterate_.is_valid()) return length == 1;
    }
    return false;
  }

  /// Holding the active constraints subtracts w w' from H^-1 for each of an orthonormal set of directions w, and so
  /// subtracts the diagonal of w w' (H - S) from the coefficients' degrees of freedom.
  void record_constraint_df() {
    for (Index k = 0; k < arrays_.projection.constraint_count(); ++k) {
      std::ranges::fill(arrays_.right_side, T(0));
      add_multipliers(arrays_.projection.get_basis_vector(k));
      solve_right_side();
      for (FittedSmooth<T>& smooth : fit_.smooths) {
        for (Index j = smooth.first_coefficient; j < smooth.first_coefficient + smooth.coefficient_count; ++j) {
          const T w = arrays_.solution[j], scale = fit_.estimate.scaling.scale[j];
          smooth.constraint_df += w * (arrays_.right_side[j] - fit_.options.ridge[j] * scale * scale * w);
        }
      }
    }
  }

  GamFit<T>& fit_;
  BlockedObjective<T>& objective_;
  Iterate<T>& iterate_;
  ShapeArrays<T> arrays_;
};

/// A shape cannot constrain a coefficient that has no estimate, unless that is a line, which is convex and concave.
template <Scalar T>
Result<void> check_shape_roles(const GamFit<T>& fit, const FittedSmooth<T>& smooth) {
  for (Index j = 0; j < smooth.coefficient_count; ++j) {
    const Role role = fit.estimate.roles[smooth.first_coefficient + j];
    if (role == Role::estimated || (j == 0 && role == Role::aliased && !is_monotone(smooth.shape))) continue;
    return Error{Error::Code::not_determined,
                 role == Role::aliased
                     ? "a shape cannot be imposed, since other terms are collinear with this smooth: remove them"
                     : "a shape cannot be imposed, since this smooth separates the response and has no finite estimate",
                 no_index, fit.smooths.front().first_coefficient + smooth.term};
  }
  return {};
}

}  // namespace

template <Scalar T>
Result<void> apply_shape_constraints(GamFit<T>& fit, WarmStartFitter<T>& fitter, Workspace scratch) {
  Index constrained_count = 0;
  for (const FittedSmooth<T>& smooth : fit.smooths) {
    if (!has_shape(smooth)) continue;
    if (const Result<void> checked = check_shape_roles(fit, smooth); !checked) return checked;
    constrained_count += smooth.coefficient_count;
  }
  if (constrained_count == 0 || fit.status == Status::not_converged) return {};
  ShapeSolver<T> solver(fit, fitter, constrained_count, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  solver.list_columns();
  if (solver.is_feasible()) return {};

  const bool is_converged = solver.solve();
  if (!fitter.iterate.evaluate(fitter.objective, HessianKind::gauss_newton)) {
    return make_error(Error::Code::not_determined,
                      "the fit with these shapes reached a bound of the mean: use the family's default link");
  }
  fit.estimate.is_on_boundary = false;
  if (fit.status == Status::boundary) fit.status = Status::converged;
  if (!is_converged) fit.status = Status::not_converged;
  return {};
}

template Result<void> apply_shape_constraints(GamFit<float>&, WarmStartFitter<float>&, Workspace);
template Result<void> apply_shape_constraints(GamFit<double>&, WarmStartFitter<double>&, Workspace);

}  // namespace wilks::internal::additive
