#pragma once

#include <string>
#include <vector>

#include "analyze/model/dataflow.hpp"
#include "analyze/model/mentions.hpp"

namespace layerscope::onnx {

// Finds the nodes of one engine's compiled kernels that no name gives, and adds them to `mentions`. It goes
// by the kernels' order, the operations in their names, and their times. If those do not fit the model, it
// adds none and says why.
std::string align_kernels(const Dataflow& flow, const std::vector<AttentionBlock>& attention,
                          const std::vector<Layer*>& rows, std::vector<LayerMentions>& mentions, bool whole);

}  // namespace layerscope::onnx
