#pragma once

#include <string>

#include "measure/run/job.hpp"
#include "model/deepstream.hpp"

namespace layerscope {

// Fills in the engine or model that DeepStream would use, and how, where the request does not say.
void take_deepstream_config(const DeepStreamConfig& config, RunJob& job);

}  // namespace layerscope
