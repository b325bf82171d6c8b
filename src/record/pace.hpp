#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "record/format.hpp"
#include "record/schedule.hpp"

namespace layerscope::recording {

// When tracing may rest. CUPTI slows every launch that it times, and an engine repeats itself: so once a
// process runs only sequences of which enough have been traced, ever fewer of its inferences are.
//
// CUPTI that is switched on beside a live context goes on slowing every launch after it is switched off,
// which it does not after the first window. So a launch-bound program gets no other window without need.
class Pace {
 public:
  enum class State : std::uint8_t {
    kTraces,
    kWatchesHost,  // a rest begins so, to time the stages without the cost of tracing
    kRests,
  };

  // An inference has been launched, or a thread has waited for the GPU. Any thread may call these.
  void note(const Inference& inference, bool traced);
  void note_wait(Time length);
  State at(Time time);

 private:
  [[nodiscard]] bool is_launch_bound() const;
  void begin_rest();
  void begin_window(Time time);

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, int> traced_;  // by sequence
  Time unsettled_until_ = 0, window_start_ = 0, last_inference_ = 0;
  Time launching_ = 0, waiting_ = 0;  // since the rest began
  std::int64_t in_window_ = 0, in_rest_ = 0;
  std::int64_t rest_length_ = 0;  // in inferences; 0 in a window
  unsigned rests_ = 0;            // since a sequence was last new
};

}  // namespace layerscope::recording
