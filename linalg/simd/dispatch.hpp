#pragma once

#include "pack.hpp"
#include "target.hpp"

namespace wilks {

/// Runs a kernel on V, in a function of its own that is compiled for the instruction set of V.
template <class V, class Kernel>
#if WILKS_HAS_VECTORS
WILKS_NOINLINE
#endif
    auto run_with(const Kernel& kernel) {
  return kernel.template operator()<V>();
}

#if WILKS_HAS_VECTORS && defined(__x86_64__)
template <class V, class Kernel>
__attribute__((noinline, target("avx2,fma"))) auto run_with(const Kernel& kernel)
  requires(sizeof(V) == 32)
{
  return kernel.template operator()<V>();
}

template <class V, class Kernel>
__attribute__((noinline, target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma"))) auto run_with(const Kernel& kernel)
  requires(sizeof(V) == 64)
{
  return kernel.template operator()<V>();
}
#endif

/// Runs a kernel on the widest vectors of T that the processor has:
///
///     dispatch<T>([&]<class V>() WILKS_KERNEL { ... load<V>(x + i) ... });
///
/// Each width costs compile time. So x86-64 without AVX2 takes scalars, and a kernel in float has an AVX-512 form only
/// if it sets `has_avx512_form`, as the matrix products do.
template <Scalar T, bool has_avx512_form = std::same_as<T, double>, class Kernel>
auto dispatch(const Kernel& kernel) {
#if WILKS_HAS_VECTORS && defined(__x86_64__)
  const InstructionSet set = instruction_set();
  if constexpr (has_avx512_form) {
    if (set == InstructionSet::avx512) return run_with<Pack<T, 64 / sizeof(T)>>(kernel);
  }
  if (set >= InstructionSet::avx2) return run_with<Pack<T, 32 / sizeof(T)>>(kernel);
  return run_with<T>(kernel);
#elif WILKS_HAS_VECTORS
  return run_with<Pack<T, 16 / sizeof(T)>>(kernel);
#else
  return kernel.template operator()<T>();
#endif
}

/// The same for a kernel that can take Packs, and on scalars for one that cannot.
template <Scalar T, bool takes_packs, class Kernel>
auto dispatch_if(const Kernel& kernel) {
  if constexpr (takes_packs) {
    return dispatch<T>(kernel);
  } else {
    return run_with<T>(kernel);
  }
}

/// Function{}(x), compiled once for V rather than inlined into each kernel. It is for long formulas on cold paths.
template <class Function, Numbers V>
WILKS_INLINE V call_out_of_line(const V& x) {
  V result;
  run_with<V>([&]<class>() WILKS_KERNEL { result = Function{}(x); });
  return result;
}

/// Calls body<V>(i) for each whole Pack of `count` numbers, and body<scalar>(i) for each number left over.
template <Numbers V, class Body>
WILKS_INLINE void for_each_pack(Index count, const Body& body) {
  Index i = 0;
  if constexpr (!Scalar<V>) {
    for (; i + lanes<V> <= count; i += lanes<V>) body.template operator()<V>(i);
  }
  for (; i < count; ++i) body.template operator()<ElementOf<V>>(i);
}

/// Whether `count` numbers, which fill one Pack or more exactly, all have this value.
template <Numbers V>
WILKS_INLINE bool are_all(ElementOf<V> value, const ElementOf<V>* numbers, Index count) {
  if (numbers[0] != value) return false;
  V mark(1);  // A marker of 0 would occupy a register in the caller: see tile::Start.
  for (Index i = 0; i < count; i += lanes<V>) mark = select(load<V>(numbers + i) == V(value), mark, V(2));
  return reduce_max(mark) == 1;
}

/// Loads numbers that lie `stride` apart.
template <Numbers V>
WILKS_INLINE V gather(const ElementOf<V>* from, Index stride) {
  ElementOf<V> numbers[lanes<V>];
  WILKS_UNROLL
  for (Index i = 0; i < lanes<V>; ++i) numbers[i] = from[i * stride];
  return load<V>(numbers);
}

/// Group(number), in a kernel for V. A Pack's constructor needs registers as wide as itself, which V's may not be.
template <Numbers Group, Numbers V>
WILKS_INLINE Group repeat(ElementOf<V> number) {
  if constexpr (sizeof(Group) <= sizeof(V)) {
    return Group(number);
  } else {
    return gather<Group>(&number, 0);
  }
}

/// Cuts `a` and `b` into runs of Run lanes, and takes runs First, First + 2, ... of `a` and then of `b`. It does so in
/// each segment of Span lanes separately.
template <Index First, Index Run, Index Span, class V, Index... i>
WILKS_INLINE V alternate_lanes(const V& a, const V& b, std::index_sequence<i...>) {
  constexpr auto source = [](Index lane) {
    const Index position = (lane % Span / Run * 2 + First) * Run + lane % Run;
    return position / Span * lanes<V> + lane / Span * Span + position % Span;
  };
  return WILKS_SHUFFLE(a.lane, b.lane, source(i)...);
}
template <Index First, Index Run, Index Span, class V>
WILKS_INLINE V alternate_lanes(const V& a, const V& b) {
  return alternate_lanes<First, Run, Span>(a, b, std::make_index_sequence<lanes<V>>{});
}

/// A shuffle is fastest if it moves lanes within 128-bit segments, or moves whole segments.
template <Numbers V>
inline constexpr Index lanes_per_128_bits = sizeof(V) < 16 ? lanes<V> : 16 / sizeof(ElementOf<V>);

/// Reorders the numbers of some Packs, a power of two, so that lane 0 of each comes first, then lane 1, and so on. An
/// even-odd deinterleave rotates the bits of each position by one, so log2(lanes) rounds are needed.
template <Numbers V, Index Count>
WILKS_INLINE void interleave(V (&packs)[Count]) {
  if constexpr (!Scalar<V> && Count > 1) {
    constexpr Index half = Count / 2, rounds = std::countr_zero(lanes<V>);
    WILKS_UNROLL for (Index round = 0; round < rounds; ++round) {
      V shuffled[Count];
      WILKS_UNROLL for (Index i = 0; i < half; ++i) {
        shuffled[i] = alternate_lanes<0, 1, lanes<V>>(packs[2 * i], packs[2 * i + 1]);
        shuffled[i + half] = alternate_lanes<1, 1, lanes<V>>(packs[2 * i], packs[2 * i + 1]);
      }
      WILKS_UNROLL for (Index i = 0; i < Count; ++i) packs[i] = shuffled[i];
    }
  }
}

/// Loads numbers from another scalar type.
template <Numbers V, Scalar From>
WILKS_INLINE V load_as(const From* from) {
  if constexpr (Scalar<V>) {
    return static_cast<V>(*from);
  } else {
    return WILKS_CONVERT(load<Pack<From, lanes<V>>>(from).lane, typename V::Native);
  }
}

/// Stores numbers as another scalar type.
template <Scalar To, Numbers V>
WILKS_INLINE void store_as(To* to, const V& value) {
  if constexpr (Scalar<V>) {
    *to = static_cast<To>(value);
  } else if constexpr (PackPair<V>) {
    store_as(to, value.low);
    store_as(to + lanes<V> / 2, value.high);
  } else {
    using Converted = Pack<To, lanes<V>>;
    store(to, Converted(WILKS_CONVERT(value.lane, typename Converted::Native)));
  }
}

}  // namespace wilks
