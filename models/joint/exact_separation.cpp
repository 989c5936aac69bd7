#include "exact_separation.hpp"

#include <algorithm>

#include "modified_cholesky.hpp"

namespace wilks::internal::joint {
namespace {

Index count_separable_columns(const JointData& data, const JointFamily& family) {
  return family.is_categorical() || family.zeros == ZeroModel::hurdle ? data.get_coefficient_count() : 0;
}

double compute_margin_change(const auto& margin, In<double> direction) {
  double sum = 0;
  for (const auto& [column, value] : margin) sum += value * direction[column];
  return sum;
}

}  // namespace

ExactSeparation::ExactSeparation(const JointData& data, const JointFamily& family, Workspace& workspace)
    : solver_(count_separable_columns(data, family), workspace) {
  const Index size = count_separable_columns(data, family);
  factor_ = workspace.allocate_matrix<double>(size, size);
  target_ = workspace.allocate<double>(size);
  entries_ = workspace.allocate<Entry>(size);
  is_flat_ = workspace.allocate<bool>(size);
}

bool ExactSeparation::covers(const JointObjective& objective, Index column) {
  const JointFamily& family = objective.get_options().family;
  if (objective.penalty.columns > 0) return false;
  if (family.zeros != ZeroModel::hurdle) return family.is_categorical();
  const JointLayout::Predictor& predictor = objective.layout.predictors[family.get_zero_index()];
  return column >= predictor.first && column < predictor.first + predictor.count;
}

/// Either predictor may be no_index. An outlying margin is scaled down, which changes neither rank nor separation.
ExactSeparation::Margin ExactSeparation::make_margin(Index row, Index added_predictor,
                                                     Index subtracted_predictor) const {
  constexpr double max_entry_size = 16;
  const JointLayout& layout = objective_->layout;
  Index count = 0;
  double size = max_entry_size;
  for (const Index k : {added_predictor, subtracted_predictor}) {
    if (k == no_index) continue;
    Index first = layout.predictors[k].first;
    for (const Term<double>& term : objective_->get_data().predictors[k].x.terms) {
      for_each_term_entry(term, row, [&](Index j, double x) {
        const double z = (x - layout.center[first + j]) * layout.scale[first + j];
        if (z == 0 || objective_->is_held[first + j]) return;
        entries_[count++] = {first + j, k == added_predictor ? z : -z};
        size = larger(size, abs(z));
      });
      first += term.columns();
    }
  }
  for (Index k = 0; k < count && size > max_entry_size; ++k) entries_[k].value *= max_entry_size / size;
  return entries_.first(count);
}

void ExactSeparation::visit_finite_margins(FunctionRef<bool(Margin)> visit) const {
  const JointData& data = objective_->get_data();
  const JointFamily& family = objective_->get_options().family;
  bool should_continue = true;
  for (Index row = 0; row < data.y.size() && should_continue; ++row) {
    if (get_copy_weight(data, family, row) == 0) continue;
    const auto visit_margin = [&](Index added_predictor, Index subtracted_predictor) {
      const Margin margin = make_margin(row, added_predictor, subtracted_predictor);
      for (Index k = 0; k < directions_.columns; ++k) {
        if (compute_margin_change(margin, directions_.column(k)) > 1) return;
      }
      should_continue = should_continue && visit(margin);
    };
    if (!family.is_categorical()) {
      data.y[row] > 0 ? visit_margin(family.get_zero_index(), no_index)
                      : visit_margin(no_index, family.get_zero_index());
      continue;
    }
    const auto category = static_cast<Index>(data.y[row]);
    if (family.distribution == JointDistribution::ordinal) {
      if (category + 1 < family.category_count) visit_margin(category + 1, 0);
      if (category > 0) visit_margin(0, category);
      continue;
    }
    const auto get_logit = [](Index k) { return k == 0 ? no_index : k - 1; };
    for (Index k = 0; k < family.category_count; ++k) {
      if (k != category) visit_margin(get_logit(category), get_logit(k));
    }
  }
}

/// Factors their Gram matrix, marks its dependent columns as flat, and sets the target to their whitened sum. Returns
/// their number.
Index ExactSeparation::factor_finite_margins() {
  const MatrixView<double> gram_matrix = objective_->information;
  set_diagonal_matrix(gram_matrix, 0);
  std::ranges::fill(target_, 0.0);
  Index margin_count = 0;
  visit_finite_margins([&](Margin margin) {
    for (const Entry& right : margin) {
      target_[right.column] += right.value;
      for (const Entry& left : margin) gram_matrix(left.column, right.column) += left.value * right.value;
    }
    ++margin_count;
    return true;
  });
  const auto is_excluded = [this](Index j) { return objective_->is_held[j] || !covers(*objective_, j); };
  for (Index j = 0; j < is_flat_.size(); ++j) is_flat_[j] = is_excluded(j);
  skip_dependent_columns(gram_matrix, aliasing_tolerance, 0, is_flat_, factor_);
  for (Index j = 0; j < is_flat_.size(); ++j) is_flat_[j] = is_flat_[j] && !is_excluded(j);
  solve_upper_transposed<double>(factor_, target_);
  return margin_count;
}

bool ExactSeparation::decide(const JointObjective& objective) {
  objective_ = &objective;
  const auto add_violated_margins = [this](ActiveSetSolver<double>& solver) {
    double error = estimate_product_error<double>(solver.get_step());
    visit_finite_margins([&](Margin margin) {
      if (compute_margin_change(margin, solver.get_step()) >= -error) return true;
      std::ranges::fill(solver.get_normal(), 0.0);
      for (const auto& [column, value] : margin) solver.get_normal()[column] = value;
      solver.add_constraint(0);
      error = estimate_product_error<double>(solver.get_step());
      return solver.is_feasible();
    });
  };
  solver_.set_max_pass_count(500);
  const Index size = target_.size();
  for (Index count = 0; count <= size; ++count) {
    directions_ = objective.factor.block(0, 0, size, count);
    const Index margin_count = factor_finite_margins();
    if (margin_count == 0) return true;
    const QpStatus status = solver_.solve(factor_, target_, add_violated_margins, margin_count, 0.5);
    if (status != QpStatus::feasible || count == size) return status == QpStatus::infeasible;

    // The least change that counts as divergence is far above rounding. Margins that change less are found next time.
    const In<double> direction = solver_.get_step();
    const double typical_change = solver_.get_norm() / sqrt(static_cast<double>(margin_count));
    const double unit =
        larger(epsilon_to<double>(1, 3) * typical_change, 64 * estimate_product_error<double>(direction));
    for (Index j = 0; j < size; ++j) objective.factor(j, count) = direction[j] / unit;
  }
  return false;
}

void ExactSeparation::write_null_vector(Index column, Out<double> vector) const {
  compute_null_vector<double>(factor_, column, vector);
}

}  // namespace wilks::internal::joint
