#pragma once

#include <utility>
#include <vector>

#include "model/trace.hpp"

namespace layerscope {

// Disjoint stretches of time.
class TimeSet {
 public:
  TimeSet() = default;
  explicit TimeSet(std::vector<std::pair<Nanoseconds, Nanoseconds>> stretches);  // in any order

  void add(Nanoseconds start, Nanoseconds end);  // in order of their start
  // How much of [start, end) is in the set.
  [[nodiscard]] Nanoseconds within(Nanoseconds start, Nanoseconds end) const {
    return before(end) - before(start);
  }

 private:
  [[nodiscard]] Nanoseconds before(Nanoseconds time) const;

  struct Stretch {
    Nanoseconds start = 0, end = 0, earlier = 0;
  };
  std::vector<Stretch> stretches_;
};

}  // namespace layerscope
