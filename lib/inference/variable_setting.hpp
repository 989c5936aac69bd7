#pragma once

#include "../formula/evaluator.hpp"

namespace wilks::internal {

/// The two sides of `name = values`. An `evaluator` has the rows over which a value such as `median(x)` is computed.
struct VariableSetting {
  std::string name;
  std::string values;

  /// Splits `text` at its first `=` outside brackets, quotes and comparisons. Without one, `values` is empty.
  static VariableSetting split(std::string_view text);
  /// Parses each entry of an `at` option, and deparses its name.
  static Expected<std::vector<VariableSetting>> parse_all(const std::vector<std::string>& texts);

  /// Evaluates `values` as a list. A bare word, alone or in c(), is text.
  Expected<std::vector<std::string>> evaluate_texts(const formulas::Evaluator& evaluator) const;
  /// Fails unless all are finite numbers.
  Expected<std::vector<double>> evaluate_numbers(const formulas::Evaluator& evaluator) const;
  /// The index in `levels` of each value. A level such as 20-24 needs no quotes if it is alone.
  Expected<std::vector<Code>> find_level_codes(const formulas::Evaluator& evaluator,
                                               const std::vector<std::string>& levels) const;
};

}  // namespace wilks::internal
