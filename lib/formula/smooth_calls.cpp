#include "smooth_calls.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "../format/text.hpp"
#include "absorbed_terms.hpp"
#include "call_arguments.hpp"
#include "date_functions.hpp"
#include "limits.hpp"

namespace wilks::internal::formulas {
namespace {

constexpr Index max_random_effect_count = 100;  ///< Of one bar.

Expression remove_prefix(Expression node) {
  node.prefix.clear();
  return node;
}

/// Joins the operands by this operator.
Expression make_chain(std::vector<Expression> operands, const char* symbol) {
  if (operands.size() == 1) return operands[0];
  for (Expression& operand : operands | std::views::drop(1)) operand.prefix = symbol;
  return {.kind = Expression::Kind::chain, .arguments = std::move(operands)};
}

bool has_operator(const Expression& node, std::string_view symbols) {
  return node.kind == Expression::Kind::chain &&
         std::ranges::all_of(node.arguments | std::views::drop(1), [&](const Expression& operand) {
           return operand.prefix.size() == 1 && symbols.contains(operand.prefix);
         });
}

bool is_smooth_variable(const Expression& argument) {
  return (argument.prefix.empty() || argument.prefix == "x") && !UsedColumns{}.add(argument).names.empty();
}

class SmoothCallReader {
 public:
  SmoothCallReader(Expression& call, const Evaluator& evaluator)
      : call_(call),
        evaluator_(evaluator),
        arguments_(evaluator, call, {"k", "bs", "by", "limits", "lambda", "fx", "sp", "shape"}, 0, is_smooth_variable),
        variables_(std::from_range,
                   call.arguments | std::views::filter(is_smooth_variable) | std::views::transform(remove_prefix)) {}

  Expected<SmoothVariable> read() && {
    const auto labels = variables_ | std::views::transform([](const Expression& node) { return deparse(node); });
    result_.name = std::format("{}({})", call_.text, join_strings(std::ranges::to<std::vector>(labels), ","));
    result_.text = deparse(call_);
    const std::vector<std::string> bases = arguments_.read_text_list("bs");
    if (!arguments_.is_valid()) return arguments_.get_failure();
    const Expected<void> done =
        call_.is_call("s") && bases == std::vector<std::string>{"re"} ? read_random_effect() : read_spline(bases);
    read_lambdas();
    read_shape();
    if (!arguments_.is_valid()) return arguments_.get_failure();
    if (!done) return done.error();
    return std::move(result_);
  }

 private:
  /// Returns an entry for each margin, from a list that has that many, one or none.
  template <class Item>
  std::vector<Item> recycle_list(const char* parameter, std::vector<Item> items, Index count,
                                 const Item& default_item) {
    arguments_.require(items.size() <= 1 || items.size() == count,
                       std::format("{} has {} values. Give one, or one for each variable.", parameter, items.size()));
    items.resize(count, items.empty() ? default_item : Item(items[0]));
    return items;
  }

  Expected<void> read_spline(const std::vector<std::string>& given_bases) {
    const Index count = variables_.size();
    const bool is_tensor = !call_.is_call("s");
    arguments_.require(is_tensor || count == 1, "s() takes one variable. For a surface, write te(x, z).");
    arguments_.require(count <= max_margin_count, "a tensor product takes at most three variables.");
    result_.kind = call_.is_call("ti") && count > 1 ? SmoothKind::interaction : SmoothKind::spline;
    const auto sizes = recycle_list("k", arguments_.read_number_list("k"), count, is_tensor ? 5.0 : 10.0);
    const auto bases = recycle_list<std::string>("bs", given_bases, count, "cr");
    for (Index m = 0; m < count; ++m) {
      arguments_.require(bases[m] == "cr" || bases[m] == "cc",
                         "bs is \"cr\" for a cubic regression spline, \"cc\" for a cyclic one, or in s() \"re\" for a "
                         "random effect.");
      if (!arguments_.require(sizes[m] >= 3 && sizes[m] <= max_coefficient_count && sizes[m] == std::floor(sizes[m]),
                              std::format("k must be an integer from 3 to {}.", max_smooth_knots)))
        return {};
      result_.margins.push_back({variables_[m], static_cast<Index>(sizes[m]), bases[m] == "cc"});
    }
    read_limits();
    return read_by();
  }

