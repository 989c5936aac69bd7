#include <algorithm>
#include <cmath>
#include <ranges>

#include "../model/training_values.hpp"
#include "elastic_net.hpp"

namespace wilks {
namespace internal {
namespace {

/// The recipe of the terms that have a nonzero coefficient, and their columns in the fit.
struct SelectedTerms {
  Recipe recipe;
  std::vector<Index> columns;
};

/// Each part of a term records whether it has all its levels, so the other terms' removal does not change its columns.
SelectedTerms select_nonzero_terms(const ElasticNet& fit) {
  const Frame& frame = fit.frame();
  SelectedTerms selected{frame.recipe, std::vector<Index>(Index{frame.recipe.intercept}, 0)};
  Recipe& recipe = selected.recipe;
  recipe.variables.clear();
  recipe.terms.clear();
  std::vector<bool> is_nonzero(fit.names().size());
  for (const auto& coefficient : fit.solutions[fit.selected_index])
    is_nonzero[coefficient.index % is_nonzero.size()] = true;
  std::vector<Index> variable_indices(frame.recipe.variables.size(), no_index);
  for (const auto& [layout, parts] : std::views::zip(frame.terms, frame.recipe.terms)) {
    const auto columns = std::views::iota(layout.first_coefficient, layout.first_coefficient + layout.coefficients);
    if (std::ranges::none_of(columns, [&](Index j) -> bool { return is_nonzero[j]; })) continue;
    selected.columns.append_range(columns);
    for (TermPart& part : recipe.terms.emplace_back(parts)) {
      Index& index = variable_indices[part.variable];
      if (index == no_index) {
        index = recipe.variables.size();
        recipe.variables.push_back(frame.recipe.variables[part.variable]);
      }
      part.variable = index;
    }
  }
  const UsedColumns used = find_predictor_columns(recipe);
  std::erase_if(recipe.text_columns, [&](const auto& name) { return !std::ranges::binary_search(used.names, name); });
  return selected;
}

/// Converts the coefficients of each category to logits against the first, which give the same probabilities.
JointPredictor make_multinomial_predictor(const ElasticNet& fit, SelectedTerms selected) {
  JointPredictor model;
  model.recipe = std::move(selected.recipe);
  model.joint_family = {.category_count = model.recipe.response.levels.size()};
  set_identity_scaling(model, selected.columns.size());
  for (Index category = 1; category < model.joint_family.category_count; ++category) {
    for (Index k = 0; k < selected.columns.size(); ++k) {
      const Index column = selected.columns[k], index = category * fit.names().size() + column;
      model.column_uses.push_back({category - 1, k});
      model.names.push_back(fit.get_coefficient_name(index));
      model.coefficients.push_back(fit.coefficients[index] - fit.coefficients[column]);
    }
  }
  set_identity_scaling(model.estimates, model.coefficients.size());
  std::ranges::copy(model.coefficients, model.estimates.beta.begin());
  return model;
}

}  // namespace

Owned<Predictor<double>> make_column_predictor(const ElasticNet& fit, std::span<const Index> columns) {
  Owned<Predictor<double>> predictor;
  predictor.family = fit.options.family;
  predictor.link = fit.options.link;
  predictor.beta = predictor.memory.zeros<double>(columns.size());
  Scaling<double>& scaling = predictor.scaling;
  scaling = {predictor.memory.zeros<double>(columns.size()), predictor.memory.zeros<double>(columns.size()),
             Index{fit.frame().recipe.intercept}};
  // A column of a term with codes is stored only where it is not 0, so it cannot be centered.
  std::vector<bool> is_dense;
  for (const Term<double>& term : fit.frame().design_terms)
    is_dense.insert(is_dense.end(), term.columns(), term.is_dense());
  for (Index k = 0; k < columns.size(); ++k) {
    const Index j = columns[k];
    const bool is_used = fit.column_deviations[j] > 0 && fit.coefficients[j] != 0;
    scaling.scale[k] = is_used ? std::ldexp(1.0, -std::ilogb(fit.column_deviations[j])) : 1;
    if (is_used && is_dense[j] && scaling.constant_columns > 0) scaling.center[k] = fit.column_means[j];
    predictor.beta[k] = fit.coefficients[j];
  }
  scaling.standardize(predictor.beta);
  coarsen_centers(predictor);
  return predictor;
}

}  // namespace internal

Expected<SavedModel> without_rows(const ElasticNet& fit) {
  if (fit.status == Status::not_converged) return Failure{"the fit did not converge, so it cannot predict."};
  return internal::catch_bad_alloc([&]() -> Expected<SavedModel> {
    internal::SelectedTerms selected = internal::select_nonzero_terms(fit);
    SavedModel model{"elastic-net", deparse(fit.formula()), {}, fit.options.weights, fit.options.frequencies};
    if (fit.options.is_multinomial) {
      model.predictor = internal::make_multinomial_predictor(fit, std::move(selected));
    } else {
      model.predictor = RegressionPredictor{internal::make_column_predictor(fit, selected.columns),
                                            std::move(selected.recipe),
                                            {},
                                            false,
                                            /*has_training_values=*/false};
    }
    return model;
  });
}

}  // namespace wilks
