#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "record/schedule.hpp"

namespace layerscope::recording {

// When tracing may rest. CUPTI slows every launch that it times, and an engine repeats itself: so once a
// process runs only sequences of which enough have been traced, ever fewer of its inferences are.
class Pace {
 public:
  enum class State : std::uint8_t {
    kTraces,
    kWatchesHost,  // a rest begins so, to time the stages without the cost of tracing
    kRests,
  };

  // An inference has been launched. Any thread may call this.
  void note(std::uint64_t sequence, bool traced, Time time);
  State at(Time time);

 private:
  void begin_window(Time time);

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, int> traced_;  // by sequence
  Time unsettled_until_ = 0, window_start_ = 0, last_inference_ = 0;
  std::int64_t in_window_ = 0, in_rest_ = 0;
  std::int64_t rest_length_ = 0;  // in inferences; 0 in a window
  unsigned rests_ = 0;            // since a sequence was last new
};

}  // namespace layerscope::recording
