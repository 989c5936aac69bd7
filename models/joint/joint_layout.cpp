#include "joint_layout.hpp"

#include <algorithm>
#include <array>

namespace wilks::internal::joint {
namespace {

bool is_same_matrix(const InMatrix<double>& a, const InMatrix<double>& b) {
  return a.data == b.data && a.columns == b.columns && a.row_stride == b.row_stride &&
         a.column_stride == b.column_stride;
}

bool is_same_term(const Term<double>& a, const Term<double>& b) {
  return is_same_matrix(a.values, b.values) && is_same_matrix(a.contrasts, b.contrasts) &&
         a.codes.data() == b.codes.data() && a.levels == b.levels && a.dropped == b.dropped;
}

bool is_held_or_penalized(const JointOptions& options, Index j) {
  return is_fixed(options, j) || (!options.ridge.empty() && options.ridge[j] > 0) ||
         std::ranges::any_of(options.penalties, [j](const JointPenalty& penalty) {
           return j >= penalty.first_coefficient && j - penalty.first_coefficient < penalty.matrix.columns;
         });
}

/// The center and scale that a GLM would choose for one column beside an intercept.
std::array<double, 2> choose_column_units(Data<double> data, InMatrix<double> column, bool is_centered) {
  const std::array<Term<double>, 2> terms{intercept_term<double>(), {.values = column}};
  data.x.terms = terms;
  std::array<double, 2> center{};
  std::array<double, 2> scale{};
  const std::array<double, 1> fixed_intercept{is_centered ? not_a_number<double> : 0};
  Scaling<double>{center, scale}.choose(data, fixed_intercept);
  return {center[1], scale[1]};
}

}  // namespace

Index find_shared_design(const JointData& data, Index k) {
  Index first = 0;
  while (!std::ranges::equal(data.predictors[first].x.terms, data.predictors[k].x.terms, is_same_term)) ++first;
  return first;
}

bool JointLayout::can_center(const JointOptions& options, Index design) const {
  const bool shifts_thresholds = has_thresholds && design == 0;
  if (shifts_thresholds && predictors[0].has_intercept) return false;
  return std::ranges::all_of(predictors.subspan(shifts_thresholds ? 1 : 0), [&](const Predictor& predictor) {
    if (!shifts_thresholds && predictor.shared_design != design) return true;
    return predictor.has_intercept && !is_held_or_penalized(options, predictor.first);
  });
}

void JointLayout::choose(const JointData& data, const JointOptions& options) {
  has_thresholds = options.family.distribution == JointDistribution::ordinal;
  for (Index k = 0, first = 0; k < predictors.size(); first += predictors[k++].count) {
    const Index shared = find_shared_design(data, k);
    const std::span<const Term<double>> terms = data.predictors[k].x.terms;
    predictors[k] = {first, data.predictors[k].x.columns(), shared,
                     shared < k ? predictors[shared].has_intercept : has_intercept(make_predictor_data(data, k)),
                     terms.size() == 1 && terms[0].is_dense() && !terms[0].has_values()};
  }
  std::ranges::fill(center, 0.0);
  std::ranges::fill(scale, 1.0);
  for (Index k = 0; k < predictors.size(); ++k) {
    const Predictor& predictor = predictors[k];
    if (predictor.shared_design < k) {
      std::ranges::copy(predictors[predictor.shared_design].select(center), predictor.select(center).begin());
      std::ranges::copy(predictors[predictor.shared_design].select(scale), predictor.select(scale).begin());
      continue;
    }
    const bool is_centered = can_center(options, k);
    Index first = predictor.first;
    for (const Term<double>& term : data.predictors[k].x.terms) {
      for (Index j = 0; term.is_dense() && j < term.values.columns; ++j) {
        if (predictor.has_intercept && first + j == predictor.first) continue;
        const auto units =
            choose_column_units(make_predictor_data(data, k), term.values.block(0, j, data.y.size(), 1), is_centered);
        center[first + j] = units[0];
        scale[first + j] = units[1];
      }
      first += term.columns();
    }
  }
}

void JointLayout::shift_intercepts(double sign, std::span<double> beta) const {
  double threshold_shift = 0;
  for (const Predictor& predictor : predictors) {
    double shift = 0;
    for (Index j = predictor.first; j < predictor.first + predictor.count; ++j) shift += center[j] * beta[j];
    if (predictor.has_intercept) beta[predictor.first] += sign * (shift - threshold_shift);
    if (has_thresholds && &predictor == predictors.data()) threshold_shift = shift;
  }
}

void JointLayout::standardize(std::span<double> beta) const {
  shift_intercepts(1, beta);
  for (Index j = 0; j < beta.size(); ++j) beta[j] /= scale[j];
}

void JointLayout::restore(std::span<double> beta) const {
  for (Index j = 0; j < beta.size(); ++j) beta[j] *= scale[j];
  shift_intercepts(-1, beta);
}

}  // namespace wilks::internal::joint
