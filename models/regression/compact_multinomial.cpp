#include "compact_multinomial.hpp"

#include <algorithm>

#include "../../linalg/cholesky.hpp"
#include "../../linalg/compensated_sum.hpp"
#include "../../linalg/triangular.hpp"
#include "../joint/multinomial_row.hpp"
#include "../solvers/newton.hpp"

namespace wilks::internal {
namespace {

/// Writes the probabilities of the categories after the first, and returns the log probability of y.
template <Scalar T>
T evaluate_multinomial_row(In<T> coefficients, In<T> row, T y, Out<T> probabilities) {
  for (Index k = 0; k < probabilities.size(); ++k) probabilities[k] = dot<T>(row, coefficients.subspan(k * row.size()));
  const MultinomialRow<T> result(
      y, probabilities.size(), [&](Index k) { return probabilities[k]; },
      [&](Index k, T probability) { probabilities[k] = probability; });
  for (T& probability : probabilities) probability *= result.normalizer;
  return result.log_density;
}

/// Minus the log-likelihood plus half the ridge, in standardized coefficients.
template <Scalar T>
class CompactMultinomial : public Objective<T>, public CompactMultinomialArrays<T> {
  using Arrays = CompactMultinomialArrays<T>;

 public:
  using Arrays::diagonal, Arrays::factor, Arrays::probabilities, Arrays::row, Arrays::scaling;

  CompactMultinomial(const Data<T>& data, const MultinomialOptions<T>& options, Workspace& workspace)
      : Arrays(data.x.columns(), options.category_count - 1, workspace),
        latch(options.should_continue),
        data_(data),
        ridge_(options.ridge) {
    this->template dispatch_to<CompactMultinomial>();
  }

  /// The entries of `vector` that belong to one predictor.
  std::span<T> select_predictor(std::span<T> vector, Index k) const {
    return vector.subspan(k * row.size(), row.size());
  }

  /// The ridge on a standardized coefficient.
  T get_ridge(Index j) const {
    const T scale = scaling.scale[j % row.size()];
    return ridge_.empty() ? 0 : ridge_[j] * scale * scale;
  }

  void compute_evaluation(Iterate<T>& point, HessianKind /*hessian*/, T /*cutoff*/) {
    point.invalidate();
    set_diagonal_matrix(factor, 0);
    CompensatedSum<T> value;
    for (Index j = 0; j < point.x.size(); ++j) {
      factor(j, j) = get_ridge(j);
      point.negative_gradient[j] = -factor(j, j) * point.x[j];
      value.add(factor(j, j) * point.x[j] * point.x[j] / 2);
    }
    max_entry_ = 0;
    for (Index i = 0; i < data_.y.size(); ++i) {
      if (latch.get_callback() && !latch()) return;
      value.add(-add_row(i, point));
    }

    for (Index j = 0; j < diagonal.size(); ++j) diagonal[j] = factor(j, j);
    cholesky(factor, {}, Workspace());
    const T term_size = value.total + static_cast<T>(data_.y.size());
    T log_determinant = 0;
    for (Index j = 0; j < diagonal.size(); ++j) {
      // A smaller pivot is the rounding error of the factorization, or of probabilities that have reached 1.
      const T min_pivot = epsilon_to<T>(3, 4) * diagonal[j] + epsilon<T> * static_cast<T>(data_.y.size());
      if (!(factor(j, j) * factor(j, j) > min_pivot)) {
        was_singular = true;
        return;
      }
      log_determinant += 2 * log(factor(j, j));
    }
    copy_vector<T>(point.negative_gradient, point.step);
    solve_cross_product<T>(factor, point.step);
    point.evaluation = {.value = value.total,
                        .value_error = 4 * epsilon<T> * term_size,
                        .decrement = dot<T>(point.negative_gradient, point.step),
                        .decrement_error = epsilon_to<T>(3, 2) * term_size,
                        .decrement_tolerance = relative_tolerance<T> * relative_tolerance<T>,
                        .hessian = HessianKind::exact,
                        .step_error = 0,
                        .log_determinant = log_determinant};
  }

  T compute_hessian_change(In<T> step) const { return max_entry_ * find_max_magnitude<T>(step); }

  CancellationLatch latch;
  bool was_singular = false;  ///< Set by an evaluation whose Hessian is singular.

 private:
  /// Adds one row's score and the upper triangle of its information, and returns its log probability.
  T add_row(Index i, Iterate<T>& point) {
    const InMatrix<T>& x = data_.x.terms[0].values;
    for (Index j = 0; j < row.size(); ++j) row[j] = (x(i, j) - scaling.center[j]) * scaling.scale[j];
    max_entry_ = larger(max_entry_, find_max_magnitude<T>(row));
    const T log_probability = evaluate_multinomial_row<T>(point.x, row, data_.y[i], probabilities);
    for (Index k = 0; k < probabilities.size(); ++k) {
      const T indicator = data_.y[i] == static_cast<T>(k + 1) ? 1 : 0;
      add_multiple<T>(indicator - probabilities[k], row, select_predictor(point.negative_gradient, k));
      for (Index j = 0; j < row.size(); ++j) {
        const std::span<T> column = factor.column(k * row.size() + j);
        const T weighted = probabilities[k] * row[j];
        for (Index l = 0; l < k; ++l) add_multiple<T>(-weighted * probabilities[l], row, select_predictor(column, l));
        add_multiple<T>(weighted * (1 - probabilities[k]), row.first(j + 1), select_predictor(column, k));
      }
    }
    return log_probability;
  }

