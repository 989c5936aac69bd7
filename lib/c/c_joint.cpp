#include "../../models/joint/joint_fit.hpp"
#include "../../models/joint/predictor_block.hpp"
#include "bridge.hpp"

namespace wilks::internal::c {
namespace {

/// The caller's predictors, completed to the number that the family has.
struct JointInput {
  std::span<const wilks_data> given;
  JointFamily family;

  /// An ordinal model's terms are coded as if they had an intercept, which is then skipped.
  Index get_first_term(Index k) const { return family.distribution == JointDistribution::ordinal && k == 0 ? 1 : 0; }

  wilks_data get_data(Index k) const {
    const bool is_repeated = k >= given.size() && family.distribution == JointDistribution::multinomial;
    wilks_data data = k < given.size() || is_repeated ? given[is_repeated ? 0 : k] : wilks_data{};
    if (k >= given.size()) data.offset = nullptr;
    if (k >= given.size() && !is_repeated) data.rows = given[0].rows;
    if ((k >= given.size() && !is_repeated) || get_first_term(k) > 0) data.intercept = 1;
    return data;
  }

  /// Calls visit(term) for each term of predictor k.
  void for_each_term(Index k, const auto& visit) const {
    const wilks_data data = get_data(k);
    for (Index index = get_first_term(k); index < term_count(data); ++index) visit(term_at<double>(data, index));
  }

  Index count_columns(Index k) const {
    Index count = 0;
    for_each_term(k, [&](const Term<double>& term) { count = add_sizes(count, term.columns()); });
    return count;
  }

  Result<void> check() const {
    if (given.empty()) return null_argument;
    if (family.is_categorical() && family.category_count < 2) {
      return make_error(Error::Code::bad_option, "options.category_count must be at least 2");
    }
    if (given.size() > family.get_predictor_count()) {
      return make_error(Error::Code::bad_size, "given_count exceeds the number of predictors of the distribution");
    }
    for (const wilks_data& data : given) {
      if (data.rows != given[0].rows) return make_error(Error::Code::bad_size, "the predictors differ in their rows");
      Workspace no_memory;  // The conversion then only validates.
      const Result<Data<double>> converted = data_from<double>(data, no_memory);
      if (!converted && converted.error().code != Error::Code::workspace_too_small) return converted.error();
    }
    return {};
  }
};

Result<JointInput> make_joint_input(const wilks_data* predictors, Index given_count,
                                    const wilks_joint_options* options) {
  static_assert(WILKS_TWEEDIE == static_cast<int>(JointDistribution::tweedie));
  static_assert(WILKS_HURDLE == static_cast<int>(ZeroModel::hurdle));
  if (options == nullptr) return null_argument;
  if (has_unknown_fields(options->reserved)) return unknown_fields;
  if (static_cast<unsigned>(options->distribution) > WILKS_TWEEDIE ||
      static_cast<unsigned>(options->zeros) > WILKS_HURDLE) {
    return make_error(Error::Code::bad_option, "options.distribution or options.zeros is not one of its enumerators");
  }
  const JointInput input{array(predictors, given_count),
                         {static_cast<JointDistribution>(options->distribution),
                          options->link != nullptr ? options->link->make() : Link<double>{},
                          static_cast<ZeroModel>(options->zeros), options->category_count}};
  if (const Result<void> checked = input.check(); !checked) return checked.error();
  if (input.family.is_categorical() && input.family.category_count > input.given[0].rows) {
    return make_error(Error::Code::bad_option, "options.category_count exceeds the number of rows");
  }
  return input;
}

/// There is no memory yet for the terms. So this is the workspace for one dense predictor with all the columns, plus a
/// bound on what each predictor adds to that.
Index get_joint_bytes(const JointInput& input, const wilks_joint_options& given_options) {
  constexpr Index predictor_bytes = 4 * Shape::max_block_rows * sizeof(double);
  Index bytes = bytes_of<JointFit>();
  Term<double> all_columns;
  for (Index k = 0; k < input.family.get_predictor_count(); ++k) {
    all_columns.values.columns = add_sizes(all_columns.values.columns, input.count_columns(k));
    bytes = add_sizes(bytes, predictor_bytes, bytes_of<Term<double>>(term_count(input.get_data(k))));
  }
  const LinearPredictor predictor{{0, {&all_columns, 1}}};
  // Only the lengths of y and the ridge are read.
  const JointData data{{&predictor, 1}, array(input.given[0].y, input.given[0].rows)};
  return add_sizes(bytes,
                   joint_workspace_bytes(data, {.family = input.family, .ridge = array(given_options.ridge, 1)}));
}

Result<const JointFit*> fit_joint_input(const JointInput& input, const wilks_joint_options& given_options,
                                        Workspace workspace) {
  const wilks_data& first = input.given[0];
  if (first.y == nullptr) return null_argument;
  void* const address = workspace.allocate<JointFit>(1).data();
  const std::span<LinearPredictor> predictors = workspace.allocate<LinearPredictor>(input.family.get_predictor_count());
  if (workspace.has_overflowed()) return workspace_too_small;
  for (Index k = 0; k < predictors.size(); ++k) {
    const Result<Data<double>> rows = data_from<double>(input.get_data(k), workspace);
    if (!rows) return rows.error();
    predictors[k] = {{first.rows, rows->x.terms.subspan(input.get_first_term(k))}, rows->offset};
  }
  const JointData data{predictors, array(first.y, first.rows), array(first.weights, first.rows),
                       array(first.frequencies, first.rows)};
  const Index size = data.get_coefficient_count();
  const Continuation continuation{given_options.should_continue, given_options.context};
  JointOptions options{.family = input.family,
                       .start = array(given_options.start, size),
                       .fixed = array(given_options.fixed, size),
                       .ridge = array(given_options.ridge, size),
                       .should_continue = continuation.get_callback()};
  if (given_options.max_iterations > 0) options.max_iterations = given_options.max_iterations;
  const Result<JointFit> fit = fit_joint(data, options, workspace);
  if (!fit) return fit.error();
  return new (address) JointFit(*fit);
}

wilks_status export_joint_fit(const JointFit& fit, wilks_joint& out, wilks_error* error) {
  out = {fit.data.predictors.size(),
         fit.coefficients.size(),
         fit.rank,
         fit.null_rank,
         fit.iterations,
         fit.coefficients.data(),
         fit.std_errors.data(),
         fit.covariance.data,
         fit.finite_coefficients.data(),
         fit.observations,
         fit.log_likelihood,
         fit.null_log_likelihood,
         fit.aic,
         fit.bic,
         &fit,
         {}};
  if (fit.status == Status::boundary) return report(WILKS_BOUNDARY, "the optimum is a simpler distribution", error);
  if (fit.status == Status::separated) return report(WILKS_SEPARATED, "some coefficients are infinite", error);
  if (fit.status == Status::not_converged) return report(WILKS_NOT_CONVERGED, "the fit did not converge", error);
  return succeed(error);
}

/// The product of a row of predictor k with its part of a vector, and the sum of the magnitudes of its terms.
struct RowProduct {
  double value = 0;
  double size = 0;

