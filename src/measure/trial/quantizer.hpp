#pragma once

#include "measure/trial/engine_maker.hpp"
#include "measure/trial/kinds/kinds.hpp"

// What the search for a precision measures: the ranges, and each node's gain and harm.
namespace layerscope {

// The nodes of the search's next engine. `plain` is the profile of the best engine with no Q/DQ nodes.
// Throws a refusal if no node is left to quantise.
Quantization choose_nodes(EngineMaker& maker, const TuningState& state, const std::string& type,
                          const Profile& plain);

void note_gains(Quantization& quantization, const Profile& plain, const Profile& quantized);

}  // namespace layerscope
