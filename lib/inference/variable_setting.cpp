#include "variable_setting.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "../format/numbers.hpp"
#include "../format/text.hpp"
#include "../table/names.hpp"

namespace wilks::internal {
namespace {

std::string strip_outer_spaces(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  return std::string(text.substr(std::min(text.find_first_not_of(' '), text.size())));
}

Failure make_unknown_level_failure(const std::string& name, const std::string& value,
                                   const std::vector<std::string>& levels) {
  constexpr Index max_listed_count = 10;
  return {std::format("{} has no level {}. Its levels are {}{}.", name, quote_for_message(value),
                      join_strings({std::from_range, levels | std::views::take(max_listed_count)}, ", "),
                      levels.size() > max_listed_count ? " and others" : "")};
}

}  // namespace

VariableSetting VariableSetting::split(std::string_view text) {
  int depth = 0;
  for (Index i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (std::string_view("`\"'").contains(letter)) i = std::min(text.find(letter, i + 1), text.size());
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if (std::string_view("<>!=").contains(letter) && text.substr(i + 1).starts_with('=')) {
      ++i;
    } else if (letter == '=' && depth == 0) {
      return {strip_outer_spaces(text.substr(0, i)), strip_outer_spaces(text.substr(i + 1))};
    }
  }
  return {std::string(text), ""};
}

Expected<std::vector<VariableSetting>> VariableSetting::parse_all(const std::vector<std::string>& texts) {
  std::vector<VariableSetting> settings;
  for (const std::string& text : texts) {
    VariableSetting setting = split(text);
    if (setting.values.empty())
      return Failure{std::format("expected a variable and a value, as in 'x = 1', not {}.", quote_for_message(text))};
    const auto name = Expression::parse(setting.name);
    if (!name) return name.error();
    setting.name = deparse(*name);
    if (std::ranges::contains(settings, setting.name, &VariableSetting::name))
      return Failure{std::format("{0} is set twice. For several values, write {0} = c(...) once.", setting.name)};
    settings.push_back(std::move(setting));
  }
  return settings;
}

Expected<std::vector<std::string>> VariableSetting::evaluate_texts(const formulas::Evaluator& evaluator) const {
  auto list = Expression::parse(values);
  if (!list) return list.error().add_prefix(std::format("the values of {}, as in c(1, 2) or \"a b\": ", name));
  for (Expression& entry : list->is_call("c") ? std::span(list->arguments) : std::span(&*list, 1)) {
    if (entry.kind == Expression::Kind::name) entry.kind = Expression::Kind::text;
  }
  auto texts = evaluator.evaluate_list(*list);
  if (texts && texts->empty()) return Failure{std::format("{} = {} has no values. Give at least one.", name, values)};
  return texts;
}

Expected<std::vector<double>> VariableSetting::evaluate_numbers(const formulas::Evaluator& evaluator) const {
  const auto texts = evaluate_texts(evaluator);
  if (!texts) return texts.error();
  std::vector<double> numbers;
  for (const std::string& text : *texts) {
    if (!is_finite(numbers.emplace_back(parse_number_or_nan(text))))
      return Failure{std::format("{} needs finite numbers, not {}.", name, quote_for_message(text))};
  }
  return numbers;
}

Expected<std::vector<Code>> VariableSetting::find_level_codes(const formulas::Evaluator& evaluator,
                                                              const std::vector<std::string>& levels) const {
  const auto texts = std::ranges::contains(levels, values) ? Expected<std::vector<std::string>>(std::vector{values})
                                                           : evaluate_texts(evaluator);
  if (!texts) return texts.error();
  std::vector<Code> codes = formulas::match_levels(*texts, levels);
  for (Index k = 0; k < codes.size(); ++k) {
    if (codes[k] == missing_code) return make_unknown_level_failure(name, (*texts)[k], levels);
  }
  return codes;
}

}  // namespace wilks::internal
