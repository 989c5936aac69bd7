#include "delimiters.hpp"

#include <algorithm>

#include "word_lanes.hpp"

namespace wilks::internal::reading {
namespace {

/// Bit i of the result is the parity of bits 0 to i.
WILKS_INLINE Word accumulate_parity(Word bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

}  // namespace

std::optional<Index> find_delimiters(std::string_view text, Index begin, char separator, CellStarts& starts) {
  constexpr Index segment_bytes = 4096;  // Capacity is reserved for this much text at a time.
  Index line_end_count = 0;
  Word open_quote = 0;  // All ones if the blocks so far end inside quotes.
  Word quoted_delimiters = 0;
  for (Index first = begin; first < text.size() && quoted_delimiters == 0; first += segment_bytes) {
    Offset* const free = starts.reserve(segment_bytes + block_bytes);
    const Offset* const used = dispatch<double>([&, text, first, separator, free]<class V>() WILKS_KERNEL {
      constexpr const BitsOf<V>* tag = nullptr;
      const Index end = std::min(first + segment_bytes, text.size());
      Offset* next = free;
      Index count = 0;
      for (Index offset = first; offset < end; offset += block_bytes) {
        const char* const block = text.data() + offset;
        const Word in_text = end - offset < block_bytes ? (Word{1} << (end - offset)) - 1 : ~Word{0};
        const Word line_ends = (find_byte(tag, block, '\n') | find_byte(tag, block, '\r')) & in_text;
        const Word delimiters = line_ends | (find_byte(tag, block, separator) & in_text);
        if (const Word quotes = find_byte(tag, block, '"'); (quotes | open_quote) != 0) {
          const Word quoted = accumulate_parity(quotes) ^ open_quote;
          quoted_delimiters |= quoted & delimiters;
          open_quote = -(quoted >> 63);
        }
        count += static_cast<Index>(std::popcount(line_ends));
        next = write_bit_offsets(tag, static_cast<Offset>(offset + 1), delimiters, next);
      }
      line_end_count += count;
      return next;
    });
    starts.truncate(static_cast<Index>(used - starts.data()));
  }
  if (quoted_delimiters != 0) return std::nullopt;
  return line_end_count;
}

}  // namespace wilks::internal::reading
