#pragma once

#include "model/layer.hpp"

namespace layerscope {

// The kernel that does a layer's work: its longest, passing over the changes of layout that a library puts
// around a convolution, which may take longer still. Null if the layer only copies.
const LayerKernel* working_kernel(const Layer& layer);

// The tactic, else that kernel's name. Empty if neither is known.
std::string_view main_kernel(const Layer& layer);

}  // namespace layerscope
