#include "frame_builder.hpp"

#include <format>
#include <set>

#include "contrasts.hpp"
#include "functions.hpp"
#include "limits.hpp"
#include "margins.hpp"
#include "model_matrix.hpp"
#include "smooth_inputs.hpp"

namespace wilks::internal::formulas {
namespace {

class FrameBuilder {
 public:
  FrameBuilder(Recipe recipe, const Table& table, Selection selection, Purpose purpose, bool has_categories)
      : frame_{.recipe = std::move(recipe),
               .table = &table,
               .rows = selection.rows.rows,
               .dropped_rows = selection.rows.dropped_rows,
               .weights = selection.weights,
               .frequencies = selection.frequencies},
        model_(std::move(selection.model)),
        cluster_(std::move(selection.cluster)),
        rows_(std::move(selection.rows)),
        is_training_(purpose == Purpose::fitting),
        allows_wide_design_(selection.allows_wide_design || !is_training_),
        has_categories_(has_categories) {}

  Expected<Frame> build() && {
    for (const auto step : {&FrameBuilder::build_response, &FrameBuilder::determine_levels,
                            &FrameBuilder::build_predictors, &FrameBuilder::build_offset, &FrameBuilder::build_smooths,
                            &FrameBuilder::record_placeholders, &FrameBuilder::build_clusters}) {
      if (auto done = (this->*step)(); !done) return done.error();
    }
    frame_.kept_rows = std::move(rows_.kept_rows);
    return std::move(frame_);
  }

 private:
  template <class Array>
  static Expected<void> store(Array& target, const Expected<Array>& array) {
    if (!array) return array.error();
    target = *array;
    return {};
  }

  Expected<void> build_response() {
    if (model_.response.empty()) return {};
    if (has_categories_) return build_categorical_response();
    if (model_.response.size() == 2) return build_binomial_response();
    const Input& input = model_.response[0];
    if (!input.values.has_levels()) return store(frame_.y, rows_.gather_numbers(input));
    std::vector<std::string>& levels = frame_.recipe.response.levels;
    if (is_training_) {
      levels = input.values.levels.size() == 2 ? to_strings(input.values.levels)
                                               : to_strings(rows_.find_used_levels(input.values));
    }
    if (levels.size() != 2) {
      return Failure{
          std::format("{}: categories as a response need two levels, not {}. Name the success, as in {} == \"{}\".",
                      input.label, levels.size(), deparse(frame_.recipe.response.expression), levels.back())};
    }
    return store_response_codes(input);
  }

  /// A level that the formula lists is kept even if it has no rows, so that the fit can reject it.
  Expected<void> build_categorical_response() {
    Input& input = model_.response[0];
    Variable& response = frame_.recipe.response;
    if (model_.response.size() == 2) {
      return Failure{"response " + deparse(response.expression) +
                     ": this model needs one column of categories. Give their counts as frequencies."};
    }
    auto factor = make_checked_factor(std::move(input.values));
    if (!factor) return factor.error();
    input.values = std::move(*factor);
    if (!is_training_) return store_response_codes(input);
    response.levels = lists_levels(response.expression) ? to_strings(input.values.levels)
                                                        : to_strings(rows_.find_used_levels(input.values));
    if (response.levels.size() >= 2 && response.levels.size() <= max_category_count) return store_response_codes(input);
    return Failure{std::format("{}: this model needs from 2 to {} categories, not {}.{}", input.label,
                               max_category_count, response.levels.size(),
                               response.levels.size() < 2 ? "" : " To group numbers, use cut().")};
  }

  Expected<void> store_response_codes(const Input& input) {
    const auto codes = rows_.gather_codes(input, frame_.recipe.response.levels);
    if (!codes) return codes.error();
    frame_.y = std::vector<double>(codes->begin(), codes->end());
    return {};
  }

