#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/frame/loops.hpp"

namespace layerscope {

// One of the user's ranges, or a call of one of their Python functions.
struct NamedSpan {
  Nanoseconds start = 0, end = 0;
  StringId name = 0;
  const FunctionCall* function = nullptr;  // null for a range
  std::int32_t parent = kNoId;
  std::int32_t engine = kNoId;  // the first that it calls
};

// A thread's names as one tree, in the order of their starts. Those that cannot name a stage are left out:
// what lies inside an engine's call, what spans several frames, and wrappers that only pass a call on.
// `leader` is the engine that marks this thread's frames, or kNoId. No span lasts longer than `longest`.
std::vector<NamedSpan> find_named_spans(const LaunchTimeline& timeline, ThreadId thread,
                                        std::span<const EngineCall> calls, std::int32_t leader,
                                        Nanoseconds longest, bool with_functions);

// When a frame begins in that turn, by the order of the outermost names. Null if they do not tell.
std::optional<Nanoseconds> start_of_frame(std::span<const NamedSpan> spans, std::span<const EngineCall> calls,
                                          const Turn& turn);

}  // namespace layerscope
