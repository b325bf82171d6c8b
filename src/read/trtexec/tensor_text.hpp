#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/layer.hpp"
#include "model/tensor.hpp"

// Layers and tensors as TensorRT writes them in a line of text.
namespace layerscope {

// --dumpLayerInfo: "Name: NAME, LayerType: TYPE, Inputs: [ { Name: …".
std::optional<Layer> parse_dumped_layer(std::string_view line);
// A verbose build log: "Layer(TYPE): NAME, Tactic: T, INPUTS -> OUTPUTS".
std::optional<Layer> parse_built_layer(std::string_view line);

// The type in any of TensorRT's spellings: "Half", "Row major linear FP16 format". Empty if it names none.
std::string dtype_in(std::string_view words);
// "1,32:8,14,14", with or without brackets. What follows a colon is the vector width, not a size.
std::optional<Shape> parse_dimensions(std::string_view text);

}  // namespace layerscope
