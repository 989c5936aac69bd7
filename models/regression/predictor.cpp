#include "predictor.hpp"

#include <algorithm>

#include "../design/row_entries.hpp"
#include "unit_covariance.hpp"

namespace wilks {

using namespace internal;

namespace {

template <Scalar T>
bool is_left_free(const Estimate<T>& estimate, Index column) {
  return estimate.roles[column] != Role::fixed && UnitCovariance<T>(estimate).is_excluded(column);
}

/// sqrt(dispersion) R'^-1, or the sandwich's root.
template <Scalar T>
void set_predictor_root(const GlmFit<T>& fit, MatrixView<T> root, Workspace scratch) {
  if (fit.sandwich_root.rows > 0) return copy_matrix<T>(fit.sandwich_root, root);
  set_diagonal_matrix(root, sqrt(fit.dispersion));
  UnitCovariance<T>(fit.estimate).apply_root_to_rows(root.transposed(), scratch);
}

template <Scalar T>
void set_free_directions(const Estimate<T>& estimate, std::span<T> direction, MatrixView<T> free) {
  for (Index column = 0, k = 0; column < direction.size(); ++column) {
    if (!is_left_free(estimate, column)) continue;
    UnitCovariance<T>(estimate).write_null_vector(column, direction);
    normalize_free_direction(estimate.scaling, direction);
    for (Index j = 0; j < direction.size(); ++j) free(k, j) = direction[j];
    ++k;
  }
}

/// Collects the extreme rays of the cone that the separated rows span. If they exceed the capacity it keeps a smaller
/// cone, so some limits are not recognized, but none is wrong.
template <Scalar T>
class RayCollector {
 public:
  RayCollector(MatrixView<T> storage, RowProjection<T>& projection) : storage_(storage), projection_(projection) {}

  MatrixView<T> rays() const { return storage_.block(0, 0, storage_.rows, count_); }

  /// Adds the current row, unless the cone contains it. Returns false when the storage is full.
  bool add(T sign) {
    for (T& entry : projection_.null_space_component) entry *= sign;
    const T length = norm<T>(projection_.null_space_component);
    if (length <= projection_.tolerance ||
        projection_.cone.contains(rays(), projection_.null_space_component, projection_.tolerance / 2))
      return true;
    std::ranges::transform(projection_.null_space_component, storage_.column(count_++).begin(),
                           [=](T entry) { return entry / length; });
    if (count_ < storage_.columns) return true;
    drop_redundant_rays();
    return count_ < storage_.columns - storage_.columns / 8;
  }

  void drop_redundant_rays() {
    for (Index k = count_; k-- > 0;) {
      std::ranges::swap_ranges(storage_.column(k), storage_.column(--count_));
      if (!projection_.cone.contains(rays(), storage_.column(count_), epsilon_to<T>(2, 3))) ++count_;
    }
  }

