#include "anova.hpp"

#include "../../models/additive/gam_inference.hpp"
#include "refit_formula.hpp"
#include "run_with_workspace.hpp"

namespace wilks {
namespace {

TestKind choose_test(const GlmFit<double>& fit, const AnovaOptions& options) {
  return options.test.value_or(fit.estimates_dispersion() ? TestKind::f : TestKind::likelihood_ratio);
}

Expected<DevianceTable> tabulate_deviance(const Fit& fit, const AnovaOptions& options, bool is_sequential) {
  const TestKind test = choose_test(fit, options);
  DevianceTable table{fit, is_sequential, test};
  std::vector<ColumnRange> ranges;
  for (const TermLayout& term : fit.frame().terms) {
    if (term.contained && !is_sequential) continue;
    table.terms.push_back(term.label);
    ranges.push_back({term.first_coefficient, term.coefficients});
  }
  table.rows.resize(ranges.size());
  const auto analyze = is_sequential ? analyze_in_sequence<double> : analyze_each_dropped<double>;
  const auto outcome = internal::run_with_workspace<void>(fit, options.executor, refit_workspace_bytes<double>,
                                                          [&](const GlmFit<double>& core_fit, Workspace scratch) {
                                                            return analyze(core_fit, ranges, test, table.rows, scratch);
                                                          });
  if (!outcome) return outcome.error();
  return table;
}

/// Fits the model without the terms in [first, end), where the smooths are numbered after the linear terms.
Result<AdditiveFitSummary<double>> fit_without_terms(const Gam& fit, Index first, Index end) {
  const Frame& frame = fit.frame();
  const auto is_kept = [=](Index k) { return k < first || k >= end; };
  std::vector<Term<double>> terms(frame.recipe.intercept ? 1 : 0);
  for (Index k = 0; k < frame.terms.size(); ++k) {
    const TermLayout& layout = frame.terms[k];
    if (is_kept(k))
      terms.append_range(std::span(frame.design_terms).subspan(layout.first_design_term, layout.design_terms));
  }
  std::vector<Smooth<double>> smooths;
  for (Index k = frame.terms.size(); const Smooth<double>& smooth : internal::make_smooths(frame)) {
    if (is_kept(k++)) smooths.push_back(smooth);
  }
  Data<double> data = frame.data();
  data.x.terms = terms;
  const auto reduced = fit_gam(data, smooths, internal::make_refit_options(fit, nullptr));
  if (!reduced && reduced.error().code == internal::out_of_memory.code) return reduced.error();
  return reduced ? AdditiveFitSummary<double>(*reduced) : AdditiveFitSummary<double>();
}

Expected<DevianceTable> tabulate_additive_deviance(const Gam& fit, const AnovaOptions& options, bool is_sequential) {
  const Frame& frame = fit.frame();
  if (fit.status == Status::not_converged) return frame.format_error(internal::fit_did_not_converge);
  DevianceTable table{internal::make_penalized_glm(fit), is_sequential, choose_test(fit, options), {}, {}, true};
  if (table.test == TestKind::rao || table.test == TestKind::cp)
    return Failure{"an additive model has no Rao test or Cp. Use LRT or F.", Error::Code::bad_option};
  table.fit.df_residual = fit.observations - fit.test_df;
  const Index term_count = frame.terms.size() + frame.recipe.smooths.size();
  std::vector<Index> indices;
  for (Index k = 0; k < term_count; ++k) {
    const bool is_linear = k < frame.terms.size();
    if (is_linear && frame.terms[k].contained && !is_sequential) continue;
    table.terms.push_back(is_linear ? frame.terms[k].label : frame.recipe.smooths[k - frame.terms.size()].name);
    indices.push_back(k);
  }

  std::vector<Result<AdditiveFitSummary<double>>> reduced(indices.size(), internal::out_of_memory);
  internal::parallel_for(options.executor, indices.size(), [&](Index i, Index /*worker*/) {
    const auto refit = [&] { return fit_without_terms(fit, indices[i], is_sequential ? term_count : indices[i] + 1); };
    reduced[i] = internal::catch_bad_alloc(refit, internal::out_of_memory);
  });
  for (const auto& model : reduced) {
    if (!model) return frame.format_error(model.error());
  }
  for (Index i = 0; i < indices.size(); ++i) {
    const auto full = is_sequential && i + 1 < indices.size() ? *reduced[i + 1] : AdditiveFitSummary<double>(fit);
    table.rows.push_back(
        make_additive_deviance_row<double>(*reduced[i], full, is_sequential ? full : *reduced[i], fit, table.test));
  }
  return table;
}

}  // namespace

Expected<DevianceTable> anova(const Fit& fit, const AnovaOptions& options) {
  return tabulate_deviance(fit, options, true);
}

Expected<DevianceTable> drop1(const Fit& fit, const AnovaOptions& options) {
  return tabulate_deviance(fit, options, false);
}

Expected<DevianceTable> anova(const Gam& fit, const AnovaOptions& options) {
  return internal::catch_bad_alloc([&] { return tabulate_additive_deviance(fit, options, true); });
}

Expected<DevianceTable> drop1(const Gam& fit, const AnovaOptions& options) {
  return internal::catch_bad_alloc([&] { return tabulate_additive_deviance(fit, options, false); });
}

}  // namespace wilks
