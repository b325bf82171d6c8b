#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "record/schedule.hpp"

namespace layerscope::recording {

// When tracing may rest. CUPTI slows every launch that it times, and an engine repeats itself: so once a
// process runs only sequences of which enough have been traced, a tenth of its time is traced.
class Pace {
 public:
  // An inference has been launched. Any thread may call this.
  void note(std::uint64_t sequence, bool traced, Time time);
  Schedule::State at(Time time);

 private:
  void begin_window(Time time);

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, int> traced_;  // by sequence
  Time unsettled_until_ = 0, window_start_ = 0, rest_end_ = 0;
  std::int64_t in_window_ = 0;
};

}  // namespace layerscope::recording
