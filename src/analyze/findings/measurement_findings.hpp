#pragma once

#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// About the whole inference, and how far its measurement can be trusted.
void find_measurement_problems(const Assessment& profile, std::vector<Finding>& findings);

// Whether the latency comes from a pass of its own with nothing traced, as in `run`.
bool has_untraced_latency(const Assessment& profile);

}  // namespace layerscope
