#pragma once

#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// About what the input hides or puts on the wrong row.
void find_visibility_problems(const Assessment& profile, std::vector<Finding>& findings);

}  // namespace layerscope
