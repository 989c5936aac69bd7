#include <algorithm>

#include "level_graph.hpp"
#include "spanning_forest.hpp"

// The rank of two factors is the number of edges in a spanning forest: the levels less the connected components.
//
// Give any values to the levels of the further factors. The forest then determines values for the first two factors
// that make D alpha = 0 on its own rows. Each other row closes a cycle, and is one linear constraint on the values of
// the further levels. Those add the rank of the constraints, which is computed modulo a prime.

namespace wilks::internal {
namespace {

constexpr std::uint64_t rank_modulus = (std::uint64_t{1} << 31) - 1;

Code reduce_modulo(std::uint64_t value) { return static_cast<Code>(value % rank_modulus); }

class RankSolver {
 public:
  RankSolver(const AbsorbedShape& shape, Workspace& workspace)
      : values_(workspace.allocate<Code>(shape.level_count)),
        degrees_(workspace.allocate<Code>(shape.level_count)),
        parent_rows_(workspace.allocate<Code>(shape.level_count)),
        leaf_order_(workspace.allocate<Code>(shape.level_count)),
        null_basis_(workspace.allocate_matrix<Code>(get_basis_capacity(shape), get_basis_capacity(shape))),
        constraint_(workspace.allocate<Code>(get_basis_capacity(shape))) {}

  FactorRank compute_rank(const GroupedRows& rows) {
    rows_ = &rows;
    if (rows.shape.factor_count == 1) return {count_active_levels(0)};
    Index rank = build_spanning_forest(0, 1);
    if (rows.shape.factor_count == 2) return {rank};
    if (rows.first_levels[1] <= max_exact_rank_level_count) return {rank + count_independent_cycles()};

    // A factor adds no more to all those before it than to any one of them.
    for (Index factor = 2; factor < rows.shape.factor_count; ++factor) {
      Index increase = no_index;
      for (Index other = 0; other < factor; ++other) {
        const Index other_rank = count_active_levels(other);
        increase = std::min(increase, build_spanning_forest(other, factor) - other_rank);
      }
      rank += increase;
    }
    return {rank, false};
  }

 private:
  static Index get_basis_capacity(const AbsorbedShape& shape) {
    return shape.factor_count > 2 ? std::min(shape.secondary_count, max_exact_rank_level_count) : 0;
  }

  Index count_active_levels(Index factor) {
    std::ranges::fill(degrees_, 0);
    for (Index row = 0; row < rows_->shape.row_count; ++row) {
      if (rows_->is_active[row]) degrees_[rows_->get_level(row, factor)] = 1;
    }
    return static_cast<Index>(std::ranges::count(degrees_, 1u));
  }

  /// Returns the number of edges. Each level gets its degree, and the exclusive or of its rows in `parent_rows_`.
  Index build_spanning_forest(Index first_factor, Index second_factor) {
    DisjointSets sets(values_);
    std::ranges::fill(degrees_, 0);
    std::ranges::fill(parent_rows_, 0);
    Index edge_count = 0;
    visit_spanning_forest(*rows_, first_factor, second_factor, sets, [&](Code row) {
      ++edge_count;
      for (const Code level : {rows_->get_level(row, first_factor), rows_->get_level(row, second_factor)}) {
        ++degrees_[level];
        parent_rows_[level] ^= row;
      }
    });
    return edge_count;
  }

  Code get_parent(Code level) const {
    return level ^ rows_->get_level(parent_rows_[level], 0) ^ rows_->get_level(parent_rows_[level], 1);
  }

  /// Removes leaves until only the roots remain. Each other level keeps a degree of 1, and the row to its parent.
  void root_forest() {
    Index count = 0;
    for (Code start = 0; start < degrees_.size(); ++start) {
      for (Code level = start; level <= start && degrees_[level] == 1; level = get_parent(level)) {
        leaf_order_[count++] = level;
        --degrees_[get_parent(level)];
        parent_rows_[get_parent(level)] ^= parent_rows_[level];
      }
    }
    leaf_order_ = leaf_order_.first(count);
  }

  Code sum_row_values(Index row) const {
    std::uint64_t sum = 0;
    for (Index factor = 0; factor < rows_->shape.factor_count; ++factor) sum += values_[rows_->get_level(row, factor)];
    return reduce_modulo(sum);
  }

