#pragma once

#include "model/layer.hpp"
#include "model/run.hpp"

namespace layerscope {

// Puts what the layer's counters measured in place of what its shapes and its kernel's name suggest.
void take_measured_traffic(const Counters& counters, Work& work);
void take_measured_bound(const Layer& layer, const Counters& counters, const GpuFacts& gpu, Work& work);

}  // namespace layerscope
