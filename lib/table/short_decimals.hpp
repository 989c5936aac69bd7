#pragma once

#include "records.hpp"

namespace wilks::internal::reading {

/// The sum and nonzero count of a column, for detecting a row of totals.
struct Sums {
  double values = 0;
  double nonzero_count = 0;

  void add(const Sums& more) { *this = {values + more.values, nonzero_count + more.nonzero_count}; }
  void add(double number) { add({number, number != 0 ? 1.0 : 0.0}); }
};

inline constexpr Index max_decimal_count = 128;

/// Converts the cells that have an optional minus, digits, and optionally a decimal mark and more digits, with at most
/// 7 bytes before the mark and 16 in all. Any other cell yields NaN. It is faster while no cell has had over 8 bytes.
class ShortDecimalParser {
 public:
  /// Takes at most `max_decimal_count` cells, and returns the sums of the values. The cells must be in a Window, since
  /// this reads beyond their ends.
  Sums parse_cells(const RawCells& cells, char decimal, double* values);

 private:
  bool needs_second_word_ = false;
};

}  // namespace wilks::internal::reading
