#include "fold_fits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "../inference/refit_formula.hpp"

namespace wilks::internal {
namespace {

using TermSet = std::set<Index>;

Data<double> make_training_data(const Model& model, const Fold& fold) {
  Data<double> data = model.frame().data();
  data.frequencies = fold.training_frequencies;
  return data;
}

/// Returns one row of `design`, with no offset. Its terms are stored in `terms`.
Data<double> slice_design_row(const Design<double>& design, Index row, std::vector<Term<double>>& terms) {
  terms.assign_range(design.terms);
  for (Term<double>& term : terms) {
    if (term.has_values()) term.values = term.values.block(row, 0, 1, term.values.columns);
    if (!term.codes.empty()) term.codes = term.codes.subspan(row, 1);
  }
  return {.x = {1, terms}};
}

/// A frame's design without some terms. If any are omitted it has an intercept, since a factor may have stood for one.
struct ReducedDesign {
  std::vector<Term<double>> terms;
  std::vector<Index> columns;       ///< Each column's index in the frame, or no_index for an added intercept.
  std::vector<Index> column_terms;  ///< Each column's index in Frame::terms, or no_index for the intercept.

  ReducedDesign(const Frame& frame, const TermSet& omitted) {
    if (frame.recipe.intercept || !omitted.empty()) {
      terms = {intercept_term<double>()};
      columns = {frame.recipe.intercept ? 0 : no_index};
      column_terms = {no_index};
    }
    for (Index term = 0; term < frame.terms.size(); ++term) {
      if (omitted.contains(term)) continue;
      const TermLayout& layout = frame.terms[term];
      terms.append_range(std::span(frame.design_terms).subspan(layout.first_design_term, layout.design_terms));
      columns.append_range(std::views::iota(layout.first_coefficient, layout.first_coefficient + layout.coefficients));
      column_terms.resize(columns.size(), term);
    }
  }

