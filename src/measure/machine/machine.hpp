#pragma once

#include <string>
#include <vector>

#include "model/machine.hpp"

// Finds the GPU, TensorRT and tools of this machine.
namespace layerscope {

// Finds NVIDIA's libraries, and the frameworks that use them, from files alone.
// `python_folders` is the module path of the Python in use.
void find_installations(const std::vector<std::string>& python_folders, Machine& machine);

// Whatever might crash or hang is left to child processes: nvidia-smi, and Python importing TensorRT.
Machine probe_machine();

}  // namespace layerscope