  RowProduct(const JointInput& input, Index k, Index row, const double* vector) {
    input.for_each_term(k, [&](const Term<double>& term) {
      joint::for_each_term_entry(term, row, [&](Index j, double x) {
        value += x * vector[j];
        size += abs(x * vector[j]);
      });
      vector += term.columns();
    });
  }
};

/// The predictors of an ordinal model matter only by their differences from predictor 0.
bool is_predictor_estimable(const JointFit& fit, const JointInput& input, Index k, Index first, Index row) {
  const bool is_ordinal = input.family.distribution == JointDistribution::ordinal;
  for (Index column = 0; column < fit.aliased_count; ++column) {
    const RowProduct product(input, k, row, &fit.null_space(first, column));
    const RowProduct shift(input, 0, row, &fit.null_space(0, column));
    const double residual = product.value - (is_ordinal ? shift.value : 0);
    if (abs(residual) > 1e-8 * (product.size + (is_ordinal ? shift.size : 0))) return false;
  }
  return true;
}

Result<void> predict_joint_rows(const JointFit& fit, const JointInput& input, double* eta) {
  if (const Result<void> checked = input.check(); !checked) return checked;
  const Index predictor_count = fit.data.predictors.size();
  for (Index k = 0, first = 0; k < predictor_count; first += input.count_columns(k++)) {
    const wilks_data data = input.get_data(k);
    if (input.count_columns(k) != fit.data.predictors[k].x.columns()) {
      return make_error(Error::Code::bad_size, "a predictor's columns are not those of the fit");
    }
    Result<void> checked;
    input.for_each_term(k, [&](const Term<double>& term) {
      if (checked) checked = check_codes<double>({data.rows, {&term, 1}});
    });
    if (!checked) return checked;
    for (Index row = 0; row < data.rows; ++row) {
      const double offset = data.offset != nullptr ? data.offset[row] : 0;
      eta[row * predictor_count + k] =
          is_predictor_estimable(fit, input, k, first, row)
              ? offset + RowProduct(input, k, row, fit.finite_coefficients.data() + first).value
              : not_a_number<double>;
    }
  }
  return {};
}

/// Calls evaluate(family, eta) if the pointers are valid.
wilks_status evaluate_joint_row(const wilks_joint* handle, const double* eta, bool has_outputs, wilks_error* error,
                                const auto& evaluate) {
  const JointFit* const fit = get_state<JointFit>(handle);
  if (fit == nullptr || eta == nullptr || !has_outputs) return fail(null_argument, error);
  return report(evaluate(fit->options.family, array(eta, fit->data.predictors.size())), error);
}

}  // namespace
}  // namespace wilks::internal::c

