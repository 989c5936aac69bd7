#include "covariance.hpp"

#include <format>

#include "../../linalg/products.hpp"
#include "../../models/additive/gam_inference.hpp"
#include "../../models/regression/covariance.hpp"
#include "../../models/regression/factored_errors.hpp"
#include "../formula/cluster_terms.hpp"
#include "../formula/limits.hpp"
#include "clusters.hpp"
#include "saved_coefficients.hpp"

namespace wilks {
namespace {

Result<void> apply_sandwich(Fit& fit, const SandwichOptions& options) {
  Workspace workspace = fit.memory.workspace(sandwich_workspace_bytes<double>(fit, options.cluster_count));
  return use_sandwich(fit, options, workspace);
}

Result<void> apply_sandwich(Gam& fit, const SandwichOptions& options) {
  fit.smooths = fit.memory.copy<FittedSmooth<double>>(fit.smooths);
  Workspace workspace = fit.memory.workspace(additive_sandwich_workspace_bytes<double>(fit, options.cluster_count));
  return use_additive_sandwich(fit, options, workspace);
}

template <class Fitted>
Expected<Fitted> replace_covariance(Fitted fit, const SandwichOptions& options, Executor* executor) {
  // Copies of a fit share their arrays, so clone those that will be modified.
  const Index columns = fit.covariance.columns;
  Memory& memory = fit.memory;
  fit.std_errors = memory.copy<double>(fit.std_errors);
  fit.covariance.data = memory.copy<double>({fit.covariance.data, columns * columns}).data();

  fit.options.executor = executor;
  const auto outcome = apply_sandwich(fit, options);
  if (!outcome) return fit.frame().format_error(outcome.error());
  fit.options.executor = nullptr;
  fit.sandwich_name = std::format("HC{}", static_cast<int>(options.kind));
  return fit;
}

/// The leading block of `covariance`, with a row for each name.
Expected<CovarianceMatrix> copy_named_block(const std::vector<std::string>& names, InMatrix<double> covariance) {
  return internal::catch_bad_alloc([&]() -> Expected<CovarianceMatrix> {
    const Index count = names.size();
    CovarianceMatrix result{names, std::vector<double>(count * count)};
    copy_matrix<double>(covariance.block(0, 0, count, count), row_major(result.entries.data(), count, count));
    return result;
  });
}

Expected<void> check_covariance_size(Index count) {
  if (count <= internal::formulas::max_coefficient_count) return {};
  return Failure{
      std::format("the model has {} coefficients, and the limit for a whole covariance matrix is {}. Use the "
                  "standard errors, or test a hypothesis.",
                  count, internal::formulas::max_coefficient_count)};
}

Expected<CovarianceMatrix> compute_fit_covariance(const std::vector<std::string>& names, const GlmFit<double>& fit) {
  if (!fit.factored_covariance) return copy_named_block(names, fit.covariance);
  const Index count = fit.coefficients.size();
  if (const auto checked = check_covariance_size(count); !checked) return checked.error();
  return internal::catch_bad_alloc([&] {
    Memory memory;
    const auto covariance = column_major(memory.zeros<double>(count * count).data(), count, count);
    copy_covariance(fit, covariance, memory.workspace(fast_scratch_bytes<double>(count)));
    return copy_named_block(names, covariance);
  });
}

Expected<CovarianceMatrix> compute_saved_covariance(const SavedModel& model) {
  const auto saved = internal::restore_coefficients(model);
  if (!saved) return saved.error();
  const RegressionPredictor& predictor = *saved->predictor;
  const Index count = saved->values.size();
  if (const auto checked = check_covariance_size(count); !checked) return checked.error();
  Memory memory;
  const auto covariance = column_major(memory.zeros<double>(count * count).data(), count, count);
  std::vector<double> defined_values(count, not_a_number<double>);
  if (internal::has_covariance(predictor)) {
    const Workspace scratch = memory.workspace(fast_scratch_bytes<double>(count));
    if (predictor.factored_covariance) {
      predictor.factored_covariance->write_dense(covariance, scratch);
    } else {
      add_cross_product<double>(predictor.root, {}, covariance, scratch);
    }
    mirror_upper(covariance);
    internal::restore_covariance(predictor.scaling, covariance);
    defined_values = saved->values;
  }
  internal::set_undefined_covariances_to_nan<double>(defined_values, covariance);
  return copy_named_block(saved->names, covariance);
}

}  // namespace

Expected<Fit> internal::copy_with_sandwich(const Fit& fit, const SandwichOptions& options, Executor* executor) {
  return replace_covariance(fit, options, executor);
}

Expected<Fit> with_sandwich(const Fit& fit, SandwichKind kind, Executor* executor) {
  return internal::catch_bad_alloc([&] { return internal::copy_with_frame_clusters(fit, kind, executor); });
}

Expected<Gam> with_sandwich(const Gam& fit, SandwichKind kind, Executor* executor) {
  if (!internal::formulas::split_cluster_list(fit.frame_options().cluster).empty())
    return Failure{"an additive model takes clusters in one dimension. Give one variable.", Error::Code::bad_option};
  const SandwichOptions options{kind, fit.frame().cluster_codes, fit.frame().clusters};
  return internal::catch_bad_alloc([&] { return replace_covariance(fit, options, executor); });
}

Expected<CovarianceMatrix> vcov(const Fit& fit) { return compute_fit_covariance(fit.names(), fit); }
Expected<CovarianceMatrix> vcov(const Gam& fit) { return compute_fit_covariance(fit.names(), fit); }

Expected<CovarianceMatrix> vcov(const SavedModel& model) {
  return internal::catch_bad_alloc([&] { return compute_saved_covariance(model); });
}

}  // namespace wilks
