#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace layerscope {

// Union-find. A set's root is its smallest member, so results do not depend on the order of merging.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0); }

  std::size_t root(std::size_t member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  std::size_t merge(std::size_t a, std::size_t b) {
    a = root(a);
    b = root(b);
    return a < b ? parents_[b] = a : parents_[a] = b;
  }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace layerscope
