#include "factored_sandwich.hpp"

#include <algorithm>
#include <utility>

#include "../design/row_entries.hpp"
#include "../penalties/ridge.hpp"
#include "../regression/factored_errors.hpp"

namespace wilks::internal {
namespace {

/// The arrays that the result retains. A row adds at most one cell to S, and so does the ridge of a coefficient.
template <Scalar T>
struct FactoredSandwich {
  FactoredCovariance<T>* covariance;
  MatrixView<T> cofactor, block_roots, cell_entries;
  std::span<Code> cell_blocks;
  std::span<Index> row_ends;

  FactoredSandwich(const ArrowSize& size, Index row_count, Index cluster_count, Workspace& workspace)
      : covariance(FactoredCovariance<T>::create(size, workspace)),
        cofactor(workspace.allocate_matrix<T>(size.border_size, size.column_count)),
        block_roots(workspace.allocate_matrix<T>(size.block_size, size.get_border_start())),
        cell_entries(
            workspace.allocate_matrix<T>(size.block_size, cluster_count > 0 ? row_count + size.column_count : 0)),
        cell_blocks(workspace.allocate<Code>(cell_entries.columns)),
        row_ends(workspace.allocate<Index>(cluster_count > 0 ? cluster_count + size.column_count : 0)) {}
};

template <Scalar T>
struct FactoredSandwichScratch {
  DiagnosticArrays<T> diagnostics;
  std::span<T> row_scores;
  std::span<Index> next_rows, first_rows;  ///< A linked list of the rows of each cluster.
  std::span<bool> has_rows;
  std::span<T> level_scores, border_score;  ///< s at the positions of the blocks, and h.
  std::span<Index> last_clusters;           ///< For each level, the last cluster that had a cell there.
  MatrixView<T> border_gram_matrix;

  FactoredSandwichScratch(const Shape& shape, Index row_count, Index cluster_count, Workspace& workspace)
      : diagnostics(shape, workspace),
        row_scores(workspace.allocate<T>(row_count)),
        next_rows(workspace.allocate<Index>(cluster_count > 0 ? row_count : 0)),
        first_rows(workspace.allocate<Index>(cluster_count)),
        has_rows(workspace.allocate<bool>(cluster_count)),
        level_scores(workspace.allocate<T>(shape.get_arrow_size().get_border_start())),
        border_score(workspace.allocate<T>(shape.get_border_size())),
        last_clusters(workspace.allocate<Index>(shape.eliminated_levels)),
        border_gram_matrix(workspace.allocate_matrix<T>(shape.get_border_size(), shape.get_border_size())) {}
};

/// Sets each row's u, times the root of its inflation if the rows are independent.
template <Scalar T>
Result<void> compute_row_scores(const GlmFit<T>& fit, const SandwichOptions& options,
                                FactoredSandwichScratch<T>& arrays) {
  auto& [rows, likelihood, leverages] = arrays.diagnostics;
  rows.set_executor(fit.options.executor);
  rows.bind(fit.data, fit.estimate);
  if (const auto bound = likelihood.bind(rows, fit.options.family, fit.options.link); !bound) return bound;
  likelihood.set_eta_tolerance(fit.estimate.beta);
  if (options.kind >= SandwichKind::hc2) leverages.bind(fit, rows);
  const T infinite_count = rows.sum(fit.estimate.beta, [&, &row_likelihood = likelihood](Block<T>& block) {
    row_likelihood.evaluate_rows(block);
    T* const row_leverages = block.scratch[0];
    if (options.kind >= SandwichKind::hc2) arrays.diagnostics.leverages.find(block, row_leverages);
    T count = 0;
    for (Index i = 0; i < block.row_count; ++i) {
      T& score = arrays.row_scores[block.first_row + i] = 0;
      if (block.weight[i] == 0) continue;
      const T inflation = options.clusters.empty()
                              ? compute_inflation(fit.data, options.kind, block.first_row + i, row_leverages[i])
                              : 1;
      score = block.fit.score[i] * block.weight[i] * sqrt(inflation);
      count += is_finite(inflation) ? T(0) : T(1);
    }
    return count;
  });
  if (infinite_count > 0) return leverage_is_one;
  return {};
}

/// Sums the parts of the sandwich over the scores s of independent units.
template <Scalar T>
class SandwichAccumulator {
 public:
  SandwichAccumulator(FactoredSandwich<T>& result, FactoredSandwichScratch<T>& arrays)
      : result_(result), arrays_(arrays), inverse_(*result.covariance), block_size_(inverse_.block_roots.rows) {
    for (const MatrixView<T>& sum : {result.cofactor, result.block_roots}) set_diagonal_matrix(sum, 0);
    std::ranges::fill(arrays.level_scores, T(0));
    std::ranges::fill(arrays.last_clusters, no_index);
  }

