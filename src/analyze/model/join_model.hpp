#pragma once

#include "model/options.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Explains the layers in terms of `profile.model`, and gives the model's nodes in terms of the layers. With
// no layers, each working node becomes one. Null without a model. Throws if no engine in the profile was
// built from that model.
std::shared_ptr<ModelJoin> join_model(LayerList& profile, const Options& options);

}  // namespace layerscope
