#pragma once

#include <string>
#include <vector>

#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

// What has not been tried or skipped, with the greatest expected gain first.
std::vector<Proposal> plan_trials(const Situation& situation, const std::vector<std::string>& skipped);

}  // namespace layerscope
