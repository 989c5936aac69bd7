#include "translator.hpp"

#include <algorithm>

#include "../formula/date_functions.hpp"
#include "../formula/functions.hpp"

namespace wilks::internal::exporting {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

/// Returns the <math.h> name of a unary function, or an empty string.
std::string get_math_function_name(const std::string& function) {
  if (function == "abs") return "fabs";
  if (function == "ceiling") return "ceil";
  const bool is_same =
      is_one_of(function, {"log",  "log2", "log10", "log1p", "exp",  "expm1", "sqrt",  "sin",   "cos",   "tan",  "asin",
                           "acos", "atan", "sinh",  "cosh",  "tanh", "asinh", "acosh", "atanh", "floor", "trunc"});
  return is_same ? function : "";
}

}  // namespace

Translator::Translator(CodeWriter& writer, const Recipe& recipe) : writer_(writer) {
  const std::set<std::string> texts(recipe.text_columns.begin(), recipe.text_columns.end());
  std::set<std::string> used_names;
  for (const std::string& column : find_predictor_columns(recipe).names) {
    const bool is_text = texts.contains(column);
    const std::string member = make_member_name(column, used_names);
    inputs_[column] = {"row->" + member, is_text ? Operand::Type::text : Operand::Type::number, is_text};
    members_ += writer.expand(is_text ? "  const char *{};  // {}\n" : "  % {};  // {}\n",
                              {member, make_string_literal(column)});
  }
  if (members_.empty()) members_ = "  char unused;\n";
}

Operand Translator::emit_real(std::string_view pattern, CodeWriter::Arguments arguments, Operand::Type type) {
  return {writer_.declare_constant("const %", pattern, arguments), type, false, type == Operand::Type::logical};
}

Operand Translator::reject(const Expression& expression, const std::string& reason) {
  if (!writer_.get_failure()) writer_.fail(formulas::make_expression_error(expression, reason));
  return {};
}

std::vector<Expression*> Translator::bind_call_arguments(Expression& call,
                                                         std::initializer_list<std::string_view> names,
                                                         Index required) {
  return unwrap(formulas::bind_arguments(call, names, required));
}

Operand Translator::translate(Expression& expression) {
  using Kind = Expression::Kind;
  if (writer_.get_failure()) return {};
  if (formulas::is_date_call(expression) || expression.time_unit != TimeUnit::none) {
    return reject(expression, "exported C cannot read dates. Fit the model to a column of days or seconds.");
  }
  if (!formulas::depends_on_column(expression)) return translate_constant(expression);
  if (expression.kind == Kind::name) return inputs_[expression.text];
  if (expression.kind == Kind::call) return translate_call(expression);
  if (expression.kind == Kind::chain) return translate_chain(expression);
  if (expression.kind == Kind::brackets) return translate(expression.arguments[0]);
  const std::string operand = translate_number(expression.arguments[0]);
  return expression.text == "!" ? compare_numbers("==", operand, "0") : emit_real("{}{}", {expression.text, operand});
}

Operand Translator::translate_constant(Expression& expression) {
  const auto found = constants_.evaluate_column(expression);
  if (!found) return unwrap<Operand>(found.error());
  Operand operand{{}, found->type, found->has_levels(), found->type == Operand::Type::logical, {}, *found};
  if (!operand.is_string) {
    operand.code = writer_.format_literal(found->number(0));
    if (operand.code.starts_with('-')) operand.code = '(' + operand.code + ')';
    return operand;
  }
  operand.code =
      found->code(0) == missing_code ? "(const char *)0" : make_string_literal(found->levels[found->code(0)]);
  operand.levels = formulas::to_strings(found->levels);
  return operand;
}

Operand Translator::translate_chain(Expression& expression) {
  Operand left = translate(expression.arguments[0]);
  for (Expression& argument : std::span(expression.arguments).subspan(1)) {
    const std::string& symbol = argument.prefix;
    if (writer_.get_failure()) break;
    if (symbol == "%in%") {
      left = emit_real("(%)({} >= 0)", {emit_level_index(left, unwrap(constants_.evaluate_list(argument)))},
                       Operand::Type::logical);
    } else if (is_one_of(symbol, {"<", ">", "<=", ">=", "==", "!="})) {
      left = compare(expression, symbol, left, translate(argument));
    } else {
      left = translate_arithmetic(expression, symbol, left, translate(argument));
    }
  }
  return left;
}

