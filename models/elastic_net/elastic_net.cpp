#include "elastic_net.hpp"

#include "../../linalg/simd/elementary.hpp"
#include "../validation/folds.hpp"
#include "path_solver.hpp"

namespace wilks {
namespace internal {
namespace {

Result<void> check_elastic_net_options(const ElasticNetOptions& options, Index column_count) {
  const auto reject = [](const char* message) { return make_error(Error::Code::bad_option, message); };
  if (!(options.alpha >= 0 && options.alpha <= 1)) return reject("alpha must be in [0, 1]");
  if (options.get_lambda_count() == 0) return reject("lambda_count must be at least 1");
  if (const double ratio = options.lambda_min_ratio.value_or(0.5); !(ratio > 0 && ratio < 1))
    return reject("lambda_min_ratio must be in (0, 1)");
  if (!(options.tolerance > 0 && options.tolerance < 1)) return reject("tolerance must be in (0, 1)");
  if (options.category_count == 1) return reject("a multinomial response needs at least 2 categories");
  if (options.category_count == 0 && options.family.support() == Support::none)
    return reject("the family's parameter, theta or power, is missing or out of range");
  double previous = infinity<double>;
  for (const double lambda : options.lambdas) {
    if (!(lambda >= 0 && is_finite(lambda))) return reject("lambda must be finite and at least 0");
    if (lambda >= std::exchange(previous, lambda)) return reject("lambdas must be in decreasing order");
  }
  const In<double> factors = options.penalty_factors;
  for (const Index size : {factors.size(), options.groups.size()}) {
    if (size != 0 && size != column_count)
      return make_error(Error::Code::bad_size, "penalty_factors and groups must be empty or have one entry a column");
  }
  for (Index j = 0; j < factors.size(); ++j) {
    if (!(factors[j] >= 0 && is_finite(factors[j])))
      return Error{Error::Code::bad_option, "a penalty factor must be finite and at least 0", no_index, j};
    if (j > 0 && !options.groups.empty() && options.groups[j] == options.groups[j - 1] && factors[j] != factors[j - 1])
      return Error{Error::Code::bad_option, "the columns of a group must have equal penalty factors", no_index, j};
  }
  return {};
}

Result<void> check_elastic_net_data(const Data<double>& data, const ElasticNetOptions& options) {
  if (!data.is_in_memory()) return rows_not_in_memory;
  if (const Result<void> checked = check_data(data); !checked) return checked;
  if (data.x.columns() == 0) return make_error(Error::Code::bad_size, "the model has no columns");
  if (options.category_count > 0 && !data.offset.empty())
    return make_error(Error::Code::bad_option, "a multinomial model takes no offset");
  const auto validate_category = [&](double y) -> const char* {
    const bool is_in_range = y >= 0 && y < static_cast<double>(options.category_count);
    if (is_in_range && y == static_cast<double>(static_cast<Index>(y))) return nullptr;
    return "the response is not an integer from 0 to category_count - 1";
  };
  const Support support = options.category_count > 0 ? Support::none : options.family.support();
  for (Index row = 0; row < data.x.rows; ++row) {
    if (data.weight(row) == 0) continue;
    const double y = data.y[row];
    const char* const message = options.category_count > 0 ? validate_category(y) : validate_response(y, support);
    if (message != nullptr) return Error{Error::Code::bad_value, message, row};
  }
  return {};
}

Index get_requested_fold_count(const ElasticNetOptions& options) {
  return options.fold_count.value_or(options.lambdas.size() == 1 ? 0 : 10);
}

/// The arrays of a fit, other than its result and its solvers.
struct PathArrays {
  struct Fold {
    double weight;
    bool has_converged;
    Error error;  ///< Its message is null after a success.
  };

  std::span<Fold> folds;
  MatrixView<double> held_out_deviances;  ///< A row for each lambda, and a column for each fold.
  std::span<double> coefficients;
  std::span<PathSolver*> solvers;  ///< The first fits all the rows, and each other fits one fold at a time.
  ScreeningCopy screening_copy;

  PathArrays(const ElasticNetDimensions& dimensions, const ElasticNetOptions& options, Workspace& workspace)
      : folds(workspace.allocate<Fold>(get_requested_fold_count(options))),
        held_out_deviances(
            workspace.allocate_matrix<double>(options.get_lambda_count(), get_requested_fold_count(options))),
        coefficients(workspace.allocate<double>(dimensions.get_coefficient_count())),
        solvers(workspace.allocate<PathSolver*>(count_solvers(dimensions, options))),
        screening_copy(dimensions.row_count, dimensions.needs_screening_copy() ? dimensions.column_count : 0,
                       workspace) {}

