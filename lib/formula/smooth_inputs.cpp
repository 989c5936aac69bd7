#include "smooth_inputs.hpp"

#include <algorithm>
#include <format>

namespace wilks::internal::formulas {
namespace {

/// A level that the fit did not have gets the code after the last.
SharedArray<Code> gather_random_groups(const Values& factor, const std::vector<std::string>& levels,
                                       const RowSelection& rows) {
  if (rows.rows == factor.size() && std::ranges::equal(levels, factor.levels)) return factor.codes;
  std::vector<Code> indices = match_levels(factor.levels, levels);
  std::ranges::replace(indices, missing_code, static_cast<Code>(levels.size()));
  return generate_vector(rows.rows, [&](Index row) { return indices[factor.codes[rows.table_row(row)]]; });
}

Expected<SharedArray<Code>> gather_groups(SmoothVariable& smooth, const Input& input, RowSelection& rows,
                                          bool is_training) {
  std::vector<std::string>& levels = smooth.groups->levels;
  if (is_training) levels = to_strings(rows.find_used_levels(input.values));
  if (levels.size() < 2 && (smooth.is_random() || smooth.omits_first_level)) {
    return Failure{std::format("{}: {} has only one level in the rows that are used, and needs two or more.",
                               smooth.name, deparse(smooth.groups->expression))};
  }
  if (smooth.is_random()) return gather_random_groups(input.values, levels, rows);
  auto codes = rows.gather_codes(input, levels);
  if (!codes || !smooth.omits_first_level) return codes;
  return SharedArray<Code>(
      generate_vector(rows.rows, [&](Index row) { return (*codes)[row] == 0 ? no_group : (*codes)[row] - 1; }));
}

}  // namespace

Expected<void> evaluate_smooth_inputs(SmoothVariable& smooth, const Evaluator& evaluator, std::vector<Input>& inputs) {
  for (Expression* const expression : smooth.list_expressions()) {
    const bool is_factor = smooth.groups && expression == &smooth.groups->expression;
    auto values = is_factor ? evaluator.evaluate_factor(*expression) : evaluator.evaluate_numbers(*expression);
    if (!values) return values.error();
    if (is_factor && !smooth.is_random() && smooth.groups->is_factor() &&
        evaluator.get_unseen_levels() == UnseenLevels::missing)
      values = replace_levels(std::move(*values), smooth.groups->levels);
    inputs.push_back(make_input("smooth of " + deparse(*expression), std::move(*values), evaluator.table().rows()));
  }
  return {};
}

Expected<SmoothValues> gather_smooth_values(SmoothVariable& smooth, std::span<const Input> inputs, RowSelection& rows,
                                            bool is_training) {
  if (smooth.is_excluded) return SmoothValues{{}, std::vector<double>(rows.rows), std::vector<Code>(rows.rows)};
  SmoothValues result;
  for (const Input& input : inputs.first(inputs.size() - (smooth.groups ? 1 : 0))) {
    const auto numbers = rows.gather_numbers(input);
    if (!numbers) return numbers.error();
    (result.x.size() < smooth.margins.size() ? result.x.emplace_back() : result.by) = *numbers;
  }
  if (!smooth.groups) return result;
  const auto codes = gather_groups(smooth, inputs.back(), rows, is_training);
  if (!codes) return codes.error();
  result.groups = *codes;
  return result;
}

void share_equal_groups(std::span<SmoothValues> smooths) {
  SharedArray<Code>& groups = smooths.back().groups;
  const auto is_equal = [&](const SmoothValues& other) { return std::ranges::equal(other.groups, groups); };
  groups = SharedArray<Code>(std::ranges::find_if(smooths, is_equal)->groups);
}

}  // namespace wilks::internal::formulas
