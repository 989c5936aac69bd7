#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "functions.hpp"

namespace wilks::internal::formulas {
namespace {

/// Gives two factors the same levels: those of either, in order.
void unify_levels(Values& a, Values& b) {
  std::set<std::string> both(a.levels.begin(), a.levels.end());
  both.insert(b.levels.begin(), b.levels.end());
  for (Values* each : {&a, &b}) *each = replace_levels(std::move(*each), {both.begin(), both.end()});
}

Expected<Values> parse_levels_as_numbers(const Values& text, const Expression& call) {
  std::vector<double> numbers;
  for (const std::string& level : text.levels) {
    const auto number = parse_finite_number(level);
    if (!number)
      return make_expression_error(
          call, '"' + level + "\" is not a number. For the index of each level, write as.numeric(factor(x)).");
    numbers.push_back(*number);
  }
  return Values{.numbers = map_levels(text, numbers)};
}

/// Returns the index of the only level that matches `name`, or no_index.
Index find_level_index(const Values& factor, const std::vector<std::string>& name) {
  const std::vector<Code> matches = match_levels(factor.levels, name);
  if (name.size() != 1 || std::ranges::count(matches, Code{0}) != 1) return no_index;
  return static_cast<Index>(std::ranges::find(matches, Code{0}) - matches.begin());
}

Values move_level_to_front(const Values& factor, Index first) {
  std::vector<std::string> levels = to_strings(factor.levels);
  std::rotate(levels.data(), levels.data() + first, levels.data() + first + 1);
  std::vector<Code> codes(factor.codes.begin(), factor.codes.end());
  remap_codes(codes, generate_vector(levels.size(), [&](Index k) {
                return static_cast<Code>(k == first ? 0 : k < first ? k + 1 : k);
              }));
  return {.type = factor.type, .codes = std::move(codes), .levels = std::move(levels)};
}

/// Returns the index of each level of `factor` among those that it had in training, which `call` stores.
Expected<std::vector<Code>> match_stored_levels(const Evaluator& evaluator, Expression& call, const Values& factor) {
  if (evaluator.is_training()) call.levels = to_strings(factor.levels);
  std::vector<Code> indices = match_levels(factor.levels, call.levels);
  if (evaluator.get_unseen_levels() == UnseenLevels::missing) return indices;
  for (const Code code : factor.codes) {
    if (code != missing_code && indices[code] == missing_code)
      return make_expression_error(call, "the fit had no level \"" + factor.levels[code] + "\".");
  }
  return indices;
}

Values drop_unused_levels(Values factor) {
  std::vector<bool> is_used(factor.levels.size());
  for (const Code code : factor.codes) {
    if (code != missing_code) is_used[code] = true;
  }
  std::vector<std::string> levels;
  for (Index i = 0; i < is_used.size(); ++i) {
    if (is_used[i]) levels.push_back(factor.levels[i]);
  }
  return replace_levels(std::move(factor), std::move(levels));
}

CallArguments bind_factor_arguments(const Evaluator& evaluator, Expression& call) {
  return {evaluator, call, {"x", "levels", "labels", "ordered"}};
}

}  // namespace

Expected<Values> call_factor(const Evaluator& evaluator, Expression& call) {
  CallArguments arguments = bind_factor_arguments(evaluator, call);
  if (!arguments.is_valid()) return arguments.get_failure();
  auto factor = evaluator.evaluate_factor(*arguments.find("x"));
  if (!factor) return factor;
  if (arguments.find("levels")) {
    std::vector<std::string> levels = arguments.read_text_list("levels");
    arguments.require(std::set(levels.begin(), levels.end()).size() == levels.size(), "a level is repeated.");
    *factor = replace_levels(std::move(*factor), std::move(levels));
  } else if (evaluator.is_training() && arguments.find("x")->kind == Expression::Kind::call &&
             !call.text.starts_with("as.")) {
    *factor = drop_unused_levels(std::move(*factor));  // Such as the empty bands of cut().
  }
  if (arguments.find("labels") && !arguments.find("levels")) {
    if (const auto matched = match_stored_levels(evaluator, call, *factor); !matched) return matched.error();
    *factor = replace_levels(std::move(*factor), call.levels);
  }
  if (arguments.find("labels")) {
    const std::vector<std::string> labels = arguments.read_text_list("labels");
    if (arguments.require(labels.size() == factor->levels.size(),
                          std::format("there are {} labels for {} levels.", labels.size(), factor->levels.size())))
      *factor = relabel_levels(std::move(*factor), labels);
  }
  if (arguments.read_flag("ordered", call.text.ends_with("ordered"))) factor->type = Values::Type::ordered;
  if (!arguments.is_valid()) return arguments.get_failure();
  return factor;
}

bool lists_levels(Expression call) {
  if (!is_factor_call(call) || !(call.text.ends_with("factor") || call.text.ends_with("ordered"))) return false;
  const Table no_columns;
  const Evaluator evaluator(no_columns, false);
  CallArguments arguments = bind_factor_arguments(evaluator, call);
  return arguments.is_valid() && arguments.find("levels") != nullptr;
}

bool labels_unlisted_levels(Expression call) {
  const Table no_columns;
  const Evaluator evaluator(no_columns, true);
  const CallArguments arguments = bind_factor_arguments(evaluator, call);
  return arguments.find("labels") && !arguments.find("levels");
}

Expected<Values> call_relevel(const Evaluator& evaluator, Expression& call) {
  const auto arguments = bind_arguments(call, {"x", "ref"}, 2);
  if (!arguments) return arguments.error();
  Expression& reference = *(*arguments)[1];
  auto values = evaluator.evaluate_column(*(*arguments)[0]);
  if (!values) return values;
  const bool is_by_index = reference.kind == Expression::Kind::number && values->has_levels();  // As in R.
  auto checked = make_checked_factor(std::move(*values));
  if (!checked) return checked;
  Values factor = std::move(*checked);
  if (!evaluator.is_training()) return factor;  // The recipe has the order of the levels.
  if (factor.type == Values::Type::ordered)
    return make_expression_error(call, "an ordered factor has no reference level.");
  const auto name = evaluator.evaluate_list(reference);
  if (!name) return name.error();
  Index index = find_level_index(factor, *name);
  if (is_by_index) index = reference.number >= 1 && reference.number < 1e9 ? Index(reference.number) - 1 : no_index;
  if (index >= factor.levels.size())
    return make_expression_error(call, deparse(reference) + " is not one of the levels.");
  return move_level_to_front(factor, index);
}

Expected<Values> call_as_numeric(const Evaluator& evaluator, Expression& call) {
  const auto arguments = bind_arguments(call, {"x"});
  if (!arguments) return arguments.error();
  auto argument = evaluator.evaluate_with_dates(*(*arguments)[0]);
  if (!argument) return argument;
  Values values = parse_booleans(std::move(*argument));
  if (!values.has_levels()) return Values{.numbers = values.numbers, .rounding_errors = values.rounding_errors};
  if (values.type == Values::Type::text && call.text != "unclass") return parse_levels_as_numbers(values, call);
  values = to_factor(std::move(values));
  const auto indices = match_stored_levels(evaluator, call, values);
  if (!indices) return indices.error();
  const auto get_position = [&](Index i) {
    return (*indices)[i] == missing_code ? not_a_number<double> : (*indices)[i] + 1.0;
  };
  return Values{.numbers = map_levels(values, generate_vector(indices->size(), get_position))};
}

Expected<Values> call_as_integer(const Evaluator& evaluator, Expression& call) {
  auto x = call_as_numeric(evaluator, call);
  if (x) x->numbers = generate_vector(x->size(), [&](Index row) { return std::trunc(x->numbers[row]); });
  return x;
}

Expected<Values> call_as_character(const Evaluator& evaluator, Expression& call) {
  const auto arguments = bind_arguments(call, {"x"});
  if (!arguments) return arguments.error();
  auto x = evaluator.evaluate_unchecked(*(*arguments)[0]);
  if (!x || (call.text == "as.vector" && !x->has_levels())) return x;
  auto factor = make_checked_factor(std::move(*x));
  if (!factor) return factor;
  std::vector<std::string> levels = to_strings(factor->levels);
  std::ranges::sort(levels);
  factor->type = Values::Type::text;
  return replace_levels(std::move(*factor), std::move(levels));
}

Expected<Values> call_ifelse(const Evaluator& evaluator, Expression& call) {
  const auto arguments = bind_arguments(call, {"test", "yes", "no"}, 3);
  if (!arguments) return arguments.error();
  auto test = evaluator.evaluate_numbers(*(*arguments)[0]);
  if (!test) return test;
  auto yes = evaluator.evaluate_column(*(*arguments)[1]);
  if (!yes) return yes;
  auto no = evaluator.evaluate_column(*(*arguments)[2]);
  if (!no) return no;
  const Index size = test->size() == 1 ? get_broadcast_size(*yes, *no) : test->size();
  const auto choose = [&](auto entry, auto missing) {
    return generate_vector(size, [&](Index row) {
      return is_nan(test->number(row)) ? missing : ((test->number(row) != 0 ? *yes : *no).*entry)(row);
    });
  };
  if (!yes->has_levels() && !no->has_levels()) {
    return Values{std::min(yes->type, no->type), choose(&Values::number, not_a_number<double>)};
  }
  for (Values* branch : {&*yes, &*no}) {
    const bool is_missing = !branch->has_levels() && branch->size() == 1 && is_nan(branch->number(0));
    if (is_missing) branch->type = Values::Type::number;  // A bare NA adds no levels.
    *branch = to_factor(std::move(*branch));
  }
  unify_levels(*yes, *no);
  return Values{.type = Values::Type::text, .codes = choose(&Values::code, missing_code), .levels = yes->levels};
}

}  // namespace wilks::internal::formulas
