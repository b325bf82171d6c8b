#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "record/output_file.hpp"
#include "record/pace.hpp"
#include "record/schedule.hpp"
#include "record/thread_log.hpp"

namespace layerscope::recording {

class GpuTracer;
class PythonHook;

// One process's recording. The program's threads only add to their logs; a thread of our own, which takes no
// signals, follows the schedule, flushes CUPTI and writes the file.
class Recorder {
 public:
  Recorder(std::string folder, const Schedule& schedule);

  [[nodiscard]] bool is_alive() const { return alive_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_on() const { return on_since() != kNever; }
  [[nodiscard]] Time on_since() const { return on_since_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool may_rest() const { return schedule_.rests; }
  [[nodiscard]] Time resting_since() const { return resting_since_.load(std::memory_order_relaxed); }
  // Whether the program's own ranges, functions, copies and waits are wanted now.
  [[nodiscard]] bool records_stages() const {
    return schedule_.stages && is_alive() && (is_on() || watches_host_.load(std::memory_order_relaxed));
  }
  [[nodiscard]] PythonHook* python() const { return python_.load(std::memory_order_acquire); }
  [[nodiscard]] Pace& pace() { return pace_; }
  [[nodiscard]] GpuTracer* gpu() const { return gpu_.load(std::memory_order_acquire); }

  std::shared_ptr<ThreadLog> new_log();
  void attach_to_cuda();
  // Overrides the schedule, and returns once done. True if GPU work is being traced.
  bool switch_by_hand(bool on);
  // Ends the recording and says why. It neither blocks nor allocates, so any hook may call it.
  void give_up(const char* lasting_reason);
  void finish();

 private:
  void run();
  Time step();
  void switch_to(bool on);
  void watch_host(bool on);
  void write_logs();
  void close();
  // Has our thread take a step now, and waits for it, though not for ever.
  void wait_for_step();

  const Schedule schedule_;
  std::atomic<bool> alive_{true}, ending_{false}, finish_called_{false}, watches_host_{false};
  std::atomic<Time> on_since_{kNever}, resting_since_{kNever};
  Pace pace_;
  std::atomic<const char*> problem_{nullptr};
  std::atomic<GpuTracer*> gpu_{nullptr};
  std::atomic<PythonHook*> python_{nullptr};

  std::mutex logs_mutex_;
  std::vector<std::shared_ptr<ThreadLog>> logs_;
  std::uint32_t logs_made_ = 0;

  std::mutex step_mutex_;  // held during a step; never taken by a hook
  std::optional<bool> by_hand_;
  std::shared_ptr<ThreadLog> own_log_;
  OutputFile file_;
  std::string pending_, write_problem_;

  std::mutex wake_mutex_;
  std::condition_variable wake_;
  std::uint64_t steps_asked_ = 0, steps_done_ = 0;
  bool running_ = true;
};

}  // namespace layerscope::recording
