#pragma once

#include <map>

#include "covariates.hpp"
#include "effects.hpp"
#include "variable_setting.hpp"

namespace wilks::internal {

/// The mean row of the model matrix, and the mean offset, at each of some levels.
struct MeanRows {
  std::vector<std::string> labels{};
  std::vector<double> entries{};  ///< Row-major.
  std::vector<double> offsets{};

  /// The result refers to `term`, which it sets.
  Data<double> get_data(Term<double>& term) const {
    term.values = row_major(entries.data(), labels.size(), entries.size() / labels.size());
    return {.x = {labels.size(), {&term, 1}}, .offset = offsets};
  }
};

/// The product of the factors' levels and of any chosen values of columns, with the other numbers at their means.
///
/// Eta is a sum, so each of its components is averaged over only the axes that it reads.
class ReferenceGrid {
 public:
  ReferenceGrid(const Covariates& covariates, const RegressionPredictor& model);

  /// Restricts a factor to some of its levels, or gives a column some values. Returns the index of the variable.
  Expected<Index> apply_setting(const VariableSetting& setting);

  /// The indices in Covariates::table of the column with this deparsed name, and then of any numeric copy of it.
  Expected<std::vector<Index>> find_columns(const std::string& name) const;
  /// Replaces the axis of `columns` by one with `values`. Returns the index of the variable.
  Expected<Index> set_column_values(const std::vector<Index>& columns, const Column& values);

  /// Averages at each combination of `variables`, with the first varying fastest. A factor's index as a variable is its
  /// index in Covariates::factors.
  Expected<MeanRows> average(const std::vector<Index>& variables) const;

 private:
  /// Columns that vary together, by their indices in Covariates::table, each with a row for every cell.
  using Axis = std::map<Index, Column>;

  struct GridVariable {
    Index axis = no_index;  ///< no_index for a factor whose columns have been given values.
    std::vector<std::string> levels{};
    std::vector<Code> codes{};  ///< For each cell of the axis.
  };

  Expected<Index> restrict_factor(Index factor, const std::vector<Code>& kept_codes);
  Index count_cells(std::span<const Index> axes) const;
  std::vector<Index> list_axis_cells(const std::vector<Index>& axes, Index position) const;
  std::vector<Index> list_levels(const std::vector<Index>& variables, const std::vector<Index>& axes,
                                 std::vector<std::string>& labels) const;
  Table make_table(const std::vector<Index>& axes, const std::vector<Index>& components) const;
  Expected<void> add_components(const std::vector<Index>& axes, const std::vector<Index>& components,
                                const std::vector<Index>& cell_levels, MeanRows& rows) const;

  const Covariates& covariates_;
  Index column_count_;
  bool has_intercept_;
  std::vector<double> column_means_;
  std::vector<Axis> axes_;
  std::vector<GridVariable> variables_;
};

/// Calls `compute` on the rows of a fit, or of a saved model and its table. Its errors get `error_prefix`.
template <class Value, class... Source>
Expected<Value> run_on_model_rows(Expected<Value> (*compute)(const ModelRows&, std::string_view, const EffectOptions&),
                                  const char* error_prefix, std::string_view request, const EffectOptions& options,
                                  const Source&... source) {
  return catch_bad_alloc([&]() -> Expected<Value> {
    const auto rows = ModelRows::make(source...);
    if (!rows) return rows.error();
    auto result = compute(*rows, request, options);
    if (!result) return result.error().add_prefix(error_prefix);
    return result;
  });
}

}  // namespace wilks::internal
