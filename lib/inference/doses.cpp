#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>

#include "../format/numbers.hpp"
#include "effects.hpp"
#include "reference_grid.hpp"

namespace wilks {
namespace internal {
namespace {

/// Equally spaced values merged with quantiles of the distinct `values`, which resolve a curve in log(dose) too.
std::vector<double> list_scan_doses(std::vector<double> values) {
  constexpr Index interval_count = 400;
  const auto sort_distinct = [](std::vector<double>& numbers) {
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  };
  std::erase_if(values, [](double value) { return !is_finite(value); });
  sort_distinct(values);
  std::vector<double> doses;
  for (Index k = 0; k <= interval_count && !values.empty(); ++k) {
    doses.push_back(std::lerp(values.front(), values.back(), static_cast<double>(k) / interval_count));
    doses.push_back(values[k * (values.size() - 1) / interval_count]);
  }
  sort_distinct(doses);
  return doses;
}

/// Solves eta(dose) = link(response) on a reference grid.
///
/// By implicit differentiation, the gradient of the root by the coefficients is -x / eta', where x is the mean row.
class DoseSolver {
 public:
  DoseSolver(ReferenceGrid& grid, const RegressionPredictor& model, std::vector<Index> columns, Doses& result)
      : grid_(grid), model_(model), columns_(std::move(columns)), result_(result) {}

  /// `doses` are ascending. A pair of roots between two neighbors is not detected.
  Expected<void> scan_range(std::vector<double> doses) {
    auto curve = evaluate_curve(doses);
    if (!curve) return curve.error();
    doses_ = std::move(doses);
    etas_ = std::move(curve->etas);
    return {};
  }

  Expected<void> add_roots(double response) {
    const double target = model_.link(response);
    if (!is_finite(target) || !(abs(compute_mean_at(model_.link, target).mu - response) <= 1e-8 * abs(response))) {
      return Failure{std::format("the response {} is not a mean under the {} link. A probability is between 0 and 1.",
                                 format_number(response), model_.link.name())};
    }
    const Index old_count = result_.doses.size();
    for (Index k = 0; k + 1 < doses_.size(); ++k) {
      const double left = etas_[k] - target, right = etas_[k + 1] - target;
      const bool has_root = (left < 0 && right >= 0) || (left > 0 && right <= 0) || (k == 0 && left == 0);
      if (!has_root || !is_finite(left - right)) continue;
      if (auto added = add_bracketed_root(response, target, k); !added) return added;
    }
    return result_.doses.size() > old_count ? Expected<void>{} : add_extrapolated_root(response, target);
  }

 private:
  struct CurvePoints {
    MeanRows rows;
    std::vector<double> etas;  ///< Not finite where the data do not determine them.
  };

  Expected<CurvePoints> evaluate_curve(std::vector<double> doses) {
    const auto variable = grid_.set_column_values(columns_, number_column(result_.variable, std::move(doses)));
    if (!variable) return variable.error();
    auto rows = grid_.average({*variable});
    if (!rows) return rows.error();
    std::vector<Prediction<double>> predictions(rows->labels.size());
    Term<double> term;
    const auto outcome =
        predict(model_, rows->get_data(term), {.scale = Scale::link, .std_errors = false}, predictions);
    if (!outcome && outcome.error().code != Error::Code::not_determined)
      return Failure{std::string(outcome.error().message) + '.', outcome.error().code};
    return CurvePoints{std::move(*rows), extract_column(predictions, &Prediction<double>::fit)};
  }

  /// Bisects the interval from doses_[index] to the next, in which eta may be discontinuous.
  Expected<void> add_bracketed_root(double response, double target, Index index) {
    constexpr int bisection_count = 50;
    double lower = doses_[index], upper = doses_[index + 1];
    for (int iteration = 0; iteration < bisection_count; ++iteration) {
      const double middle = std::midpoint(lower, upper);
      const auto point = evaluate_curve({middle});
      if (!point) return point.error();
      ((point->etas[0] - target) * (etas_[index] - target) > 0 ? lower : upper) = middle;
    }
    const double range = doses_.back() - doses_.front();
    const double step = 1e-6 * (doses_.front() > 0 ? std::min(range, upper) : range);
    const double before = std::max(upper - step, doses_.front()), after = std::min(upper + step, doses_.back());
    const auto points = evaluate_curve({upper, lower, before, after});
    if (!points) return points.error();
    const std::vector<double>& etas = points->etas;
    // A continuous eta changes far less across the last bracket than across the central difference.
    if (abs(etas[0] - etas[1]) > abs(etas[3] - etas[2]) / 2) return add_row(response, Dose::Status::step, {upper});
    return add_estimate(response, Dose::Status::in_range, upper, points->rows, (etas[3] - etas[2]) / (after - before));
  }

