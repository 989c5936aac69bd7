#pragma once

// Byte-parallel text scanning, with SSE2 or with SWAR (SIMD within a register).

#include <bit>
#include <cstdint>
#include <cstring>

#include "../../linalg/base/scalar.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace wilks::internal::reading {

using Word = std::uint64_t;
/// A byte offset in the text of a Window.
using Offset = std::uint32_t;

constexpr Word broadcast_byte(unsigned char byte) { return Word{0x0101010101010101} * byte; }
constexpr Index count_trailing_zeros(Word word) { return static_cast<Index>(std::countr_zero(word)); }

/// Loads eight bytes in little-endian order.
inline Word load_word(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

inline constexpr Index block_bytes = 64;

/// Returns a mask whose bit i is set if byte i of the block equals one of `targets`.
template <class... Bytes>
Word find_in_block(const char* block, Bytes... targets) {
  Word found = 0;
#ifdef __SSE2__
  for (Index i = 0; i < block_bytes; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + i));
    found |= static_cast<Word>(_mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(targets)) | ...))) << i;
  }
#else
  // Adding 0x7F to a byte's low bits carries into its top bit unless they are 0. The product gathers the top bits.
  constexpr Word low = broadcast_byte(0x7F);
  const auto zero_bytes = [](Word word) { return ~(((word & low) + low) | word | low); };
  for (Index i = 0; i < block_bytes; i += 8) {
    const Word tops = (zero_bytes(load_word(block + i) ^ broadcast_byte(static_cast<unsigned char>(targets))) | ...);
    found |= (tops * 0x0002040810204081 >> 56) << i;
  }
#endif
  return found;
}

}  // namespace wilks::internal::reading
