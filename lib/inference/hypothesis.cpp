#include "hypothesis.hpp"

#include <algorithm>
#include <format>

#include "../../models/inference/hypothesis.hpp"
#include "../format/text.hpp"
#include "joint.hpp"
#include "restrictions.hpp"
#include "saved_coefficients.hpp"

namespace wilks {
namespace internal {
namespace {

/// What Wald tests need of a fit or a saved model.
struct TestedModel {
  std::vector<std::string> names;
  std::vector<NamedTerm> terms;
  Index column_count;  ///< Including those of smooths, which have no names.
  double df_residual;
  std::function<Result<Test<double>>(InMatrix<double>, In<double>, Workspace)> test_restrictions;
  std::span<const FittedSmooth<double>> smooths{};  ///< Empty for a saved model.

  /// `weights` has a row for each of `values`, and a column for each name.
  Result<Test<double>> test_equations(In<double> weights, In<double> values) const {
    Memory memory;
    const auto padded =
        row_major(memory.zeros<double>(values.size() * column_count).data(), values.size(), column_count);
    copy_matrix<double>(row_major(weights.data(), values.size(), names.size()),
                        padded.block(0, 0, values.size(), names.size()));
    return test_restrictions(padded, values,
                             memory.workspace(hypothesis_workspace_bytes<double>(column_count, values.size())));
  }

