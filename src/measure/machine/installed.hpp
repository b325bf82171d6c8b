#pragma once

#include <string>
#include <vector>

#include "model/machine.hpp"

// Finds NVIDIA's libraries, and the frameworks that use them, from files alone.
namespace layerscope {

// `python_folders` is the module path of the Python in use.
void find_installations(const std::vector<std::string>& python_folders, Machine& machine);

}  // namespace layerscope
