#pragma once

#include <vector>

#include "model/finding.hpp"
#include "model/profile.hpp"

namespace layerscope {

// tensorrt-not-used and low-tensorrt-coverage, from a trace.
void find_framework_problems(const Assessment& profile, std::vector<Finding>& findings);

}  // namespace layerscope
