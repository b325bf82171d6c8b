#pragma once

#include <map>

#include "analyze/model/shapes/site.hpp"

// What the work estimate shares with the shape rules for convolutions and matrix multiplications.
namespace layerscope::onnx {

std::size_t weights_input(const Site& site);  // the second operand's index
Numbers window_of(const Site& site);          // a convolution's or a pooling's; empty if unknown

struct EinsumSizes {
  std::map<char, double> of_letter;
  Numbers ellipsis;
  Numbers output;
};
std::optional<EinsumSizes> einsum_sizes(const Site& site);

}  // namespace layerscope::onnx
