#pragma once

#include <string>

#include "model/profile.hpp"
#include "tensorrt/stage_names.hpp"

namespace layerscope {

// What a stage does, by its own name or else by that of a part which holds most of it.
Activity activity_of(const Stage& stage);

// Whether a stage's time is the CPU's own work, as far as the input tells.
bool works_on_cpu(const Assessment& profile, const Stage& stage);

// How to make that stage shorter, in the terms of the program around the engine.
std::string advise_on_stage(const Assessment& profile, const Stage& stage);

}  // namespace layerscope
