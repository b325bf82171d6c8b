#pragma once

#include <vector>

#include "model/evidence.hpp"
#include "model/profile.hpp"

namespace layerscope {

// For files with `trace_totals` when none has a timeline. Fills the layers, the engine and the kernels of
// `profile.trace`, and warns of what a summary cannot tell.
void analyze_totals(std::vector<Evidence>& files, LayerList& profile);

}  // namespace layerscope
