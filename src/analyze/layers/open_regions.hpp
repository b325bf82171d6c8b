#pragma once

#include <optional>
#include <vector>

#include "model/profile.hpp"

namespace layerscope {

// A profile with each compiled region's steps as layers in its place.
struct OpenedProfile {
  Profile profile;
  std::vector<int> layer_ids;  // in the original: the layer that is, or holds, each one here
};

// Null if no layer has steps.
std::optional<OpenedProfile> open_regions(const Assessment& profile);

}  // namespace layerscope
