#include "separation.hpp"

#include "../../models/design/row_entries.hpp"
#include "../model/term_cells.hpp"

namespace wilks::internal {
namespace {

enum class RowSeparation : char { zero_weight, finite, separated, in_named_cell };

/// Applies the definition in Separation to each row.
std::vector<RowSeparation> classify_separated_rows(const GlmFit<double>& fit) {
  const Separation<double>& separation = fit.estimate.separation;
  std::vector<RowSeparation> rows(fit.data.x.rows, RowSeparation::zero_weight);
  for (Index row = 0; row < rows.size(); ++row) {
    if (fit.data.weight(row) == 0) continue;
    rows[row] = RowSeparation::finite;
    for (Index k = 0; k < separation.count; ++k) {
      double product = 0;
      for_each_entry(fit.data.x, fit.estimate.scaling, row,
                     [&](Index column, double z) { product += z * separation.directions(column, k); });
      if (abs(product) > 1) rows[row] = RowSeparation::separated;
    }
  }
  return rows;
}

double count_row_observations(const Frame& frame, Index row) {
  return (frame.frequencies.empty() ? 1 : frame.frequencies[row]) * (frame.trials.empty() ? 1 : frame.trials[row]);
}

/// Appends the separated cells of one term to `found`, and marks their rows.
void add_separated_cells(const Frame& frame, const std::string& label, const TermCells& cells,
                         std::vector<RowSeparation>& rows, std::vector<SeparatedCell>& found) {
  struct Tally {
    double observations = 0, response = 0;
    bool is_constant = true, has_unnamed_row = false;

    bool is_named() const { return is_constant && has_unnamed_row; }
  };
  std::vector<Tally> tallies(cells.get_count());
  for (Index row = 0; row < frame.rows; ++row) {
    if (rows[row] == RowSeparation::zero_weight) continue;
    Tally& tally = tallies[cells.find_cell(row)];
    if (tally.observations == 0) tally.response = frame.y[row];
    tally.observations += count_row_observations(frame, row);
    tally.is_constant &= rows[row] != RowSeparation::finite && frame.y[row] == tally.response;
    tally.has_unnamed_row |= rows[row] == RowSeparation::separated;
  }
  for (Index cell = 0; cell < tallies.size(); ++cell) {
    const Tally& tally = tallies[cell];
    if (tally.is_named()) found.push_back({label, cells.format_cell(cell), tally.observations, tally.response});
  }
  for (Index row = 0; row < frame.rows; ++row) {
    if (rows[row] == RowSeparation::separated && tallies[cells.find_cell(row)].is_named())
      rows[row] = RowSeparation::in_named_cell;
  }
}

}  // namespace

SeparatedCells find_separated_cells(const Fit& fit) {
  if (!fit.data.is_in_memory()) return {};
  const auto categories = find_variable_categories(fit);
  if (!categories) return {};
  const Frame& frame = fit.frame();
  std::vector<RowSeparation> rows = classify_separated_rows(fit);
  SeparatedCells result;
  for (Index term = 0; term < frame.terms.size(); ++term) {
    const TermCells cells(frame.recipe.terms[term], *categories);
    if (cells.get_count() > 0) add_separated_cells(frame, frame.terms[term].label, cells, rows, result.cells);
  }
  for (Index row = 0; row < frame.rows; ++row) {
    if (rows[row] == RowSeparation::separated) result.other_observations += count_row_observations(frame, row);
  }
  return result;
}

}  // namespace wilks::internal
