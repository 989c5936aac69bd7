#include "prediction.hpp"

#include <algorithm>

#include "../design/row_entries.hpp"
#include "../distributions/student_t.hpp"

namespace wilks {

using namespace internal;

using std::string_view_literals::operator""sv;  // A plain literal would be measured by strlen.

namespace {

/// Scaled by the largest entry, so that no square overflows.
template <Scalar T>
T plain_norm(std::span<const T> x) {
  T largest = smallest_normal<T>;
  for (const T entry : x) largest = larger(largest, abs(entry));
  const T scale = 1 / largest;
  T sum = 0;
  for (const T entry : x) sum += (entry * scale) * (entry * scale);
  return largest * sqrt(sum);
}

template <Scalar T>
struct RowPredictor {
  const Predictor<T>& model;
  const Data<T>& rows;
  PredictOptions<T> options;
  MeanDomain<T> domain{model.family, model.link};
  bool has_errors = has_covariance(model) && (options.std_errors || options.interval != IntervalKind::none);
  T quantile = options.interval == IntervalKind::none ? not_a_number<T>
                                                      : StudentT<T>{model.df}.upper_quantile((1 - options.level) / 2);

  Result<void> fill(std::span<Prediction<T>> predictions, Executor* executor, const Workspace& scratch) const {
    constexpr Index task_rows = 1024;
    parallel_for(executor, divide_rounding_up(predictions.size(), task_rows), [&](Index task, Index worker) {
      RowProjection<T> projection = make_row_projection(worker, scratch);
      for (Index row = task * task_rows; row < std::min(predictions.size(), (task + 1) * task_rows); ++row) {
        const auto prediction = predict_row(row, projection);
        predictions[row] = prediction ? *prediction : Prediction<T>{};
      }
    });

    RowProjection<T> projection = make_row_projection(0, scratch);
    for (Index row = 0; row < predictions.size(); ++row) {
      if (!is_nan(predictions[row].fit)) continue;
      if (const auto prediction = predict_row(row, projection); !prediction) return prediction.error();
    }
    return {};
  }

  RowProjection<T> make_row_projection(Index worker, Workspace scratch) const {
    scratch.allocate<std::byte>(worker * get_array_bytes<RowProjection<T>>(model.beta.size(), model.free.rows));
    return RowProjection<T>(model.beta.size(), model.free.rows, scratch);
  }

  Result<Prediction<T>> predict_row(Index row, RowProjection<T>& projection) const {
    projection.load(model, rows.x, row, has_errors && !model.factored_covariance);
    const T eta = projection.product + (rows.offset.empty() ? 0 : rows.offset[row]);
    if (!is_finite(eta)) return Error{Error::Code::bad_value, "a predictor is NaN or infinite", row};
    if (plain_norm<T>(projection.null_space_component) > projection.tolerance) return limit(row, projection);

    const T error = has_errors ? compute_error(row, projection) : not_a_number<T>;
    const bool is_for_y = options.interval == IntervalKind::prediction;
    const T half_width = quantile * (is_for_y ? sqrt(error * error + model.dispersion / rows.weight(row)) : error);
    const Prediction<T> linear{eta, error, eta - half_width, eta + half_width};
    return options.scale == Scale::link ? linear : to_response(linear);
  }

  T compute_error(Index row, const RowProjection<T>& projection) const {
    if (!model.factored_covariance) return plain_norm<T>(projection.covariance_component);
    return sqrt(model.factored_covariance->compute_row_variance(
        [&](FunctionRef<void(Index, T)> visit) { for_each_entry(rows.x, model.scaling, row, visit); }));
  }

  Result<Prediction<T>> limit(Index row, RowProjection<T>& projection) const {
    for (const T eta : {infinity<T>, -infinity<T>}) {
      if (projection.cone.contains(model.escapes, projection.null_space_component, projection.tolerance)) {
        return Prediction<T>{options.scale == Scale::link ? eta
                             : eta == domain.lower.eta    ? domain.lower.mu
                                                          : domain.upper.mu};
      }
      for (T& entry : projection.null_space_component) entry = -entry;
    }
    return Error{
        Error::Code::not_determined,
        model.escapes.columns > 0
            ? "the data do not determine this prediction: the fit is separated, and the limit depends on the direction"
            : "the data do not determine this prediction: columns that were aliased in the fit are not aliased in this "
              "row",
        row};
  }

  Prediction<T> to_response(const Prediction<T>& linear) const {
    const Mean<T> mean = compute_mean_at(model.link, linear.fit);
    Prediction<T> result{mean.mu, abs(mean.slope) * linear.std_error};
    const bool is_valid = domain.get_min_eta() <= linear.fit && linear.fit <= domain.get_max_eta();
    if (is_nan(linear.lower) || !is_valid) return result;
    result.lower = compute_mean_at(model.link, std::max(linear.lower, domain.get_min_eta())).mu;
    result.upper = compute_mean_at(model.link, std::min(linear.upper, domain.get_max_eta())).mu;
    if (mean.slope < 0) std::swap(result.lower, result.upper);
    // An end that has crossed a pole of the link sets no bound.
    const T rounding = 16 * epsilon<T> * abs(mean.mu);
    if (result.lower > mean.mu + rounding) result.lower = domain.lower.mu;
    if (result.upper < mean.mu - rounding) result.upper = domain.upper.mu;
    return result;
  }
};

template <Scalar T>
Result<void> check_prediction(const Predictor<T>& model, const Data<T>& rows, const PredictOptions<T>& options) {
  if (rows.x.columns() != model.beta.size())
    return make_error(Error::Code::bad_size, "rows.x must have the same columns as the fit");
  if (!(options.level > 0 && options.level < 1)) return bad_level;
  if (options.interval == IntervalKind::prediction &&
      (model.family.name() != "gaussian"sv || model.link.name() != "identity"sv)) {
    return make_error(Error::Code::bad_option,
                      "prediction intervals are for linear models: ask for a confidence interval");
  }
  return check_predictors(rows);
}

}  // namespace

template <Scalar T>
Result<void> predict(const Predictor<T>& model, const Data<T>& rows, const PredictOptions<T>& options,
                     std::span<Prediction<std::type_identity_t<T>>> predictions, Workspace scratch) {
  if (predictions.size() != rows.x.rows)
    return make_error(Error::Code::bad_size, "predictions must have one entry for each row");
  if (const auto checked = check_prediction(model, rows, options); !checked) return checked;
  const Index each = get_array_bytes<RowProjection<T>>(model.beta.size(), model.free.rows);
  if (scratch.remaining() < each) return workspace_too_small;
  const bool has_capacity_for_all = scratch.remaining() >= multiply_sizes(each, get_worker_count(options.executor));
  return RowPredictor<T>{model, rows, options.resolve_interval()}.fill(
      predictions, has_capacity_for_all ? options.executor : nullptr, scratch);
}

template Result<void> predict(const Predictor<float>&, const Data<float>&, const PredictOptions<float>&,
                              std::span<Prediction<float>>, Workspace);
template Result<void> predict(const Predictor<double>&, const Data<double>&, const PredictOptions<double>&,
                              std::span<Prediction<double>>, Workspace);

}  // namespace wilks
