#pragma once

#include <string_view>

#include "model/resources.hpp"

namespace layerscope {

// What a line of TensorRT's or trtexec's log tells of an engine's memory on the GPU.
void note_memory(std::string_view message, MemoryFacts& memory);

}  // namespace layerscope