  /// Selects this design's entries of an option that has one for each of the frame's columns, or none.
  std::vector<double> select_entries(In<double> entries, double intercept_entry) const {
    return formulas::generate_vector(entries.empty() ? 0 : columns.size(), [&](Index j) {
      return columns[j] == no_index ? intercept_entry : entries[columns[j]];
    });
  }
};

Result<Owned<GlmFit<double>>> refit_fold(const Fit& fit, const Data<double>& data, const ReducedDesign& design) {
  GlmOptions<double> options = make_refit_options(fit, nullptr);
  const std::vector<double> fixed = design.select_entries(fit.options.fixed, not_a_number<double>);
  const std::vector<double> ridge = design.select_entries(fit.options.ridge, 0);
  options.fixed = fixed;
  options.ridge = ridge;
  return fit_glm(data, options);
}

Result<Owned<GamFit<double>>> refit_fold(const Gam& fit, const Data<double>& data, const ReducedDesign& /*design*/) {
  return fit_gam(data, make_smooths(fit.frame()), make_refit_options(fit, nullptr));
}

/// Adds `term`, and each interaction that contains it, to `omitted`.
void omit_term(const Recipe& recipe, Index term, TermSet& omitted) {
  for (Index other = 0; other < recipe.terms.size(); ++other) {
    const auto is_in_other = [&](const TermPart& part) {
      return std::ranges::contains(recipe.terms[other], part.variable, &TermPart::variable);
    };
    if (std::ranges::all_of(recipe.terms[term], is_in_other)) omitted.insert(other);
  }
}

/// Returns the terms that leave `row` undetermined. Each null direction of `model` expresses its last column by earlier
/// ones, so that column's term is at fault if the row has a component along the direction.
TermSet find_undetermined_terms(const Predictor<double>& model, const Design<double>& row, const ReducedDesign& design,
                                const Recipe& recipe) {
  Memory memory;
  Workspace scratch = memory.workspace(prediction_workspace_bytes<double>(model.beta.size(), model.free.rows));
  RowProjection<double> projection(model.beta.size(), model.free.rows, scratch);
  projection.load(model, row, 0, false);
  const double tolerance = projection.tolerance / sqrt(static_cast<double>(model.free.rows));
  TermSet terms;
  for (Index k = 0; k < model.free.rows; ++k) {
    if (abs(projection.null_space_component[k]) <= tolerance) continue;
    Index column = design.columns.size();
    while (column > 0 && model.free(k, column - 1) == 0) --column;
    if (column > 0 && design.column_terms[column - 1] != no_index)
      omit_term(recipe, design.column_terms[column - 1], terms);
  }
  return terms;
}

/// Indices in Fold::held_out, by the terms that their model omits.
using PendingRows = std::map<TermSet, std::vector<Index>>;

/// Predicts `indices` by a fit without the `omitted` terms, and adds those that it does not determine to `pending`.
template <class Regression>
Result<void> predict_without_terms(const Regression& fit, const TermSet& omitted, const std::vector<Index>& indices,
                                   Fold& fold, PendingRows& pending) {
  const ReducedDesign design(fit.frame(), omitted);
  Data<double> data = make_training_data(fit, fold);
  data.x.terms = design.terms;
  const auto refit = refit_fold(fit, data, design);
  if (!refit) return Error{refit.error().code, refit.error().message, refit.error().row};
  const auto model = make_predictor<double>(*refit);
  if (!model) return model.error();

  Memory memory;
  const Workspace scratch = memory.workspace(prediction_workspace_bytes<double>(model->beta.size(), model->free.rows));
  std::vector<Term<double>> row_terms;
  for (const Index i : indices) {
    const Data<double> row = slice_design_row(refit->data.x, fold.held_out.rows[i], row_terms);
    Prediction<double> prediction;
    const auto outcome =
        wilks::predict<double>(*model, row, {.scale = Scale::link, .std_errors = false}, {&prediction, 1}, scratch);
    if (outcome) {
      fold.held_out.eta[i] = prediction.fit;
      if (!omitted.empty()) fold.reduced_observations += fold.held_out.frequencies[i];
      continue;
    }
    TermSet terms = find_undetermined_terms(*model, row.x, design, fit.frame().recipe);
    if (terms.empty()) return outcome.error().after(fold.held_out.rows[i]);
    terms.insert_range(omitted);
    pending[terms].push_back(i);
  }
  return {};
}

template <class Regression>
Result<void> predict_regression_fold(const Regression& fit, Fold& fold) {
  PendingRows pending;
  pending[{}].assign_range(std::views::iota(Index{0}, fold.held_out.rows.size()));
  while (!pending.empty()) {
    const auto next = pending.extract(pending.begin());
    fold.omitted_terms.insert_range(next.key());
    if (auto outcome = predict_without_terms(fit, next.key(), next.mapped(), fold, pending); !outcome) return outcome;
  }
  return {};
}

}  // namespace

Result<void> predict_fold(const Fit& fit, Fold& fold) { return predict_regression_fold(fit, fold); }
Result<void> predict_fold(const Gam& fit, Fold& fold) { return predict_regression_fold(fit, fold); }

Result<void> predict_fold(const Spline& fit, Fold& fold) {
  SplineOptions<double> options = fit.options;
  options.frequencies = fold.training_frequencies;
  const In<double> x = Spline::get_predictor_values(fit.frame());
  const auto refit = fit.refit(options);
  if (!refit) return refit.error();
  std::ranges::transform(fold.held_out.rows, fold.held_out.eta.begin(),
                         [&](Index row) { return refit->curve.value(x[row]); });
  return {};
}

Result<void> predict_fold(const Net& fit, Fold& fold) {
  Data<double> data = make_training_data(fit, fold);
  const auto refit = fit_network(data, fit.options);
  if (!refit) return refit.error();
  data.offset = {};
  std::vector<double> eta(data.x.rows);
  if (const auto outcome = predict(refit->network, data, Scale::link, eta); !outcome) return outcome;
  std::ranges::transform(fold.held_out.rows, fold.held_out.eta.begin(), [&](Index row) { return eta[row]; });
  return {};
}

}  // namespace wilks::internal
