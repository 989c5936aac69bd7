#pragma once

#include "../design/design.hpp"

namespace wilks::internal {

/// Union-find with path halving, in the caller's array. The root of a set is its least element.
class DisjointSets {
 public:
  explicit DisjointSets(std::span<Code> parents) : parents_(parents) {
    for (Code element = 0; element < parents.size(); ++element) parents[element] = element;
  }

  Code find_root(Code element) {
    while (parents_[element] != element) element = parents_[element] = parents_[parents_[element]];
    return element;
  }

  /// Returns whether the two sets were distinct.
  bool merge_sets(Code a, Code b) {
    if (parents_[a] == parents_[b]) return false;
    a = find_root(a);
    b = find_root(b);
    if (a != b) parents_[a < b ? b : a] = a < b ? a : b;
    return a != b;
  }

 private:
  std::span<Code> parents_;
};

}  // namespace wilks::internal