 private:
  MatrixView<T> storage_;
  RowProjection<T>& projection_;
  Index count_ = 0;
};

template <Scalar T>
Result<MatrixView<T>> find_separation_rays(const GlmFit<T>& fit, const Predictor<T>& model,
                                           RowProjection<T>& projection, Workspace scratch) {
  if (fit.data.peers != nullptr) return rows_not_in_memory;
  BlockReader<T> rows(fastest_shape_for<BlockReader<T>>(fit, scratch), scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  rows.bind(fit.data, fit.estimate);
  const MeanDomain<T> domain(model.family, model.link);
  RayCollector<T> collector(model.escapes, projection);
  rows.visit_while(fit.estimate.beta, [&](Block<T>& block) {
    for (Index i = 0; i < block.row_count; ++i) {
      if (block.weight[i] > 0 || block.batch->weight(block.first_row + i) == 0) continue;
      projection.load(model, block.batch->x, block.first_row + i, false);
      if (!collector.add(domain.get_divergence_sign(block.y[i]))) return false;
    }
    return true;
  });
  collector.drop_redundant_rays();
  return collector.rays();
}

}  // namespace

template <Scalar T>
void internal::RowProjection<T>::load(const Predictor<T>& model, const Design<T>& design, Index row, bool with_root) {
  const auto add_column = [](T z, In<T> column, std::span<T> sum) {
    for (Index i = 0; i < column.size(); ++i) sum[i] += z * column[i];
  };
  if (with_root) std::ranges::fill(covariance_component, T(0));
  std::ranges::fill(null_space_component, T(0));
  product = 0;
  tolerance = 1;
  for_each_entry(design, model.scaling, row, [&](Index j, T z) {
    product += z * model.beta[j];
    tolerance = larger(tolerance, 1 + abs(z));
    if (with_root && model.factored_covariance) {
      covariance_component[j] = z;
    } else if (with_root) {
      add_column(z, model.root.column(j), covariance_component);
    }
    if (!null_space_component.empty()) add_column(z, model.free.column(j), null_space_component);
  });
}

template <Scalar T>
void internal::normalize_free_direction(const Scaling<T>& scaling, Out<T> direction) {
  T error_bound = epsilon_to<T>(1, 2) * norm<T>(direction);
  for (Index j = 0; j < direction.size(); ++j) {
    error_bound += epsilon_to<T>(3, 4) * abs(direction[j] * scaling.center[j] * scaling.scale[j]);
  }
  for (T& entry : direction) entry /= error_bound;
}

template <Scalar T>
Index count_free_directions(const GlmFit<T>& fit) {
  Index count = 0;
  for (Index j = 0; j < fit.coefficients.size(); ++j) count += is_left_free(fit.estimate, j) ? 1U : 0U;
  return count;
}

template <Scalar T>
Result<Predictor<T>> make_predictor(const GlmFit<T>& fit, Workspace& workspace) {
  if (fit.status == Status::not_converged) return fit_did_not_converge;
  const Estimate<T>& estimate = fit.estimate;
  const Index free = count_free_directions(fit);
  Workspace result_memory = workspace;
  Predictor<T> model(estimate.beta.size(), estimate.arrow ? 0 : estimate.beta.size(), free, result_memory);
  Workspace scratch = result_memory;
  RowProjection<T> projection(estimate.beta.size(), free, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  model.family = fit.options.family;
  model.link = fit.options.link;
  model.dispersion = fit.dispersion;
  model.df = wald_df(fit);
  std::ranges::copy(estimate.scaling.center, model.scaling.center.begin());
  std::ranges::copy(estimate.scaling.scale, model.scaling.scale.begin());
  model.scaling.constant_columns = estimate.scaling.constant_columns;
  std::ranges::copy(estimate.beta, model.beta.begin());
  if (estimate.is_on_boundary || is_nan(fit.dispersion)) {
    model.root = {};
  } else if (fit.factored_covariance) {
    model.factored_covariance = &fit.factored_covariance->get_semidefinite_part();
  }
  if (model.root.rows > 0) set_predictor_root(fit, model.root, scratch);
  set_free_directions(estimate, projection.covariance_component, model.free);

  const Result<MatrixView<T>> escapes =
      fit.status == Status::separated ? find_separation_rays(fit, model, projection, scratch) : MatrixView<T>{};
  if (!escapes) return escapes.error();
  model.escapes = *escapes;
  workspace = result_memory;
  return model;
}

template struct internal::RowProjection<float>;
template struct internal::RowProjection<double>;
template void internal::normalize_free_direction(const Scaling<float>&, Out<float>);
template void internal::normalize_free_direction(const Scaling<double>&, Out<double>);
template Index count_free_directions(const GlmFit<float>&);
template Index count_free_directions(const GlmFit<double>&);
template Result<Predictor<float>> make_predictor(const GlmFit<float>&, Workspace&);
template Result<Predictor<double>> make_predictor(const GlmFit<double>&, Workspace&);

}  // namespace wilks
