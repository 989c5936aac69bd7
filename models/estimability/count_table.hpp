#pragma once

#include <array>

#include "../../linalg/base/scalar.hpp"

namespace wilks::internal {

/// The values of an expensive function at the integers below Size, which are most of the responses of a count model.
template <Scalar T, int Size>
class CountTable {
 public:
  explicit CountTable(const auto& function) {
    for (int count = 0; T& value : values_) value = function(static_cast<T>(count++));
  }

  /// Returns function(y), for the function that filled the table.
  T evaluate(const auto& function, T y) const {
    if constexpr (Size > 0) {
      const int count = y >= 0 && y < Size ? static_cast<int>(y) : 0;
      if (static_cast<T>(count) == y) return values_[static_cast<Index>(count)];
    }
    return function(y);
  }

 private:
  std::array<T, Size> values_;
};

}  // namespace wilks::internal
