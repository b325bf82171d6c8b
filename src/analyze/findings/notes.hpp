#pragma once

#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// Plain words for what surprises people, where it applies to this profile.
std::vector<Note> explain_surprises(const Assessment& profile, const std::vector<Finding>& findings);

}  // namespace layerscope
