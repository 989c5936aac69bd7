#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "../../models/design/row_entries.hpp"
#include "joint_formulas.hpp"
#include "training_values.hpp"

namespace wilks {
namespace internal {
namespace {

/// Builds one recipe that has the terms of several. A term that they share is in it once.
class RecipeMerger {
 public:
  explicit RecipeMerger(const Recipe& main) : recipe_{.response = main.response, .offsets = main.offsets} {}

  const Recipe& get_recipe() const { return recipe_; }
  Index get_column_count() const { return column_count_; }

  /// Returns the merged index of each column of `recipe`.
  std::vector<Index> add_recipe(const Recipe& recipe) {
    std::vector<Index> columns(recipe.intercept ? 1 : 0);
    for (std::vector<TermPart> term : recipe.terms) {
      for (TermPart& part : term) part.variable = add_variable(recipe.variables[part.variable]);
      columns.append_range(add_term(term));
    }
    for (const std::string& name : recipe.text_columns) {
      if (!std::ranges::contains(recipe_.text_columns, name)) recipe_.text_columns.push_back(name);
    }
    return columns;
  }

  /// Adds an offset as a term, and returns its column.
  Index add_offset(const Expression& offset) { return add_term({{add_variable({offset})}})[0]; }

 private:
  Index add_variable(const Variable& variable) {
    const auto [entry, is_new] = variable_indices_.emplace(
        std::pair(deparse(variable.expression), variable.is_factor()), recipe_.variables.size());
    if (is_new) recipe_.variables.push_back(variable);
    return entry->second;
  }

  std::ranges::iota_view<Index, Index> add_term(const std::vector<TermPart>& term) {
    std::vector<std::pair<Index, bool>> key;
    Index count = 1;
    for (const auto& [variable, all_levels] : term) {
      key.emplace_back(variable, all_levels);
      count *= formulas::count_variable_columns(recipe_.variables[variable], all_levels);
    }
    const auto [entry, is_new] = first_columns_.emplace(std::move(key), column_count_);
    if (is_new) {
      recipe_.terms.push_back(term);
      column_count_ += count;
    }
    return std::views::iota(entry->second, entry->second + count);
  }

