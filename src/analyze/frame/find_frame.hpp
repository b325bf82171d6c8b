#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/trace/run.hpp"
#include "model/frame.hpp"

namespace layerscope {

// One turn of the program's loop, by stage. Null if the trace shows no loop, or nothing in it but an engine.
std::optional<Frame> find_frame(const LaunchTimeline& timeline, const std::vector<Run>& runs,
                                std::vector<std::string>& warnings);

}  // namespace layerscope
