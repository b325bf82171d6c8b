#include "analyze/trace/time_set.hpp"

#include <algorithm>

namespace layerscope {

TimeSet::TimeSet(std::vector<std::pair<Nanoseconds, Nanoseconds>> stretches) {
  std::ranges::sort(stretches);
  for (const auto& [start, end] : stretches) add(start, end);
}

void TimeSet::add(Nanoseconds start, Nanoseconds end) {
  if (stretches_.empty()) {
    stretches_.push_back({start, end, 0});
  } else if (Stretch& last = stretches_.back(); start <= last.end) {
    last.end = std::max(last.end, end);
  } else {
    stretches_.push_back({start, end, last.earlier + last.end - last.start});
  }
}

Nanoseconds TimeSet::before(Nanoseconds time) const {
  auto stretch = std::ranges::partition_point(stretches_, [&](const Stretch& s) { return s.start < time; });
  if (stretch == stretches_.begin()) return 0;
  --stretch;
  return stretch->earlier + std::min(time, stretch->end) - stretch->start;
}

}  // namespace layerscope
