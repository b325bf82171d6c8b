#pragma once

#include <string_view>
#include <vector>

#include "tensorrt/operators.hpp"

// The names of the kernels that TensorRT's compiler writes. They list their operations, each cut to three or
// four letters.
namespace layerscope {

bool is_generated_kernel(std::string_view name);

// "__myl_AddMaxrSub_0x1f" gives Add, Maxr and Sub; fused attention gives its parts. Empty for other names.
std::vector<std::string_view> generated_words(std::string_view kernel);

Kind kind_of_generated(std::string_view kernel);

}  // namespace layerscope
