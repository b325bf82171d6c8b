#pragma once

#include <vector>

#include "analyze/model/dataflow.hpp"
#include "analyze/model/mentions.hpp"

namespace layerscope::onnx {

struct LayerNodes {
  std::vector<int> members;  // the layer does their work
  std::vector<int> served;   // it only reshapes or copies for them
  std::vector<int> merged;   // gone into its weights or scales

  int copied = kAbsent;   // the tensor that it copies
  bool expanded = false;  // a range whose nodes have been found
};

// Where the nodes of a model are in one engine.
struct Placement {
  std::vector<LayerNodes> layers;   // parallel to the mentions
  std::vector<NodeReason> reasons;  // by node
  int heavy_nodes = 0;              // convolutions and matrix multiplications that always run
  int skipped_heavy_nodes = 0;      // those with no layer, though nodes before and after them have one
  int first_skipped = kAbsent;
};

// `whole` says that these are all of the layers that the model became.
Placement place_nodes(const Dataflow& flow, const std::vector<LayerMentions>& mentions, bool whole);

}  // namespace layerscope::onnx