  /// `score` may visit a column repeatedly, and s is then the sum.
  void add_unit(SparseVector<T> score) {
    const Index start = inverse_.columns.size();
    std::ranges::fill(arrays_.border_score, T(0));
    score([&](Index column, T value) {
      add_multiple<T>(value, inverse_.root.column(column), arrays_.border_score);
      if (inverse_.positions[column] < start) arrays_.level_scores[inverse_.positions[column]] += value;
    });
    const Index first_cell = cell_count_;
    score([&](Index column, T value) {
      add_multiple<T>(value, arrays_.border_score, result_.cofactor.column(column));
      if (inverse_.positions[column] < start) add_cell(inverse_.positions[column] / block_size_);
    });
    has_unit_with_several_levels_ |= cell_count_ > first_cell + 1;
    if (!result_.row_ends.empty()) result_.row_ends[unit_count_] = cell_count_;
    ++unit_count_;
  }

  /// Without a penalty, the score of a level that lies within one cluster is 0, and so are its cross terms.
  void finish(T multiplier, bool are_level_scores_zero, Workspace scratch) {
    const MatrixView<T> cofactor = result_.cofactor, gram_matrix = arrays_.border_gram_matrix;
    const bool has_border = cofactor.rows > 0;
    // So far the cofactor is the sum of h s'.
    set_diagonal_matrix(gram_matrix, 0);
    if (has_border) add_matrix_product<T>(1, cofactor, inverse_.root.transposed(), gram_matrix, scratch);
    for (Index column = 0; column < cofactor.columns; ++column) {
      if (inverse_.positions[column] >= inverse_.columns.size()) std::ranges::fill(cofactor.column(column), T(0));
    }
    for (Index first = 0; first < inverse_.columns.size(); first += block_size_) {
      for (Index row = 0; row < cofactor.rows; ++row) multiply_cofactor_block(row, first);
    }
    if (has_border) add_matrix_product<T>(T(0.5), gram_matrix, inverse_.root, cofactor, scratch);

    FactoredCovariance<T>& covariance = *result_.covariance;
    covariance.multiplier = multiplier;
    covariance.cofactor = cofactor;
    covariance.is_sandwich = true;
    for (Index first = 0; first < inverse_.columns.size(); first += block_size_) {
      copy_matrix<T>(result_.block_roots.block(0, first, block_size_, block_size_).transposed(),
                     covariance.block_roots.block(0, first, block_size_, block_size_));
    }
    covariance.has_cross_terms =
        has_unit_with_several_levels_ && (has_level_in_several_units_ || !are_level_scores_zero);
    if (!covariance.has_cross_terms) return;
    covariance.row_ends = result_.row_ends.first(unit_count_);
    covariance.cell_blocks = result_.cell_blocks.first(cell_count_);
    covariance.cell_entries = result_.cell_entries.block(0, 0, block_size_, cell_count_);
  }

 private:
  /// Replaces the entries of one block with their product with that block of S0'S0.
  void multiply_by_block_inverse(Index first_position, T* entries) const {
    const InMatrix<T> root = inverse_.block_roots.block(0, first_position, block_size_, block_size_);
    T whitened[ArrowSize::max_block_size];
    for (Index i = 0; i < block_size_; ++i) {
      whitened[i] = 0;
      for (Index k = 0; k <= i; ++k) whitened[i] += root(i, k) * entries[k];
    }
    for (Index k = 0; k < block_size_; ++k) {
      entries[k] = 0;
      for (Index i = k; i < block_size_; ++i) entries[k] += root(i, k) * whitened[i];
    }
  }

  void multiply_cofactor_block(Index row, Index first_position) {
    const std::span<const Index> columns = inverse_.columns.subspan(first_position, block_size_);
    T entries[ArrowSize::max_block_size];
    for (Index k = 0; k < block_size_; ++k) entries[k] = columns[k] == no_index ? 0 : result_.cofactor(row, columns[k]);
    multiply_by_block_inverse(first_position, entries);
    for (Index k = 0; k < block_size_; ++k) {
      if (columns[k] != no_index) result_.cofactor(row, columns[k]) = entries[k];
    }
  }

  /// Appends the unit's g in one level to S, once. Column k of the level's root holds row k of its triangle.
  void add_cell(Index level) {
    Index& last_cluster = arrays_.last_clusters[level];
    if (last_cluster == unit_count_) return;
    has_level_in_several_units_ |= last_cluster != no_index;
    last_cluster = unit_count_;
    const Index first = level * block_size_;
    const Out<T> g = arrays_.level_scores.subspan(first, block_size_);
    multiply_by_block_inverse(first, g.data());
    if (!result_.cell_blocks.empty()) {
      result_.cell_blocks[cell_count_] = static_cast<Code>(level);
      std::ranges::copy(g, result_.cell_entries.column(cell_count_).begin());
    }
    ++cell_count_;
    for (Index k = 0; k < block_size_; ++k)
      rotate_into<T>(result_.block_roots.column(first + k).subspan(k), g.subspan(k));
  }

