#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "base/format.hpp"

namespace layerscope {

// The time that `tune` may spend, and whether a build can end within it. A build is given as its share of the
// longest one so far.
class Budget {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Budget(std::optional<double> minutes)
      : end_(Clock::now() +
             std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double, std::ratio<60>>(
                 std::min(minutes.value_or(kDefaultMinutes), kMostMinutes)))) {}

  void note_build(double seconds) { longest_s_ = std::max(longest_s_, seconds); }

  [[nodiscard]] Clock::time_point end() const { return end_; }
  // What needs no build takes a few seconds, and is always done.
  [[nodiscard]] bool has_time_for(double share) const { return share == 0 || share * longest_s_ < left_s(); }
  // Says why the budget is too small, or nothing if there is enough time.
  [[nodiscard]] std::string describe_lack(double share) const {
    if (has_time_for(share)) return "";
    return formatted("Its build would take an estimated {:.0f} s, and {:.0f} s of the budget were left",
                     share * longest_s_, std::max(left_s(), 0.0));
  }

 private:
  static constexpr double kDefaultMinutes = 10, kMostMinutes = 1e6;

  [[nodiscard]] double left_s() const { return std::chrono::duration<double>(end_ - Clock::now()).count(); }

  Clock::time_point end_;
  double longest_s_ = 0;
};

}  // namespace layerscope
