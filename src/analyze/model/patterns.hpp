#pragma once

#include <vector>

#include "analyze/model/dataflow.hpp"

// Recognises operations that exporters write as several nodes.
namespace layerscope::onnx {

std::vector<AttentionBlock> find_attention(const Dataflow& flow);
// The nodes of each layer norm or RMS norm that was exported in pieces.
std::vector<std::vector<int>> find_split_norms(const Dataflow& flow);

}  // namespace layerscope::onnx