  void read_limits() {
    const std::vector<double> limits = arguments_.read_number_list("limits");
    auto cyclic_margins = result_.margins | std::views::filter(&SmoothArgument::is_cyclic);
    const auto count = static_cast<Index>(std::ranges::distance(cyclic_margins));
    if (limits.empty() || !arguments_.require(count > 0 && (limits.size() == 2 || limits.size() == 2 * count),
                                              "limits is the two ends of a period, and needs bs = \"cc\"."))
      return;
    for (Index first = 0; SmoothArgument& margin : cyclic_margins) {
      margin.limits = {limits[first], limits[first + 1]};
      arguments_.require(limits[first] < limits[first + 1] && std::isfinite(limits[first + 1] - limits[first]),
                         "limits must be finite and increasing.");
      first = (first + 2) % limits.size();
    }
  }

  Expected<void> read_by() {
    if (!arguments_.find("by")) return {};
    Expression by = remove_prefix(*arguments_.find("by"));
    const auto values = evaluator_.evaluate_column(by);
    if (!values) return values.error();
    result_.name += ':' + deparse(by);
    if (!values->has_levels()) {
      result_.multiplier = by;
      return {};
    }
    result_.groups = Variable{by};
    result_.omits_first_level = values->type == Values::Type::ordered;
    return {};
  }

  /// The variables that have levels are the groups, and the others multiply the effects. If all are numbers, the first
  /// is the groups.
  Expected<void> read_random_effect() {
    result_.kind = SmoothKind::random;
    for (const char* parameter : {"k", "limits", "fx"})
      arguments_.require(!arguments_.find(parameter), std::format("{} does not apply to a random effect.", parameter));
    std::vector<Expression> factors, numbers;
    for (Expression& variable : variables_) {
      bool has_levels = has_operator(variable, ":");
      if (!has_levels) {
        const auto values = evaluator_.evaluate_unchecked(variable);
        if (!values) return values.error();
        has_levels = values->has_levels() && detect_iso_time_unit(*values) == TimeUnit::none;
      }
      (has_levels ? factors : numbers)
          .push_back(has_operator(variable, ":") ? make_factor_expression(variable) : variable);
    }
    if (factors.empty()) {
      factors.push_back(numbers.front());
      numbers.erase(numbers.begin());
    }
    if (arguments_.find("by")) {
      Expression& by = numbers.emplace_back(remove_prefix(*arguments_.find("by")));
      const auto values = evaluator_.evaluate_with_dates(by);
      if (!values) return values.error();
      arguments_.require(!values->has_levels(), "a random slope needs a number. For a factor f, write (1 | g:f).");
      result_.name.insert(result_.name.size() - 1, ',' + deparse(by));
    }
    result_.groups = Variable{factors.size() == 1 ? factors[0] : make_factor_expression(make_chain(factors, ":"))};
    arguments_.require(numbers.size() <= 1,
                       "a random slope has one number. Write factor(g) for groups, and I(x * z) for a product.");
    if (!numbers.empty()) result_.multiplier = numbers[0];
    return {};
  }

  void read_shape() {
    const std::vector<std::string> names = arguments_.read_text_list("shape");
    if (names.empty()) return;
    result_.shape = splines::find_shape(names[0]).value_or(SplineShape::cyclic);
    arguments_.require(
        names.size() == 1 && result_.shape != SplineShape::cyclic,
        R"(shape is "increasing", "decreasing", "convex" or "concave". For a cyclic smooth, write bs = "cc".)");
  }

  void read_lambdas() {
    arguments_.require(!arguments_.find("sp"),
                       "sp depends on mgcv's scaling. Give lambda, as --json reports it, or fx = TRUE for no penalty.");
    const bool is_random = result_.kind == SmoothKind::random, is_unpenalized = arguments_.read_flag("fx", false);
    const std::vector<double> given = arguments_.read_number_list("lambda");
    arguments_.require(given.empty() || !is_unpenalized, "give lambda or fx = TRUE, not both.");
    if (given.empty() && !is_unpenalized) return;
    result_.lambdas = recycle_list("lambda", given, is_random ? 1 : variables_.size(), 0.0);
    for (const double lambda : result_.lambdas) {
      arguments_.require(std::isfinite(lambda) && (is_random ? lambda > 0 : lambda >= 0),
                         is_random ? "lambda must be finite and positive. For no penalty, write factor(g)."
                                   : "lambda must be finite and not negative.");
    }
  }

