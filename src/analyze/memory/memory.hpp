#pragma once

#include "model/profile.hpp"

namespace layerscope {

// The weights, and which tensors are alive as each layer runs. That needs one engine's own layer information.
MemoryBreakdown break_down_memory(const Breakdown& profile);

}  // namespace layerscope
