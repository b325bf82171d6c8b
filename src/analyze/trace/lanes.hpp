#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/trace/repeats.hpp"
#include "analyze/trace/run.hpp"

namespace layerscope {

enum class LaneKey : std::uint8_t { kThread, kThreadAndStream, kStream, kDevice };

// Work with no known thread goes by its stream. Copies in a lane with no kernels join that of the kernels
// which they serve.
std::vector<Lane> make_lanes(const LaunchTimeline& timeline, LaneKey key);

// A run of that work, in that order. Its `kernels` are empty if there is none.
Run make_run(const LaunchTimeline& timeline, std::span<const OpId> ops, Bounds bounds);

// A stretch of a lane as steps. `starts` has each step's place in the stretch, and `ends` one past its last
// kernel.
struct Sequence {
  std::vector<SequenceStep> steps;
  std::vector<std::size_t> starts, ends;
};

// A step is a kernel, or all the kernels of a layer whose name `is_step` marks.
Sequence make_sequence(const LaunchTimeline& timeline, std::span<const OpId> ops,
                       const std::vector<bool>& is_step = {});

std::vector<std::uint32_t> kernel_names(const LaunchTimeline& timeline, std::span<const OpId> kernels);

}  // namespace layerscope
