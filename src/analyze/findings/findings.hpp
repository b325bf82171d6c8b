#pragma once

#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// Every finding, root cause first and then by potential saving.
std::vector<Finding> find_problems(const Assessment& profile, const std::vector<Evidence>& files);

}  // namespace layerscope
