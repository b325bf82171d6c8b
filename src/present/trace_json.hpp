#pragma once

#include "base/json_writer.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Writes the key "trace" into the open object: null without one.
void write_trace(JsonWriter& json, const Profile& profile);

}  // namespace layerscope
