#pragma once

// Operations of the text kernels that x86-64 has instructions for, and that operators cannot express. W is a Word or a
// Pack of them. Results are passed by reference, since a caller's registers are known only once it is inlined.

#include "../../linalg/simd/dispatch.hpp"
#include "bytes.hpp"

#if WILKS_HAS_VECTORS && defined(__x86_64__)
#include <immintrin.h>
#endif

namespace wilks::internal::reading {

/// 1 for a word of 0, and otherwise 0.
template <class W>
WILKS_INLINE W test_zero(const W& word) {
  return ((word - W(1)) & ~word) >> 63;
}

/// Sets `mask` to the bits of each word from `bit_count` on, of which there are none if that is 64 or more.
template <class W>
WILKS_INLINE void mask_high_bits(const W& bit_count, W& mask) {
  mask = -test_zero(bit_count >> 6);
  if constexpr (std::same_as<W, Word>) {
    mask <<= bit_count & 63;
  } else {
    mask.lane <<= bit_count.lane & 63;
  }
}

/// Sets `value` to the integer that each word's eight bytes are the decimal digits of, by three pairwise reductions.
template <class W>
WILKS_INLINE void combine_digits(const W& digits, W& value) {
  const W twos = (digits * W(10) + (digits >> 8)) & W(0x00FF00FF00FF00FF);
  const W fours = (twos * W(100) + (twos >> 16)) & W(0x0000FFFF0000FFFF);
  value = (fours * W(10000) + (fours >> 32)) & W(0x00000000FFFFFFFF);
}

/// Returns a mask whose bit i is set if byte i of the block equals `target`. W only selects the instruction set.
template <class W>
WILKS_INLINE Word find_byte(const W* /*tag*/, const char* block, char target) {
  return find_in_block(block, target);
}

/// Writes origin + i for each bit i that is set, and returns the end. It may overwrite up to 64 entries.
template <class W>
WILKS_INLINE Offset* write_bit_offsets(const W* /*tag*/, Offset origin, Word bits, Offset* offsets) {
  for (; bits != 0; bits &= bits - 1) *offsets++ = origin + static_cast<Offset>(count_trailing_zeros(bits));
  return offsets;
}

#if WILKS_HAS_VECTORS && defined(__x86_64__)
// NOLINTBEGIN(portability-simd-intrinsics)
using FourWords = Pack<Word, 4>;
using EightWords = Pack<Word, 8>;

[[gnu::target("avx2")]] inline void mask_high_bits(const FourWords& bit_count, FourWords& mask) {
  mask.lane = FourWords::Native(_mm256_sllv_epi64(_mm256_set1_epi64x(-1), __m256i(bit_count.lane)));
}

[[gnu::target("avx512f")]] inline void mask_high_bits(const EightWords& bit_count, EightWords& mask) {
  mask.lane = EightWords::Native(_mm512_maskz_sllv_epi64(0xFF, _mm512_set1_epi64(-1), __m512i(bit_count.lane)));
}

[[gnu::target("avx2")]] inline void combine_digits(const FourWords& digits, FourWords& value) {
  const __m256i twos = _mm256_maddubs_epi16(__m256i(digits.lane), _mm256_set1_epi16(0x010A));
  const __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(0x00010064));
  value.lane = FourWords::Native(_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000))) + (FourWords::Native(fours) >> 32);
}

[[gnu::target("avx512bw")]] inline void combine_digits(const EightWords& digits, EightWords& value) {
  const __m512i twos = _mm512_maddubs_epi16(__m512i(digits.lane), _mm512_set1_epi16(0x010A));
  const __m512i fours = _mm512_madd_epi16(twos, _mm512_set1_epi32(0x00010064));
  value.lane = EightWords::Native(_mm512_maskz_mul_epu32(0xFF, fours, _mm512_set1_epi64(10000))) +
               (EightWords::Native(fours) >> 32);
}

[[gnu::target("avx2")]] inline Word find_byte(const FourWords* /*tag*/, const char* block, char target) {
  Word found = 0;
  for (Index i = 0; i < block_bytes; i += 32) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block + i));
    found |= Word{static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(target))))}
             << i;
  }
  return found;
}

[[gnu::target("avx512bw")]] inline Word find_byte(const EightWords* /*tag*/, const char* block, char target) {
  return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(target));
}

[[gnu::target("avx512f")]] inline Offset* write_bit_offsets(const EightWords* /*tag*/, Offset origin, Word bits,
                                                            Offset* offsets) {
  using Offsets = Pack<Offset, 16>::Native;
  const Offsets first = Offsets{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + origin;
  for (Offset i = 0; i < block_bytes; i += 16) {
    const auto mask = static_cast<__mmask16>(bits >> i);
    _mm512_storeu_si512(offsets, _mm512_maskz_compress_epi32(mask, __m512i(first + i)));
    offsets += std::popcount(Offset{mask});
  }
  return offsets;
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace wilks::internal::reading
