#include "sandwich.hpp"

#include <algorithm>

#include "../regression/covariance.hpp"
#include "../regression/unit_covariance.hpp"

namespace wilks {

using namespace internal;

namespace {

template <Scalar T>
Result<void> check_sandwich(const Data<T>& data, const SandwichOptions& options) {
  if (!data.is_in_memory()) return rows_not_in_memory;
  const bool is_clustered = !options.clusters.empty();
  if (is_clustered && options.clusters.size() != data.x.rows)
    return make_error(Error::Code::bad_size, "options.clusters must have one entry for each row");
  if (is_clustered && options.kind >= SandwichKind::hc2) {
    return make_error(Error::Code::bad_option, "HC2 and HC3 are for independent rows: with clusters use HC0 or HC1");
  }
  return {};
}

/// G = (S R^-1) (R^-1)'. No step squares the condition number. S is overwritten, and so is `buffer`.
template <Scalar T>
void form_sandwich_root(MatrixView<T> score_covariance, T multiple, const UnitCovariance<T>& covariance,
                        MatrixView<T> root, MatrixView<T> buffer, Workspace scratch) {
  for (Index j = 0; j < score_covariance.columns; ++j)
    std::ranges::fill(score_covariance.column(j).subspan(j + 1), T(0));
  covariance.apply_root_to_rows(score_covariance, scratch);
  set_diagonal_matrix(buffer, 1);
  covariance.apply_root_to_rows(buffer, scratch);
  set_diagonal_matrix(root, 0);
  add_matrix_product<T>(sqrt(multiple), score_covariance, buffer.transposed(), root, scratch);
}

/// Applies Scaling::restore to each row of a column-major matrix.
template <Scalar T>
void restore_rows(const Scaling<T>& scaling, MatrixView<T> rows) {
  for (Index j = scaling.constant_columns; j < rows.columns; ++j) {
    for (T& entry : rows.column(j)) entry *= scaling.scale[j];
    for (Index k = 0; scaling.center[j] != 0 && k < scaling.constant_columns; ++k) {
      for (Index i = 0; i < rows.rows; ++i) rows(i, k) -= scaling.center[j] * rows(i, j);
    }
  }
}

/// Standard errors and covariances that are NaN in the fit remain NaN.
template <Scalar T>
void set_errors_from_root(GlmFit<T>& fit, MatrixView<T> restored, Workspace scratch) {
  copy_matrix<T>(fit.sandwich_root, restored);
  restore_rows(fit.estimate.scaling, restored);
  set_diagonal_matrix(fit.covariance, 0);
  add_cross_product<T>(restored, {}, fit.covariance, scratch);
  mirror_upper(fit.covariance);
  for (Index j = 0; j < restored.columns; ++j) {
    if (!is_nan(fit.std_errors[j])) fit.std_errors[j] = norm<T>(restored.column(j));
  }
  set_undefined_covariances_to_nan<T>(fit.std_errors, fit.covariance);
}

}  // namespace

template <Scalar T>
Result<void> use_sandwich(GlmFit<T>& fit, const SandwichOptions& options, Workspace& workspace) {
  if (const auto checked = check_sandwich(fit.data, options); !checked) return checked;
  const bool has_errors = fit.status != Status::not_converged && !fit.estimate.is_on_boundary;
  if (!has_errors) return {};
  if (!(fit.df_residual > 0))
    return make_error(Error::Code::not_determined, "a sandwich covariance needs more rows than coefficients");
  if (fit.estimate.arrow) return use_factored_sandwich(fit, options, workspace);

  Workspace result_memory = workspace;
  const MatrixView<T> root = result_memory.allocate_matrix<T>(fit.coefficients.size(), fit.coefficients.size());
  Workspace scratch = result_memory;
  const auto bytes = [&](const Shape& shape) {
    return get_required_bytes<SandwichArrays<T>>(shape, options.cluster_count);
  };
  SandwichArrays<T> arrays(fastest_shape(fit.data.x, fit.options.executor, scratch, bytes), options.cluster_count,
                           scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  const Result<T> multiple = factor_score_covariance(fit, options, arrays);
  if (!multiple) return multiple.error();
  const Workspace for_products = arrays.evaluator.sums.rows.get_kernel_scratch();
  form_sandwich_root<T>(arrays.score_covariance.get_factor(), *multiple, UnitCovariance<T>(fit.estimate), root,
                        fit.covariance, for_products);
  fit.sandwich_root = root;
  fit.cluster_count = options.clusters.empty() ? 0 : static_cast<Index>(std::ranges::count(arrays.has_rows, true));
  set_errors_from_root(fit, arrays.score_covariance.get_factor(), for_products);
  workspace = result_memory;
  return {};
}

template Result<void> use_sandwich(GlmFit<float>&, const SandwichOptions&, Workspace&);
template Result<void> use_sandwich(GlmFit<double>&, const SandwichOptions&, Workspace&);

}  // namespace wilks
