#include <algorithm>
#include <cmath>
#include <format>

#include "../../linalg/products.hpp"
#include "../../linalg/qr.hpp"
#include "../model/training_values.hpp"
#include "clusters.hpp"
#include "joint.hpp"

// The sandwich is V M V, where V is the inverse of the observed information and M is the sum of u u' over the scores u
// of rows or clusters. With M = R'R, its factor is R V. The smooths' penalty is added to M, to allow for their bias.

namespace wilks {
namespace internal {
namespace {

MatrixView<double> allocate_zero_matrix(Index row_count, Index column_count, Memory& memory) {
  return column_major(memory.zeros<double>(row_count * column_count).data(), row_count, column_count);
}

class JointSandwich {
 public:
  JointSandwich(const JointGlm& fit, InMatrix<double> row_scores) : fit_(fit), row_scores_(row_scores) {}

  /// Returns the view of all the coefficients, with the sandwich as its covariance.
  Expected<Fit> make_view(const SandwichOptions& options) {
    const auto factor = allocate_zero_matrix(count_, count_, memory_);
    Fit view = make_coefficient_view(fit_);
    view.sandwich_name = std::format("HC{}", static_cast<int>(options.kind));
    view.cluster_count = options.clusters.empty() ? factor_row_scores(factor) : factor_cluster_scores(options, factor);
    if (view.cluster_count == 1)
      return Failure{"a clustered sandwich needs at least two clusters.", Error::Code::not_determined};
    const auto cluster_count = static_cast<double>(view.cluster_count);
    double multiplier = cluster_count > 0 ? cluster_count / (cluster_count - 1) : 1;
    if (options.kind == SandwichKind::hc1)
      multiplier *= (fit_.observations - (cluster_count > 0 ? 1 : 0)) / (fit_.observations - fit_.edf);

    if (!fit_.lambdas.empty()) {
      const auto bias = allocate_zero_matrix(count_, count_, memory_);
      for (Index j = 0; j < count_; ++j) bias(j, j) = std::sqrt(fit_.ridge[j] / multiplier);
      add_rows<double>(factor, bias, scratch_);
    }

    const auto half = allocate_zero_matrix(count_, count_, memory_);
    view.sandwich_root = allocate_zero_matrix(count_, count_, view.memory);
    add_matrix_product<double>(std::sqrt(multiplier), factor,
                               clone_matrix(fit_.covariance_factor.transposed(), memory_), half, scratch_);
    add_matrix_product<double>(1, half, fit_.covariance_factor, view.sandwich_root, scratch_);
    set_covariance_from_factor(view.sandwich_root, view.covariance, view.std_errors);
    return view;
  }

 private:
  /// Adds `multiple` times the score of a row of the data to the row `target` of `sums`.
  void add_score(Index row, double multiple, MatrixView<double> sums, Index target) {
    for (Index k = 0, first = 0; k < fit_.data.predictors.size(); ++k) {
      const Design<double>& x = fit_.data.predictors[k].x;
      const Index column_count = x.columns();
      write_model_row(x, row, std::span(model_row_).first(column_count));
      for (Index j = 0; j < column_count; ++j)
        sums(target, first + j) += multiple * row_scores_(row, k) * model_row_[j];
      first += column_count;
    }
  }

  double get_frequency(Index row) const { return data_.frequencies.empty() ? 1 : data_.frequencies[row]; }

  /// Returns 0, for no clusters.
  Index factor_row_scores(MatrixView<double> factor) {
    const Index block_rows = get_qr_block_rows<double>(count_);
    std::vector<double> entries;
    for (Index first = 0; first < data_.x.rows; first += block_rows) {
      entries.assign(block_rows * count_, 0);
      const auto block = column_major(entries.data(), block_rows, count_);
      for (Index row = first; row < std::min(first + block_rows, data_.x.rows); ++row) {
        if (data_.weight(row) > 0) add_score(row, std::sqrt(get_frequency(row)), block, row - first);
      }
      add_rows<double>(factor, block, scratch_);
    }
    return 0;
  }

  /// Returns the number of clusters that have rows.
  Index factor_cluster_scores(const SandwichOptions& options, MatrixView<double> factor) {
    Memory memory;
    const auto sums = allocate_zero_matrix(options.cluster_count, count_, memory);
    std::vector<bool> has_rows(options.cluster_count);
    for (Index row = 0; row < data_.x.rows; ++row) {
      if (data_.weight(row) == 0) continue;
      add_score(row, get_frequency(row), sums, options.clusters[row]);
      has_rows[options.clusters[row]] = true;
    }
    add_rows<double>(factor, sums, scratch_);
    return static_cast<Index>(std::ranges::count(has_rows, true));
  }

  const JointGlm& fit_;
  InMatrix<double> row_scores_;
  Data<double> data_ = fit_.frame().data();
  Index count_ = fit_.coefficients.size();
  std::vector<double> model_row_ = std::vector<double>(count_);
  Memory memory_;
  Workspace scratch_ = memory_.workspace(fast_scratch_bytes<double>(count_) + Workspace::alignment);
};

Expected<JointGlm> copy_with_joint_sandwich(const JointGlm& fit, SandwichKind kind, Executor* executor) {
  if (kind > SandwichKind::hc1)
    return Failure{"HC2 and HC3 need leverages, which this model lacks. Use HC0 or HC1.", Error::Code::bad_option};
  if (!fit.sandwich_name.empty())
    return Failure{"the fit already has a sandwich covariance. Start from the original fit.", Error::Code::bad_option};
  if (fit.status == Status::not_converged) return fit.frame().format_error(fit_did_not_converge);
  Memory memory;
  JointGlm result = fit;
  result.options.executor = executor;
  const auto scores = allocate_zero_matrix(fit.frame().rows, fit.data.predictors.size(), memory);
  const auto computed =
      compute_row_scores(result, scores, memory.workspace(joint_workspace_bytes(fit.data, result.options)));
  if (!computed) return fit.frame().format_error(computed.error());
  result.options.executor = nullptr;

  JointSandwich sandwich(fit, scores);
  const auto view =
      apply_frame_clusters(fit, kind, [&](const SandwichOptions& options) { return sandwich.make_view(options); });
  if (!view) return view.error();
  result.memory = view->memory;
  result.std_errors = view->std_errors;
  result.covariance = view->covariance;
  result.covariance_factor = view->sandwich_root;
  result.sandwich_name = view->sandwich_name;
  result.cluster_count = view->cluster_count;
  return result;
}

}  // namespace
}  // namespace internal

Expected<JointGlm> with_sandwich(const JointGlm& fit, SandwichKind kind, Executor* executor) {
  return internal::catch_bad_alloc([&] { return internal::copy_with_joint_sandwich(fit, kind, executor); });
}

Expected<CovarianceMatrix> vcov(const JointGlm& fit) { return vcov(internal::make_coefficient_view(fit)); }

}  // namespace wilks
