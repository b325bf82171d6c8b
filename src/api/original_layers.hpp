#pragma once

#include <vector>

#include "model/profile.hpp"
#include "present/export/trex.hpp"

namespace layerscope {

// Each layer's entry in the layer information among the inputs, matched by name and occurrence.
// Empty if there is no such file, or it came through a pipe and cannot be read again.
std::vector<LayerMembers> original_layers(const Profile& profile);

}  // namespace layerscope
