#include "term_algebra.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <iterator>
#include <map>
#include <ranges>

#include "evaluator.hpp"
#include "limits.hpp"
#include "smooth_calls.hpp"

namespace wilks::internal::formulas {
namespace {

/// A set of terms that preserves insertion order.
class TermSet {
 public:
  void add(const Product& term) { insertion_order_.try_emplace(term, next_++); }
  void remove(const Product& term) { insertion_order_.erase(term); }
  Index size() const { return insertion_order_.size(); }

  std::vector<Product> to_vector() const {
    std::map<Index, const Product*> sorted;
    for (const auto& [term, order] : insertion_order_) sorted[order] = &term;
    return sorted | std::views::values | std::views::transform([](const Product* term) { return *term; }) |
           std::ranges::to<std::vector>();
  }

 private:
  std::map<Product, Index> insertion_order_;
  Index next_ = 0;
};

/// Counts the variables written in an operand. A dot counts as two.
Index count_written_variables(const Expression& node) {
  using Kind = Expression::Kind;
  if (node.kind == Kind::number) return 0;
  if (node.kind == Kind::dot) return 2;
  if (node.kind != Kind::chain && node.kind != Kind::brackets && node.kind != Kind::unary) return 1;
  Index count = 0;
  for (const Expression& argument : node.arguments) count += count_written_variables(argument);
  return count;
}

/// Whether a chain such as 1/x, x^2 or x*x can only be meant as arithmetic, since as terms it is just x.
bool is_arithmetic(const Expression& chain) {
  const std::string& symbol = chain.arguments[1].prefix;
  const Expression& first = chain.arguments[0];
  if (symbol == "^") return count_written_variables(first) == 1;
  if (symbol.find_first_of("*/:") != 0) return false;
  if (std::ranges::contains(chain.arguments, Index{0}, count_written_variables)) return true;
  return symbol != "/" && count_written_variables(first) == 1 && deparse(first) == deparse(chain.arguments[1]);
}

/// Expands the operators of a formula into terms. The first error is stored, and stops the expansion.
class TermAlgebra {
 public:
  TermAlgebra(const Expression& left, const Table& table) : table_(table), in_response_(UsedColumns{}.add(left).names) {
    intern_variable(left);
  }

  Expected<Products> expand_terms(const Expression& right) && {
    std::vector<Product> terms = expand(right, true);
    if (failure_) return *failure_;
    return Products{std::move(variables_), std::move(terms), intercept_};
  }

 private:
  /// `adding` is false under a minus sign, where 1 removes the intercept and 0 restores it.
  std::vector<Product> expand(const Expression& node, bool adding) {
    using Kind = Expression::Kind;
    if (failure_) return {};
    if (node.kind == Kind::dot) return expand_dot();
    if (node.kind == Kind::brackets || (node.kind == Kind::unary && node.text == "+")) {
      return expand(node.arguments[0], adding);
    }
    if (node.kind == Kind::unary && node.text == "-") {
      expand(node.arguments[0], !adding);
      return {};
    }
    if (node.kind == Kind::number && (node.number == 0 || node.number == 1)) {
      intercept_ = (node.number == 1) == adding;
      return {};
    }
    if (node.kind == Kind::number || node.kind == Kind::text) {
      return fail(node, "this is not a term. Arithmetic goes inside I(), and a column's name in `backquotes`.");
    }
    if (node.kind != Kind::chain) return {{intern_variable(node)}};
    const std::string& symbol = node.arguments[1].prefix;
    if (is_bar_chain(node)) return expand_bar(node);
    if (is_arithmetic(node)) {
      return fail(node, "among terms, " + symbol + " forms interactions. Arithmetic goes inside I(): write I(" +
                            deparse(node) + ").");
    }
    if (symbol == "^") return expand_power(node, adding);
    return symbol.find_first_of("+-*/:") == 0 || symbol == "%in%" ? expand_chain(node, adding)
                                                                  : std::vector<Product>{{intern_variable(node)}};
  }

  std::vector<Product> expand_bar(const Expression& chain) {
    const auto calls = expand_random_effects(chain);
    if (!calls) failure_ = calls.error();
    std::vector<Product> terms;
    for (Index k = 0; !failure_ && k < calls->size(); ++k) {
      terms.push_back({intern_variable((*calls)[k])});
      charge_steps(terms.back(), terms.size());
    }
    return terms;
  }

