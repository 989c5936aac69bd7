#pragma once

#include "scalar.hpp"

namespace wilks::internal {

/// Whether a large factor can be eliminated. Targets with 32-bit addresses have neither the code nor its data members.
inline constexpr bool supports_elimination = sizeof(Index) >= 8;

/// A number or a pointer that is stored only where supports_elimination is true. Elsewhere it is a constant 0, so the
/// compiler removes the branches that test it. Declare it [[no_unique_address]], with its own `tag` among the members
/// of a class, so that it then takes no memory.
template <class Value, int tag = 0, bool is_stored = supports_elimination>
class WideOnly {
 public:
  constexpr WideOnly(Value value = {}) : value_(value) {}
  constexpr operator Value() const { return value_; }
  constexpr Value operator->() const { return value_; }

 private:
  Value value_;
};

template <class Value, int tag>
class WideOnly<Value, tag, false> {
 public:
  constexpr WideOnly(Value /*value*/ = {}) {}
  constexpr operator Value() const { return {}; }
  Value operator->() const { return {}; }  // If it were constexpr, GCC would warn of null in unreachable calls.
};

}  // namespace wilks::internal
