#include "grouped_rows.hpp"

#include <algorithm>
#include <bit>

namespace wilks::internal {
namespace {

using RowArray = std::span<const double> Data<double>::*;
constexpr RowArray row_arrays[] = {&Data<double>::y, &Data<double>::weights, &Data<double>::frequencies,
                                   &Data<double>::trials, &Data<double>::offset};

}  // namespace

AbsorbedShape::AbsorbedShape(const Design<double>& design, std::span<const AbsorbedFactor> factors,
                             const Executor* executor)
    : row_count(design.rows),
      column_count(design.columns()),
      width(round_up(column_count + 1, panel_width)),
      factor_count(factors.size()),
      response(Shape::dense(0).fast(row_count, get_worker_count(executor))),
      design_with_intercept(Shape::of(design).with_dense_column().fast(row_count, get_worker_count(executor))) {
  Index primary_count = 0;
  for (const AbsorbedFactor& factor : factors) {
    level_count = add_sizes(level_count, factor.level_count);
    primary_count = std::max(primary_count, factor.level_count);
  }
  secondary_count = level_count - primary_count;
  // Each chunk has its own sums for the secondary levels, which must cost less to merge than to compute.
  chunk_count = std::bit_floor(std::clamp<Index>(row_count / 4 / std::max<Index>(secondary_count, 1024), 1, 16));
}

GroupedRows::GroupedRows(const AbsorbedShape& sizes, const Data<double>& source, Workspace& workspace)
    : shape(sizes),
      factor_order(workspace.allocate<Index>(shape.factor_count)),
      first_levels(workspace.allocate<Index>(shape.factor_count)),
      positions(workspace.allocate<Code>(shape.row_count)),
      group_starts(workspace.allocate<Code>(add_sizes(shape.level_count - shape.secondary_count, 1))),
      chunk_starts(workspace.allocate<Index>(shape.chunk_count + 1)),
      levels(workspace.allocate<Code>(multiply_sizes(shape.row_count, shape.factor_count))),
      values(workspace.allocate<double>(add_sizes(multiply_sizes(shape.row_count, shape.width), prefetch_distance))),
      scaling{workspace.allocate<double>(shape.column_count), workspace.allocate<double>(shape.column_count)},
      is_active(workspace.allocate<bool>(shape.row_count)),
      data{.x = {shape.row_count}} {
  for (Index k = 0; const RowArray array : row_arrays)
    data.*array = arrays_[k++] = workspace.allocate<double>((source.*array).size());
}

GroupedRows::Loader::Loader(const AbsorbedShape& sizes, Index term_count, Workspace& workspace)
    : terms(workspace.allocate<Term<double>>(term_count + 1)),
      scaling{workspace.allocate<double>(sizes.column_count + 1), workspace.allocate<double>(sizes.column_count + 1)},
      zeros(workspace.allocate<double>(sizes.column_count + 1)),
      reader(sizes.design_with_intercept, workspace) {}

/// A stable counting sort.
Result<void> GroupedRows::sort_rows(const Data<double>& source, std::span<const AbsorbedFactor> factors) {
  for (Index k = 0; k < factors.size(); ++k) {
    Index larger_count = 0;
    for (Index other = 0; other < factors.size(); ++other) {
      const Index difference_sign = other < k ? 1 : 0;  // Ties keep the caller's order.
      if (factors[other].level_count + difference_sign > factors[k].level_count) ++larger_count;
    }
    factor_order[larger_count] = k;
    if (factors[k].codes.size() != source.x.rows)
      return Error{Error::Code::bad_size, "an absorbed factor must have one code for each row"};
    const std::span<const Code> codes = factors[k].codes;
    const auto invalid =
        std::ranges::find_if(codes, [count = factors[k].level_count](Code code) { return code >= count; });
    if (invalid != codes.end()) {
      return Error{Error::Code::bad_value, "a code of an absorbed factor is not below its level_count",
                   static_cast<Index>(invalid - codes.begin())};
    }
  }
  for (Index k = 0; k < factors.size(); ++k) first_levels[k] = get_end_level(k) - factors[factor_order[k]].level_count;

  const std::span<const Code> groups = factors[factor_order[0]].codes;
  std::ranges::fill(group_starts, 0);
  for (const Code group : groups) ++group_starts[group];
  for (Index group = 1; group < group_starts.size(); ++group) group_starts[group] += group_starts[group - 1];
  for (Index row = groups.size(); row-- > 0;) positions[row] = --group_starts[groups[row]];

  for (Index chunk = 0; chunk < shape.chunk_count; ++chunk) {
    const auto first = std::ranges::lower_bound(group_starts, shape.row_count / shape.chunk_count * chunk);
    chunk_starts[chunk] = static_cast<Index>(first - group_starts.begin());
  }
  chunk_starts.back() = group_starts.size() - 1;
  return {};
}

/// Returns false if some value is not finite, or so large that its square could overflow.
bool GroupedRows::scatter_columns(const Data<double>& with_intercept, Loader& loader) const {
  Estimate<double> estimate;
  estimate.scaling = loader.scaling;
  std::ranges::fill(loader.zeros, 0.0);
  loader.reader.bind(with_intercept, estimate);
  const double magnitude_sum = loader.reader.sum(loader.zeros, [&](Block<double>& block) {
    const MatrixView<double> z = block.expanded_rows.block(0, 0, block.row_count, shape.column_count + 1);
    const std::span<const Code> targets = positions.subspan(block.first_row, block.row_count);
    block.z.expand(0, z);
    double block_sum = 0;
    for (Index i = 0; i < targets.size(); ++i) {
      WILKS_PREFETCH(get_values(get_later_position(block.first_row + i)));
      double* const row = get_values(targets[i]);
      std::fill_n(row + shape.width - panel_width, panel_width, 0.0);
      double row_sum = 0;
      for (Index j = 0; j + 1 < z.columns; ++j) row_sum += abs(row[j] = block.weight[i] > 0 ? z(i, j + 1) : 0);
      block_sum += row_sum;
    }
    return block_sum;
  });
  return magnitude_sum < 1e50;
}

void GroupedRows::scatter_levels(std::span<const AbsorbedFactor> factors) const {
  constexpr Index block_size = 256;  // The destinations of a block stay in cache from one factor to the next.
  const Index stride = shape.factor_count;
  for (Index first_row = 0; first_row < shape.row_count; first_row += block_size) {
    const Index end_row = std::min(first_row + block_size, shape.row_count);
    for (Index k = 0; k < stride; ++k) {
      const Code* const codes = factors[factor_order[k]].codes.data();
      const auto first_level = static_cast<Code>(first_levels[k]);
      for (Index row = first_row; row < end_row; ++row) {
        if (k == 0) WILKS_PREFETCH(&levels[get_later_position(row) * stride]);
        levels[positions[row] * stride + k] = first_level + codes[row];
      }
    }
  }
}

Result<void> GroupedRows::load(const Data<double>& source, std::span<const AbsorbedFactor> factors, Executor* executor,
                               Workspace scratch) {
  Loader loader(shape, source.x.terms.size(), scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  if (const Result<void> sorted = sort_rows(source, factors); !sorted) return sorted;

  // The factors span the constant, so the columns may be centered as they are after an intercept.
  loader.terms[0] = intercept_term<double>();
  std::ranges::copy(source.x.terms, loader.terms.begin() + 1);
  Data<double> with_intercept = source;
  with_intercept.x.terms = loader.terms;
  loader.scaling.choose(with_intercept);
  loader.reader.set_executor(executor);
  if (!scatter_columns(with_intercept, loader)) {
    if (const Result<void> scaled = loader.scaling.fit_scales_to_all_rows(with_intercept); !scaled) {
      Error error = scaled.error();
      if (error.column != no_index) --error.column;
      return error;
    }
    scatter_columns(with_intercept, loader);
  }
  copy_vector<double>(loader.scaling.center.subspan(1), scaling.center);
  copy_vector<double>(loader.scaling.scale.subspan(1), scaling.scale);

  // One task for each array, so that no two threads write to one cache line.
  parallel_for(executor, 1 + std::size(row_arrays), [&](Index task, Index /*worker*/) {
    if (task == 0) return scatter_levels(factors);
    const In<double> array = source.*row_arrays[task - 1];
    double* const sorted = arrays_[task - 1].data();
    for (Index row = 0; row < array.size(); ++row) {
      WILKS_PREFETCH(sorted + get_later_position(row));
      sorted[positions[row]] = array[row];
    }
  });
  activate_all_rows();
  return {};
}

void GroupedRows::activate_all_rows() {
  const Data<double> local = data;
  for (Index row = 0; bool& is_row_active : is_active) is_row_active = local.weight(row++) > 0;
}

}  // namespace wilks::internal
