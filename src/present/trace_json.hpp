#pragma once

#include "model/profile.hpp"
#include "base/json_writer.hpp"

namespace layerscope {

// Writes the key "trace" into the open object: null without one.
void write_trace(JsonWriter& json, const Profile& profile);

}  // namespace layerscope
