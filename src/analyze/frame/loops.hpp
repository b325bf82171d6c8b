#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "analyze/trace/run.hpp"

// The turns of a program's loop, found from the engines that each of its threads calls.
namespace layerscope {

using ThreadId = std::pair<std::uint32_t, std::uint32_t>;  // with its process

// The host's time in one enqueue or graph launch.
struct EngineCall {
  Nanoseconds start = 0, end = 0;
  std::int32_t engine = 0;
  const Run* run = nullptr;  // null if it ran while tracing rested
};
using EngineCalls = std::map<ThreadId, std::vector<EngineCall>>;  // each in order, and none inside another

// From one call of the loop's leading engine to the next. That is one frame's time, but begun in its middle.
struct Turn {
  enum class Seen : std::uint8_t { kTraced, kHostOnly, kNotAtAll };
  enum class Functions : std::uint8_t { kOff, kPartly, kRecorded };

  Nanoseconds start = 0, end = 0;
  Seen seen = Seen::kTraced;
  Functions functions = Functions::kOff;

  [[nodiscard]] Nanoseconds length() const { return end - start; }
};

using TurnsByThread = std::map<ThreadId, std::vector<Turn>>;

// Every thread that is led by the engine with the most work. Several are the workers of one service.
struct Loops {
  std::int32_t leader = 0;
  TurnsByThread turns;      // the steady ones
  std::int64_t pauses = 0;  // turns that were far too long to be frames
};

EngineCalls find_engine_calls(const LaunchTimeline& timeline, const std::vector<Run>& runs);
Loops find_loops(const Trace& trace, const EngineCalls& calls);

// One thread's part of a list of events that is in the order of their processes and threads.
template <typename Event>
std::span<const Event> events_of(const std::vector<Event>& events, ThreadId thread) {
  return std::ranges::equal_range(events, thread, {},
                                  [](const Event& event) { return ThreadId{event.process, event.thread}; });
}

}  // namespace layerscope
