#pragma once

#include <vector>

#include "model/finding.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Appends what the layers show. No time is priced twice, here or against the findings already listed.
void find_layer_problems(const Assessment& profile, std::vector<Finding>& findings);

}  // namespace layerscope
