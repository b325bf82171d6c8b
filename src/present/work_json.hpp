#pragma once

#include "base/json_writer.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Each writes one member into an object that the caller has opened.
void write_roofline(JsonWriter& json, const Profile& profile);
void write_work(JsonWriter& json, const Layer& layer);

}  // namespace layerscope
