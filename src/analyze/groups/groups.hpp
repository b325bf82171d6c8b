#pragma once

#include <vector>

#include "model/group.hpp"
#include "model/profile.hpp"

namespace layerscope {

// `depth` is how many levels of the module tree count, by module.
Grouping group_layers(const LayerList& profile, GroupBy by, int depth = 1);
std::vector<Module> module_tree(const LayerList& profile);

}  // namespace layerscope
