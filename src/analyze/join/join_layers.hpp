#pragma once

#include <vector>

#include "model/options.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Gives the profile its layers, unless a trace has, and joins every file's list to them by name and
// occurrence. Throws if the lists are of different engines or runs. Empties the files' tables.
void join_layers(std::vector<Evidence>& files, const Options& options, LayerList& profile);

}  // namespace layerscope
