#pragma once

#include "model/evidence.hpp"
#include "model/profile.hpp"

// What must hold of the model, whatever the input: ids in range, sums that add up, no nameless layer and no
// negative time. A breach is a bug of ours, and throws std::logic_error.
namespace layerscope {

void validate(const Evidence& file);
void validate(const Profile& profile);

// Tests and fuzzing set LAYERSCOPE_VALIDATE, which checks the result of every reader and analysis.
bool is_validating();

}  // namespace layerscope
