#pragma once

#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// Edges only run forwards in execution order, so the graph has no cycle whatever the input says.
std::vector<Edge> find_edges(const std::vector<Layer>& layers);

}  // namespace layerscope
