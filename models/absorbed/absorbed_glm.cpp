#include "absorbed_glm.hpp"

#include <algorithm>

#include "../../linalg/simd/dispatch.hpp"
#include "../acceleration/response_histogram.hpp"
#include "../regression/fit_statistics.hpp"
#include "../regression/negative_binomial.hpp"
#include "../regression/null_model.hpp"
#include "absorbed_solver.hpp"
#include "spanning_forest.hpp"

namespace wilks {

using namespace internal;

namespace {

class AbsorbedFitter {
 public:
  AbsorbedFitter(const AbsorbedShape& shape, const Data<double>& data, Workspace& workspace)
      : fit_(shape.column_count, workspace),
        terms_(workspace.allocate<Term<double>>(1)),
        effects_(workspace.allocate<double>(shape.level_count)),
        rows_(shape, data, workspace),
        reader_(shape.response, workspace),
        solver_(shape, workspace),
        scratch_(workspace.allocate<std::byte>(std::max(
            {get_array_bytes<GroupedRows::Loader>(shape, data.x.terms.size()), get_factor_rank_bytes(shape),
             get_factor_separation_bytes(shape), glm_workspace_bytes<double>(shape.response.with_dense_column())}))) {}

  Result<AbsorbedGlmFit> fit(const Data<double>& data, std::span<const AbsorbedFactor> factors,
                             const GlmOptions<double>& options, bool estimates_theta) {
    fit_.options = options;
    fit_.estimates_theta = estimates_theta;
    if (const Result<void> bound = bind_response(data); !bound) return bound.error();
    if (const Result<void> loaded = rows_.load(data, factors, options.executor, scratch_); !loaded)
      return loaded.error();
    const FactorRank factor_rank = compute_factor_rank(rows_, scratch_);

    solver_.bind(rows_, likelihood_, fit_.options, scratch_);
    const Result<bool> is_solved = solver_.solve(fit_.estimate.roles);
    if (!is_solved) return is_solved.error();
    const bool has_converged = *is_solved && (!estimates_theta || estimate_theta());
    const bool has_infinite_coefficient = std::ranges::count(fit_.estimate.roles, Role::infinite) > 0;
    fit_.status = !has_converged             ? Status::not_converged
                  : has_infinite_coefficient ? Status::separated
                                             : Status::converged;
    if (const Result<void> recorded = record_statistics(factor_rank.rank); !recorded) return recorded.error();
    record_coefficients();
    record_effects();
    record_projected_data();
    fit_.options.trace = {};
    return AbsorbedGlmFit{fit_,
                          rows_.positions,
                          rows_.is_active,
                          effects_,
                          solver_.get_separated_count(),
                          factor_rank.rank,
                          factor_rank.is_exact};
  }

 private:
  /// Reads the caller's rows, so that an error has the caller's row index.
  Result<void> bind_response(const Data<double>& data) {
    fit_.data = data;
    fit_.data.x.terms = {};
    reader_.set_executor(fit_.options.executor);
    reader_.bind(fit_.data, empty_estimate_);
    if (const Result<void> bound = likelihood_.bind(reader_, fit_.options.family, fit_.options.link); !bound)
      return bound;
    for (const double y : {likelihood_.get_response().min_y, likelihood_.get_response().max_y}) {
      if (!is_finite(likelihood_.get_domain().get_limit_eta(y))) continue;
      return Error{Error::Code::bad_option,
                   "with this link the optimum can be on a boundary, which absorbed factors do not support: use the "
                   "family's default link, or write the factors as terms"};
    }
    return {};
  }

  /// Computes eta for the rows from `first_row` on, with a separated row at its limit to within rounding.
  Out<double> compute_eta(Index first_row, Index row_count) const {
    const Out<double> eta = solver_.objective.least_squares.fitted.subspan(first_row, row_count);
    if (rows_.data.offset.empty()) std::ranges::fill(eta, 0.0);
    if (!rows_.data.offset.empty()) copy_vector<double>(rows_.data.offset.subspan(first_row, row_count), eta);
    solver_.objective.add_predictor(first_row, eta);
    for (Index i = 0, row = first_row; i < row_count; ++i, ++row) {
      if (!rows_.is_active[row]) eta[i] = fit_.options.link(rows_.data.y[row] == 1 ? 1 - epsilon<double> : 1e-30);
    }
    return eta;
  }

