#include "tokens.hpp"

#include <algorithm>
#include <charconv>
#include <format>

#include "../table/cells.hpp"
#include "limits.hpp"

namespace wilks::internal::formulas {
namespace {

using reading::is_digit;

bool is_white_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' || (c & 0x80) != 0; }
bool continues_name(char c) { return starts_name(c) || is_digit(c) || c == '_'; }
bool starts_character(char c) { return (c & 0xC0) != 0x80; }

bool starts_number(std::string_view text) {
  return is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]));
}

// Each scanner consumes one token from the front of `rest`.

Expected<Token> scan_number(std::string_view& rest) {
  Token token{Token::Kind::number};
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), token.number);
  if (error != std::errc{}) return Failure{"this number is out of range"};
  const std::string_view digits{rest.data(), end};
  if (token.number >= 1e15 && std::ranges::all_of(digits, is_digit)) token.text = digits;
  rest.remove_prefix(digits.size());
  if (rest.starts_with('L')) rest.remove_prefix(1);
  if (!rest.empty() && continues_name(rest[0])) return Failure{"a name that starts with a digit needs `backquotes`"};
  return token;
}

Expected<Token> scan_quoted(std::string_view& rest) {
  Token token{rest[0] == '`' ? Token::Kind::quoted_name : Token::Kind::text};
  for (Index i = 1; i < rest.size(); ++i) {
    if (rest[i] == rest[0]) {
      rest.remove_prefix(i + 1);
      return token;
    }
    const bool escaped = rest[i] == '\\' && i + 1 < rest.size();
    const char letter = rest[escaped ? ++i : i];
    token.text += escaped && letter == 'n' ? '\n' : escaped && letter == 't' ? '\t' : letter;
  }
  return Failure{"this quote is never closed"};
}

Expected<Token> scan_name(std::string_view& rest) {
  Token token{Token::Kind::name, {rest.begin(), std::ranges::find_if_not(rest, continues_name)}};
  rest.remove_prefix(token.text.size());
  return token;
}

Expected<Token> scan_symbol(std::string_view& rest) {
  for (const std::string_view symbol :
       {"%in%", "::", "%/%", "%%", "**", "&&", "||", "<=", ">=", "==", "!=", "<", ">", "=",
        "!",    "&",  "|",   "+",  "-",  "*",  "/",  "^",  ":",  "~",  "(",  ")", ","}) {
    if (!rest.starts_with(symbol)) continue;
    rest.remove_prefix(symbol.size());
    const std::string_view meaning = symbol == "**" ? "^" : symbol == "&&" ? "&" : symbol;
    return Token{Token::Kind::symbol, std::string(meaning)};
  }
  if (rest[0] == '$') return Failure{"write a column's name alone, as x for d$x, or in `backquotes` if it contains $"};
  if (rest[0] == '[') {
    return Failure{
        "there is no indexing. Select rows with a subset such as -c(3, 17), and write a list as c(...). A "
        "name that contains [ needs `backquotes`"};
  }
  return Failure{"this character has no meaning here. If it is part of a column's name, put the name in `backquotes`"};
}

Expected<Token> scan_token(std::string_view& rest) {
  if (starts_number(rest)) return scan_number(rest);
  if (starts_name(rest[0])) return scan_name(rest);
  if (rest[0] == '"' || rest[0] == '\'' || rest[0] == '`') return scan_quoted(rest);
  return scan_symbol(rest);
}

}  // namespace

Expected<std::vector<Token>> tokenize(std::string_view source) {
  if (source.size() > max_formula_bytes) {
    return Failure{
        std::format("the formula is longer than the limit of {} bytes. A dot stands for all the other columns.",
                    max_formula_bytes)};
  }
  std::vector<Token> tokens;
  for (std::string_view rest = source;;) {
    while (!rest.empty() && is_white_space(rest[0])) rest.remove_prefix(1);
    if (rest.empty()) break;
    const Index position = source.size() - rest.size();
    auto token = scan_token(rest);
    if (!token) return make_syntax_error(source, position, token.error().message);
    token->position = position;
    tokens.push_back(std::move(*token));
  }
  tokens.push_back({.position = source.size()});
  return tokens;
}

bool is_plain_name(std::string_view name) {
  for (const char* reserved : {"", ".", "TRUE", "FALSE", "NA", "NaN", "Inf", "NULL", "if", "else", "for", "in", "while",
                               "repeat", "break", "next", "function"}) {
    if (name == reserved) return false;
  }
  return starts_name(name[0]) && !starts_number(name) && std::ranges::all_of(name, continues_name);
}

Failure make_syntax_error(std::string_view source, Index position, const std::string& message) {
  constexpr Index context = 50;
  Index first = position - std::min(position, context);
  Index last = std::min(source.size(), position + context);
  while (first < position && !starts_character(source[first])) ++first;
  while (last > position && last < source.size() && !starts_character(source[last])) --last;
  const auto characters = [&](Index from) {
    return static_cast<Index>(std::ranges::count_if(source.substr(from, position - from), starts_character));
  };
  std::string excerpt(source.substr(first, last - first));
  std::ranges::replace_if(excerpt, is_white_space, ' ');
  return {std::format("position {}: {}.\n  {}\n  {}^", characters(0) + 1, message, excerpt,
                      std::string(characters(first), ' '))};
}

}  // namespace wilks::internal::formulas
