#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

namespace wilks::test {

/// Sets `bytes` to `size` bytes of 0xff, which read as NaN in either precision. Unoptimized, std::vector's own fill
/// makes two calls for each std::byte, and takes longer than most fits.
inline void assign_nan_bytes(std::vector<std::byte>& bytes, std::size_t size) {
  bytes.clear();
  bytes.resize(size);
  if (size > 0) std::memset(bytes.data(), 0xff, size);
}

}  // namespace wilks::test
