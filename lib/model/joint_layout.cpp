#include "joint_layout.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "../formula/limits.hpp"

namespace wilks::internal {
namespace {

/// With V the covariance and S the diagonal penalty, F = I - V S, so this entry of 2 F - F^2 is 1 - (V S V S)_jj.
double compute_reference_df(const JointGlm& fit, Index j) {
  if (fit.roles[j] == Role::aliased) return 0;
  double sum = 0;
  for (Index k = 0; k < fit.ridge.size(); ++k) {
    if (!is_nan(fit.covariance(k, j))) sum += fit.covariance(k, j) * fit.covariance(k, j) * fit.ridge[k];
  }
  return 1 - sum * fit.ridge[j];
}

}  // namespace

void JointLayout::add_constant(const JointGlm::Source& source, Index row_count) {
  static constexpr Term<double> intercept = intercept_term<double>();
  predictors.push_back({{row_count, {&intercept, 1}}});
  if (is_categorical_) reported_indices.push_back(names.size());
  names.push_back(is_categorical_ ? source.prefix : source.prefix + "(Intercept)");
}

/// A term of a multinomial model has its coefficients in every predictor.
void JointLayout::add_term(const JointGlm::Source& source, JointTerm term, Index first, Index count) {
  if (!is_categorical_) term.label.insert(0, source.prefix);
  if (next_term_ == terms.size()) terms.push_back(std::move(term));
  terms[next_term_++].coefficients.append_range(std::views::iota(first, first + count));
}

void JointLayout::add_linear_terms(const JointGlm::Source& source) {
  const Frame& frame = source.model->frame();
  const Index omitted_count = source.omits_intercept ? 1 : 0;
  predictors.push_back({{frame.rows, std::span(source.design->terms).subspan(omitted_count)}, frame.offset});
  if (is_categorical_) next_term_ = 0;
  for (const TermLayout& term : frame.terms)
    add_term(source, {term.label, {}, term.contained}, names.size() + term.first_coefficient - omitted_count,
             term.coefficients);
  for (const std::string& name : frame.coefficient_names | std::views::drop(omitted_count)) {
    reported_indices.push_back(names.size());
    names.push_back(source.prefix + name);
  }
}

void JointLayout::add_smooth(JointGlm::Source& source, Index index, const Smooth<double>& variables) {
  const Recipe& recipe = source.model->frame().recipe;
  const smooths::SmoothDesign<double>& design = source.design->smooths[index];
  const Index count = design.penalties.rows;
  FittedSmooth<double> smooth{
      .basis = design.basis, .term = index, .coefficient_count = count, .lambda_count = design.penalties.columns};
  smooth.basis.first_coefficient = names.size();
  add_term(source, {.label = recipe.smooths[index].name, .is_smooth = true}, names.size(), design.basis.columns());
  std::vector<JointPenalty> group_penalties;
  for (Index k = 0; k < design.penalties.columns; ++k) {
    const auto matrix = column_major(memory.zeros<double>(count * count).data(), count, count);
    for (Index j = 0; j < count; ++j) matrix(j, j) = design.penalties(j, k);
    const bool is_margin = k < std::max<Index>(variables.get_margin_count(), 1);
    group_penalties.push_back({0, matrix, is_margin ? variables.get_margin(k).lambda : std::nullopt});
  }
  const std::vector<std::string> labels = list_smooth_labels(recipe);
  for (; smooth.group < design.get_repeat_count(); ++smooth.group) {
    smooth.first_coefficient = names.size();
    for (JointPenalty& penalty : group_penalties) penalty.first_coefficient = names.size();
    penalties.append_range(group_penalties);
    for (Index j = 1; j <= count; ++j)
      names.push_back(std::format("{}{}.{}", source.prefix, labels[source.smooths.size()], j));
    source.smooths.push_back(smooth);
  }
}

Expected<JointLayout> JointLayout::make(std::span<JointGlm::Source> sources, const JointFamily& family,
                                        Executor* executor) {
  JointLayout layout;
  layout.is_categorical_ = family.is_categorical();
  const Frame& main_frame = sources[0].model->frame();
  for (JointGlm::Source& source : sources) {
    if (!source.model) {
      layout.add_constant(source, main_frame.rows);
      continue;
    }
    const Frame& frame = source.model->frame();
    if (&frame == &main_frame) source.design = sources[0].design;
    if (!source.design) {
      auto design = SmoothedDesign::make(frame, executor);
      if (!design) return design.error();
      source.design = std::make_shared<const SmoothedDesign>(std::move(*design));
    }
    if (layout.names.size() + Design<double>{frame.rows, source.design->terms}.columns() >
        formulas::max_coefficient_count)
      return Failure{std::format("the model has more than {} coefficients.", formulas::max_coefficient_count)};
    layout.add_linear_terms(source);
    for (Index index = 0; const Smooth<double>& variables : make_smooths(frame))
      layout.add_smooth(source, index++, variables);
  }
  return layout;
}

void summarize_joint_smooths(JointGlm& fit) {
  fit.ridge.resize(fit.coefficients.size());
  for (const auto& [penalty, lambda] : std::views::zip(fit.options.penalties, fit.lambdas)) {
    for (Index j = 0; j < penalty.matrix.rows; ++j)
      fit.ridge[penalty.first_coefficient + j] += lambda * penalty.matrix(j, j);
  }
  Index next_penalty = 0;
  for (JointGlm::Source& source : fit.sources) {
    for (FittedSmooth<double>& smooth : source.smooths) {
      for (Index k = 0; k < smooth.lambda_count; ++k) smooth.lambdas[k] = fit.lambdas[next_penalty++];
      smooth.lambda = smooth.lambdas[0];
      if (smooth.basis.is_random()) smooth.std_dev = 1 / std::sqrt(smooth.lambda);
      for (Index j = smooth.first_coefficient; j < smooth.first_coefficient + smooth.coefficient_count; ++j) {
        smooth.edf += fit.coefficient_edf[j];
        smooth.reference_df += compute_reference_df(fit, j);
      }
    }
  }
}

}  // namespace wilks::internal
