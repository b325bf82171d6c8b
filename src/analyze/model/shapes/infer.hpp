#pragma once

#include <unordered_map>
#include <vector>

#include "analyze/model/shapes/facts.hpp"
#include "model/source_graph.hpp"

namespace layerscope::onnx {

// Shapes by tensor id, which fill in only what the model leaves unknown.
using ShapeHints = std::unordered_map<int, Shape>;

// The facts of every tensor, by id. What follows an unknown operator has only what the file declares.
std::vector<Facts> infer_shapes(const SourceGraph& model, const ShapeHints& hints = {});

}  // namespace layerscope::onnx
