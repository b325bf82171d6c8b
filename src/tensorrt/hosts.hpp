#pragma once

#include <string_view>

#include "model/run.hpp"

// How the program around TensorRT shows itself. Each gives Host::kUnknown for anything else.
namespace layerscope::tensorrt {

Host host_of_program(std::string_view name);  // of an executable or a library, with or without its folder
Host host_of_log(std::string_view text);
Host host_of_range(std::string_view name);  // an NVTX range's or domain's, or a layer's

}  // namespace layerscope::tensorrt
