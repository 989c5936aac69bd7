#include "selection.hpp"

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>
#include <set>

#include "../format/text.hpp"
#include "../formula/terms.hpp"
#include "joint.hpp"
#include "refit_formula.hpp"

namespace wilks {
namespace internal {
namespace {

/// A term or a smooth of a formula.
struct FormulaTerm {
  std::string label;
  std::string text;                 ///< As it is written in a formula. A smooth's label omits its arguments.
  std::set<std::string> variables;  ///< They identify a term, whatever their order.
};

std::vector<FormulaTerm> list_formula_terms(const Recipe& recipe) {
  std::vector<FormulaTerm> terms;
  for (const std::vector<TermPart>& parts : recipe.terms) {
    const std::string label = formulas::format_term_label(recipe, parts);
    FormulaTerm& term = terms.emplace_back(label, label);
    for (const TermPart& part : parts) term.variables.insert(deparse(recipe.variables[part.variable].expression));
  }
  for (const SmoothVariable& smooth : recipe.smooths) terms.push_back({smooth.name, smooth.text, {smooth.name}});
  return terms;
}

/// The right side with the offsets and intercept of `recipe`, and these terms.
std::string format_right_side(const Recipe& recipe, const std::vector<FormulaTerm>& terms) {
  std::vector<std::string> summands(std::from_range, terms | std::views::transform(&FormulaTerm::text));
  for (const Expression& offset : recipe.offsets) summands.push_back("offset(" + deparse(offset) + ')');
  if (summands.empty()) summands.emplace_back("1");
  return "~ " + join_strings(summands, " + ") + (recipe.intercept ? "" : " - 1");
}

/// The same after its response.
std::string format_formula_with_terms(const Recipe& recipe, const std::vector<FormulaTerm>& terms) {
  return deparse(recipe.response.expression) + ' ' + format_right_side(recipe, terms);
}

Expected<std::vector<FormulaTerm>> list_addable_terms(const Model& model, std::string_view scope) {
  const auto formula = parse_scope(model.formula(), scope);
  if (!formula) return formula.error();
  const auto expanded = formulas::expand_formula(*formula, {model.table(), true});
  if (!expanded) return expanded.error();
  const std::vector<FormulaTerm> present = list_formula_terms(model.frame().recipe);
  std::vector<FormulaTerm> absent = list_formula_terms(expanded->recipe);
  std::erase_if(absent, [&](const FormulaTerm& term) {
    return std::ranges::contains(present, term.variables, &FormulaTerm::variables);
  });
  if (absent.empty()) return Failure{"the model already has every term of the scope."};
  const auto has_all_margins = [&](const FormulaTerm& term) {
    return std::ranges::none_of(absent, [&](const FormulaTerm& other) {
      return other.variables.size() < term.variables.size() && std::ranges::includes(term.variables, other.variables);
    });
  };
  return std::vector<FormulaTerm>(std::from_range, absent | std::views::filter(has_all_margins));
}

template <class Fitted>
Expected<TermAdditions> add_each_term(const Fitted& fit, std::string_view scope, Executor* executor) {
  const auto candidates = list_addable_terms(fit, scope);
  if (!candidates) return candidates.error().add_prefix("add1: ");
  const Recipe& recipe = fit.frame().recipe;
  std::vector<Expected<Comparison>> comparisons(candidates->size(), Failure{});
  parallel_for(executor, candidates->size(), [&](Index k, Index /*worker*/) {
    comparisons[k] = catch_bad_alloc([&]() -> Expected<Comparison> {
      std::vector<FormulaTerm> terms = list_formula_terms(recipe);
      terms.push_back((*candidates)[k]);
      const auto larger = refit_formula(fit, format_formula_with_terms(recipe, terms), nullptr);
      if (!larger) return larger.error();
      return wilks_test(*larger, fit);
    });
  });
  TermAdditions result;
  for (const auto& [term, comparison] : std::views::zip(*candidates, comparisons)) {
    if (!comparison) return comparison.error().add_prefix("add1, term " + term.label + ": ");
    result.terms.push_back(term.label);
    result.comparisons.push_back(*comparison);
  }
  return result;
}

template <class Scored>
double get_criterion(const Scored& scored, InformationCriterion criterion) {
  return criterion == InformationCriterion::aic ? scored.aic : scored.bic;
}

/// The last term that adds no rank, or else that of the lowest criterion if it is below the model's, or no_index.
Index choose_dropped_term(const DevianceTable& table, InformationCriterion criterion) {
  Index chosen = no_index;
  double lowest = get_criterion(table.fit, criterion);
  for (Index k = 0; k < table.rows.size(); ++k) {
    const double value = table.rows[k].df == 0 ? -infinity<double> : get_criterion(table.rows[k], criterion);
    if (!(value < lowest) && table.rows[k].df != 0) continue;
    chosen = k;
    lowest = value;
  }
  return chosen;
}

/// The terms of `recipe` without row `chosen` of a table of drop1, whose labels have this prefix.
std::vector<FormulaTerm> list_remaining_terms(const Recipe& recipe, const DevianceTable& table, Index chosen,
                                              const std::string& prefix = {}) {
  std::vector<FormulaTerm> terms = list_formula_terms(recipe);
  // Smooths that differ only in k have the same label.
  const auto is_dropped = [&](const FormulaTerm& term) { return prefix + term.label == table.terms[chosen]; };
  const auto duplicate_count = std::ranges::count(table.terms | std::views::take(chosen), table.terms[chosen]);
  auto matching_terms = terms | std::views::filter(is_dropped);
  const auto dropped =
      std::ranges::next(matching_terms.begin(), std::min(duplicate_count, std::ranges::distance(matching_terms) - 1));
  terms.erase(dropped.base());
  return terms;
}

template <class Fitted>
Expected<Fitted> refit_without_term(const Fitted& first, const Fitted& fit, const DevianceTable& table, Index chosen,
                                    Executor* executor) {
  const Recipe& recipe = fit.frame().recipe;
  return refit_formula(first, format_formula_with_terms(recipe, list_remaining_terms(recipe, table, chosen)), executor);
}

/// A joint refit keeps the rows of every model before it.
Expected<JointGlm> refit_without_term(const JointGlm& /*first*/, const JointGlm& fit, const DevianceTable& table,
                                      Index chosen, Executor* executor) {
  auto candidates = fit.terms | std::views::filter(std::not_fn(&JointTerm::is_contained));
  const Index coefficient =
      std::ranges::next(candidates.begin(), static_cast<std::ptrdiff_t>(chosen))->coefficients.front();
  Index predictor = 0;
  while (fit.data.get_first_coefficient(predictor + 1) <= coefficient) ++predictor;
  const JointGlm::Source& source = fit.sources[predictor];
  const Recipe& recipe = source.model->frame().recipe;
  const auto terms =
      list_remaining_terms(recipe, table, chosen, fit.get_family().is_categorical() ? "" : source.prefix);
  return refit_predictor_formula(fit, predictor, format_right_side(recipe, terms), executor);
}

SelectionPath::Step describe_step(const GlmFit<double>& fit) {
  return {"<none>", not_a_number<double>, fit.df_residual, fit.deviance, fit.aic, fit.bic};
}

SelectionPath::Step describe_step(const JointFit& fit) {
  return {"<none>", not_a_number<double>, fit.observations - fit.corrected_edf, -2 * fit.log_likelihood, fit.aic,
          fit.bic};
}

template <class Fitted>
Expected<void> check_selectable(const Fitted& fit) {
  if (is_nan(fit.aic)) {
    return Failure{std::format("selection needs a likelihood, and the {} family has none. Use drop1 with the F test.",
                               fit.options.family.name()),
                   Error::Code::bad_option};
  }
  if (fit.options.firth || (std::is_same_v<Fitted, Fit> && !(fit.options.ridge.empty() && fit.options.fixed.empty()))) {
    return Failure{
        "selection by AIC or BIC does not apply with Firth's penalty, a ridge or fixed coefficients. Use drop1.",
        Error::Code::bad_option};
  }
  return {};
}

template <class Fitted>
Expected<SelectedModel<Fitted>> eliminate_terms(const Fitted& first, const SelectionOptions& options) {
  if (first.status == Status::not_converged) return first.frame().format_error(fit_did_not_converge);
  if constexpr (!std::is_same_v<Fitted, JointGlm>) {
    if (const auto checked = check_selectable(first); !checked) return checked.error();
  }
  SelectedModel<Fitted> result{{options.criterion}, first};
  Fitted& fit = result.fit;
  result.steps.push_back(describe_step(fit));
  while (true) {
    const auto table = drop1(fit, {TestKind::likelihood_ratio, options.executor});
    if (!table) return table.error();
    const Index chosen = choose_dropped_term(*table, options.criterion);
    if (chosen == no_index) return result;
    auto next = refit_without_term(first, fit, *table, chosen, options.executor);
    if (!next) return next.error();
    // Without an intercept, another factor can gain a column, so the new formula may be no improvement.
    const bool is_better = get_criterion(*next, options.criterion) < get_criterion(fit, options.criterion);
    if (next->status == Status::not_converged || !(is_better || table->rows[chosen].df == 0)) return result;
    SelectionPath::Step step = describe_step(*next);
    step.term = table->terms[chosen];
    step.df = step.df_residual - result.steps.back().df_residual;
    result.steps.push_back(std::move(step));
    fit = std::move(*next);
  }
}

}  // namespace
}  // namespace internal

Expected<Formula> parse_scope(const Formula& formula, std::string_view scope) {
  return update_formula(formula, scope.contains('~') ? std::string(scope) : ". ~ . + " + std::string(scope));
}

Expected<TermAdditions> add1(const Fit& fit, std::string_view scope, Executor* executor) {
  return internal::catch_bad_alloc([&] { return internal::add_each_term(fit, scope, executor); });
}

Expected<TermAdditions> add1(const Gam& fit, std::string_view scope, Executor* executor) {
  return internal::catch_bad_alloc([&] { return internal::add_each_term(fit, scope, executor); });
}

Expected<TermAdditions> add1(const JointGlm& fit, std::string_view scope, Executor* executor) {
  return internal::catch_bad_alloc([&] { return internal::add_each_term(fit, scope, executor); });
}

Expected<SelectedModel<Fit>> select_terms(const Fit& fit, const SelectionOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::eliminate_terms(fit, options); });
}

Expected<SelectedModel<Gam>> select_terms(const Gam& fit, const SelectionOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::eliminate_terms(fit, options); });
}

Expected<SelectedModel<JointGlm>> select_terms(const JointGlm& fit, const SelectionOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::eliminate_terms(fit, options); });
}

}  // namespace wilks
