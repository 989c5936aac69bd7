#include <algorithm>
#include <cmath>

#include "../../linalg/qr.hpp"
#include "../../models/additive/significance.hpp"
#include "joint.hpp"

namespace wilks {
namespace internal {
namespace {

/// Sets `factor` to R, where R'R is the cross product of the smooth's columns over the observations.
void factor_smooth_columns(const JointGlm::Source& source, const FittedSmooth<double>& smooth,
                           MatrixView<double> factor, Workspace scratch) {
  const Data<double> data = source.model->frame().data();
  const Design<double> design{data.x.rows, {&source.design->smooths[smooth.term].term, 1}};
  const Index block_rows = get_qr_block_rows<double>(factor.columns);
  std::vector<double> values(design.columns()), entries;
  for (Index first = 0; first < design.rows; first += block_rows) {
    entries.assign(block_rows * factor.columns, 0);
    const auto block = column_major(entries.data(), block_rows, factor.columns);
    for (Index row = first; row < std::min(first + block_rows, design.rows); ++row) {
      write_model_row(design, row, values);
      const double root_weight = std::sqrt(data.weight(row));
      for (Index j = 0; j < block.columns; ++j)
        block(row - first, j) = root_weight * values[smooth.group * block.columns + j];
    }
    add_rows<double>(factor, block, scratch);
  }
}

/// Gives the core's test an additive model that has only this smooth.
Test<double> test_joint_smooth(const JointGlm& fit, const JointGlm::Source& source, FittedSmooth<double> smooth) {
  const Index first = std::exchange(smooth.first_coefficient, 0), count = smooth.coefficient_count;
  Memory memory;
  const Workspace scratch =
      memory.workspace(get_required_bytes<additive::TestArrays<double>>(count) + fast_scratch_bytes<double>(count));
  GamFit<double> alone;
  alone.status = fit.status;
  alone.options.family = poisson();  // Its dispersion is known.
  alone.cluster_count = fit.cluster_count;
  alone.options.ridge = alone.estimate.scaling.scale = memory.zeros<double>(count);  // The factor has no penalty.
  alone.estimate.beta = fit.finite_coefficients.subspan(first, count);
  alone.estimate.roles = fit.roles.subspan(first, count);
  alone.estimate.augmented_factor = column_major(memory.zeros<double>(count * count).data(), count, count);
  factor_smooth_columns(source, smooth, alone.estimate.augmented_factor, scratch);
  alone.sandwich_root = fit.covariance_factor.block(0, first, fit.covariance_factor.rows, count);
  return additive::test_smooth<double>(alone, smooth, {}, scratch);
}

}  // namespace
}  // namespace internal

SmoothTests test_smooths(const JointGlm& fit) {
  SmoothTests result;
  for (const JointGlm::Source& source : fit.sources) {
    if (source.smooths.empty()) continue;
    for (const std::string& label : internal::list_smooth_labels(source.model->frame().recipe))
      result.labels.push_back(source.prefix + label);
    for (FittedSmooth<double> smooth : source.smooths) {
      if (!smooth.basis.is_random()) smooth.test = internal::test_joint_smooth(fit, source, smooth);
      result.smooths.push_back(smooth);
    }
  }
  return result;
}

Expected<std::vector<TermCurve>> curves(const JointGlm& fit, const CurveOptions& options) {
  const auto model = without_rows(fit);
  if (!model) return model.error();
  std::vector<TermCurve> all;
  for (const JointGlm::Source& source : fit.sources) {
    if (source.smooths.empty()) continue;
    RegressionPredictor predictor = std::get<JointPredictor>(model->predictor).estimates;
    predictor.recipe = source.model->frame().recipe;
    for (const FittedSmooth<double>& smooth : source.smooths) {
      if (smooth.group == 0) predictor.smooths.push_back(smooth.basis);
    }
    auto part = curves(SavedModel{.predictor = std::move(predictor)}, options);
    if (!part) return part;
    for (TermCurve& curve : *part) curve.term.insert(0, source.prefix);
    all.append_range(*part);
  }
  return all;
}

}  // namespace wilks
