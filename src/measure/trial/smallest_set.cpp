#include "measure/trial/smallest_set.hpp"

#include <algorithm>
#include <numeric>

namespace layerscope {
namespace {

using Items = std::vector<std::size_t>;

SmallestSet shrink_set(Items items, const SetTest& passes) {
  for (std::size_t chunk = (items.size() + 1) / 2;; chunk = (chunk + 1) / 2) {
    for (std::size_t end = items.size(); end > 0;) {  // the least likely go first
      const std::size_t start = end - std::min(end, chunk);
      Items rest = items;
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(start),
                 rest.begin() + static_cast<std::ptrdiff_t>(end));
      const std::optional<bool> passed = passes(rest);
      if (!passed) return {items, false};
      if (*passed) items = rest;
      end = start;
    }
    if (chunk <= 1) return {items, true};
  }
}

}  // namespace

std::optional<SmallestSet> find_smallest_set(const Items& sizes, const SetTest& passes) {
  std::vector<Items> failed{{}};
  // What fails with some items kept fails with fewer.
  const SetTest remembering = [&](const Items& items) -> std::optional<bool> {
    if (std::ranges::any_of(failed, [&](const Items& more) { return std::ranges::includes(more, items); }))
      return false;
    const std::optional<bool> passed = passes(items);
    if (passed == false) failed.push_back(items);
    return passed;
  };
  for (const std::size_t size : sizes) {
    Items items(size);
    std::iota(items.begin(), items.end(), 0);
    const std::optional<bool> passed = remembering(items);
    if (!passed) break;
    if (*passed) return shrink_set(items, remembering);
  }
  return std::nullopt;
}

}  // namespace layerscope