  /// The Poisson limit can be a second local maximum, so this searches from a small theta, and compares the two.
  bool estimate_theta() {
    const auto compute_profile = [&] {
      return compute_log_likelihood<double>(reader_, fit_.options.family, solver_.objective.get_statistics().deviance,
                                            1);
    };
    const double poisson_log_likelihood = compute_profile();
    double& theta = fit_.options.family.parameter;
    theta = 1;
    if (!solver_.refit() || !alternate_theta_and_means()) return false;
    if (theta == infinity<double> || compute_profile() > poisson_log_likelihood) return true;
    theta = infinity<double>;
    fit_.theta_std_error = not_a_number<double>;
    return solver_.refit();
  }

  /// Theta and the means are orthogonal in the expected information, so few rounds are needed.
  bool alternate_theta_and_means() {
    constexpr Index max_round_count = 200;
    double& theta = fit_.options.family.parameter;
    for (Index round = 0; round < max_round_count; ++round) {
      Workspace scratch = scratch_;
      Data<double> data = rows_.data;
      solver_.objective.set_point(solver_.iterate.x);
      data.offset = compute_eta(0, data.x.rows);
      const auto conditional = fit_negative_binomial(data, get_null_model_options(fit_.options), scratch);
      if (!conditional || conditional->status == Status::not_converged) return false;
      const double previous_theta = theta;
      theta = conditional->options.family.parameter;
      fit_.theta_std_error = conditional->theta_std_error;
      if (theta == infinity<double> && previous_theta == theta) return true;
      if (!solver_.refit()) return false;
      if (abs(theta - previous_theta) < 1e-7 * fit_.theta_std_error) return true;
    }
    return false;
  }

  double fit_null_log_likelihood() {
    Workspace scratch = scratch_;
    Data<double> data = fit_.data;
    terms_[0] = intercept_term<double>();
    data.x.terms = terms_;
    const auto null_fit = fit_negative_binomial(data, get_null_model_options(fit_.options), scratch);
    return null_fit && null_fit->status != Status::not_converged ? null_fit->log_likelihood : not_a_number<double>;
  }

  Result<void> record_statistics(Index factor_rank) {
    const PassStatistics<double>& statistics = solver_.objective.get_statistics();
    fit_.iterations = solver_.iterate.iteration_count + 1;
    fit_.deviance = statistics.deviance;
    fit_.pearson = statistics.pearson;
    fit_.observations = likelihood_.get_response().observation_count;
    fit_.has_intercept = true;
    fit_.df_null = fit_.observations - 1;
    fit_.rank = factor_rank;
    for (const Role role : fit_.estimate.roles) fit_.rank += role != Role::aliased ? 1 : 0;
    const auto parameter_count = static_cast<double>(fit_.rank);
    if (const Result<void> estimated = estimate_dispersion(fit_, parameter_count); !estimated) return estimated;

    if (fit_.estimates_theta) fit_.null_log_likelihood = fit_null_log_likelihood();
    const bool fits_null_model = needs_null_fit(fit_, likelihood_);
    if (fits_null_model) fit_.null_deviance = fit_null_deviance(fit_, rows_.shape.response, scratch_);
    Workspace scratch = scratch_;
    const auto histogram = build_response_histogram(fit_.data, likelihood_.get_response(), scratch);
    if (histogram) reader_.bind(*histogram, empty_estimate_);
    set_information_criteria<double>(fit_, reader_, likelihood_, parameter_count);
    if (!fits_null_model) fit_.null_deviance = compute_null_deviance<double>(reader_, likelihood_, true);
    return {};
  }

