#include "training_values.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "../../models/design/row_entries.hpp"

namespace wilks::internal {
namespace {

/// The non-zero entries of a row of the model matrix, as (column, value).
using SparseRow = std::vector<std::pair<Index, double>>;

std::vector<double> multiply_vector(InMatrix<double> matrix, In<double> vector) {
  std::vector<double> product(matrix.rows);
  for (Index j = 0; j < matrix.columns; ++j) {
    for (Index i = 0; vector[j] != 0 && i < matrix.rows; ++i) product[i] += matrix(i, j) * vector[j];
  }
  return product;
}

/// The dense matrices of the model's covariance. Each has a column for each coefficient, or has no rows.
std::vector<MatrixView<double>> list_covariance_matrices(const Predictor<double>& model) {
  std::vector matrices{model.root};
  for (const FactoredCovariance<double>* part = model.factored_covariance; part != nullptr; part = part->next)
    matrices.insert(matrices.end(), {part->root, part->cofactor});
  std::erase_if(matrices, [](const MatrixView<double>& matrix) { return matrix.rows == 0; });
  return matrices;
}

/// Returns the null-space basis in a form that depends only on the null space and the coarse centers.
///
/// A free constant column is a level that has no finite row. Its entries in the other basis vectors, in beta and in
/// root affect no estimable row, but record the shift from the original centers, so they are set to 0.
MatrixView<double> make_canonical_basis(RegressionPredictor& model) {
  const Index column_count = model.beta.size();
  const MatrixView<double> basis = clone_matrix(model.free, model.memory);
  std::vector<bool> is_free_constant(column_count);
  std::vector<double> direction(column_count);
  for (Index k = 0; k < basis.rows; ++k) {
    Index pivot = 0;  // Basis vectors are ordered by their last non-zero entry.
    for (Index j = 0; j < column_count; ++j) {
      direction[j] = is_free_constant[j] ? 0 : model.free(k, j);
      if (direction[j] != 0) pivot = j;
    }
    if (pivot < model.scaling.constant_columns) {
      is_free_constant[pivot] = true;
      model.beta[pivot] = 0;
      for (const MatrixView<double>& matrix : list_covariance_matrices(model))
        std::ranges::fill(matrix.column(pivot), 0.0);
    }
    normalize_free_direction<double>(model.scaling, direction);
    for (Index j = 0; j < column_count; ++j) basis(k, j) = direction[j];
  }
  return basis;
}

/// Collects the candidates that lie in the cone of `model.escapes`, as unit vectors in the coordinates of `basis`.
class RayCollector {
 public:
  RayCollector(const Predictor<double>& model, InMatrix<double> basis) : model_(model), basis_(basis) {}

  InMatrix<double> get_rays() const { return column_major(rays_.data(), basis_.rows, rays_.size() / basis_.rows); }

  /// Tests the row `minuend - subtrahend`, in both directions.
  void add_candidate(const SparseRow& minuend, const SparseRow& subtrahend = {}) {
    std::vector<double> row(basis_.columns);
    for (const auto& [column, value] : minuend) row[column] += value;
    for (const auto& [column, value] : subtrahend) row[column] -= value;
    model_.scaling.standardize_row(row);
    const double tolerance = 1 + std::ranges::max(row | std::views::transform([](double z) { return std::abs(z); }));
    add_if_in_cone(row, tolerance);
    for (double& entry : row) entry = -entry;
    add_if_in_cone(row, tolerance);
  }

 private:
  void add_if_in_cone(In<double> row, double tolerance) {
    const std::vector<double> ray = multiply_vector(basis_, row);
    const double length = norm<double>(ray);
    if (length <= tolerance || get_rays().columns == get_max_ray_count(basis_.rows)) return;
    if (cone_.contains(get_rays(), ray, tolerance / 2)) return;
    if (!cone_.contains(model_.escapes, multiply_vector(model_.free, row), tolerance)) return;
    for (const double entry : ray) rays_.push_back(entry / length);
  }

  const Predictor<double>& model_;
  InMatrix<double> basis_;
  std::vector<double> rays_;
  Memory memory_;
  Workspace workspace_ = memory_.workspace(get_required_bytes<ConeTest<double>>(basis_.rows));
  ConeTest<double> cone_{basis_.rows, workspace_};
};

/// The intercept and the terms whose variables all occur in one term of factors. Their columns identify a cell.
class CellEncoder {
 public:
  CellEncoder(const Frame& frame, const std::vector<TermPart>& term) : frame_(frame) {
    const auto occurs = [&](const TermPart& part) {
      return std::ranges::contains(term, part.variable, &TermPart::variable);
    };
    if (frame.recipe.intercept) layouts_.push_back({.label = {}, .design_terms = 1});
    for (const auto& [parts, layout] : std::views::zip(frame.recipe.terms, frame.terms)) {
      if (std::ranges::all_of(parts, occurs)) layouts_.push_back(layout);
    }
  }

