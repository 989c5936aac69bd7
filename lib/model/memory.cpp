#include "memory.hpp"

namespace wilks {

Workspace Memory::workspace(Index bytes) {
  const std::shared_ptr<std::byte[]> block(new std::byte[bytes]);
  blocks_.push_back(block);
  return Workspace({block.get(), bytes});
}

}  // namespace wilks
