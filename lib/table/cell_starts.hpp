#pragma once

#include <vector>

#include "bytes.hpp"

namespace wilks::internal::reading {

/// A list of offsets. It reserves capacity for a whole block at a time, so appending needs no check for each offset.
class CellStarts {
 public:
  const Offset* data() const { return offsets_.data(); }
  Index size() const { return size_; }
  void truncate(Index count) { size_ = count; }

  void add(Index index) { add_offsets(index, 1); }

  /// Returns the end of the list, after which `count` offsets may be written. truncate() then includes them.
  Offset* reserve(Index count) {
    if (size_ + count > offsets_.size()) offsets_.resize(2 * size_ + count);
    return offsets_.data() + size_;
  }

  /// Adds origin + i for each bit i that is set.
  void add_offsets(Index origin, Word bits) {
    Offset* next = reserve(block_bytes);
    for (; bits != 0; bits &= bits - 1) *next++ = static_cast<Offset>(origin + count_trailing_zeros(bits));
    size_ = static_cast<Index>(next - offsets_.data());
  }

 private:
  std::vector<Offset> offsets_;
  Index size_ = 0;
};

}  // namespace wilks::internal::reading
