#pragma once

#include <string>
#include <vector>

#include "model/layer.hpp"

// The nodes of a quantised model as its layers show them, and how to have a quantiser leave some alone.
namespace layerscope {

std::vector<std::string> qdq_nodes_in(const Layer& layer);

// The convolutions or matrix multiplications that Q/DQ nodes have made it run in 8 bits or fewer. Empty for
// any other layer, such as one that was calibrated.
std::vector<std::string> quantized_products_in(const Layer& layer);

// Whole sentences, with the arguments for each tool.
std::string how_to_exclude(std::vector<std::string> nodes);

}  // namespace layerscope