size_t wilks_joint_bytes(const wilks_data* predictors, size_t given_count, const wilks_joint_options* options) {
  const auto input = wilks::internal::c::make_joint_input(predictors, given_count, options);
  return input ? wilks::internal::c::get_joint_bytes(*input, *options) : 0;
}

wilks_status wilks_fit_joint(const wilks_data* predictors, size_t given_count, const wilks_joint_options* options,
                             void* memory, size_t bytes, wilks_joint* fit, wilks_error* error) {
  using namespace wilks::internal::c;
  if (fit == nullptr) return fail(null_argument, error);
  *fit = {};
  const auto input = make_joint_input(predictors, given_count, options);
  if (!input) return fail(input.error(), error);
  const auto fitted = fit_joint_input(*input, *options, workspace_in(memory, bytes));
  return fitted ? export_joint_fit(**fitted, *fit, error) : fail(fitted.error(), error);
}

wilks_status wilks_predict_joint(const wilks_joint* fit, const wilks_data* predictors, size_t given_count, double* eta,
                                 wilks_error* error) {
  using namespace wilks::internal::c;
  const auto* const state = get_state<wilks::JointFit>(fit);
  if (state == nullptr || eta == nullptr) return fail(null_argument, error);
  return report(predict_joint_rows(*state, {array(predictors, given_count), state->options.family}, eta), error);
}

wilks_status wilks_compute_joint_moments(const wilks_joint* fit, const double* eta, double* mean, double* variance,
                                         wilks_error* error) {
  const auto evaluate = [&](const wilks::JointFamily& family, wilks::In<double> row) {
    const wilks::ResponseMoments moments = wilks::compute_moments(family, row);
    *mean = moments.mean;
    *variance = moments.variance;
    return wilks::Result<void>{};
  };
  return wilks::internal::c::evaluate_joint_row(fit, eta, mean != nullptr && variance != nullptr, error, evaluate);
}

wilks_status wilks_compute_joint_probabilities(const wilks_joint* fit, const double* eta, double* probabilities,
                                               size_t count, wilks_error* error) {
  const auto evaluate = [&](const wilks::JointFamily& family, wilks::In<double> row) -> wilks::Result<void> {
    if (!family.is_discrete() || (family.is_categorical() && count != family.category_count)) {
      return wilks::internal::make_error(wilks::Error::Code::bad_size,
                                         "the response must be a count, or have `count` categories");
    }
    wilks::compute_probabilities(family, row, {probabilities, count});
    return {};
  };
  return wilks::internal::c::evaluate_joint_row(fit, eta, probabilities != nullptr, error, evaluate);
}

wilks_status wilks_compute_joint_residual(const wilks_joint* fit, const double* eta, double y, double uniform,
                                          double* residual, wilks_error* error) {
  const auto evaluate = [&](const wilks::JointFamily& family, wilks::In<double> row) -> wilks::Result<void> {
    if (!(uniform > 0 && uniform < 1) || !wilks::is_in_support(family, y)) {
      return wilks::internal::make_error(wilks::Error::Code::bad_value,
                                         "uniform must be in (0, 1), and y must be a possible response");
    }
    *residual = wilks::compute_quantile_residual(family, row, y, uniform);
    return {};
  };
  return wilks::internal::c::evaluate_joint_row(fit, eta, residual != nullptr, error, evaluate);
}
