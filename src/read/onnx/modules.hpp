#pragma once

#include <string>
#include <string_view>

#include "model/source_graph.hpp"

// Which of the framework's modules a node is in, where its name does not say.
namespace layerscope::onnx {

// "['', 'blocks', 'blocks.0', 'add']", as the dynamo exporter records it, gives "blocks/0".
std::string module_path(std::string_view name_scopes);

// Infers the modules of nodes that have no such record. The nodes must be in order.
void infer_modules(SourceGraph& model);

}  // namespace layerscope::onnx
