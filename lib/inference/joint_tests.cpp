#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <ranges>

#include "../../models/inference/nested.hpp"
#include "../model/joint_formulas.hpp"
#include "../model/joint_names.hpp"
#include "joint.hpp"
#include "joint_refit.hpp"
#include "refit_formula.hpp"

// The likelihood-ratio tests of models with several linear predictors.

namespace wilks {
namespace internal {
namespace {

struct LikelihoodSummary {
  double deviance = not_a_number<double>, df_residual = not_a_number<double>;
  double aic = not_a_number<double>, bic = not_a_number<double>;
};

LikelihoodSummary summarize_likelihood(const JointFit& fit) {
  return {-2 * fit.log_likelihood, fit.observations - fit.corrected_edf, fit.aic, fit.bic};
}

Test<double> test_likelihood_ratio(const LikelihoodSummary& smaller, const LikelihoodSummary& larger) {
  return wilks_test(smaller.deviance - larger.deviance, smaller.df_residual - larger.df_residual, 1.0);
}

Expected<DevianceTable> tabulate_joint_deviance(const JointGlm& fit, const AnovaOptions& options, bool is_sequential) {
  if (fit.status == Status::not_converged) return fit.frame().format_error(fit_did_not_converge);
  if (options.test.value_or(TestKind::likelihood_ratio) != TestKind::likelihood_ratio)
    return Failure{"this model has no Rao test, F test or Cp. Use LRT.", Error::Code::bad_option};
  const LikelihoodSummary whole = summarize_likelihood(fit);
  DevianceTable table{make_coefficient_view(fit, {}), is_sequential, TestKind::likelihood_ratio};
  table.fit.deviance = whole.deviance;
  table.fit.df_residual = whole.df_residual;
  table.fit.aic = whole.aic;
  table.fit.bic = whole.bic;
  table.is_additive = !fit.lambdas.empty();
  table.joint_model = std::format("{}, link: {}", get_distribution_name(fit.get_family().distribution),
                                  get_link_name(fit.get_family()));

  std::vector<JointTerm> terms = fit.terms;
  if (!is_sequential) std::erase_if(terms, std::mem_fn(&JointTerm::is_contained));
  const auto reduced = run_refits<LikelihoodSummary>(options.executor, terms.size(), [&](Index k) {
    JointRefit refit(fit);
    for (const JointTerm& term : std::span(terms).subspan(k, is_sequential ? terms.size() - k : 1)) {
      for (const Index j : term.coefficients) refit.fix_coefficient(j, 0);
    }
    return refit.run(true).transform(summarize_likelihood);
  });
  if (!reduced) return reduced.error();
  for (Index k = 0; k < terms.size(); ++k) {
    const LikelihoodSummary smaller = (*reduced)[k].value_or({});
    const LikelihoodSummary larger = is_sequential && k + 1 < terms.size() ? (*reduced)[k + 1].value_or({}) : whole;
    const LikelihoodSummary& own = is_sequential ? larger : smaller;
    const Test<double> test = test_likelihood_ratio(smaller, larger);
    table.terms.push_back(terms[k].label);
    table.rows.push_back({test.df, std::max(smaller.deviance - larger.deviance, 0.0), own.df_residual, own.deviance,
                          test, own.aic, own.bic});
  }
  return table;
}

/// The rows of predictor k as the data of a linear model. Those of an ordinal model include the intercept.
Data<double> make_predictor_data(const JointGlm& fit, Index k) {
  const LinearPredictor& predictor = fit.data.predictors[k];
  Data<double> data{predictor.x, fit.data.y, fit.data.weights, fit.data.frequencies, {}, predictor.offset};
  if (fit.sources[k].omits_intercept) data.x.terms = {data.x.terms.data() - 1, data.x.terms.size() + 1};
  return data;
}

Expected<void> check_nested_predictor(const JointGlm& smaller, Index smaller_index, const JointGlm& larger,
                                      Index larger_index) {
  const auto inner = fit_glm(make_predictor_data(smaller, smaller_index));
  const auto outer = fit_glm(make_predictor_data(larger, larger_index));
  Error error = inner ? outer.error() : inner.error();
  if (inner && outer) {
    Memory memory;
    const Index bytes = nested_workspace_bytes<double>(fast_shape(*inner), fast_shape(*outer));
    const auto nested = check_nested<double>(*inner, *outer, memory.workspace(bytes));
    if (nested) return {};
    error = nested.error();
  }
  if (error.column != no_index)
    error.column += smaller.data.get_first_coefficient(smaller_index) - (smaller.sources[0].omits_intercept ? 1 : 0);
  return smaller.frame().format_error(error);
}

/// Checks that `smaller` is nested in `larger`, and returns the number of parameters that it has on their boundary.
Expected<Index> count_boundary_parameters(const JointGlm& smaller, const JointGlm& larger) {
  using enum JointDistribution;
  const JointFamily &inner = smaller.get_family(), &outer = larger.get_family();
  const auto reject = [](const char* reason) {
    return Failure{std::format("the models are not nested: {}.", reason), Error::Code::bad_option};
  };
  const bool is_poisson_limit = inner.distribution == poisson && outer.distribution == negative_binomial;
  if (inner.distribution != outer.distribution && !is_poisson_limit) return reject("their families differ");
  if (get_link_name(inner) != get_link_name(outer)) return reject("their links differ");
  if (inner.zeros != outer.zeros && !(inner.zeros == ZeroModel::none && outer.zeros == ZeroModel::inflated))
    return reject("their models of the zeros differ");
  if (larger.settings.parameter && larger.settings.parameter != smaller.settings.parameter)
    return reject("their families have different parameters");

  Index boundary_count = 0;
  for (const auto& [inner_index, outer_index] : {std::pair<Index, Index>{0, 0},
                                                 {inner.get_zero_index(), outer.get_zero_index()},
                                                 {inner.get_dispersion_index(), outer.get_dispersion_index()}}) {
    if (outer_index == no_index) continue;
    if (inner_index != no_index) {
      if (const auto nested = check_nested_predictor(smaller, inner_index, larger, outer_index); !nested)
        return nested.error();
    } else if (const auto& model = larger.sources[outer_index].model;
               model &&
               (model->names() != std::vector<std::string>{"(Intercept)"} || !model->frame().recipe.smooths.empty())) {
      return Failure{
          "the smaller model leaves the slopes of a second formula undefined, so no chi-squared distribution applies. "
          "Test that formula against ~ 1, and then ~ 1 against none.",
          Error::Code::bad_option};
    } else {
      ++boundary_count;
    }
  }
  return boundary_count;
}

/// The same statistic, referred to an equal mixture of chi-squared on df - 1 and df degrees of freedom.
Test<double> refer_to_boundary_mixture(const Test<double>& test) {
  constexpr double zero_tolerance = 1e-7;  // A fit on its boundary is this close to the limit.
  if (test.statistic < zero_tolerance) return test_from_log_p(0.0, test.df, 0.0);
  const double log10_fewer = test.df > 1 ? wilks_test(test.statistic, test.df - 1, 1.0).log10_p : -infinity<double>;
  const double log10_p = test.log10_p + std::log10((1 + std::pow(10.0, log10_fewer - test.log10_p)) / 2);
  return test_from_log_p(test.statistic, test.df, log10_p * std::numbers::ln10);
}

Comparison::Side make_joint_side(const JointGlm& fit) {
  const LikelihoodSummary summary = summarize_likelihood(fit);
  const auto& [main, zero, dispersion] = fit.formulas;
  std::string description = deparse(main);
  if (zero) description += ", zero ~ " + deparse(zero->right);
  if (fit.get_family().has_dispersion())
    description += ", dispersion ~ " + (dispersion ? deparse(dispersion->right) : "1");
  return {description, summary.df_residual, summary.deviance, fit.log_likelihood, not_a_number<double>, fit.aic,
          fit.bic};
}

Expected<Comparison> compare_joint_fits(const JointGlm& first, const JointGlm& second) {
  const JointGlm& smaller = second.rank <= first.rank ? second : first;
  const JointGlm& larger = second.rank <= first.rank ? first : second;
  if (smaller.status == Status::not_converged || larger.status == Status::not_converged)
    return smaller.frame().format_error(fit_did_not_converge);
  const auto boundary_count = count_boundary_parameters(smaller, larger);
  if (!boundary_count) return boundary_count.error();
  Comparison comparison{make_joint_side(smaller), make_joint_side(larger),
                        test_likelihood_ratio(summarize_likelihood(smaller), summarize_likelihood(larger))};
  comparison.is_on_boundary = *boundary_count > 0;
  if (comparison.is_on_boundary) comparison.test = refer_to_boundary_mixture(comparison.test);
  return comparison;
}

Expected<JointGlm> refit_joint_change(const JointGlm& fit, const JointChange& change, Executor* executor) {
  JointFormulas formulas = fit.formulas;
  JointFitOptions options = fit.settings;
  options.executor = executor;
  options.same_rows_as = make_joint_frame_options(formulas, options).same_rows_as;
  options.same_rows_as.push_back(formulas.main);
  if (!change.formula.empty()) {
    const auto main = update_formula(formulas.main, change.formula);
    if (!main) return main.error().add_prefix("formula, ");
    formulas.main = *main;
  }
  for (const auto& [text, formula] :
       {std::pair{&change.zero, &formulas.zero}, {&change.dispersion, &formulas.dispersion}}) {
    if (*text == "none") formula->reset();
    if (text->empty() || *text == "none") continue;
    const auto changed = update_second_formula(*formula, formulas.main, *text);
    if (!changed) return changed.error();
    *formula = *changed;
  }
  if (change.dispersion == "none") {
    if (options.distribution != JointDistribution::negative_binomial)
      return Failure{"only a negative binomial model can have no dispersion. For a constant one, use ~ 1."};
    options.distribution = JointDistribution::poisson;
    options.parameter.reset();
  }
  return fit_joint_formulas(formulas, fit.shared_table(), options);
}

/// Fits an ordinal model in which the thresholds also have the design terms `nominal`.
Result<LikelihoodSummary> fit_nominal_terms(const JointGlm& fit, std::span<const Term<double>> nominal) {
  std::vector<Term<double>> terms{intercept_term<double>()};
  terms.append_range(nominal);
  std::vector<LinearPredictor> predictors(std::from_range, fit.data.predictors);
  for (LinearPredictor& threshold : predictors | std::views::drop(1)) threshold.x.terms = terms;
  JointData data = fit.data;
  data.predictors = predictors;
  JointOptions options = fit.options;
  options.fits_null_model = false;
  const auto larger = fit_joint(data, options);
  if (larger && larger->status == Status::not_converged) return fit_did_not_converge;
  return larger.transform(summarize_likelihood);
}

Expected<ProportionalOddsTests> test_nominal_terms(const JointGlm& fit, Executor* executor) {
  const Frame& frame = fit.frame();
  if (fit.get_family().distribution != JointDistribution::ordinal || fit.get_levels().size() < 3 ||
      frame.terms.empty()) {
    return Failure{"a test of proportional odds needs an ordinal model with a term and at least three categories.",
                   Error::Code::bad_option};
  }
  if (fit.status == Status::not_converged) return frame.format_error(fit_did_not_converge);
  std::vector<TermLayout> layouts = frame.terms;
  if (layouts.size() > 1) layouts.push_back({"<all>", 0, 0, 1, frame.design_terms.size() - 1});
  const auto larger = run_refits<LikelihoodSummary>(executor, layouts.size(), [&](Index k) {
    return fit_nominal_terms(
        fit, std::span(frame.design_terms).subspan(layouts[k].first_design_term, layouts[k].design_terms));
  });
  if (!larger) return larger.error();
  ProportionalOddsTests result;
  for (const auto& [layout, summary] : std::views::zip(layouts, *larger)) {
    result.terms.push_back(layout.label);
    result.tests.push_back(test_likelihood_ratio(summarize_likelihood(fit), summary.value_or({})));
  }
  return result;
}

}  // namespace

Expected<JointGlm> refit_formula(const JointGlm& fit, std::string_view formula, Executor* executor) {
  return refit_joint_change(fit, {std::string(formula)}, executor);
}

Expected<JointGlm> refit_predictor_formula(const JointGlm& fit, Index predictor, const std::string& formula,
                                           Executor* executor) {
  const JointFamily& family = fit.get_family();
  JointChange change;
  if (predictor == family.get_zero_index()) {
    change.zero = formula;
  } else {
    (predictor == family.get_dispersion_index() ? change.dispersion : change.formula) = formula;
  }
  return refit_joint_change(fit, change, executor);
}

}  // namespace internal

Expected<DevianceTable> anova(const JointGlm& fit, const AnovaOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::tabulate_joint_deviance(fit, options, true); });
}