  const Expression& call_;
  const Evaluator& evaluator_;
  CallArguments arguments_;
  std::vector<Expression> variables_;
  SmoothVariable result_;
};

/// `a/b` is the groups a and a:b.
Expected<std::vector<Expression>> expand_nested_groups(const Expression& node) {
  if (node.kind == Expression::Kind::brackets) return expand_nested_groups(node.arguments[0]);
  if (node.kind != Expression::Kind::chain || has_operator(node, ":")) return std::vector{remove_prefix(node)};
  if (!has_operator(node, "/"))
    return make_expression_error(remove_prefix(node),
                                 "after the bar, write g, a:b for combinations, or a/b for nesting.");
  if (node.arguments.size() > max_interaction_factor_count)
    return make_expression_error(remove_prefix(node),
                                 std::format("at most {} factors can be nested.", max_interaction_factor_count));
  std::vector<Expression> outer, groups;
  for (const Expression& operand : node.arguments) {
    for (const Expression& factor : has_operator(operand, ":") ? operand.arguments : std::vector{operand})
      outer.push_back(remove_prefix(factor));
    groups.push_back(make_chain(outer, ":"));
  }
  return groups;
}

}  // namespace

bool is_smooth_call(const Expression& node) { return node.is_call("s") || node.is_call("te") || node.is_call("ti"); }

Expected<SmoothVariable> read_smooth_call(Expression& call, const Evaluator& evaluator) {
  return SmoothCallReader(call, evaluator).read();
}

bool is_bar_chain(const Expression& node) {
  return node.kind == Expression::Kind::chain && node.arguments[1].prefix.starts_with('|');
}

Expected<std::vector<Expression>> expand_random_effects(const Expression& chain) {
  using Kind = Expression::Kind;
  const Expression whole = remove_prefix(chain);
  if (chain.arguments.size() > 2) return make_expression_error(whole, "random effects have one bar, as in (1 | g).");
  const Expression& left = chain.arguments[0];
  bool has_intercept = true;
  std::vector<Expression> slopes;
  for (const Expression& term : has_operator(left, "+-") ? left.arguments : std::vector{left}) {
    if (term.kind == Kind::number && (term.number == 0 || term.number == 1)) {
      has_intercept = (term.number == 1) != (term.prefix == "-");
    } else if ((term.kind == Kind::name || term.kind == Kind::call) && term.prefix != "-") {
      slopes.push_back(remove_prefix(term));
    } else {
      return make_expression_error(
          whole, "before the bar of random effects, write 0, 1 or variables joined by +. For a logical or, use I().");
    }
  }
  const Index count = slopes.size() + (has_intercept ? 1 : 0);
  if (count == 0) return make_expression_error(whole, "this has no random effect. For intercepts, write (1 | g).");
  if (count > 1 && chain.arguments[1].prefix == "|") {
    return make_expression_error(
        whole, std::format("correlated random effects are not supported. For independent ones, write ({} || {}). For a "
                           "logical or, use I().",
                           deparse(left), deparse(remove_prefix(chain.arguments[1]))));
  }
  const auto groups = expand_nested_groups(chain.arguments[1]);
  if (!groups) return groups.error();
  if (groups->size() * count > max_random_effect_count)
    return make_expression_error(whole,
                                 std::format("this expands to more than {} random effects.", max_random_effect_count));
  const Expression basis{.kind = Kind::text, .text = "re", .prefix = "bs"};
  std::vector<Expression> calls;
  for (const Expression& group : *groups) {
    if (has_intercept) calls.push_back({.kind = Kind::call, .text = "s", .arguments = {group, basis}});
    for (Expression slope : slopes) {
      slope.prefix = "by";  // It is then never taken for the groups.
      calls.push_back({.kind = Kind::call, .text = "s", .arguments = {group, basis, slope}});
    }
  }
  return calls;
}

void collect_group_expressions(const Expression& node, std::vector<Expression>& parts) {
  if (is_bar_chain(node)) parts.push_back(node.arguments.back());
  const auto is_random_basis = [](const Expression& argument) {
    return argument.kind == Expression::Kind::text && argument.text == "re";
  };
  if (node.is_call("s") && std::ranges::any_of(node.arguments, is_random_basis)) parts.push_back(node.arguments[0]);
}

}  // namespace wilks::internal::formulas
