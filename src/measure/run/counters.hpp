#pragma once

#include <string>

#include "measure/run/driver.hpp"

namespace layerscope {

// One inference under the user's Nsight Compute, in a pass of its own. Gives the reason if that failed.
std::string read_counters(const RunJob& job, const WorkFolder& folder, Driver& driver);

}  // namespace layerscope
