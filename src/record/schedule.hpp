#pragma once

#include <algorithm>
#include <ctime>
#include <limits>

#include "record/format.hpp"

namespace layerscope::recording {

inline constexpr Time kMillisecond = 1'000'000;
inline constexpr Time kSecond = 1'000 * kMillisecond;
inline constexpr Time kNever = std::numeric_limits<Time>::max();

inline Time time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

inline Time now() { return time_on(CLOCK_MONOTONIC); }

// When to record. It depends on the clock alone, so all of a program's processes record together.
struct Schedule {
  Time begin = 0, end = kNever;
  Time window = 0, period = 0;  // on for `window` at the start of every `period`; with no period, throughout
  bool rests = false;           // while it is on, each process's `Pace` has a say too
  bool stages = false;          // what divides a frame into stages is recorded too
  bool functions = false;       // and so are Python's functions

  struct State {
    bool on;
    Time until;
  };

  [[nodiscard]] State at(Time time) const {
    if (time >= end) return {false, kNever};
    if (time < begin) return {false, begin};
    if (period <= 0) return {true, end};
    const Time period_start = time - ((time - begin) % period);
    const bool on = time - period_start < window;
    return {on, std::min(end, period_start + (on ? window : period))};
  }
};

}  // namespace layerscope::recording
