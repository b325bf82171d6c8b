#pragma once

#include <string_view>
#include <vector>

#include "analyze/model/shapes/infer.hpp"
#include "analyze/model/shapes/site.hpp"
#include "base/strings.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope::onnx {

struct NodeFlow {
  Operator op;
  NodeReason idle = NodeReason::kNone;  // why it does no work at run time, if it does none
  std::vector<int> before, after;       // its working neighbours
  bool conditional = false;             // inside an If, Loop or Scan, so it may run any number of times
};

// A model with its shapes inferred and the nodes that work on data linked.
struct Dataflow {
  Dataflow(const SourceGraph& graph, const ShapeHints& hints);

  [[nodiscard]] int size() const { return static_cast<int>(nodes.size()); }
  [[nodiscard]] Site site(int node) const { return {model, model.nodes[node], facts}; }
  [[nodiscard]] bool works(int node) const {
    return nodes[node].idle == NodeReason::kNone && !model.nodes[node].is_call;
  }
  [[nodiscard]] bool is_data(int tensor) const {
    return tensor != kAbsent && facts[tensor].origin == Origin::kData;
  }
  [[nodiscard]] bool is(int node, std::string_view operators) const {
    return is_one_of(standard_op(model.nodes[node]), operators);
  }
  // Whether its output is its input's memory, perhaps under another shape.
  [[nodiscard]] bool is_view(int node) const;

  const SourceGraph& model;
  std::vector<Facts> facts;
  std::vector<NodeFlow> nodes;
  std::vector<std::vector<int>> readers;  // by tensor: working nodes
  std::vector<bool> is_output;            // by tensor

 private:
  void find_idle_nodes();
  void link(int node);
};

}  // namespace layerscope::onnx
