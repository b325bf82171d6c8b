#pragma once

#include "base/json_writer.hpp"
#include "model/profile.hpp"

namespace layerscope {

// The member "model": what became of each node. Null if no model was joined.
void write_model(JsonWriter& json, const Profile& profile);

}  // namespace layerscope