  void record_coefficients() {
    Estimate<double>& estimate = fit_.estimate;
    copy_matrix<double>(solver_.objective.least_squares.augmented_factor, estimate.augmented_factor);
    invert_cross_product<double>(estimate.factor(), fit_.covariance, scratch_);
    for (Index j = 0; j < estimate.beta.size(); ++j) {
      const double scale = estimate.scaling.scale[j] = rows_.scaling.scale[j];
      estimate.scaling.center[j] = 0;
      estimate.beta[j] = solver_.iterate.x[j];
      const bool is_estimated = estimate.roles[j] == Role::estimated;
      fit_.coefficients[j] = is_estimated ? estimate.beta[j] * scale : not_a_number<double>;
      fit_.std_errors[j] = is_estimated && fit_.status != Status::not_converged
                               ? sqrt(fit_.dispersion) * sqrt(fit_.covariance(j, j)) * scale
                               : not_a_number<double>;
      for (double& entry : fit_.covariance.column(j)) entry *= fit_.dispersion;
    }
    restore_covariance(estimate.scaling, fit_.covariance);
    set_undefined_covariances_to_nan<double>(fit_.std_errors, fit_.covariance);
  }

  /// Moves a constant from each later factor to the caller's first, in each of their connected components.
  void record_effects() {
    const AbsorbedShape& shape = rows_.shape;
    const In<double> alpha = solver_.iterate.x.subspan(shape.column_count);
    const auto find_factor = [&](Index position) {
      return static_cast<Index>(std::ranges::find(rows_.factor_order, position) - rows_.factor_order.begin());
    };
    const Index first = find_factor(0);
    double shift = 0;
    for (Index j = 0; j < shape.column_count; ++j)
      shift += solver_.iterate.x[j] * rows_.scaling.scale[j] * rows_.scaling.center[j];

    std::ranges::fill(effects_, not_a_number<double>);
    if (fit_.status != Status::converged) return;
    for (Index row = 0; row < shape.row_count; ++row) {
      const Code level = rows_.get_level(row, first);
      if (rows_.is_active[row]) effects_[level - rows_.first_levels[first]] = alpha[level] - shift;
    }

    Index start = rows_.get_end_level(first) - rows_.first_levels[first];
    const Out<double> references = solver_.iterate.step;  // For each component's root.
    for (Index position = 1; position < shape.factor_count; ++position) {
      const Index factor = find_factor(position);
      const Index first_level = rows_.first_levels[factor];
      const Out<double> effects = effects_.subspan(start, rows_.get_end_level(factor) - first_level);
      start += effects.size();
      Workspace scratch = scratch_;
      DisjointSets sets(scratch.allocate<Code>(shape.level_count));
      visit_spanning_forest(rows_, factor, first, sets, [&](Code row) {
        const Code level = rows_.get_level(row, factor);
        effects[level - first_level] = alpha[level];
      });

      const auto get_reference = [&](Index level) -> double& {
        return references[sets.find_root(static_cast<Code>(level))];
      };
      for (Index k = effects.size(); k-- > 0;) get_reference(first_level + k) = effects[k];
      for (Index k = 0; k < effects.size(); ++k) effects[k] -= get_reference(first_level + k);
      for (Index level = rows_.first_levels[first]; level < rows_.get_end_level(first); ++level)
        effects_[level - rows_.first_levels[first]] += get_reference(level);
    }
  }