  /// Sets `values_` to a pseudorandom solution of the forest's rows and of the constraints so far.
  void draw_null_vector() {
    std::ranges::fill(values_, 0);
    for (Index k = 0; k < null_basis_.columns; ++k) {
      random_state_ = random_state_ * 6364136223846793005u + 1442695040888963407u;
      for (Index j = 0; j < null_basis_.rows; ++j)
        values_[j] = reduce_modulo(values_[j] + (random_state_ >> 33) * null_basis_(j, k));
    }
    for (Index k = leaf_order_.size(); k-- > 0;)
      values_[leaf_order_[k]] = reduce_modulo(rank_modulus - sum_row_values(parent_rows_[leaf_order_[k]]));
  }

  /// Sets `constraint_` to the alternating sum of the further factors' indicators around the cycle that `row` closes.
  void trace_cycle(Index row) {
    const auto add_row = [&](Index edge, std::uint64_t sign) {
      for (Index factor = 2; factor < rows_->shape.factor_count; ++factor) {
        Code& entry = constraint_[rows_->get_level(edge, factor)];
        entry = reduce_modulo(entry + sign);
      }
    };
    std::ranges::fill(constraint_, 0);
    add_row(row, 1);
    for (Code level : {rows_->get_level(row, 0), rows_->get_level(row, 1)}) {
      for (std::uint64_t sign = rank_modulus - 1; degrees_[level] == 1; sign = rank_modulus - sign) {
        add_row(parent_rows_[level], sign);
        level = get_parent(level);
      }
    }
  }

  /// Restricts the basis to the solutions of `constraint_`. Returns false if they all are.
  bool restrict_null_basis() {
    Index pivot = no_index;
    std::uint64_t pivot_product = 0;
    for (Index k = 0; k < null_basis_.columns; ++k) {
      std::uint64_t sum = 0;
      for (Index j = 0; j < null_basis_.rows; ++j)
        sum += reduce_modulo(std::uint64_t{constraint_[j]} * null_basis_(j, k));
      const std::uint64_t product = reduce_modulo(sum);
      if (product == 0) continue;
      if (pivot == no_index) {
        pivot = k;
        pivot_product = product;
        continue;
      }
      for (Index j = 0; j < null_basis_.rows; ++j) {
        null_basis_(j, k) =
            reduce_modulo(pivot_product * null_basis_(j, k) + (rank_modulus - product) * null_basis_(j, pivot));
      }
    }
    if (pivot == no_index) return false;
    --null_basis_.columns;
    for (Index j = 0; j < null_basis_.rows; ++j) null_basis_(j, pivot) = null_basis_(j, null_basis_.columns);
    return true;
  }

  /// A row that a random null vector satisfies is implied by the constraints so far, except with probability 2^-31. So
  /// at most two cycles are traced for each further level.
  Index count_independent_cycles() {
    const Index size = rows_->first_levels[1];
    null_basis_ = null_basis_.block(0, 0, size, size);
    for (Index k = 0; k < size; ++k) {
      for (Index j = 0; j < size; ++j) null_basis_(j, k) = j == k ? 1 : 0;
    }
    root_forest();
    draw_null_vector();
    const Index min_nullity = rows_->shape.factor_count - 2;  // Each further factor spans the constant.
    for (Index row = 0; row < rows_->shape.row_count && null_basis_.columns > min_nullity; ++row) {
      if (!rows_->is_active[row] || sum_row_values(row) == 0) continue;
      trace_cycle(row);
      if (!restrict_null_basis()) draw_null_vector();
    }
    return size - null_basis_.columns;
  }

  std::span<Code> values_;  ///< For each level. It first holds the disjoint sets.
  std::span<Code> degrees_;
  std::span<Code> parent_rows_;
  std::span<Code> leaf_order_;  ///< Children come before their parents.
  MatrixView<Code> null_basis_;
  std::span<Code> constraint_;
  const GroupedRows* rows_ = nullptr;
  std::uint64_t random_state_ = 1;
};

}  // namespace

FactorRank compute_factor_rank(const GroupedRows& rows, Workspace scratch) {
  return RankSolver(rows.shape, scratch).compute_rank(rows);
}

Index get_factor_rank_bytes(const AbsorbedShape& shape) { return get_array_bytes<RankSolver>(shape); }

}  // namespace wilks::internal
