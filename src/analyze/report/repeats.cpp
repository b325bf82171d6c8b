#include "analyze/report/repeats.hpp"

#include <algorithm>
#include <map>

namespace layerscope {
namespace {

// Keeps the search linear. A transformer block that TensorRT has not fused is well under this.
constexpr std::size_t kLongestPeriod = 400;

std::vector<TandemRepeat> repeat_candidates(std::span<const std::uint64_t> items) {
  std::vector<TandemRepeat> found;
  for (std::size_t period = 1; period <= std::min(kLongestPeriod, items.size() / 2); ++period) {
    std::size_t matched = 0;  // items in a row that equal the one a period earlier
    for (std::size_t at = period; at <= items.size(); ++at) {
      if (at < items.size() && items[at] == items[at - period]) {
        ++matched;
        continue;
      }
      if (matched >= period) found.push_back({at - matched - period, period, (matched / period) + 1});
      matched = 0;
    }
  }
  return found;
}

}  // namespace

std::vector<TandemRepeat> find_tandem_repeats(std::span<const std::uint64_t> items) {
  std::vector<TandemRepeat> candidates = repeat_candidates(items);
  std::ranges::stable_sort(candidates, [](const TandemRepeat& a, const TandemRepeat& b) {
    return a.period * (a.copies - 1) > b.period * (b.copies - 1);
  });
  std::map<std::size_t, TandemRepeat> chosen_by_end;
  for (const TandemRepeat& repeat : candidates) {
    const std::size_t end = repeat.start + (repeat.period * repeat.copies);
    const auto next = chosen_by_end.upper_bound(repeat.start);
    if (next == chosen_by_end.end() || next->second.start >= end) chosen_by_end.emplace(end, repeat);
  }
  std::vector<TandemRepeat> chosen;
  chosen.reserve(chosen_by_end.size());
  for (const auto& [end, repeat] : chosen_by_end) chosen.push_back(repeat);
  return chosen;
}

}  // namespace layerscope
