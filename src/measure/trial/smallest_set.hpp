#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace layerscope {

// Tells whether a set passes, or gives null when no more sets can be tried.
using SetTest = std::function<std::optional<bool>(const std::vector<std::size_t>&)>;

struct SmallestSet {
  std::vector<std::size_t> items;
  bool proven = false;  // none of them can go
};

// A small set that passes, of items numbered with the likeliest first. It tries the first so many as each of
// `sizes` says, and then drops what it can. The empty set is known to fail, and no set is tried twice.
std::optional<SmallestSet> find_smallest_set(const std::vector<std::size_t>& sizes, const SetTest& passes);

}  // namespace layerscope
