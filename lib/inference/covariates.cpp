#include "covariates.hpp"

#include <cmath>
#include <map>

#include "../formula/values.hpp"
#include "smooth_terms.hpp"

namespace wilks::internal {

Column gather_column(const Column& source, std::span<const Index> rows) {
  const auto gather = [&]<class Cell>(const std::vector<Cell>& cells) {
    return formulas::generate_vector(cells.empty() ? 0 : rows.size(), [&](Index i) { return cells[rows[i]]; });
  };
  return {.name = source.name,
          .numbers = gather(source.numbers),
          .codes = gather(source.codes),
          .levels = source.levels,
          .rounding_errors = gather(source.rounding_errors),
          .time_unit = source.time_unit};
}

std::pair<double, double> Covariates::compute_moments(Index column) const {
  double total = 0, mean = 0, squares = 0;
  for (Index row = 0; const double x : table.columns[column].numbers) {
    const double frequency = frequencies.empty() ? 1 : frequencies[row++];
    if (!is_finite(x)) continue;
    total += frequency;
    const double deviation = x - mean;
    mean += deviation * (frequency / total);
    squares += frequency * deviation * (x - mean);
  }
  return {mean, std::sqrt(squares / total)};
}

Expected<EvaluatedComponents> Covariates::evaluate(std::span<const Index> indices, Table new_table) const {
  using Kind = EtaComponent::Kind;
  Recipe recipe{.intercept = false};
  std::vector<SmoothBasis<double>> bases;
  std::map<Index, Index> variable_indices;
  for (const Index index : indices) {
    const EtaComponent& component = components[index];
    if (component.kind == Kind::offset) recipe.offsets = recipe_.offsets;
    if (component.kind == Kind::smooth) {
      recipe.smooths.push_back(recipe_.smooths[component.index]);
      bases.push_back(bases_[component.index]);
    }
    if (component.kind != Kind::term) continue;
    for (TermPart& part : recipe.terms.emplace_back(recipe_.terms[component.index])) {
      const auto [entry, is_new] = variable_indices.emplace(part.variable, recipe.variables.size());
      if (is_new) recipe.variables.push_back(recipe_.variables[part.variable]);
      part.variable = entry->second;
    }
  }

  EvaluatedComponents result{std::vector<Term<double>>(design_term_count_), {}, {}};
  const auto owned_table = std::make_shared<const Table>(std::move(new_table));
  auto frame = make_frame(recipe, *owned_table);
  if (!frame) return frame.error();
  if (frame->rows != owned_table->rows()) return Failure{"a term has no value there."};
  const auto terms = make_terms_with_smooths(*frame, bases, result.memory);
  if (!terms) return frame->format_error(terms.error());
  for (Index next_term = 0; const Index index : indices) {
    for (Index k = 0; k < components[index].design_term_count; ++k)
      result.terms[components[index].first_design_term + k] = (*terms)[next_term++];
  }
  for (Index k = 0; k < bases_.size(); ++k) {
    if (!recipe_.smooths[k].is_excluded) continue;
    const std::span<const double> zeros = result.memory.zeros<double>(frame->rows);
    result.terms[design_term_count_ - bases_.size() + k] = {
        column_major(zeros.data(), frame->rows, 1), result.memory.zeros<Code>(frame->rows), bases_[k].columns()};
  }
  result.offset = frame->offset;
  result.memory.retain(owned_table);
  result.memory.retain(std::make_shared<const Frame>(std::move(*frame)));
  return result;
}

}  // namespace wilks::internal
