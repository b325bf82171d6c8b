#pragma once

#include <vector>

#include "model/finding.hpp"
#include "model/profile.hpp"

namespace layerscope {

// What the ledger and the phases show: time lost outside the layers. No time is priced twice.
void find_trace_problems(const Assessment& profile, std::vector<Finding>& findings);

}  // namespace layerscope
