#include "hypothesis.hpp"

#include <algorithm>

#include "../regression/unit_covariance.hpp"
#include "wald.hpp"
#include "wilks_test.hpp"

namespace wilks {

using namespace internal;

namespace {

/// Copies out a restriction, and returns its value at the estimate.
template <Scalar T>
Result<T> read_restriction(In<T> coefficients, InMatrix<T> restrictions, Index k, std::span<T> row) {
  T value = 0;
  for (Index j = 0; j < row.size(); ++j) {
    row[j] = restrictions(k, j);
    if (row[j] == 0) continue;
    if (is_nan(coefficients[j])) {
      return Error{Error::Code::not_determined, "the hypothesis involves an aliased or infinite coefficient", k, j};
    }
    value += row[j] * coefficients[j];
  }
  return value;
}

/// Sets `image` to G z, where G'G is the covariance in use. Covariances are then dot products.
template <Scalar T>
void apply_covariance_root(const GlmFit<T>& fit, std::span<T> row, std::span<T> image) {
  fit.estimate.scaling.standardize_row(row);
  std::ranges::fill(image, T(0));
  if (fit.sandwich_root.rows > 0) return add_product<T>(fit.sandwich_root, row, image);
  UnitCovariance<T>(fit.estimate).apply_root(row);
  add_multiple<T>(sqrt(fit.dispersion), row, image);
}

/// A covariance V, either as a function like apply_covariance_root or in factored form.
template <Scalar T>
struct RestrictionMetric {
  FunctionRef<void(Out<T> row, Out<T> image)> apply_root;
  const FactoredCovariance<T>* factored;
  const Scaling<T>& scaling;

  /// Writes a restriction's image, in which compute_norm is its standard error. It may overwrite `row` with the dual of
  /// the image, and returns that dual: its dot product with another image is their covariance.
  In<T> write_image(Out<T> row, Out<T> image) const {
    if (!supports_elimination || factored == nullptr) {
      apply_root(row, image);
      return image;
    }
    scaling.standardize_row(row);
    std::ranges::copy(row, image.begin());
    std::ranges::fill(row, T(0));
    factored->add_product(image, row);
    return row;
  }

  T compute_norm(In<T> image) const {
    return supports_elimination && factored != nullptr ? sqrt(factored->compute_variance(image)) : norm<T>(image);
  }

  /// The least remainder of Gram-Schmidt that is not rounding error. A factored covariance works on squares.
  T get_tolerance() const { return factored != nullptr ? epsilon_to<T>(2, 5) : epsilon_to<T>(3, 4); }
};

/// `wald_df` is NaN if there is no covariance.
template <Scalar T>
Result<Test<T>> test_restrictions(In<T> coefficients, const RestrictionMetric<T>& metric, T wald_df,
                                  InMatrix<T> restrictions, In<T> values, Workspace scratch) {
  const Index count = restrictions.rows;
  if (restrictions.columns != coefficients.size() || (!values.empty() && values.size() != count)) {
    return make_error(Error::Code::bad_size,
                      "a hypothesis needs a column for each coefficient and a value for each row");
  }
  if (is_nan(wald_df)) return Test<T>{.df = static_cast<T>(count)};
  const HypothesisArrays<T> arrays(restrictions.columns, count, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  if (supports_elimination && metric.factored != nullptr) {
    for (Index j = 0; j < arrays.row.size(); ++j) {
      arrays.row[j] = 0;
      for (Index k = 0; k < count; ++k) arrays.row[j] = restrictions(k, j) != 0 ? 1 : arrays.row[j];
    }
    if (is_nan(metric.factored->compute_variance(arrays.row))) {
      return make_error(Error::Code::not_determined,
                        "a saved model with clusters that cross a large factor has no covariances between its levels: "
                        "test the fit itself");
    }
  }

  // Gram-Schmidt makes the restrictions uncorrelated and of variance 1, so the statistic is a sum of squares.
  for (Index k = 0; k < count; ++k) {
    const Result<T> estimate = read_restriction<T>(coefficients, restrictions, k, arrays.row);
    if (!estimate) return estimate.error();
    T gap = *estimate - (values.empty() ? 0 : values[k]);
    if (!is_finite(gap)) return Error{Error::Code::bad_value, "the hypothesis contains a NaN or an infinity", k};
    const std::span<T> image = arrays.basis.column(k);
    const In<T> dual = metric.write_image(arrays.row, image);
    const T whole = metric.compute_norm(image);
    for (Index i = 0; i < k; ++i) {
      const T share = dot<T>(arrays.basis.column(i), dual);
      add_multiple<T>(-share, arrays.basis.column(i), image);
      gap -= share * arrays.whitened_gaps[i];
    }
    const T remainder = metric.compute_norm(image);
    if (!(remainder > metric.get_tolerance() * whole)) {
      return Error{Error::Code::not_determined, "a restriction has no variance beyond that of those before it", k};
    }
    for (T& entry : image) entry /= remainder;
    arrays.whitened_gaps[k] = gap / remainder;
  }
  const T statistic = dot<T>(arrays.whitened_gaps, arrays.whitened_gaps);
  const auto df = static_cast<T>(count);
  return is_finite(wald_df) ? f_test(statistic, df, T(1), wald_df) : wilks_test(statistic, df, T(1));
}

}  // namespace

template <Scalar T>
Result<Test<T>> wald_test(const GlmFit<T>& fit, InMatrix<T> restrictions, In<T> values, Workspace scratch) {
  if (fit.status == Status::not_converged) return fit_did_not_converge;
  const bool has_errors = !fit.estimate.is_on_boundary && fit.dispersion > 0;
  if (has_errors && fit.cluster_count > 0 && restrictions.rows >= fit.cluster_count) {
    return make_error(Error::Code::not_determined, "a clustered test needs fewer restrictions than clusters");
  }
  const auto apply_root = [&](Out<T> row, Out<T> image) { apply_covariance_root(fit, row, image); };
  const FactoredCovariance<T>* const factored =
      fit.factored_covariance ? &fit.factored_covariance->get_semidefinite_part() : nullptr;
  return test_restrictions<T>(fit.coefficients, {apply_root, factored, fit.estimate.scaling},
                              has_errors ? wald_df(fit) : not_a_number<T>, restrictions, values, scratch);
}

template <Scalar T>
Result<Test<T>> wald_test(const Predictor<T>& model, In<T> coefficients, InMatrix<T> restrictions, In<T> values,
                          Workspace scratch) {
  if (coefficients.size() != model.beta.size())
    return make_error(Error::Code::bad_size, "coefficients must have an entry for each column of the model");
  const auto apply_root = [&](Out<T> row, Out<T> image) {
    model.scaling.standardize_row(row);
    std::ranges::fill(image, T(0));
    add_product<T>(model.root, row, image);
  };
  const bool has_errors = has_covariance(model) && model.dispersion > 0;
  return test_restrictions<T>(coefficients, {apply_root, model.factored_covariance, model.scaling},
                              has_errors ? model.df : not_a_number<T>, restrictions, values, scratch);
}

template Result<Test<float>> wald_test(const GlmFit<float>&, InMatrix<float>, In<float>, Workspace);
template Result<Test<double>> wald_test(const GlmFit<double>&, InMatrix<double>, In<double>, Workspace);
template Result<Test<float>> wald_test(const Predictor<float>&, In<float>, InMatrix<float>, In<float>, Workspace);
template Result<Test<double>> wald_test(const Predictor<double>&, In<double>, InMatrix<double>, In<double>, Workspace);

}  // namespace wilks
