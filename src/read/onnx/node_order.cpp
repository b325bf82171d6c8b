#include "read/onnx/node_order.hpp"

#include "base/escape.hpp"
#include "base/format.hpp"
#include "read/protobuf/wire.hpp"

namespace layerscope::onnx {
namespace {

using Prerequisites = std::vector<std::vector<int>>;

Prerequisites prerequisites(const SourceGraph& model) {
  Prerequisites needs(model.nodes.size());
  for (std::size_t id = 0; id < model.nodes.size(); ++id) {
    const SourceNode& node = model.nodes[id];
    const auto need = [&](int tensor) {
      const int producer = model.origin_of(tensor);
      if (producer != kAbsent) needs[id].push_back(producer);
    };
    for (const int input : node.inputs) need(input);
    for (const std::vector<int>& outputs : node.body_outputs) {
      for (const int output : outputs) need(output);
    }
    if (node.parent != kAbsent) needs[node.parent].push_back(static_cast<int>(id));
  }
  return needs;
}

// Each node's place in the new order. Depth first, with a stack of its own: a model may be one long chain.
std::vector<int> sorted_places(const SourceGraph& model) {
  constexpr int kOpen = -2;
  const Prerequisites needs = prerequisites(model);
  std::vector<int> places(needs.size(), kAbsent);
  std::vector<std::pair<int, std::size_t>> stack;
  int placed = 0;
  for (int root = 0; root < std::ssize(needs); ++root) {
    if (places[root] == kAbsent) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      const int node = stack.back().first;
      const std::size_t next = stack.back().second++;
      places[node] = kOpen;
      if (next == needs[node].size()) {
        places[node] = placed++;
        stack.pop_back();
      } else if (const int needed = needs[node][next]; places[needed] == kAbsent) {
        stack.emplace_back(needed, 0);
      } else if (places[needed] == kOpen) {
        throw Malformed(nullptr, formatted("the graph has a cycle: node {} depends on its own output",
                                           quoted_name(model.nodes[needed].name)));
      }
    }
  }
  return places;
}

}  // namespace

void sort_nodes(SourceGraph& model) {
  const std::vector<int> places = sorted_places(model);
  std::vector<SourceNode> sorted(model.nodes.size());
  for (std::size_t id = 0; id < sorted.size(); ++id) {
    SourceNode& node = model.nodes[id];
    if (node.parent != kAbsent) node.parent = places[node.parent];
    sorted[places[id]] = std::move(node);
  }
  model.nodes = std::move(sorted);
  for (SourceTensor& tensor : model.tensors) {
    if (tensor.producer != kAbsent) tensor.producer = places[tensor.producer];
  }
}

}  // namespace layerscope::onnx