  const Data<T>& data_;
  std::span<const T> ridge_;
  T max_entry_ = 0;
};

template <Scalar T>
Result<void> check_compact_multinomial(const Data<T>& data, const MultinomialOptions<T>& options) {
  if (const Result<void> checked = check_arrays(data); !checked) return checked;
  if (options.category_count < 2 || data.x.terms[0].values.columns == 0) {
    return make_error(Error::Code::bad_size, "category_count must be at least 2, and x must have a column");
  }
  for (const In<T> array : {options.ridge, options.start}) {
    if (!array.empty() && array.size() != multiply_sizes(data.x.columns(), options.category_count - 1)) {
      return make_error(Error::Code::bad_size, "ridge and start must be empty or have an entry for each coefficient");
    }
  }
  for (const T ridge : options.ridge) {
    if (!(ridge >= 0 && is_finite(ridge)))
      return make_error(Error::Code::bad_option, "ridge must be finite and at least 0");
  }
  for (Index row = 0; row < data.y.size(); ++row) {
    const T y = data.y[row];
    if (!(y >= 0 && y < static_cast<T>(options.category_count) && y == static_cast<T>(static_cast<Index>(y)))) {
      return Error{Error::Code::bad_value, "y must be a whole number from 0 to category_count - 1", row};
    }
  }
  return {};
}

}  // namespace
}  // namespace wilks::internal

namespace wilks {

template <Scalar T>
Result<MultinomialFit<T>> fit_compact_multinomial(InMatrix<T> x, In<T> y, const MultinomialOptions<T>& options,
                                                  Workspace& workspace) {
  using namespace internal;
  const Term<T> term{.values = x};
  const Data<T> data{.x = {x.rows, {&term, 1}}, .y = y};
  if (const Result<void> checked = check_compact_multinomial(data, options); !checked) return checked.error();
  const Index predictor_count = options.category_count - 1;
  Workspace rest = workspace;
  MultinomialFit<T> fit(multiply_sizes(x.columns, predictor_count), rest);
  Workspace scratch = rest;
  CompactMultinomial<T> objective(data, options, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  // The columns are centered only if no intercept has a ridge.
  T intercept_ridge = 0;
  for (Index j = 0; j < options.ridge.size(); j += x.columns) intercept_ridge += options.ridge[j];
  Scaling<T>& scaling = objective.scaling;
  scaling.choose(data, {}, {&intercept_ridge, 1});
  if (const Result<void> scaled = scaling.fit_scales_to_all_rows(data); !scaled) return scaled.error();

  // A given start is used if it is better than zeros, at which the categories are equally likely.
  Iterate<T>& iterate = objective.iterate;
  iterate.x = fit.coefficients;
  if (!options.start.empty()) {
    for (Index j = 0; j < iterate.x.size(); ++j) iterate.x[j] = options.start[j];
    for (Index k = 0; k < predictor_count; ++k) scaling.standardize(objective.select_predictor(iterate.x, k));
    iterate.evaluate(objective, HessianKind::exact);
  }
  if (!(iterate.evaluation.value < static_cast<T>(x.rows) * log(static_cast<T>(options.category_count)))) {
    std::ranges::fill(iterate.x, T(0));
    iterate.evaluate(objective, HessianKind::exact);
  }
  const bool has_full_rank = iterate.is_valid();
  // A short step that reaches a singular Hessian is diverging.
  const auto is_regular = [&](const LineSearchResult<T>& /*result*/, T decrement) {
    return !std::exchange(objective.was_singular, false) || decrement > 1;
  };
  objective.was_singular = false;
  const bool is_converged = minimize<T>(objective, {.max_iterations = options.max_iterations, .callback = is_regular},
                                        iterate) == Termination::converged;
  if (!iterate.is_valid()) iterate.evaluate(objective, HessianKind::exact);
  if (const Result<void> completed = objective.latch.check(); !completed) return completed.error();
  if (!has_full_rank)
    return make_error(Error::Code::not_determined, "the columns of x are aliased: drop one or give a ridge");

  fit.iterations = iterate.iteration_count;
  fit.log_likelihood = -iterate.evaluation.value;
  if (is_converged) {
    fit.status = Status::converged;
    fit.log_likelihood += iterate.evaluation.decrement / 2;
    iterate.apply_step();
  }
  for (Index j = 0; j < iterate.x.size(); ++j) {
    fit.log_likelihood += objective.get_ridge(j) * iterate.x[j] * iterate.x[j] / 2;
    const std::span<T> unit_vector = iterate.step;
    std::ranges::fill(unit_vector, T(0));
    unit_vector[j] = 1;
    scaling.standardize_row(objective.select_predictor(unit_vector, j / x.columns));
    solve_upper_transposed<T>(objective.factor, unit_vector);
    fit.std_errors[j] = is_converged ? norm<T>(unit_vector) : not_a_number<T>;
  }
  for (Index k = 0; k < predictor_count; ++k) scaling.restore(objective.select_predictor(iterate.x, k));
  workspace = rest;
  return fit;
}

template <Scalar T>
void compute_category_probabilities(In<T> coefficients, In<T> row, Out<T> probabilities) {
  probabilities[0] = exp(internal::evaluate_multinomial_row<T>(coefficients, row, 0, probabilities.subspan(1)));
}

template Result<MultinomialFit<float>> fit_compact_multinomial(InMatrix<float>, In<float>,
                                                               const MultinomialOptions<float>&, Workspace&);
template Result<MultinomialFit<double>> fit_compact_multinomial(InMatrix<double>, In<double>,
                                                                const MultinomialOptions<double>&, Workspace&);
template void compute_category_probabilities<float>(In<float>, In<float>, Out<float>);
template void compute_category_probabilities<double>(In<double>, In<double>, Out<double>);

}  // namespace wilks