  FactoredSandwich<T>& result_;
  FactoredSandwichScratch<T>& arrays_;
  const FactoredCovariance<T> inverse_;
  Index block_size_;
  Index unit_count_ = 0;
  Index cell_count_ = 0;
  bool has_unit_with_several_levels_ = false;
  bool has_level_in_several_units_ = false;
};

template <Scalar T>
void add_score_units(const GlmFit<T>& fit, std::span<const Code> clusters, FactoredSandwichScratch<T>& arrays,
                     SandwichAccumulator<T>& accumulator) {
  const auto add_rows_from = [&](Index first_row) {
    accumulator.add_unit([&](FunctionRef<void(Index, T)> visit) {
      for (Index row = first_row; row != no_index; row = clusters.empty() ? no_index : arrays.next_rows[row]) {
        for_each_entry(fit.data.x, fit.estimate.scaling, row,
                       [&, score = arrays.row_scores[row]](Index j, T z) { visit(j, score * z); });
      }
    });
  };
  std::ranges::fill(arrays.first_rows, no_index);
  for (Index row = fit.data.x.rows; row-- > 0;) {
    if (arrays.row_scores[row] == 0) continue;
    if (clusters.empty()) {
      add_rows_from(row);
    } else {
      arrays.next_rows[row] = std::exchange(arrays.first_rows[clusters[row]], row);
    }
  }
  for (const Index first_row : arrays.first_rows) add_rows_from(first_row);
}

}  // namespace

template <Scalar T>
Index get_factored_sandwich_bytes(const Shape& shape, Index row_count, Index cluster_count) {
  return add_sizes(get_required_bytes<FactoredSandwich<T>>(shape.get_arrow_size(), row_count, cluster_count),
                   get_array_bytes<FactoredSandwichScratch<T>>(shape, row_count, cluster_count));
}

template <Scalar T>
Result<void> use_factored_sandwich(GlmFit<T>& fit, const SandwichOptions& options, Workspace& workspace) {
  if (!fit.estimate.arrow) return {};
  const Index row_count = fit.data.x.rows, cluster_capacity = options.clusters.empty() ? 0 : options.cluster_count;
  const Shape shape = fastest_shape(fit.data.x, fit.options.executor, workspace, [&](const Shape& candidate) {
    return get_factored_sandwich_bytes<T>(candidate, row_count, cluster_capacity);
  });
  Workspace result_memory = workspace;
  FactoredSandwich<T> result(shape.get_arrow_size(), row_count, cluster_capacity, result_memory);
  Workspace scratch = result_memory;
  FactoredSandwichScratch<T> arrays(shape, row_count, cluster_capacity, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;

  const Result<T> multiplier = compute_small_sample_multiplier(fit, options, arrays.has_rows);
  if (!multiplier) return multiplier.error();
  if (const auto computed = compute_row_scores(fit, options, arrays); !computed) return computed;
  const Workspace kernel_scratch = arrays.diagnostics.rows.get_kernel_scratch();
  result.covariance->invert(*fit.estimate.arrow, kernel_scratch);

  SandwichAccumulator<T> accumulator(result, arrays);
  add_score_units(fit, options.clusters, arrays, accumulator);
  const RidgePenalty<T> ridge{fit.options.ridge, fit.estimate.scaling.scale};
  for (Index j = 0; options.adds_penalty_bias && j < fit.options.ridge.size(); ++j) {
    const T root = sqrt(fit.dispersion / *multiplier * ridge.get_standardized(j));
    if (root > 0) accumulator.add_unit([&](FunctionRef<void(Index, T)> visit) { visit(j, root); });
  }
  accumulator.finish(*multiplier, !fit.options.firth && fit.options.ridge.empty(), kernel_scratch);

  fit.factored_covariance = result.covariance;
  fit.cluster_count = static_cast<Index>(std::ranges::count(arrays.has_rows, true));
  update_factored_errors(fit);
  workspace = result_memory;
  return {};
}

template Index get_factored_sandwich_bytes<float>(const Shape&, Index, Index);
template Index get_factored_sandwich_bytes<double>(const Shape&, Index, Index);
template Result<void> use_factored_sandwich(GlmFit<float>&, const SandwichOptions&, Workspace&);
template Result<void> use_factored_sandwich(GlmFit<double>&, const SandwichOptions&, Workspace&);

}  // namespace wilks::internal