Expected<DevianceTable> drop1(const JointGlm& fit, const AnovaOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::tabulate_joint_deviance(fit, options, false); });
}

Test<double> wilks_test(const JointGlm& fit) {
  if (fit.status == Status::not_converged || !fit.lambdas.empty()) return {};
  return wilks_test(2 * (fit.log_likelihood - fit.null_log_likelihood), fit.edf - static_cast<double>(fit.null_rank),
                    1.0);
}

Expected<Comparison> wilks_test(const JointGlm& first, const JointGlm& second, Executor* /*executor*/) {
  return internal::catch_bad_alloc([&] { return internal::compare_joint_fits(first, second); });
}

Expected<Comparison> wilks_test(const JointGlm& fit, const JointChange& change, Executor* executor) {
  return internal::catch_bad_alloc([&]() -> Expected<Comparison> {
    const auto other = internal::refit_joint_change(fit, change, executor);
    if (!other) return other.error();
    return internal::compare_joint_fits(fit, *other);
  });
}

Expected<Comparison> wilks_test(const JointGlm& fit, std::string_view formula, Executor* executor) {
  return wilks_test(fit, JointChange{std::string(formula)}, executor);
}

Expected<ProportionalOddsTests> test_proportional_odds(const JointGlm& fit, Executor* executor) {
  return internal::catch_bad_alloc([&] { return internal::test_nominal_terms(fit, executor); });
}

}  // namespace wilks
