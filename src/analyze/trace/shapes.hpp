#pragma once

#include <optional>
#include <vector>

#include "analyze/trace/run.hpp"

namespace layerscope {

// Gives `inference.shape` to the runs of each engine whose launches or copies come in a few distinct sizes.
std::vector<ShapeTiming> sort_into_shapes(const LaunchTimeline& timeline, std::vector<Run>& runs,
                                          std::size_t engines, std::vector<std::string>& warnings);

// Times each shape by its reported runs, and then leaves only one shape of each engine reported: the one
// asked for, or else the one with most of the time.
void choose_shapes(const LaunchTimeline& timeline, std::vector<Run>& runs, std::optional<int> asked,
                   std::vector<ShapeTiming>& shapes);

}  // namespace layerscope
