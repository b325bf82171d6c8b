#pragma once

#include <ctime>
#include <mutex>
#include <optional>

#include "record/cupti_library.hpp"
#include "record/format.hpp"

namespace layerscope::recording {

// Brings CUPTI's times to the recording's clock. CUPTI is given that clock where it can be trusted with it.
// Otherwise it keeps its own, which is the time of day, and may be set while the program runs.
class CuptiClock {
 public:
  // Call this before any tracing starts.
  void start(const Cupti& cupti);
  // What to add to the times that CUPTI delivers now. Nothing just after the time of day was set, since CUPTI
  // interpolates across the jump. Any thread may call this.
  std::optional<Time> offset();

 private:
  std::optional<clockid_t> followed_;
  std::mutex mutex_;
  Time offset_ = 0, doubtful_until_ = 0;
};

}  // namespace layerscope::recording
