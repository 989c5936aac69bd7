// A short decimal is two words of text. Without its mark, and filled out with zeros, it is an integer below 10^15.
// That and the power of ten to divide it by are both exact in a double, so their quotient is correctly rounded:
//
//     -39.28928   ->   -00392892 80000000 / 10^12
//
// If no cell has over 8 bytes, the second word and its factor of 10^8 are omitted.
// No step branches, so each lane of a vector converts a cell of its own. W is a word, or a Pack of them.

#include "short_decimals.hpp"

#include <algorithm>
#include <array>

#include "word_lanes.hpp"

namespace wilks::internal::reading {
namespace {

/// Copies of cells, which kernels can load. The words are stored as doubles, which is the type that kernels load.
struct CellBatch {
  std::array<double, 2 * max_decimal_count> text;  ///< Sixteen bytes of each cell.
  std::array<double, max_decimal_count>
      bounds;  ///< The start of the cell in the low half, and of the next in the high.

  WILKS_INLINE void copy_cell(const RawCells& cells, Index i) {
    const Offset* const start = cells.starts + i * cells.stride;
    bounds[i] = std::bit_cast<double>(Word{start[0]} | Word{start[1]} << 32);
    const Word words[] = {load_word(cells.text + start[0]), load_word(cells.text + start[0] + sizeof(Word))};
    std::memcpy(&text[2 * i], words, sizeof words);
  }
};

template <class V>
struct DecimalFraction {
  V numerator;
  V denominator;  ///< It has the sign of the cell, and is NaN if that is not a short decimal.
};

/// Sets the top bit of the first byte above 9, and of none before it.
template <class W>
WILKS_INLINE W flag_non_digits(const W& digits) {
  return ((digits + W(broadcast_byte(0x76))) | digits) & W(broadcast_byte(0x80));
}

/// Converts through the mantissa of 2^52.
template <class V, class W>
WILKS_INLINE V convert_eight_digits(const W& digits) {
  W value;
  combine_digits(digits, value);
  return with_bits_of<V>(value | W(0x4330000000000000)) - V(0x1p52);
}

template <class V, Index word_count>
WILKS_INLINE DecimalFraction<V> convert_to_fraction(const CellBatch& batch, Index i, Word marks) {
  using W = BitsOf<V>;
  const W bounds = with_bits_of<W>(load<V>(&batch.bounds[i]));
  const W last_index = (bounds >> 32) - (bounds & W(0xFFFFFFFF)) - W(2);
  const W bit_count = (last_index << 3) + W(8);
  W after_first, after_second;
  mask_high_bits(bit_count, after_first);
  mask_high_bits(bit_count - W(64), after_second);
  const W in_first = ~after_first;
  const W in_second = word_count == 1 ? W(0) : ~after_second & -(last_index >> 3);

  V words[2] = {load<V>(&batch.text[2 * i]), load<V>(&batch.text[2 * i + lanes<V>])};
  if constexpr (!Scalar<V>) {
    const V even = alternate_lanes<0, 1, lanes<V>>(words[0], words[1]);
    words[1] = alternate_lanes<1, 1, lanes<V>>(words[0], words[1]);
    words[0] = even;
  }
  const W start = with_bits_of<W>(words[0]);
  const W is_negative = (((start & W(0xFF)) ^ W('-')) - W(1)) >> 63;
  const W minus = (is_negative << 8) - is_negative;
  const W first = (start ^ W(broadcast_byte('0'))) & in_first & ~minus;
  const W second = (with_bits_of<W>(words[1]) ^ W(broadcast_byte('0'))) & in_second;

  // The integer part ends at the decimal mark or the end of the cell. It is shifted by one byte to overwrite the mark.
  const W stops = flag_non_digits(first | ~in_first);
  const W stop = (stops & -stops) >> 7;
  const W integer_mask = stop - W(1);
  const W mark = ((stop << 8) - stop) & in_first;
  const W digits = (first & integer_mask) << 8 | (first & ~integer_mask & ~mark);

  const W has_next = in_first >> 8 | in_second << 56;
  const W wrong_mark = ((first ^ W(marks)) | ~has_next) & mark;
  const W wrong_length = last_index >> (word_count == 1 ? 3 : 4) | integer_mask >> 63 | (stop & (minus + W(1)));
  W errors = flag_non_digits(digits) | wrong_mark | wrong_length;
  V numerator = convert_eight_digits<V>(digits);
  V denominator = convert_eight_digits<V>(stop);
  if constexpr (word_count == 2) {
    errors = errors | flag_non_digits(second);
    numerator = numerator * V(1e8) + convert_eight_digits<V>(second);
    denominator *= V(1e8);
  }
  return {numerator, with_bits_of<V>(with_bits_of<W>(denominator) | is_negative << 63 | (test_zero(errors) - W(1)))};
}

template <class V>
WILKS_INLINE Sums sum_values(const double* values, Index count) {
  V sum(0), nonzero_count(0);
  Index i = 0;
  for (; i + lanes<V> <= count; i += lanes<V>) {
    sum += load<V>(values + i);
    nonzero_count += select(load<V>(values + i) == V(0), V(0), V(1));
  }
  Sums sums{sum_of_lanes(sum), sum_of_lanes(nonzero_count)};
  for (; i < count; ++i) sums.add(values[i]);
  return sums;
}

/// A software pipeline: an iteration divides for one Pack, converts the next, and copies the cells of a later one.
template <Index word_count>
Sums parse_words(const RawCells& raw_cells, Word marks, double* values) {
  return dispatch<double>([&raw_cells, marks, values]<class V>() WILKS_KERNEL {
    const RawCells cells{raw_cells.text, raw_cells.starts, raw_cells.count, raw_cells.stride};
    CellBatch batch;
    // The last Pack may overlap the one before it.
    const auto get_first = [&](Index i) WILKS_KERNEL { return std::min(i, cells.count - lanes<V>); };
    constexpr Index lead = 2 * lanes<V>;
    for (Index i = 0; i < std::min(lead, cells.count); ++i) batch.copy_cell(cells, i);
    if (cells.count < lanes<V>) {
      for (Index i = 0; i < cells.count; ++i) {
        const DecimalFraction<double> fraction = convert_to_fraction<double, word_count>(batch, i, marks);
        values[i] = fraction.numerator / fraction.denominator;
      }
      return sum_values<V>(values, cells.count);
    }
    DecimalFraction<V> fraction{V(0), V(1)};
    Index first = 0;
    for (Index i = 0; i < cells.count; i += lanes<V>) {
      store(values + first, fraction.numerator / fraction.denominator);
      if (i + lead < cells.count) {
        const Index later = get_first(i + lead);
        WILKS_UNROLL for (Index k = 0; k < lanes<V>; ++k) batch.copy_cell(cells, later + k);
      }
      first = get_first(i);
      fraction = convert_to_fraction<V, word_count>(batch, first, marks);
    }
    store(values + first, fraction.numerator / fraction.denominator);
    return sum_values<V>(values, cells.count);
  });
}

}  // namespace

Sums ShortDecimalParser::parse_cells(const RawCells& cells, char decimal, double* values) {
  const Word marks = broadcast_byte(static_cast<unsigned char>(decimal ^ '0'));
  if (!needs_second_word_) {
    const Sums sums = parse_words<1>(cells, marks, values);
    if (!is_nan(sums.values)) return sums;
    needs_second_word_ = true;
  }
  return parse_words<2>(cells, marks, values);
}

}  // namespace wilks::internal::reading
