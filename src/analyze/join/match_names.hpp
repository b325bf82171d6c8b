#pragma once

#include <vector>

#include "model/layer.hpp"

namespace layerscope {

inline constexpr int kUnmatched = -1;

// For each of `layers`, the index in `others` of the same name's same occurrence, or kUnmatched.
std::vector<int> match_by_name(const std::vector<Layer>& layers, const std::vector<Layer>& others);

}  // namespace layerscope