  Expected<void> build_binomial_response() {
    SharedArray<double> counts[2];
    for (const Index side : {0u, 1u}) {
      const Input& input = model_.response[side];
      if (auto stored = store(counts[side], rows_.gather_numbers(input)); !stored) return stored;
      for (Index row = 0; row < frame_.rows; ++row) {
        if (counts[side][row] >= 0 || rows_.has_zero_weight(row)) continue;
        return rows_.make_row_error(
            row, input.label,
            "the count " + format_r_number(counts[side][row]) +
                " is negative. cbind() is successes and failures: fit several responses one at a time.");
      }
    }
    const auto& trials = frame_.trials =
        generate_vector(frame_.rows, [&](Index i) { return counts[0][i] + counts[1][i]; });
    frame_.y = generate_vector(frame_.rows, [&](Index i) { return trials[i] > 0 ? counts[0][i] / trials[i] : 0; });
    return {};
  }

  Expected<void> determine_levels() {
    if (!is_training_) return {};
    for (Index i = 0; i < model_.variables.size(); ++i) {
      const Values& values = model_.variables[i].values;
      Variable& variable = frame_.recipe.variables[i];
      if (!values.has_levels() || variable.is_factor()) continue;
      const std::vector<std::string_view> levels = rows_.find_used_levels(values);
      if (const Index limit = get_coefficient_limit(allows_wide_design_); levels.size() > limit) {
        return make_coefficient_limit_error(deparse(variable.expression), variable.expression, levels.size(), limit);
      }
      variable.levels = to_strings(levels);
    }
    for (Variable& variable : frame_.recipe.variables) {
      if (variable.contrasts.base == last_level_index) variable.contrasts.base = variable.levels.size() - 1;
    }
    choose_contrasts(frame_.recipe);
    return {};
  }

  Expected<void> build_predictors() {
    if (auto named = store(frame_.coefficient_names, make_coefficient_names(frame_.recipe, allows_wide_design_));
        !named)
      return named;
    std::vector<Values> selected(model_.variables.size());
    for (Index i = 0; i < selected.size(); ++i) {
      const Variable& variable = frame_.recipe.variables[i];
      const Input input = std::move(model_.variables[i]);
      selected[i].width = variable.width;
      auto stored = variable.is_factor() ? store(selected[i].codes, rows_.gather_codes(input, variable.levels))
                                         : store(selected[i].numbers, rows_.gather_numbers(input));
      if (!stored) return stored;
    }
    build_design(frame_, selected);
    return {};
  }

  Expected<void> build_offset() {
    for (const Input& input : model_.offsets) {
      const auto part = rows_.gather_numbers(input);
      if (!part) return part.error();
      const auto sum = [&](Index row) { return frame_.offset[row] + (*part)[row]; };
      frame_.offset = frame_.offset.empty() ? *part : SharedArray<double>(generate_vector(frame_.rows, sum));
    }
    return {};
  }

  Expected<void> build_smooths() {
    std::span<const Input> inputs = model_.smooths;
    for (SmoothVariable& smooth : frame_.recipe.smooths) {
      const Index count = smooth.list_expressions().size();
      const auto values = gather_smooth_values(smooth, inputs.first(count), rows_, is_training_);
      if (auto stored = store(frame_.smooth_values.emplace_back(), values); !stored) return stored;
      inputs = inputs.subspan(count);
      if (smooth.is_random()) share_equal_groups(frame_.smooth_values);
    }
    return {};
  }

  Expected<void> record_placeholders() {
    const std::set<Index> distinct(rows_.placeholder_rows.begin(), rows_.placeholder_rows.end());
    frame_.placeholder_rows.assign(distinct.begin(), distinct.end());
    return {};
  }

  /// Runs after record_placeholders(), since the cluster of a zero-weight row affects no fitted value.
  Expected<void> build_clusters() {
    if (!cluster_) return {};
    const std::vector<std::string> levels = to_strings(rows_.find_used_levels(cluster_->values));
    frame_.clusters = levels.size();
    return store(frame_.cluster_codes, rows_.gather_codes(*cluster_, levels));
  }

  Frame frame_;
  ModelInputs model_;
  std::optional<Input> cluster_;
  RowSelection rows_;
  bool is_training_;
  bool allows_wide_design_;
  bool has_categories_;
};

}  // namespace

Expected<Frame> build_frame(Recipe recipe, const Table& table, Selection selection, Purpose purpose,
                            bool has_categories) {
  return FrameBuilder(std::move(recipe), table, std::move(selection), purpose, has_categories).build();
}

}  // namespace wilks::internal::formulas
