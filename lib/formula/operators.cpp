#include "operators.hpp"

#include <algorithm>
#include <cmath>

#include "date_functions.hpp"

namespace wilks::internal::formulas {
namespace {

bool is_comparison_symbol(std::string_view symbol) { return symbol.find_first_of("<>=") == 0 || symbol == "!="; }

/// The remainder with the sign of the divisor.
double compute_floored_remainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double compute_floored_quotient(double a, double b) {
  return b == 0 || !is_finite(a) || !is_finite(b) ? std::floor(a / b)
                                                  : std::round((a - compute_floored_remainder(a, b)) / b);
}

/// Three-valued logic. `dominant` determines the result regardless of the other operand: false for &, true for |.
Values combine_booleans(const Values& a, const Values& b, bool dominant) {
  const auto is_dominant = [=](double x) { return !is_nan(x) && (x != 0) == dominant; };
  const auto combine = [=](double x, double y) -> double {
    if (is_dominant(x) || is_dominant(y)) return dominant;
    return std::isunordered(x, y) ? not_a_number<double> : !dominant;
  };
  return apply_elementwise(a, b, combine, Values::Type::logical);
}

Values compare_numbers(std::string_view symbol, const Values& a, const Values& b) {
  const bool if_less = symbol[0] == '<' || symbol == "!=";
  const bool if_greater = symbol[0] == '>' || symbol == "!=";
  const bool if_equal = symbol.ends_with('=') && symbol != "!=";
  const auto compare = [=](double x, double y) -> double {
    if (std::isunordered(x, y)) return not_a_number<double>;
    return x < y ? if_less : x > y ? if_greater : if_equal;
  };
  if (a.rounding_errors.empty() && b.rounding_errors.empty())
    return apply_elementwise(a, b, compare, Values::Type::logical);
  const auto compare_exactly = [&](Index row) {
    return a.number(row) == b.number(row) ? compare(a.get_rounding_error(row), b.get_rounding_error(row))
                                          : compare(a.number(row), b.number(row));
  };
  return {Values::Type::logical, generate_vector(get_broadcast_size(a, b), compare_exactly)};
}

/// Returns the index in `levels` of each row's level, or `otherwise`.
Values compute_ranks(const Values& factor, const std::vector<std::string>& levels, double otherwise) {
  const std::vector<Code> indices = match_levels(factor.levels, levels);
  const auto rank = [&](Index i) { return indices[i] == missing_code ? otherwise : indices[i]; };
  return {.numbers = map_levels(factor, generate_vector(indices.size(), rank))};
}

/// Text is ordered by code point, and an ordered factor by its levels. Equality needs only the smaller set of levels.
Expected<Values> compare_levels(std::string_view symbol, Values a, Values b) {
  const bool is_equality = symbol == "==" || symbol == "!=";
  const bool has_order = a.type == Values::Type::ordered || b.type == Values::Type::ordered;
  if (!is_equality && !has_order && !(a.type == Values::Type::text && b.type == Values::Type::text)) {
    return Failure{std::string(symbol) + " compares two numbers, two texts or the levels of an ordered factor."};
  }
  if (!is_equality && !has_order) {
    if (const auto checked = check_text_order(a, b); !checked) return checked.error();
  }
  a = to_factor(std::move(a));
  b = to_factor(std::move(b));
  const bool ranks_by_b = is_equality ? b.levels.size() < a.levels.size() : b.type == Values::Type::ordered;
  std::vector<std::string> levels = to_strings((ranks_by_b ? b : a).levels);
  if (!is_equality && !has_order) {
    levels.append_range(b.levels);
    std::ranges::sort(levels);
  }
  const double otherwise = is_equality ? -1 : not_a_number<double>;
  return compare_numbers(symbol, compute_ranks(a, levels, otherwise), compute_ranks(b, levels, otherwise));
}

/// `a symbol b`, with no regard to time units.
Expected<Values> apply_plain_operator(std::string_view symbol, Values a, Values b) {
  const bool is_comparison = is_comparison_symbol(symbol);
  if (!is_comparison || !a.has_levels() || !b.has_levels()) {
    a = parse_booleans(std::move(a));
    b = parse_booleans(std::move(b));
  }
  if (a.has_levels() || b.has_levels()) {
    if (is_comparison) return compare_levels(symbol, std::move(a), std::move(b));
    return Failure{std::string(symbol) +
                   " needs numbers, but one side is text or a factor. To combine factors, write interaction(a, b)."};
  }
  if (is_comparison) return compare_numbers(symbol, a, b);
  if (symbol == "&" || symbol.starts_with('|')) return combine_booleans(a, b, symbol != "&");
  if (symbol == "+") return apply_elementwise(a, b, [](double x, double y) { return x + y; });
  if (symbol == "-") return apply_elementwise(a, b, [](double x, double y) { return x - y; });
  if (symbol == "*") return apply_elementwise(a, b, [](double x, double y) { return x * y; });
  if (symbol == "/") return apply_elementwise(a, b, [](double x, double y) { return x / y; });
  if (symbol == "^") return apply_elementwise(a, b, [](double x, double y) { return y == 2 ? x * x : std::pow(x, y); });
  if (symbol == "%%") return apply_elementwise(a, b, compute_floored_remainder);
  if (symbol == "%/%") return apply_elementwise(a, b, compute_floored_quotient);
  return Failure{std::string(symbol) +
                 " has no meaning in arithmetic. For a product write *, and for combinations of levels interaction(a, "
                 "b). Put a trend such as 1:n in a column."};
}

}  // namespace

Expected<Values> apply_operator(std::string_view symbol, Values a, Values b) {
  const TimeUnit unit = std::max(a.time_unit, b.time_unit);
  if (unit == TimeUnit::none) return apply_plain_operator(symbol, std::move(a), std::move(b));

  // If one operand is a date, text is parsed as a date. Days are converted to seconds if the other operand is in
  // seconds.
  Index date_count = 0;
  for (Values* side : {&a, &b}) {
    if (!side->has_levels() && side->time_unit == TimeUnit::none) continue;
    auto dates = convert_to_time_unit(*side, unit);
    if (!dates) return dates;
    *side = std::move(*dates);
    ++date_count;
  }
  const bool shifts_date = date_count == 1 && (symbol == "+" || (symbol == "-" && a.time_unit == unit));
  auto result = apply_plain_operator(symbol, std::move(a), std::move(b));
  if (result && shifts_date) result->time_unit = unit;
  return result;
}

Values test_membership(Values values, const std::vector<std::string>& list) {
  const Values ranks = compute_ranks(to_factor(std::move(values)), list, -1);
  return {Values::Type::logical,
          generate_vector(ranks.size(), [&](Index row) -> double { return ranks.numbers[row] >= 0; })};
}

}  // namespace wilks::internal::formulas
