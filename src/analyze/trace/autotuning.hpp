#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "analyze/trace/launches.hpp"

namespace layerscope {

// A builder tries at least this many kernels, and times at least this many runs. Chance gives fewer.
inline constexpr std::size_t kLeastTactics = 4, kLeastTimedRepeats = 4;

// The signs of a builder or autotuner in a stretch of kernels: it runs candidates back to back and times
// them.
struct Autotuning {
  std::size_t kernels = 0, variety = 0;
  std::size_t builders = 0;  // under a builder's range, or its delay kernel
  std::size_t repeats = 0;   // the same as just before
  std::size_t repeated_variety = 0;
  std::size_t timed = 0;           // launched just after a wait for an event
  std::size_t timed_repeats = 0;   // with a repeat close by
  std::size_t first = 0, end = 0;  // where the signs lie

  [[nodiscard]] bool is_build() const;
  // Nothing but candidates run again and again, with waits to time them.
  [[nodiscard]] bool is_only_timing() const;
  [[nodiscard]] std::string evidence() const;
};

Autotuning find_tuning(const LaunchTimeline& timeline, std::span<const OpId> kernels);

}  // namespace layerscope
