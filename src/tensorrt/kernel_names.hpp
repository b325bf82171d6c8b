#pragma once

#include <string_view>

#include "model/kernel_info.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {

// For a demangled kernel name, whole or cut short, or a TensorRT tactic name. It searches tables, so
// call it once a name and not once a launch.
KernelInfo describe_kernel(std::string_view name);
Operation kernel_operation(std::string_view name);

}  // namespace layerscope
