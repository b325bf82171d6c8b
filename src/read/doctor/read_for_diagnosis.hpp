#pragma once

#include <vector>

#include "model/evidence.hpp"
#include "read/input.hpp"

namespace layerscope {

// As `read_input`, but it also takes what holds no times, and a file that is broken or not what its name
// says.
Evidence read_for_diagnosis(const Input& input);

void read_named_engines(const DeepStreamConfig& config, std::vector<Evidence>& files);

}  // namespace layerscope
