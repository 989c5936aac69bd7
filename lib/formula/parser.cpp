#include <optional>

#include "equivalents.hpp"
#include "expression.hpp"
#include "limits.hpp"
#include "tokens.hpp"

#include <format>

namespace wilks {
namespace internal::formulas {
namespace {

/// R's operator precedence, from lowest to highest.
enum Precedence {
  no_precedence,
  logical_or,
  logical_and,
  negation,
  comparison,
  sum,
  product,
  special,
  colon,
  sign,
  power
};

Precedence get_precedence(const Token& token) {
  if (token.kind != Token::Kind::symbol) return no_precedence;
  const std::string& symbol = token.text;
  if (symbol == "|" || symbol == "||") return logical_or;
  if (symbol == "&") return logical_and;
  if (symbol[0] == '<' || symbol[0] == '>' || symbol == "==" || symbol == "!=") return comparison;
  if (symbol == "+" || symbol == "-") return sum;
  if (symbol == "*" || symbol == "/") return product;
  if (symbol[0] == '%') return special;
  if (symbol == ":") return colon;
  return symbol == "^" ? power : no_precedence;
}

/// A precedence-climbing parser. The first error is stored and skips to the last token, so the rules need no checks.
class Parser {
 public:
  Parser(std::string_view source, std::vector<Token> tokens) : source_(source), tokens_(std::move(tokens)) {}

  /// Parses an expression whose operators have at least `min_precedence`.
  Expression parse_expression(int min_precedence = logical_or) {
    if (++depth_ > max_nesting_depth) {
      fail(std::format("the nesting is deeper than the limit of {}", max_nesting_depth));
    }
    Expression left = parse_operand();
    while (get_precedence(peek()) >= min_precedence) left = parse_chain(std::move(left));
    --depth_;
    return left;
  }

  void expect(std::string_view symbol, const std::string& message) {
    if (!accept(symbol)) fail(message);
    has_tilde_ |= symbol == "~";
  }

  /// The value, if the whole source has been read without a failure.
  template <class Value>
  Expected<Value> finish(Value value) {
    if (is_symbol(peek(), ")")) fail("this bracket was never opened");
    reject_fitting_argument();
    if (is_symbol(peek(), "=")) fail("a comparison is written ==");
    if (peek().kind != Token::Kind::end) fail("expected an operator. A name with spaces needs `backquotes`");
    if (failure_) return *failure_;
    return value;
  }

 private:
  using Kind = Expression::Kind;

  static bool is_symbol(const Token& token, std::string_view symbol) {
    return token.kind == Token::Kind::symbol && token.text == symbol;
  }

  const Token& peek() const { return tokens_[token_index_]; }
  const Token& consume() { return tokens_[token_index_++]; }

  bool accept(std::string_view symbol) {
    if (!is_symbol(peek(), symbol)) return false;
    consume();
    return true;
  }

  void fail(const std::string& message) {
    if (!failure_) failure_ = make_syntax_error(source_, peek().position, message);
    token_index_ = tokens_.size() - 1;
  }

  /// Fails at an argument of R's fitting functions that follows a formula, as in `y ~ x, offset = log(n)`.
  void reject_fitting_argument() {
    const bool has_comma = is_symbol(peek(), ",") && token_index_ + 2 < tokens_.size();
    const Index equals_index = token_index_ + (has_comma ? 2 : 0);
    if (!is_symbol(tokens_[equals_index], "=") || !has_tilde_) return;
    const std::string_view remedy = find_argument_equivalent(tokens_[equals_index - 1].text);
    if (!remedy.empty()) fail(std::string(remedy));
  }

  static Expression wrap_node(Expression inner, Kind kind, std::string text = {}) {
    Expression outer{kind, std::move(text)};
    outer.arguments.push_back(std::move(inner));
    return outer;
  }

  Expression parse_chain(Expression first) {
    const Precedence precedence = get_precedence(peek());
    Expression chain = wrap_node(std::move(first), Kind::chain);
    while (get_precedence(peek()) == precedence) {
      if (precedence == comparison && chain.arguments.size() > 1) {
        fail("comparisons do not chain. Join them with &");
        break;
      }
      const std::string& symbol = consume().text;
      chain.arguments.push_back(
          parse_expression(precedence == power ? power : precedence + 1));  // Powers group to the right.
      chain.arguments.back().prefix = symbol;
    }
    return chain;
  }

