#pragma once

#include "base/json_writer.hpp"
#include "model/tensorrt_use.hpp"

namespace layerscope {

// Writes "tensorrt_share" and "tensorrt" into the open "trace" object.
void write_tensorrt_use(JsonWriter& json, const TensorRtUse& use);

}  // namespace layerscope