Operand Translator::translate_arithmetic(const Expression& chain, const std::string& symbol, const Operand& a,
                                         const Operand& b) {
  const std::string x = convert_to_number(a), y = convert_to_number(b);
  if (is_one_of(symbol, {"+", "-", "*", "/"})) return emit_real("{} {} {}", {x, symbol, y});
  if (symbol == "&" || symbol.starts_with('|')) {
    return emit_real("{}", {writer_.format_call(symbol == "&" ? "logical_and" : "logical_or", {x, y})},
                     Operand::Type::logical);
  }
  if (symbol == ":") return reject(chain, ": has no meaning in arithmetic.");
  return emit_real("{}", {writer_.format_call(symbol == "^"    ? "power"
                                              : symbol == "%%" ? "remainder"
                                                               : "quotient",
                                              {x, y})});
}

Operand Translator::translate_call(Expression& call) {
  const std::string& name = call.text;
  if (is_one_of(name, {"factor", "as.factor", "ordered", "as.ordered", "droplevels", "relevel", "C"}))
    return translate_factor(call);
  if (is_one_of(name, {"as.numeric", "as.double", "unclass"})) return translate_as_numeric(call);
  if (name == "as.integer") return emit_real("trunc@({})", {translate_as_numeric(call).code});
  if (name == "ifelse") return translate_ifelse(call);
  if (name == "cut") return translate_cut(call);
  if (name == "interaction") return reject(call, "exported C can use this only as a whole term.");
  if (is_one_of(name, {"poly", "polym", "ns", "bs"})) return emit_real("{}[0]", {emit_basis_columns(call, 1)});
  if (is_one_of(name, {"plogis", "qlogis", "pnorm", "qnorm"})) return translate_distribution(call);
  if (!is_one_of(name, {"I", "is.na", "as.logical", "as.character", "as.vector"})) return translate_numeric_call(call);
  const auto arguments = bind_call_arguments(call, {"x"});
  if (arguments.empty()) return {};
  Operand x = translate(*arguments[0]);
  if (name == "as.logical") return compare_numbers("!=", convert_to_number(x), "0");
  if (name == "as.character" || (name == "as.vector" && x.has_levels())) x.type = Operand::Type::text;
  if (name != "is.na") return x;
  return emit_real(x.is_string ? "(%)!{}" : "(%)(isnan({}) != 0)", {x.code}, Operand::Type::logical);
}

Operand Translator::translate_numeric_call(Expression& call) {
  const std::string& name = call.text;
  if (name == "pmin" || name == "pmax") {
    Operand extreme{translate_number(call.arguments[0])};
    for (Expression& next : std::span(call.arguments).subspan(1)) {
      extreme = emit_real("{}", {writer_.format_call(name, {extreme.code, translate_number(next)})});
    }
    return extreme;
  }
  const auto arguments = name == "scale"   ? bind_call_arguments(call, {"x", "center", "scale"})
                         : name == "log"   ? bind_call_arguments(call, {"x", "base"})
                         : name == "round" ? bind_call_arguments(call, {"x", "digits"})
                                           : bind_call_arguments(call, {"x"});
  if (arguments.empty()) return {};
  const std::string x = translate_number(*arguments[0]);
  if (name == "scale") {
    if (call.constants.size() != 2) return reject(call, "the constants of the fit are missing.");
    return emit_real("({} - {}) / {}",
                     {x, writer_.format_literal(call.constants[0]), writer_.format_literal(call.constants[1])});
  }
  if (name == "round" || (name == "log" && arguments[1] != nullptr)) {
    return emit_real("{}",
                     {writer_.format_call(name, {x, arguments[1] != nullptr ? translate_number(*arguments[1]) : "0"})});
  }
  if (name == "sign") return emit_real("{}", {writer_.format_call(name, {x})});
  if (get_math_function_name(name).empty()) return reject(call, "this function cannot be exported to C.");
  return emit_real("{}@({})", {get_math_function_name(name), x});
}

Operand Translator::translate_distribution(Expression& call) {
  const formulas::DistributionCall distribution = unwrap(formulas::read_distribution(constants_, call));
  if (distribution.x == nullptr) return {};
  const std::string x = translate_number(*distribution.x), location = writer_.format_literal(distribution.location),
                    scale = writer_.format_literal(distribution.scale);
  if (distribution.is_quantile)
    return emit_real("{} + {} * {}", {location, scale, writer_.format_call(call.text, {x})});
  return emit_real("{}", {writer_.format_call(call.text, {writer_.expand("({} - {}) / {}", {x, location, scale})})});
}

}  // namespace wilks::internal::exporting
