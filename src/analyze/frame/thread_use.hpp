#pragma once

#include <vector>

#include "analyze/frame/loops.hpp"
#include "analyze/trace/time_set.hpp"

namespace layerscope {

// What a thread did in some stretch of time, in milliseconds.
struct ThreadTimes {
  double wall = 0;
  double in_cuda = 0;           // in calls that wait or copy
  double with_gpu = 0;          // in those, or in an engine's call
  double in_engines = 0;        // in an engine's call
  double engine_wait = 0;       // waiting for an engine that ran, after its call
  double asleep = 0;            // off the CPU, outside those calls
  double gpu = 0, kernels = 0;  // the time of what it launched: all of it, and its kernels
  double launches = 0;          // of kernels that are not an engine's
  double python_calls = 0;
  double python_loops = 0;  // awake in loops that Python's hook may have slowed

  ThreadTimes& operator+=(const ThreadTimes& other);
  [[nodiscard]] ThreadTimes scaled(double factor) const;
};

// A call in which a thread waits for the GPU or copies.
struct BlockingCall {
  enum class Kind : std::uint8_t { kWait, kCopyIn, kCopyOut, kCopy };
  Nanoseconds start = 0, end = 0;
  Kind kind = Kind::kWait;
};

// Answers for any stretch of one thread's time by running sums.
class ThreadUse {
 public:
  // `ops` are those that the thread launched, and `in_engine` tells of each op of the trace.
  ThreadUse(const LaunchTimeline& timeline, ThreadId thread, std::span<const EngineCall> calls,
            std::vector<OpId> ops, const std::vector<bool>& in_engine);

  [[nodiscard]] ThreadTimes times(Nanoseconds start, Nanoseconds end) const;
  [[nodiscard]] bool shows_sleep() const { return !marks_.empty(); }

  std::vector<BlockingCall> blocking_calls;  // outside the engines' calls, in order and apart

 private:
  struct Launched {
    Nanoseconds time = 0;
    double gpu = 0, kernels = 0, launches = 0;  // of all before it
  };
  struct Mark {
    Nanoseconds time = 0;
    double asleep = 0;  // until then
  };
  void find_blocking_calls(const LaunchTimeline& timeline, ThreadId thread, std::span<const OpId> ops);
  void find_sleep(std::span<const CpuMark> marks);
  [[nodiscard]] double asleep_until(Nanoseconds time) const;

  TimeSet in_engines_, in_cuda_, with_gpu_, engine_waits_, python_loops_;
  std::vector<Launched> launched_;
  std::vector<Mark> marks_;
};

}  // namespace layerscope
