#pragma once

#include "model/profile.hpp"

namespace layerscope {

// Marks the nodes that ran on the DLA, and moves each one's wait from the reformatter after it to itself.
void account_for_dla(LayerList& profile);

}  // namespace layerscope