  /// The result is valid until the next call.
  const SparseRow& encode_row(Index row) {
    entries_.clear();
    for (const TermLayout& layout : layouts_) {
      const Design<double> design{
          frame_.rows, std::span(frame_.design_terms).subspan(layout.first_design_term, layout.design_terms)};
      for_each_entry<double>(design, {zeros_, ones_}, row, [&](Index column, double value) {
        if (value != 0) entries_.emplace_back(layout.first_coefficient + column, value);
      });
    }
    return entries_;
  }

 private:
  const Frame& frame_;
  std::vector<TermLayout> layouts_;
  std::vector<double> zeros_ = std::vector(frame_.coefficient_names.size(), 0.0);
  std::vector<double> ones_ = std::vector(frame_.coefficient_names.size(), 1.0);
  SparseRow entries_;
};

/// The first row whose linear predictor is finite. Smooths are not in the frame's design, and are taken as 0.
std::optional<Index> find_finite_row(const Predictor<double>& model, const Frame& frame) {
  Memory memory;
  Workspace workspace = memory.workspace(get_required_bytes<RowProjection<double>>(model.beta.size(), model.free.rows));
  RowProjection<double> image(model.beta.size(), model.free.rows, workspace);
  for (Index row = 0; row < frame.rows; ++row) {
    image.load(model, frame.data().x, row, false);
    if (norm<double>(image.null_space_component) <= image.tolerance) return row;
  }
  return std::nullopt;
}

/// Adds, for each cell of each term of factors, its difference from a cell that has a finite row.
void add_level_candidates(const Predictor<double>& model, const Frame& frame, RayCollector& collector) {
  const std::optional<Index> finite_row = find_finite_row(model, frame);
  const auto is_factor = [&](const TermPart& part) { return frame.recipe.variables[part.variable].is_factor(); };
  for (const std::vector<TermPart>& term : frame.recipe.terms) {
    if (!std::ranges::all_of(term, is_factor)) continue;
    CellEncoder encoder(frame, term);
    const SparseRow baseline = finite_row ? encoder.encode_row(*finite_row) : SparseRow{};
    std::set<SparseRow> cells;
    for (Index row = 0; row < frame.rows; ++row) cells.insert(encoder.encode_row(row));
    for (const SparseRow& cell : cells) collector.add_candidate(cell, baseline);
  }
}

}  // namespace

SmoothBasis<double> clone_basis(SmoothBasis<double> basis, Memory& memory) {
  const auto clone_arrays = [&](In<double>& knots, InMatrix<double>& matrix) {
    knots = memory.copy(knots);
    matrix = clone_matrix(matrix, memory);
  };
  clone_arrays(basis.knots, basis.contrasts);
  for (MarginBasis<double>& margin : basis.other_margins) clone_arrays(margin.knots, margin.columns);
  return basis;
}

void coarsen_centers(Predictor<double>& model) {
  constexpr double grid_spacing = 8;
  const Scaling<double>& scaling = model.scaling;
  std::vector<double> shift(model.beta.size());  // z_new = z_old + shift * (the sum of the constant columns)
  for (Index j = scaling.constant_columns; j < shift.size(); ++j) {
    shift[j] = std::fmod(scaling.center[j] * scaling.scale[j], grid_spacing);
    if (shift[j] != 0) scaling.center[j] -= shift[j] / scaling.scale[j];  // Exact, because the scale is a power of two.
  }
  std::vector matrices = list_covariance_matrices(model);
  matrices.insert(matrices.end(), {row_major(model.beta.data(), 1, shift.size()), model.free});
  for (const MatrixView<double>& matrix : matrices) {
    const std::vector<double> correction = multiply_vector(matrix, shift);
    for (Index j = 0; j < scaling.constant_columns; ++j) {
      for (Index i = 0; i < matrix.rows; ++i) matrix(i, j) -= correction[i];
    }
  }
}

void remove_separated_rows(RegressionPredictor& model, const Frame* frame) {
  model.has_training_values = false;
  model.factored_covariance = clone_covariance<double>(model.factored_covariance, model.memory, /*with_cells=*/false);
  if (model.free.rows == 0) return;
  const MatrixView<double> basis = make_canonical_basis(model);
  if (model.escapes.columns > 0) {
    RayCollector collector(model, basis);
    for (Index j = 0; j < basis.columns; ++j) collector.add_candidate({{j, 1 / model.scaling.scale[j]}});
    if (frame != nullptr) add_level_candidates(model, *frame, collector);
    model.escapes = clone_matrix(collector.get_rays(), model.memory);
  }
  model.free = basis;
}

}  // namespace wilks::internal
