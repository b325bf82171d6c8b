#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "read/trace/trace_builder.hpp"

// What TensorFlow 1 timelines and TensorFlow 2 traces share. An event means nothing without the name of
// its row, which may come later in the file, so events are first collected as they are.
namespace layerscope {

struct TensorFlowEvent {
  EventSpan span;
  std::uint64_t bytes = 0;
  std::uint32_t pid = 0, tid = 0, correlation = 0;
  StringId name = 0;
  StringId label = 0;  // "node" in a timeline; "node:Type" in a trace, if it says so
  bool is_op = false;  // of a timeline
  bool is_kernel = false, is_step = false, pageable = false;
};

struct TensorFlowEvents {
  std::vector<TensorFlowEvent> events;
  std::map<std::uint32_t, std::string> processes;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> threads;  // by pid and tid
};

// False for an operator that only waits for others, or calls them.
bool computes_itself(std::string_view type);
// Takes what the event needs from one of its named values, in a trace of TensorFlow 2.
void note_detail(std::string_view key, std::string_view value, TensorFlowEvent& event, TraceBuilder& builder);
void finish_tensorflow_trace(const Input& input, TraceBuilder& builder, Evidence& evidence);

// The events' strings are in the builder's pool.
void convert_timeline(const TensorFlowEvents& file, TraceBuilder& builder, GpuFacts& gpu);
void convert_tensorflow2_trace(const TensorFlowEvents& file, TraceBuilder& builder);

}  // namespace layerscope
