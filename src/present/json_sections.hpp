#pragma once

#include "base/json_writer.hpp"
#include "model/profile.hpp"
#include "model/tensorrt_use.hpp"

// The parts of a profile's JSON, a file each.
namespace layerscope {

// The member "model": what became of each node. Null if no model was joined.
void write_model(JsonWriter& json, const Profile& profile);

// Writes "tensorrt_share" and "tensorrt" into the open "trace" object.
void write_tensorrt_use(JsonWriter& json, const TensorRtUse& use);

// Writes the key "trace" into the open object: null without one.
void write_trace(JsonWriter& json, const Profile& profile);

// Writes "stages" and "frame" into the open object.
void write_frame(JsonWriter& json, const std::optional<Frame>& frame);

// Each writes one member into an object that the caller has opened.
void write_roofline(JsonWriter& json, const Profile& profile);
void write_work(JsonWriter& json, const Layer& layer);
void write_counters(JsonWriter& json, const Layer& layer);
void write_memory(JsonWriter& json, const Profile& profile);
void write_energy(JsonWriter& json, const std::optional<Energy>& energy);

}  // namespace layerscope