  Expression parse_operand() {
    if (accept("-")) return wrap_node(parse_expression(sign), Kind::unary, "-");
    if (accept("+")) return wrap_node(parse_expression(sign), Kind::unary, "+");
    if (accept("!")) return wrap_node(parse_expression(negation), Kind::unary, "!");
    if (accept("(")) {
      Expression inner = parse_expression();
      expect(")", "expected an operator or a closing bracket");
      return wrap_node(std::move(inner), Kind::brackets);
    }
    if (peek().kind == Token::Kind::symbol || peek().kind == Token::Kind::end) {
      fail("expected a name, a number or an opening bracket");
      return {};
    }
    const Token& token = consume();
    if (token.kind == Token::Kind::number) return {.text = token.text, .number = token.number};
    if (token.kind == Token::Kind::text) return {Kind::text, token.text};
    if (token.kind == Token::Kind::quoted_name) return {Kind::name, token.text};
    if (!accept("::")) return parse_call_or_identifier(token.text);
    if (peek().kind != Token::Kind::name) {
      fail("expected the name of a function after ::");
      return {};
    }
    Expression member = parse_call_or_identifier(consume().text);
    member.package = token.text;
    return member;
  }

  Expression parse_call_or_identifier(const std::string& name) {
    return accept("(") ? parse_call(name) : make_identifier(name);
  }

  /// Some arguments are constants that only their function interprets: NULL after a keyword and, in C(), an empty
  /// argument or a name such as sum.
  Expression parse_argument(const Expression& call, const std::string& keyword) {
    const bool is_contrast_option = call.text == "C" && !call.arguments.empty() && keyword != "object";
    if (is_contrast_option && is_symbol(peek(), ",")) return {Kind::constant, "", not_a_number<double>};
    const bool is_null = !keyword.empty() && peek().kind == Token::Kind::name && peek().text == "NULL";
    Expression argument = parse_expression();
    if (argument.kind == Kind::name && (is_null || is_contrast_option)) {
      argument.kind = Kind::constant;
      argument.number = not_a_number<double>;
    }
    return argument;
  }

  static Expression make_identifier(const std::string& text) {
    if (text == "TRUE" || text == "FALSE") return {Kind::constant, text, text == "TRUE" ? 1.0 : 0.0};
    if (text == "NA" || text == "NaN") return {Kind::constant, text, not_a_number<double>};
    if (text == "Inf") return {Kind::constant, text, infinity<double>};
    return {text == "." ? Kind::dot : Kind::name, text};
  }

  Expression parse_call(const std::string& function) {
    Expression call{Kind::call, function};
    if (accept(")")) return call;
    do {
      const bool has_keyword = peek().kind == Token::Kind::name && is_symbol(tokens_[token_index_ + 1], "=");
      const std::string keyword = has_keyword ? consume().text : "";
      if (has_keyword) consume();
      call.arguments.push_back(parse_argument(call, keyword));
      call.arguments.back().prefix = keyword;
    } while (accept(","));
    expect(")", "expected a comma or the closing bracket of " + function + "()");
    return call;
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  Index token_index_ = 0;
  Index depth_ = 0;
  bool has_tilde_ = false;
  std::optional<Failure> failure_;
};

}  // namespace
}  // namespace internal::formulas

Expected<Expression> Expression::parse(std::string_view text) {
  auto tokens = internal::formulas::tokenize(text);
  if (!tokens) return tokens.error();
  internal::formulas::Parser parser(text, std::move(*tokens));
  return parser.finish(parser.parse_expression());
}

Expected<Formula> Formula::parse(std::string_view text) {
  auto tokens = internal::formulas::tokenize(text);
  if (!tokens) return tokens.error();
  if (tokens->front().text == "~")
    return internal::formulas::make_syntax_error(text, 0, "the formula needs a response, as in y ~ x");
  internal::formulas::Parser parser(text, std::move(*tokens));
  Formula formula{parser.parse_expression()};
  parser.expect("~", "expected ~ after the response, as in y ~ x. A name with spaces needs `backquotes`");
  formula.right = parser.parse_expression();
  return parser.finish(std::move(formula));
}

}  // namespace wilks