  const Test<double>& get_smooth_test(Index term) const { return smooths[term + smooths.size() - terms.size()].test; }
};

/// The term's variables in each order, as the formula has them and with `x` in place of `factor(x)`.
std::vector<std::string> list_term_spellings(const Recipe& recipe, const std::vector<TermPart>& parts) {
  constexpr Index max_permuted_count = 4;
  std::vector<std::string> spellings;
  for (const bool omits_factor : {false, true}) {
    std::vector<std::string> labels;
    for (const TermPart& part : parts) {
      const Expression& variable = recipe.variables[part.variable].expression;
      const bool is_factor = variable.is_call("factor") || variable.is_call("as.factor");
      labels.push_back(
          deparse(omits_factor && is_factor && variable.arguments.size() == 1 ? variable.arguments[0] : variable));
    }
    const bool is_permuted = labels.size() <= max_permuted_count;
    if (is_permuted) std::ranges::sort(labels);
    do {
      spellings.push_back(join_strings(labels, ":"));
    } while (is_permuted && std::ranges::next_permutation(labels).found);
  }
  return spellings;
}

std::vector<NamedTerm> list_named_terms(const Recipe& recipe, FunctionRef<bool(Index)> is_aliased) {
  std::vector<NamedTerm> terms;
  Index column = recipe.intercept ? 1 : 0;
  for (const std::vector<TermPart>& parts : recipe.terms) {
    NamedTerm& term = terms.emplace_back(formulas::format_term_label(recipe, parts));
    term.spellings = list_term_spellings(recipe, parts);
    Index count = 1;
    for (const TermPart& part : parts)
      count *= formulas::count_variable_columns(recipe.variables[part.variable], part.all_levels);
    for (const Index end = column + count; column < end; ++column) {
      if (!is_aliased(column)) term.columns.push_back(column);
    }
  }
  for (const std::string& label : list_smooth_labels(recipe)) terms.push_back({label, {}, true});
  return terms;
}

TestedModel make_tested_model(const GlmFit<double>& fit, const Model& model,
                              std::span<const FittedSmooth<double>> smooths = {}) {
  return {model.names(),
          list_named_terms(model.frame().recipe, [&](Index j) { return fit.estimate.roles[j] == Role::aliased; }),
          fit.coefficients.size(),
          wald_df(fit),
          [&fit](InMatrix<double> weights, In<double> values, Workspace scratch) {
            return wald_test<double>(fit, weights, values, scratch);
          },
          smooths};
}

TestedModel make_tested_model(const JointPredictor& model) {
  std::vector<NamedTerm> terms;
  for (const JointTerm& term : model.terms) {
    terms.emplace_back(term.label, term.coefficients);
    std::erase_if(terms.back().columns,
                  [&](Index j) { return is_nan(model.coefficients[j]) && model.estimates.beta[j] == 0; });
  }
  return {model.names, std::move(terms), model.names.size(), model.estimates.df,
          [&model](InMatrix<double> weights, In<double> values, Workspace scratch) {
            return wald_test<double>(model.estimates, model.coefficients, weights, values, scratch);
          }};
}

Expected<HypothesisTest> test_hypothesis(const TestedModel& model, std::string_view hypothesis) {
  const auto restrictions = Restrictions::parse(hypothesis, model.names, model.terms);
  if (!restrictions) return restrictions.error();
  if (restrictions->smooth_term != no_index) {
    if (model.smooths.empty()) return Failure{"hypothesis: a saved model cannot test a smooth. Use the fit's summary."};
    Test<double> test = model.get_smooth_test(restrictions->smooth_term);
    test.denominator_df = model.df_residual;
    return HypothesisTest{std::string(hypothesis), test, model.df_residual};
  }
  const auto test = model.test_equations(restrictions->weights, restrictions->values);
  if (test) return HypothesisTest{std::string(hypothesis), *test, model.df_residual};
  const Error& error = test.error();
  return Failure{
      std::format("hypothesis{}: {}{}.", error.row == no_index ? "" : std::format(", equation {}", error.row + 1),
                  error.message, error.column == no_index ? "" : ", " + model.names[error.column]),
      error.code};
}

TermTests test_each_term(const TestedModel& model) {
  TermTests result{model.df_residual};
  for (const auto& [label, columns, is_smooth, spellings] : model.terms) {
    std::vector<double> weights(columns.size() * model.names.size());
    for (Index k = 0; k < columns.size(); ++k) weights[k * model.names.size() + columns[k]] = 1;
    const Test<double> undefined{.df = static_cast<double>(columns.size())};
    result.tests.push_back(
        is_smooth ? model.get_smooth_test(result.terms.size())
                  : model.test_equations(weights, std::vector<double>(columns.size())).value_or(undefined));
    result.terms.push_back(label);
  }
  return result;
}

Expected<TermTests> test_each_term(const GlmFit<double>& fit, const Model& model,
                                   std::span<const FittedSmooth<double>> smooths = {}) {
  if (fit.status == Status::not_converged) return model.frame().format_error(fit_did_not_converge);
  return test_each_term(make_tested_model(fit, model, smooths));
}

Expected<HypothesisTest> test_saved_model(const SavedModel& model, std::string_view hypothesis) {
  if (const auto* joint = std::get_if<JointPredictor>(&model.predictor); joint && model.kind != "elastic-net")
    return test_hypothesis(make_tested_model(*joint), hypothesis);
  const auto saved = restore_coefficients(model);
  if (!saved) return saved.error();
  const RegressionPredictor& predictor = *saved->predictor;
  const auto is_aliased = [&](Index j) { return !predictor.is_separated && is_nan(saved->values[j]); };
  return test_hypothesis(
      {saved->names, list_named_terms(predictor.recipe, is_aliased), saved->values.size(), predictor.df,
       [&](InMatrix<double> weights, In<double> values, Workspace scratch) {
         return wald_test<double>(predictor, saved->values, weights, values, scratch);
       }},
      hypothesis);
}

}  // namespace
}  // namespace internal

Expected<HypothesisTest> wald_test(const Fit& fit, std::string_view hypothesis) {
  using namespace internal;
  return catch_bad_alloc([&] { return test_hypothesis(make_tested_model(fit, fit), hypothesis); });
}

Expected<HypothesisTest> wald_test(const Gam& fit, std::string_view hypothesis) {
  using namespace internal;
  return catch_bad_alloc([&] { return test_hypothesis(make_tested_model(fit, fit, fit.smooths), hypothesis); });
}

Expected<HypothesisTest> wald_test(const SavedModel& model, std::string_view hypothesis) {
  return internal::catch_bad_alloc([&] { return internal::test_saved_model(model, hypothesis); });
}

Expected<TermTests> test_terms(const Fit& fit) {
  return internal::catch_bad_alloc([&] { return internal::test_each_term(fit, fit); });
}

Expected<TermTests> test_terms(const Gam& fit) {
  return internal::catch_bad_alloc([&] { return internal::test_each_term(fit, fit, fit.smooths); });
}

Expected<HypothesisTest> wald_test(const JointGlm& fit, std::string_view hypothesis) {
  return without_rows(fit).and_then([&](const SavedModel& model) { return wald_test(model, hypothesis); });
}

Expected<TermTests> test_terms(const JointGlm& fit) {
  using namespace internal;
  return catch_bad_alloc([&] {
    return without_rows(fit).transform([&](const SavedModel& model) {
      TermTests result = test_each_term(make_tested_model(std::get<JointPredictor>(model.predictor)));
      const SmoothTests tests = test_smooths(fit);
      result.terms.append_range(tests.labels);
      for (const FittedSmooth<double>& smooth : tests.smooths) result.tests.push_back(smooth.test);
      return result;
    });
  });
}

}  // namespace wilks
