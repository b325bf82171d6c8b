#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyze/trace/run.hpp"
#include "model/run.hpp"

namespace layerscope {

// By engine, the times of the inferences that ran while the recorder rested. They belong to the engine whose
// traced inferences ran the same sequence; one that ran at several shapes has none, as its shapes look alike.
std::map<std::int32_t, Untraced> time_untraced(const LaunchTimeline& timeline, const std::vector<Run>& runs,
                                               std::vector<std::string>& warnings);

// For each of the trace's watched inferences, the engine that its sequence of layers shows, or kNoId.
std::vector<std::int32_t> engines_of_watched(const LaunchTimeline& timeline, const std::vector<Run>& runs);

}  // namespace layerscope
