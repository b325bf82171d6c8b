#pragma once

#include "model/profile.hpp"
#include "model/tensorrt_use.hpp"

namespace layerscope {

// Needs the profile's layers and the rest of its `trace`.
TensorRtUse find_tensorrt_use(const LayerList& profile);

}  // namespace layerscope
