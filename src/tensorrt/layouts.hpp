#pragma once

#include <optional>
#include <string_view>

#include "model/tensor.hpp"

namespace layerscope {

// trtexec's word for a layout; empty if it has none, or the layer information does not say.
std::string_view layout_word(std::string_view format);
// With the channels that its layout pads.
std::optional<double> padded_bytes(const Tensor& tensor);

}  // namespace layerscope
