#pragma once

#include "model/profile.hpp"

namespace layerscope {

// Explains the layers in terms of `profile.model`, and gives the model's nodes in terms of the layers. Null
// if either is absent. Throws if no engine in the profile was built from that model.
std::shared_ptr<ModelJoin> join_model(LayerList& profile);

}  // namespace layerscope