  Expected<void> add_extrapolated_root(double response, double target) {
    if (!std::ranges::all_of(etas_, is_finite<double>)) return add_row(response, Dose::Status::not_determined);
    const double rise = etas_.back() - etas_.front(), slope = rise / (doses_.back() - doses_.front());
    const auto is_on_line = [&](double dose, double eta) {
      const double change = slope * (dose - doses_.front());
      return abs(eta - etas_.front() - change) <= 1e-9 * (abs(rise) + abs(change));
    };
    const double dose = doses_.front() + (target - etas_.front()) / slope;
    if (is_finite(dose) && std::ranges::equal(doses_, etas_, is_on_line)) {
      const auto point = evaluate_curve({dose});
      if (point && is_on_line(dose, point->etas[0]))
        return add_estimate(response, Dose::Status::extrapolated, dose, point->rows, slope);
    }
    return add_row(response, Dose::Status::not_reached);
  }

  /// The first of `rows` is at `dose`.
  Expected<void> add_estimate(double response, Dose::Status status, double dose, const MeanRows& rows, double slope) {
    const auto gradient =
        extract_column(std::span(rows.entries).first(model_.beta.size()), [&](double x) { return -x / slope; });
    Memory memory;
    const auto effect =
        apply_delta_method<double>(model_, dose, gradient, result_.level,
                                   memory.workspace(effect_workspace_bytes<double>(gradient.size(), model_.free.rows)));
    if (!effect) return Failure{std::string(effect.error().message) + '.', effect.error().code};
    return add_row(response, status, *effect);
  }

  Expected<void> add_row(double response, Dose::Status status, const Effect<double>& effect = {}) {
    result_.doses.push_back({response, status, effect});
    return {};
  }

  ReferenceGrid& grid_;
  const RegressionPredictor& model_;
  std::vector<Index> columns_;
  Doses& result_;
  std::vector<double> doses_, etas_;
};

Expected<Doses> solve_for_doses(const ModelRows& rows, std::string_view request, const EffectOptions& options) {
  constexpr Index max_response_count = 100;
  if (rows.find_joint())
    return Failure{"a model with several linear predictors has no doses.", Error::Code::bad_option};
  const auto requests = VariableSetting::parse_all({std::string(request)});
  if (!requests) return requests.error();
  const VariableSetting& target = requests->front();
  const auto settings = VariableSetting::parse_all(options.at);
  if (!settings) return settings.error();
  const auto covariates = Covariates::make(rows);
  if (!covariates) return covariates.error();
  const auto responses = target.evaluate_numbers({covariates->table, true, covariates->frequencies});
  if (!responses) return responses.error();
  if (responses->size() > max_response_count)
    return Failure{std::format("there are {} responses, and the limit is {}.", responses->size(), max_response_count)};

  ReferenceGrid grid(*covariates, rows.get_predictor());
  const auto columns = grid.find_columns(target.name);
  if (!columns) return columns.error();
  std::vector<double> scan_doses = list_scan_doses(covariates->table.columns[columns->back()].numbers);
  if (columns->size() < 2 || scan_doses.size() < 2) {
    return Failure{
        std::format("{0} must be a number in the model, with at least 2 values. Use --means {0}.", target.name)};
  }
  Doses result{target.name, options.level, {scan_doses.front(), scan_doses.back()}};
  for (const VariableSetting& setting : *settings) {
    if (setting.name == target.name) continue;
    if (const auto applied = grid.apply_setting(setting); !applied) return applied.error();
    result.at.push_back(setting.name + " = " + setting.values);
  }
  DoseSolver solver(grid, rows.get_predictor(), *columns, result);
  if (const auto scanned = solver.scan_range(std::move(scan_doses)); !scanned) return scanned.error();
  for (const double response : *responses) {
    if (const auto added = solver.add_roots(response); !added) return added.error();
  }
  return result;
}

}  // namespace
}  // namespace internal

Expected<Doses> find_doses(const Fit& fit, std::string_view request, const EffectOptions& options) {
  return internal::run_on_model_rows(internal::solve_for_doses, "dose: ", request, options, fit);
}

Expected<Doses> find_doses(const Gam& fit, std::string_view request, const EffectOptions& options) {
  return internal::run_on_model_rows(internal::solve_for_doses, "dose: ", request, options, fit);
}

Expected<Doses> find_doses(const SavedModel& model, const Table& table, std::string_view request,
                           const EffectOptions& options) {
  return internal::run_on_model_rows(internal::solve_for_doses, "dose: ", request, options, model, table);
}

}  // namespace wilks
