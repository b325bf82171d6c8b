#pragma once

#include <vector>

#include "model/load.hpp"
#include "model/profile.hpp"

// What takes the extra time at a heavier point.
namespace layerscope {

// Repeated blocks are one, so that each point has the same few.
std::vector<ModuleTime> module_times(const Profile& profile);
// Compares the first point that has modules with the last, for each of a decoder's phases.
std::vector<Growth> growth_of_modules(const std::vector<LoadPoint>& points);
// The two may be different engines, with other fusions.
std::vector<Growth::Part> growth_of_layers(const Profile& from, const Profile& to);

}  // namespace layerscope
