#include "joint_fit.hpp"

#include <algorithm>

#include "joint_smoothing.hpp"
#include "joint_statistics.hpp"

namespace wilks::internal::joint {
namespace {

JointFit allocate_joint_fit(const JointData& data, const JointOptions& options, Workspace& workspace) {
  const Index size = data.get_coefficient_count();
  JointFit fit{.data = data, .options = options};
  for (std::span<double>* const array :
       {&fit.coefficients, &fit.std_errors, &fit.finite_coefficients, &fit.divergence, &fit.coefficient_edf}) {
    *array = workspace.allocate<double>(size);
  }
  for (MatrixView<double>* const matrix : {&fit.covariance, &fit.covariance_factor, &fit.null_space}) {
    *matrix = workspace.allocate_matrix<double>(size, size);
  }
  fit.roles = workspace.allocate<Role>(size);
  fit.limits = workspace.allocate<PredictorLimit>(data.predictors.size());
  fit.lambdas = workspace.allocate<double>(options.penalties.size());
  return fit;
}

/// The null model of a fit. It refers to its own members, so it is not copied.
class NullModel {
 public:
  NullModel(const JointData& data, const JointFamily& family, Workspace& workspace)
      : predictors_(workspace.allocate<LinearPredictor>(data.predictors.size())),
        fixed_(workspace.allocate<double>(data.get_coefficient_count())),
        y_(workspace.allocate<double>(JointResponse::get_bin_count(family))),
        frequencies_(workspace.allocate<double>(JointResponse::get_bin_count(family))) {}

  /// Copies what it needs of the objective, whose memory is then free.
  void bind(const JointObjective& objective) {
    const JointOptions& options = objective.get_options();
    data_ = objective.get_data();
    bool is_constant = true;
    Index size = 0;
    for (Index k = 0; k < predictors_.size(); ++k) {
      const JointLayout::Predictor& predictor = objective.layout.predictors[k];
      predictors_[k] = data_.predictors[k];
      Design<double>& x = predictors_[k].x;
      const bool is_kept =
          !options.fixed.empty() && std::ranges::none_of(predictor.select(options.fixed), is_nan<double>);
      const bool has_intercept = predictor.has_intercept && !(k == 0 && objective.layout.has_thresholds);
      if (!is_kept || (has_intercept && predictor.count == 1)) x.terms = {&intercept_, has_intercept ? Index{1} : 0};
      for (Index j = 0; j < x.columns(); ++j)
        fixed_[size++] = is_kept ? options.fixed[predictor.first + j] : not_a_number<double>;
      is_constant = is_constant && predictors_[k].offset.empty() && (x.terms.empty() || x.terms.data() == &intercept_);
    }
    data_.predictors = predictors_;
    options_ = {.family = options.family,
                .fixed = fixed_.first(size),
                .fits_null_model = false,
                .executor = options.executor,
                .should_continue = options.should_continue};
    if (is_constant && !objective.response.histogram.empty()) replace_rows(objective.response.histogram);
  }

  Result<JointFit> fit(Workspace scratch) const { return fit_joint(data_, options_, scratch); }

 private:
  /// A histogram has the likelihood of the rows, where they all have the same predictors.
  void replace_rows(In<double> histogram) {
    Index row_count = 0;
    for (Index bin = 0; bin < histogram.size(); ++bin) {
      if (histogram[bin] == 0) continue;
      y_[row_count] = static_cast<double>(bin);
      frequencies_[row_count++] = histogram[bin];
    }
    for (LinearPredictor& predictor : predictors_) predictor.x.rows = row_count;
    data_ = {.predictors = predictors_, .y = y_.first(row_count), .frequencies = frequencies_.first(row_count)};
  }

  Term<double> intercept_ = intercept_term<double>();
  std::span<LinearPredictor> predictors_;
  std::span<double> fixed_, y_, frequencies_;
  JointData data_{};
  JointOptions options_{};
};

/// Fits the model itself, in `scratch`, and binds its null model.
Result<void> solve_joint(JointFit& fit, NullModel& null_model, Workspace scratch) {
  const JointOptions& options = fit.options;
  JointSolver solver(fit.data, options, scratch);
  SmoothingSearch smoothing(fit.data, options, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  if (const Result<void> bound = solver.objective.bind(); !bound) return bound;

  fit.aliased_count = solver.find_aliased_columns(fit.null_space, fit.lambdas);
  bool is_converged = solver.iterate.is_valid() && solver.search(options.start, options.searches_globally);
  if (is_converged && smoothing.is_needed()) {
    const Index first_iteration_count = solver.iterate.iteration_count;
    is_converged = smoothing.select_lambdas(solver, fit.lambdas);
    std::ranges::copy(solver.iterate.x, fit.finite_coefficients.begin());
    solver.objective.layout.restore(fit.finite_coefficients);
    is_converged = solver.search(fit.finite_coefficients, false) && is_converged;
    solver.iterate.iteration_count += first_iteration_count + smoothing.get_iteration_count();
  }
  if (!solver.iterate.is_valid()) {
    if (const Result<void> checked = check_finite_predictors(fit.data, options.family); !checked) return checked;
    return make_error(Error::Code::not_determined,
                      "no start has a finite likelihood: add an intercept, change the link or give a start");
  }
  compute_joint_statistics(solver, is_converged, smoothing.get_edf_correction(), fit);
  null_model.bind(solver.objective);
  return {};
}

}  // namespace
}  // namespace wilks::internal::joint

namespace wilks {

Result<JointFit> fit_joint(const JointData& data, const JointOptions& options, Workspace& workspace) {
  using namespace internal::joint;
  if (const Result<void> checked = check_joint_input(data, options); !checked) return checked.error();
  Workspace rest = workspace;
  JointFit fit = allocate_joint_fit(data, options, rest);
  Workspace scratch = rest;
  NullModel null_model(data, options.family, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  const internal::CancellationLatch latch(options.should_continue);
  fit.options.family.link = options.family.get_link();
  fit.options.should_continue = latch.get_callback();
  const Result<void> solved = solve_joint(fit, null_model, scratch);
  if (solved && options.fits_null_model) {
    if (const Result<JointFit> null_fit = null_model.fit(scratch);
        null_fit && null_fit->status != Status::not_converged) {
      fit.null_log_likelihood = null_fit->log_likelihood;
      fit.null_rank = null_fit->rank;
    }
  }
  if (const Result<void> completed = latch.check(); !completed) return completed.error();
  if (!solved) return solved.error();
  fit.options.start = {};
  fit.options.should_continue = {};
  workspace = rest;
  return fit;
}

Index joint_workspace_bytes(const JointData& data, const JointOptions& options) {
  using namespace internal::joint;
  // The null model is no larger than the model, but its intercepts may need a block of their own on each thread.
  const Term<double> intercept = intercept_term<double>();
  const Index intercept_bytes =
      internal::get_array_bytes<PredictorBlock>(Design<double>{0, {&intercept, 1}}, Shape::max_block_rows);
  Workspace counter;
  for (Index copy = 0; copy < (options.fits_null_model ? 2 : 1); ++copy) {
    allocate_joint_fit(data, options, counter);
    [[maybe_unused]] const NullModel null_model(data, options.family, counter);
  }
  return internal::add_sizes(counter.used(), internal::get_required_bytes<JointSolver>(data, options),
                             internal::get_array_bytes<SmoothingSearch>(data, options),
                             intercept_bytes * internal::get_worker_count(options.executor));
}

}  // namespace wilks
