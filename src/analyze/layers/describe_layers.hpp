#pragma once

#include "model/layer.hpp"

namespace layerscope {

// Sets each layer's sources, role, type and precision from its name and detail.
void describe_layers(std::vector<Layer>& layers);

}  // namespace layerscope
