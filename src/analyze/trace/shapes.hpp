#pragma once

#include <optional>
#include <vector>

#include "analyze/trace/run.hpp"

namespace layerscope {

// What a trace shows of an inference's shapes. Each is 0 where it does not tell.
struct RunSize {
  double blocks = 0, copied_bytes = 0;
};
RunSize size_of(const LaunchTimeline& timeline, const Run& run);

// Gives `inference.shape` to the runs of each engine whose launches or copies come in a few distinct sizes.
// A decoder has two shapes, its prefill and its decoding.
std::vector<ShapeTiming> sort_into_shapes(const LaunchTimeline& timeline, std::vector<Run>& runs,
                                          std::size_t engines, std::vector<std::string>& warnings);

// Times each shape by its reported runs, and then leaves only one shape of each engine reported: the one
// asked for, or else the one with most of the time.
void choose_shapes(const LaunchTimeline& timeline, std::vector<Run>& runs, std::optional<int> asked,
                   std::vector<ShapeTiming>& shapes);

}  // namespace layerscope
