#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/frame.hpp"
#include "model/trace.hpp"

// A trace cut down to what a page can hold.
namespace layerscope {

enum class EventKind : std::uint8_t { kKernel, kCopy, kCall, kOperator };

struct TimelineEvent {
  Nanoseconds start = 0, end = 0;
  std::int32_t name = 0;  // into Timeline::names
  std::int32_t layer = -1, inference = -1;
  EventKind kind = EventKind::kKernel;
  std::size_t source = 0;  // its place among the trace's ops, calls or ranges
};

// A CUDA stream or a host thread.
struct Lane {
  std::string label;
  bool is_calls = false;              // the host's CUDA calls, as opposed to work
  std::vector<TimelineEvent> events;  // those in the detailed stretches, in order of their start
  std::vector<int> busy_percent;      // over equal bins of the whole trace, from all events
};

struct StageLane {
  std::string label;
  std::vector<StageSpan> spans;
};

struct Stretch {
  Nanoseconds start = 0, end = 0;
};

struct Timeline {
  Nanoseconds end = 0;
  std::vector<std::string> names;
  std::vector<Lane> lanes;
  std::vector<StageLane> stage_lanes;
  std::vector<Stretch> detailed;         // where every event is kept; in order and apart
  std::vector<Stretch> pauses;           // where the recorder traced no process
  std::vector<std::int32_t> inferences;  // the ids of those that are drawn, in order
  std::int32_t typical = -1;             // the reported inference of median latency
  std::int64_t events = 0, kept_events = 0;
  std::string aggregated;  // what was left out, in words; empty if nothing was
};

}  // namespace layerscope
