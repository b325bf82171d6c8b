#pragma once

#include <optional>
#include <string_view>

#include "model/tensor.hpp"

namespace layerscope {

// trtexec's word for a layout; empty if it has none, or the layer information does not say.
std::string_view layout_word(std::string_view format);
// Gives a tensor's size, including the channels that its layout adds as padding.
std::optional<double> padded_bytes(const Tensor& tensor);

}  // namespace layerscope