  std::vector<Product> fail(const Expression& node, const std::string& message) {
    if (!failure_) failure_ = make_expression_error(node, message);
    return {};
  }

  Index intern_variable(const Expression& variable) {
    const auto [entry, is_new] = variable_indices_.emplace(deparse(variable), variables_.size());
    if (is_new) variables_.emplace_back(variable).prefix.clear();
    return entry->second;
  }

  /// Adds the cost of `term` to the step count. Returns false if a limit is exceeded.
  bool charge_steps(const Product& term, Index term_count) {
    steps_ += term.size() + 8;
    const Index term_limit = std::max(max_term_count, table_.columns.size());
    if (!failure_ && (term_count > term_limit || steps_ > max_expansion_steps)) {
      failure_ = {std::format("the formula expands beyond the limit of {} terms or {} steps. Use fewer interactions.",
                              term_limit, max_expansion_steps)};
    }
    return !failure_;
  }

  std::vector<Product> expand_dot() {
    std::vector<Product> terms;
    for (const Column& column : table_.columns) {
      if (column.name.empty() || std::ranges::binary_search(in_response_, column.name)) continue;
      terms.push_back({intern_variable({Expression::Kind::name, column.name})});
      if (!charge_steps(terms.back(), terms.size())) return {};
    }
    return terms;
  }

  void add_products(TermSet& terms, const std::vector<Product>& left, const std::vector<Product>& right) {
    Product product;
    for (const Product& a : left) {
      for (const Product& b : right) {
        product.clear();
        std::ranges::set_union(a, b, std::back_inserter(product));
        terms.add(product);
        if (!charge_steps(product, terms.size())) return;
      }
    }
  }

  void add_terms(TermSet& terms, const std::vector<Product>& more) { add_products(terms, {Product{}}, more); }

  std::vector<Product> expand_chain(const Expression& node, bool adding) {
    TermSet terms;
    add_terms(terms, expand(node.arguments[0], adding));
    for (const Expression& operand : std::span(node.arguments).subspan(1)) {
      const std::string& symbol = operand.prefix;
      const std::vector<Product> right = expand(operand, adding != (symbol == "-"));
      if (failure_) return {};
      if (symbol == "+") {
        add_terms(terms, right);
      } else if (symbol == "-") {
        for (const Product& term : right) terms.remove(term);
      } else if (symbol == "%%" || symbol == "%/%") {
        return fail(node, "arithmetic goes inside I().");
      } else {
        terms = interact(terms.to_vector(), symbol, right);
      }
    }
    return terms.to_vector();
  }

  TermSet interact(const std::vector<Product>& left, const std::string& symbol, const std::vector<Product>& right) {
    TermSet terms;
    for (const Product& term : left) charge_steps(term, 0);
    if (symbol == "*" || symbol == "/") add_terms(terms, left);
    if (symbol == "*") add_terms(terms, right);
    if (symbol == "*" || symbol == ":") add_products(terms, left, right);
    if (symbol == "/") add_products(terms, {collect_variables(left)}, right);
    if (symbol == "%in%") add_products(terms, left, {collect_variables(right)});
    return terms;
  }

  std::vector<Product> expand_power(const Expression& node, bool adding) {
    const Expression& exponent = node.arguments[1];
    if (exponent.kind != Expression::Kind::number || exponent.number < 1 ||
        exponent.number != std::floor(exponent.number)) {
      return fail(node, "the power of terms must be a positive integer. For arithmetic, use I().");
    }
    const std::vector<Product> base = expand(node.arguments[0], adding);
    std::vector<Product> terms = base;
    for (Index order = 1; order < base.size() && static_cast<double>(order) < exponent.number && !failure_; ++order) {
      terms = interact(base, ":", terms).to_vector();
    }
    return terms;
  }

  const Table& table_;
  std::vector<std::string> in_response_;
  std::unordered_map<std::string, Index> variable_indices_;
  std::vector<Expression> variables_;
  bool intercept_ = true;
  Index steps_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace

Expected<Products> expand_terms(const Formula& formula, const Table& table) {
  return TermAlgebra(formula.response, table).expand_terms(formula.right);
}

Product collect_variables(const std::vector<Product>& terms) {
  Product all;
  for (const Product& term : terms) all.append_range(term);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace wilks::internal::formulas
