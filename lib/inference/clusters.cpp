#include "clusters.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "../../linalg/cholesky.hpp"
#include "../../models/regression/covariance.hpp"
#include "../../models/regression/factored_errors.hpp"
#include "../formula/cluster_terms.hpp"
#include "../formula/evaluator.hpp"

// With clusters in two dimensions a and b, V = V_a + V_b - V_ab, where the last is clustered by their combinations
// (Cameron, Gelbach and Miller 2011). Each of the three has its own small-sample multiplier.

namespace wilks::internal {
namespace {

Expected<Fit> apply_cluster_variable(const Model& model, Expression variable, SandwichKind kind,
                                     SandwichFunction apply) {
  const formulas::Evaluator evaluator(model.table(), true);
  if (const auto resolved = evaluator.resolve_names(variable); !resolved) return resolved.error();
  const auto values = evaluator.evaluate_factor(variable);
  if (!values) return values.error();
  const Frame& frame = model.frame();
  const auto codes =
      formulas::generate_vector(frame.rows, [&](Index row) { return values->code(frame.table_row(row)); });
  return apply({kind, codes, values->levels.size()});
}

/// Sets `root` to the Cholesky factor of V_a + V_b + multiple * V_ab, and returns whether that is positive definite.
bool factor_two_way_covariance(const Fit& a, const Fit& b, const Fit& both, double multiple, MatrixView<double> root) {
  Memory memory;
  const Workspace scratch = memory.workspace(fast_scratch_bytes<double>(root.columns) + Workspace::alignment);
  set_diagonal_matrix(root, 0);
  add_cross_product<double>(a.sandwich_root, {}, root, scratch);
  add_cross_product<double>(b.sandwich_root, {}, root, scratch);
  const std::span<bool> is_skipped =
      memory.workspace(root.columns + 2 * Workspace::alignment).allocate<bool>(root.columns);
  for (Index j = 0; j < root.columns; ++j) is_skipped[j] = root(j, j) == 0;
  add_cross_product<double>(both.sandwich_root, std::vector(root.rows, multiple), root, scratch);
  const bool is_definite = cholesky(root, is_skipped, scratch);
  for (Index j = 0; j < root.columns; ++j) std::ranges::fill(root.column(j).subspan(j + 1), 0.0);
  return is_definite;
}

/// Overwrites the arrays of `both`, which no other fit shares. A negative variance gives a standard error of NaN.
Fit combine_cluster_dimensions(const Fit& a, const Fit& b, Fit both) {
  const Index count = both.coefficients.size();
  both.cluster_count = std::min(a.cluster_count, b.cluster_count);
  if (both.factored_covariance && both.factored_covariance->is_sandwich) {
    both.memory.retain(std::make_shared<std::array<Memory, 2>>(std::array{a.memory, b.memory}));
    both.factored_covariance->multiplier *= -1;
    both.factored_covariance->next = a.factored_covariance;
    a.factored_covariance->next = b.factored_covariance;
    update_factored_errors(both);
  }
  if (both.sandwich_root.rows == 0) return both;
  const auto root = column_major(both.memory.zeros<double>(count * count).data(), count, count);
  if (!factor_two_way_covariance(a, b, both, -1, root)) factor_two_way_covariance(a, b, both, 0, root);
  both.sandwich_root = root;
  for (Index j = 0; j < count; ++j) {
    for (Index i = 0; i < count; ++i)
      both.covariance(i, j) = a.covariance(i, j) + b.covariance(i, j) - both.covariance(i, j);
    both.std_errors[j] = sqrt(both.covariance(j, j));
  }
  set_undefined_covariances_to_nan<double>(both.std_errors, both.covariance);
  return both;
}

}  // namespace

Expected<Fit> copy_with_frame_clusters(const Fit& fit, SandwichKind kind, Executor* executor,
                                       std::span<const Code> positions) {
  return apply_frame_clusters(fit, kind, [&](SandwichOptions options) {
    std::vector<Code> sorted_codes(options.clusters.empty() ? 0 : positions.size());
    for (Index row = 0; row < sorted_codes.size(); ++row) sorted_codes[positions[row]] = options.clusters[row];
    if (!sorted_codes.empty()) options.clusters = sorted_codes;
    return copy_with_sandwich(fit, options, executor);
  });
}

Expected<Fit> apply_frame_clusters(const Model& model, SandwichKind kind, SandwichFunction apply) {
  const std::vector<Expression> variables = formulas::split_cluster_list(model.frame_options().cluster);
  if (variables.size() > 2) {
    return Failure{
        std::format("cluster has {} variables, but clusters can have at most two dimensions.", variables.size()),
        Error::Code::bad_option};
  }
  auto both = apply({kind, model.frame().cluster_codes, model.frame().clusters});
  if (!both || variables.empty()) return both;
  const auto a = apply_cluster_variable(model, variables[0], kind, apply);
  if (!a) return a.error();
  const auto b = apply_cluster_variable(model, variables[1], kind, apply);
  if (!b) return b.error();
  return combine_cluster_dimensions(*a, *b, *both);
}

bool has_conservative_root(const Fit& fit) {
  const Index count = fit.sandwich_root.rows;
  if (formulas::split_cluster_list(fit.frame_options().cluster).empty()) return false;
  if (fit.factored_covariance) return fit.factored_covariance->multiplier < 0;
  for (Index j = 0; j < count; ++j) {
    std::vector<double> row(count), image(count);
    row[j] = 1;
    fit.estimate.scaling.standardize_row(row);
    add_product<double>(fit.sandwich_root, row, image);
    if (!is_nan(fit.coefficients[j]) && !(norm<double>(image) <= (1 + 1e-6) * fit.std_errors[j])) return true;
  }
  return false;
}

}  // namespace wilks::internal
