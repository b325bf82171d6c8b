#pragma once

#include <vector>

#include "measure/load/setups.hpp"

namespace layerscope {

// A prefill and a decoding for each prompt. It has no set-ups unless the model has a KV cache that `prompts`
// leave open.
SweepPlan plan_for_decoder(const RunJob& job, const DeclaredInputs& inputs,
                           const std::vector<InputShapes>& prompts);

}  // namespace layerscope
