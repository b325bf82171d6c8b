#pragma once

#include <optional>
#include <string_view>

#include "analyze/layers/layer_kinds.hpp"
#include "model/layer.hpp"

// What a layer must do, from its shapes. Both are the least that would give its result.
namespace layerscope {

std::optional<double> count_operations(const Layer& layer, Kind kind);

struct Traffic {
  double activations = 0, weights = 0;
};
// `float_type`, if not empty, replaces the FP32 of tensors that came from the source model.
std::optional<Traffic> count_bytes(const Layer& layer, Kind kind, std::string_view float_type = {});

}  // namespace layerscope