  /// Overwrites the columns with their projections in the caller's units. Inactive rows get zeros. The offset becomes
  /// eta for the part of the columns that the factors explain.
  void record_projected_data() {
    const AbsorbedLeastSquares& least_squares = solver_.objective.least_squares;
    const Index column_count = rows_.shape.column_count;
    const Index width = rows_.shape.width;
    Workspace scratch = scratch_;
    const Out<double> units = scratch.allocate<double>(width);
    for (Index j = 0; j < width; ++j)
      units[j] = j < column_count && !least_squares.is_excluded[j] ? 1 / rows_.scaling.scale[j] : 0;
    solver_.objective.set_point(solver_.iterate.x);
    least_squares.projection.visit_residuals([&](Index, Index, Index first_row, MatrixView<double> block) {
      double* const values = rows_.get_values(first_row);
      const Index size = block.rows * width;
      add_multiple<double>(-1, {block.data, size}, {values, size});
      compute_eta(first_row, block.rows);
      dispatch<double>([&]<class V>() WILKS_KERNEL {
        for (Index j = 0; j < width; j += lanes<V>) {
          const V unit = load<V>(&units[j]);
          const double* const residuals = block.data;
          for (Index i = j; i < size; i += width) store(values + i, load<V>(residuals + i) * unit);
        }
      });
      for (Index i = 0; i < block.rows; ++i) {
        if (!rows_.is_active[first_row + i]) std::fill_n(values + i * width, width, 0.0);
      }
    });
    fit_.data = rows_.data;
    fit_.data.offset = least_squares.fitted;
    terms_[0] = {.values = {rows_.values.data(), rows_.shape.row_count, column_count, rows_.shape.width, 1}};
    fit_.data.x.terms = terms_.first(column_count > 0 ? 1 : 0);
  }

  GlmFit<double> fit_;
  std::span<Term<double>> terms_;
  std::span<double> effects_;
  GroupedRows rows_;
  BlockReader<double> reader_;
  Estimate<double> empty_estimate_;
  GlmLikelihood<double> likelihood_;
  AbsorbedSolver solver_;
  Workspace scratch_;
};

Result<void> check_absorbed_glm(const Data<double>& data, const AbsorbedShape& shape,
                                const GlmOptions<double>& options) {
  constexpr Index max_count = Index{1} << 31;
  if (!data.is_in_memory()) return rows_not_in_memory;
  if (shape.factor_count == 0) return Error{Error::Code::bad_size, "there must be at least one absorbed factor"};
  if (shape.level_count >= max_count - 1 || multiply_sizes(shape.row_count, shape.factor_count) >= max_count)
    return Error{Error::Code::bad_size, "the absorbed levels, and the rows times the factors, must be fewer than 2^31"};
  if (options.firth || !options.start.empty() || !options.fixed.empty() || !options.ridge.empty()) {
    return Error{Error::Code::bad_option,
                 "absorbed factors do not support Firth's method, a start, fixed coefficients or a ridge"};
  }
  if (const Result<void> checked = check_glm(data, options); !checked) return checked;
  if (options.family.is_convex(options.link)) return {};
  return Error{Error::Code::bad_option,
               "with this family and link the deviance can have several minima, which absorbed factors do not support: "
               "use the family's default link, or write the factors as terms"};
}

}  // namespace

Result<AbsorbedGlmFit> fit_absorbed_glm(const Data<double>& data, std::span<const AbsorbedFactor> factors,
                                        const GlmOptions<double>& options, Workspace& workspace) {
  using std::string_view_literals::operator""sv;
  GlmOptions<double> fit_options = with_link(options);
  fit_options.method = Method::automatic;
  const bool estimates_theta = options.family.name() == "negative-binomial"sv && is_nan(options.family.parameter);
  if (estimates_theta) fit_options.family.parameter = infinity<double>;
  const AbsorbedShape shape(data.x, factors, options.executor);
  if (const Result<void> checked = check_absorbed_glm(data, shape, fit_options); !checked) return checked.error();

  Workspace rest = workspace;
  AbsorbedFitter fitter(shape, data, rest);
  if (rest.has_overflowed()) return workspace_too_small;
  const Result<AbsorbedGlmFit> fit = fitter.fit(data, factors, fit_options, estimates_theta);
  if (fit) workspace = rest;
  return fit;
}

Index get_absorbed_workspace_bytes(const Data<double>& data, std::span<const AbsorbedFactor> factors,
                                   const Executor* executor) {
  return get_required_bytes<AbsorbedFitter>(AbsorbedShape(data.x, factors, executor), data);
}

}  // namespace wilks