  Recipe recipe_;
  Index column_count_ = 1;
  std::map<std::pair<std::string, bool>, Index> variable_indices_;
  std::map<std::vector<std::pair<Index, bool>>, Index> first_columns_;
};

/// Appends the smooths of a source to the model, unless an earlier source shares them, and returns their columns.
/// `first_columns` has the first column of each design's smooths so far.
std::ranges::iota_view<Index, Index> merge_smooths(const JointGlm::Source& source, JointPredictor& model,
                                                   Index& column_count,
                                                   std::map<const SmoothedDesign*, Index>& first_columns) {
  const auto [entry, is_new] = first_columns.emplace(source.design.get(), column_count);
  Index end = entry->second;
  for (const smooths::SmoothDesign<double>& design : source.design->smooths) {
    if (is_new) model.smooths.emplace_back(clone_basis(design.basis, model.memory)).first_coefficient = end;
    end += design.basis.columns();
  }
  if (is_new) model.recipe.smooths.append_range(source.model->frame().recipe.smooths);
  column_count = std::max(column_count, end);
  return std::views::iota(entry->second, end);
}

/// Sets the recipe, the smooths and `column_uses`.
void merge_predictor_recipes(const JointGlm& fit, JointPredictor& model) {
  RecipeMerger merger(fit.frame().recipe);
  std::vector<std::vector<Index>> columns(fit.sources.size(), {0});
  std::vector<JointPredictor::ColumnUse> offsets;
  for (Index k = 0; k < fit.sources.size(); ++k) {
    if (!fit.sources[k].model) continue;
    const Recipe& recipe = fit.sources[k].model->frame().recipe;
    columns[k] = merger.add_recipe(recipe);
    if (k == 0) continue;
    for (const Expression& offset : recipe.offsets) offsets.push_back({k, merger.add_offset(offset)});
  }
  model.recipe = merger.get_recipe();
  Index column_count = merger.get_column_count();
  std::map<const SmoothedDesign*, Index> first_columns;
  for (Index k = 0; k < fit.sources.size(); ++k) {
    const JointGlm::Source& source = fit.sources[k];
    if (source.model) columns[k].append_range(merge_smooths(source, model, column_count, first_columns));
    for (const Index column : columns[k] | std::views::drop(source.omits_intercept ? 1 : 0))
      model.column_uses.push_back({k, column});
  }
  model.column_uses.append_range(offsets);
  set_identity_scaling(model, column_count);
}

/// For each coefficient, the greatest power of two that does not exceed the largest magnitude in its column, or 1.
std::vector<double> compute_column_sizes(const JointFit& fit) {
  std::vector<double> sizes(fit.coefficients.size()), zeros(sizes.size()), ones(sizes.size(), 1);
  for (Index first = 0; const LinearPredictor& predictor : fit.data.predictors) {
    for (Index row = 0; row < predictor.x.rows; ++row) {
      for_each_entry<double>(predictor.x, {zeros, ones}, row,
                             [&](Index j, double x) { sizes[first + j] = std::max(sizes[first + j], std::abs(x)); });
    }
    first += predictor.x.columns();
  }
  for (double& size : sizes) size = size > 0 ? std::ldexp(1.0, std::ilogb(size)) : 1;
  return sizes;
}

/// Scales each null vector so that the largest change that one of its entries makes in a linear predictor is about 1.
MatrixView<double> make_null_space_basis(const JointFit& fit, Memory& memory) {
  if (fit.null_space.columns == 0) return {};
  const MatrixView<double> basis = clone_matrix(fit.null_space.transposed(), memory);
  const std::vector<double> sizes = compute_column_sizes(fit);
  for (Index k = 0; k < basis.rows; ++k) {
    double largest = 0;
    for (Index j = 0; j < basis.columns; ++j) largest = std::max(largest, std::abs(basis(k, j)) * sizes[j]);
    for (Index j = 0; j < basis.columns; ++j) basis(k, j) /= largest;
  }
  return basis;
}

JointPredictor make_joint_predictor(const JointGlm& fit) {
  JointPredictor model;
  merge_predictor_recipes(fit, model);
  model.joint_family = fit.get_family();
  model.names = fit.names();
  model.coefficients.assign_range(fit.coefficients);
  model.terms = fit.terms;
  std::erase_if(model.terms, std::mem_fn(&JointTerm::is_smooth));
  model.null_space_basis = make_null_space_basis(fit, model.memory);
  model.aliased_count = fit.aliased_count;

  RegressionPredictor& estimates = model.estimates;
  set_identity_scaling(estimates, fit.coefficients.size());
  std::ranges::copy(fit.finite_coefficients, estimates.beta.begin());
  estimates.root = clone_matrix(fit.covariance_factor, estimates.memory);
  if (fit.cluster_count > 0) estimates.df = static_cast<double>(fit.cluster_count - 1);
  model.is_separated = fit.status == Status::separated;
  return model;
}

}  // namespace

void set_identity_scaling(RegressionPredictor& model, Index column_count) {
  model.family = gaussian();
  model.link = identity_link();
  model.scaling = {model.memory.zeros<double>(column_count), model.memory.copy<double>(std::vector(column_count, 1.0))};
  model.beta = model.memory.zeros<double>(column_count);
  model.has_training_values = false;
}

Expected<Model> bind_joint_columns(const JointGlm& fit, const Recipe& recipe) {
  FrameOptions options = make_joint_frame_options(fit.formulas, fit.settings);
  options.same_rows_as.push_back(fit.formula());
  auto frame = make_frame_with_response(recipe, fit.table(), options);
  if (!frame) return frame.error();
  return fit.with_frame(fit.formula(), std::move(*frame));
}

}  // namespace internal

Expected<SavedModel> without_rows(const JointGlm& fit) {
  if (fit.status == Status::not_converged) return fit.frame().format_error(internal::fit_did_not_converge);
  return internal::catch_bad_alloc([&]() -> Expected<SavedModel> {
    return SavedModel{"joint", deparse(fit.formula()), internal::make_joint_predictor(fit), fit.settings.weights,
                      fit.settings.frequencies};
  });
}

}  // namespace wilks