  /// A solver has about 64 numbers for each coefficient, so with few rows it is comparable to the data. The folds that
  /// run at one time are limited to two, or to as many as fit in the size of the data plus 16 MiB.
  static Index count_solvers(const ElasticNetDimensions& dimensions, const ElasticNetOptions& options) {
    const Index worker_count = options.should_continue ? 1 : get_worker_count(options.executor);
    const Index number_budget =
        add_sizes(multiply_sizes(dimensions.row_count, dimensions.column_count), Index{1} << 21);
    const Index max_count =
        std::max(Index{2}, number_budget / 64 / std::max(Index{1}, dimensions.get_coefficient_count()));
    return 1 + std::min({worker_count, max_count, get_requested_fold_count(options)});
  }
};

void set_path_lambdas(const ElasticNetOptions& options, double max_lambda, ElasticNetFit& fit) {
  const bool is_wide = fit.observations < static_cast<double>(fit.column_means.size());
  const double log_ratio = log(options.lambda_min_ratio.value_or(is_wide ? 1e-2 : 1e-4));
  for (Index k = 0; k < fit.path.size(); ++k) {
    const double fraction = k == 0 ? 0 : static_cast<double>(k) / static_cast<double>(fit.path.size() - 1);
    fit.path[k] = {.lambda = options.lambdas.empty() ? max_lambda * exp(fraction * log_ratio) : options.lambdas[k]};
  }
}

/// Each fold is standardized by its own training rows, and uses the lambdas of the whole data.
Result<void> fit_fold_paths(const Data<double>& data, const ElasticNetOptions& options, const ElasticNetFit& fit,
                            const PathArrays& arrays) {
  const auto fit_fold = [&](PathSolver& solver, Index fold) -> Result<void> {
    if (const Result<void> started = solver.start(data, options, fold, fit.fold_count); !started) return started;
    for (Index k = 0; k < fit.path.size(); ++k) {
      if (options.should_continue && !options.should_continue()) return fit_cancelled;
      solver.advance(fit.path.subspan(k));
      arrays.held_out_deviances(k, fold) = solver.get_loss().get_summary().held_out_deviance;
    }
    return {};
  };
  const Index task_count = arrays.solvers.size() - 1;
  for (PathArrays::Fold& fold : arrays.folds) fold.error.message = nullptr;
  parallel_for(options.executor, task_count, [&](Index task, Index /*worker*/) {
    PathSolver& solver = *arrays.solvers[1 + task];
    for (Index fold = task; fold < fit.fold_count; fold += task_count) {
      const Result<void> result = fit_fold(solver, fold);
      arrays.folds[fold] = {solver.get_loss().get_held_out_weight(), solver.get_status() != Status::not_converged,
                            result.error_or({.message = nullptr})};
      if (!result) return;
    }
  });
  for (const PathArrays::Fold& fold : arrays.folds) {
    if (fold.error.message != nullptr) return fold.error;
  }
  return {};
}

/// The standard error is that of the weighted mean of the folds' mean deviances.
void select_lambda(const PathArrays& arrays, LambdaRule rule, ElasticNetFit& fit) {
  const auto folds = arrays.folds.first(fit.fold_count);
  double weight_sum = 0;
  for (const PathArrays::Fold& fold : folds) {
    weight_sum += fold.weight;
    fit.unconverged_fold_count += Index{!fold.has_converged};
  }
  fit.minimum_index = 0;
  for (Index k = 0; k < fit.path.size(); ++k) {
    double mean = 0;
    double variance = 0;
    for (Index f = 0; f < folds.size(); ++f) mean += arrays.held_out_deviances(k, f) / weight_sum;
    for (Index f = 0; f < folds.size(); ++f) {
      const double difference = arrays.held_out_deviances(k, f) / folds[f].weight - mean;
      if (folds[f].weight > 0) variance += folds[f].weight / weight_sum * difference * difference;
    }
    fit.path[k].cv_deviance = is_nan(mean) ? infinity<double> : mean;
    fit.path[k].cv_std_error = sqrt(variance / static_cast<double>(folds.size() - 1));
    if (mean < fit.path[fit.minimum_index].cv_deviance) fit.minimum_index = k;
  }
  const PathPoint& best = fit.path[fit.minimum_index];
  Index index = 0;
  while (index < fit.minimum_index && !(fit.path[index].cv_deviance <= best.cv_deviance + best.cv_std_error)) ++index;
  fit.one_standard_error_index = index;
  fit.selected_index = rule == LambdaRule::minimum ? fit.minimum_index : index;
}

Result<void> fit_whole_path(const ElasticNetOptions& options, const PathArrays& arrays, ElasticNetFit& fit) {
  PathSolver& solver = *arrays.solvers[0];
  fit.null_deviance = solver.get_deviance();
  for (Index k = 0; k < fit.path.size(); ++k) {
    if (options.should_continue && !options.should_continue()) return fit_cancelled;
    PathPoint& point = fit.path[k];
    solver.advance(fit.path.subspan(k));
    if (k == fit.selected_index) {
      solver.refine();
      solver.write_coefficients(fit.coefficients);
    }
    point.nonzero_count = solver.count_nonzero_coefficients();
    point.deviance = solver.get_deviance();
    if (!options.on_solution) continue;
    solver.write_coefficients(arrays.coefficients);
    options.on_solution(k, arrays.coefficients);
  }
  fit.status = solver.get_status();
  fit.lambda = fit.path[fit.selected_index].lambda;
  fit.deviance = fit.path[fit.selected_index].deviance;
  const StandardizedDesign& design = solver.get_loss().get_design();
  for (Index j = 0; j < fit.column_means.size(); ++j) {
    const StandardizedDesign::Column& column = design.get_columns()[j];
    fit.column_means[j] = column.mean;
    fit.column_deviations[j] = column.scale == 0 || j == design.get_intercept_column() ? 0 : 1 / column.scale;
  }
  return {};
}

/// The folds run in parallel with each other, so only the solver of all the rows has parallel passes.
ElasticNetDimensions add_workers(ElasticNetDimensions dimensions, const ElasticNetOptions& options) {
  dimensions.worker_count = get_worker_count(options.executor);
  return dimensions;
}

DesignDimensions measure_design(const Design<double>& design) {
  DesignDimensions dimensions{.row_count = design.rows};
  for (const Term<double>& term : design.terms) dimensions.add_term(term);
  return dimensions;
}

}  // namespace

Index get_elastic_net_bytes(const DesignDimensions& dimensions, const ElasticNetOptions& options) {
  const ElasticNetDimensions all{dimensions, options.get_predictor_count()};
  return add_sizes(get_required_bytes<ElasticNetFit>(dimensions.column_count, options),
                   get_array_bytes<PathArrays>(all, options), get_creation_bytes<PathSolver>(add_workers(all, options)),
                   multiply_sizes(PathArrays::count_solvers(all, options) - 1, get_creation_bytes<PathSolver>(all)));
}

}  // namespace internal

Index elastic_net_workspace_bytes(const Design<double>& design, const ElasticNetOptions& options) {
  return internal::get_elastic_net_bytes(internal::measure_design(design), options);
}

Result<ElasticNetFit> fit_elastic_net(const Data<double>& data, const ElasticNetOptions& options,
                                      Workspace& workspace) {
  using namespace internal;
  const ElasticNetDimensions dimensions{measure_design(data.x), options.get_predictor_count()};
  if (const auto checked = check_elastic_net_options(options, dimensions.column_count); !checked)
    return checked.error();
  if (const auto checked = check_elastic_net_data(data, options); !checked) return checked.error();
  const double observations = count_copies(data);
  Index fold_count = get_requested_fold_count(options);
  if (!options.fold_count && static_cast<double>(fold_count) > observations)
    fold_count = static_cast<Index>(observations);
  if (fold_count == 1 || static_cast<double>(fold_count) > observations)
    return make_error(Error::Code::bad_option, "the fold count must be 0, or from 2 to the number of observations");

  ElasticNetFit fit(dimensions.column_count, options, workspace);
  Workspace scratch = workspace;
  PathArrays arrays(dimensions, options, scratch);
  for (Index k = 0; k < arrays.solvers.size(); ++k)
    arrays.solvers[k] = scratch.create<PathSolver>(k == 0 ? add_workers(dimensions, options) : dimensions);
  if (scratch.has_overflowed()) return workspace_too_small;

  fit.observations = observations;
  fit.fold_count = fold_count;
  fit.selected_index = fit.path.size() - 1;
  if (const auto started = arrays.solvers[0]->start(data, options, 0, 0); !started) return started.error();
  if (dimensions.needs_screening_copy()) {
    arrays.screening_copy.load_design(arrays.solvers[0]->get_loss().get_design());
    for (PathSolver* solver : arrays.solvers) solver->set_screening_copy(&arrays.screening_copy);
  }
  set_path_lambdas(options, arrays.solvers[0]->get_max_lambda(), fit);
  if (fold_count > 0) {
    if (const auto fitted = fit_fold_paths(data, options, fit, arrays); !fitted) return fitted.error();
    select_lambda(arrays, options.rule, fit);
  }
  if (const auto fitted = fit_whole_path(options, arrays, fit); !fitted) return fitted.error();
  return fit;
}

}  // namespace wilks
