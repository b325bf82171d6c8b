#pragma once

#include <vector>

#include "model/evidence.hpp"
#include "model/options.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Fills the layers, engines, latency and `trace` from the files that hold a trace or a summary of one.
void analyze_traces(std::vector<Evidence>& files, const Options& options, LayerList& profile);

// After layers were erased: `new_ids` gives each old id's new one, or -1.
void keep_layers_in_trace(LayerList& profile, const std::vector<int>& new_ids);

}  // namespace layerscope
